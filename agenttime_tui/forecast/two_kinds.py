"""Tells short runs from long ones by their times, where their numbers of agents do not."""

from math import log

from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.stats import median

_APART = log(3.0)  # between the two kinds' paces; one kind's runs hardly ever split so far
_FEWEST_RUNS = 4


def of_the_same_kind(run_rounds: Rounds, others: list[Rounds]) -> list[bool]:
    """Which of `others` to keep: all, unless they fall into two kinds and the run has shown its own."""
    own = run_rounds.early_times
    if not own or len(others) < _FEWEST_RUNS:
        return [True] * len(others)
    times = [other.early_times for other in others]
    logs: dict[str, list[float]] = {}
    for run in times:
        for stage, x in run.items():
            logs.setdefault(stage, []).append(x)
    usual = {stage: sum(values) / len(values) for stage, values in logs.items()}
    paces = [median([x - usual[stage] for stage, x in run.items()] or [0.0]) for run in times]
    ordered, total = sorted(paces), sum(paces)
    # A lone run is a kind only to a run that has shown more than one stage, which could be a wild one.
    fewest = 1 if len(own) > 1 else 2
    below, best, cut = sum(ordered[: fewest - 1]), 0.0, 0
    for count in range(fewest, len(ordered) - fewest + 1):
        below += ordered[count - 1]
        explained = below**2 / count + (total - below) ** 2 / (len(ordered) - count)
        if explained >= best:
            best, cut = explained, count
    if median(ordered[cut:]) - median(ordered[:cut]) < _APART or ordered[0] == ordered[cut]:
        return [True] * len(others)

    def distance(kind: list[bool]) -> float:
        runs = [run for run, inside in zip(times, kind, strict=True) if inside]
        return median(
            [abs(x - run[stage]) for run in runs for stage, x in own.items() if stage in run] or [9.0]
        )

    return min(
        [pace < ordered[cut] for pace in paces], [pace >= ordered[cut] for pace in paces], key=distance
    )
