"""From readings and local use to each window as it stands: how full it is, and what a dollar takes of it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from agenttime_tui.forecast.cost_curve import CostCurve
from agenttime_tui.stats import quantile
from agenttime_tui.timing.events import time_of
from agenttime_tui.timing.readings import FIVE_HOURS, SAME_RESET_S, WEEK, Reading

_CLIMB = 8.0  # points that one measure of the rate spans, so that whole percents blur it little
_LEAST_CLIMB = 2.0
_LATEST_POINTS = 160.0  # the rate rests on no more, since plans change
_QUIET_SHARE = 0.3  # use elsewhere only ever adds, so the true rate is among the lower measures
_REACH = 10  # a rate is not applied to more than this many times the points that it was measured on
_SMALLEST_WINDOW_USD = 1.0
_DIP_S = 600.0  # a fall that is undone this soon was a stale reading
_LATE_REPLIES_S = 300.0  # those under way when a window fills still arrive
_RECENT = 0.1  # of a window's length: the time over which the pace of other use is taken
_MOST_CARRIED = 99.9  # only a reading or a hit says that a window is full
_DISPROVED = 130.0  # percent of a size that was only inferred, reached with no limit


class Gauge(NamedTuple):
    window_s: int
    percent: float
    resets_at: float
    per_usd: float | None  # points
    other_per_s: float  # points a second that go to sessions, and to use that the logs do not show
    reading: Reading
    estimated: bool = False
    goes_on: bool = False
    measured_on: float = 0.0  # the points that the rate rests on
    other_lasts: float = 0.3  # of the window's length. People stop working, and runs do not


class Rate(NamedTuple):
    per_usd: float  # the points of the window that a dollar of local use takes
    measured_on: float  # points


class LocalUse(NamedTuple):
    """All that the logs of one account show."""

    live: Mapping[str, CostCurve]  # by run
    ended: CostCurve
    sessions: CostCurve

    def between(self, start: float, end: float) -> float:
        return sum([own.by(end) - own.by(start) for own in (*self.live.values(), self.ended, self.sessions)])

    def first_after(self, moment: float) -> float:
        return min([own.first_after(moment) for own in (*self.live.values(), self.ended, self.sessions)])


class Period:
    """The readings of one window between two resets."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.readings, has_dropped = _rising(readings)
        self.last = self.readings[-1]
        self.opened_at = None if has_dropped else self.last.resets_at - self.last.window_s
        # The first sight of a figure is when it was reached. Later ones only say that it still held.
        rises = [later for earlier, later in pairwise(self.readings) if later.percent > earlier.percent]
        self.rises = [self.readings[0], *rises]
        self.climbs = _climbs(self.rises)


def periods_of(readings: Iterable[Reading]) -> dict[int, list[Period]]:
    """By the window's length, the one with the latest reading first."""
    groups: dict[tuple[int, float], list[Reading]] = {}
    hits = []
    for reading in readings:
        if reading.window_s:
            groups.setdefault((reading.window_s, reading.resets_at), []).append(reading)
        else:
            hits.append(reading)
    for hit in sorted(hits):
        lengths = [length for length, reset in groups if abs(reset - hit.resets_at) <= SAME_RESET_S]
        possible = [n for n in (*sorted(lengths), FIVE_HOURS, WEEK) if hit.resets_at - hit.at <= n + 60]
        if possible and hit.resets_at > hit.at:
            groups.setdefault((possible[0], hit.resets_at), []).append(hit._replace(window_s=possible[0]))
    joined: list[list[Reading]] = []
    for (window_s, reset), own in sorted(groups.items()):
        if joined and joined[-1][0].window_s == window_s and reset - joined[-1][0].resets_at <= SAME_RESET_S:
            joined[-1] += own
        else:
            joined.append(own)
    periods: dict[int, list[Period]] = {}
    for period in sorted([Period(sorted(own)) for own in joined], key=lambda period: -period.last.at):
        periods.setdefault(period.last.window_s, []).append(period)
    return periods


def _rising(readings: Sequence[Reading]) -> tuple[list[Reading], bool]:
    """Without stale ones, and from the last real fall on, as when a plan was raised. Also whether one was."""
    kept, has_dropped = [readings[0]], False
    for place, reading in enumerate(readings[1:], 1):
        high = kept[-1].percent
        if reading.percent >= high:
            kept.append(reading)
        elif high - reading.percent >= _CLIMB / 2:
            soon = readings[place : bisect_right(readings, reading.at + _DIP_S, key=time_of)]
            if all(later.percent < high for later in soon):
                kept, has_dropped = [reading], True
    return kept, has_dropped


def _climbs(rises: Sequence[Reading]) -> list[tuple[Reading, Reading]]:
    """The latest first. What is left over at the start joins the climb after it."""
    climbs, end = [], rises[-1]
    for start in reversed(rises):
        is_long = end.percent - start.percent >= _CLIMB
        if is_long and start.percent - rises[0].percent >= _CLIMB / 2:
            climbs.append((start, end))
            end = start
    if end.percent - rises[0].percent >= _LEAST_CLIMB:
        climbs.append((rises[0], end))
    return climbs


def gauges_of(periods: Mapping[int, Sequence[Period]], use: LocalUse, now: float) -> list[Gauge]:
    """The shortest window first. One that has reset since its last reading is left out, unless use tells."""
    found = (_gauge(own, use, now) for _, own in sorted(periods.items()))
    return [gauge for gauge in found if gauge]


def _gauge(periods: Sequence[Period], use: LocalUse, now: float) -> Gauge | None:
    latest, last, rate = periods[0], periods[0].last, rate_of(periods, use)
    is_open = now < last.resets_at
    if rate and _REACH * rate.measured_on < 100 - (last.percent if is_open else 0):
        rate = None
    per_usd, recent_s = rate.per_usd if rate else 0.0, _RECENT * last.window_s
    gauge = Gauge(
        window_s=last.window_s,
        percent=last.percent,
        resets_at=last.resets_at,
        per_usd=rate and rate.per_usd,
        other_per_s=per_usd * (use.sessions.by(now) - use.sessions.by(now - recent_s)) / recent_s,
        reading=last,
        measured_on=rate.measured_on if rate else 0.0,
    )
    if not is_open:
        opened_at = _opening(last, use, now)
        percent = per_usd * use.between(opened_at - 0.1, now)
        if not rate or percent > _DISPROVED:
            return None
        return gauge._replace(
            percent=min(percent, _MOST_CARRIED), resets_at=opened_at + last.window_s, estimated=True
        )
    if last.percent >= 100:
        full_since = last.at if last.source == "limit_hit" else latest.rises[-1].at
        late_usd = use.between(min(full_since + _LATE_REPLIES_S, now), now)
        may_be_rounded = rate and last.source != "limit_hit" and per_usd * late_usd < _LEAST_CLIMB
        return gauge._replace(goes_on=late_usd > 0 and not may_be_rounded)
    if now - last.at < 2 * recent_s:
        gauge = gauge._replace(other_per_s=gauge.other_per_s + _unseen_pace(latest, per_usd, use))
    carried = last.percent + per_usd * use.between(last.at, now)
    return gauge._replace(percent=max(last.percent, min(carried, _MOST_CARRIED)))


def with_sessions_going_on(gauges: Sequence[Gauge], use: LocalUse, now: float) -> list[Gauge]:
    """For the next hour of a session at work, its last minutes say more than its average over a day."""
    recent_s = _RECENT * FIVE_HOURS
    # One that has just been taken up again has no pace yet, so it gets that of before the pause.
    end = max(use.sessions.last_by(now), now - FIVE_HOURS)
    usd_per_s = (use.sessions.by(end) - use.sessions.by(end - recent_s)) / recent_s
    return [
        gauge._replace(other_per_s=max(gauge.other_per_s, (gauge.per_usd or 0.0) * usd_per_s))
        for gauge in gauges
    ]


def _opening(last: Reading, use: LocalUse, now: float) -> float:
    """Of the window that is open now. Weeks follow each other, and a short window opens at its first use."""
    if last.window_s >= WEEK:
        return now - (now - last.resets_at) % last.window_s
    opened_at = use.first_after(last.resets_at)
    while opened_at + last.window_s <= now:
        opened_at = use.first_after(opened_at + last.window_s)
    return min(opened_at, now)


def rate_of(periods: Sequence[Period], use: LocalUse) -> Rate | None:
    measures: list[tuple[float, float]] = []  # each a rate, and the dollars that it was seen on
    points = 0.0
    for period in periods:
        spans = [(b.percent - a.percent, use.between(a.at, b.at)) for a, b in period.climbs]
        if opening := _climb_from_opening(period, use):
            spans.append(opening)
        for climb, usd in spans:
            if usd > 0 and points < _LATEST_POINTS:
                measures.append((climb / usd, usd))
                points += climb
        if points >= _LATEST_POINTS:
            break
    if not measures:
        return None
    return Rate(min(quantile(sorted(measures), _QUIET_SHARE), _highest_rate(periods[0], use)), points)


def _climb_from_opening(period: Period, use: LocalUse) -> tuple[float, float] | None:
    """Points and dollars up to the first reading, if local use can be what brought it there."""
    first = period.rises[0] if period.climbs else period.last
    if period.opened_at is None or first.percent < _LEAST_CLIMB:
        return None
    usd = use.between(period.opened_at - 0.1, first.at)
    used_for_s = first.at - use.first_after(period.opened_at - 0.1)
    is_recent_only = used_for_s < (first.at - period.opened_at) / 4 and first.percent > _CLIMB
    if is_recent_only or usd * 100 / first.percent < _SMALLEST_WINDOW_USD:
        return None
    return first.percent, usd


def _highest_rate(period: Period, use: LocalUse) -> float:
    """Readings that hardly move while use goes on disprove a high rate, whatever came before."""
    last = period.last
    start = next(own for own in period.rises if last.percent - own.percent <= _CLIMB)
    usd = use.between(start.at, last.at)
    if last.percent >= 100 or usd <= 0:
        return inf
    return 1.5 * (last.percent - start.percent + 1) / usd


def _unseen_pace(period: Period, per_usd: float, use: LocalUse) -> float:
    """By how much the recent readings rose faster than local use explains, in points a second."""
    last = period.last
    recent_s = _RECENT * last.window_s
    place = bisect_right(period.readings, last.at - recent_s, key=time_of)
    start = period.readings[max(place - 1, 0)]
    unseen = last.percent - start.percent - per_usd * use.between(start.at, last.at) - 0.5
    return max(unseen, 0.0) / max(last.at - start.at, recent_s / 2)
