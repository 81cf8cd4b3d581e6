"""Work drawn on a time axis."""

import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import ceil
from operator import add
from typing import NamedTuple

from agenttime_tui.timing.calls import Slice
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Agent, Run
from agenttime_tui.views.formats import written
from agenttime_tui.views.lines import Line, Piece, runs_of
from agenttime_tui.views.page import Viewing

_HEIGHTS = "▁▂▃▄▅▆▇"
_ROWS_KEPT = 64  # a tall screen of them
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)
LANE_SIGNS: dict[str, Piece] = {
    "model": ("▇", "accent"),
    "tool": ("▄", "tool"),
    "limit": ("░", "warn"),
    "human": ("·", "warn"),
    "idle": ("·", "dim"),
}


class Axis(NamedTuple):
    start: float
    column_s: float
    width: int

    def column(self, moment: float) -> int:
        return int((moment - self.start) // self.column_s)

    def shares(self, intervals: Iterable[Interval]) -> list[float]:
        """How many of the intervals cover each column, on average."""
        shares, steps = [0.0] * (self.width + 1), [0] * (self.width + 1)
        for start, end in intervals:
            begin = max(0.0, (start - self.start) / self.column_s)
            finish = min(float(self.width), (end - self.start) / self.column_s)
            if finish >= begin:
                first, last = int(begin), int(finish)
                shares[first] -= begin - first - 1e-6  # so that the briefest agent still shows
                shares[last] += finish - last
                steps[first] += 1
                steps[last] -= 1
        return list(map(add, shares[:-1], accumulate(steps)))


def axis_over(start: float, end: float, width: int, viewing: Viewing) -> Axis:
    """The scale moves in steps of a twentieth, so that a live picture does not creep."""
    whole = 1.0
    while whole < end - start:
        whole *= 1.05
    visible = whole / viewing.zoom
    width = max(1, width)
    return Axis(start + (whole - visible) * viewing.pan, visible / width, width)


def axis_labels(axis: Axis, utc: bool) -> Line:
    days_s = 86400 * ceil(11 * axis.column_s / 86400)
    tick_s = next((tick for tick in _TICKS_S if tick >= (11 if tick < 60 else 8) * axis.column_s), days_s)
    shift = 0 if utc else time.localtime(axis.start).tm_gmtoff
    moment, text = ceil((axis.start + shift) / tick_s) * tick_s - shift, ""
    while True:
        pattern = "%b %d" if tick_s >= 86400 else "%H:%M:%S" if tick_s < 60 else "%H:%M"
        label = f"╵{written(moment, pattern, utc)}"
        if axis.column(moment) + len(label) > axis.width:
            return [(text, "dim")]
        text = text.ljust(axis.column(moment)) + label
        moment += tick_s


_Stint = tuple[float, float, Sequence[Interval]]  # an agent's start, end and work


def _load(axis: Axis, stints: Sequence[_Stint]) -> tuple[list[float], list[float]]:
    """The shares of work, and of whole spans."""
    return axis.shares(part for _, _, work in stints for part in work), axis.shares(own[:2] for own in stints)


_kept_load = lru_cache(maxsize=_ROWS_KEPT)(_load)  # for agents that have ended, as most have


def load_row(axis: Axis, agents: Sequence[Agent], run: Run, colour: str, finish_at: float | None) -> Line:
    """Height is how many agents worked, against the most that did at once."""
    flying: list[_Stint] = []
    over: list[_Stint] = []
    for agent in agents:
        if agent.in_flight:
            flying.append((agent.start, run.now, agent.work))
        else:
            over.append((agent.start, agent.end, agent.work))
    pairs = zip(_load(axis, flying), _kept_load(axis, tuple(over)), strict=True)
    load, spans = (list(map(add, *pair)) for pair in pairs)
    peak = max(1.0, *load)
    # A limit shows where it held an agent, or lay between an attempt that it ended and the next.
    ended = [agent.end for agent in agents if agent.cause == "limit"]
    waits = axis.shares([(min(ended), _reach(agents, run))] if ended else [])
    limited = [
        share * (span + wait > 0) for share, span, wait in zip(_limited(axis, run), spans, waits, strict=True)
    ]
    now, signs = axis.column(run.now), []
    for index, share in enumerate(load):
        if share > 0 and not (limited[index] > 0.5 and share < 0.5):
            signs.append((_HEIGHTS[min(6, int(share / peak * 6.5))], colour))
        elif limited[index] > 0:
            signs.append(LANE_SIGNS["limit"])
        elif spans[index] > 0:
            signs.append(LANE_SIGNS["idle"])
        elif run.live and index == now + 1:
            signs.append(("┃" if finish_at else "│", "dim" if finish_at else "faint"))
        elif finish_at and now < index <= axis.column(finish_at):
            signs.append(("┄", "dim"))
        else:
            signs.append((" ", ""))
    return runs_of(signs)


def _reach(agents: Sequence[Agent], run: Run) -> float:
    return max(run.now if agent.in_flight else agent.end for agent in agents)


def _limited(axis: Axis, run: Run) -> list[float]:
    stops = [(gap.start, gap.end) for gap in run.gaps if gap.cause == "usage_limit"]
    return axis.shares(
        stops + [(limit.at, min(limit.resets_at, run.end)) for limit in run.limits if limit.resets_at]
    )


def lane(axis: Axis, agent: Agent, slices: Sequence[Slice]) -> Line:
    """Each column shows one use of time, in turns that keep the shares true when many fit in one."""
    if not slices:  # its calls have not been loaded, or are gone
        return runs_of([("▇", "faint") if share > 0 else (" ", "") for share in axis.shares(agent.work)])
    return _lane_of(axis, agent.id, agent.start).line(slices)


class _Lane:
    """Drawn every second, so it adds up each slice once and changes only with a new slice or column."""

    def __init__(self, axis: Axis) -> None:
        self._axis = axis
        self._settled: Sequence[Slice] = []
        self._shares: dict[str, list[float]] = {}
        self._drawn: tuple[object, Line] = None, []

    def line(self, slices: Sequence[Slice]) -> Line:
        if slices[: len(self._settled)] != self._settled:  # a line came late, or a replay went back
            self._settled, self._shares, self._drawn = [], {}, (None, [])
        last = slices[-1]
        sight = len(slices), last.start, last.what, self._axis.column(last.end)
        if sight != self._drawn[0]:
            settled = slices[: max(len(self._settled), len(slices) - 2)]
            self._shares = self._with(settled[len(self._settled) :])
            self._settled = settled
            self._drawn = sight, self._signs(self._with(slices[len(settled) :]))
        return self._drawn[1]

    def _with(self, slices: Sequence[Slice]) -> dict[str, list[float]]:
        shares = dict(self._shares)
        for what in dict.fromkeys(piece.what for piece in slices):
            added = self._axis.shares(piece[:2] for piece in slices if piece.what == what)
            shares[what] = list(map(add, shares[what], added)) if what in shares else added
        return shares

    def _signs(self, shares: dict[str, list[float]]) -> Line:
        owed = dict.fromkeys(shares, 0.0)
        signs: list[Piece] = []
        for column in zip(*shares.values(), strict=True):
            chosen, whole = "", 0.0
            for what, share in zip(shares, column, strict=True):
                if share > 0:
                    owed[what] += share
                    whole += share
                    chosen = what if not chosen or owed[what] > owed[chosen] else chosen
            if chosen:
                owed[chosen] -= whole
            signs.append(LANE_SIGNS[chosen] if chosen else (" ", ""))
        return runs_of(signs)


@lru_cache(maxsize=_ROWS_KEPT)
def _lane_of(axis: Axis, agent: str, start: float) -> _Lane:
    return _Lane(axis)
