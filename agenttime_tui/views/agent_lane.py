"""One agent's time on an axis: with the model, in a tool, or waiting."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from operator import add

from agenttime_tui.timing.calls import Slice, Use
from agenttime_tui.timing.model import Agent
from agenttime_tui.views.axis import Axis
from agenttime_tui.views.lines import Line, Piece, runs_of

_LANES_KEPT = 128  # a tall screen of them
LANE_SIGNS: dict[Use, Piece] = {
    "model": ("▇", "accent"),
    "tool": ("▄", "tool"),
    "limit": ("░", "warn"),
    "human": ("·", "warn"),
    "idle": ("·", "dim"),
}


def lane_legend() -> list[Line]:
    names: dict[Use, str] = {"model": "model", "tool": "tool", "limit": "limit", "idle": "waiting"}
    return [[LANE_SIGNS[what], (f" {name}", "dim")] for what, name in names.items()]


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
        self._shares: dict[Use, Sequence[float]] = {}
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

    def _with(self, slices: Sequence[Slice]) -> dict[Use, Sequence[float]]:
        shares = dict(self._shares)
        for what in dict.fromkeys(piece.what for piece in slices):
            added = self._axis.shares((piece.start, piece.end) for piece in slices if piece.what == what)
            shares[what] = array("d", map(add, shares[what], added) if what in shares else added)
        return shares

    def _signs(self, shares: dict[Use, Sequence[float]]) -> Line:
        owed = dict.fromkeys(shares, 0.0)
        signs: list[Piece] = []
        for column in zip(*shares.values(), strict=True):
            chosen: Use | None = None
            whole = 0.0
            for what, share in zip(shares, column, strict=True):
                if share > 0:
                    owed[what] += share
                    whole += share
                    if not chosen or owed[what] > owed[chosen]:
                        chosen = what
            if chosen:
                owed[chosen] -= whole
            signs.append(LANE_SIGNS[chosen] if chosen else (" ", ""))
        return runs_of(signs)


@lru_cache(maxsize=_LANES_KEPT)
def _lane_of(axis: Axis, agent: str, start: float) -> _Lane:
    return _Lane(axis)
