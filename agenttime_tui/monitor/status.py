"""The runs that a status line speaks of. It never waits for a replay, and reads only the latest history."""

from typing import TYPE_CHECKING

from agenttime_tui.library import background_plans
from agenttime_tui.library.library import QUICK_HISTORY, Library
from agenttime_tui.library.plans import request_for, stored_plans
from agenttime_tui.library.resolve import preferred
from agenttime_tui.library.run_reader import RunReader

if TYPE_CHECKING:
    from agenttime_tui.alerts.snapshot import Snapshot

_NEWLY_ENDED_S = 1800.0
_LATEST = 5  # runs looked at for one that has newly ended


def status_snapshots(library: Library, live: list[RunReader], session: str, folder: str) -> "list[Snapshot]":
    """The live runs, and those that have just stopped or failed. That of `session` or `folder` leads."""
    now, readers = library.clock(), {reader.id: reader for reader in live}
    ended = [run for run in library.summaries("workflow", _LATEST) if now - run.end < _NEWLY_ENDED_S]
    readers |= {run.id: library.stored(run.id) for run in ended if run.id not in readers}
    plans = {run_id: stored_plans(library, run_id) for run_id in readers}
    background_plans.start(
        library, [i for i, reader in readers.items() if request_for(library, reader, plans[i])]
    )
    found = filter(None, (reader.snapshot(now) for reader in readers.values()))
    runs = [run for run in found if run.state != "completed" or readers[run.id] in live]
    if not runs:
        return []
    from agenttime_tui.monitor.snapshots import SnapshotMaker  # only now: most of the time no run is live

    own = [run for run in runs if session and any(origin.session == session for origin in run.origins)]
    first = preferred(own or runs, folder=folder)
    maker = SnapshotMaker(library, QUICK_HISTORY)
    return [maker.snapshot(readers[run.id], run, plans[run.id]) for run in runs if run.id == first]
