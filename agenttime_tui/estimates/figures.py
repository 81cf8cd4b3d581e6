"""How the answers of `estimate` and `audit` name and write their figures."""

from collections.abc import Callable, Sequence

from agenttime_tui.estimates.backtest import EstimateScore
from agenttime_tui.estimates.estimate import Estimate
from agenttime_tui.estimates.scope import Scope
from agenttime_tui.project.estimate_parts import BUILD, CHECK, RELEASE
from agenttime_tui.stats import Range
from agenttime_tui.text import counted, rough

WORKING = "working time before release"
TOTAL = "total working time"
SIMULATED = "These logs are simulated."


def figures_of(estimate: Estimate) -> dict[str, Range]:
    figures = {name: estimate.parts[name] for name in (BUILD, CHECK) if name in estimate.parts}
    figures[WORKING] = estimate.working
    if RELEASE in estimate.parts:
        figures |= {RELEASE: estimate.parts[RELEASE], TOTAL: estimate.total}
    return figures | {"elapsed, with stops": estimate.elapsed}


def between(low: float, high: float, length: Callable[[float], str] = rough) -> str:
    return length(low) if length(low) == length(high) else f"{length(low)} to {length(high)}"


def shape(scope: Scope, signals: Sequence[str] = ("builders", "waves", "fix_rounds")) -> str:
    known = scope.only(signals).known()
    return ", ".join(counted(known[name], noun_of(name)) for name in signals if name in known)


def noun_of(signal: str) -> str:
    return signal.replace("_", " ").removesuffix("s")


def range_object(figure: Range) -> dict[str, float]:
    return {f"{name}_s": round(value, 3) for name, value in figure._asdict().items()}


def score_object(score: EstimateScore) -> dict[str, float]:
    return {name: round(value, 4) for name, value in score._asdict().items()}
