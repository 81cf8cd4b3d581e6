"""The working time that a live run has left, by simulation, and the clock times that follow."""

from functools import cache
from math import exp, floor, log, sqrt

from agenttime_tui.forecast.course import HANDOVER_S, Course, Leg
from agenttime_tui.forecast.outlook import Finish
from agenttime_tui.forecast.pace import Durations
from agenttime_tui.forecast.paths import Path, paths_from
from agenttime_tui.forecast.reference import Member, Reference
from agenttime_tui.stats import MIN_RUNS, Z90, median, quantile

_DRAWS = 256
_MOST_OPEN = 3  # of many visits in flight, those that should end last decide
_LOGISTIC = Z90 / log(9)  # the scale of a logistic with the p90 of a standard normal
_REDRAW = (
    0.02  # the forecast is worked out again each time a visit has gone on by this share of its usual time
)
# Now and then a visit runs wild, so one that is far past its usual time is not always about to end.
_WILD_CHANCE, _WILD_SCALE = 0.04, 0.3
_WILD_DRAWS = 0.25  # more than their due, at less weight, since far out they are all that is left
_BEYOND = 2.0  # times the longest similar run
_ROUNDINGS_S = (1, 5, 15, 30, 60, 300, 600, 900, 1800, 3600)


# The run's pace, the time of the visits yet to start, the open visits' luck, and whether they run wild.
Draw = tuple[float, float, float, bool]


@cache
def _lattice() -> list[Draw]:
    """Evenly spread points in place of random ones: fewer are needed, and every process has the same."""

    def normal(share: float) -> float:
        return float(4.91 * (share**0.14 - (1 - share) ** 0.14))

    return [
        (
            normal((0.5 + draw * 0.8566748839) % 1),
            normal((0.5 + draw * 0.7338918566) % 1),
            (0.5 + draw * 0.6287067210) % 1,
            (0.5 + draw * 0.5385972572) % 1 < _WILD_DRAWS,
        )
        for draw in range(_DRAWS)
    ]


class Projection:
    """A run's possible futures. They stand until a visit starts or ends; only the time spent changes."""

    def __init__(self, course: Course, reference: Reference) -> None:
        whole = [member for member in reference.members if member.course.run.whole]
        durations = Durations(reference)
        going = _going_on(course, whole)
        paths = paths_from(course, reference.members, durations)
        self._draws = _draw(
            paths, durations, [leg for leg in course.legs if leg.visit.state == "done" and leg not in going]
        )
        self._longest_s = max(member.course.length_s for member in whole) * exp(max(reference.size_gap, 0.0))
        self._bounded = len(whole) >= MIN_RUNS
        laws = [(leg, *durations.of(leg.stage, leg.round)) for leg in going]
        laws.sort(key=lambda law: -law[0].visit.begin - exp(law[1]))
        self._open = [
            (course.legs.index(leg), exp(usual), sqrt(variance * durations.doubt) * _LOGISTIC)
            for leg, usual, variance in laws[:_MOST_OPEN]
        ]
        ahead_s = quantile(sorted([(rest, 1.0) for _, rest, _, _ in self._draws]), 0.5)
        ahead_s += max((usual for _, usual, _ in self._open), default=0.0)
        self._rounding = max((step for step in _ROUNDINGS_S if step <= ahead_s / 15), default=1)
        self._simulated: tuple[list[float], float, float] | None = None

    def finish(self, course: Course, resumes_at: float | None) -> Finish | None:
        """None when the run is far beyond all history."""
        if course.length_s > _BEYOND * self._longest_s:
            return None
        worked = max([leg.visit.end for leg in course.legs], default=0.0)
        visits = [course.legs[index].visit for index, _, _ in self._open]
        spent = [max(worked - visit.begin - visit.redone_s, 0.0) for visit in visits]
        marks = [_mark(time, usual) for time, (_, usual, _) in zip(spent, self._open, strict=True)]
        if not self._simulated or self._simulated[0] != marks:
            self._simulated = (marks, *self._simulate(marks))
        since = min([time - mark for time, mark in zip(spent, marks, strict=True)], default=0.0)
        p50, p90 = (max(left - since, left / 2) for left in self._simulated[1:])
        start = max(course.run.end, resumes_at or 0.0)
        if not self._bounded:
            return Finish(self._on_the_clock(start, p50), None, p50, None)
        return Finish(self._on_the_clock(start, p50), self._on_the_clock(start, p90), p50, p90)

    def _simulate(self, spent: list[float]) -> tuple[float, float]:
        """An open visit's time is log-logistic, given that it has lasted this long already."""
        outcomes = []
        laws = [(time, usual, scale) for time, (_, usual, scale) in zip(spent, self._open, strict=True)]
        wild_weight = _WILD_CHANCE / (1 - _WILD_CHANCE) * (1 - _WILD_DRAWS) / _WILD_DRAWS
        for pace, rest, luck, wild in self._draws:
            left, rarity = 0.0, 1.0
            for time, usual, tame in laws:
                scale = tame + _WILD_SCALE * wild
                odds = 1 + (time / (usual * pace)) ** (1 / scale)  # 1 / the chance of lasting so long
                left = max(left, usual * pace * (odds / luck - 1) ** scale - time)
                rarity = max(rarity, odds)
            outcomes.append((left + rest, (wild_weight if wild else 1.0) / rarity))
        outcomes.sort()
        return quantile(outcomes, 0.5), quantile(outcomes, 0.9)

    def _on_the_clock(self, start: float, left_s: float) -> float:
        step = self._rounding
        return float(step * max(round(round(start + left_s, 1) / step), start // step + 1))


def _mark(spent_s: float, usual_s: float) -> float:
    """The last of a fixed series of moments, so that the answer does not depend on when it was asked."""
    return usual_s * (exp(floor(log(1 + spent_s / usual_s) / _REDRAW) * _REDRAW) - 1)


def _going_on(course: Course, whole: list[Member]) -> list[Leg]:
    """Open visits, one cut short with nothing after it, and stages that are between two agents."""
    last_begin = course.legs[-1].visit.begin if course.legs else 0.0
    latest = [legs[-1] for legs in course.rounds.values()]
    going = [leg for leg in course.legs if leg.visit.state == "open"]
    going += [leg for leg in latest if leg.visit.state == "cut" and leg.visit.end >= last_begin and not going]
    if not going and course.legs and _has_more_agents(course.legs[-1], whole):
        return course.legs[-1:]
    feeder = min(going, key=lambda leg: leg.visit.begin, default=None)
    for leg in latest if feeder else ():
        if feeder and leg.visit.state == "done" and leg.visit.begin > feeder.visit.begin + HANDOVER_S:
            outlasted = [
                other.rounds[leg.stage][0].visit.end > other.rounds[feeder.stage][0].visit.end
                for other, _ in whole
                if leg.stage in other.rounds and feeder.stage in other.rounds
            ]
            if outlasted and sum(outlasted) >= 0.9 * len(outlasted):
                going.append(leg)
    return going


def _has_more_agents(leg: Leg, whole: list[Member]) -> bool:
    """A stage whose agents work one after another looks done for a moment between each two."""
    same = [legs[leg.round] for other, _ in whole if len(legs := other.rounds.get(leg.stage, [])) > leg.round]
    return bool(same) and leg.visit.agents < median([other.visit.agents for other in same])


def _draw(paths: list[Path], durations: Durations, finished: list[Leg]) -> list[Draw]:
    """Paths get their shares of the draws by how well their pace fits the run's so far."""
    seen, precision = durations.evidence(finished)
    prior = durations.pace_variance
    trust = prior * precision / (prior * precision + 1)
    pace_sd = sqrt(prior * (1 - trust))
    paths = sorted(paths, key=lambda path: path.median_s)
    misfits = [(seen - path.pace) ** 2 * trust / prior / 2 for path in paths]
    best = min(misfits)
    weights = [path.weight * exp(best - misfit) for path, misfit in zip(paths, misfits, strict=True)]
    share = sum(weights) / _DRAWS
    lattice, widen = _lattice(), sqrt(durations.doubt)
    draws: list[Draw] = []
    reached = 0.0
    for path, weight in zip(paths, weights, strict=True):
        reached += weight
        centre = path.pace + trust * (seen - path.pace)
        for for_pace, for_rest, luck, wild in lattice[len(draws) : round(reached / share)]:
            pace = exp(centre + pace_sd * for_pace)
            draws.append((pace, pace * path.median_s * exp(path.sd * widen * for_rest), luck, wild))
    return draws
