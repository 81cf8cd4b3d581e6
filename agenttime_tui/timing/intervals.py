"""The union of intervals, kept up to date as they are added in any order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

Interval = tuple[float, float]


class Cover:
    __slots__ = ("ends", "starts", "total")

    def __init__(self) -> None:
        self.starts: list[float] = []
        self.ends: list[float] = []
        self.total = 0.0

    def add(self, start: float, end: float) -> None:
        starts, ends = self.starts, self.ends
        first, after = bisect_left(ends, start), bisect_right(starts, end)
        if first < after:
            start, end = min(start, starts[first]), max(end, ends[after - 1])
            for index in range(first, after):
                self.total -= ends[index] - starts[index]
        starts[first:after] = (start,)
        ends[first:after] = (end,)
        self.total += end - start

    def copy(self) -> "Cover":
        twin = Cover()
        twin.starts, twin.ends, twin.total = self.starts[:], self.ends[:], self.total
        return twin

    def intervals(self) -> tuple[Interval, ...]:
        return tuple(zip(self.starts, self.ends, strict=True))


def working_clock(work: Sequence[Interval]) -> Callable[[float], float]:
    """A function from a moment to the seconds of `work` that lie before it."""
    starts = [start for start, _ in work]
    before = [0.0, *accumulate(end - start for start, end in work)]

    def worked(moment: float) -> float:
        index = bisect_right(starts, moment) - 1
        return before[index] + min(moment, work[index][1]) - starts[index] if index >= 0 else 0.0

    return worked


def moment_after(work: Sequence[Interval], seconds: float) -> float | None:
    """The moment at which `seconds` of `work` had been done, if they have."""
    for start, end in work:
        if seconds <= end - start:
            return start + seconds
        seconds -= end - start
    return None
