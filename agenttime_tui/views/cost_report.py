"""What `report` says of cost: the run and each stage, beside similar runs."""

from collections.abc import Sequence

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.stats import median
from agenttime_tui.text import counted
from agenttime_tui.timing.prices import Cost
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views import money


def cost_lines(snapshot: Snapshot, past: Sequence[RunSummary]) -> list[str]:
    run = snapshot.run
    if run.clocks.recorded == run.clocks.agents:
        return []
    likeness = dict(snapshot.outlook.similar)
    similar = [other for other in past if other.id in likeness and other.whole]
    whole = f"Cost {money.run_cost(snapshot).text()}"
    if usual := _known([snapshot.prices.cost_of_run(other) for other in similar]):
        whole += f"; the median of {counted(len(usual), 'similar run')} is {money.dollars(median(usual))}"
    texts = {stage.name: money.stage_cost(snapshot, stage).text() for stage in run.stages}
    for stage in snapshot.outlook.progress.stages if snapshot.outlook.progress else ():
        if stage.name not in texts and (left := money.stage_cost_left(snapshot, stage.name)):
            texts[stage.name] = f"{money.about(left)} to come"
    parts = [f"{name} {text}{_usually(snapshot, name, similar)}" for name, text in texts.items()]
    return [f"{whole}.", f"Cost by {snapshot.by}: {', '.join(parts)}.", *money.cost_notes(snapshot.cost)]


def _usually(snapshot: Snapshot, title: str, similar: Sequence[RunSummary]) -> str:
    having = [run for run in similar if stage_key(title) in [stage_key(name) for name, _ in run.stages]]
    usual = _known([snapshot.prices.cost_of_stage(run, title) for run in having])
    return f" (median {money.dollars(median(usual))})" if usual and snapshot.by == "stage" else ""


def _known(costs: Sequence[Cost]) -> list[float]:
    return [cost.priced_usd for cost in costs if cost.whole]
