"""The reference class: the past runs that a run is compared with, and how much each counts."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress
from math import exp, log
from typing import NamedTuple

from agenttime_tui.forecast.course import Course, key_of
from agenttime_tui.forecast.kinds import of_the_same_kind
from agenttime_tui.stats import median
from agenttime_tui.timing.model import NO_STAGE, OVER
from agenttime_tui.timing.run_summary import RunSummary

_MOST_RUNS, _FEWEST_RUNS = 30, 7
_MOST_VISITS = 420  # in the whole class; very long workflows are compared with fewer runs, for speed
_MOST_SIZED = 200  # runs looked at in search of the right size
_SIZING_VISITS = 8  # a run shows its size early
_ENOUGH_RUNS = 5  # with fewer close runs than this, less close ones are let in
_CLOSE, _REMOTE = 0.62, 0.2  # of the best likeness
_LEAST_SHARED = 0.34  # of the stages
_OTHER_PROJECT, _OTHER_MODEL, _OTHER_EFFORT, _OTHER_NAME = 0.4, 0.55, 0.6, 0.8
_SAME_SIZE, _OTHER_SIZE = log(1.25), log(1.75)  # ratios of agents: full weight, and left out
_RECENT_RUNS, _HALF_LIFE_RUNS = 10, 20

_Found = tuple[float, int, float]  # likeness, place in the archive, and gap in size


class Member(NamedTuple):
    course: Course
    weight: float


class Reference(NamedTuple):
    members: list[Member]  # the closest first
    widened: str
    size_gap: float  # the log of how much larger the run is, where no past run is of its size


class Archive:
    """Past runs by their end."""

    def __init__(self, past: Sequence[RunSummary], waits: frozenset[str]) -> None:
        usable = [
            run
            for run in past
            if run.state in OVER and not run.recorded and any(visit.state == "done" for visit in run.rounds)
        ]
        self._runs = sorted(usable, key=lambda run: (run.end, run.id))
        self._ends = [run.end for run in self._runs]
        self._waits = waits
        self._courses: dict[int, Course] = {}
        outlines: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}
        self._outline_of = [
            outlines.setdefault((run.titles, tuple([name for name, _ in run.stages])), len(outlines))
            for run in self._runs
        ]
        self._stage_sets = [set(map(key_of, plan + started)) - waits for plan, started in outlines]

    def ended_by(self, moment: float) -> int:
        return bisect_right(self._ends, moment)

    def reference(self, course: Course, known: int) -> Reference:
        """Chosen from the `known` runs that ended first."""
        found, size_gap = self._of_its_size(course, self._ranked(course, known))
        if not found:
            return Reference([], "", 0.0)
        close = [row for row in found if row[0] >= _CLOSE * found[0][0]]
        if sum([self._runs[index].whole for _, index, _ in close]) < _ENOUGH_RUNS:
            close = found[: len(close) + _ENOUGH_RUNS]
        visits = median([len(self._runs[index].rounds) for _, index, _ in close])
        close = close[: max(_FEWEST_RUNS, int(_MOST_VISITS / visits))]
        same_kind = of_the_same_kind(course, [self._course(index) for _, index, _ in close])
        latest_first = sorted(compress(close, same_kind), key=lambda row: -row[1])
        members = []
        for age, (likeness, index, gap) in enumerate(latest_first):
            recency = 0.5 ** (max(age + 1 - _RECENT_RUNS, 0) / _HALF_LIFE_RUNS)
            closeness = exp(-((max(abs(gap - size_gap) - _SAME_SIZE, 0.0) / 0.3) ** 2) - abs(size_gap))
            members.append(Member(self._course(index), likeness * closeness * recency))
        members.sort(key=lambda member: -member.weight)
        return Reference(members, _widening(course, members, size_gap), size_gap)

    def _of_its_size(self, course: Course, ranked: list[tuple[float, int]]) -> tuple[list[_Found], float]:
        """Failing any runs of its size: those of the nearest size, and the gap to that."""
        size = _size_of(course)
        sized: list[_Found] = []
        fitting: list[_Found] = []
        for likeness, index in ranked[:_MOST_SIZED]:
            if likeness < _REMOTE * ranked[0][0] or len(fitting) == _MOST_RUNS:
                break
            row = likeness, index, _size_gap(size, self._runs[index])
            sized.append(row)
            if abs(row[2]) <= _OTHER_SIZE:
                fitting.append(row)
        if fitting or not sized:
            return fitting, 0.0
        nearest = min((gap for _, _, gap in sized), key=abs)
        return [row for row in sized if abs(row[2] - nearest) <= _OTHER_SIZE][:_MOST_RUNS], nearest

    def _course(self, index: int) -> Course:
        if index not in self._courses:
            self._courses[index] = Course(self._runs[index], self._waits)
        return self._courses[index]

    def _ranked(self, course: Course, known: int) -> list[tuple[float, int]]:
        """Likeness in all but size and age, the closest and then the latest first."""
        run = course.run
        own = course.plan.keys() | course.rounds.keys()
        shares = [
            _shared(own, stages, bool(course.plan) or run.state == "completed") for stages in self._stage_sets
        ]
        untitled = own == {key_of(NO_STAGE)}  # which says nothing of what the run does
        id_, project, model, effort, name = run.id, run.project, run.model, run.effort, run.name
        ranked = [
            (
                shares[outline] ** 2
                * (1.0 if past.project == project else _OTHER_PROJECT)
                * (1.0 if past.model == model or not (model and past.model) else _OTHER_MODEL)
                * (1.0 if past.effort == effort or not (effort and past.effort) else _OTHER_EFFORT)
                * (1.0 if past.name == name else _OTHER_NAME),
                index,
            )
            for index, past, outline in zip(range(known), self._runs, self._outline_of, strict=False)
            if shares[outline] >= _LEAST_SHARED and past.id != id_ and (not untitled or past.name == name)
        ]
        ranked.sort(reverse=True)
        return ranked


def _shared(own: set[str], theirs: set[str], complete: bool) -> float:
    """Until all of a run's stages are known, a past run's further stages may be those to come."""
    both = len(own & theirs)
    return both and both / (len(own) + len(theirs) - both if complete else len(own))


def _size_of(course: Course) -> dict[str, tuple[int, bool]]:
    """The agents in each early stage's first round, and whether more may follow."""
    early = [leg for leg in course.legs[:_SIZING_VISITS] if not leg.round]
    latest = course.legs[-1:] if course.run.state not in OVER else []  # it may be between two agents
    return {leg.stage: (leg.visit.agents, leg.visit.state != "done" or leg in latest) for leg in early}


def _size_gap(size: dict[str, tuple[int, bool]], past: RunSummary) -> float:
    """The log of how many times more agents the run has than `past` had in the same stages."""
    ours = theirs = 1.0  # so that one agent against two is no great difference
    unseen = dict(size)
    for visit in past.rounds[:_SIZING_VISITS]:
        if own := unseen.pop(key_of(visit.stage), None):
            agents, growing = own
            had: float = visit.agents
            if growing and agents < had:
                # Only those that worked side by side are sure to have started by now.
                had = max(agents, min(had, 1.2 * visit.agent_s / (visit.work_s + visit.redone_s or 1.0)))
            if visit.state != "done":
                had = max(had, agents)
            if agents > 1 or had > 1:
                ours, theirs = ours + agents, theirs + had
            if not unseen:
                break
    return log(ours / theirs)


def _widening(course: Course, members: list[Member], size_gap: float) -> str:
    if size_gap:
        return "only smaller runs to go by" if size_gap > 0 else "only larger runs to go by"
    run, others = course.run, [member.course for member in members]
    differences = {
        "stages": any(
            other.plan and course.plan and _shared(set(course.plan), set(other.plan), True) < 0.75
            for other in others
        ),
        "projects": any(other.run.project != run.project for other in others),
        "models": any(run.model and other.run.model not in ("", run.model) for other in others),
        "efforts": any(run.effort and other.run.effort not in ("", run.effort) for other in others),
    }
    found = [what for what, differs in differences.items() if differs]
    return f"includes other {', '.join(found)}" if found else ""
