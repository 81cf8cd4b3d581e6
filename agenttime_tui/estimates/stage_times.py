"""Shares an estimate out among the stages."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.estimates.closest_runs import Comparison
from agenttime_tui.estimates.scope import BLOCKS, Block, ScopedRun
from agenttime_tui.project.estimate_parts import BUILD, CHECK
from agenttime_tui.stats import Range, extent
from agenttime_tui.timing.stage_titles import family


class StageEstimate(NamedTuple):
    name: str
    part: str
    estimate_s: float  # at the scope asked for
    past: Range | None  # least, median and most, in the closest runs that had it


def stage_estimates(comparison: Comparison, runs: Sequence[ScopedRun]) -> tuple[StageEstimate, ...]:
    """Each block's time is shared among its stages as it was in the closest runs, else in any."""
    closest = [close.run for close in comparison.closest]
    weighted = [(close.run, close.likeness) for close in comparison.closest]
    seconds: dict[str, float] = {}
    parts: dict[str, str] = {}
    for block in BLOCKS:
        if (block_s := getattr(comparison.blocks, block)) <= 0:
            continue
        shares = _shares(weighted, block) or _shares([(run, 1.0) for run in runs], block)
        if not shares and block == "waves":  # no run has had a second wave
            shares = {family(closest[0].main): 1.0}
        for key, share in shares.items():
            seconds[key] = seconds.get(key, 0.0) + block_s * share / sum(shares.values())
            parts.setdefault(key, BUILD if block in ("build", "waves") else CHECK)
    titles = {family(title): title for run in (*runs, closest[0]) for title in run.stages}
    places = _places([*closest, *runs])
    return tuple(
        StageEstimate(titles[key], parts[key], seconds[key], _took(closest, key))
        for key in sorted(seconds, key=lambda key: (parts[key] != BUILD, places[key]))
    )


def _shares(runs: Sequence[tuple[ScopedRun, float]], block: Block) -> dict[str, float]:
    shares: dict[str, float] = {}
    for run, weight in runs:
        own = run.times_of(block)
        for title, seconds in (pair for times in own for pair in times.items()):
            if seconds > 0:
                share = weight * seconds * run.overlap / run.seconds(*own)
                shares[family(title)] = shares.get(family(title), 0.0) + share
    return shares


def _places(runs: Sequence[ScopedRun]) -> dict[str, float]:
    """How far into a run each stage comes, by the run with the most stages."""
    places: dict[str, float] = {}
    for run in sorted(runs, key=lambda run: -len(run.stages)):
        for place, title in enumerate(run.stages):
            places.setdefault(family(title), place / len(run.stages))
    return places


def _took(runs: Sequence[ScopedRun], key: str) -> Range | None:
    seconds = [own for run in runs for title, own in run.stages.items() if family(title) == key]
    return extent(seconds) if seconds else None
