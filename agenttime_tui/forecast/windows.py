"""Spends the usage windows on all live runs at once. A run that meets a full one waits for its reset."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from agenttime_tui.forecast.gauges import Gauge
from agenttime_tui.forecast.outlook import AtLimit
from agenttime_tui.timing.readings import WEEK

_MOST_STEPS = 2000
_NEW_RUN = "(new run)"


class Load(NamedTuple):
    """Working time that is spent at one pace."""

    seconds: float
    usd_per_s: float


class Demand(NamedTuple):
    """What one run has left."""

    id: str
    loads: tuple[Load, ...]
    at_limit: AtLimit = "waits"
    starts_at: float = 0.0  # if it already waits for a reset

    def longer(self, times: float) -> "Demand":
        return self._replace(loads=tuple([Load(s * times, pace) for s, pace in self.loads]))


class Passage(NamedTuple):
    """How one run fares."""

    ends_at: float
    wait_s: float  # not counting a wait that it is in already
    stopped_by: tuple[int, ...]  # the windows, of those open now, that fill while it works
    failed: bool


class Spent(NamedTuple):
    full_at: dict[int, float]  # by the window's length, of those open now that fill before the work ends
    runs: dict[str, Passage]


class _Window:
    def __init__(self, gauge: Gauge, now: float, pace: float) -> None:
        self.length_s, self.percent, self.resets_at = gauge.window_s, gauge.percent, gauge.resets_at
        self.per_usd, self.other_per_s = pace * (gauge.per_usd or 0.0), pace * gauge.other_per_s
        self.other_until = now + gauge.other_lasts * gauge.window_s
        self.is_first = True

    def per_s(self, usd_per_s: float, at: float) -> float:
        return self.per_usd * usd_per_s + (self.other_per_s if at < self.other_until else 0.0)

    def next_change(self, usd_per_s: float, at: float) -> float:
        per_s = self.per_s(usd_per_s, at)
        full_at = at + (100 - self.percent) / per_s if per_s else inf
        return min(full_at, self.resets_at, self.other_until if at < self.other_until else inf)

    def reset_if_due(self, at: float) -> None:
        if at >= self.resets_at:
            late_s = (at - self.resets_at) % self.length_s if self.length_s >= WEEK else 0.0
            self.percent, self.resets_at, self.is_first = 0.0, at - late_s + self.length_s, False


class _Run:
    def __init__(self, demand: Demand) -> None:
        self.demand, self.wait_s = demand, 0.0
        self.left = [own for own in reversed(demand.loads) if own.seconds > 0]
        self.stopped_by: list[int] = []

    def work(self, seconds: float) -> None:
        load = self.left.pop()
        if load.seconds - seconds > 0.001:
            self.left.append(Load(load.seconds - seconds, load.usd_per_s))

    def passage(self, at: float) -> Passage:
        failed = bool(self.left) and self.demand.at_limit != "waits"
        left_s = 0.0 if failed else sum([own.seconds for own in self.left])
        return Passage(at + left_s, self.wait_s, tuple(self.stopped_by), failed)


def spend(gauges: Sequence[Gauge], demands: Sequence[Demand], now: float, pace: float = 1.0) -> Spent:
    """`pace` scales all use, to see how near a call it is."""
    windows = [_Window(gauge, now, pace) for gauge in gauges if not gauge.goes_on]
    runs, spent, at = [_Run(demand) for demand in demands], Spent({}, {}), now
    for _ in range(_MOST_STEPS):
        spent.runs.update((run.demand.id, run.passage(at)) for run in runs if not run.left)
        runs = [run for run in runs if run.left]
        if not runs:
            break
        for window in windows:
            window.reset_if_due(at)
        full = [window for window in windows if window.percent >= 100 - 1e-4]
        if not full:
            at = _work_until_a_change(windows, runs, at)
            continue
        first = [window.length_s for window in full if window.is_first]
        spent.full_at.update(dict.fromkeys(first, at))
        until = max(window.resets_at for window in full)
        for run in [run for run in runs if run.demand.starts_at < until - 60]:
            run.stopped_by += first
            if run.demand.at_limit == "waits":
                run.wait_s += until - max(at, run.demand.starts_at)
            else:
                spent.runs[run.demand.id] = run.passage(at)
                runs.remove(run)
        at = until
    spent.runs.update((run.demand.id, run.passage(at)) for run in runs)
    return spent


def _work_until_a_change(windows: Sequence[_Window], runs: Sequence[_Run], at: float) -> float:
    working = [run for run in runs if run.demand.starts_at <= at]
    usd_per_s = sum([run.left[-1].usd_per_s for run in working])
    changes = [at + run.left[-1].seconds for run in working]
    changes += [run.demand.starts_at for run in runs if run.demand.starts_at > at]
    until = min(changes + [window.next_change(usd_per_s, at) for window in windows])
    until = max(until, at + 0.001)  # a smaller step can be lost in the rounding of a time
    for window in windows:
        window.percent += window.per_s(usd_per_s, at) * (until - at)
    for run in working:
        run.work(until - at)
    return until


class NewRun(NamedTuple):
    """What a run that is launched now would meet."""

    percents: dict[int, float | None]  # that it takes, by the window's length; 250 is two windows and a half
    full_at: dict[int, float]  # of the windows open now that would fill while it works
    wait_s: float
    ends_at: float
    fails: bool  # it does not wait, and `ends_at` is when a limit ends it


def new_run(
    gauges: Sequence[Gauge],
    live: Sequence[Demand],
    usd: float,
    working_s: float,
    now: float,
    at_limit: AtLimit = "waits",
) -> NewRun:
    """For this much cost over this much working time, starting now, beside the live runs."""
    working_s = max(working_s, 1.0)
    spent = spend(gauges, [*live, Demand(_NEW_RUN, (Load(working_s, usd / working_s),), at_limit)], now)
    own = spent.runs[_NEW_RUN]
    return NewRun(
        percents={gauge.window_s: None if gauge.per_usd is None else gauge.per_usd * usd for gauge in gauges},
        full_at={window_s: spent.full_at[window_s] for window_s in own.stopped_by},
        wait_s=own.wait_s,
        ends_at=own.ends_at,
        fails=own.failed,
    )
