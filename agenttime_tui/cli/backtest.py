import argparse
import sys
from collections.abc import Callable, Iterator

from agenttime_tui.alerts.false_alarms import ReplayedRun, replay_run
from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.estimates.all_projects import backtest_estimates
from agenttime_tui.estimates.backtest_view import estimate_section
from agenttime_tui.forecast.backtest import Baseline, Trial, scorable
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.library.each_run import Task, for_each_run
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

_MANY_RUNS = 16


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
        chosen = chosen[-options.last :]
        replays = list(_replays(library, chosen))
        baseline = Baseline(past, library.rules.wait_stages)
        sections = {
            "finish": finish_section(
                [trial for played in replays for trial in played.trials],
                [trial for played in replays for trial in baseline.beside(played.run, played.trials)],
                len(replays),
            ),
            "false_alarms": alarm_section(replays),
            "estimates": estimate_section(backtest_estimates(library, chosen)),
        }
        show(joined(sections, library.simulated), options.format)


def _replays(library: Library, runs: list[RunSummary]) -> Iterator[ReplayedRun]:
    results = for_each_run(library, Task("backtest", _prepare, _MANY_RUNS, {}), runs)
    for run in runs:
        if result := results[run.id]:
            trials, bells = result
            yield ReplayedRun(run, list(map(Trial._make, trials)), bells)


def _prepare(library: Library) -> Callable[[str], object]:
    past = {run.id: run for run in library.past()}
    forecaster = Forecaster(list(past.values()), library.rules.wait_stages)

    def trials_and_bells(run_id: str) -> object:
        reader = library.stored(run_id)
        if run_id not in past or not (run := reader.snapshot(library.clock())):
            return None
        recording = reader.recording()
        plan_at = PlanHistory(library, reader, recording).latest_at
        replayed = replay_run(run, past[run_id], recording, plan_at, forecaster)
        return replayed.trials, replayed.bells

    return trials_and_bells
