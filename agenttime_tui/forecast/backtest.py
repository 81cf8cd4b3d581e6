"""Walks forward through history and scores the forecasts that would have been shown."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil
from typing import NamedTuple

from agenttime_tui.forecast.course import Course
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.stats import median
from agenttime_tui.timing.run_summary import Round, RunSummary

TICKS = (0.0, 0.25, 0.5, 0.75)  # shares of a run's working time
_LAUNCH_S = 10.0  # by which the first agents have started

# A run as it stood, and the moment by which past runs must have ended, to what was said of it.
Forecast = Callable[[RunSummary, float], Outlook]


class Trial(NamedTuple):
    """One forecast of one run's working time, without wait stages and redone work."""

    run: str
    tick: float
    similar: int
    spent_s: float
    actual_s: float
    p50_s: float
    p90_s: float | None

    @property
    def error(self) -> float:
        return abs(self.p50_s - self.actual_s) / self.actual_s

    @property
    def held(self) -> bool | None:
        return None if self.p90_s is None else self.actual_s <= self.p90_s


class Score(NamedTuple):
    forecasts: int
    error: float | None  # the mean, as a share of the run's working time
    held: int
    bounded: int  # forecasts that had a p90


def score(trials: Sequence[Trial]) -> Score:
    error = sum(trial.error for trial in trials) / len(trials) if trials else None
    bounded = [trial.held for trial in trials if trial.held is not None]
    return Score(len(trials), error, sum(bounded), len(bounded))


def scorable(run: RunSummary) -> bool:
    return run.whole and not run.recorded and run.working_s > 0


def worked_at(run: RunSummary, tick: float) -> float:
    return tick * run.working_s or min(_LAUNCH_S, 0.02 * run.working_s)


def summary_at(run: RunSummary, worked_s: float) -> RunSummary:
    """A finished run as it stood after so much work, as nearly as its profile tells."""
    visits = tuple([_visit_at(visit, worked_s) for visit in run.rounds if visit.begin <= worked_s])
    return run._replace(
        state="running", end=run.start + worked_s, working_s=worked_s, whole=False, rounds=visits
    )


def _visit_at(visit: Round, worked_s: float) -> Round:
    if visit.end <= worked_s:
        return visit
    share = (worked_s - visit.begin) / (visit.end - visit.begin)
    abreast = visit.agent_s / (visit.work_s + visit.redone_s or 1.0)
    return visit._replace(
        end=worked_s,
        work_s=visit.work_s * share,
        redone_s=visit.redone_s * share,
        agents=min(visit.agents, ceil(abreast + (visit.agents - abreast) * share)),
        agent_s=visit.agent_s * share,
        state="open",
    )


def views_of(run: RunSummary, ticks: Sequence[float] = TICKS) -> dict[float, RunSummary]:
    return {tick: summary_at(run, worked_at(run, tick)) for tick in ticks}


def try_run(
    forecast: Forecast, run: RunSummary, views: dict[float, RunSummary], waits: frozenset[str]
) -> list[Trial]:
    """The forecasts for a run's `views`, which show it at each tick. Some ticks may have had none."""
    actual_s = Course(run, waits).length_s
    trials = []
    for tick, view in views.items():
        outlook = forecast(view, run.start)
        if outlook.finish and actual_s:
            spent_s, (_, _, p50_s, p90_s) = Course(view, waits).length_s, outlook.finish
            bound_s = None if p90_s is None else spent_s + p90_s
            trials.append(
                Trial(run.id, tick, len(outlook.similar), spent_s, actual_s, spent_s + p50_s, bound_s)
            )
    return trials


def in_words(trials: Sequence[Trial]) -> str:
    """A track record. A run's p90 is the one given at its launch, when least was known."""
    launches = score([trial for trial in trials if not trial.tick])
    if launches.bounded < 2:
        return ""
    error = median([trial.error for trial in trials])
    return f"p90 held in {launches.held} of {launches.bounded} runs, typical error {error:.0%}"


class Baseline:
    """The forecast to beat: the sum of stage medians over all past runs, less the time spent."""

    def __init__(self, past: Iterable[RunSummary], waits: frozenset[str]) -> None:
        self._waits = waits
        self._times: dict[str, list[tuple[float, float]]] = {}
        for run in past:
            if run.state == "completed" and not run.recorded:
                for stage, legs in Course(run, waits).rounds.items():
                    self._times.setdefault(stage, []).append((run.end, sum(leg.visit.work_s for leg in legs)))

    def beside(self, run: RunSummary, trials: Sequence[Trial]) -> list[Trial]:
        """What it would have said at the same ticks. With no plan, it is told which stages ran."""
        course = Course(run, self._waits)
        total_s = 0.0
        for stage in (*course.rounds, *course.to_come):
            times = [time for end, time in self._times.get(stage, ()) if end <= run.start]
            total_s += median(times) if times else 0.0
        return [trial._replace(p50_s=max(total_s, trial.spent_s), p90_s=None) for trial in trials]
