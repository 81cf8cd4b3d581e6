"""An agent's screen: its figures, where its time went, and its calls by tool name and duration alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.alerts.alert import doing
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, span
from agenttime_tui.timing.calls import Call, CallOutcome, Detail, Use
from agenttime_tui.timing.model import Agent
from agenttime_tui.views.agent_lane import LANE_SIGNS, lane, lane_legend
from agenttime_tui.views.axis import axis_border, axis_over
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing, of_lines
from agenttime_tui.views.formats import clock, compact, written
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, bar, figure, flowed, wrapped
from agenttime_tui.views.money import agent_cost
from agenttime_tui.views.signs import agent_sign
from agenttime_tui.views.title_bar import title_bar

_USES: dict[Use, str] = {"model": "model", "human": "waiting for you", "limit": "limit", "idle": "waiting"}
_OUTCOMES: dict[CallOutcome, Piece] = {
    "ok": ("", ""),
    "failed": ("✗ failed", "bad"),
    "refused": ("✗ refused", "warn"),
    "open": ("● running", "accent"),
    "cut": ("■ cut off", "warn"),
}


class _Share(NamedTuple):
    name: str
    seconds: float
    calls: str
    colour: str


def agent_heading(snapshot: Snapshot, agent: Agent, detail: Detail, viewing: Viewing) -> list[Line]:
    title = title_bar(snapshot, viewing, agent.stage, agent.name, among=[a.name for a in snapshot.run.agents])
    lines = [title, *_state(agent, snapshot.run.now, viewing)]
    if agent.recorded:
        gone = f"Its transcript is gone. The record gives it {span(agent.work_s)}."
        return lines + wrapped([(gone, "dim")], viewing.width, 3)
    return [*lines, *_figures(snapshot, agent, viewing), _transcript(detail.transcript)]


def _state(agent: Agent, now: float, viewing: Viewing) -> list[Line]:
    sign, colour = agent_sign(agent)
    times = f"from {clock(agent.start, now, viewing.utc, seconds=True)}"
    if not agent.in_flight:
        times += f" to {clock(agent.end, agent.start, viewing.utc, seconds=True)}"
    if agent.attempt > 1 or agent.replaced:
        times = f"attempt {agent.attempt} · {times}"
    line: Line = [(f"{sign} {doing(agent, now)}", colour), (f" · {times}", "dim")]
    return wrapped(line, viewing.width, 1 if viewing.screen == "tiny" else 2)


def _figures(snapshot: Snapshot, agent: Agent, viewing: Viewing) -> list[Line]:
    tokens = agent.tokens
    spent = compact(tokens.total)
    if viewing.width >= 98:
        parts = (("in", tokens.input), ("out", tokens.output), ("cache writes", tokens.cache_write))
        spent += f" ({', '.join(f'{compact(number)} {name}' for name, number in parts)})"
    every = [
        figure("working", span(agent.work_s), "bold"),
        figure("steps", f"{agent.steps:,}"),
        figure("failed calls", str(agent.failed_steps)),
        figure("tokens", spent),
        figure("model", f"{agent.model or '?'} {agent.effort}".strip()),
        agent_cost(snapshot, agent).figure(),
    ]
    return flowed(every, "   ", viewing.width, 3)


def _transcript(path: str) -> Line:
    """Only the file's name: the screen gets pasted, and the path would show the home folder."""
    if not path:
        return [("transcript no longer on disk", "dim")]
    return figure("transcript", path.replace("\\", "/").rpartition("/")[2])


def agent_timeline(agent: Agent, now: float, detail: Detail, viewing: Viewing) -> Content:
    if agent.recorded:
        return NOTHING
    axis = axis_over(agent.start, now if agent.in_flight else agent.end, viewing.width, viewing)
    return of_lines([lane(axis, agent, detail.slices)])._replace(
        notes=lane_legend(), bottom=axis_border(axis, 0, viewing)
    )


def time_by_tool(detail: Detail, viewing: Viewing) -> Content:
    uses = sorted(_uses(detail), key=lambda use: -use.seconds)
    if not uses:
        return NOTHING
    longest = max(uses[0].seconds, 0.001)
    columns: list[Column[_Share]] = [
        _name_column([use.name for use in uses], viewing.width // 3),
        figures("", lambda use: (span(use.seconds), ""), 6),
        figures("", lambda use: (use.calls, "dim"), max(len(use.calls) for use in uses), rank=1),
        Column("", lambda use, width: bar(use.seconds / longest, width, use.colour), 4, viewing.width),
    ]
    return table(columns, uses, viewing.width)


def _name_column(names: list[str], most: int) -> Column[_Share]:
    labels = labels_of(tuple(sorted(names)))
    return Column("", lambda use, width: [(labels.padded(use.name, width), "")], min(labels.widest, most))


def _uses(detail: Detail) -> list[_Share]:
    outside: dict[Use, float] = defaultdict(float)
    for piece in detail.slices:
        if piece.what != "tool":
            outside[piece.what] += piece.end - piece.start
    inside: dict[str, float] = defaultdict(float)
    for call in detail.calls:
        inside[call.tool] += 0.0 if call.waited else call.end - call.start  # a wait is counted as one
    counts = Counter(call.tool for call in detail.calls)
    uses = [_Share(_USES[what], seconds, "", LANE_SIGNS[what][1]) for what, seconds in outside.items()]
    return uses + [_Share(tool, took, counted(counts[tool], "call"), "tool") for tool, took in inside.items()]


def slowest_calls(detail: Detail, viewing: Viewing) -> Content:
    return _calls(sorted(detail.calls, key=lambda call: call.start - call.end), viewing)


def recent_calls(detail: Detail, viewing: Viewing) -> Content:
    return _calls(detail.calls[::-1], viewing)


def _calls(calls: Sequence[Call], viewing: Viewing) -> Content:
    labels = labels_of(tuple(sorted({call.tool for call in calls})))

    longest = max([0.001, *(call.end - call.start for call in calls)])

    def drawn(call: Call, width: int) -> Line:
        return bar((call.end - call.start) / longest, width, "faint")

    def took(call: Call) -> Piece:
        seconds = call.end - call.start
        return f"{seconds:.1f}s" if seconds < 10 else span(seconds), ""

    columns: list[Column[Call]] = [
        words("", lambda call: (written(call.start, "%H:%M:%S", viewing.utc), "dim"), 8),
        Column(
            "",
            lambda call, width: [(labels.padded(call.tool, width), "")],
            min(8, labels.widest),
            labels.widest,
        ),
        figures("", took, 6),
        words("", lambda call: _OUTCOMES[call.outcome], 9),
        Column("", drawn, 8, viewing.width, rank=1),
    ]
    return table(columns, calls, viewing.width)
