import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import screen
from agenttime_tui.demo.library import OPENING_S, demo_library
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch

EXAMPLES = """
agenttime demo
agenttime demo --speed 120
"""

_SPEED = 560.0  # a limit comes after 13 s, a session asks after 29 s, an outlier comes after 44 s


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_speed(parser, _SPEED)


def run(options: argparse.Namespace) -> int:
    screen.require_terminal()
    with demo_library(OPENING_S, options.speed, several=True) as library:
        library.catch_up()
        return screen.show(Watch(library, Selection(), period_s=0.2))
