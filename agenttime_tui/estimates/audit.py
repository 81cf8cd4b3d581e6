"""An estimate against what the run then took, and what explains the difference. Times are seconds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.estimates.scope import Scope, ScopedRun, Times
from agenttime_tui.project.estimate_file import SavedEstimate
from agenttime_tui.project.estimate_parts import BUILD, CHECK, RELEASE
from agenttime_tui.stats import Range, median
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.stage_titles import family, role

Repeat = Literal["waves", "fix_rounds"]

_PART_OF: dict[Repeat, str] = {"waves": BUILD, "fix_rounds": CHECK}
_WORTH_NAMING = 0.02  # of the estimate
_MOST_CAUSES = 4


class Line(NamedTuple):
    name: str
    estimated_s: float | None
    actual_s: float


class Cause(NamedTuple):
    what: Repeat | Literal["stage"]
    stage: str
    seconds: float  # that it added; negative where it saved time


class Audit(NamedTuple):
    run: ScopedRun
    saved: SavedEstimate  # it has no path if it was worked out afterwards
    estimated: Range  # these two are the figures that the screen compares
    actual_s: float
    stages: tuple[Line, ...]
    parts: tuple[Line, ...]
    causes: tuple[Cause, ...] = ()  # the largest first

    @property
    def scope(self) -> Scope:
        """As it was estimated."""
        return Scope(**self.saved.counts)

    @property
    def ratio(self) -> float:
        return self.actual_s / self.estimated.middle

    @property
    def has_range(self) -> bool:
        return self.estimated.low < self.estimated.high

    @property
    def held(self) -> bool | None:
        if not (self.run.scorable and self.has_range):
            return None
        return self.estimated.low <= self.actual_s <= self.estimated.high


class Accuracy(NamedTuple):
    """Over all finished runs with a saved estimate."""

    runs: int
    bias: float | None  # the median of actual ÷ estimated
    held: int
    ranged: int  # estimates that gave a range


def audit(run: ScopedRun, whole: Run, saved: SavedEstimate, stage_titles: Sequence[str] = ()) -> Audit:
    """`stage_titles` are those of other runs: they tell a stage that was skipped from any other label."""
    run = run._replace(overlap=whole.own_work_s / sum(run.stages.values()))
    said = {family(label): seconds for label, seconds in reversed(saved.rows.items())}
    actual = {
        title: run.overlap * seconds for title, seconds in run.stages.items() if title not in run.release
    }
    ran = {family(title) for title in run.stages}
    for key, title in {family(title): title for title in stage_titles}.items():
        if key in said and key not in ran and role(title) != "release":
            actual[title] = 0.0
    stages = [Line(title, said.get(family(title)), seconds) for title, seconds in actual.items()]
    parts = [
        Line(name, said.get(family(name)), seconds)
        for name, seconds in ((BUILD, run.build_s), (CHECK, run.check_s))
        if seconds or family(name) in said
    ]
    if run.release:
        parts.append(Line(RELEASE, saved.release_s or None, run.seconds(run.release)))
    result = Audit(run, saved, saved.for_run(whole), whole.own_work_s, tuple(stages), tuple(parts))
    return result._replace(causes=_causes(result)) if run.scorable else result


def accuracy_of(audits: Sequence[Audit]) -> Accuracy:
    ratios = [one.ratio for one in audits if one.run.scorable]
    held = [one.held for one in audits if one.held is not None]
    return Accuracy(len(ratios), median(ratios) if ratios else None, sum(held), len(held))


def _causes(audit: Audit) -> tuple[Cause, ...]:
    """Unexpected waves and fix rounds come first; what is left of each miss is the stage's own."""
    by_stage = any(line.estimated_s is not None for line in audit.stages)
    if by_stage:
        lines = [*audit.stages, *(part for part in audit.parts if part.name == RELEASE)]
    else:
        lines = [part for part in audit.parts if part.estimated_s or part.name == RELEASE]
    misses = {line.name: line.actual_s - (line.estimated_s or 0.0) for line in lines}
    causes = []
    for repeat, part in _PART_OF.items():
        if (change := _change(audit, repeat)) is None:
            continue
        causes.append(Cause(repeat, "", sum(change.values())))
        explained = change if by_stage else {part: sum(change.values())}
        misses = {name: miss - explained.get(name, 0.0) for name, miss in misses.items()}
    least = _WORTH_NAMING * audit.estimated.middle
    causes += [Cause("stage", name, miss) for name, miss in misses.items() if abs(miss) >= least]
    return tuple(sorted(causes, key=lambda cause: -abs(cause.seconds))[:_MOST_CAUSES])


def _change(audit: Audit, repeat: Repeat) -> Times | None:
    """What each stage gained or lost by more or fewer repeats than expected; None if there were as many."""
    expected, had = getattr(audit.scope, repeat), getattr(audit.run.scope, repeat)
    if expected is None or expected == had:
        return None
    repeats = audit.run.times_of(repeat)
    if had > expected:
        return _summed(repeats[expected - had :], audit.run.overlap)
    estimated = {line.name: line.estimated_s or 0.0 for line in audit.stages}
    names = set(_summed(repeats, 1.0)) or _stages_of_a_repeat(audit, repeat)
    return {name: -estimated.get(name, 0.0) * (expected - had) / expected for name in sorted(names)}


def _summed(repeats: Sequence[Times], overlap: float) -> Times:
    total: Times = {}
    for times in repeats:
        for name, seconds in times.items():
            total[name] = total.get(name, 0.0) + seconds * overlap
    return total


def _stages_of_a_repeat(audit: Audit, repeat: Repeat) -> set[str]:
    """Where the run had no such repeat to show them."""
    if repeat == "waves":
        return {audit.run.main}
    return {line.name for line in audit.stages if not line.actual_s and role(line.name) in ("fix", "check")}
