"""The past runs that a run is compared with, and how much each counts."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress
from math import exp, log
from typing import NamedTuple

from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.two_kinds import of_the_same_kind
from agenttime_tui.stats import median
from agenttime_tui.timing.model import NO_STAGE, OVER
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import is_wait_stage, stage_key

_MOST_RUNS, _FEWEST_RUNS = 30, 7
_MOST_ROUNDS = 420  # in all of them; very long workflows are compared with fewer runs, for speed
_MOST_SIZED = 200  # runs looked at in search of the right size
_SIZING_ROUNDS = 8  # a run shows its size early
_ENOUGH_RUNS = 5  # with fewer close runs than this, less close ones are let in
_CLOSE, _REMOTE = 0.62, 0.2  # of the best likeness
_LEAST_SHARED = 0.34  # of the stages
_OTHER_PROJECT, _OTHER_MODEL, _OTHER_EFFORT, _OTHER_NAME = 0.4, 0.55, 0.6, 0.8
_SAME_SIZE, _OTHER_SIZE = log(1.25), log(1.75)  # ratios of agents: full weight, and left out
_RECENT_RUNS, _HALF_LIFE_RUNS = 10, 20


class Similar(NamedTuple):
    rounds: Rounds
    weight: float


class SimilarRuns(NamedTuple):
    runs: list[Similar]  # the closest first
    widened: str  # how the choice had to be widened, in a few words
    size_gap: float  # the log of how much larger the run is, where no past run is of its size

    @property
    def whole(self) -> list[Similar]:
        return [similar for similar in self.runs if similar.rounds.run.whole]


class _Candidate(NamedTuple):
    likeness: float
    place: int  # among the past runs
    size_gap: float = 0.0


class _Setup(NamedTuple):
    name: str
    project: str
    model: str
    effort: str
    titles: tuple[str, ...]  # those listed, and those that ran


class PastRuns:
    """Those that can be compared with, by their end."""

    def __init__(self, past: Sequence[RunSummary], waits: frozenset[str]) -> None:
        usable = [
            run
            for run in past
            if run.state in OVER and not run.recorded and any(own.state == "done" for own in run.rounds)
        ]
        self._runs = sorted(usable, key=lambda run: (run.end, run.id))
        self._ends = [run.end for run in self._runs]
        self._waits = waits
        self._rounds: dict[int, Rounds] = {}
        # Most runs share their setup with many others, so likeness is worked out once for each.
        numbers: dict[_Setup, int] = {}
        self._setup_of = [numbers.setdefault(_setup_of(run), len(numbers)) for run in self._runs]
        self._setups = list(numbers)
        self._stage_sets = {
            titles: {stage_key(title) for title in titles if not is_wait_stage(title, waits)}
            for titles in {setup.titles for setup in self._setups}
        }
        self._place_of = {run.id: place for place, run in enumerate(self._runs)}

    def ended_by(self, moment: float) -> int:
        return bisect_right(self._ends, moment)

    def latest(self, known: int, count: int) -> list[Rounds]:
        """Of any workflow, the latest first."""
        return [self._rounds_of(place) for place in range(known - 1, max(known - count, 0) - 1, -1)]

    def similar_to(self, own: Rounds, known: int) -> SimilarRuns:
        """Chosen from the `known` runs that ended first."""
        found, size_gap = self._of_its_size(own, self._ranked(own, known))
        if not found:
            return SimilarRuns([], "", 0.0)
        close = [row for row in found if row.likeness >= _CLOSE * found[0].likeness]
        if sum([self._runs[row.place].whole for row in close]) < _ENOUGH_RUNS:
            close = found[: len(close) + _ENOUGH_RUNS]
        rounds = median([len(self._rounds_of(row.place).all) for row in close])
        close = close[: max(_FEWEST_RUNS, int(_MOST_ROUNDS / max(rounds, 1)))]
        same_kind = of_the_same_kind(own, [self._rounds_of(row.place) for row in close])
        runs = []
        for age, row in enumerate(sorted(compress(close, same_kind), key=lambda row: -row.place)):
            recency = 0.5 ** (max(age + 1 - _RECENT_RUNS, 0) / _HALF_LIFE_RUNS)
            misfit = max(abs(row.size_gap - size_gap) - _SAME_SIZE, 0.0) / 0.3
            closeness = exp(-(misfit**2) - abs(size_gap))
            runs.append(Similar(self._rounds_of(row.place), row.likeness * closeness * recency))
        runs.sort(key=lambda similar: -similar.weight)
        return SimilarRuns(runs, _widening(own, runs, size_gap), size_gap)

    def _of_its_size(self, own: Rounds, ranked: list[tuple[float, int]]) -> tuple[list[_Candidate], float]:
        """Failing any runs of its size: those of the nearest size, and the gap to that."""
        size = {} if own.run.items else _size_of(own)  # more items make no other kind of work
        sized: list[_Candidate] = []
        fitting: list[_Candidate] = []
        for likeness, place in ranked:
            if likeness < _REMOTE * ranked[0][0] or len(fitting) == _MOST_RUNS:
                break
            past = self._runs[place]
            sized.append(row := _Candidate(likeness, place, 0.0 if past.items else _size_gap(size, past)))
            if abs(row.size_gap) <= _OTHER_SIZE:
                fitting.append(row)
        if fitting or not sized:
            return fitting, 0.0
        nearest = min((row.size_gap for row in sized), key=abs)
        return [row for row in sized if abs(row.size_gap - nearest) <= _OTHER_SIZE][:_MOST_RUNS], nearest

    def _rounds_of(self, place: int) -> Rounds:
        if place not in self._rounds:
            self._rounds[place] = Rounds(self._runs[place], self._waits)
        return self._rounds[place]

    def _ranked(self, own: Rounds, known: int) -> list[tuple[float, int]]:
        """Likeness in all but size and age, with the run's place; the closest and then the latest first."""
        run, stages = own.run, own.titles.keys() | own.by_stage.keys()
        all_known = bool(own.titles) or run.state == "completed"
        untitled = stages == {stage_key(NO_STAGE)}  # which says nothing of what the run does
        by_setup = []
        for setup in self._setups:
            share = _shared(stages, self._stage_sets[setup.titles], all_known)
            counts = share >= _LEAST_SHARED and (not untitled or setup.name == run.name)
            by_setup.append(share**2 * _setup_likeness(run, setup) if counts else 0.0)
        likeness = [by_setup[setup] for setup in self._setup_of[:known]]
        if self._place_of.get(run.id, known) < known:
            likeness[self._place_of[run.id]] = 0.0
        places = list(compress(range(known), likeness))[: -2 * _MOST_SIZED - 1 : -1]
        places.sort(key=likeness.__getitem__, reverse=True)
        return [(likeness[place], place) for place in places[:_MOST_SIZED]]


def _setup_of(run: RunSummary) -> _Setup:
    titles = (*run.titles, *[name for name, _ in run.stages])
    return _Setup(run.name, run.project, run.model, run.effort, titles)


def _setup_likeness(run: RunSummary, past: _Setup) -> float:
    likeness = 1.0
    if past.project != run.project:
        likeness *= _OTHER_PROJECT
    if run.model and past.model and past.model != run.model:
        likeness *= _OTHER_MODEL
    if run.effort and past.effort and past.effort != run.effort:
        likeness *= _OTHER_EFFORT
    return likeness if past.name == run.name else likeness * _OTHER_NAME


def _shared(own: set[str], theirs: set[str], all_known: bool) -> float:
    """Until all of a run's stages are known, a past run's further stages may be those to come."""
    both = len(own & theirs)
    return both and both / (len(own) + len(theirs) - both if all_known else len(own))


def _size_of(own: Rounds) -> dict[str, tuple[int, bool]]:
    """The agents in each early stage's first round, and whether more may follow."""
    latest = own.all[-1][2] if own.all and own.run.state not in OVER else None  # it may be between two agents
    return {
        stage: (round_.agents, round_.state != "done" or round_ is latest)
        for stage, number, round_ in own.all[:_SIZING_ROUNDS]
        if not number
    }


def _size_gap(size: dict[str, tuple[int, bool]], past: RunSummary) -> float:
    """The log of how many times more agents the run has than `past` had in the same stages."""
    ours = theirs = 1.0  # so that one agent against two is no great difference
    unseen = dict(size)
    for round_ in past.rounds[:_SIZING_ROUNDS]:
        if own := unseen.pop(stage_key(round_.stage), None):
            agents, growing = own
            had = round_.agents
            if (
                growing and agents < had
            ):  # only those that worked side by side are sure to have started by now
                had = max(agents, round_.at_once)
            if round_.state != "done":
                had = max(had, agents)
            if agents > 1 or had > 1:
                ours, theirs = ours + agents, theirs + had
    return log(ours / theirs)


def _widening(own: Rounds, runs: list[Similar], size_gap: float) -> str:
    if size_gap:
        return "only smaller runs to go by" if size_gap > 0 else "only larger runs to go by"
    run, others = own.run, [similar.rounds for similar in runs]
    differences = {
        "stages": any(
            other.titles and own.titles and _shared(set(own.titles), set(other.titles), True) < 0.75
            for other in others
        ),
        "projects": any(other.run.project != run.project for other in others),
        "models": any(run.model and other.run.model not in ("", run.model) for other in others),
        "efforts": any(run.effort and other.run.effort not in ("", run.effort) for other in others),
    }
    found = [what for what, differs in differences.items() if differs]
    return f"includes other {', '.join(found)}" if found else ""
