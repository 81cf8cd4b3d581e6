"""Scores `estimate SCRIPT.js` on other people's real runs, beside the median of their earlier runs.

    python -m bench.script_estimates FOLDER

FOLDER is as for `bench.real_runs`, and each source is left out of the fitted constants in the same way.
"""

import json
import os
import sys
from contextlib import closing
from importlib import import_module
from math import log
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from agenttime_tui.estimates.script_answer import answer_script
from agenttime_tui.forecast import durations
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import Settings
from agenttime_tui.stats import Range
from agenttime_tui.timing.jobs import most_at_once
from bench.real_runs import DAY_S, NOW, earlier_runs, fitted_without

_MOST_SLOTS = 16


class Trial(NamedTuple):
    group: str
    true_s: float
    estimate: Range
    median_s: float | None  # of the same people's earlier runs


def _slots(runs: list[Any], source: str) -> int:
    """The user knows the cap. Where the agents of this source never queued, any larger one will do."""
    spans = (
        [(agent["start"], agent["start"] + agent["seconds"]) for agent in run["agents"]]
        for run in runs
        if run["source"] == source
    )
    most = max(map(most_at_once, spans))
    return most if most > 1 else _MOST_SLOTS


def trial(runs: list[Any], index: int) -> Trial:
    logs, run, earlier = import_module("logs"), runs[index], earlier_runs(runs, index)
    with TemporaryDirectory() as folder:
        config, script = os.path.join(folder, "claude"), Path(folder, "script.js")
        for age, past in enumerate(reversed(earlier), 2):
            logs.write(config, past, NOW - age * DAY_S)
        script.write_text(logs.script(run), "utf-8")
        with closing(Library(Roots((config,), ()), Store(folder), Settings(), lambda: NOW)) as library:
            library.catch_up()
            answer = answer_script(library, str(script), "", _slots(runs, run["source"]), logs.CWD)
    median_s = median(map(logs.length, earlier)) if earlier else None
    return Trial(import_module("score").group_of(run), logs.length(run), answer.estimate.working, median_s)


def _row(name: str, trials: list[Trial]) -> str:
    compared = [(own, own.median_s) for own in trials if own.median_s]
    error = fmean(abs(log(own.estimate.middle / own.true_s)) for own in trials)
    held = fmean(own.estimate.low <= own.true_s <= own.estimate.high for own in trials)
    width = median(own.estimate.high / own.estimate.low for own in trials)
    ours = fmean(abs(log(own.estimate.middle / own.true_s)) for own, _ in compared)
    theirs = fmean(abs(log(median_s / own.true_s)) for own, median_s in compared)
    return (
        f"{name}: {len(trials)} runs, error {error:.2f}; the range held {held:.0%}, ends {width:.1f} times "
        f"apart. {len(compared)} with earlier runs: error {ours:.2f}, and their median's {theirs:.2f}"
    )


def main(folder: str) -> None:
    sys.path.insert(0, folder)
    runs = json.loads(Path(folder, "runs.json").read_text("utf-8"))
    trials = []
    for index, run in enumerate(runs):
        if not run.get("history_only"):
            durations.CONSTANTS = fitted_without(runs, run["source"])
            trials.append(trial(runs, index))
    for group in dict.fromkeys(own.group for own in trials):
        print(_row(group, [own for own in trials if own.group == group]))
    print(_row("all", trials))


if __name__ == "__main__":
    main(sys.argv[1])
