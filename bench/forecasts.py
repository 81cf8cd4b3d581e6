"""Scores the forecasts on simulated histories, and times them: `python -m bench.forecasts`."""

import argparse
from collections.abc import Callable, Sequence
from math import exp
from random import Random
from statistics import fmean, median
from time import perf_counter

from agenttime_tui.forecast.backtest import (
    TICKS,
    Baseline,
    Trial,
    score,
    worked_at,
)
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.timing.run_summary import RunSummary
from bench.histories import DAY_S, history, oracle, outlook_at, round_of, simulate, summary, workflow

FAMILIES = ("alike", "mixed sizes", "hidden size", "same agents", "heavy tails")
PAST_RUNS = (5, 10, 30)
NO_WAITS: frozenset[str] = frozenset()
LATER = 1e5 * DAY_S


class Tally:
    """One family with one length of history."""

    def __init__(self) -> None:
        self.ours: list[Trial] = []
        self.baseline: list[Trial] = []
        self.oracle: list[Trial] = []
        self.stages_held: list[bool] = []
        self.rings: list[int] = []

    def add(self, past: list[RunSummary], run: RunSummary) -> list[Trial]:
        forecaster = Forecaster(past)
        trials = []
        for tick in TICKS:
            spent_s = worked_at(run, tick)
            outlook = outlook_at(forecaster, run, spent_s)
            assert outlook.finish
            lengths = (spent_s + outlook.finish.p50_left_s, spent_s + outlook.finish.p90_left_s)
            trials.append(Trial(run.id, tick, len(outlook.similar), spent_s, run.working_s, *lengths))
        self.ours += trials
        self.baseline += Baseline(past, NO_WAITS).beside(run, trials)
        stages = outlook_at(forecaster, run, run.working_s).stages.values()
        self.stages_held += [not stage.outlier for stage in stages if stage.spent_s and len(stage.past) >= 5]
        # A stage is furthest out just before one of its rounds ends.
        outlooks = [outlook_at(forecaster, run, round_.end - 0.001, False) for round_ in run.rounds]
        judged = [stage for outlook in outlooks for stage in outlook.stages.values()]
        self.rings.append(len({stage.name for stage in judged if stage.far_out}))
        return trials


def tally(family: str, workflows: int, fresh: bool) -> dict[int, Tally]:
    """Each workflow gives one new run, forecast from its latest 5, 10 and 30 completed runs."""
    tallies = {count: Tally() for count in PAST_RUNS}
    for number in range(workflows):
        random = Random(f"{'fresh' if fresh else 'tuning'} {family} {number}")
        shapes = workflow(random, family, fresh)
        past = history(shapes, random, max(PAST_RUNS))
        run = simulate(random.choice(shapes), random, LATER)
        ideal = {}
        for tick in TICKS:
            worked_s = worked_at(run.summary, tick)
            hidden = family in ("hidden size", "same agents") and worked_s < run.times[0][0]
            ideal[tick] = oracle(run, shapes if hidden else [run.shape], worked_s, random)
        completed = [place for place, old in enumerate(past) if old.whole]
        for count, own in tallies.items():
            trials = own.add(past[completed[-count] :], run.summary)
            own.oracle += [t._replace(p50_s=ideal[t.tick][0], p90_s=ideal[t.tick][1]) for t in trials]
    return tallies


def _error(trials: Sequence[Trial], ticks: Sequence[float]) -> float:
    return score([trial for trial in trials if trial.tick in ticks]).error or 0.0


def _held(trials: Sequence[Trial]) -> str:
    scored = score([trial for trial in trials if trial.similar >= 5])
    return f"{scored.held / scored.bounded:.0%}" if scored.bounded >= 100 else "–"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def accuracy(workflows: int, fresh: bool) -> None:
    errors, bounds = [], []
    for family in FAMILIES:
        for count, own in tally(family, workflows, fresh).items():
            ticks = [f"{_error(own.ours, [t]):.1%} / {_error(own.baseline, [t]):.1%}" for t in TICKS]
            ratios = [
                f"{_error(trials, some) / _error(own.baseline, some):.2f}"
                for some in (TICKS, TICKS[2:])
                for trials in (own.ours, own.oracle)
            ]
            ratios = [f"{ratios[0]} ({ratios[1]})", f"{ratios[2]} ({ratios[3]})"]
            errors.append([family, str(count), *ticks, *ratios])
            stages = f"{fmean(own.stages_held):.0%}" if len(own.stages_held) >= 100 else "–"
            launch = _held([trial for trial in own.ours if not trial.tick])
            finish = f"{_held(own.ours)} ({_held(own.oracle)})"
            answered = f"{len(own.ours) / len(TICKS) / workflows:.1%}"
            bounds.append([family, str(count), stages, launch, finish, f"{fmean(own.rings):.2f}", answered])
    print("Finish error, ours / the baseline's; then ours (the oracle's) as a share of the baseline's\n")
    _table(["history", "runs", "launch", "25%", "50%", "75%", "all ticks", "from halfway"], errors)
    print("How often p90 held with 5 or more similar runs (the oracle's), and bells in a healthy run\n")
    _table(
        ["history", "runs", "stage", "finish, launch", "finish, all ticks", "bells", "gave a time"], bounds
    )


def _one_stage(seconds: float, start: float) -> RunSummary:
    return summary([round_of("Verify", 0.0, seconds, 1)], start, ())


def detection(trials: int) -> None:
    random = Random("slow stage")
    judged = []
    for _ in range(trials):
        past = [_one_stage(3600 * exp(random.gauss(0, 0.25)), day * DAY_S) for day in range(10)]
        slow = _one_stage(3 * 3600, LATER)
        forecaster = Forecaster(past)
        judged.append([outlook_at(forecaster, slow, at, False).stages["Verify"] for at in (7200, 10800)])
    marked = fmean(at_twice.outlier for at_twice, _ in judged)
    rung = [fmean(pair[when].far_out for pair in judged) for when in (0, 1)]
    print(f"A stage that takes 3 times its median (log sd 0.25, 10 runs, {trials} trials):")
    print(f"marked by twice its median {marked:.1%}, rung by then {rung[0]:.1%}, by its end {rung[1]:.1%}\n")


def _ms(work: Callable[[int], object], repeats: int = 21) -> float:
    times = []
    for repeat in range(repeats):
        began = perf_counter()
        work(repeat)
        times.append(1000 * (perf_counter() - began))
    return median(times)


def _long_run(random: Random, stages: int, rounds: int, start: float) -> RunSummary:
    rows, clock = [], 0.0
    for number in range(rounds):
        time = 300 * exp(random.gauss(0, 0.3))
        rows.append(round_of(f"Stage {number % stages}", clock, time, 2))
        clock += time
    return summary(rows, start, tuple(f"Stage {number}" for number in range(stages)))


def _timings(past: list[RunSummary], run: RunSummary) -> list[str]:
    forecasters = [Forecaster(past) for _ in range(21)]
    times = (
        _ms(lambda _: Forecaster(past)),
        _ms(lambda repeat: outlook_at(forecasters[repeat], run, run.working_s / 2)),
    )
    return [f"{time:.2f}" for time in times]


def speed() -> None:
    random = Random("speed")
    shapes = workflow(random, "mixed sizes", fresh=True)
    run = simulate(shapes[0], random, LATER).summary
    rows = [[f"{len(run.rounds)} rounds", *_timings(history(shapes, random, 1000)[-1000:], run)]]
    for stages, rounds in ((60, 60), (6, 300)):
        past = [_long_run(random, stages, rounds, day * 2 * DAY_S) for day in range(1000)]
        run = _long_run(random, stages, rounds, LATER)
        rows.append([f"{rounds} rounds to {stages} stages", *_timings(past, run)])
    print("Median milliseconds with 1,000 past runs\n")
    _table(["run", "set-up", "first forecast"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--workflows", type=int, default=600, help="simulated for each kind of history")
    parser.add_argument("--tuning", action="store_true", help="use the seeds and shapes that were tuned on")
    options = parser.parse_args()
    if options.only != "speed":
        accuracy(options.workflows, fresh=not options.tuning)
        detection(2000)
    if options.only != "accuracy":
        speed()


if __name__ == "__main__":
    main()
