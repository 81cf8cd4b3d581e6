import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.cli.session_options import add_basis, read_sessions
from agenttime_tui.sessions.basis import basis_of
from agenttime_tui.sessions.context_view import context_result
from agenttime_tui.views.tables import show

EXAMPLES = """
agenttime context --demo
agenttime context --type edit
agenttime context --project shop --format json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_basis(parser)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        show(context_result(basis_of(read_sessions(library), options.project, options.type)), options.format)
