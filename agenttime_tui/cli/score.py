import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli.session_options import add_record, read_sessions
from agenttime_tui.project.files import fault
from agenttime_tui.sessions.answer_text import read_answer
from agenttime_tui.sessions.claims import record
from agenttime_tui.sessions.rubric import Passage, rows_of, stated_time
from agenttime_tui.sessions.tasks_view import score_result
from agenttime_tui.views.tables import show

EXAMPLES = """
echo "About 90 minutes." | agenttime score -
agenttime score answer.md --record
echo "That took me 2 hours." | agenttime score - --account --record 8a525d27:2
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the estimate as text, Markdown or JSON; - for stdin")
    add_record(parser)
    account_help = "record it as the agent's own account, afterwards, of how long the task took"
    parser.add_argument("--account", action="store_true", help=account_help)
    shared.add_format(parser)
    shared.add_library(parser, demo=False)


def run(options: argparse.Namespace) -> None:
    passages = [Passage(*passage) for passage in read_answer(options.file)]
    rows, stated = rows_of(passages), stated_time(passages)
    if options.record or options.account:
        if not stated:
            advice = "add a line such as “Machine p50: 25 min”"
            raise fault(options.file, None, f"it gives no one machine time to record; {advice}")
        kind, score = ("account", None) if options.account else ("estimate", sum(row.points for row in rows))
        with shared.open_library(options) as library:
            told = record(read_sessions(library), options.record or "this", kind, (*stated, score), None)
        print(told, file=sys.stderr)
    show(score_result(rows, stated), options.format)
