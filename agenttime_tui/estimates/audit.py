"""An estimate against what the run then took, and what explains the difference. Times are seconds."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.estimates.estimate import Estimate, Range
from agenttime_tui.estimates.scope import BUILD, CHECK, Scope, ScopedRun, Times
from agenttime_tui.stats import median
from agenttime_tui.timing.stage_titles import family, role

_WORTH_NAMING = 0.02  # of the estimate
_MOST_CAUSES = 4


class Promise(NamedTuple):
    """What was said before launch."""

    working: Range  # before release; its ends equal its middle where no range was given
    rows: dict[str, float]  # by the name of a stage or part; other labels are ignored
    scope: Scope
    path: str  # of its file; empty if it was worked out afterwards

    @property
    def has_range(self) -> bool:
        return self.working.low < self.working.high


class Line(NamedTuple):
    name: str
    estimated_s: float | None
    actual_s: float


class Cause(NamedTuple):
    what: str  # waves, fix_rounds or stage
    stage: str
    seconds: float  # that it added; negative where it saved time


class Audit(NamedTuple):
    run: ScopedRun
    promise: Promise
    stages: tuple[Line, ...]
    parts: tuple[Line, ...]
    causes: tuple[Cause, ...]  # the largest first

    @property
    def final(self) -> bool:
        """Until a run has reached its end, its time is only a lower bound."""
        return self.run.summary.whole and not self.run.summary.recorded

    @property
    def ratio(self) -> float:
        return self.run.working_s / self.promise.working.middle

    @property
    def held(self) -> bool | None:
        low, _, high = self.promise.working
        return low <= self.run.working_s <= high if self.final and self.promise.has_range else None


class Record(NamedTuple):
    """Over all finished runs with a saved estimate."""

    runs: int
    bias: float | None  # the median of actual ÷ estimated
    held: int
    ranged: int  # estimates that gave a range


def promise_of(estimate: Estimate) -> Promise:
    rows = {stage.name: stage.estimate_s for stage in estimate.stages}
    return Promise(
        estimate.working,
        rows | {name: part.middle for name, part in estimate.parts.items()},
        estimate.scope,
        "",
    )


def audit(run: ScopedRun, promise: Promise, stage_titles: Sequence[str] = ()) -> Audit:
    """`stage_titles` are those of other runs: they tell a stage that was skipped from any other label."""
    said = {family(label): seconds for label, seconds in reversed(promise.rows.items())}
    actual = {
        title: seconds * run.overlap for title, seconds in run.stages.items() if title not in run.release
    }
    ran = {family(title) for title in run.stages} | {family("release")}
    actual |= {
        family_title: 0.0
        for key, family_title in {family(t): t for t in stage_titles}.items()
        if key in said and key not in ran
    }
    stages = tuple(Line(title, said.get(family(title)), seconds) for title, seconds in actual.items())
    parts = tuple(
        Line(name, said.get(family(name)), seconds)
        for name, seconds in ((BUILD, run.build_s), (CHECK, run.check_s))
        if seconds or family(name) in said
    )
    result = Audit(run, promise, stages, parts, ())
    return result._replace(causes=_causes(result)) if result.final else result


def record_of(audits: Sequence[Audit]) -> Record:
    final = [one for one in audits if one.final]
    held = [one.held for one in final if one.held is not None]
    return Record(len(final), median([one.ratio for one in final]) if final else None, sum(held), len(held))


def _causes(audit: Audit) -> tuple[Cause, ...]:
    """Waves and rounds that were not planned for come first; what is left of each stage's miss is its own."""
    run, planned = audit.run, audit.promise.scope
    estimated = {line.name: line.estimated_s for line in audit.stages if line.estimated_s is not None}
    misses = {line.name: line.actual_s - estimated.get(line.name, 0.0) for line in audit.stages if estimated}
    causes = []
    repeats = (("waves", run.waves, planned.waves, 1), ("fix_rounds", run.rounds, planned.fix_rounds, 0))
    for what, blocks, count, first in repeats:
        if count is None or count - first == len(blocks):
            continue
        if count - first < len(blocks):
            change = _summed(blocks[max(count - first, 0) :], run.overlap)
        else:  # the stages that repeat were planned for more visits than they had
            names = set(_summed(blocks, 1.0)) or _unvisited(audit, what)
            visits = len(blocks) + first
            change = {name: -estimated.get(name, 0.0) * (count - visits) / count for name in sorted(names)}
        causes.append(Cause(what, "", sum(change.values())))
        misses = {name: miss - change.get(name, 0.0) for name, miss in misses.items()}
    if not estimated:
        misses = {part.name: part.actual_s - part.estimated_s for part in audit.parts if part.estimated_s}
        for cause in causes:
            if (part_name := BUILD if cause.what == "waves" else CHECK) in misses:
                misses[part_name] -= cause.seconds
    least = _WORTH_NAMING * audit.promise.working.middle
    causes += [Cause("stage", name, miss) for name, miss in misses.items() if abs(miss) >= least]
    return tuple(sorted(causes, key=lambda cause: -abs(cause.seconds))[:_MOST_CAUSES])


def _summed(blocks: Sequence[Times], overlap: float) -> Times:
    total: Times = {}
    for block in blocks:
        for name, seconds in block.items():
            total[name] = total.get(name, 0.0) + seconds * overlap
    return total


def _unvisited(audit: Audit, what: str) -> set[str]:
    """The stages of a wave or round, where the run had no such repeat to show them."""
    if what == "waves":
        return {audit.run.main}
    return {line.name for line in audit.stages if not line.actual_s and role(line.name) in ("fix", "check")}
