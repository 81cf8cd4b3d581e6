"""One account's readings and local use, gathered from its files and from the store.

A run's or session's cost curve is made from its events once, and kept as a note until it has new ones.
"""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple
from zlib import crc32

from agenttime_tui.forecast.cost_curve import CostCurve, curve_of, summed, weight_of
from agenttime_tui.forecast.gauges import LocalUse, Period, periods_of
from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.history.tables import Head
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account
from agenttime_tui.timing import price_table
from agenttime_tui.timing.events import LIMIT, QUOTA, REPLY, Event, LimitHit, QuotaUse, kind_of, time_of
from agenttime_tui.timing.model import Limit, Run, RunKind
from agenttime_tui.timing.readings import LOOK_BACK_S, Reading

_SUMMARY_STEP_S = 300.0  # the grain of what `status` loads


class _Spender(NamedTuple):
    """A run or a session."""

    kind: RunKind
    stamp: list[float]
    curve: CostCurve
    readings: list[Reading]  # its hits, and Codex's readings


class AccountUse:
    def __init__(self, library: Library, account: Account, is_past: bool = False) -> None:
        """With `is_past`, the store is ahead of the moments that it is asked about."""
        self._library, self.account, self._is_past = library, account, is_past
        self.files = ReadingFiles(library.data_folder, account.folder)
        self._live: list[str] = []  # the runs that are, by the store
        self._prices_stamp = crc32(repr((library.prices.own, price_table.USUAL)).encode())
        self._spenders: dict[str, _Spender] = {}
        self._followed: dict[str, _Spender] = {}  # live runs, up to their latest line
        self._sums: tuple[frozenset[str], CostCurve, CostCurve] | None = None  # without those runs
        self._logged: list[Reading] = []
        self._windows: dict[tuple[int, int], tuple[int, list[Reading]]] = {}  # each file's size and readings
        self._periods: tuple[object, dict[int, list[Period]]] = (None, {})

    # From the store.

    def take_in(self, since: float, budget_s: float = inf) -> bool:
        """The runs and sessions that were active from `since` on, the latest first. False if time ran out."""
        deadline, library = time.monotonic() + budget_s, self._library
        heads = library.active_in(self.account.roots, since)
        self._live = [head.id for head in heads if head.live and head.kind == "workflow"]
        before = self._spenders
        self._spenders = {head.id: before[head.id] for head in heads if head.id in before}
        due = [head for head in heads if self._is_due(head)]
        changed, notes = bool(due) or len(self._spenders) < len(before), dict[str, Any]()
        due.sort(key=lambda head: head.last)
        while due and time.monotonic() < deadline:
            head = due.pop()
            spender = _unpacked(library.notes.cost_curves.get(head.id))
            if not spender or spender.stamp != self._stamp(head):
                spender = self._made(head)
                notes[head.id] = _packed(spender)
            if head.id not in self._spenders:
                self._followed.pop(head.id, None)  # until now it was only spread evenly
            self._spenders[head.id] = spender
        if notes:
            library.notes.cost_curves.update(notes)
        if changed:
            self._take_note()
        return all(head.id in self._spenders for head in due)

    def _take_note(self) -> None:
        """Of a change in the spenders."""
        self._sums = None
        self._logged = [reading for own in self._spenders.values() for reading in own.readings]

    def _is_due(self, head: Head) -> bool:
        """A live run is followed from its totals, once its past is known."""
        known = self._spenders.get(head.id)
        return not known or (known.stamp != self._stamp(head) and head.id not in self._live)

    def _stamp(self, head: Head) -> list[float]:
        return [head.version, head.last, self._prices_stamp]

    def _made(self, head: Head) -> _Spender:
        events = self._library.events(head.id)
        readings = _readings_in([event for own in events.values() for event in own])
        return _Spender(head.kind, self._stamp(head), curve_of(events, self._library.prices), readings)

    # For `status`, which has no time for that.

    def save_summary(self, due_at: float) -> None:
        live = self._live
        ended, sessions = (own.coarse(_SUMMARY_STEP_S) for own in self._summed(frozenset(live)))
        summary = {
            "due": due_at,
            "live": _mark(live),
            "ended": [ended.times, ended.totals],
            "sessions": [sessions.times, sessions.totals],
            "readings": self._logged,
        }
        self._library.notes.account_use.set(summary, self.account.folder)

    def load_summary(self, live: Collection[str], now: float) -> bool:
        """Whether it is still good. A stale one is used all the same."""
        for run_id in live:
            if spender := _unpacked(self._library.notes.cost_curves.get(run_id)):
                self._spenders[run_id] = spender
        summary = self._library.notes.account_use.get(self.account.folder)
        if not summary:
            return False
        self._sums = frozenset(live), CostCurve(*summary["ended"]), CostCurve(*summary["sessions"])
        self._logged = list(map(Reading._make, summary["readings"]))
        return bool(summary["live"] == _mark(live) and 0 < summary["due"] - now < 3600)

    # What it knows.

    def follow(self, live: Sequence[Run]) -> None:
        """The live runs as they stand, which may be ahead of the store or, in a replay, behind it."""
        before, self._followed = self._followed, {}
        for run in live:
            total, known = weight_of(run.clocks.usage, self._library.prices), before.pop(run.id, None)
            if known and known.curve.total <= total + 0.001 and not self._is_past:
                curve = known.curve
            else:
                curve = (
                    self._spenders[run.id].curve.until(run.now) if run.id in self._spenders else CostCurve()
                )
                if not curve.times or run.last_line - curve.times[-1] > _SUMMARY_STEP_S:
                    work = [(start, min(end, run.last_line)) for start, end in run.clocks.work]
                    curve.reach_over(work, total)
            curve.reach(run.last_line, total)
            self._followed[run.id] = _Spender("workflow", [], curve, _hits(run.limits))
        if before and not self._is_past:  # they have ended, which the store may not show yet
            self._spenders |= before
            self._take_note()

    def local_use(self) -> LocalUse:
        curves = {run_id: own.curve for run_id, own in self._followed.items()}
        return LocalUse(curves, *self._summed(frozenset(curves)))

    def _summed(self, live: frozenset[str]) -> tuple[CostCurve, CostCurve]:
        """Of the runs that have ended, and of the sessions."""
        if not self._sums or self._sums[0] != live:
            others = [own for run_id, own in self._spenders.items() if run_id not in live]
            ended = summed(own.curve for own in others if own.kind == "workflow")
            self._sums = live, ended, summed(own.curve for own in others if own.kind == "session")
        return self._sums[1:]

    def periods(self, runs: Iterable[Run], now: float) -> Mapping[int, Sequence[Period]]:
        """Of the readings that were known by `now`."""
        sizes = self.files.sizes(now - LOOK_BACK_S, now) if self.account.harness == "claude" else {}
        hits = _hits(limit for run in runs for limit in run.limits)
        key = (sizes, hits, self._logged, now if self._is_past else None)
        if key != self._periods[0]:
            known = self._windows
            self._windows = {
                window: known[window]
                if window in known and known[window][0] == size
                else (size, self.files.of_window(*window, thinned=not self._is_past))
                for window, size in sizes.items()
            }
            every = [*hits, *self._logged, *(own for _, kept in self._windows.values() for own in kept)]
            until = now if self._is_past else now + 60  # another process may have read the clock later
            self._periods = key, periods_of(own for own in every if now - LOOK_BACK_S < own.at <= until)
        return self._periods[1]


def _readings_in(events: Sequence[Event]) -> list[Reading]:
    uses = [QuotaUse(*event) for event in events if kind_of(event) == QUOTA]
    readings = [
        Reading(use.at, min(use.percent, 100.0), use.resets_at, use.window_s, "codex")
        for use in sorted(uses, key=time_of)
        if use.resets_at and use.window_s and use.at < use.resets_at
    ]
    if readings:  # only changes are stored, so the last still held at the last reply
        replied_at = max([time_of(event) for event in events if kind_of(event) == REPLY], default=0.0)
        latest = {reading.window_s: reading for reading in readings}
        readings += [
            own._replace(at=replied_at) for own in latest.values() if own.at < replied_at < own.resets_at
        ]
    limits = [LimitHit(*event) for event in events if kind_of(event) == LIMIT]
    return readings + _hits(Limit(hit.at, hit.resets_at, hit.usage) for hit in limits)


def _hits(limits: Iterable[Limit]) -> list[Reading]:
    """The first for each reset."""
    first: dict[float, float] = {}
    for limit in limits:
        if limit.usage and limit.resets_at:
            first[limit.resets_at] = min(limit.at, first.get(limit.resets_at, inf))
    return [Reading(at, 100.0, resets_at, 0, "limit_hit") for resets_at, at in first.items()]


def _packed(spender: _Spender) -> list[Any]:
    return [spender.kind, spender.stamp, spender.curve.times, spender.curve.totals, spender.readings]


def _unpacked(note: Any) -> _Spender | None:
    if not note:
        return None
    kind, stamp, times, totals, readings = note
    return _Spender(kind, stamp, CostCurve(times, totals), list(map(Reading._make, readings)))


def _mark(run_ids: Iterable[str]) -> int:
    """Not the ids themselves, since a run that is forgotten must leave no trace."""
    return crc32(repr(sorted(run_ids)).encode())
