"""The table of `runs`: a row a run, a column a stage."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from agenttime_tui.text import rough
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.formats import iso, written
from agenttime_tui.views.lines import cut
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


def run_table(runs: Sequence[RunSummary], work: dict[str, str], simulated: bool) -> Table:
    """`work` has the names of the runs' work, by run id."""
    columns = stage_columns(runs)
    uses = Counter(stage_key(title) for run in runs for title, _ in run.stages)
    shown = [key for key in columns if key in dict(uses.most_common(_STAGE_COLUMNS))]
    header = ["run", "project", "name", "state", "start UTC", "elapsed", "working"]
    header += [cut(columns[key], 16) for key in shown]
    rows = []
    for run in runs:
        stages = {stage_key(title): "?" if run.recorded else rough(value) for title, value in run.stages}
        row = [run.id, cut(project_name(run.project), 20), cut(run.name, 30), run.state]
        row += [written(run.start, "%Y-%m-%d %H:%M"), rough(run.end - run.start)]
        rows.append(
            [*row, "?" if run.recorded else rough(run.working_s), *(stages.get(key, "") for key in shown)]
        )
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
    return Table("", header, rows, notes + ["These logs are simulated."] * simulated)


def run_records(runs: Sequence[RunSummary], work: dict[str, str]) -> list[dict[str, Any]]:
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
        }
        records.append(
            record | figures | {f"{title} working_s": stages.get(key) for key, title in columns.items()}
        )
    return records
