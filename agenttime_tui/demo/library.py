"""The demo: simulated logs in a temporary folder, read as any others are."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from agenttime_tui.demo.item_run import DEMO_ITEMS, item_run
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.readings import SimulatedStatusLine
from agenttime_tui.demo.runs import hotfix_run, limit_after, live_run, past_runs
from agenttime_tui.demo.sessions import asking_session, write_sessions
from agenttime_tui.demo.work_folder import write_work_folder
from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import Settings

OPENING_S = 1800.0  # into the run, when the demo's screen opens
STILL_S = 29_400.0  # into the run, for the commands that print and exit: Verify is past its p90


@contextmanager
def demo_library(into_run_s: float = STILL_S, speed: float = 0.0, several: bool = False) -> Iterator[Library]:
    """Its clock starts now, `into_run_s` after the live run did, and runs at `speed`.

    The lines are written as that clock reaches them. `several` adds two runs of new workflows
    and a session.
    """
    with tempfile.TemporaryDirectory(prefix="agenttime-demo-") as folder:
        folder = os.path.realpath(folder)
        config, project = os.path.join(folder, "claude"), os.path.join(folder, "shop")
        opened, began = time.monotonic(), float(int(time.time()))
        for log in past_runs(config, project, began - into_run_s):
            log.write()
        write_sessions(config, project, began - into_run_s)
        live = [live_run(config, project, began - into_run_s)]
        beside = _beside_the_live_run(config, folder, project, began - into_run_s) if several else []
        files = ReadingFiles(os.path.join(folder, "history"), config)
        status_line = SimulatedStatusLine(files, live + beside, limit_after(began - into_run_s))
        ends = max(agent.at for agent in live[0].agents)

        def clock() -> float:
            passed = time.monotonic() - opened
            now = min(began + passed * speed, ends + passed)
            for log in live:
                log.write(now)
            status_line.write(now)
            return now

        with closing(Store(os.path.join(folder, "history"))) as store:
            library = Library(Roots((config,), ()), store, Settings(), clock, simulated=True)
            clock()
            write_work_folder(project, library)
            live += beside
            clock()
            yield library


def _beside_the_live_run(config: str, folder: str, project: str, start: float) -> list[RunLog]:
    limit = limit_after(start)
    return [
        item_run(config, os.path.join(folder, "api"), start + 900, DEMO_ITEMS, limit=limit),
        hotfix_run(config, project, start + 300, limit),
        asking_session(config, os.path.join(folder, "site"), start + 5 * 3600),
    ]
