"""Several runs as one, for work that was split between them."""

from collections.abc import Sequence

from agenttime_tui.timing.gaps import idle_time
from agenttime_tui.timing.model import Run, Stage
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.timing.totals import clocks_of


def merged(runs: Sequence[Run]) -> Run:
    """Stages of one name become one. What cannot be added up is that of the run that ended last."""
    groups: dict[str, list[Stage]] = {}
    for stage in sorted((stage for run in runs for stage in run.stages), key=lambda s: s.clocks.start):
        groups.setdefault(stage_key(stage.name), []).append(stage)
    latest = max(runs, key=lambda run: (run.live, run.end))
    clocks = clocks_of([agent for run in runs for agent in run.agents]) if groups else latest.clocks
    limits = sorted((limit for run in runs for limit in run.limits), key=lambda limit: limit.at)
    calls = [(gap.start, gap.end, gap.tool) for run in runs for gap in run.gaps if gap.tool]
    gaps, limit_s = idle_time(clocks.work, latest.end, limits, calls, latest.gap_s)
    return latest._replace(
        name=" + ".join(dict.fromkeys(run.name for run in runs)),
        clocks=clocks,
        stages=tuple(_joined(stages) for stages in groups.values()),
        gaps=gaps,
        limit_s=limit_s,
        limits=tuple(limits),
        incomplete=any(run.incomplete for run in runs),
    )


def _joined(stages: list[Stage]) -> Stage:
    agents = tuple(sorted((agent for stage in stages for agent in stage.agents), key=lambda a: a.start))
    clocks = clocks_of(agents)
    return Stage(stages[0].name, clocks, (clocks,), agents, (0,) * len(agents), stages[0].waits)
