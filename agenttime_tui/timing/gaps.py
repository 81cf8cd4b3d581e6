"""The stretches in which no agent of a run works, and their causes."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Gap, Limit

_LIMIT_REACH_S = 600.0  # other agents finish their calls after the first one meets a limit


def idle_time(
    work: Sequence[Interval],
    until: float,
    limits: Sequence[Limit],
    calls: Sequence[tuple[float, float, str]],
    gap_s: float,
) -> tuple[tuple[Gap, ...], float]:
    """The gaps up to `until`, and the seconds lost to limits. Limits come by time."""
    times = [limit.at for limit in limits]
    resets = list(accumulate((limit.resets_at or 0.0 for limit in limits), max))
    gaps, limit_s = [], 0.0
    for (_, start), (end, _) in pairwise([*work, (until, until)]):
        if end - start <= (0.0 if limits else gap_s):
            continue
        limited, lost_s = False, 0.0
        if (latest := bisect_right(times, start) - 1) >= 0:
            reset = resets[latest] if resets[latest] > start else limits[latest].resets_at
            limited = start - times[latest] <= _LIMIT_REACH_S or resets[latest] > start
            if limited:
                lost_s = max(0.0, min(end, reset or end) - start)
        limit_s += lost_s
        if end - start > gap_s:
            tool = next((name for began, ended, name in calls if began <= start and end <= ended), "")
            gaps.append(Gap(start, end, "usage_limit" if limited else "idle", tool, end == until, lost_s))
    return tuple(gaps), round(limit_s, 3)
