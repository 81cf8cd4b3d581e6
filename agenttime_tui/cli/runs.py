import argparse
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.library.library import Library
from agenttime_tui.library.work_names import names_by_run
from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing.model import OVER, project_name
from agenttime_tui.timing.run_summary import RunSummary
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
            result = Result([], _run_objects(library, runs, work), [])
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


def _run_objects(library: Library, runs: list[RunSummary], work: dict[str, str]) -> list[object]:
    from agenttime_tui.library.plans import fresh_plans, stored_plans
    from agenttime_tui.monitor.snapshots import SnapshotMaker
    from agenttime_tui.views.run_object import run_object

    maker, snapshots = SnapshotMaker(library), []
    for summary in runs:
        reader = library.stored(summary.id) if summary.state in OVER else library.open(summary.id)
        plans = stored_plans(library, summary.id) if summary.state in OVER else fresh_plans(library, reader)
        if run := reader.snapshot(library.clock()):
            snapshot = maker.looking_back(maker.snapshot(reader, run, plans), plans)
            snapshots.append(snapshot._replace(work=work.get(run.id, "")))
    return [run_object(snapshot) for snapshot in maker.with_usage(snapshots)]
