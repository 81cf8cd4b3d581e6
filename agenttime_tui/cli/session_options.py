"""What the commands over plain sessions share."""

import argparse
import gc
import sys

from agenttime_tui.library.library import Library
from agenttime_tui.sessions.claims import Claim, ClaimKind, Said, record, task_named
from agenttime_tui.sessions.model import TASK_TYPES
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.text import counted, listed, span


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


def record_claim(
    sessions: Sessions, task: str, project: str | None, kind: ClaimKind, said: Said
) -> Claim | None:
    """Says what was kept. None for a task that has not begun."""
    session, number = task_named(sessions, task, project)
    replaced = ", in place of an earlier one" if record(sessions, session, number, kind, said) else ""
    kept = []
    if said.p50_s:
        kept.append(f"a machine time of {span(said.p50_s)}")
    if said.p90_s:
        kept.append(f"a p90 of {span(said.p90_s)}")
    if said.steps:
        kept.append(counted(said.steps, "step"))
    print(f"Recorded the {kind} for task {session.id}:{number}{replaced}: {listed(kept)}.", file=sys.stderr)
    return next((Claim(one, kind, said) for one in session.tasks if one.number == number), None)
