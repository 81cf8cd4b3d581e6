from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING

from agenttime_tui.cli import options as shared
from agenttime_tui.library import background_upgrade
from agenttime_tui.library.readings import keep_readings
from agenttime_tui.logs.status_input import read_status_input
from agenttime_tui.monitor.status import status_runs, status_snapshots
from agenttime_tui.monitor.status_lines import kept_or_made

if TYPE_CHECKING:
    import argparse

EXAMPLES = """
agenttime status
tmux set -g status-right '#(agenttime status --tmux)'
"""

NO_OPTIONS = SimpleNamespace(run=None, tmux=False, logs=[], gap=None, demo=False)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: every live run, this session's first")
    parser.add_argument("--tmux", action="store_true", help="escape # so that tmux shows a name as it is")
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    given = read_status_input()
    with shared.open_library(options, in_a_hurry=True) as library:
        keep_readings(library, given)
        readers = library.catch_up_live(given.transcript)
        if options.run:
            from agenttime_tui.library.resolve import resolve

            readers = [library.open(resolve(library, options.run).id)]
        found = status_runs(library, readers, alone=bool(options.run))

        def make_line() -> str:
            from agenttime_tui.views.status_line import status_line

            snapshots = status_snapshots(library, found, given.session, given.folder)
            return status_line(snapshots) if snapshots else ""

        line = kept_or_made(library, found, given, make_line) if found.runs else ""
        background_upgrade.start_if_behind(library)
    if line:
        print(line.replace("#", "##") if options.tmux else line)
