import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.library.work_names import names_by_run
from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing.model import project_name
from agenttime_tui.views.run_list import run_records, run_table
from agenttime_tui.views.tables import Result, show

EXAMPLES = """
agenttime runs
agenttime runs --project shop --last 10
agenttime runs --csv > runs.csv
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", metavar="NAME", help="only runs of the project with this folder name")
    parser.add_argument("--last", type=values.count(1), metavar="N", help="only the latest N")
    parser.add_argument("--scope", action="store_true", help="add spec lines, builders, waves and the like")
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        library.catch_up()
        every = sorted(library.summaries(), key=lambda run: (run.start, run.id), reverse=True)
        runs = [run for run in every if options.project in (None, project_name(run.project))][: options.last]
        if not every:
            print(f"No workflow runs found in {library.looked_in}. Try: agenttime demo", file=sys.stderr)
        elif not runs:
            nearest = did_you_mean(options.project, (project_name(run.project) for run in every))
            print(f"No workflow runs found of a project {clean(options.project)}.{nearest}", file=sys.stderr)
        work = names_by_run(every, {run.project for run in runs})
        if options.format == "json":
            from agenttime_tui.cli.run_objects import run_objects

            result = Result([], run_objects(library, runs, work), [])
        elif runs:
            table = run_table(runs, work, library.prices, library.simulated)
            result = Result([table], None, run_records(runs, work, library.prices))
        else:
            return
        if options.scope:
            from agenttime_tui.estimates.all_projects import scopes
            from agenttime_tui.estimates.scope_view import with_scope

            result = with_scope(result, scopes(library, runs))
        show(result, options.format)
        shared.tell_of_incomplete(library)
