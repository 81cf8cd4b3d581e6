"""The Similar runs panel: the past runs that the bars and the finish time rest on."""

from collections.abc import Mapping

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.formats import written
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.money import cost_text


def similar_runs(snapshot: Snapshot, past: Mapping[str, RunSummary], viewing: Viewing) -> Content:
    likeness = dict(snapshot.outlook.similar)
    runs = [past[run_id] for run_id in likeness if run_id in past]
    labels = labels_of(tuple(run.name for run in runs))
    longest_id = max(map(len, likeness), default=0)
    columns: list[Column[RunSummary]] = [
        words("", lambda run: (written(run.start, "%b %d", viewing.utc), "dim"), 6),
        Column(
            "",
            lambda run, width: [(labels.padded(run.name, width), "")],
            min(14, labels.widest),
            labels.widest,
        ),
        figures("", lambda run: (counted(run.agents, "agent"), "dim"), 10, rank=2),
        figures("", lambda run: (f"worked {rough(run.working_s):>5}", "dim"), 12),
        figures("", lambda run: (cost_text(snapshot.prices.cost_of_run(run)), "dim"), 6, rank=1),
        figures("", lambda run: (f"{likeness[run.id]:.0%} alike", "dim"), 10, rank=1),
        words("", lambda run: (run.id, "dim"), longest_id, rank=3),
    ]
    return table(columns, runs, viewing.width)._replace(keys=[run.id for run in runs])
