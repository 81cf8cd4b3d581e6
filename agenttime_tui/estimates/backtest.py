"""Walks forward through history and scores the estimates that would have been given before launch."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from agenttime_tui.estimates.estimate import MOST_RUNS, Estimate, estimate
from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.stats import Range, median

BEFORE_LAUNCH = frozenset(Scope._fields) - {"fix_rounds"}


class EstimateTrial(NamedTuple):
    actual_s: float
    estimate: Range
    baseline_s: float  # the median of all earlier runs


class EstimateScore(NamedTuple):
    estimates: int
    error: float  # the mean, as a share of the run's working time
    baseline_error: float
    bias: float  # the median of actual ÷ estimated
    held: int


def ended_before(runs: Sequence[ScopedRun], run: ScopedRun) -> list[ScopedRun]:
    return [other for other in runs if other.summary.end <= run.summary.start and other is not run]


def try_estimate(
    runs: Sequence[ScopedRun], run: ScopedRun, known: frozenset[str] = BEFORE_LAUNCH
) -> EstimateTrial | None:
    """From the runs that ended before it began, and from its `known` signals."""
    earlier = ended_before(runs, run)
    answer = estimate(earlier[-MOST_RUNS:], run.scope.only(known))
    if not isinstance(answer, Estimate):
        return None
    return EstimateTrial(run.working_s, answer.working, median([other.working_s for other in earlier]))


def walk_forward(runs: Sequence[ScopedRun], known: frozenset[str], latest: int) -> list[EstimateTrial]:
    return [trial for run in runs[-latest:] if (trial := try_estimate(runs, run, known))]


def score_estimates(trials: Sequence[EstimateTrial]) -> EstimateScore | None:
    if not trials:
        return None
    return EstimateScore(
        estimates=len(trials),
        error=fmean(abs(trial.estimate.middle / trial.actual_s - 1) for trial in trials),
        baseline_error=fmean(abs(trial.baseline_s / trial.actual_s - 1) for trial in trials),
        bias=median([trial.actual_s / trial.estimate.middle for trial in trials]),
        held=sum(trial.estimate.low <= trial.actual_s <= trial.estimate.high for trial in trials),
    )
