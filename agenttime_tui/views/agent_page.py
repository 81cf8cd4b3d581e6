"""One agent: its figures, where its time went, and its calls by tool name and duration alone."""

from collections.abc import Sequence

from agenttime_tui.alerts.alert import doing
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, span
from agenttime_tui.timing.calls import Call, Detail
from agenttime_tui.timing.model import Agent
from agenttime_tui.views import timeline
from agenttime_tui.views.formats import clock, compact
from agenttime_tui.views.lines import Line, bar, cells, figure, flowed, left, right, wrapped
from agenttime_tui.views.page import Page, Sheet, Viewing, beside, heading, title_bar
from agenttime_tui.views.panels import agent_sign

_USES = {"model": "model", "human": "waiting for you", "limit": "limit", "idle": "waiting"}
_OUTCOMES = {
    "ok": ("", ""),
    "failed": ("✗ failed", "bad"),
    "refused": ("✗ refused", "warn"),
    "open": ("● running", "accent"),
    "cut": ("■ cut off", "warn"),
}


def agent_page(snapshot: Snapshot, agent: Agent, detail: Detail, viewing: Viewing) -> Page:
    sheet, width, now = Sheet(viewing), viewing.width, snapshot.run.now
    sheet.add(title_bar(snapshot, viewing, agent.stage, agent.name))
    sign, colour = agent_sign(agent)
    attempt = f" · attempt {agent.attempt}" if agent.attempt > 1 or agent.replaced else ""
    times = f" · from {clock(agent.start, now, viewing.utc, True)}"
    times += "" if agent.in_flight else f" to {clock(agent.end, agent.start, viewing.utc, True)}"
    sheet.add(*wrapped([(f"{sign} {doing(agent, now)}", colour), (attempt + times, "dim")], width, 2))
    if agent.recorded:
        sheet.add(
            *wrapped(
                [(f"Its transcript is gone. The record gives it {span(agent.work_s)}.", "dim")], width, 3
            )
        )
        return sheet.page()
    tokens = agent.tokens
    parts = (("in", tokens.input), ("out", tokens.output), ("cache writes", tokens.cache_write))
    usage = f" ({', '.join(f'{compact(number)} {name}' for name, number in parts)})"
    work = [figure("working", span(agent.work_s)), figure("steps", f"{agent.steps:,}")]
    model = figure("model", f"{agent.model or '?'} {agent.effort}".strip())
    spent = figure("tokens", compact(tokens.total) + usage * (width >= 100))
    sheet.add(
        *flowed([*work, figure("failed calls", str(agent.failed_steps)), model, spent], "   ", width, 4)
    )
    # Only the file's name: the screen gets pasted, and the path would show the home folder.
    name = detail.transcript.replace("\\", "/").rpartition("/")[2]
    hint = "  y copies its path" if name and viewing.cursor is not None else ""
    sheet.add([(" transcript ", "dim"), (name or "no longer on disk", "" if name else "dim"), (hint, "dim")])
    axis = timeline.axis_over(agent.start, now if agent.in_flight else agent.end, width - 2, viewing)
    sheet.add([], [(" ", ""), *timeline.lane(axis, agent, detail.slices)])
    sheet.add([(" ", ""), *timeline.axis_labels(axis, viewing.utc)], [])
    across = 3 if width >= 130 else 2 if width >= 76 else 1
    each = width // across
    uses = _time_by_use(detail, each)
    rows = max(5, min(40, sheet.room - 1 - (len(uses) + 1) * (across == 2))) if across > 1 else 8
    slowest = sorted(detail.calls, key=lambda call: call.start - call.end)[:rows]
    lists = [
        _calls("Slowest calls", slowest, each, viewing),
        _calls("Recent calls", detail.calls[: -rows - 1 : -1], each, viewing),
    ]
    if across == 3:
        sheet.add(*beside([uses, *lists], [each] * 3))
    elif across == 2:
        sheet.add(*_time_by_use(detail, width), [], *beside(lists, [each] * 2))
    else:
        sheet.add(*uses, [], *lists[0], [], *lists[1])
    return sheet.scrolled(1)._replace(agents=(agent.id,))


def _time_by_use(detail: Detail, width: int) -> list[Line]:
    seconds: dict[tuple[str, str], float] = {}
    counts: dict[str, int] = {}
    for start, end, what in detail.slices:
        if what != "tool":
            key = (_USES[what], timeline.LANE_SIGNS[what][1])
            seconds[key] = seconds.get(key, 0.0) + end - start
    for call in detail.calls:
        seconds[call.tool, "tool"] = seconds.get((call.tool, "tool"), 0.0) + call.end - call.start
        counts[call.tool] = counts.get(call.tool, 0) + 1
    ranked = sorted(seconds.items(), key=lambda item: -item[1])[:8]
    name = min(max((cells(use) for (use, _), _ in ranked), default=0), width // 3)
    lines = [heading("Time by tool", width)]
    for (use, colour), took in ranked:
        calls = counted(counts[use], "call") if colour == "tool" else ""
        drawn = bar(took / max(ranked[0][1], 0.001), width - name - 24)
        lines.append(
            [
                (f" {left(use, name)}{right(span(took), 8)}", ""),
                (right(calls, 11) + "  ", "dim"),
                (drawn, colour),
            ]
        )
    return lines


def _calls(title: str, calls: Sequence[Call], width: int, viewing: Viewing) -> list[Line]:
    name = min(max((cells(call.tool) for call in calls), default=0), max(6, width - 30))
    lines = [heading(title, width)]
    for call in calls:
        took = call.end - call.start
        length = f"{took:.1f}s" if took < 10 else span(took)
        when = clock(call.start, call.start, viewing.utc, seconds=True)
        lines.append(
            [
                (f" {when}  ", "dim"),
                (f"{left(call.tool, name)}{right(length, 8)} ", ""),
                _OUTCOMES[call.outcome],
            ]
        )
    return lines if calls else [*lines, [(" none", "dim")]]
