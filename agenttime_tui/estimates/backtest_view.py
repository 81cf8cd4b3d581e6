"""The section of `backtest` that scores estimates made before launch."""

from agenttime_tui.estimates.backtest import EstimateScore
from agenttime_tui.estimates.figures import score_object
from agenttime_tui.estimates.ranges import RANGE_SHARE
from agenttime_tui.views.tables import Result, Table

_TITLE = "Estimates before launch"


def estimate_section(score: EstimateScore | None) -> Result:
    if not score:
        return Result([Table(_TITLE, notes=["No run has had enough like it before it yet."])], None, [])
    document = score_object(score)
    row = [str(score.estimates), f"{score.error:.0%}", f"{score.baseline_error:.0%}", f"{score.bias:.2f}"]
    notes = [
        "Each run is estimated from its spec, builders and waves, but not its fix rounds.",
        f"The baseline is the median of all earlier runs. Ranges aim to hold {RANGE_SHARE:.0%}.",
    ]
    header = ["estimates", "error", "baseline", "bias", "range held"]
    return Result(
        [Table(_TITLE, header, [[*row, f"{score.held} of {score.estimates}"]], notes)], document, [document]
    )
