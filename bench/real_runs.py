"""Scores the finish times on other people's real runs, with each source left out of the fitted constants.

    python -m bench.real_runs FOLDER

FOLDER holds the runs' timings (`runs.json`), with `logs.py`, which writes them as logs, and `score.py`,
whose moments, groups and error this uses.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from math import log
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from agenttime_tui.forecast import durations
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import fresh_plans
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import Settings
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.run_summary import RunSummary

NOW, DAY_S = 1_790_000_000.0, 86400.0
_EARLIER_RUNS = 12


class Moment(NamedTuple):
    source: str
    group: str
    spent_s: float
    total_s: float
    run: Run
    plan: Plan | None
    past: list[RunSummary]
    total_agent_s: float


def earlier_runs(runs: list[Any], index: int) -> list[Any]:
    return [past for past in runs[:index] if past["source"] == runs[index]["source"]][-_EARLIER_RUNS:]


def moments(runs: list[Any]) -> Iterator[Moment]:
    logs, score = import_module("logs"), import_module("score")
    for index, run in enumerate(runs):
        earlier = earlier_runs(runs, index)
        with TemporaryDirectory() as folder:
            config, total_s = os.path.join(folder, "claude"), logs.length(run)
            for age, past in enumerate(reversed(earlier), 2):
                logs.write(config, past, NOW - age * DAY_S)
            with closing(Library(Roots((config,), ()), Store(folder), Settings(), lambda: NOW)) as library:
                library.catch_up()
                past = library.past()
                for tick in score.ticks(run) if not run.get("history_only") else ():
                    run_id = logs.write(config, run, NOW - tick * total_s, NOW)
                    library.catch_up()
                    reader = library.open(run_id)
                    plans, then = fresh_plans(library, reader), library.run(run_id)
                    plan = plans and plans.latest
                    group, agent_s = score.group_of(run), sum(agent["seconds"] for agent in run["agents"])
                    yield Moment(run["source"], group, tick * total_s, total_s, then, plan, past, agent_s)


def fitted_without(runs: list[Any], source: str) -> durations.Constants:
    """The medians of a first stage's agents, and of later ones against those."""
    first, later = [], {True: [], False: []}
    for run in runs:
        if run["source"] == source or import_module("score").group_of(run) == "long":
            continue
        stages: dict[str, list[float]] = {}
        for agent in run["agents"]:
            stages.setdefault(agent["stage"], []).append(log(agent["seconds"]))
        means = [(fmean(logs), len(logs) > 1) for logs in stages.values()]
        first.append(means[0][0])
        for mean, fans_out in means[1:]:
            later[fans_out].append(mean - means[0][0])
    return durations.Constants(first=median(first), fan_out=median(later[True]), lone=median(later[False]))


def scored(moment: Moment) -> tuple[float, bool, float, float]:
    """The error, whether p90 held, p90 as a multiple of the true length, and the error in agent time."""
    finish = Forecaster(moment.past).outlook(moment.run, moment.plan).finish
    assert finish
    p50_s, p90_s = moment.spent_s + finish.p50_left_s, moment.spent_s + finish.p90_left_s
    agent_s = moment.run.clocks.agent_s + sum(seconds for _, seconds in finish.agent_s_left)
    agent_error = abs(agent_s / moment.total_agent_s - 1)
    return abs(log(p50_s / moment.total_s)), moment.total_s <= p90_s, p90_s / moment.total_s, agent_error


def main(folder: str) -> None:
    sys.path.insert(0, folder)
    runs = json.loads(Path(folder, "runs.json").read_text("utf-8"))
    groups: dict[str, list[tuple[float, bool, float, float]]] = {}
    for moment in moments(runs):
        durations.CONSTANTS = fitted_without(runs, moment.source)
        groups.setdefault(moment.group, []).append(scored(moment))
    for group, rows in groups.items():
        errors, held, widths, agent_errors = zip(*rows, strict=True)
        print(
            f"{group}: error {fmean(errors):.3f}; p90 held {fmean(held):.0%}, at {median(widths):.2f} times; "
            f"median error in agent time, on which the expected cost rests, {median(agent_errors):.0%}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
