import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.cli.task_estimates import audit_tasks, wants_tasks
from agenttime_tui.cli.work_folder import open_project, show_wrapped
from agenttime_tui.estimates.audit_view import audit_result
from agenttime_tui.estimates.gather import review
from agenttime_tui.library.resolve import NamedRun, resolve

EXAMPLES = """
agenttime audit --demo
agenttime audit
agenttime audit work/refunds --format markdown
agenttime audit --tasks
"""


def configure(parser: argparse.ArgumentParser) -> None:
    run_help = "a run's id, its folder or its run.json (default: the latest finished run with an estimate.md)"
    parser.add_argument("run", nargs="?", default="", metavar="RUN", help=run_help)
    tasks_help = "audit the estimates recorded for plain sessions' tasks; RUN may be SESSION or SESSION:N"
    parser.add_argument("--tasks", action="store_true", help=tasks_help)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        library.catch_up()
        if options.tasks or wants_tasks(library, options.run):
            show_wrapped(audit_tasks(library, options.run), options.format)
            return
        named = resolve(library, options.run) if options.run else NamedRun()
        with open_project(library, named.run_file, named) as project:
            result = audit_result(review(project, named.id))
    show_wrapped(result, options.format)
