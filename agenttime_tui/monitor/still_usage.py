"""Usage for the commands that look once, and for a replay. Most users' runs need none of its cost."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import PlanHistory, Plans, fresh_plans, stored_plans
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs.places import account_of_run
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.readings import LOOK_BACK_S
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import RunSummary

if TYPE_CHECKING:
    from agenttime_tui.monitor.usage import UsageMeter

MakeSnapshot = Callable[[RunReader, Run, Plans | None], Snapshot]


def has_readings(library: Library, run: Run, history: Iterable[RunSummary]) -> bool:
    """Whether anything may be known of the usage of the run's account."""
    account, since = account_of_run(run), run.now - LOOK_BACK_S
    if not account:
        return False
    if account.harness == "codex" or any(limit.usage for limit in run.limits):
        return True
    if ReadingFiles(library.data_folder, account.folder).sizes(since, run.now):
        return True
    recent = (past for past in history if past.end > since and past.start < run.now)
    return any(past.limit_s or (past.lost and past.state == "failed") for past in recent)


def with_usage_now(
    library: Library,
    make: MakeSnapshot,
    snapshots: Sequence[Snapshot],
    metered: Collection[str],
    purpose: Literal["status", "still"],
) -> list[Snapshot]:
    """Only the runs that are `metered` get it."""
    if not metered:
        return list(snapshots)
    meter = meter_now(library, make, snapshots, purpose)
    return [meter.applied(own) if own.run.id in metered else own for own in snapshots]


def meter_now(
    library: Library,
    make: MakeSnapshot,
    given: Sequence[Snapshot] = (),
    purpose: Literal["status", "still"] = "still",
) -> "UsageMeter":
    """With every live run in the store. Those that are `given` are not read again.

    For `status` it reads no more logs, and waits for no plan.
    """
    from agenttime_tui.monitor.usage import UsageMeter

    meter, now, every = UsageMeter(library, purpose), library.clock(), list(given)
    in_a_hurry = purpose == "status"
    for run_id in library.heads("workflow", live_only=True).keys() - {own.run.id for own in given}:
        reader = library.stored(run_id) if in_a_hurry else library.open(run_id)
        if run := reader.snapshot(now):
            plans = stored_plans(library, run_id) if in_a_hurry else fresh_plans(library, reader)
            every.append(make(reader, run, plans))
    meter.update(every, now)
    return meter


class PastUsage:
    """From the readings that were known at a moment, and the runs that were live then."""

    def __init__(self, library: Library, make: MakeSnapshot) -> None:
        self._library, self._make = library, make
        self._meter: UsageMeter | None = None
        self._others: dict[str, tuple[RunReader, Recording, PlanHistory]] = {}

    def applied(self, snapshot: Snapshot, history: Sequence[RunSummary]) -> Snapshot:
        run = snapshot.run
        if not has_readings(self._library, run, history):
            return snapshot
        from agenttime_tui.monitor.usage import UsageMeter

        self._meter = self._meter or UsageMeter(self._library, "past")
        beside = [own.id for own in history if own.start <= run.now < own.end and own.id != run.id]
        self._others = {run_id: self._others.get(run_id) or self._opened(run_id) for run_id in beside}
        snapshots = [snapshot]
        for reader, recording, plans in self._others.values():
            if other := recording.until(run.now).snapshot(run.now):
                snapshots.append(self._make(reader, other, plans.at(run.now)))
        self._meter.update(snapshots, run.now)
        return self._meter.applied(snapshot)

    def _opened(self, run_id: str) -> tuple[RunReader, Recording, PlanHistory]:
        reader = self._library.open(run_id)
        recording = reader.recording()
        return reader, recording, PlanHistory(self._library, reader, recording)
