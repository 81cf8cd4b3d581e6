"""The cost table of `report`: each stage and the whole run, beside similar runs."""

from collections.abc import Sequence

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.stats import median
from agenttime_tui.text import counted
from agenttime_tui.timing.prices import Cost
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.money import (
    Costing,
    cost_notes,
    cost_text,
    dollars,
    run_cost,
    stage_cost,
    stage_cost_left,
)
from agenttime_tui.views.tables import Table


def cost_tables(snapshot: Snapshot, past: Sequence[RunSummary]) -> list[Table]:
    run, prices = snapshot.run, snapshot.prices
    if run.clocks.recorded == run.clocks.agents:
        return []
    likeness = dict(snapshot.outlook.similar)
    similar = [other for other in past if other.id in likeness and other.whole]
    costings = {stage.name: stage_cost(snapshot, stage) for stage in run.stages}
    for stage in snapshot.outlook.progress.stages if snapshot.outlook.progress else ():
        if stage.name not in costings and (left := stage_cost_left(snapshot, stage.name)):
            costings[stage.name] = Costing(Cost(), left)
    lines = []
    for name, costing in costings.items():
        having = [other for other in similar if snapshot.by == "stage" and _has_stage(other, name)]
        lines.append((name, costing, [prices.cost_of_stage(other, name) for other in having]))
    lines.append(("whole run", run_cost(snapshot), [prices.cost_of_run(other) for other in similar]))
    columns = {
        "cost of": [name for name, _, _ in lines],
        "so far" if run.live else "this run": [cost_text(costing.so_far) for _, costing, _ in lines],
    }
    if any(costing.expected_usd for _, costing, _ in lines):
        columns["at the end"] = [costing.expected_text() or "–" for _, costing, _ in lines]
    if similar:
        columns[f"median of {counted(len(similar), 'similar run')}"] = [
            _usual(theirs) for _, _, theirs in lines
        ]
    return [Table("", list(columns), list(zip(*columns.values(), strict=True)), cost_notes(snapshot.cost))]


def _has_stage(run: RunSummary, title: str) -> bool:
    return any(stage_key(name) == stage_key(title) for name, _ in run.stages)


def _usual(costs: Sequence[Cost]) -> str:
    known = [cost.priced_usd for cost in costs if cost.whole]
    return dollars(median(known)) if known else "–"
