"""Stretches of time, and sums over them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

Interval = tuple[float, float]


def union(intervals: Iterable[Interval]) -> list[Interval]:
    """In order, with no overlap."""
    joined: list[Interval] = []
    for interval in sorted(intervals):
        if not joined or interval[0] > joined[-1][1]:
            joined.append(interval)
        elif interval[1] > joined[-1][1]:
            joined[-1] = (joined[-1][0], interval[1])
    return joined


def without(intervals: Sequence[Interval], holes: Sequence[Interval]) -> list[Interval]:
    """Both are in order, with no overlap of their own."""
    left, ends = [], [end for _, end in holes]
    for start, end in intervals:
        index = bisect_left(ends, start)
        while index < len(holes) and holes[index][0] < end:
            if holes[index][0] > start:
                left.append((start, holes[index][0]))
            start = max(start, holes[index][1])
            index += 1
        if start < end:
            left.append((start, end))
    return left


def length(intervals: Iterable[Interval]) -> float:
    """Logs have milliseconds; rounding to them makes a sum the same in any order of adding."""
    return round(sum([end - start for start, end in intervals], 0.0), 3)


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
