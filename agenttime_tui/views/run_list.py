"""The table of `runs`: a row a run, a column a stage."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from agenttime_tui.text import rough
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.prices import Prices, total_cost
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.formats import iso, written
from agenttime_tui.views.lines import cut
from agenttime_tui.views.money import cost_notes, cost_text, rounded
from agenttime_tui.views.tables import Table

_STAGE_COLUMNS = 12  # in a terminal; CSV and JSON have every stage


def stage_columns(runs: Sequence[RunSummary]) -> dict[str, str]:
    """Titles by stage key, in the order in which stages usually come."""
    places: dict[str, list[float]] = {}
    titles: dict[str, str] = {}
    for run in runs:
        for index, (title, _) in enumerate(run.stages):
            titles.setdefault(key := stage_key(title), title)
            places.setdefault(key, []).append((index + 0.5) / max(len(run.stages), len(run.titles)))
    return {key: titles[key] for key in sorted(titles, key=lambda key: sum(places[key]) / len(places[key]))}


def run_table(runs: Sequence[RunSummary], work: dict[str, str], prices: Prices, simulated: bool) -> Table:
    """`work` has the names of the runs' work, by run id."""
    columns = stage_columns(runs)
    uses = Counter(stage_key(title) for run in runs for title, _ in run.stages)
    shown = [key for key in columns if key in dict(uses.most_common(_STAGE_COLUMNS))]
    header = ["run", "project", "name", "state", "start UTC", "elapsed", "working", "cost"]
    header += [cut(columns[key], 16) for key in shown]
    rows, costs = [], [prices.cost_of_run(run) for run in runs]
    for run, cost in zip(runs, costs, strict=True):
        stages = {stage_key(title): "?" if run.recorded else rough(value) for title, value in run.stages}
        row = [run.id, cut(project_name(run.project), 20), cut(run.name, 30), run.state]
        row += [written(run.start, "%Y-%m-%d %H:%M"), rough(run.end - run.start)]
        row += ["?" if run.recorded else rough(run.working_s), cost_text(cost)]
        rows.append([*row, *(stages.get(key, "") for key in shown)])
    if any(run.id in work for run in runs):
        header.insert(1, "work")
        for run, row in zip(runs, rows, strict=True):
            row.insert(1, cut(work.get(run.id, ""), 24))
    notes = ["Stage columns give working time."]
    if len(columns) > len(shown):
        notes.append(
            f"{len(columns) - len(shown)} rarer stages are left out here; --format csv has them all."
        )
    if any(run.recorded for run in runs):
        notes.append("? marks a run whose working time is unknown: its transcripts or its history were lost.")
    notes += cost_notes(total_cost(costs))
    if simulated:
        notes.append("These logs are simulated.")
    return Table("", header, rows, notes)


def run_records(runs: Sequence[RunSummary], work: dict[str, str], prices: Prices) -> list[dict[str, Any]]:
    columns = stage_columns(runs)
    records = []
    for run in runs:
        stages = {} if run.recorded else {stage_key(title): value for title, value in run.stages}
        record = {"run": run.id, "project": project_name(run.project), "name": run.name, "state": run.state}
        figures = {
            "start": iso(run.start),
            "elapsed_s": round(run.end - run.start, 3),
            "working_s": None if run.recorded else run.working_s,
            "agent_s": run.agent_s,
            "limit_s": run.limit_s,
            "tokens": None if run.recorded else run.tokens,
            "work": work.get(run.id),
            "cost_usd": rounded(prices.cost_of_run(run).usd),
        }
        records.append(
            record | figures | {f"{title} working_s": stages.get(key) for key, title in columns.items()}
        )
    return records
