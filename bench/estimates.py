"""Scores `estimate` on simulated teams: `python -m bench.estimates`."""

import argparse
from collections.abc import Callable
from math import ceil, exp, log
from random import Random
from statistics import fmean, median

from agenttime_tui.estimates.backtest import BEFORE_LAUNCH, EstimateTrial, score_estimates, walk_forward
from agenttime_tui.estimates.scope import Scope, ScopedRun, scoped_run
from agenttime_tui.timing.run_summary import Round
from bench.histories import DAY_S, HEAVY, NORMAL, summary

TUNED_ON = ("two sizes", "any size")
FRESH = (
    "three sizes",
    "spec drives",
    "builders in turn",
    "heavy tails",
    "drifting",
    "large needs fixing",
    "specs missing",
)
CONTROL = "scope hardly matters"
KNOWN = {
    "spec": BEFORE_LAUNCH,
    "spec and fix rounds": frozenset(Scope._fields),
    "builders and waves": frozenset({"builders", "waves"}),
    "nothing": frozenset(),
}
_ORACLE_DRAWS = 41

Stages = list[tuple[str, float, int]]  # title, seconds, agents


class Team:
    """One team, drawn at random. A fresh shape draws from wider ranges than were tuned on."""

    def __init__(self, shape: str, random: Random) -> None:
        self.shape, self.random = shape, random
        wide = shape not in TUNED_ON
        self.growth = random.uniform(0.5, 0.95) if wide else random.uniform(0.6, 0.8)
        self.pace_sd = random.uniform(0.05, 0.2) if wide else 0.12
        self.stage_sd = random.uniform(0.1, 0.35) if wide else 0.22
        self.round_odds = [random.uniform(0.1, 1) for _ in range(4)] if wide else [0.15, 0.4, 0.25, 0.2]
        self.per_wave = random.choice((4, 5, 6, 8)) if wide else 6
        self.noise = HEAVY if shape == "heavy tails" else NORMAL
        minutes = {
            "Spec": 12,
            "Build": 50,
            "Integrate": 18,
            "Verify": 30,
            "Fix": 22,
            "Reverify": 12,
            "Commit": 16,
        }
        self.usual_s = {stage: 60 * usual * exp(random.gauss(0, 0.4)) for stage, usual in minutes.items()}

    def item(self) -> tuple[Scope, float]:
        """A piece of work's signals, and its true size, which no signal shows exactly."""
        random = self.random
        sizes = {
            "two sizes": (1, 1, 7, 7, 8),
            "three sizes": (1, 3, 4, 9, 10),
            "spec drives": (3, 4),
            CONTROL: (4, 5),
        }
        builders = random.choice(sizes.get(self.shape, (1, 1, 2, 3, 4, 5, 6, 7, 8, 10)))
        spread = {"spec drives": 0.8, CONTROL: 0.05}.get(self.shape, 0.2)
        size = builders * exp(random.gauss(0, spread))
        lines, files = (ceil(size * each * exp(random.gauss(0, sd))) for each, sd in ((60, 0.15), (5, 0.3)))
        waves = ceil(builders / self.per_wave) if builders != 7 else random.choice((1, 1, 2))
        return Scope(lines, builders, waves, files, random.randint(5, 50)), size

    def stages(self, scope: Scope, size: float, rounds: int, week: int) -> Stages:
        builders, waves = scope.builders or 1, scope.waves or 1
        pace = self.random.gauss(0, self.pace_sd) - 0.02 * week * (self.shape == "drifting")
        titles = ["Spec"] * (builders > 1) + ["Build"] * waves + ["Integrate"] * (builders > 1)
        stages = []
        for index, title in enumerate([*titles, "Verify", *["Fix", "Reverify"] * rounds, "Commit"]):
            growth, agents = self.growth * log(size), 1
            if title == "Build":
                agents = builders // waves + (index - titles.index("Build") < builders % waves)
                growth = log(size / waves) if self.shape == "builders in turn" else growth - 0.2 * log(waves)
            elif self.shape == "builders in turn":
                growth /= 2
            noise = self.stage_sd * self.noise.inverse(self.random.uniform(0.001, 0.999))
            stages.append((title, self.usual_s[title] * exp(pace + growth + noise), agents))
        return stages

    def rounds(self, size: float) -> int:
        if self.shape == "large needs fixing":
            return sum(self.random.random() < size / (size + 6) for _ in range(4))
        return self.random.choices(range(4), self.round_odds)[0]


def run_of(stages: Stages, signals: Scope, week: int) -> ScopedRun:
    rounds, clock = [], 0.0
    for title, seconds, agents in stages:
        rounds.append(
            Round(title, clock, clock + seconds, seconds, 0.0, agents, 0, seconds * agents, 0.0, "done")
        )
        clock += seconds
    run = scoped_run(summary(rounds, week * 7 * DAY_S, ()), frozenset(), "", signals)
    assert run
    return run


def past_and_new(shape: str, seed: int, past: int) -> tuple[list[ScopedRun], Callable[[bool], float]]:
    """The past runs and a new one, and its true median, given its true size and perhaps its rounds."""
    team, runs = Team(shape, Random(f"{shape} {seed}")), []
    for week in range(past + 1):
        scope, size = team.item()
        rounds = team.rounds(size)
        if shape == "specs missing" and week < past and team.random.random() < 0.5:
            scope = Scope(builders=scope.builders, waves=scope.waves)
        runs.append(run_of(team.stages(scope, size, rounds, week), scope, week))

    def oracle(knows_rounds: bool) -> float:
        draws = (
            team.stages(scope, size, rounds if knows_rounds else team.rounds(size), past)
            for _ in range(_ORACLE_DRAWS)
        )
        return median(sum(seconds for _, seconds, _ in draw) for draw in draws)

    return runs, oracle


def row(shapes: tuple[str, ...], seeds: range, past: int, known: str) -> str:
    trials: list[EstimateTrial] = []
    ideal = []
    for shape in shapes:
        for seed in seeds:
            runs, oracle = past_and_new(shape, seed, past)
            if new := walk_forward(runs, KNOWN[known], latest=1):
                trials += new
                ideal.append(abs(oracle("fix_rounds" in KNOWN[known]) / runs[-1].working_s - 1))
    score = score_estimates(trials)
    assert score
    cells = (
        shapes[0] if len(shapes) == 1 else "all",
        past,
        known,
        f"{score.error:.0%}",
        f"{score.baseline_error:.0%}",
        f"{score.error / score.baseline_error:.2f}",
        f"{fmean(ideal):.0%}",
        f"{score.held / score.estimates:.0%}",
        f"{1 - score.estimates / len(seeds) / len(shapes):.0%}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the shapes and seeds that were tuned on")
    parser.add_argument("--teams", type=int, default=400, help="for each shape")
    options = parser.parse_args()
    shapes, first = (TUNED_ON, 0) if options.tuning else (FRESH, 2_000_000)
    seeds = range(first, first + options.teams)
    print("| team | past runs | known | error | baseline | ratio | oracle | range held | declined |")
    print("|---" * 9 + "|")
    for shape in shapes if options.tuning else (*shapes, CONTROL):
        print(row((shape,), seeds, 10, "spec"))
    for past, known in [
        *((past, "spec") for past in (3, 5, 10, 30)),
        *((10, known) for known in [*KNOWN][1:]),
    ]:
        print(row(shapes, seeds, past, known))


if __name__ == "__main__":
    main()
