import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.cli.session_options import read_sessions
from agenttime_tui.library.library import Library
from agenttime_tui.sessions.history_view import GROUPINGS, history_data, history_tables
from agenttime_tui.sessions.measures import measures_of
from agenttime_tui.sessions.model import Session
from agenttime_tui.sessions.session_view import session_result
from agenttime_tui.sessions.sessions import Sessions, session_id
from agenttime_tui.sessions.tokens_view import token_result
from agenttime_tui.views.tables import show

EXAMPLES = """
agenttime sessions --demo
agenttime sessions --by model --by effort
agenttime sessions 8a525d27 --format json
agenttime sessions --tokens
"""

_LISTED = 15


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a session's id or its beginning, or its .jsonl")
    parser.add_argument("--project", metavar="NAME", help="only this project, by its folder or its name")
    by_help = "group tasks by this; may be repeated (default: by project, and by type)"
    parser.add_argument("--by", choices=GROUPINGS, action="append", default=[], help=by_help)
    last_help = f"list the latest N sessions (default: {_LISTED} in a table, else all)"
    parser.add_argument("--last", type=values.count(), metavar="N", help=last_help)
    parser.add_argument("--tokens", action="store_true", help="only tokens and cost, with those of workflows")
    telemetry_help = "the file or folder of OTLP JSON that a Collector writes"
    parser.add_argument("--telemetry", default="", metavar="PATH", help=telemetry_help)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        name = session_id(library, options.id or "")
        sessions = read_sessions(library, options.telemetry)
        if name:
            _show_one(sessions, sessions.named(name), options)
            return
        project = options.project and sessions.project(options.project)
        chosen = [
            session for session in library.listed(sessions.all) if not project or session.project == project
        ]
        if options.tokens:
            workflows = None if project else sessions.workflow_usage()
            show(
                token_result(chosen, sessions.inner_usage(chosen), workflows, library.prices), options.format
            )
            return
        if not chosen:
            where = ", ".join([library.looked_in, *library.where.codex])
            print(f"No sessions found in {where}. Try: agenttime sessions --demo", file=sys.stderr)
        if chosen or options.format == "json":
            _show_history(chosen, options, library)


def _show_one(sessions: Sessions, session: Session, options: argparse.Namespace) -> None:
    library = sessions.library
    measures = measures_of(library, session.id)
    cost = library.prices.cost(session.usage)
    show(
        session_result(session, sessions.main_agent(session), measures, cost, library.simulated),
        options.format,
    )


def _show_history(sessions: list[Session], options: argparse.Namespace, library: Library) -> None:
    listed = None if options.last is None else max(0, options.last)
    if options.format in ("table", "markdown"):
        result = history_tables(
            sessions, options.by, _LISTED if listed is None else listed, library.prices, library.simulated
        )
    else:
        result = history_data(sessions, options.by, listed, library.prices, library.simulated)
    show(result, options.format)
