"""Walks forward through history and scores the forecasts that would have been shown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.stats import median
from agenttime_tui.timing.run_summary import RunSummary

TICKS = (0.0, 0.25, 0.5, 0.75)  # shares of a run's working time
_LAUNCH_S = 10.0  # by which the first agents have started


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
                for stage, own in Rounds(run, waits).by_stage.items():
                    self._times.setdefault(stage, []).append((run.end, sum(round_.work_s for round_ in own)))

    def beside(self, run: RunSummary, trials: Sequence[Trial]) -> list[Trial]:
        """What it would have said at the same ticks. With no titles, it is told which stages ran."""
        own = Rounds(run, self._waits)
        total_s = 0.0
        for stage in (*own.by_stage, *own.to_come):
            times = [time for end, time in self._times.get(stage, ()) if end <= run.start]
            total_s += median(times) if times else 0.0
        return [trial._replace(p50_s=max(total_s, trial.spent_s), p90_s=None) for trial in trials]
