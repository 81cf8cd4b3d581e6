"""Keeps a snapshot of each newly ended run. They come from the store, and are made again only as needed."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.library import Library
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.timing.endings import NEWLY_ENDED_S
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.run_summary import RunSummary

_MOST = 20
_SLICE_S = 0.05  # of loading, before the screen gets a frame


class _Kept(NamedTuple):
    summary: RunSummary
    snapshot: Snapshot
    reader: RunReader | None  # while its snapshot can still change


def newly_ended(
    runs: Iterable[RunSummary], now: float, missed_since: float | None = None
) -> list[RunSummary]:
    """`runs` has the latest first. Where there are too many, those that completed give way."""
    since = min(now - NEWLY_ENDED_S, missed_since or now)
    ended = [run for run in runs if run.end > since and run.state in OVER]
    return sorted(ended, key=lambda run: run.state == "completed")[:_MOST]


class EndedRuns:
    def __init__(
        self,
        library: Library,
        snapshot_of: Callable[[RunReader], Snapshot | None],
        awaits_plan: Callable[[RunReader], bool],
    ) -> None:
        self._library, self._snapshot_of, self._awaits_plan = library, snapshot_of, awaits_plan
        self._kept: dict[str, _Kept] = {}
        self.busy = False  # some are still to be loaded

    @property
    def ids(self) -> Iterable[str]:
        return self._kept.keys()

    def snapshots(self, wanted: Iterable[RunSummary]) -> list[Snapshot]:
        before, self._kept, self.busy = self._kept, {}, False
        deadline = time.monotonic() + _SLICE_S
        for summary in wanted:
            kept = before.get(summary.id)
            if kept and kept.summary == summary:
                kept = self._made(summary, kept.reader) if kept.reader else kept
            elif time.monotonic() < deadline:
                kept = self._made(summary, self._library.stored(summary.id))
            else:
                self.busy = True
            if kept:
                self._kept[summary.id] = kept
        return [kept.snapshot for kept in self._kept.values()]

    def _made(self, summary: RunSummary, reader: RunReader) -> _Kept | None:
        if not (snapshot := self._snapshot_of(reader)):
            return None
        # A limit's alert counts the time to its reset, and then from it.
        can_change = snapshot.run.limit is not None or self._awaits_plan(reader)
        return _Kept(summary, snapshot, reader if can_change else None)
