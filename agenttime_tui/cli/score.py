import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.cli.session_options import add_record, read_sessions, record_claim
from agenttime_tui.project.files import fault
from agenttime_tui.sessions.answer_text import read_answer
from agenttime_tui.sessions.claims import THIS, ClaimKind, Said
from agenttime_tui.sessions.claims_view import account_table, claim_object
from agenttime_tui.sessions.final_figures import FinalFigures, final_figures
from agenttime_tui.sessions.rubric import rows_of
from agenttime_tui.sessions.score_view import score_result, why_no_figure
from agenttime_tui.views.tables import Result, show

EXAMPLES = """
echo "About 90 minutes." | agenttime score -
agenttime score answer.md --record
echo "That took me 2 hours and 40 tool calls." | agenttime score - --account --record 8a525d27:2
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the estimate as text, Markdown or JSON; - for stdin")
    add_record(parser)
    account_help = "it is the agent's own account, afterwards: record it, and set it against the task's log"
    parser.add_argument("--account", action="store_true", help=account_help)
    shared.add_format(parser)
    shared.add_library(parser, demo=False)


def run(options: argparse.Namespace) -> None:
    passages = read_answer(options.file)
    figures = final_figures(passages)
    rows = rows_of(passages, figures)
    result = score_result(rows, figures)
    if options.record or options.account:
        kind: ClaimKind = "account" if options.account else "estimate"
        said = _said(options.file, figures, kind, sum(row.points for row in rows))
        with shared.open_library(options) as library:
            claim = record_claim(read_sessions(library), options.record or THIS, None, kind, said)
        if claim and options.account and isinstance(result.document, dict):
            account = claim_object(claim)
            result = Result([account_table(claim)], result.document | {"account": account}, [account])
    show(result, options.format)


def _said(path: str, figures: FinalFigures, kind: ClaimKind, score: int) -> Said:
    only_steps = kind == "account" and figures.steps and not figures.rivals
    if not (figures.p50 or only_steps):
        advice = "End it with a line such as “Final machine p50: 25 min”"
        name = "standard input" if path == "-" else path
        raise fault(name, None, f"nothing was recorded, since it {why_no_figure(figures)}. {advice}")
    p50_s, p90_s = (figure.seconds if figure else None for figure in (figures.p50, figures.p90))
    return Said(p50_s, p90_s, score if kind == "estimate" else None, figures.steps)
