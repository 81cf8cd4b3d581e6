"""A time axis: which moment falls in which column, and its labels."""

import time
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import ceil
from operator import add
from typing import NamedTuple

from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Run
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.formats import written
from agenttime_tui.views.lines import Line

_DAY_S = 86400
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)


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


def run_axis(run: Run, finish_at: float | None, width: int, viewing: Viewing) -> Axis:
    """It reaches to the finish, as long as that leaves the run so far a quarter of it."""
    if not run.live:
        return axis_over(run.start, run.end, width, viewing)
    end = max(run.end, min(finish_at or 0.0, run.start + 4 * run.elapsed_s))
    axis = axis_over(run.start, end, width - 1, viewing)
    return axis._replace(width=axis.width + 1)  # for the mark of now


def axis_border(axis: Axis, offset: int, viewing: Viewing) -> Line:
    """The labels, as the lower border of a panel whose drawing begins `offset` columns into its text."""
    lead = f"×{viewing.zoom:g}" if viewing.zoom > 1 else written(axis.start, "%b %d", viewing.utc)
    # A border's words begin a column later than the panel's text, and must end a column sooner.
    return _border(axis, offset - 1, viewing.width - 2, lead, viewing.utc)


@lru_cache(maxsize=8)
def _border(axis: Axis, offset: int, width: int, lead: str, utc: bool) -> Line:
    tick_s, pattern = _ticks(axis)
    shift = 0 if utc else time.localtime(axis.start).tm_gmtoff
    moment = ceil((axis.start + shift) / tick_s) * tick_s - shift
    line: Line = [(lead, "dim")]
    used = len(lead)
    while axis.column(moment) < axis.width:
        label, place = f" {written(moment, pattern, utc)}", offset + axis.column(moment)
        if used < place and place + 1 + len(label) <= width:
            line += [(f" {'─' * (place - used - 1)}┴", ""), (label, "dim")]
            used = place + 1 + len(label)
        moment += tick_s
    if len(line) == 1:  # no label found room
        return [(f"{lead} from {written(axis.start, '%H:%M', utc)}", "dim")]
    return line


def _ticks(axis: Axis) -> tuple[int, str]:
    """The shortest round step whose labels do not touch, and how they are written."""
    for tick_s in _TICKS_S:
        pattern, columns = ("%H:%M:%S", 13) if tick_s < 60 else ("%H:%M", 10)
        if tick_s >= columns * axis.column_s:
            return tick_s, pattern
    return _DAY_S * ceil(11 * axis.column_s / _DAY_S), "%b %d"
