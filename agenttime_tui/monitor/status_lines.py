"""Keeps a status line for a few seconds. Most of its cost is the forecast, which moves far more slowly."""

import time
from collections.abc import Callable
from zlib import crc32

from agenttime_tui.history.notes import KeptLine
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import working_folder
from agenttime_tui.logs.status_input import StatusInput
from agenttime_tui.monitor.status import StatusRuns

_KEPT_S = 20.0


def kept_or_made(library: Library, runs: StatusRuns, given: StatusInput, make: Callable[[], str]) -> str:
    """Only its clocks can lag: it is made anew once an agent, a state, a plan or a reading has changed."""
    now, topic = library.clock(), library.notes.status_lines
    asker = (
        f"{crc32(ascii((given.session, given.folder or working_folder(), sorted(runs.readers))).encode()):x}"
    )
    setting = library.settings, library.rules.gap_s, time.localtime(now).tm_gmtoff
    mark = crc32(ascii((_standing(runs), given.limits, setting)).encode())
    kept = topic.get(asker)
    if kept and kept["mark"] == mark and 0 <= now - kept["at"] < _KEPT_S:
        return kept["line"]
    line = make()
    stale = [key for key, own in topic.all().items() if abs(now - own["at"]) >= _KEPT_S]
    topic.update({**dict.fromkeys(stale), asker: KeptLine(line=line, at=now, mark=mark)})
    return line


def _standing(runs: StatusRuns) -> list[object]:
    standing: list[object] = [plans and plans.stamp for plans in runs.plans.values()]
    for run in runs.runs:
        standing += [run.id, run.state, run.limit, len(runs.readers[run.id].engine.facts), len(run.gaps)]
        standing += [
            (agent.id, agent.stalled, bool(agent.failing), agent.activity in ("permission", "limited"))
            for agent in run.flight
        ]
    return standing
