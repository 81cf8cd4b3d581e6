"""The run object of each of many runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.each_run import Task, for_each_run
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import fresh_plans, stored_plans
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.readings import FIVE_HOURS
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.run_object import run_object

_MANY_RUNS = 60


def run_objects(library: Library, runs: Sequence[RunSummary], work: Mapping[str, str]) -> list[object]:
    """`work` has the runs' work names. Recent runs share usage windows, and each older one stands alone."""
    since = library.clock() - FIVE_HOURS
    old, plans = [run for run in runs if run.state in OVER and run.end <= since], library.notes.plans.all()
    inputs = {run.id: (work.get(run.id), plans.get(run.id)) for run in old}
    objects = for_each_run(library, Task("runs", partial(_prepare, work), _MANY_RUNS, inputs), old)
    if recent := [run for run in runs if run.id not in objects]:
        maker = SnapshotMaker(library)
        snapshots = [_snapshot(library, maker, work, run.id, run.state in OVER) for run in recent]
        objects |= {own.run.id: run_object(own) for own in maker.with_usage(list(filter(None, snapshots)))}
    return [objects[run.id] for run in runs if objects.get(run.id)]


def _prepare(work: Mapping[str, str], library: Library) -> Callable[[str], object]:
    maker = SnapshotMaker(library)

    def object_of(run_id: str) -> object:
        snapshot = _snapshot(library, maker, work, run_id, is_over=True)
        return snapshot and run_object(snapshot)

    return object_of


def _snapshot(
    library: Library, maker: SnapshotMaker, work: Mapping[str, str], run_id: str, is_over: bool
) -> Snapshot | None:
    reader = library.stored(run_id) if is_over else library.open(run_id)
    plans = stored_plans(library, run_id) if is_over else fresh_plans(library, reader)
    if not (run := reader.snapshot(library.clock())):
        return None
    return maker.looking_back(maker.snapshot(reader, run, plans), plans)._replace(work=work.get(run_id, ""))
