"""Every run and session: the live ones first, then history."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, span
from agenttime_tui.timing.model import OVER, project_name
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views import wording
from agenttime_tui.views.formats import written
from agenttime_tui.views.lines import Line, cells, left, right, spread
from agenttime_tui.views.page import Page, Sheet, Viewing, cursor_on, shown_of, window

ORDERS: dict[str, Callable[[RunSummary], Any]] = {
    "latest": lambda run: -run.start,
    "longest": lambda run: -run.working_s,
    "name": lambda run: (run.name.casefold(), -run.start),
    "project": lambda run: (project_name(run.project).casefold(), -run.start),
}


def listed_runs(runs: Sequence[RunSummary], order: str, wanted: str) -> list[RunSummary]:
    words, key = wanted.casefold().split(), ORDERS[order]

    def matches(run: RunSummary) -> bool:
        text = f"{project_name(run.project)} {run.name} {run.id} {run.state} {run.kind}".casefold()
        return all(word in text for word in words)

    return sorted(
        filter(matches, runs), key=lambda run: (run.state in OVER, run.kind != "workflow", key(run))
    )


def runs_page(
    runs: Sequence[RunSummary],
    live: Mapping[str, Snapshot],
    left_out: frozenset[str],
    note: str,
    viewing: Viewing,
) -> Page:
    """`runs` come from `listed_runs`, and `note` says how they are ordered and filtered."""
    sheet, width = Sheet(viewing), viewing.width
    targets = [run.id for run in runs]
    cursor = cursor_on(targets, viewing, targets[0] if targets else "")
    shown = window(len(runs), targets.index(cursor) if cursor else 0, viewing.height - 2, viewing.top)
    count = shown_of(shown, len(runs)) or f"{len(runs):,}"
    sheet.add(spread([(" Runs ", "bold"), (f" {count} · {note}", "dim")], [], width))
    if not runs:
        sheet.add([], [(" Nothing matches.", "dim")])
        return sheet.page()
    visible = runs[shown.start : shown.stop]
    project = (
        min(max(7, *(cells(project_name(run.project)) for run in visible)), width // 7) + 2
        if width >= 60
        else 0
    )
    state, elapsed = (11, 8) if width >= 76 else (0, 0)
    name = min(max(4, *(cells(run.name) for run in visible)) + 2, 40, width - project - state - elapsed - 24)
    titles = left("Project", project) + left("Name", name) + left("State", state) + left("Started", 12)
    sheet.add([(f"   {titles}{right('Elapsed', elapsed)}{right('Working', 8)}", "dim")])
    for run in visible:
        words, colour = wording.health(live[run.id]) if run.id in live else wording.STATES[run.state]
        weight = "" if run.state in OVER else "bold"
        line: Line = [
            (f"{words[0]} ", colour),
            (left(project_name(run.project), project - 1) + " " * bool(project), "dim"),
        ]
        line += [
            (left(run.name, name - 1) + " ", weight),
            (left(run.state, state), colour if run.state != "completed" else "dim"),
        ]
        line += [
            (
                written(run.start, "%b %d %H:%M", viewing.utc) + right(span(run.end - run.start), elapsed),
                "dim",
            )
        ]
        line += [(right("?" if run.recorded else span(run.working_s), 8), weight)]
        if width - project - name - state - elapsed > 34:
            line += _remark(run, live.get(run.id), run.id in left_out, viewing)
        sheet.row(run.id, cursor, line)
    return sheet.page(targets, cursor, shown.start)


def _remark(run: RunSummary, snapshot: Snapshot | None, left_out: bool, viewing: Viewing) -> Line:
    if snapshot and (alert := wording.worst(snapshot)):
        return [(f"  {alert.message if viewing.width >= 130 else wording.in_brief(alert, run.end)}", "warn")]
    if snapshot:
        finish = wording.finish_time(snapshot, viewing.utc) if snapshot.outlook.finish else ""
        return [(f"  {finish or wording.headline(snapshot)}", "")]
    parts = [
        counted(run.agents, "agent"),
        f"{run.lost} lost" * bool(run.lost),
        run.id * (viewing.width >= 120),
    ]
    return [("  left out " * left_out, "warn"), (f"  {', '.join(filter(None, parts))}", "dim")]
