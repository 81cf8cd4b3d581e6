"""The Stages panel: each stage's clocks, and its bar against history."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import StageOutlook
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import Clocks, Stage
from agenttime_tui.views import wording
from agenttime_tui.views.answers import run_clocks
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import Content, Viewing, message
from agenttime_tui.views.formats import compact
from agenttime_tui.views.history_bar import history_bar
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, left
from agenttime_tui.views.money import about, cost_line, cost_text, stage_cost_left
from agenttime_tui.views.signs import stage_sign
from agenttime_tui.views.title_bar import NARROW

_BRIEF_BELOW = 46  # columns; then the sign alone says that a stage has agents at work
_BAR_RANK = 2
_SAME_WITHIN = 0.02  # a clock this near to the working time in every stage gets no column


class _Row(NamedTuple):
    name: str
    stage: Stage | None  # None while it is still to come
    usual: StageOutlook | None


def stage_table(snapshot: Snapshot, viewing: Viewing) -> Content:
    run, usuals = snapshot.run, snapshot.outlook.stages
    rows = [
        _Row(stage.name, stage, None if stage.clocks.recorded else usuals.get(stage.name))
        for stage in run.stages
    ]
    to_come, progress = run.to_come, snapshot.outlook.progress
    if progress and run.live and snapshot.by == "stage":  # the plan knows unlisted stages too
        to_come = tuple(own.name for own in progress.stages[len(run.stages) :])
    rows += [_Row(title, None, usuals.get(title)) for title in to_come]
    if not run.stages:
        return message("No agent started.")
    columns = [
        _name_column(snapshot, rows, viewing.width),
        _agents_column(snapshot, rows, viewing.width),
        *_clock_columns(run.stages),
        _cost_column(snapshot, rows),
        *_history_columns(snapshot, rows, viewing.width),
    ]
    # On a tiny screen the header gives its row to a stage, and only what reads without one stays.
    tiny = viewing.screen == "tiny"
    bare = tiny and len(rows) >= viewing.height and viewing.width < NARROW
    if bare:
        columns = [own for own in columns if own.rank <= _BAR_RANK and own.title not in ("p50", "p90")]
    keys = [row.name if row.stage else "" for row in rows]
    content = table(columns, rows, viewing.width)
    return content._replace(
        head=() if bare else content.head,
        keys=keys,
        start=keys.index(wording.current_stage(run).name),
        title="Labels" if snapshot.by == "label" else "",
        bottom=run_clocks(run, viewing.width - 2) if tiny else cost_line(snapshot, viewing.width - 2),
        stretch=(content.height, content.height),
    )


def _name_column(snapshot: Snapshot, rows: Sequence[_Row], table_width: int) -> Column[_Row]:
    labels = labels_of(tuple(row.name for row in rows))

    def rounds(stage: Stage) -> str:
        return f" ×{len(stage.rounds)}" if len(stage.rounds) > 1 and not snapshot.outlook.items else ""

    def cell(row: _Row, width: int) -> Line:
        if not row.stage:
            return [(f"· {labels.padded(row.name, width - 2)}", "dim")]
        sign, colour = stage_sign(snapshot, row.stage)
        name = labels.padded(row.name, width - 2, rounds(row.stage))
        return [(f"{sign} ", colour), (name, _weight(row.stage.clocks))]

    widest = 2 + max(5, labels.widest) + max(len(rounds(stage)) for stage in snapshot.run.stages)
    return Column(f"  {snapshot.by.capitalize()}", cell, min(widest, max(13, table_width // 4)), widest)


def _agents_column(snapshot: Snapshot, rows: Sequence[_Row], table_width: int) -> Column[_Row]:
    pieces = {row.name: _agents(snapshot, row, table_width < _BRIEF_BELOW) for row in rows}
    widest = max(len(text) for text, _ in pieces.values())
    return words("Agents", lambda row: pieces[row.name], max(len("Agents"), widest), rank=1)


def _agents(snapshot: Snapshot, row: _Row, brief: bool) -> Piece:
    """With a plan: done of all, and how many are at work."""
    run, progress = snapshot.run, snapshot.outlook.progress
    own = progress.of(row.name) if progress and run.live and snapshot.by == "stage" else None
    if own and own.queued is None:
        own = None
    if not row.stage:
        if own and (own.total or own.at_least):
            return wording.counts(own), "dim"
        return _odds(row.usual) if run.live else "not run", "dim"
    clocks = row.stage.clocks
    done = clocks.agents - clocks.in_flight - clocks.lost
    if own:
        parts = [wording.counts(own)]
    elif not clocks.in_flight:
        parts = [str(clocks.agents)] if done else []
    else:
        parts = [f"{done} done"] if done and not brief else []
    if clocks.in_flight and not (own and brief):
        parts.append(f"{clocks.in_flight} on")
    if clocks.lost:
        parts.append(f"{clocks.lost} lost")
    return ", ".join(parts), "bad" if clocks.lost_for_good else "dim"


def _odds(usual: StageOutlook | None) -> str:
    if not usual or usual.chance is None or usual.chance >= 0.95:
        return ""
    return "likely" if usual.chance >= 0.5 else "unlikely"


def _weight(clocks: Clocks) -> str:
    return "bold" if clocks.in_flight else ""


def _clock_columns(stages: Sequence[Stage]) -> list[Column[_Row]]:
    every = [stage.clocks for stage in stages]

    def column(title: str, text: Callable[[Clocks], str], rank: int) -> Column[_Row]:
        return figures(title, lambda row: (text(row.stage.clocks) if row.stage else "", "dim"), 6, rank)

    def differs(seconds: float, clocks: Clocks) -> bool:
        return clocks.recorded > 0 or abs(seconds - clocks.working_s) > max(1.0, _SAME_WITHIN * seconds)

    columns = []
    if any(differs(clocks.wall_s, clocks) for clocks in every):
        columns.append(column("Wall", lambda clocks: span(clocks.wall_s), rank=4))
    columns.append(figures("Working", _working, 7))
    if any(differs(clocks.agent_s, clocks) for clocks in every):
        columns.append(column("Agent", lambda clocks: span(clocks.agent_s), rank=5))
    columns += [
        column("Steps", lambda clocks: "?" if clocks.recorded else f"{clocks.steps:,}", rank=7),
        column("Tokens", lambda clocks: "?" if clocks.recorded else compact(clocks.tokens.total), rank=6),
    ]
    if any(clocks.redone_s >= 1 for clocks in every):
        columns.append(column("Redone", _redone, rank=8))
    return columns


def _cost_column(snapshot: Snapshot, rows: Sequence[_Row]) -> Column[_Row]:
    """A stage that is still to come shows what it is expected to cost."""

    def text(row: _Row) -> str:
        if row.stage:
            return cost_text(snapshot.prices.cost_of(row.stage.clocks))
        expected = stage_cost_left(snapshot, row.name)
        return about(expected) if expected else ""

    texts = {row.name: text(row) for row in rows}
    return figures("Cost", lambda row: (texts[row.name], "dim"), max(6, *map(len, texts.values())), rank=3)


def _working(row: _Row) -> Piece:
    if not row.stage:
        return "", ""
    clocks = row.stage.clocks
    return "?" if clocks.recorded else span(clocks.working_s), _weight(clocks)


def _redone(clocks: Clocks) -> str:
    return rough(clocks.redone_s) if clocks.redone_s >= 1 else ""


def _history_columns(snapshot: Snapshot, rows: Sequence[_Row], table_width: int) -> list[Column[_Row]]:
    def bar(row: _Row, width: int) -> Line:
        if row.usual and row.usual.p50_s is not None:
            return history_bar(row.usual, stage_sign(snapshot, row.stage)[1] if row.stage else "", width)
        if row.stage and row.stage.waits:
            return [(left("only waits", width), "dim")]
        return [(left("no history" if row.usual and width >= len("no history") else "", width), "dim")]

    if not snapshot.outlook.stages:
        return []
    if not any(row.usual and row.usual.p50_s is not None for row in rows):
        return [Column("History", bar, 10, rank=9)]
    title = "History" if snapshot.outlook.similar else "Expected"
    least = 8 if snapshot.outlook.items or table_width < _BRIEF_BELOW else max(10, table_width // 3 - 4)
    if least >= 15 and snapshot.outlook.similar:
        title = "Against history"
    return [
        Column(title, bar, least, table_width, rank=_BAR_RANK),
        figures("p50", _p50, 6, rank=1),
        figures("p90", _p90, 6, rank=1),
    ]


def _p50(row: _Row) -> Piece:
    p50_s = row.usual.p50_s if row.usual else None
    if not row.usual or p50_s is None:
        return "", ""
    return f"{'~' if row.usual.scaled else ''}{rough(p50_s)}", "dim"


def _p90(row: _Row) -> Piece:
    usual = row.usual
    if not usual or usual.p50_s is None:
        return "", ""
    return counted(len(usual.past), "run") if usual.p90_s is None else rough(usual.p90_s), "dim"
