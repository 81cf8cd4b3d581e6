import argparse
import sys
from collections.abc import Iterator

from agenttime_tui.alerts.false_alarms import ReplayedRun, replay_run
from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.estimates.all_projects import backtest_estimates
from agenttime_tui.estimates.backtest_view import estimate_section
from agenttime_tui.forecast.backtest import Baseline, scorable
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import PlanHistory
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.backtest import alarm_section, finish_section, joined
from agenttime_tui.views.tables import show

EXAMPLES = """
agenttime backtest
agenttime backtest --project shop --last 20
agenttime backtest --demo --format json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", metavar="NAME", help="score only the project with this folder name")
    last_help = "score only the latest N completed runs (default: 100)"
    parser.add_argument("--last", type=values.count(1), default=100, metavar="N", help=last_help)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        library.catch_up()
        past = sorted(library.past(), key=lambda run: (run.start, run.id))
        chosen = [
            run
            for run in library.listed(past)
            if scorable(run) and options.project in (None, project_name(run.project))
        ]
        if not chosen:
            where = library.looked_in if options.project is None else "that project"
            print(
                f"No completed workflow runs found in {where}. Try: agenttime backtest --demo",
                file=sys.stderr,
            )
        replays = list(_replays(library, past, chosen[-options.last :]))
        baseline = Baseline(past, library.rules.wait_stages)
        sections = {
            "finish": finish_section(
                [trial for played in replays for trial in played.trials],
                [trial for played in replays for trial in baseline.beside(played.run, played.trials)],
                len(replays),
            ),
            "false_alarms": alarm_section(replays),
            "estimates": estimate_section(backtest_estimates(library, chosen[-options.last :])),
        }
        show(joined(sections, library.simulated), options.format)


def _replays(library: Library, past: list[RunSummary], chosen: list[RunSummary]) -> Iterator[ReplayedRun]:
    forecaster = Forecaster(past, library.rules.wait_stages)
    for summary in chosen:
        reader = library.stored(summary.id)
        if run := reader.snapshot(library.clock()):
            recording = reader.recording()
            yield replay_run(
                run, summary, recording, PlanHistory(library, reader, recording).latest_at, forecaster
            )
