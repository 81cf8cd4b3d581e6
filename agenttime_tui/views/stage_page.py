"""One stage: a lane an agent, and the stage among its past values."""

from collections.abc import Mapping

from agenttime_tui.alerts.rules import critical_agent
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.model import Stage
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.formats import written
from agenttime_tui.views.lanes import lanes, legend
from agenttime_tui.views.lines import Line, bar, figure, flowed, left, right, wrapped
from agenttime_tui.views.page import Page, Sheet, Viewing, cursor_on, heading, shown_of, title_bar, window

PAST = "run "  # begins the target of a past run


def stage_page(
    snapshot: Snapshot,
    stage: Stage,
    details: Mapping[str, Detail],
    past: Mapping[str, RunSummary],
    viewing: Viewing,
) -> Page:
    sheet, width = Sheet(viewing), viewing.width
    usual, critical = snapshot.outlook.stages.get(stage.name), critical_agent(stage)
    values = (
        sorted([*usual.past, ("", usual.spent_s)], key=lambda pair: pair[1]) if usual and usual.past else []
    )
    targets = [agent.id for agent in stage.agents] + [PAST + run_id for run_id, _ in values if run_id]
    cursor = cursor_on(targets, viewing, critical.id)
    sheet.add(title_bar(snapshot, viewing, stage.name), *_figures(snapshot, stage, viewing))
    on_past = bool(cursor and cursor.startswith(PAST))
    tight = sheet.room < 12
    plot_rows = min(len(values), max(3, sheet.room - len(stage.agents) - 6, sheet.room // 4))
    plot_rows = (sheet.room - 1 if on_past else 0) if tight else plot_rows
    shown = range(0)
    if not (tight and on_past):
        room = sheet.room - 2 - 2 * (not tight) - (plot_rows + 2 if plot_rows else 0)
        focus = viewing.top if on_past else targets.index(cursor or critical.id)
        shown = window(len(stage.agents), min(focus, len(stage.agents) - 1), room, viewing.top)
        sheet.add(*[[]] * (not tight), heading("Agents", width, shown_of(shown, len(stage.agents))))
        *rows, axis = lanes(snapshot, stage, shown, details, viewing)
        for index, line in zip(shown, rows, strict=True):
            sheet.row(targets[index], cursor, line)
        sheet.add([(" ", ""), *axis], *[legend(width)] * (not tight))
    if usual and plot_rows:
        focus = next(
            i for i, (run_id, _) in enumerate(values) if (PAST + run_id == cursor if on_past else not run_id)
        )
        plotted = window(len(values), focus, plot_rows, focus - plot_rows // 2)
        bounds = [
            f"{name} {rough(value)}" for name, value in (("p50", usual.p50_s), ("p90", usual.p90_s)) if value
        ]
        note = " · ".join(filter(None, [*bounds, shown_of(plotted, len(values)) * (width >= 60)]))
        sheet.add(*[[]] * (not tight), heading(f"Among {counted(len(usual.past), 'past run')}", width, note))
        for run_id, value in values[plotted.start : plotted.stop]:
            line = _plot_row(past.get(run_id), run_id, value, values[-1][1], viewing)
            if run_id:
                sheet.row(PAST + run_id, cursor, line)
            else:
                sheet.add([(" ", ""), *line])
    page = sheet.page(targets, cursor, shown.start)
    return page._replace(agents=tuple(agent.id for agent in stage.agents[shown.start : shown.stop]))


def _figures(snapshot: Snapshot, stage: Stage, viewing: Viewing) -> list[Line]:
    clocks, most = stage.clocks, 2 if viewing.height >= 20 else 1
    figures = [figure("working", "?" if clocks.recorded else span(clocks.working_s), "bold")]
    figures += [figure("wall", span(clocks.wall_s)), figure("agent", span(clocks.agent_s))]
    figures += [figure("redone, and not set against history", span(clocks.redone_s))] * (clocks.redone_s >= 1)
    lines = flowed(figures, "   ", viewing.width, most)
    if len(stage.rounds) > 1:
        rounds = " · ".join(
            f"{number}: {span(visit.working_s)}" for number, visit in enumerate(stage.rounds, 1)
        )
        lines += wrapped([("rounds  ", "dim"), (rounds, "")], viewing.width, most)
    alerts = [alert for alert in snapshot.alerts if alert.stage == stage.name][: viewing.height // 20 + 1]
    return lines + [
        line for alert in alerts for line in wrapped([(alert.message, "warn")], viewing.width, most)
    ]


def _plot_row(run: RunSummary | None, run_id: str, value: float, most: float, viewing: Viewing) -> Line:
    wide = viewing.width >= 76
    title = (
        f"{written(run.start, '%b %d', viewing.utc)} {run.name if wide else ''}"
        if run
        else run_id or "this run"
    )
    name, style = (26 if wide else 9), "dim" if run_id else "accent bold"
    drawn = bar(value / max(most, 0.001), min(80, viewing.width - name - 13))
    return [
        (f"  {left(title, name)}", style),
        (right(rough(value), 7) + "  ", style),
        (drawn, "faint" if run_id else "accent"),
    ]
