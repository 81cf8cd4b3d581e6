"""One full snapshot of a run, for a command that prints and exits."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import NamedRun
from agenttime_tui.monitor.run_files import RunFiles
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.timing.model import GroupBy


def still(library: Library, named: NamedRun, by: GroupBy = "stage", at: float | None = None) -> Snapshot:
    reader, maker = library.open(named.id), SnapshotMaker(library)
    now = library.clock() if at is None else at
    engine, alive = (reader.engine, reader.alive) if at is None else (reader.recording().until(at), False)
    run = library.started(reader, engine.snapshot(now, alive))
    snapshot = RunFiles(library, named.run_files).explain(maker.snapshot(reader, run))
    return maker.with_track_record(snapshot).grouped(
        engine.snapshot(now, alive, by) if by != "stage" else None
    )
