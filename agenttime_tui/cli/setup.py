import argparse
import sys

from agenttime_tui.errors import Problem
from agenttime_tui.logs.client_settings import settings_path
from agenttime_tui.logs.find import roots
from agenttime_tui.setup.proposal import carry_out, change_lines, proposal_for, remarks
from agenttime_tui.text import clean
from agenttime_tui.views.formats import without_home

EXAMPLES = """
agenttime setup
agenttime setup --yes --no-hook
agenttime setup --undo
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="make the change without asking")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--no-hook", action="store_true", help="connect only the status line")
    choice.add_argument("--undo", action="store_true", help="take out what setup put in, and nothing else")


def run(options: argparse.Namespace) -> int:
    try:
        return _run(settings_path(roots().claude[0]), options)
    except Problem as problem:
        raise Problem(f"{str(problem).removesuffix('.')}. The settings were not changed.") from None


def _run(path: str, options: argparse.Namespace) -> int:
    proposal = proposal_for(path, options.undo, with_hook=not options.no_hook)
    name = clean(without_home(path), 1000)
    if not proposal.changes:
        state = "has nothing from setup" if options.undo else "is already set up"
        print(f"{name} {state}.", *remarks(proposal), sep="\n")
        return 0
    print(f"The change to {name}:", "", *change_lines(proposal), "", sep="\n")
    print(*remarks(proposal), "Every other setting stays as it is.", sep="\n", flush=True)
    if not (options.yes or _agrees()):
        print("Nothing was changed.")
        return 1
    carry_out(proposal)
    print("Undone." if options.undo else "Connected. To take it out again: agenttime setup --undo")
    return 0


def _agrees() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise Problem("There is no terminal in which to ask; add --yes to make this change")
    try:
        return input("Make this change? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False
