"""The run page's table: each stage's clocks, and its bar against history."""

from functools import lru_cache
from typing import NamedTuple

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import StageOutlook
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import Stage
from agenttime_tui.views.formats import compact
from agenttime_tui.views.lines import Line, Piece, cells, left, right, runs_of

_P50_AT, _P90_AT = 0.42, 0.74  # of a bar's width, so that the marks of all stages line up


class Columns(NamedTuple):
    """Widths; a column that does not fit has none."""

    name: int
    agents: int
    clocks: int  # of wall and of agent time
    bar: int
    bounds: int
    more: int  # of the figures that only a wide screen has room for


def columns_for(snapshot: Snapshot, width: int) -> Columns:
    run = snapshot.run
    names = [*(name_of(stage) for stage in run.stages), *run.to_come, "Stage"]
    name = min(max(map(cells, names)), max(9, width // 5)) + 1 + (width >= 90)
    agents = max(7, *(len(_agents(stage)) for stage in run.stages)) + 1 if width >= 56 else 0
    clocks = 8 if width >= 90 else 7 if width >= 76 else 0
    bounds = 7 if snapshot.outlook.stages else 0
    more = 8 if width >= 130 else 0
    spare = width - 4 - name - agents - 2 * clocks - 8 - 2 * bounds - 3 * more
    bar = min(110, spare - 3) if spare >= 11 and bounds else 0
    return Columns(
        name if bar else max(5, min(max(map(cells, names)) + 1, name + spare)),
        agents,
        clocks,
        bar,
        bounds,
        more,
    )


def header(columns: Columns, by: str) -> Line:
    figures = right("Wall", columns.clocks) + right("Working", 8) + right("Agent", columns.clocks)
    more = "".join(right(title, columns.more) for title in ("Steps", "Tokens", "Redone"))
    history = (
        f"   {left('against history' if columns.bar > 14 else 'history', columns.bar)}" if columns.bar else ""
    )
    names = f"   {left(by.capitalize(), columns.name)}{left('Agents', columns.agents)}"
    return [
        (
            names + figures + more + history + right("p50", columns.bounds) + right("p90", columns.bounds),
            "dim",
        )
    ]


def name_of(stage: Stage) -> str:
    return f"{stage.name} ×{len(stage.rounds)}" if len(stage.rounds) > 1 else stage.name


def sign_of(snapshot: Snapshot, stage: Stage) -> Piece:
    usual, clocks = snapshot.outlook.stages.get(stage.name), stage.clocks
    troubled = {
        alert.stage for alert in snapshot.alerts if alert.severity >= LOOK and alert.kind != "agent_lost"
    }
    if clocks.in_flight and snapshot.run.state == "limited":
        return "‖", "warn"
    if (usual and usual.outlier) or (clocks.in_flight and stage.name in troubled):
        return "▲", "warn"
    if clocks.in_flight:
        return "●", "accent"
    return ("✗", "bad") if clocks.lost > clocks.replaced else ("✓", "good")


def started_row(snapshot: Snapshot, stage: Stage, columns: Columns) -> Line:
    clocks, usual = stage.clocks, snapshot.outlook.stages.get(stage.name)
    sign, colour = sign_of(snapshot, stage)
    weight = "bold" if clocks.in_flight else ""
    more = ["?"] * 2 if clocks.recorded else [f"{clocks.steps:,}", compact(clocks.tokens.total)]
    more.append(rough(clocks.redone_s) if clocks.redone_s >= 1 else "")
    return [
        (f"{sign} ", colour),
        (left(name_of(stage), columns.name - 1) + " ", weight),
        (left(_agents(stage), columns.agents), "bad" if clocks.lost > clocks.replaced else "dim"),
        (right(span(clocks.wall_s), columns.clocks), "dim"),
        (right("?" if clocks.recorded else span(clocks.working_s), 8), weight),
        (right(span(clocks.agent_s), columns.clocks), "dim"),
        ("".join(right(figure, columns.more) for figure in more), "dim"),
        *_history(None if clocks.recorded else usual, colour, columns, "only waits" if stage.waits else ""),
    ]


def coming_row(snapshot: Snapshot, title: str, columns: Columns) -> Line:
    usual = snapshot.outlook.stages.get(title)
    chance = usual.chance if usual and usual.chance is not None else 1.0
    odds = "" if chance >= 0.95 else "likely" if chance >= 0.5 else "unlikely"
    blank = columns.agents + 2 * columns.clocks + 8 + 3 * columns.more
    words = left(title, columns.name - 1) + " " + left(odds if snapshot.run.live else "not run", blank)
    return [(f"· {words}", "dim"), *_history(usual, "", columns, "")]


def _agents(stage: Stage) -> str:
    clocks = stage.clocks
    count = f"{clocks.in_flight} of {clocks.agents} on" if clocks.in_flight else str(clocks.agents)
    return f"{count}, {clocks.lost} lost" if clocks.lost else count


def _history(usual: StageOutlook | None, colour: str, columns: Columns, note: str) -> Line:
    gutter: Line = [("   ", "")] if columns.bar else []
    if not usual or usual.p50_s is None:
        return [*gutter, (left(note or ("no history" if usual else ""), columns.bar), "dim")]
    p90 = rough(usual.p90_s) if usual.p90_s is not None else counted(len(usual.past), "run")
    bounds = right(rough(usual.p50_s), columns.bounds) + right(p90, columns.bounds)
    return [*gutter, *history_bar(usual, colour, columns.bar), (bounds, "dim")]


def history_bar(usual: StageOutlook, colour: str, width: int) -> Line:
    """Thick as far as the stage has come, with a mark at its p50 and, given enough runs, at its p90."""
    p50, spent = max(usual.p50_s or 0.0, 0.001), usual.spent_s
    p90 = max(usual.p90_s or 2 * p50, p50 + 0.001)
    if spent <= p50:
        reached = _P50_AT * spent / p50
    elif spent <= p90:
        reached = _P50_AT + (_P90_AT - _P50_AT) * (spent - p50) / (p90 - p50)
    else:
        reached = _P90_AT + (1 - _P90_AT) * min(1.0, (spent - p90) / p90)
    middle, end = int(_P50_AT * width), int((_P90_AT if usual.p90_s else _P50_AT) * width)
    filled = min(width, int(reached * width) + (spent > p50 or 0 < reached * width < 1))
    filled = min(filled, end) if usual.p90_s and spent <= p90 else filled
    return _bar(width, filled, middle, end, colour)


@lru_cache(maxsize=128)
def _bar(width: int, filled: int, middle: int, end: int, colour: str) -> Line:
    signs: list[Piece] = []
    for index in range(width):
        thick, thin = ("┿", "┼") if index == middle else ("╋", "┨") if index == end else ("━", "─")
        thin = "┤" if index == end == middle else thin
        signs.append((thick, colour) if index < filled else (thin if index <= end else " ", "faint"))
    return runs_of(signs)
