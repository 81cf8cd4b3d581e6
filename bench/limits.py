"""Scores the warning before a usage limit on simulated windows: `python -m bench.limits`.

The runs are written as logs and forecast as a watch would, with their scripts and with no history.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from math import floor, inf
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agenttime_tui.demo.item_run import item_run
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.forecast.cost_curve import CostCurve, curve_of, summed
from agenttime_tui.forecast.demand import demand_of
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.gauges import LocalUse, gauges_of, periods_of
from agenttime_tui.forecast.limits import LimitForecast, LiveRun
from agenttime_tui.forecast.outlook import THIS_RUN
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import PlanHistory
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import Settings
from agenttime_tui.timing.readings import FIVE_HOURS, Reading

OPENS, MINUTE = 1_790_000_000.0, 60.0
RESETS = OPENS + FIVE_HOURS
TICKS = [OPENS + minute * MINUTE for minute in range(1, 300)]
NOTICE_S = 15 * MINUTE
SIZES_EACH = 4  # windows of different sizes that each pair of runs is set against


class Condition(NamedTuple):
    name: str
    runs: int = 2
    unseen: bool = False
    grain: float = 0.1  # of a reading, in points
    every_s: float = MINUTE


CONDITIONS = (
    Condition("one run", runs=1),
    Condition("two runs"),
    Condition("two runs, and use that the logs do not show", unseen=True),
    Condition("two runs, whole percents", grain=1.0),
    Condition("two runs, a reading every 30 minutes", every_s=30 * MINUTE),
    Condition("all of these at once", unseen=True, grain=1.0, every_s=30 * MINUTE),
)


class SeenRun(NamedTuple):
    id: str
    end: float
    curve: CostCurve  # at list prices
    charged: CostCurve  # what the window really takes for it
    ticks: dict[float, LiveRun]


def write_run(config: str, run_id: str, start: float, rng: Random) -> None:
    """A loop over items, one time in three, and else stages that fan out."""
    slots = rng.choice((4, 6, 8, 12))
    if rng.random() < 1 / 3:
        items = {f"part{n}": rng.choice((1, 1, 1, 2, 2, 3)) for n in range(rng.randint(3, 12))}
        item_run(config, "/srv/shop", start, items, slots, run_id).write()
        return
    widths = [1, *(rng.choice((1, 3, 6, 10, 16, 24)) for _ in range(rng.randint(2, 4))), 1]
    titles = ("Plan", *("Build", "Test", "Review", "Polish")[: len(widths) - 2], "Ship")
    body = "".join(
        f"await parallel({list(range(width))}.map(n => () => "
        f"agent('Work.', {{ label: `{title.lower()}:${{n}}`, phase: '{title}' }})))\n"
        for title, width in zip(titles, widths, strict=True)
    )
    log, at = RunLog(config, run_id, run_id, titles, body=body), start
    for title, width in zip(titles, widths, strict=True):
        usual_s, step_s = 18 * MINUTE * rng.lognormvariate(0, 0.6), 40 * rng.lognormvariate(0, 0.5)
        free = [at] * slots
        for number in range(width):
            free.sort()
            agent = log.agent(f"{title.lower()}:{number}", title, free[0] + 0.01 * (number + 1))
            free[0] = agent.work(usual_s * rng.lognormvariate(0, 0.3), rng, step_s).done(5).at
        at = max(free)
    log.record()
    log.write()


def seen_runs(rng: Random) -> Iterator[SeenRun]:
    with TemporaryDirectory() as folder, closing(Store(os.path.join(folder, "data"))) as store:
        run_ids = [f"wf_{rng.getrandbits(32):08x}" for _ in range(2)]
        for run_id, latest_s in zip(run_ids, (60 * MINUTE, 180 * MINUTE), strict=True):
            write_run(folder, run_id, OPENS + rng.uniform(0, latest_s), rng)
        library = Library(Roots((folder,), ()), store, Settings(), lambda: OPENS + 1e6)
        library.catch_up()
        for run_id in run_ids:
            yield _seen(library, run_id, rng)


def _seen(library: Library, run_id: str, rng: Random) -> SeenRun:
    reader, whole, forecaster = library.open(run_id), library.run(run_id), Forecaster([])
    recording = reader.recording()
    plans, ticks = PlanHistory(library, reader, recording), {}
    for now in TICKS:
        if whole.start < now < whole.end and (run := recording.until(now).snapshot(now)):
            outlook = forecaster.outlook(run, plans.latest_at(now))
            if demand := demand_of(run, outlook, library.prices):
                ticks[now] = LiveRun(run_id, demand, outlook.finish, run.clocks.working_s)
    charged = []
    for stage in whole.stages:  # the window does not weigh tokens quite as their price does
        own = curve_of({agent.id: recording.events[agent.id] for agent in stage.agents}, library.prices)
        weight = rng.lognormvariate(0, 0.1)
        charged.append(CostCurve(own.times, [weight * total for total in own.totals]))
    return SeenRun(run_id, whole.end, curve_of(recording.events, library.prices), summed(charged), ticks)


def bursts(usd: float, rng: Random) -> CostCurve:
    """Someone at work: spells of about 40 minutes, with pauses as long."""
    minutes, at_work = [], rng.random() < 0.5
    for now in TICKS:
        if rng.random() < 1 / 40:
            at_work = not at_work
        if at_work:
            minutes.append(now - 1)
    return CostCurve(minutes, [usd * (place + 1) / len(minutes) for place in range(len(minutes))])


class Tally:
    def __init__(self) -> None:
        self.notices_s: list[float] = []  # for each window that filled while a run worked
        self.false: list[bool] = []  # for each run that met no limit
        self.runs = 0
        self.finishes: list[
            list[tuple[float, float]]
        ] = []  # each run's by the minute, with waits and without
        self.errors_s: list[float] = []  # of the time at which it fills, 15 minutes before
        self.pauses: list[bool] = []  # whether the pause that was first advised would have avoided it

    def add(self, runs: Sequence[SeenRun], condition: Condition, rng: Random) -> None:
        runs = runs[: condition.runs]
        runs_usd = sum(run.charged.by(RESETS) for run in runs)
        sessions = bursts(runs_usd * rng.uniform(0, 0.1), rng)
        unseen = bursts(runs_usd * rng.uniform(0.1, 0.5) if condition.unseen else 0.0, rng)
        charges = [*(run.charged for run in runs), sessions, unseen]
        # About half of the windows fill, and many of the rest come near it.
        size = sum(own.by(RESETS) for own in charges) / rng.lognormvariate(0, 0.5)
        full_at = next((now for now in TICKS if sum(own.by(now) for own in charges) >= size), inf)
        readings: list[Reading] = []
        shown: dict[str, float] = {}
        rung: dict[str, float] = {}
        finishes: dict[str, list[tuple[float, float]]] = {run.id: [] for run in runs}
        for now in (now for now in TICKS if now < full_at):
            if (now - TICKS[0]) % condition.every_s == 0:
                grains = floor(100 * sum(own.by(now) for own in charges) / size / condition.grain)
                readings.append(Reading(now, grains * condition.grain, RESETS, FIVE_HOURS, "status_line"))
            live = [run for run in runs if now in run.ticks]
            if not live:
                continue
            use = LocalUse({run.id: run.curve for run in runs}, CostCurve(), sessions)
            gauges = gauges_of(periods_of(readings), use, now)
            forecast = LimitForecast(gauges, use, [run.ticks[now] for run in live], now, shown)
            for run in live:
                if (ahead := forecast.ahead(run.ticks[now])) and run.id not in rung:
                    rung[run.id] = now
                    advised = run.id if ahead[0].pause == THIS_RUN else ahead[0].pause
                    if paused := next((other for other in live if other.id == advised), None):
                        ends = min(RESETS, *(other.end for other in live if other is not paused))
                        spared = paused.charged.by(ends) - paused.charged.by(now)
                        self.pauses.append(sum(own.by(ends) for own in charges) - spared < size)
            for run in live:
                plain, finish = run.ticks[now].finish, forecast.finish(run.ticks[now])
                if plain and finish:
                    finishes[run.id].append((finish.p50_at, plain.p50_at))
            shown = forecast.shown
            if now == full_at - NOTICE_S and any(run.end > full_at for run in live):
                self.errors_s.append(abs((forecast.windows[0].full_at or inf) - full_at))
        if any(full_at in run.ticks for run in runs):
            self.notices_s.append(full_at - min(rung.values(), default=full_at))
        self.finishes += finishes.values()
        self.runs += len(runs)
        self.false += [run.id in rung for run in runs if run.end <= full_at]

    def row(self, name: str) -> str:
        in_time = [notice_s >= NOTICE_S for notice_s in self.notices_s]
        figures = [
            _share(in_time),
            f"{median(self.notices_s) / MINUTE:.0f} min",
            f"{sum(self.false) / self.runs:.0%} of {self.runs}",
            _share(self.false),
            f"{median(self.errors_s) / MINUTE:.1f} min",
            _share(self.pauses),
            f"{self._jumps_an_hour(0):.1f} ({self._jumps_an_hour(1):.1f})",
        ]
        return f"| {name} | {' | '.join(figures)} |"

    def _jumps_an_hour(self, which: int) -> float:
        steps = [after[which] - before[which] for own in self.finishes for before, after in pairwise(own)]
        return 60 * sum(abs(step) > NOTICE_S for step in steps) / len(steps)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.0%} of {len(outcomes)}" if outcomes else ""


def table(pairs: Sequence[Sequence[SeenRun]], seed: int) -> Iterator[str]:
    titles = ("rung 15 min ahead", "median notice", "false, of all runs", "of runs that met no limit")
    yield f"| case | {' | '.join(titles)} | error of the time | advice held | jumps an hour |"
    yield "|---|---|---|---|---|---|---|---|"
    for condition in CONDITIONS:
        tally = Tally()
        for number, runs in enumerate(pairs):
            for size in range(SIZES_EACH):
                tally.add(runs, condition, Random(f"{seed} {number} {size}"))
        yield tally.row(condition.name)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.limits", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the constants were tuned on 1 (the default)")
    parser.add_argument("--pairs", type=int, default=100, help="of runs (default: 100)")
    options = parser.parse_args()
    pairs = [list(seen_runs(Random(f"{options.seed} {number}"))) for number in range(options.pairs)]
    for line in table(pairs, options.seed):
        print(line, flush=True)


if __name__ == "__main__":
    main()
