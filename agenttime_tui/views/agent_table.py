"""All of a run's agents as a table that sorts and filters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, span
from agenttime_tui.timing.model import Agent
from agenttime_tui.timing.prices import Cost, total_cost
from agenttime_tui.views.agent_lane import LANE_SIGNS
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import Content, Listing, Viewing, aside, message
from agenttime_tui.views.formats import clock, compact
from agenttime_tui.views.in_flight import state_cell
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, cells, figure, flowed, left
from agenttime_tui.views.money import cost_text
from agenttime_tui.views.signs import agent_sign


class _Row(NamedTuple):
    agent: Agent
    age_s: float  # from its start to its end, or to now
    model_s: float
    tool_s: float
    cost: Cost
    words: str  # that the filter looks in


class _Order(NamedTuple):
    column: str  # its title
    key: Callable[[_Row], Any]
    most_first: bool = True


ORDERS = {  # in the order of the columns, from the one that sorts at first
    "age": _Order("Age", lambda row: row.age_s),
    "steps": _Order("Steps", lambda row: row.agent.steps),
    "model": _Order("Model and effort", lambda row: (row.agent.model, row.agent.effort), most_first=False),
    "tokens": _Order("Tokens", lambda row: row.agent.tokens.total),
    "cost": _Order("Cost", lambda row: row.cost.priced_usd),
    "model time": _Order("Model", lambda row: row.model_s),
    "tool time": _Order("Tools", lambda row: row.tool_s),
    "name": _Order("Agent", lambda row: row.agent.name.casefold(), most_first=False),
    "stage": _Order("Stage", lambda row: row.agent.stage.casefold(), most_first=False),
    "state": _Order("State", lambda row: (row.agent.in_flight, row.agent.lost, row.agent.activity)),
    "start": _Order("Started", lambda row: row.agent.start),
}


def order_under(title: str) -> str | None:
    """The order of the column with this title."""
    return next((name for name, order in ORDERS.items() if order.column == title.strip(" ↓↑")), None)


class AgentRows:
    """Kept from one frame to the next, so that an agent that has ended is priced once."""

    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}

    def of(self, snapshot: Snapshot) -> list[_Row]:
        before, self._rows = self._rows, {}
        for agent in snapshot.run.agents:
            row = before.get(agent.id)
            self._rows[agent.id] = row if row and row.agent is agent else _row(agent, snapshot)
        return list(self._rows.values())


def _row(agent: Agent, snapshot: Snapshot) -> _Row:
    now, tool_s = snapshot.run.now, agent.tool_s
    if agent.activity == "tool":  # the call that it is in has no line yet
        tool_s += now - agent.last_line
    tool_s = min(tool_s, agent.work_s)
    states: list[str] = [agent.activity]
    if agent.in_flight:
        states.append("running")
    if agent.lost:
        states.append("lost")
    if agent.stalled:
        states.append("stalled")
    return _Row(
        agent=agent,
        age_s=(now if agent.in_flight else agent.end) - agent.start,
        model_s=agent.work_s - tool_s,
        tool_s=tool_s,
        cost=snapshot.prices.cost_of(agent),
        words=" ".join([agent.name, agent.stage, agent.model, agent.effort, *states]).casefold(),
    )


def agent_table(snapshot: Snapshot, kept: AgentRows, listing: Listing, viewing: Viewing) -> Content:
    every, order = kept.of(snapshot), ORDERS[listing.order]
    descending = order.most_first != listing.reverse
    matching = [row for row in every if listing.matches(row.words)] if listing.wanted else every
    rows = sorted(matching, key=order.key, reverse=descending)
    count = f"{len(rows):,}" if len(rows) < viewing.height else ""  # else the panel gives it
    notes = [aside(count, listing.filter_note, f"by {listing.order}")]
    if not rows:
        return message("Nothing matches." if every else "No agent started.")._replace(notes=notes)
    setups = [_setup(*own) for own in {(row.agent.model, row.agent.effort) for row in every}]
    if len(setups) == 1:  # its column may find no room
        notes.append(aside(*setups))
    columns = _columns(every, setups, snapshot.run.now, viewing)
    for column in columns:
        if column.title.strip() == order.column:
            column.title += "↓" if descending else "↑"
            column.width = max(column.width, cells(column.title))
            column.rank, column.title_style = 0, "accent bold"
    return table(columns, rows, viewing.width)._replace(
        keys=[row.agent.id for row in rows], notes=notes, bottom=_totals(rows, viewing.width - 2)
    )


def _columns(rows: Sequence[_Row], setups: Sequence[str], now: float, viewing: Viewing) -> list[Column[_Row]]:
    names = labels_of(tuple([row.agent.name for row in rows]))
    stages = labels_of(tuple({row.agent.stage: None for row in rows}))
    setup_width = max(map(cells, setups))
    first_start = clock(min(row.agent.start for row in rows), now, viewing.utc)

    def name(row: _Row, width: int) -> Line:
        agent = row.agent
        sign, colour = agent_sign(agent)
        attempt = f" #{agent.attempt}" if agent.attempt > 1 or agent.replaced else ""
        return [(f"{sign} ", colour), (names.padded(agent.name, width - 2, attempt), "")]

    def known(text: Callable[[_Row], str], style: str = "") -> Callable[[_Row], Piece]:
        """The record has only an agent's times."""
        return lambda row: ("?" if row.agent.recorded else text(row), style)

    widest = 2 + max(6, names.widest) + len(" #2")
    # What is the same for all agents gives way to what differs.
    return [
        Column("  Agent", name, min(widest, max(14, viewing.width // 4)), widest),
        Column(
            "Stage",
            lambda row, width: [(stages.padded(row.agent.stage, width), "dim")],
            min(16, max(5, stages.widest)),
            rank=9,
        ),
        Column("State", lambda row, width: state_cell(row.agent, now, width), 14, 32, rank=8),
        figures(
            "Started",
            lambda row: (clock(row.agent.start, now, viewing.utc), "dim"),
            max(7, len(first_start)),
            rank=10,
        ),
        figures("Age", lambda row: (span(row.age_s), ""), 6, rank=1),
        figures("Steps", known(lambda row: f"{row.agent.steps:,}"), 5, rank=2),
        words(
            "Model and effort",
            lambda row: (_setup(row.agent.model, row.agent.effort), "dim"),
            min(24, max(16, setup_width)),
            rank=6 if len(setups) == 1 else 3,
        ),
        figures("Tokens", known(lambda row: compact(row.agent.tokens.total)), 6, rank=5),
        figures("Cost", lambda row: (cost_text(row.cost), ""), 6, rank=1),
        figures("Model", known(lambda row: span(row.model_s), LANE_SIGNS["model"][1]), 6, rank=4),
        figures("Tools", known(lambda row: span(row.tool_s), LANE_SIGNS["tool"][1]), 6, rank=4),
        Column("", _split_bar(max(row.agent.work_s for row in rows)), 10, 50, rank=7),
    ]


def _setup(model: str, effort: str) -> str:
    return f"{model.removeprefix('claude-')} {effort}".strip()


def _split_bar(longest_s: float) -> Callable[[_Row, int], Line]:
    """As long as its work, and parted into model and tools with the signs of the lanes."""

    def bar(row: _Row, width: int) -> Line:
        if row.agent.recorded or not row.agent.work_s:
            return [(left("", width), "")]
        length = max(1, round(width * row.agent.work_s / longest_s))
        model = round(length * row.model_s / row.agent.work_s)
        (model_sign, model_colour), (tool_sign, tool_colour) = LANE_SIGNS["model"], LANE_SIGNS["tool"]
        return [
            (model_sign * model, model_colour),
            (left(tool_sign * (length - model), width - model), tool_colour),
        ]

    return bar


def _totals(rows: Sequence[_Row], width: int) -> Line:
    """Of the rows that pass the filter."""
    timed = [row for row in rows if not row.agent.recorded]
    parts = [
        figure("cost", cost_text(total_cost([row.cost for row in rows])), "text"),
        figure("model", span(sum(row.model_s for row in timed)), "text"),
        figure("tools", span(sum(row.tool_s for row in timed)), "text"),
        figure("tokens", compact(sum(row.agent.tokens.total for row in rows)), "text"),
        [(counted(sum(row.agent.steps for row in rows), "step"), "dim")],
    ]
    return flowed(parts, "   ", width, 1)[0]
