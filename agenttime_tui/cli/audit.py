import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli.task_estimates import audit_tasks, wants_tasks
from agenttime_tui.cli.work_folder import open_project, show_wrapped
from agenttime_tui.errors import Problem
from agenttime_tui.estimates.audit_answer import answer_audit
from agenttime_tui.estimates.audit_view import audit_result
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import NamedRun, resolve
from agenttime_tui.library.work_names import one_work
from agenttime_tui.project.run_file import write_run_file
from agenttime_tui.text import clean

EXAMPLES = """
agenttime audit --demo
agenttime audit
agenttime audit refunds --format markdown
agenttime audit refunds --run wf_4b9a
agenttime audit --tasks
"""


def configure(parser: argparse.ArgumentParser) -> None:
    run_help = "a run, or the name of its work (default: the latest finished run with a saved estimate)"
    parser.add_argument("run", nargs="?", default="", metavar="RUN", help=run_help)
    tie_help = "say that this is the run of the work named; a run.json in its folder then keeps that"
    parser.add_argument("--run", dest="its_run", metavar="RUN", help=tie_help)
    tasks_help = "audit the estimates recorded for plain sessions' tasks; RUN may be SESSION or SESSION:N"
    parser.add_argument("--tasks", action="store_true", help=tasks_help)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        library.catch_up()
        if options.its_run:
            named = _tie(library, options.run, options.its_run)
        elif options.tasks or wants_tasks(library, options.run):
            show_wrapped(audit_tasks(library, options.run), options.format)
            return
        else:
            named = resolve(library, options.run) if options.run else NamedRun()
        with open_project(library, named.run_file, named) as project:
            result = audit_result(answer_audit(project, named.id))
    show_wrapped(result, options.format)


def _tie(library: Library, name: str, run_name: str) -> NamedRun:
    if not name:
        raise Problem("--run goes with the name of a piece of work: agenttime audit refunds --run wf_4b9a")
    run_id, work = resolve(library, run_name).id, one_work(library, name)
    if run_id not in library.heads("workflow"):
        raise Problem(f"{clean(run_name)} is a plain session, not a workflow run.")
    path = write_run_file(work.folder, run_id)
    print(clean(f"Wrote {path}, which names {run_id} as the run of {work.name}.", 2000), file=sys.stderr)
    return NamedRun(run_id, path)
