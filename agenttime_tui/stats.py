"""Medians and percentiles, and an honest p90 from a handful of weighted durations."""

from collections.abc import Iterable, Sequence
from math import copysign, exp, log, sqrt
from operator import mul
from typing import Literal, NamedTuple

Percentile = Literal["p50", "p75", "p90", "p99"]

MIN_RUNS = 3  # for a p90, and so for an outlier
Z90 = 1.2816
_SD_FLOOR = 0.15  # three runs can agree by luck
_WILD_SDS = 2.5  # a value further from the median counts as if it lay here
_WILD_SD_FLOOR = 0.25


class Range(NamedTuple):
    low: float
    middle: float
    high: float

    def plus(self, seconds: float) -> "Range":
        return Range(self.low + seconds, self.middle + seconds, self.high + seconds)


class Spread(NamedTuple):
    samples: int
    p50: float
    p75: float
    p90: float
    p99: float


def log_of(seconds: float) -> float:
    return log(seconds) if seconds > 1.0 else 0.0


def median(values: Sequence[float]) -> float:
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def extent(values: Sequence[float]) -> Range:
    """The least, the median and the most."""
    return Range(min(values), median(values), max(values))


def quantile(ordered: Sequence[tuple[float, float]], share: float) -> float:
    """Of sorted (value, weight) pairs. With equal weights, a share of 0.5 gives the plain median."""
    left = share * sum([weight for _, weight in ordered])
    for index, (value, weight) in enumerate(ordered[:-1]):
        left -= weight
        if left < 1e-9 * weight:
            return value if left < -1e-9 * weight else (value + ordered[index + 1][0]) / 2
    return ordered[-1][0]


def spread(values: Iterable[float], least: int = 1) -> Spread | None:
    """What `quantile` gives with equal weights. None for fewer than `least` values."""
    ordered = sorted(values)
    if (size := len(ordered)) < least:
        return None
    ranks = [((size * percent - 1) // 100, size * percent // 100) for percent in (50, 75, 90, 99)]
    return Spread(size, *(round((ordered[low] + ordered[high]) / 2, 3) for low, high in ranks))


def effective_count(weights: Sequence[float]) -> float:
    return sum(weights) ** 2 / sum(map(mul, weights, weights))


def student_90(freedom: float) -> float:
    """The 90th percentile of Student's t, within 0.2% from two degrees of freedom on."""
    return Z90 + (0.8466 + (0.5709 + 0.30 / freedom) / freedom) / freedom


def robust_sd(misses: Sequence[float], least: float) -> float:
    """From their median size, so that a few wild ones do not move it."""
    return max(1.4826 * median([abs(miss) for miss in misses]), least)


def prediction_bound(values: Sequence[float], weights: Sequence[float]) -> float:
    """What the next of these durations stays under nine times in ten, if they are log-normal."""
    logs = [log_of(value) for value in values]
    middle = median(logs)
    reach = _WILD_SDS * robust_sd([x - middle for x in logs], _WILD_SD_FLOOR)
    tamed = [x if abs(x - middle) <= reach else middle + copysign(reach, x - middle) for x in logs]
    total, count = sum(weights), max(effective_count(weights), MIN_RUNS)
    mean = sum(map(mul, tamed, weights)) / total
    variance = sum(map(mul, [(x - mean) ** 2 for x in tamed], weights)) / total * count / (count - 1)
    return exp(mean + student_90(count - 1) * max(sqrt(variance), _SD_FLOOR) * sqrt(1 + 1 / count))


def mean_and_sd(values: Sequence[float]) -> tuple[float, float]:
    """Each is 0 where there are too few values for it."""
    if len(values) < 2:
        return sum(values, 0.0), 0.0
    mean = sum(values) / len(values)
    return mean, sqrt(sum([(value - mean) ** 2 for value in values]) / (len(values) - 1))
