"""The runs that a status line speaks of. It never waits for a replay, and reads only the latest history."""

from typing import TYPE_CHECKING, NamedTuple

from agenttime_tui.library import background_plans
from agenttime_tui.library.library import QUICK_HISTORY, Library
from agenttime_tui.library.plans import Plans, stored_plans
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.timing.endings import NEWLY_ENDED_S
from agenttime_tui.timing.model import Run

if TYPE_CHECKING:
    from agenttime_tui.alerts.overview import Entry
    from agenttime_tui.alerts.snapshot import Snapshot

_JUST_ENDED_S = 1800.0
_LATEST = 8  # runs looked at for those that have newly ended


class StatusRuns(NamedTuple):
    now: float
    runs: list[Run]
    readers: dict[str, RunReader]
    plans: dict[str, Plans | None]


def status_runs(library: Library, live: list[RunReader], alone: bool) -> StatusRuns:
    """With `alone`, no other run than the given one counts.

    A run that has failed or stopped counts for half an hour, and while others are live for as long as
    it needs the user.
    """
    now, readers = library.clock(), {reader.id: reader for reader in live}
    for summary in [] if alone else library.summaries("workflow", _LATEST):
        is_new = now - summary.end < (NEWLY_ENDED_S if live else _JUST_ENDED_S)
        if is_new and summary.state in ("failed", "stopped") and summary.id not in readers:
            readers[summary.id] = library.stored(summary.id)
    plans = {run_id: stored_plans(library, run_id) for run_id in readers}
    background_plans.start_if_behind(library, [(reader, plans[reader.id]) for reader in readers.values()])
    runs = [run for reader in readers.values() if (run := reader.snapshot(now))]
    return StatusRuns(now, runs, readers, plans)


def status_snapshots(library: Library, found: StatusRuns, session: str, folder: str) -> "list[Snapshot]":
    """That of `session` leads, or else the worst.

    A finish time is most of the work, so only the leading run gets one, unless usage needs them all.
    """
    now, runs, readers, plans = found
    # Only now: most of the time no run is live, or the last line still serves.
    from agenttime_tui.alerts.overview import overview_of
    from agenttime_tui.monitor.snapshots import SnapshotMaker
    from agenttime_tui.monitor.still_usage import has_readings, with_usage_now

    maker = SnapshotMaker(library, QUICK_HISTORY)
    metered = {run.id for run in runs if run.live and has_readings(library, run, maker.past)}
    snapshots = [
        maker.snapshot(readers[run.id], run, plans[run.id], with_finish=run.id in metered) for run in runs
    ]
    snapshots = with_usage_now(library, maker.snapshot, snapshots, metered, "status")
    if len(snapshots) > 1:
        entries = [entry for entry in overview_of(snapshots, now).entries if _counts(entry, now)]
        snapshots = _in_order(entries, session, folder)
    if not snapshots or snapshots[0].run.id in metered:
        return snapshots
    first = snapshots[0].run
    return [maker.snapshot(readers[first.id], first, plans[first.id]), *snapshots[1:]]


def _counts(entry: "Entry", now: float) -> bool:
    run = entry.snapshot.run
    return entry.standing != "relaunched" and (entry.is_troubled or now - run.end < _JUST_ENDED_S)


def _in_order(entries: "list[Entry]", session: str, folder: str) -> "list[Snapshot]":
    """A live run leads if there is one, since only it has figures to give."""
    from agenttime_tui.library.resolve import preferred

    live = [entry for entry in entries if entry.snapshot.run.live] or entries
    own = [e for e in entries if any(origin.session == session for origin in e.snapshot.run.origins)]
    worst = [entry for entry in live if entry.standing == live[0].standing]
    first = preferred([entry.snapshot.run for entry in own or worst], folder=folder)
    return sorted((entry.snapshot for entry in entries), key=lambda snapshot: snapshot.run.id != first)
