"""Times the critical path, the split and the figures for more slots, on runs of growing size.

python -m bench.hindsight
"""

import os
import time
from contextlib import closing
from tempfile import TemporaryDirectory

from agenttime_tui.demo.item_run import item_run
from agenttime_tui.forecast.hindsight import hindsight
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import stored_plans
from agenttime_tui.library.resolve import NamedRun
from agenttime_tui.logs.find import Roots
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.project.settings import Settings

START, SLOTS, TRIES = 1_790_000_000.0, 16, 5


def measure(items: int) -> None:
    with TemporaryDirectory() as folder:
        config = os.path.join(folder, "claude")
        log = item_run(config, "/srv/shop", START, {f"item{n}": 1 for n in range(items)}, SLOTS).write()
        with closing(Library(Roots((config,), ()), Store(folder), Settings())) as library:
            library.catch_up()
            snapshot = SnapshotMaker(library).still(NamedRun(log.id))
            plans = stored_plans(library, log.id)
    for name, plan in (("with its plan", plans.latest), ("from times alone", None)):
        took = []
        for _ in range(TRIES):
            began = time.process_time()
            hindsight(snapshot.run, plan, snapshot.outlook.items)
            took.append(time.process_time() - began)
        print(f"{snapshot.run.clocks.agents} agents, {name}: {1000 * min(took):.0f} ms of CPU time")


if __name__ == "__main__":
    for items in (49, 249, 499):
        measure(items)
