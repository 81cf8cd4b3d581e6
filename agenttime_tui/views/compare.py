"""This run beside a past one, stage by stage."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.prices import Prices
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.columns import Column, figures, table
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.formats import compact, written
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, bar, wrapped
from agenttime_tui.views.money import dollars
from agenttime_tui.views.title_bar import title_bar

_LEAST_NAME = len("working")


class _Pair(NamedTuple):
    """One figure of both runs. None is unknown."""

    name: str
    this: float | None
    that: float | None
    unfinished: bool = False
    unit: Literal["seconds", "count", "dollars"] = "seconds"


def compare_heading(snapshot: Snapshot, other: RunSummary | None, viewing: Viewing) -> list[Line]:
    title = title_bar(snapshot, viewing, "compare")
    if not other:
        return [title, [], [("There is no other run to compare with.", "dim")]]
    about = f" of {written(other.start, '%b %d %H:%M', viewing.utc)} ({other.id}, {other.state})"
    return [title, *wrapped([("Beside ", "dim"), (other.name, "tool"), (about, "dim")], viewing.width, 2)]


def compare_stages(this: RunSummary, other: RunSummary, viewing: Viewing) -> Content:
    titles = _titles(this, other)
    own, theirs = _stage_times(this), _stage_times(other)
    going = {stage_key(one.stage) for one in this.rounds if one.state == "open"}
    pairs = [_Pair(title, own.get(key), theirs.get(key), key in going) for key, title in titles.items()]
    longest = max([0.001, *own.values(), *theirs.values()])
    return _table(pairs, titles, lambda pair: longest, viewing.width, "Stage")


def compare_totals(this: RunSummary, other: RunSummary, prices: Prices, viewing: Viewing) -> Content:
    is_live = this.state not in OVER

    def pair(name: str, value: Callable[[RunSummary], float]) -> _Pair:
        ours, theirs = (None if own.recorded else value(own) for own in (this, other))
        return _Pair(name, ours, theirs, is_live)

    pairs = [
        pair("working", lambda own: own.working_s),
        pair("elapsed", lambda own: own.end - own.start),
        pair("agent", lambda own: own.agent_s),
        pair("limits", lambda own: own.limit_s),
        _Pair("agents", this.agents, other.agents, unit="count"),
        _Pair("tokens", this.tokens, other.tokens, unit="count"),
        _Pair("cost", prices.cost_of_run(this).usd, prices.cost_of_run(other).usd, is_live, "dollars"),
    ]
    content = _table(
        pairs, _titles(this, other), lambda own: max(0.001, own.this or 0, own.that or 0), viewing.width, ""
    )
    return content._replace(head=())


def _titles(this: RunSummary, other: RunSummary) -> dict[str, str]:
    """By stage key, in this run's order and spelling."""
    titles: dict[str, str] = {}
    for title, _ in (*this.stages, *other.stages):
        titles.setdefault(stage_key(title), title)
    return titles


def _stage_times(run: RunSummary) -> dict[str, float]:
    return {} if run.recorded else {stage_key(title): seconds for title, seconds in run.stages}


def _table(
    pairs: list[_Pair], titles: dict[str, str], full_bar: Callable[[_Pair], float], width: int, heading: str
) -> Content:
    """The stages' titles set the first column of both tables, so that they line up."""
    labels = labels_of(tuple(titles.values()))
    name_width = min(max(_LEAST_NAME, labels.widest), max(12, width // 4))
    bar_width = (width - name_width - 30) // 2

    def side(title: str, value: Callable[[_Pair], float | None], colour: str) -> list[Column[_Pair]]:
        number: Column[_Pair] = figures(title, lambda pair: (_written(pair, value(pair)), ""), 6)
        number.title_style = colour
        if bar_width < 4:
            return [number]
        return [
            number,
            Column("", lambda pair, own: bar((value(pair) or 0) / full_bar(pair), own, colour), bar_width),
        ]

    columns: list[Column[_Pair]] = [
        Column(heading, lambda pair, own: [(labels.padded(pair.name, own), "")], name_width),
        *side("This", lambda pair: pair.this, "accent"),
        *side("That", lambda pair: pair.that, "tool"),
        figures("Change", _change, 7),
    ]
    return table(columns, pairs, width)


def _written(pair: _Pair, value: float | None) -> str:
    if value is None:
        return "–"
    if pair.unit == "dollars":
        return dollars(value)
    return compact(value) if pair.unit == "count" else span(value)


def _change(pair: _Pair) -> Piece:
    this, that = pair.this, pair.that
    if this is None or pair.unit == "count":
        return "", ""
    if that is None or (pair.unfinished and this <= that):
        return "so far" if pair.unfinished else "", "dim"
    change = f"{'+' if this >= that else '−'}{_written(pair, abs(this - that))}"
    if this > that * 1.25:
        return change, "warn"
    return change, "good" if this < that * 0.8 else "dim"
