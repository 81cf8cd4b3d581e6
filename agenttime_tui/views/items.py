"""The Items panel: each item's rounds, latest verdict and time, those in trouble first."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import rough
from agenttime_tui.timing.items import Item, ItemState
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, cells, fitted
from agenttime_tui.views.money import Costing, about, cost_text, item_costs

_SIGNS: dict[ItemState, Piece] = {
    "given_up": ("✗", "bad"),
    "running": ("●", "accent"),
    "waiting": ("○", "dim"),
    "queued": ("·", "dim"),
    "done": ("✓", "good"),
}
_MOST_MARKS = 8


def items(snapshot: Snapshot, viewing: Viewing) -> Content:
    every = snapshot.outlook.items
    if not every:
        return NOTHING
    looping = {alert.subject for alert in snapshot.alerts if alert.kind == "not_converging"}
    order = list(_SIGNS)
    rows = sorted(every, key=lambda item: (item.name not in looping, order.index(item.state)))
    labels = labels_of(tuple(item.name for item in every))

    def name(item: Item, width: int) -> Line:
        sign, colour = ("▲", "warn") if item.name in looping else _SIGNS[item.state]
        return [
            (f"{sign} ", colour),
            (labels.padded(item.name, width - 2), "dim" if item.state == "queued" else ""),
        ]

    widest = 2 + max(4, labels.widest)
    columns = [
        Column("  Item", name, min(widest, max(10, viewing.width // 3)), widest),
        Column("Rounds", _marks, max(6, min(_MOST_MARKS, max(item.rounds for item in every)))),
        figures(
            "Time",
            lambda item: (rough(round(item.agent_s / 60) * 60 or item.agent_s) if item.agents else "", ""),
            5,
        ),
        words("Now", _standing, min(12, max(cells(_standing(item)[0]) for item in every)), 24, rank=1),
    ]
    if any(item.verdict for item in every):
        verdict_width = min(16, max(7, *(cells(item.verdict) for item in every)))
        columns.append(words("Verdict", lambda item: (item.verdict, "dim"), verdict_width, rank=2))
    costs = item_costs(snapshot)
    columns.insert(3, figures("Cost", lambda item: (_cost(item, costs[item.name]), "dim"), 6, rank=2))
    done = sum(item.state == "done" for item in every)
    return table(columns, rows, viewing.width)._replace(
        keys=[item.agents[-1] if item.agents else "" for item in rows],
        notes=[aside(f"{done} done")],
    )


def _cost(item: Item, costing: Costing) -> str:
    """So far or, while it is queued, what is expected."""
    if item.agents:
        return cost_text(costing.so_far)
    return about(costing.expected_usd) if costing.expected_usd else ""


def _marks(item: Item, width: int) -> Line:
    """□ for a round that did not pass, ■ for the one that ended it, and ▪ for one under way."""
    last: Piece = ("▪", "accent")
    if item.state == "done":
        last = ("■", "good")
    elif item.failed_rounds >= item.rounds:
        last = ("□", "warn")
    if item.rounds > width:
        return fitted([(f"□×{item.rounds - 1} ", "warn"), last], width)
    return fitted([("□" * (item.rounds - 1), "warn"), last] if item.rounds else [], width)


def _standing(item: Item) -> Piece:
    if item.state == "running":
        return item.stage, ""
    if item.state == "given_up":
        return "given up", "bad"
    if item.state == "done":
        return "passed" if item.passed else "done", "dim"
    return "queued", "dim"
