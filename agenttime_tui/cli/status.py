from __future__ import annotations

import os
import select
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING

from agenttime_tui.cli import options as shared
from agenttime_tui.library.library import QUICK_HISTORY
from agenttime_tui.library.resolve import preferred, resolve
from agenttime_tui.logs.tail import parse

if TYPE_CHECKING:
    import argparse

EXAMPLES = """
agenttime status
tmux set -g status-right '#(agenttime status --tmux)'
"""

NO_OPTIONS = SimpleNamespace(run=None, tmux=False, logs=[], gap=None, demo=False)
_INPUT_WAIT_S = 0.02


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the live run, this session's first")
    parser.add_argument("--tmux", action="store_true", help="escape # so that tmux shows a name as it is")
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    given = _status_line_input()
    transcript, session = given.get("transcript_path", ""), given.get("session_id")
    with shared.open_library(options) as library:
        readers = library.catch_up_live(transcript)
        if options.run:
            readers = [library.open(resolve(library, options.run).id)]
        now = library.clock()
        runs = {reader.id: (reader, run) for reader in readers if (run := reader.snapshot(now))}
        own = [run for _, run in runs.values() if any(origin.session == session for origin in run.origins)]
        if not (chosen := preferred(own or [run for _, run in runs.values()], folder=given.get("cwd", ""))):
            return
        from agenttime_tui.monitor.snapshots import SnapshotMaker
        from agenttime_tui.views.wording import status_line

        line = status_line(SnapshotMaker(library, QUICK_HISTORY).snapshot(*runs[chosen]))
    print(line.replace("#", "##") if options.tmux else line)


def _status_line_input() -> dict[str, str]:
    """Claude Code writes JSON to a status line's input. Others may leave it open and write nothing."""
    try:
        if sys.stdin is None or sys.stdin.isatty():
            return {}
        if sys.platform != "win32" and not select.select([sys.stdin], [], [], _INPUT_WAIT_S)[0]:
            return {}
        given = parse(os.read(sys.stdin.fileno(), 1 << 20)) or {}
    except OSError:
        return {}
    return {key: value for key, value in given.items() if isinstance(value, str) and "\0" not in value}
