"""Which signals of size can be believed, given the past runs."""

from collections.abc import Sequence
from math import log, sqrt
from statistics import fmean

from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.stats import MIN_RUNS

SPEC_SIZES = ("spec_lines", "files", "proofs")  # these measure the spec, and the work only through it

_FURTHEST = 3.0  # times the largest past size, or the smallest over this
_LEAST_TOLERANCE = log(2)
_TOLERATED_SCATTERS = 4.0
_PULL_TO_PROPORTION = 0.5


def out_of_line(runs: Sequence[ScopedRun], scope: Scope) -> tuple[str, ...]:
    """The spec's sizes that are far from what past runs had for so many builders.

    Three lines that ask for seven builders are a short spec, not a small job.
    """
    if not scope.builders:
        return ()
    return tuple(
        name
        for name in ("spec_lines", "files")
        if _is_out_of_line(runs, name, getattr(scope, name), scope.builders)
    )


def too_far(runs: Sequence[ScopedRun], scope: Scope) -> str:
    """Why work of this size cannot be estimated from these runs; empty if it can."""
    for name in ("builders",) if scope.builders else ("spec_lines", "files"):
        size, past = getattr(scope, name), list(filter(None, (getattr(run.scope, name) for run in runs)))
        if size and len(past) >= MIN_RUNS and not min(past) / _FURTHEST <= size <= max(past) * _FURTHEST:
            had = f"{min(past)} to {max(past)}" if min(past) < max(past) else past[0]
            asked = f"{size} {name.replace('_', ' ')}"
            return f"Too little history near this size: {asked}, where past runs had {had}."
    return ""


def _is_out_of_line(runs: Sequence[ScopedRun], name: str, size: int | None, builders: int) -> bool:
    """By a line through the logs of size and builders, and the past runs' scatter about it."""
    points = [(log(run.scope.builders or 1), log(own)) for run in runs if (own := getattr(run.scope, name))]
    if not size or len(points) < MIN_RUNS:
        return False
    mean_x, mean_y = fmean(x for x, _ in points), fmean(y for _, y in points)
    together = sum((x - mean_x) * (y - mean_y) for x, y in points)
    variation = sum((x - mean_x) ** 2 for x, _ in points) + _PULL_TO_PROPORTION
    slope = (together + _PULL_TO_PROPORTION) / variation

    def miss(x: float, y: float) -> float:
        return y - mean_y - slope * (x - mean_x)

    scatter = sqrt(sum(miss(x, y) ** 2 for x, y in points) / (len(points) - 2))
    doubt = sqrt(1 + 1 / len(points) + (log(builders) - mean_x) ** 2 / variation)
    return abs(miss(log(builders), log(size))) > doubt * max(_LEAST_TOLERANCE, _TOLERATED_SCATTERS * scatter)
