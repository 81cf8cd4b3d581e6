"""Keeps a status line for a few seconds. Most of its cost is the forecast, which moves far more slowly."""

import time
from collections.abc import Callable
from zlib import crc32

from agenttime_tui.history.kept_lines import KeptLines
from agenttime_tui.library.library import Library
from agenttime_tui.logs.status_input import StatusInput
from agenttime_tui.monitor.status import StatusRuns
from agenttime_tui.project.folders import working_folder


def kept_or_made(library: Library, runs: StatusRuns, given: StatusInput, make: Callable[[], str]) -> str:
    """Only its clocks can lag: it is made anew once an agent, a state, a plan or a reading has changed."""
    now, lines = library.clock(), KeptLines(library.data_folder)
    caller = f"{_checksum(given.session, given.folder or working_folder(), sorted(runs.readers)):x}"
    setting = library.settings, library.rules.gap_s, time.localtime(now).tm_gmtoff
    mark = _checksum(_standing(runs), given.limits, setting)
    line = lines.get(caller, mark, now)
    if line is None:
        lines.keep(caller, mark, now, line := make())
    return line


def _checksum(*values: object) -> int:
    return crc32(ascii(values).encode())


def _standing(runs: StatusRuns) -> list[object]:
    standing: list[object] = [plans and plans.stamp for plans in runs.plans.values()]
    for run in runs.runs:
        standing += [run.id, run.state, run.limit, len(runs.readers[run.id].engine.facts), len(run.gaps)]
        standing += [
            (agent.id, agent.stalled, bool(agent.failing), agent.activity in ("permission", "limited"))
            for agent in run.flight
        ]
    return standing
