"""An estimate of new work from the closest past runs. Times are seconds."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Literal, NamedTuple

from agenttime_tui.estimates import ranges
from agenttime_tui.estimates.closest_runs import CloseRun, Comparison, PastRuns
from agenttime_tui.estimates.release_times import ReleaseTimes
from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.estimates.sizes import out_of_line, too_far
from agenttime_tui.estimates.stage_times import StageEstimate, stage_estimates
from agenttime_tui.project.estimate_parts import BUILD, CHECK, RELEASE
from agenttime_tui.stats import MIN_RUNS, Range, extent

MOST_RUNS = 40  # the latest; a team's way of working drifts

_SIMILAR_FROM = 0.1  # of the best likeness


class OneMore(NamedTuple):
    what: Literal["wave", "fix round"]
    adds_s: float
    past: Range | None  # what one took in runs of about this size
    seen: int


class Stops(NamedTuple):
    """What usage limits did to similar runs."""

    runs: int
    limited_runs: int
    expected: float  # stops in this much work
    length: Range | None


class Estimate(NamedTuple):
    scope: Scope
    signals: tuple[str, ...]  # of size, that it rests on
    set_aside: tuple[str, ...]  # signals that are out of line with the builders
    closest: tuple[CloseRun, ...]
    stages: tuple[StageEstimate, ...]
    parts: dict[str, Range]  # release is left out where nothing is known of it
    working: Range  # before release
    envelope: tuple[float, float]
    total: Range
    elapsed: Range
    stops: Stops
    one_more: tuple[OneMore, ...]  # the largest first


class NoEstimate(NamedTuple):
    why: str


def comparable(runs: Sequence[ScopedRun], project: Sequence[ScopedRun], kind: str = "") -> list[ScopedRun]:
    """The latest runs of one kind: the project's own if it has enough, else everyone's. Oldest first."""
    kinds = Counter(run.kind for run in reversed(project or runs))
    if not kind and kinds:
        kind = "build" if kinds["build"] >= MIN_RUNS else kinds.most_common(1)[0][0]
    own = [run for run in project if run.kind == kind]
    if len(own) < MIN_RUNS:
        own = [run for run in runs if run.kind == kind]
    return own[-MOST_RUNS:]


def estimate(
    runs: Sequence[ScopedRun], scope: Scope, releases: ReleaseTimes | None = None
) -> Estimate | NoEstimate:
    """`runs` are usable, comparable and oldest first."""
    if len(runs) < MIN_RUNS:
        have = ("there is none", "there is one", "there are two")[len(runs)]
        return NoEstimate(
            f"Too little history: an estimate needs {MIN_RUNS} finished runs of one kind, and {have}."
        )
    if why := too_far(runs, scope):
        return NoEstimate(why)
    set_aside = out_of_line(runs, scope)
    scope = scope._replace(**dict.fromkeys(set_aside))
    past = PastRuns(runs, scope)
    comparison = past.compare()
    build, check, working = ranges.ranges_of(
        past, comparison, (lambda build, _: build, lambda _, check: check, lambda build, check: build + check)
    )
    release = releases.time if releases else _release_stages(comparison)
    total = ranges.summed(working, release)
    parts = {BUILD: build, CHECK: check, RELEASE: release}
    similar = [run for run, weight in zip(runs, comparison.weights, strict=True) if weight >= _SIMILAR_FROM]
    return Estimate(
        scope=comparison.scope,
        signals=() if past.size_unknown else tuple(past.signals),
        set_aside=set_aside,
        closest=comparison.closest,
        stages=stage_estimates(comparison, runs),
        parts={name: part for name, part in parts.items() if part.middle > 0},
        working=working,
        envelope=ranges.envelope(scope, comparison, similar, working),
        total=total,
        elapsed=ranges.elapsed(total, similar),
        stops=_stops(working.middle, similar),
        one_more=_one_more(comparison, runs, similar),
    )


def _release_stages(comparison: Comparison) -> Range:
    runs = [close.run for close in comparison.closest if close.run.release]
    return extent([run.seconds(run.release) for run in runs] or [0.0])


def _stops(working_s: float, similar: Sequence[ScopedRun]) -> Stops:
    limits = [[length for length, cause in run.summary.stops if cause == "usage_limit"] for run in similar]
    lengths = [length for own in limits for length in own]
    return Stops(
        runs=len(similar),
        limited_runs=sum(map(bool, limits)),
        expected=len(lengths) * working_s / sum(run.working_s for run in similar),
        length=extent(lengths) if lengths else None,
    )


def _one_more(
    comparison: Comparison, runs: Sequence[ScopedRun], similar: Sequence[ScopedRun]
) -> tuple[OneMore, ...]:
    builders = comparison.scope.builders or 1
    same_size = [
        run for run in runs if run in similar or abs(log((run.scope.builders or 1) / builders)) < log(2)
    ]
    waves = [run.seconds(times) for run in same_size for times in run.waves]
    fixes = [run.seconds(times) for run in same_size for times in run.fix_rounds]
    found = []
    if comparison.wave_s > 0 and (waves or builders > (comparison.scope.waves or 1)):
        found.append(OneMore("wave", comparison.wave_s, extent(waves) if waves else None, len(waves)))
    if comparison.fix_round_s > 0:
        found.append(
            OneMore("fix round", comparison.fix_round_s, extent(fixes) if fixes else None, len(fixes))
        )
    return tuple(sorted(found, key=lambda one: -one.adds_s))
