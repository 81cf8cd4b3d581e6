"""A stage's screen: its top lines, and the stage among its past values."""

from collections.abc import Mapping
from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import Stage
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside
from agenttime_tui.views.formats import written
from agenttime_tui.views.lines import Line, Piece, bar, figure, flowed, wrapped
from agenttime_tui.views.money import cost_text, stage_cost
from agenttime_tui.views.title_bar import title_bar


class _Value(NamedTuple):
    run_id: str  # empty for this run
    seconds: float

    @property
    def style(self) -> str:
        return "dim" if self.run_id else "accent bold"


def stage_heading(snapshot: Snapshot, stage: Stage, viewing: Viewing) -> list[Line]:
    clocks, width = stage.clocks, viewing.width
    most = 1 if viewing.screen == "tiny" else 2
    parts = [
        figure("working", "?" if clocks.recorded else span(clocks.working_s), "bold"),
        figure("wall", span(clocks.wall_s)),
        figure("agent", span(clocks.agent_s)),
        stage_cost(snapshot, stage).figure(),
    ]
    if clocks.redone_s >= 1:
        parts.append(figure("redone, and not set against history", span(clocks.redone_s)))
    lines = [title_bar(snapshot, viewing, stage.name), *flowed(parts, "   ", width, most)]
    if len(stage.rounds) > 1:
        rounds = " · ".join(f"R{number} {span(own.working_s)}" for number, own in enumerate(stage.rounds, 1))
        lines += wrapped([("rounds  ", "dim"), (rounds, "")], width, most)
    alerts = [alert for alert in snapshot.alerts if alert.stage == stage.name]
    for alert in alerts[:most]:
        lines += wrapped([(alert.message, "warn")], width, most)
    return lines


def past_values(
    snapshot: Snapshot, stage: Stage, past: Mapping[str, RunSummary], viewing: Viewing
) -> Content:
    usual = snapshot.outlook.stages.get(stage.name)
    if not usual or not usual.past:
        return NOTHING
    values = [_Value(run_id, seconds) for run_id, seconds in usual.past]
    values = sorted([*values, _Value("", usual.spent_s)], key=lambda value: value.seconds)
    longest = max(values[-1].seconds, 0.001)

    def date(value: _Value) -> Piece:
        if value.run_id in past:
            return written(past[value.run_id].start, "%b %d", viewing.utc), value.style
        return value.run_id or "this run", value.style

    def name(value: _Value) -> Piece:
        return past[value.run_id].name if value.run_id in past else "", value.style

    def cost(value: _Value) -> Piece:
        if value.run_id in past:
            return cost_text(snapshot.prices.cost_of_stage(past[value.run_id], stage.name)), value.style
        return "" if value.run_id else cost_text(snapshot.prices.cost_of(stage.clocks)), value.style

    def drawn(value: _Value, width: int) -> Line:
        return bar(value.seconds / longest, width, "faint" if value.run_id else "accent")

    columns = [
        words("", date, 8),
        words("", name, 18, rank=2),
        figures("", lambda value: (rough(value.seconds), value.style), 5),
        figures("", cost, 6, rank=1),
        Column("", drawn, viewing.width // 2, viewing.width),
    ]
    bounds = (("p50", usual.p50_s), ("p90", usual.p90_s))
    keys = [value.run_id for value in values]
    note = aside(*(f"{name} {rough(seconds)}" for name, seconds in bounds if seconds))
    fits_above = viewing.width >= 60
    bottom = None if fits_above else note
    if usual.scaled:
        bottom = aside(f"as they were; p50 and p90 are {usual.scaled}")
    return table(columns, values, viewing.width)._replace(
        keys=keys,
        start=keys.index(""),
        title=f"Among {counted(len(usual.past), 'past run')}",
        notes=[note] if fits_above else (),
        bottom=bottom,
    )
