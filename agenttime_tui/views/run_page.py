"""The main screen: is the run healthy, if not why, and when will it end."""

from collections.abc import Mapping

from agenttime_tui.alerts.alert import ACT, LOOK
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views import lanes, panels, stage_table, timeline, wording
from agenttime_tui.views.formats import compact
from agenttime_tui.views.lines import Line, figure, flowed, left, plain, spread, wrapped
from agenttime_tui.views.page import (
    UNBOUNDED,
    Page,
    Sheet,
    Viewing,
    beside,
    cursor_on,
    shown_of,
    title_bar,
    window,
)

_SIDE_BY_SIDE = 130
_ROOM_FOR_LANES = 20  # spare lines, from which the stage under the cursor is opened in place
_PICTURE_PANEL = 9  # lines, on a page that is sized to its content


def run_page(
    snapshot: Snapshot, past: Mapping[str, RunSummary], details: Mapping[str, Detail], viewing: Viewing
) -> Page:
    run, sheet = snapshot.run, Sheet(viewing)
    sheet.add(title_bar(snapshot, viewing), *_alerts(snapshot, viewing), *_finish(snapshot, viewing))
    sheet.add(*_clocks(snapshot, viewing.width))
    for warning in filter(None, [wording.skipped_note(snapshot), *snapshot.warnings[:2]]):
        sheet.add([(f" {warning}", "warn")])
    targets = [stage.name for stage in run.stages]
    current = wording.current_stage(run).name
    cursor = cursor_on(targets, viewing, current)
    columns = stage_table.columns_for(snapshot, viewing.width)
    count = len(targets) + len(run.to_come)
    sheet.add(*[[]] * (sheet.room > count + 1 or sheet.room > 8))
    below = 0 if sheet.room < 14 or count + 1 <= sheet.room < count + 8 else max(7, sheet.room // 3)
    rows = sheet.room - 1 - (below if count + 8 > sheet.room else 0)
    focus = targets.index(cursor or current)
    # The stages to come take no cursor, so they come into sight with the last that has started.
    shown = window(count, focus, rows, count if focus == len(targets) - 1 else viewing.top)
    sheet.add(stage_table.header(columns, snapshot.by))
    for index in shown:
        if index < len(targets):
            sheet.row(targets[index], cursor, stage_table.started_row(snapshot, run.stages[index], columns))
        else:
            sheet.add(
                [(" ", ""), *stage_table.coming_row(snapshot, run.to_come[index - len(targets)], columns)]
            )
    if len(shown) < count and sheet.room > 0:
        sheet.add([(f"   {shown_of(shown, count)}", "dim")])
    elif sheet.room >= 3:
        sheet.add([])
    sheet.add(*_timeline(snapshot, viewing, columns.name, shown, sheet.room))
    sheet.add(*[[]] * (sheet.room >= 6))
    agents: tuple[str, ...] = ()
    if viewing.height != UNBOUNDED and sheet.room >= _ROOM_FOR_LANES:
        agents = lanes.preview(sheet, snapshot, run.stages[focus], details, sheet.room // 2)
    sheet.add(*_panels(snapshot, past, viewing, sheet.room))
    return sheet.page(targets, cursor, shown.start)._replace(agents=agents)


def _alerts(snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    run, width = snapshot.run, viewing.width
    pressing = [alert for alert in snapshot.alerts if alert.severity >= LOOK or viewing.alert]
    lines = [] if pressing and run.live else wrapped([(wording.headline(snapshot), "")], width, 2)
    first = (viewing.alert - 1) % len(pressing) if pressing and viewing.alert else 0
    shown = (pressing[first:] + pressing[:first])[: 1 if viewing.height < 30 else 3]
    for alert in shown:
        message = f"{wording.with_reset_time(alert, run.now, viewing.utc)} "
        line: Line = [(message, "bad" if alert.severity == ACT else "warn" if alert.severity else "")]
        if viewing.height >= 16:
            copy = (
                " Press r to copy how."
                if viewing.cursor is not None and "resume" in alert.advice.lower()
                else ""
            )
            line.append((alert.advice + copy, "dim"))
        if alert is shown[-1] and len(pressing) > len(shown):
            line.append((f" (+{len(pressing) - len(shown)} more)", "dim"))
        lines += wrapped(line, width, 2 if width >= 60 else 3)
    return lines


def _finish(snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    finish = wording.finish_time(snapshot, viewing.utc, with_zone=viewing.cursor is None)
    line: Line = [(finish, "bold" if snapshot.outlook.finish else "dim")]
    if viewing.width < 60:
        return wrapped(line, viewing.width, 2) if finish else []
    basis: list[Line] = [[(part, "dim")] for part in wording.finish_basis(snapshot)]
    return flowed([line, *basis], " · ", viewing.width, 2 if viewing.height >= 22 else 1) if finish else []


def _clocks(snapshot: Snapshot, width: int) -> list[Line]:
    run, clocks = snapshot.run, snapshot.run.clocks
    figures = [figure("elapsed", span(run.elapsed_s))]
    figures += [figure("working", "?" if clocks.recorded else span(clocks.working_s))]
    figures += [figure("agent", span(clocks.agent_s))]
    figures += [figure("lost to limits", span(run.limit_s), "warn")] * (run.limit_s >= 1)
    if clocks.recorded:
        figures.append(figure("times from", "the record"))
    else:
        figures.append(figure("tokens", compact(clocks.tokens.total)))
        if width >= _SIDE_BY_SIDE:
            figures += [
                figure("cache reads", compact(clocks.tokens.cache_read)),
                figure(run.model, run.effort),
            ]
    return flowed(figures, "   ", width, 1)


def _timeline(snapshot: Snapshot, viewing: Viewing, name: int, shown: range, room: int) -> list[Line]:
    run, finish = snapshot.run, snapshot.outlook.finish
    if room < 2:
        return []
    end = max(run.end, min(finish.p50_at, run.start + 4 * run.elapsed_s) if finish else 0.0)
    axis = timeline.axis_over(run.start, end, viewing.width - name - 4 - 2 * run.live, viewing)
    axis = axis._replace(width=axis.width + run.live)
    stages, current = run.stages[shown.start : shown.stop], wording.current_stage(run)
    if room >= len(stages) + 5 or len(stages) == 1:
        rows = [
            (stage.name, stage.agents, stage_table.sign_of(snapshot, stage)[1], stage is current)
            for stage in stages
        ]
    else:
        rows = [("all", tuple(run.agents), "accent", True)]
    lines: list[Line] = []
    for title, agents, colour, leads in rows:
        row = timeline.load_row(axis, agents, run, colour, finish.p50_at if finish and leads else None)
        lines.append([(f"   {left(title, name - 1)} ", "dim"), *row])
    zoom = f"×{viewing.zoom:g}" if viewing.zoom > 1 else ""
    labels: Line = [(f"   {left(zoom, name)}", "accent"), *timeline.axis_labels(axis, viewing.utc)]
    legend: Line = [("░", "warn"), (" limit  ", "dim")] if any("░" in plain(line) for line in lines) else []
    legend += [("┄ to the finish ", "dim")] if any("┄" in plain(line) for line in lines) else []
    return [*lines, labels, *[spread([], legend, viewing.width)] * (bool(legend) and room > len(lines) + 9)]


def _panels(snapshot: Snapshot, past: Mapping[str, RunSummary], viewing: Viewing, room: int) -> list[Line]:
    width = viewing.width
    picture = viewing.height == UNBOUNDED
    if width >= _SIDE_BY_SIDE:
        room, half = _PICTURE_PANEL if picture else room, width // 2
        first = panels.flight_panel(snapshot, half, room)
        first += [[]] * bool(first) + panels.similar_panel(
            snapshot, past, viewing, half, room - len(first) - 1
        )
        log = panels.log_panel(snapshot, viewing, width - half * bool(first), room)
        return beside([first[:room], log], [half, width - half]) if first else log
    flight_room = 0 if room < 6 or viewing.away_since else _PICTURE_PANEL if picture else room // 2
    lines = panels.flight_panel(snapshot, width, flight_room)
    lines += [[]] * (bool(lines) and room - len(lines) > 5)
    log = panels.log_panel(snapshot, viewing, width, _PICTURE_PANEL if picture else room - len(lines))
    lines += log or ([] if lines else panels.flight_panel(snapshot, width, room))
    similar = [] if picture else panels.similar_panel(snapshot, past, viewing, width, room - len(lines) - 1)
    return lines + [[]] * bool(similar and log) + similar


def empty_page(looked_in: str, busy: bool, viewing: Viewing) -> Page:
    sheet = Sheet(viewing)
    sheet.add([(" agenttime", "bold")], [])
    if busy:
        sheet.add([(" Reading the logs…", "")])
        return sheet.page()
    paragraphs: list[Line] = [
        [("No workflow runs yet. Looked in ", ""), (looked_in, "accent")],
        [("A run appears here as soon as it starts. For logs elsewhere, give --logs DIR.", "dim")],
        [("To see the screen at work: ", ""), ("agenttime demo", "accent bold")],
    ]
    for paragraph in paragraphs:
        sheet.add(*wrapped(paragraph, viewing.width, 4), [])
    return sheet.page()
