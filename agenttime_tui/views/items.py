"""The Items panel: each item's rounds, latest verdict and time, those in trouble first."""

from collections.abc import Collection

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import rough
from agenttime_tui.timing.items import Item, ItemState
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, bar, cells, fitted
from agenttime_tui.views.money import Costing, about, cost_text, item_costs

_SIGNS: dict[ItemState, Piece] = {
    "given_up": ("✗", "bad"),
    "lost": ("✗", "bad"),
    "stopped": ("■", "warn"),
    "running": ("●", "accent"),
    "waiting": ("○", "dim"),
    "queued": ("·", "dim"),
    "skipped": ("·", "dim"),
    "done": ("✓", "good"),
}
_MOST_MARKS = 8
_ROWS_WANTED = 6  # it gets more only where no other panel needs them


def items(snapshot: Snapshot, viewing: Viewing) -> Content:
    """Where not all find room, those that are queued share one line."""
    every = snapshot.outlook.items
    if not every:
        return NOTHING
    looping = {alert.subject for alert in snapshot.alerts if alert.kind == "not_converging"}
    order = list(_SIGNS)
    rows = sorted(every, key=lambda item: (item.name not in looping, order.index(item.state), _place(item)))
    queued = [item for item in rows if item.state == "queued"]
    folded = queued if len(rows) >= viewing.height and len(queued) > 1 else []
    if folded:
        rows = [item for item in rows if item.state != "queued" or item is folded[0]]
    listing = table(_columns(snapshot, looping, viewing.width), rows, viewing.width)

    def row(index: int) -> Line:
        if folded and rows[index] is folded[0]:
            names = ", ".join(item.name for item in folded[: viewing.width])
            return fitted([(f"· {len(folded):,} queued: {names}", "dim")], viewing.width)
        return listing.row(index)

    wanted = len(every) if viewing.picture else min(len(every), _ROWS_WANTED)  # a picture cannot scroll
    return listing._replace(
        row=row,
        keys=[item.agents[-1] if item.agents else "" for item in rows],
        notes=[aside(f"{sum(item.state == 'done' for item in every):,} done")],
        stretch=(1 + wanted, 1 + len(every)),
    )


def _place(item: Item) -> float:
    """Of those that are done, the longest come first. The others hold still."""
    return -item.agent_s if item.state == "done" else 0.0


def _columns(snapshot: Snapshot, looping: Collection[str], table_width: int) -> list[Column[Item]]:
    every, costs = snapshot.outlook.items, item_costs(snapshot)
    labels = labels_of(tuple(item.name for item in every))
    longest_s = max(1.0, *(item.agent_s for item in every))

    def sign(item: Item) -> Piece:
        return ("▲", "warn") if item.name in looping else _SIGNS[item.state]

    def name(item: Item, width: int) -> Line:
        own, colour = sign(item)
        return [
            (f"{own} ", colour),
            (labels.padded(item.name, width - 2), "dim" if item.state == "queued" else ""),
        ]

    def time(item: Item) -> Piece:
        return rough(round(item.agent_s / 60) * 60 or item.agent_s) if item.agents else "", ""

    widest = 2 + max(4, labels.widest)
    columns = [
        Column("  Item", name, min(widest, max(10, table_width // 3)), widest),
        Column("Rounds", _marks, max(6, min(_MOST_MARKS, max(item.rounds for item in every)))),
        figures("Time", time, 5),
        Column("", lambda item, width: bar(item.agent_s / longest_s, width, sign(item)[1]), 8, 40, rank=4),
        figures("Cost", lambda item: (_cost(item, costs[item.name]), "dim"), 6, rank=2),
        words("Now", _standing, min(12, max(3, *(cells(_standing(item)[0]) for item in every))), rank=1),
    ]
    if verdict_width := max(cells(_open_verdict(item)) for item in every):
        columns.append(
            words(
                "Verdict", lambda item: (_open_verdict(item), "dim"), min(16, max(7, verdict_width)), rank=3
            )
        )
    return columns


def _open_verdict(item: Item) -> str:
    """That of an item that passed would only say so again."""
    return "" if item.state == "done" and item.passed else item.verdict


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
    elif item.failed_rounds >= item.rounds or item.state in ("lost", "skipped", "stopped"):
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
    return item.state, "bad" if item.state == "lost" else "dim"
