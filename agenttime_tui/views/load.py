"""How many agents worked in each column of an axis, drawn as a graph of any height."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Agent, Run
from agenttime_tui.views.agent_lane import LANE_SIGNS
from agenttime_tui.views.axis import Axis
from agenttime_tui.views.lines import Line, Piece, runs_of

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_GRAPHS_KEPT = 64  # a tall screen of them


class _Work(NamedTuple):
    """All that a graph is drawn from. It is the same from one second to the next, so graphs are kept."""

    spans: tuple[Interval, ...]  # each agent's, from start to end
    work: tuple[tuple[Interval, ...], ...]
    limits: tuple[Interval, ...]
    cut_at: float | None  # when a limit first ended one of the agents
    now: int | None  # the column of its mark
    finish: int | None


class Graph(NamedTuple):
    lines: list[Line]  # from the top
    peak: float  # the most agents that worked in one column, on average


def load_graph(
    axis: Axis, agents: Sequence[Agent], run: Run, colour: str, finish_at: float | None, height: int = 1
) -> Graph:
    """With `finish_at`, its lowest line runs on to the finish."""
    # What goes on now is drawn to the end of its column.
    mark = axis.column(run.now) + 1
    reach = axis.start + (mark - 0.001) * axis.column_s if run.live else run.end
    spans, work = [], []
    for agent in agents:
        own, in_flight = agent.work, agent.in_flight
        if in_flight and own and own[-1][1] >= run.now - 1:
            own = (*own[:-1], (own[-1][0], reach))
        spans.append((agent.start, reach if in_flight else agent.end))
        work.append(own)
    limits = [(gap.start, reach if gap.open else gap.end) for gap in run.gaps if gap.cause == "usage_limit"]
    limits += [(limit.at, min(limit.resets_at, reach)) for limit in run.limits if limit.resets_at]
    drawn_from = _Work(
        spans=tuple(spans),
        work=tuple(work),
        limits=tuple(limits),
        cut_at=min((agent.end for agent in agents if agent.cause == "limit"), default=None),
        now=mark if run.live else None,
        finish=axis.column(finish_at) if finish_at else None,
    )
    return _graph(axis, drawn_from, colour, height)


@lru_cache(maxsize=_GRAPHS_KEPT)
def _graph(axis: Axis, work: _Work, colour: str, height: int) -> Graph:
    load = axis.shares(part for own in work.work for part in own)
    peak, present = max(1.0, *load), axis.shares(work.spans)
    limited = _limited(axis, work, present)
    top = 8 * height - 1  # an eighth stays free, so that graphs on neighbouring lines do not touch
    columns: list[list[Piece]] = []  # each from the bottom
    for index, share in enumerate(load):
        if share > 0 and not (limited[index] > 0.5 and share < 0.5):
            eighths = max(1, round(share / peak * top))
            signs = [(_EIGHTHS[max(0, min(8, eighths - 8 * row))], colour) for row in range(height)]
        elif limited[index] > 0:
            signs = [LANE_SIGNS["limit"]] * height
        elif index == work.now:
            signs = [("│", "faint")] * height
        else:
            signs = [_quiet_sign(index, work, present[index]), *[(" ", "")] * (height - 1)]
        columns.append(signs)
    return Graph([runs_of(list(line)) for line in zip(*columns, strict=True)][::-1], peak)


def _limited(axis: Axis, work: _Work, present: list[float]) -> list[float]:
    """A limit shows where it held an agent, or lay between an attempt that it ended and the next."""
    waits = [] if work.cut_at is None else [(work.cut_at, max(end for _, end in work.spans))]
    shares = zip(axis.shares(work.limits), present, axis.shares(waits), strict=True)
    return [limit if held + wait > 0 else 0.0 for limit, held, wait in shares]


def _quiet_sign(index: int, work: _Work, present: float) -> Piece:
    if present > 0:
        return LANE_SIGNS["idle"]
    if work.now is not None and work.finish is not None and work.now < index <= work.finish:
        return "┄", "dim"
    return " ", ""
