import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import screen
from agenttime_tui.library.resolve import resolve
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.replay import Replay

EXAMPLES = """
agenttime replay wf_4b9a
agenttime replay wf_4b9a --speed 60 --at 2026-10-17T06:00Z
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help=shared.RUN_HELP)
    shared.add_speed(parser, None)
    shared.add_at(parser)
    shared.add_by(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> int:
    with shared.open_library(options, stays_open=True) as library:
        library.catch_up()
        named = resolve(library, options.run)
        selection = Selection(named.id, options.by, run_file=named.run_file)
        replay = Replay(library, selection, options.speed, options.at)
        screen.require_terminal()
        return screen.show(replay)
