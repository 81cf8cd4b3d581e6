"""What the usage limits mean for the live runs of one account: waits, finish times and warnings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from agenttime_tui.forecast.gauges import Gauge, LocalUse
from agenttime_tui.forecast.outlook import THIS_RUN, Finish, LimitAhead, UsageWindow
from agenttime_tui.forecast.windows import Demand, Passage, Spent, spend
from agenttime_tui.timing.readings import WEEK

# Forecasts with this much less and more use tell a near call from a clear one.
_LIGHT, _HEAVY = 0.88, 1.08
_LULL = 0.3  # what is left of other use, at best
_YOUNG = 10  # a pace is trusted this many times as far ahead as it has been seen
_FIRM_POINTS = 20.0  # early in a window, a little use elsewhere can pass for a very high rate
_NEARLY_FULL, _ALL_BUT_FULL = 90.0, 97.0

# What was last shown. A figure stays until the forecast has moved by more than its own doubt.
Shown = Mapping[str, float]


class _Notice(NamedTuple):
    """How long before a window fills it is warned of."""

    clear_s: float  # if it fills even at best
    likely_s: float
    possible_s: float  # if it fills only with heavier use and runs that take until their p90


_SHORT_WINDOW = _Notice(3600.0, 1800.0, 600.0)
_LONG_WINDOW = _Notice(12 * 3600.0, 2 * 3600.0, 600.0)


class LiveRun(NamedTuple):
    name: str
    demand: Demand
    finish: Finish | None
    worked_s: float


class LimitForecast:
    def __init__(
        self, gauges: Sequence[Gauge], use: LocalUse, runs: Sequence[LiveRun], now: float, shown: Shown
    ) -> None:
        """After the calls for each run, `self.shown` is what to pass as `shown` the next time."""
        self._gauges, self._runs, self._now, self._before = gauges, runs, now, shown
        self.shown: dict[str, float] = {}
        self._demands = [run.demand for run in runs]
        self._expected, self._light, self._heavy = (
            spend(gauges, self._demands, now, pace) for pace in (1.0, _LIGHT, _HEAVY)
        )
        slow = [run.demand.longer(_p90_times(run.finish)) for run in runs]
        self._slow, self._worst = spend(gauges, slow, now), spend(gauges, slow, now, _HEAVY)
        names = {run.demand.id: run.name for run in runs}
        self.windows = tuple([self._window(gauge, use, names) for gauge in gauges])

    @cached_property
    def _best(self) -> Spent:
        """With lighter use, runs that end early, and other use that all but stops."""
        gauges = [gauge._replace(other_per_s=_LULL * gauge.other_per_s) for gauge in self._gauges]
        short = [run.demand.longer(1 / _p90_times(run.finish)) for run in self._runs]
        return spend(gauges, short, self._now, _LIGHT)

    def _window(self, gauge: Gauge, use: LocalUse, names: Mapping[str, str]) -> UsageWindow:
        now, opened_at = self._now, gauge.resets_at - gauge.window_s - 0.1
        local_usd = use.between(opened_at, now)
        per_usd = min(gauge.per_usd or 0.0, gauge.percent / local_usd) if local_usd else 0.0
        spenders = [
            (names[run_id], per_usd * (curve.by(now) - curve.by(opened_at)))
            for run_id, curve in use.live.items()
            if run_id in names
        ]
        return UsageWindow(
            window_s=gauge.window_s,
            percent=round(gauge.percent, 1),
            resets_at=gauge.resets_at,
            full_at=self._full_at(gauge),
            read_at=gauge.reading.at,
            source=gauge.reading.source,
            estimated=gauge.estimated,
            has_rate=gauge.per_usd is not None,
            goes_on=gauge.goes_on,
            spenders=tuple(sorted(spenders, key=lambda spender: -spender[1])),
            other_local=max(0.0, per_usd * local_usd - sum([points for _, points in spenders])),
        )

    def _full_at(self, gauge: Gauge) -> float | None:
        if gauge.percent >= 100:
            return gauge.reading.at
        expected = self._expected.full_at.get(gauge.window_s)
        key = f"full {gauge.window_s}"
        before = self._before.get(key, 0.0)
        soonest = self._heavy.full_at.get(gauge.window_s, inf)
        if expected is None:
            if not soonest <= before < gauge.resets_at:
                return None
            expected = before
        elif self._now < before and abs(before - expected) <= max(3.0, 0.06 * (expected - self._now)):
            expected = before
        self.shown[key] = round(expected)
        return self.shown[key]

    def fails_at(self, run: LiveRun) -> float | None:
        passage = self._expected.runs[run.demand.id]
        return passage.ends_at if passage.failed else None

    def finish(self, run: LiveRun) -> Finish | None:
        """With the waits. Call `ahead` first, so that a wait that is warned of is not held back."""
        finish, own = run.finish, run.demand.id
        if not finish or not any(gauge.per_usd or gauge.percent >= 100 for gauge in self._gauges):
            return finish
        present_wait_s = max(0.0, run.demand.starts_at - self._now)
        passages = [spent.runs[own] for spent in (self._expected, self._light, self._heavy)]
        is_warned = any(key.startswith(f"warned {own}") for key in self.shown)
        if is_warned and passages[0].wait_s:
            passages = [passage for passage in passages if passage.wait_s]
        p50_at, wait_s = self._steady(f"p50 {own}", passages, finish.p50_at, finish.step_s)
        slow = [self._slow.runs[own], self._worst.runs[own]]
        p90_step_s = max(finish.step_s, (finish.p90_at - finish.p50_at) // 4 // finish.step_s * finish.step_s)
        p90_at, _ = self._steady(f"p90 {own}", slow, finish.p90_at, p90_step_s)
        return finish._replace(
            p50_at=p50_at, p90_at=max(p90_at, p50_at), limit_wait_s=present_wait_s + wait_s
        )

    def _steady(
        self, key: str, passages: Sequence[Passage], without_waits: float, step_s: float
    ) -> tuple[float, float]:
        """A finish time and its waits: the last shown if a passage bears it out, else the first one's."""
        before = self._before.get(key)  # 0 stands for no wait
        for passage in passages:
            if before == 0 and not passage.wait_s:
                self.shown[key] = 0.0
                return without_waits, 0.0
            if before and passage.wait_s and abs(passage.ends_at - before) <= max(step_s, 60.0):
                self.shown[key] = before
                return before, passage.wait_s
        expected = passages[0]
        if not expected.wait_s:
            self.shown[key] = 0.0
            return without_waits, 0.0
        self.shown[key] = max(round(expected.ends_at / step_s) * step_s, without_waits)
        return self.shown[key], expected.wait_s

    def ahead(self, run: LiveRun) -> tuple[LimitAhead, ...]:
        """None for a run that a limit holds already."""
        found = (self._ahead(run, window) for window in self.windows if not window.goes_on)
        return tuple([own for own in found if own]) if run.demand.starts_at <= self._now else ()

    def _ahead(self, run: LiveRun, window: UsageWindow) -> LimitAhead | None:
        own, key = run.demand.id, f"warned {run.demand.id} {window.window_s}"
        notice = _LONG_WINDOW if window.window_s >= WEEK else _SHORT_WINDOW

        def seconds_to(spent: Spent) -> float:
            stops = window.window_s in spent.runs[own].stopped_by
            return spent.full_at[window.window_s] - self._now if stops else inf

        expected_s, worst_s = seconds_to(self._expected), seconds_to(self._worst)
        trusted_s = max(_YOUNG * max([other.worked_s for other in self._runs]), notice.possible_s)
        gauge = self._gauges[self.windows.index(window)]
        if gauge.measured_on < _FIRM_POINTS and gauge.percent < 50:
            return None
        is_due = (
            (expected_s <= min(notice.clear_s, trusted_s) and seconds_to(self._best) < inf)
            or expected_s <= min(notice.likely_s, trusted_s)
            or worst_s <= notice.possible_s
            or (key in self._before and min(expected_s, seconds_to(self._heavy)) <= 1.5 * notice.clear_s)
        )
        if not (is_due or self._is_nearly_full(window, notice)):
            return None
        self.shown[key] = self._before.get(key, self._now)
        ahead = LimitAhead(window, None, expected_s < inf, self.shown[key], run.demand.at_limit)
        if not is_due:
            return ahead
        if not ahead.likely:
            return ahead._replace(full_at=self._now + min(worst_s, seconds_to(self._heavy)))
        failing = [
            other.name
            for other in self._runs
            if other is not run and self._expected.runs[other.demand.id].failed
        ]
        return ahead._replace(
            full_at=window.full_at, pause=self._to_pause(run), cut=self._cut, failing=tuple(failing)
        )

    def _is_nearly_full(self, window: UsageWindow, notice: _Notice) -> bool:
        """With no rate yet, the window's own average pace says whether it may last."""
        if window.has_rate or window.percent < _NEARLY_FULL:
            return False
        open_for_s = self._now - (window.resets_at - window.window_s)
        left_s = open_for_s * (100 - window.percent) / window.percent
        if window.percent >= _ALL_BUT_FULL:  # a run may be many times as fast as the average
            left_s = min(left_s, notice.possible_s)
        return left_s < min(window.resets_at - self._now, notice.likely_s)

    def _to_pause(self, run: LiveRun) -> str:
        """The run without which no window fills, even with heavier use and twice as far out as p90."""
        gauges = [
            self._with_lasting_other_use(*pair) for pair in zip(self._gauges, self.windows, strict=True)
        ]
        for other in sorted(self._runs, key=lambda other: other is run):
            rest = [own.demand.longer(_p90_times(own.finish) ** 2) for own in self._runs if own is not other]
            if rest and not spend(gauges, rest, self._now, _HEAVY).full_at:
                return THIS_RUN if other is run else other.name
        return ""

    def _with_lasting_other_use(self, gauge: Gauge, window: UsageWindow) -> Gauge:
        """Use that the logs do not show may come back at any time."""
        open_for_s = max(self._now - (window.resets_at - window.window_s), 1.0)
        return gauge._replace(
            other_per_s=max(gauge.other_per_s, 2 * window.unseen / open_for_s), other_lasts=1.0
        )

    @cached_property
    def _cut(self) -> float:
        """In tenths, and 0 if not even half the use would do."""
        for tenths in range(1, 6):
            spent = spend(self._gauges, self._demands, self._now, _HEAVY * (1 - tenths / 10))
            if not spent.full_at:
                return tenths / 10
        return 0.0


def _p90_times(finish: Finish | None) -> float:
    return finish.p90_left_s / finish.p50_left_s if finish and finish.p50_left_s else 1.0
