"""The working time that a run has left, by simulation."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from math import exp, log
from operator import add
from typing import NamedTuple

from agenttime_tui.forecast.durations import LOGISTIC, Cell, Durations, Law
from agenttime_tui.forecast.simulation import Graph, Node, Way
from agenttime_tui.stats import median, quantile
from agenttime_tui.timing.intervals import Interval, length, union

_DRAWS = (13, 29, 61, 127, 211)  # primes, so that any stride visits every quantile once
_WORK = 5000  # agents in all draws together; this bounds the time that a forecast takes
_WILD = 2.0  # an agent past this multiple of its usual time is no longer of the usual kind
_WILD_SCALE = 0.3


class TimeLeft(NamedTuple):
    p10_s: float
    p50_s: float
    p90_s: float
    agent_s: dict[str, float]  # expected, by stage key
    by_agent: dict[tuple[str, str], float]  # the part of that of each agent at work, with the stage's key
    by_item: dict[tuple[str, str], float]  # likewise


class _Luck:
    """Evenly spread draws in place of random ones: fewer are needed, and every process has the same."""

    def __init__(self, draws: int) -> None:
        self.draws = draws
        self.shares = [(rank + 0.5) / draws for rank in range(draws)]
        self.normals = [4.91 * (share**0.14 - (1 - share) ** 0.14) for share in self.shares]
        self._orders: list[tuple[int, int]] = []
        self._seed = 1
        self._ranks: list[list[int]] = [[] for _ in range(draws)]

    def ranks(self, draw: int, count: int) -> list[int]:
        """A quantile's rank for each of `count` unknowns."""
        while len(self._orders) < count:
            self._seed = self._seed * 48271 % 2147483647
            self._orders.append((2 + self._seed % (self.draws - 3), self._seed // self.draws))
        ranks = self._ranks[draw]
        if len(ranks) < count:
            orders = self._orders[len(ranks) : count]
            ranks += [(draw * stride + offset) % self.draws for stride, offset in orders]
        return ranks[:count]


_luck = cache(_Luck)


class _Prepared:
    """One way, ready to be drawn from."""

    def __init__(self, way: Way, durations: Durations, waits: frozenset[str]) -> None:
        self.nodes, self.graph = way.nodes, Graph(way.nodes)
        cells = [
            None if n.stage is None or n.stage in waits else durations.cell(n.stage, n.round)
            for n in way.nodes
        ]
        sizes = Counter(filter(None, cells))
        self.laws = [durations.law(cell, agents) for cell, agents in sizes.items()]
        places: dict[Cell | None, int] = {cell: place for place, cell in enumerate(sizes)}
        self.works = [cell is not None for cell in cells]
        self.law_of = [places.get(cell, -1) for cell in cells]


def time_left(
    ways: Sequence[Way],
    durations: Durations,
    spent: Mapping[str, float],
    slots: Sequence[int],
    waits: frozenset[str],
) -> TimeLeft:
    """`spent` is the working time of each agent at work. The run may have any of `slots`."""
    total = sum(way.weight for way in ways)
    size = sum(way.weight * len(way.nodes) for way in ways) / total + 4
    luck = _luck(max([_DRAWS[0], *(draws for draws in _DRAWS if draws * size <= _WORK)]))
    lengths: list[tuple[float, float]] = []
    expected: list[tuple[Node, float]] = []
    totals: list[float] = []  # of agent time, in each draw
    reached = 0.0
    for way in sorted(ways, key=lambda way: len(way.nodes)):
        reached += way.weight / total
        draws = range(len(lengths), round(reached * luck.draws))
        if not draws:
            continue
        prepared = _Prepared(way, durations, waits)
        sums = [0.0] * len(way.nodes)
        for draw in draws:
            seconds = _seconds(prepared, durations, spent, luck, draw)
            lengths.append((prepared.graph.length(seconds, slots[draw % len(slots)]), 1.0))
            sums = list(map(add, sums, seconds))
            totals.append(sum(compress(seconds, prepared.works)))
        for node, law, own in zip(way.nodes, prepared.law_of, sums, strict=True):
            if law >= 0:
                expected.append((node, own / luck.draws))
    lengths.sort()
    p10_s, p50_s, p90_s = (quantile(lengths, share) for share in (0.1, 0.5, 0.9))
    # Rare long draws lift a mean, and real runs come nearer to the median, so the parts add up to that.
    typical = median(totals) * len(totals) / sum(totals) if any(totals) else 1.0
    parts = _shared_out([(node, seconds * typical) for node, seconds in expected])
    return TimeLeft(p10_s, p50_s, p90_s, *parts)


def stage_shares(
    ways: Sequence[Way], durations: Durations, slots: int, waits: frozenset[str]
) -> dict[str, float]:
    """Each stage's part of the working time, if every agent takes its usual time. They add up to 1."""
    seconds_in: dict[str, float] = defaultdict(float)
    for way in ways:
        prepared = _Prepared(way, durations, waits)
        usual = [exp(law.mean + law.follows * durations.pace) for law in prepared.laws]
        seconds = [usual[law] if law >= 0 else 0.0 for law in prepared.law_of]
        spans: dict[str, list[Interval]] = defaultdict(list)
        for node, own, end in zip(way.nodes, seconds, prepared.graph.ends(seconds, slots), strict=True):
            if own:
                spans[node.stage or ""].append((end - own, end))
        for stage, own_spans in spans.items():
            seconds_in[stage] += way.weight * length(union(own_spans))
    total = sum(seconds_in.values())
    return {stage: own / total for stage, own in seconds_in.items() if total}


def _shared_out(
    expected: Sequence[tuple[Node, float]],
) -> tuple[dict[str, float], dict[tuple[str, str], float], dict[tuple[str, str], float]]:
    """By stage, by agent and by item."""
    by_stage: dict[str, float] = defaultdict(float)
    by_agent: dict[tuple[str, str], float] = defaultdict(float)
    by_item: dict[tuple[str, str], float] = defaultdict(float)
    for node, seconds in expected:
        stage = node.stage or ""
        by_stage[stage] += seconds
        by_item[node.item, stage] += seconds
        if node.agent:
            by_agent[node.agent, stage] += seconds
    return dict(by_stage), dict(by_agent), dict(by_item)


def _seconds(
    way: _Prepared, durations: Durations, spent: Mapping[str, float], luck: _Luck, draw: int
) -> list[float]:
    """What each node has left, in one draw."""
    ranks, normals = luck.ranks(draw, 1 + len(way.laws) + len(way.nodes)), luck.normals
    pace = durations.pace + durations.pace_sd * normals[ranks.pop(0)]
    means = [
        law.mean + law.follows * pace + law.sd * normals[rank]
        for law, rank in zip(way.laws, ranks, strict=False)
    ]
    seconds = []
    for node, law, rank in zip(way.nodes, way.law_of, ranks[len(means) :], strict=True):
        if law < 0:
            seconds.append(node.delay_s and node.delay_s * exp(pace))
        elif node.agent:
            seconds.append(
                _rest(exp(means[law]), way.laws[law], spent.get(node.agent, 0.0), luck.shares[rank])
            )
        else:
            seconds.append(exp(means[law] + way.laws[law].agent_sd * normals[rank]))
    return seconds


def _rest(usual_s: float, law: Law, spent_s: float, share: float) -> float:
    """An agent's time is log-logistic, given that it has lasted this long already."""
    scale = law.agent_sd * LOGISTIC
    if spent_s > usual_s:
        scale = max(scale, _WILD_SCALE * min(1.0, log(spent_s / usual_s) / log(_WILD)))
    odds = 1 + (spent_s / usual_s) ** (1 / scale)  # 1 / the chance of lasting so long
    return float(max(usual_s * (odds / (1 - share) - 1) ** scale - spent_s, 0.0))
