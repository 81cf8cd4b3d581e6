"""What the commands over plain sessions share."""

import argparse
import gc
import sys

from agenttime_tui.library.library import Library
from agenttime_tui.sessions.model import TASK_TYPES
from agenttime_tui.sessions.sessions import Sessions


def add_basis(parser: "argparse._ActionsContainer") -> None:
    project_help = "a project's folder or its name (default: the one that you are in)"
    parser.add_argument("--project", metavar="NAME", help=project_help)
    parser.add_argument("--type", choices=TASK_TYPES, default="", help="the kind of task (default: any)")


def add_record(parser: "argparse._ActionsContainer") -> None:
    record_help = "keep it for `audit`, against a task: this (the default), next, last or SESSION:N"
    parser.add_argument("--record", nargs="?", const="this", metavar="TASK", help=record_help)


def read_sessions(library: Library, telemetry: str = "") -> Sessions:
    gc.set_threshold(200_000)  # history is many small tuples, and none of them is garbage
    sessions = Sessions(library, telemetry)
    for notice in sessions.notices:
        print(f"agenttime: {notice}", file=sys.stderr)
    return sessions
