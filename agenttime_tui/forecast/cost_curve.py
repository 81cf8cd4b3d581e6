"""Cost over time, which is how the logs show use of a window."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from math import inf

from agenttime_tui.timing.events import (
    ADVICE,
    MODEL,
    REPLY,
    Advice,
    Event,
    ModelChange,
    in_order,
    key_in,
    kind_of,
    time_of,
)
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import ModelUse
from agenttime_tui.timing.prices import Prices
from agenttime_tui.timing.usage import as_reply, usage_of

_STAND_IN = "claude-sonnet-4-6"  # a model with no price still uses the window
_CLOSE_S = 60.0  # points are joined while they are this close in time,
_CLOSE_SHARE = 0.02  # and this close as a share of the total so far
_SPREAD_POINTS = 100


def weight_of(usage: Iterable[ModelUse], prices: Prices) -> float:
    """Its cost, with a usual price for what has none."""
    total = 0.0
    for use in usage:
        usd = prices.usd(use)
        if usd is None:
            usd = prices.usd(use._replace(model=_STAND_IN, fast=False))
        total += usd or 0.0
    return total


class CostCurve:
    """A running total in dollars. It rises in steps, so no moment knows of a later reply."""

    def __init__(self, times: Sequence[float] = (), totals: Sequence[float] = ()) -> None:
        self.times, self.totals = list(times), list(totals)

    @property
    def total(self) -> float:
        return self.totals[-1] if self.totals else 0.0

    def by(self, moment: float) -> float:
        place = bisect_right(self.times, moment)
        return self.totals[place - 1] if place else 0.0

    def last_by(self, moment: float) -> float:
        place = bisect_right(self.times, moment)
        return self.times[place - 1] if place else -inf

    def first_after(self, moment: float) -> float:
        place = bisect_right(self.times, moment)
        return self.times[place] if place < len(self.times) else inf

    def reach(self, at: float, total: float) -> None:
        """The total has risen to this."""
        times, totals, total = self.times, self.totals, round(total, 5)
        if total <= self.total:
            return
        if len(times) > 1 and at - times[-2] < _CLOSE_S and total - totals[-2] < _CLOSE_SHARE * total:
            del times[-1], totals[-1]
        times.append(max(round(at, 1), times[-1] if times else 0.0))
        totals.append(total)

    def reach_over(self, work: Sequence[Interval], total: float) -> None:
        """As `reach`, where all that is known is that it rose during this working time."""
        since, before = self.times[-1] if self.times else 0.0, self.total
        parts = [(max(start, since), end) for start, end in work if end > since]
        working_s, done_s = sum([end - start for start, end in parts]), 0.0
        for start, end in parts if working_s else ():
            steps = 1 + int(_SPREAD_POINTS * (end - start) / working_s)
            for step in range(1, steps + 1):
                into_s = (end - start) * step / steps
                self.reach(start + into_s, before + (total - before) * (done_s + into_s) / working_s)
            done_s += end - start

    def until(self, moment: float) -> "CostCurve":
        place = bisect_right(self.times, moment)
        return CostCurve(self.times[:place], self.totals[:place])

    def coarse(self, step_s: float) -> "CostCurve":
        """With only the last point of each step."""
        last = {at // step_s: (at, total) for at, total in zip(self.times, self.totals, strict=True)}
        return CostCurve(*zip(*last.values(), strict=True))


def curve_of(events: Mapping[str, list[Event]], prices: Prices) -> CostCurve:
    """Of a run or a session. A message takes several lines, and counts as in its last."""
    messages: dict[tuple[int, int], tuple[str, Event]] = {}
    for own in events.values():
        model = ""
        for event in in_order([event for event in own if kind_of(event) in (MODEL, REPLY, ADVICE)]):
            if kind_of(event) == MODEL:
                model = ModelChange(*event).model
            elif kind_of(event) == REPLY:
                messages[REPLY, key_in(event)] = model, event
            else:
                advice = Advice(*event)
                messages[ADVICE, advice.key] = advice.model, as_reply(advice)
    curve, total = CostCurve(), 0.0
    for model, reply in sorted(messages.values(), key=lambda message: time_of(message[1])):
        total += weight_of(usage_of(model, [reply]), prices)
        curve.reach(time_of(reply), total)
    return curve


def summed(parts: Iterable[CostCurve]) -> CostCurve:
    """A forked session opens with the same points as its original, and those count once."""
    rises: list[tuple[float, float]] = []
    seen: set[tuple[float, float]] = set()
    for part in parts:
        before = 0.0
        for point in zip(part.times, part.totals, strict=True):
            at, total = point
            if point not in seen:
                seen.add(point)
                rises.append((at, total - before))
            before = total
    rises.sort()
    totals = [round(total, 5) for total in accumulate([rise for _, rise in rises])]
    return CostCurve([at for at, _ in rises], totals)
