"""How far the time of new work may lie from its estimate. Times are seconds."""

from collections.abc import Callable, Sequence
from math import exp, hypot, sqrt
from statistics import fmean

from agenttime_tui.estimates.closest_runs import Comparison, PastRuns
from agenttime_tui.estimates.scope import BLOCKS, Scope, ScopedRun
from agenttime_tui.stats import Range, effective_count, log_of, quantile, robust_sd, student_90
from agenttime_tui.timing.stage_titles import family

RANGE_SHARE = 0.8  # of runs, that a range claims to hold

_USUAL_SCATTER = 0.2  # of log times; counts as one run's evidence, since a few can agree by luck
_WILD_SCATTERS = 3.0
_MARGIN = 1.07  # new work strays further than past runs do from each other: teams drift, and tails are heavy

Part = Callable[[float, float], float]  # a part's time, from the times of building and of checking


def ranges_of(past: PastRuns, comparison: Comparison, parts: Sequence[Part]) -> list[Range]:
    """From how far the same method misses each past run when that run is left out."""
    trials = past.left_out()
    # Slopes fitted to these same runs flatter them a little.
    freedom = max(len(trials) - len(past.signals) / 2, 2.0)
    ranges = []
    for part in parts:
        took = [part(run.build_s, run.check_s) for run, _ in trials]
        errors = [
            (log_of(seconds) - log_of(part(*trial.blocks.parts))) / trial.doubt
            for seconds, (_, trial) in zip(took, trials, strict=True)
        ]
        middle = part(*comparison.blocks.parts)
        reach = _reach(errors, comparison.weights, freedom) * comparison.doubt
        low, high = middle * exp(-reach), middle * exp(reach)
        if past.size_unknown:  # the work may be of any size that the team has had
            ordered = sorted((seconds, 1.0) for seconds in took)
            low, high = min(low, quantile(ordered, 0.1)), max(high, quantile(ordered, 0.9))
        ranges.append(Range(low, middle, high))
    return ranges


def summed(one: Range, other: Range) -> Range:
    """The two are taken to vary apart."""
    middle = one.middle + other.middle
    below = hypot(one.middle - one.low, other.middle - other.low)
    above = hypot(one.high - one.middle, other.high - other.middle)
    return Range(middle - below, middle, middle + above)


def elapsed(total: Range, similar: Sequence[ScopedRun]) -> Range:
    """Each similar run's ratio of elapsed to working time, against each likely working time."""
    stretches = [
        max((run.summary.end - run.summary.start) / (run.working_s + run.seconds(run.release)), 1.0)
        for run in similar
    ]
    likely = [*total, (total.low + 2 * total.middle) / 3, (2 * total.middle + total.high) / 3]
    outcomes = sorted((seconds * stretch, 1.0) for seconds in likely for stretch in stretches)
    low, middle, high = (quantile(outcomes, share) for share in (0.1, 0.5, 0.9))
    return Range(max(low, total.low), max(middle, total.middle), max(high, total.high))


def envelope(
    asked: Scope, comparison: Comparison, similar: Sequence[ScopedRun], working: Range
) -> tuple[float, float]:
    """Every stage, wave and round at its quickest, and at its slowest. It never lies inside the range."""
    later_waves = None if asked.waves is None else asked.waves - 1
    stated = {"build": 1, "waves": later_waves, "check": 1, "fix_rounds": asked.fix_rounds}
    least = most = 0.0
    for block in BLOCKS:
        count = stated[block]
        counts = [len(run.times_of(block)) for run in similar] if count is None else [count]
        samples = [
            {family(title): seconds * run.overlap for title, seconds in times.items()}
            for run in similar
            for times in run.times_of(block)
        ]
        for key in sorted({key for sample in samples for key in sample}):
            seconds = [sample.get(key, 0.0) for sample in samples]
            least += min(counts) * min(seconds)
            most += max(counts) * max(seconds)
        if not samples:
            least += getattr(comparison.blocks, block)
            most += getattr(comparison.blocks, block)
    return min(least, working.low), max(most, working.high)


def _reach(errors: list[float], likeness: Sequence[float], freedom: float) -> float:
    """How far, in logs, the range reaches each way. The misses on alike runs count most."""
    weights = [0.3 + weight for weight in likeness]
    wild = _WILD_SCATTERS * robust_sd(errors, _USUAL_SCATTER)
    count = effective_count(weights) * freedom / len(errors)
    squares = fmean([min(abs(error), wild) ** 2 for error in errors], weights) * len(errors) / freedom
    return _MARGIN * student_90(count + 1) * sqrt((count * squares + _USUAL_SCATTER**2 / 2) / (count + 0.5))
