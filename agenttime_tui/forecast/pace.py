"""How long visits take: log time = the usual for that stage and round + the run's pace + noise."""

from math import sqrt

from agenttime_tui.forecast.course import Leg
from agenttime_tui.forecast.reference import Reference
from agenttime_tui.stats import Z90, effective_count, log_of, median, student_90

_PRIOR_VARIANCE, _PRIOR_WEIGHT = 0.35**2, 1.5  # of a visit's log time, before any run is seen
_PACE_SHARE = 0.35  # of that variance, until the runs say otherwise
_POOLING = 5.0  # a stage's noise leans on all stages' with the weight of this many visits
_WILD_SDS = 3.0
_LEAST_VARIANCE = 0.1**2
_MOST_ROUNDS = 10  # later ones are taken to be like the last of these
_ONE_KIND = 0.3**2  # pace that varies more than this may come from runs of different kinds
_UNSEEN_VARIANCE = 1.0  # of a stage that no similar run has had


class Durations:
    """Fitted to the finished visits of a reference class."""

    def __init__(self, reference: Reference) -> None:
        top = reference.members[0].weight
        weights = [member.weight / top for member in reference.members]
        rows = [
            [
                (leg, log_of(leg.span_s))
                for leg in member.course.legs
                if leg.round < _MOST_ROUNDS and leg.visit.state == "done"
            ]
            for member in reference.members
        ]
        paces, noise = _split(rows)
        timed = [
            (pace, weight, len(row)) for pace, weight, row in zip(paces, weights, rows, strict=True) if row
        ]
        count = effective_count([weight for _, weight, _ in timed]) if timed else 1.0
        total = sum([weight for _, weight, _ in timed]) or 1.0
        centre = sum([pace * weight for pace, weight, _ in timed]) / total

        cells: dict[str, dict[int, list[tuple[float, float]]]] = {}
        for row, weight in zip(noise, weights, strict=True):
            for leg, usual, off in row:
                cells.setdefault(leg.stage, {}).setdefault(leg.round, []).append(
                    (usual + off + centre, weight)
                )
        self._usual = {stage: _by_round(rounds) for stage, rounds in cells.items()}
        self._unseen = median([usual[0] for usual in self._usual.values()] or [0.0])

        squares: dict[str, list[float]] = {}
        for row in noise:
            for leg, _, off in row if len(row) > 1 else ():
                squares.setdefault(leg.stage, []).append(off * off)
        visits = sum(map(len, squares.values()))
        means = len({(leg.stage, leg.round > 0) for row in noise if len(row) > 1 for leg, _, _ in row})
        freedom = max(visits - means - sum([len(row) > 1 for row in noise]) + 1, 0) if visits else 0
        noise_sum = sum(map(sum, squares.values()))
        pace_sum = sum([(pace - centre) ** 2 * weight for pace, weight, _ in timed]) / total * count
        seen = pace_sum + (noise_sum / freedom * (count - 1) if freedom else 0.0)
        overall = (seen + _PRIOR_VARIANCE * _PRIOR_WEIGHT) / (count - 1 + _PRIOR_WEIGHT)
        pooled = (noise_sum + 2 * (1 - _PACE_SHARE) * min(overall, _PRIOR_VARIANCE)) / (freedom + 2)
        blur = pooled * sum([weight / visits_ for _, weight, visits_ in timed]) / total
        spread = max(pace_sum - blur * (count - 1), 0.0) + 3 * _PACE_SHARE * min(overall, _PRIOR_VARIANCE)
        spread /= count + 2
        # What is not known of the means and spreads themselves widens every forecast.
        self.doubt = (1 + 1 / count) * (student_90(count + 3) / Z90) ** 2
        unbiased = visits / freedom if freedom else 0.0
        self._pooled = pooled
        self._noise = {
            stage: (sum(own) * unbiased + _POOLING * pooled) / (len(own) * bool(freedom) + _POOLING)
            for stage, own in squares.items()
        }
        within = min(spread, _ONE_KIND)
        self.pace_variance = within * self.doubt + reference.size_gap**2 / 3
        # One a member. Time grows with the agents by somewhere between not at all and in proportion.
        self.paces = [(pace - centre) * sqrt(1 - within / spread) + reference.size_gap / 2 for pace in paces]

    def knows(self, stage: str) -> bool:
        return stage in self._usual

    def of(self, stage: str, round_: int) -> tuple[float, float]:
        """The mean and variance of a visit's log time, at the usual pace."""
        if usual := self._usual.get(stage):
            return usual[min(round_, len(usual) - 1)], max(
                self._noise.get(stage, self._pooled), _LEAST_VARIANCE
            )
        return self._unseen, _UNSEEN_VARIANCE

    def evidence(self, finished: list[Leg]) -> tuple[float, float]:
        """The pace that a run's finished visits point to, and the precision of that."""
        offsets = []
        for leg in finished:
            if self.knows(leg.stage):
                usual, variance = self.of(leg.stage, leg.round)
                offsets.append((log_of(leg.span_s) - usual, variance * self.doubt))
        if not offsets:
            return 0.0, 0.0
        # One wild stage says little of the pace: the further from the rest, the less it counts.
        likely = median([0.0, *(off for off, _ in offsets)])
        room = self.pace_variance + max(map(abs, self.paces)) ** 2
        trust = [
            1 / variance / max(1.0, (off - likely) ** 2 / (4 * (variance + room)))
            for off, variance in offsets
        ]
        return sum([off * weight for (off, _), weight in zip(offsets, trust, strict=True)]) / sum(trust), sum(
            trust
        )


def _split(rows: list[list[tuple[Leg, float]]]) -> tuple[list[float], list[list[tuple[Leg, float, float]]]]:
    """Each run's pace, and each visit's usual log time and noise, with wild visits reined in."""
    paces = [0.0] * len(rows)
    for _ in range(2):  # slow runs may be those with more stages, so the second pass allows for pace
        cells: dict[tuple[str, bool], list[float]] = {}
        for row, pace in zip(rows, paces, strict=True):
            for leg, x in row:
                cells.setdefault((leg.stage, leg.round > 0), []).append(x - pace)
        usual = {cell: median(values) for cell, values in cells.items()}
        offsets = [[x - usual[leg.stage, leg.round > 0] for leg, x in row] for row in rows]
        paces = [median(row) if row else 0.0 for row in offsets]
    sizes = [abs(off - pace) for row, pace in zip(offsets, paces, strict=True) for off in row]
    reach = _WILD_SDS * max(1.4826 * median(sizes or [0.0]), 0.25)
    noise = []
    for index, (row, own) in enumerate(zip(rows, offsets, strict=True)):
        low, high = paces[index] - reach, paces[index] + reach
        tamed = [low if off < low else high if off > high else off for off in own]
        paces[index] = pace = sum(tamed) / (len(tamed) or 1)
        noise.append(
            [(leg, x - off, kept - pace) for (leg, x), off, kept in zip(row, own, tamed, strict=True)]
        )
    return paces, noise


def _by_round(rounds: dict[int, list[tuple[float, float]]]) -> list[float]:
    """Late rounds are seen in few runs, so each leans on the one before it."""
    usual: list[float] = []
    for number in sorted(rounds):
        seen = rounds[number] + ([(usual[-1], 2.0)] if len(usual) > 1 else [])
        mean = sum([x * weight for x, weight in seen]) / sum([weight for _, weight in seen])
        usual += [mean] * (number + 1 - len(usual))
    return usual
