import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.cli.session_options import read_sessions
from agenttime_tui.sessions.measures import measures_of
from agenttime_tui.sessions.sessions import session_id
from agenttime_tui.sessions.sessions_view import GROUPINGS, history_result, session_result, token_result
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
    parser.add_argument("--tokens", action="store_true", help="only token totals, with those of workflows")
    telemetry_help = "the file or folder of OTLP JSON that a Collector writes"
    parser.add_argument("--telemetry", default="", metavar="PATH", help=telemetry_help)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        name = session_id(library, options.id or "")
        sessions = read_sessions(library, options.telemetry)
        if name:
            session = sessions.named(name)
            measures = measures_of(library, session.id)
            result = session_result(session, sessions.main_agent(session), measures, library.simulated)
            return show(result, options.format)
        project = options.project and sessions.project(options.project)
        chosen = [
            session for session in library.listed(sessions.all) if not project or session.project == project
        ]
        if options.tokens:
            workflows = None if project else sessions.workflow_tokens()
            return show(token_result(chosen, sessions.inner_tokens(chosen), workflows), options.format)
        if not chosen:
            where = ", ".join([library.looked_in, *library.where.codex])
            print(f"No sessions found in {where}. Try: agenttime sessions --demo", file=sys.stderr)
        if chosen or options.format == "json":
            for_people = options.format in ("table", "markdown")
            listed = options.last if options.last is not None else _LISTED if for_people else None
            show(history_result(chosen, options.by, listed, for_people, library.simulated), options.format)
    return None
