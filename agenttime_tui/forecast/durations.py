"""How long agents take.

The log of an agent's working time is the usual for its stage, plus the run's pace, plus what is peculiar
to this round, plus its own luck. The usual comes from similar runs, else from this user's other agents
and from constants. Agents that have finished, or have worked so long already, then tell the rest.
"""

from collections.abc import Sequence
from math import copysign, exp, hypot, log, sqrt
from operator import mul
from typing import NamedTuple

from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.similar_runs import SimilarRuns
from agenttime_tui.stats import Z90, effective_count, log_of, median, robust_sd, student_90
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.stage_titles import stage_key

AGENT_SD = 0.23  # among the agents of one stage
LOGISTIC = Z90 / log(9)  # the scale of a logistic with the p90 of a standard normal


class Constants(NamedTuple):
    """From published runs of real workflows. All are on a log scale."""

    first: float = log(420)  # an agent of the first stage
    fan_out: float = log(0.45)  # one of many in a later stage, against that
    lone: float = log(0.65)
    pace_sd: float = 0.45
    first_sd: float = 0.4
    later_sd: float = 0.55


CONSTANTS = Constants()
_RUN_SD = 0.3  # of a round's log time from run to run, before any run is seen
_PACE_SHARE = 0.35  # of that variance, until the runs say otherwise
_POOLING = 5.0  # a stage's spread leans on all stages' with the weight of this many rounds
_WILD_SDS = 3.0
_LEAST_SD = 0.07
_UNSEEN_SD = 0.9  # of a stage that no similar run has had
_REPEAT = log(0.6)  # an item's later round against its first, until one has been seen
_GRID = [step / 4 for step in range(-16, 17)]  # in standard deviations

Cell = tuple[str, int]  # a stage's key, and a round of it


class Law(NamedTuple):
    """An agent's log time is `mean + follows * pace + sd * a normal draw + agent_sd * its own draw`."""

    mean: float
    follows: float
    sd: float
    agent_sd: float


class _Evidence(NamedTuple):
    """How far from its law a round's agents point."""

    law: Law
    offset: float
    precision: float


class _Seen(NamedTuple):
    """One finished round of a similar run."""

    run: int
    cell: Cell  # later rounds are all round 1
    log_mean: float
    agents: int
    log_sd: float


class Usual:
    """What is known before the run's own agents are looked at."""

    def __init__(self, similar: SimilarRuns, others: Sequence[Rounds]) -> None:
        """`others` are the user's latest runs of any workflow."""
        offsets = [median(own) for other in others if (own := self._offsets(other))]
        self._shift = sum(offsets) / (len(offsets) + 2)
        self.pace_sd = CONSTANTS.pace_sd * sqrt(1 - 0.3 * len(offsets) / (len(offsets) + 2))
        self._laws: dict[Cell, Law] = {}
        self._unseen_mean = 0.0
        seen = [
            _Seen(place, (stage, later), times.log_mean, times.agents, times.log_sd)
            for place, other in enumerate(similar.runs)
            for stage, number, round_ in other.rounds.all
            for later, times in ((min(number, 1), round_.times), (1, round_.repeat_times))
            if round_.state == "done" and times.agents
        ]
        if seen:
            self._fit(seen, [other.weight / similar.runs[0].weight for other in similar.runs], similar)

    def _offsets(self, other: Rounds) -> list[float]:
        return [
            round_.times.log_mean - self._constant(place == 0, round_.agents)
            for place, (_, _, round_) in enumerate(other.all[:8])
            if round_.times.agents
        ]

    def _constant(self, first: bool, agents: int) -> float:
        if first:
            return CONSTANTS.first
        return CONSTANTS.first + (CONSTANTS.fan_out if agents > 1 else CONSTANTS.lone)

    def _fit(self, seen: list[_Seen], weights: list[float], similar: SimilarRuns) -> None:
        usual, paces = _usual_and_paces(seen)
        misses = [row.log_mean - usual[row.cell] - paces[row.run] for row in seen]
        reach = _WILD_SDS * robust_sd(misses, 0.25)
        seen = [
            row._replace(log_mean=row.log_mean - miss + copysign(reach, miss)) if abs(miss) > reach else row
            for row, miss in zip(seen, misses, strict=True)
        ]
        by_cell: dict[Cell, list[_Seen]] = {}
        for row in seen:
            by_cell.setdefault(row.cell, []).append(row)
        means = {
            cell: _mean([row.log_mean for row in rows], [weights[row.run] for row in rows])
            for cell, rows in by_cell.items()
        }
        count = effective_count([weights[run] for run in paces])
        noise, pace_variance, squares = _variances(seen, means, weights, count)
        # What is not known of the means and spreads themselves widens every forecast.
        doubt = (1 + 1 / count) * (student_90(count + 3) / Z90) ** 2
        remote = (1 - similar.runs[0].weight) * _RUN_SD**2  # even the closest run is of other work
        self.pace_sd = sqrt(pace_variance * doubt + similar.size_gap**2 / 3 + remote / 2)
        all_agents_sd = _agent_sd(seen, AGENT_SD)
        for cell, rows in by_cell.items():
            variance = (sum(squares[cell]) + _POOLING * noise) / (
                len(squares[cell]) + _POOLING
            ) * doubt + remote / 2
            agents = median([row.agents for row in rows])
            # A lone agent's luck is most of what its stage varies by.
            agent_sd = (
                _agent_sd(rows, all_agents_sd) if agents > 1 else min(all_agents_sd, sqrt(0.8 * variance))
            )
            sd = sqrt(max(variance - agent_sd**2 / agents, _LEAST_SD**2))
            self._laws[cell] = Law(means[cell], 1.0, sd, max(agent_sd, _LEAST_SD))
        self._unseen_mean = median(list(means.values()))

    def knows(self, stage: str) -> bool:
        return (stage, 0) in self._laws

    def law(self, cell: Cell, first: bool, agents: int) -> Law:
        stage, number = cell
        if law := self._laws.get((stage, min(number, 1))):
            return law
        if law := self._laws.get((stage, 0)):
            return law._replace(sd=sqrt(law.sd**2 + _RUN_SD**2 / 2))
        guess = self._constant(first, agents) + self._shift
        if self._laws:
            return Law((guess + self._unseen_mean) / 2, 1.0, _UNSEEN_SD, AGENT_SD)
        return Law(guess, 1.0, CONSTANTS.first_sd if first else CONSTANTS.later_sd, AGENT_SD)


class Durations:
    """The usual, corrected by this run's agents."""

    def __init__(self, usual: Usual, jobs: Sequence[Job], has_items: bool) -> None:
        self._usual, self._has_items = usual, has_items
        self._first = stage_key(jobs[0].stage) if jobs else None
        by_cell: dict[Cell, list[Job]] = {}
        for job in jobs:
            if job.state != "lost":
                by_cell.setdefault(self.cell(stage_key(job.stage), job.round), []).append(job)
        self._evidence: dict[Cell, _Evidence] = {}
        repeats = [cell for cell in by_cell if self._rests_on_first_round(cell)]
        for cell, own in by_cell.items():
            if cell not in repeats:
                self._take_in(cell, own)
        self.pace, self.pace_sd = _pace(list(self._evidence.values()), usual)
        for cell in repeats:
            self._take_in(cell, by_cell[cell])

    def _take_in(self, cell: Cell, jobs: Sequence[Job]) -> None:
        law = self._prior(cell, len(jobs))
        law = law._replace(agent_sd=_own_agent_sd(jobs, law.agent_sd))
        prior_sd = hypot(law.sd, law.follows * self._usual.pace_sd)
        self._evidence[cell] = _evidence(jobs, law, prior_sd)

    def _rests_on_first_round(self, cell: Cell) -> bool:
        stage, number = cell
        return number > 0 and not self._usual.knows(stage)

    def cell(self, stage: str, number: int) -> Cell:
        """History says how rounds differ. Without it, a stage's earlier rounds are the best guide."""
        if self._has_items:
            return stage, min(number, 1)
        return stage, number if self._usual.knows(stage) else 0

    def _prior(self, cell: Cell, agents: int) -> Law:
        if self._first is None:  # before launch, the first stage that is asked about comes first
            self._first = cell[0]
        if not self._rests_on_first_round(cell):
            return self._usual.law(cell, cell[0] == self._first, agents)
        first = self.law((cell[0], 0), agents)
        mean = first.mean + first.follows * self.pace + _REPEAT
        return Law(mean, 0.0, hypot(first.sd, first.follows * self.pace_sd, _RUN_SD), first.agent_sd)

    def law(self, cell: Cell, agents: int) -> Law:
        """`agents` is how many the stage has, which matters only where nothing else is known of it."""
        if cell not in self._evidence:
            return self._prior(cell, agents)
        law, offset, weight = self._evidence[cell]
        own = weight * law.sd**2 / (1 + weight * law.sd**2)  # the share that its own agents decide
        sd = max(law.sd * sqrt(1 - own), _LEAST_SD / 2)
        return Law(law.mean + own * offset, law.follows * (1 - own), sd, law.agent_sd)


def _pace(stages: Sequence[_Evidence], usual: Usual) -> tuple[float, float]:
    """The run's pace and its sd. One wild stage says little of it, and several that agree say much."""
    offsets = [stage.offset for stage in stages if stage.precision]
    variances = [stage.law.sd**2 + 1 / stage.precision for stage in stages if stage.precision]
    offsets, variances = [0.0, *offsets], [usual.pace_sd**2, *variances]
    pace = median(offsets) if len(offsets) > 2 else 0.0
    for _ in range(3):
        # The further out a voice is, the less it counts.
        weights = [
            1 / variance / max(1.0, (offset - pace) ** 2 / (variance + usual.pace_sd**2) / 4)
            for offset, variance in zip(offsets, variances, strict=True)
        ]
        pace = _mean(offsets, weights)
    return pace, sqrt(1 / sum(weights))


def _evidence(jobs: Sequence[Job], law: Law, prior_sd: float) -> _Evidence:
    done = [log_of(job.work_s) - law.mean for job in jobs if job.state == "done"]
    running = [log_of(job.work_s) - law.mean for job in jobs if job.state == "running"]
    # The prior and the finished agents make a normal; each agent at work then only sets a lower bound.
    precision = 1 / prior_sd**2 + len(done) / law.agent_sd**2
    mean, sd = sum(done) / law.agent_sd**2 / precision, sqrt(1 / precision)
    scale = law.agent_sd * LOGISTIC
    running = [offset for offset in running if offset > mean - 4 * sd - 4 * scale]
    if running:
        centre = mean if done else max(mean, min(running))
        points = [centre + sd * step for step in _GRID]
        logs = [
            -(((point - mean) / sd) ** 2) / 2
            - sum([_softplus((offset - point) / scale) for offset in running])
            for point in points
        ]
        highest = max(logs)
        weights = [exp(value - highest) for value in logs]
        mean = _mean(points, weights)
        precision = 1 / max(_mean([(point - mean) ** 2 for point in points], weights), (sd / 8) ** 2)
    gained = precision - 1 / prior_sd**2
    return _Evidence(law, mean * precision / gained, gained) if gained > 1e-3 else _Evidence(law, 0.0, 0.0)


def _softplus(value: float) -> float:
    """Minus the log of a logistic's chance to lie above `value`, flatter far out: some agents run wild."""
    return log(1 + exp(value)) if value < 4 else 4.02 + (value - 4) / 4


def _own_agent_sd(jobs: Sequence[Job], prior_sd: float) -> float:
    logs = [log_of(job.work_s) for job in jobs if job.state == "done"]
    mean = sum(logs) / max(len(logs), 1)
    return sqrt((sum([(value - mean) ** 2 for value in logs]) + 4 * prior_sd**2) / (max(len(logs), 1) + 3))


def _agent_sd(seen: Sequence[_Seen], prior_sd: float) -> float:
    squares = sum([(row.agents - 1) * row.log_sd**2 for row in seen])
    return sqrt((squares + 4 * prior_sd**2) / (sum([row.agents - 1 for row in seen]) + 4))


def _mean(values: Sequence[float], weights: Sequence[float]) -> float:
    return sum(map(mul, values, weights)) / sum(weights)


def _usual_and_paces(seen: Sequence[_Seen]) -> tuple[dict[Cell, float], dict[int, float]]:
    """By medians, so that a wild round moves neither."""
    paces = dict.fromkeys([row.run for row in seen], 0.0)
    for _ in range(2):  # slow runs may be those with more stages, so the second pass allows for pace
        cells: dict[Cell, list[float]] = {}
        for row in seen:
            cells.setdefault(row.cell, []).append(row.log_mean - paces[row.run])
        usual = {cell: median(values) for cell, values in cells.items()}
        runs: dict[int, list[float]] = {}
        for row in seen:
            runs.setdefault(row.run, []).append(row.log_mean - usual[row.cell])
        paces = {run: median(offsets) for run, offsets in runs.items()}
    return usual, paces


def _variances(
    seen: Sequence[_Seen], means: dict[Cell, float], weights: Sequence[float], count: float
) -> tuple[float, float, dict[Cell, list[float]]]:
    """Of a round about its run's pace, and of that pace; and each cell's squared misses."""
    runs: dict[int, list[float]] = {}
    for row in seen:
        runs.setdefault(row.run, []).append(row.log_mean - means[row.cell])
    paces = {run: sum(offsets) / len(offsets) for run, offsets in runs.items()}
    freedom = max(len(seen) - len(means) - len(runs) + 1, 0)
    squares: dict[Cell, list[float]] = {cell: [] for cell in means}
    for row in seen if freedom else ():
        squares[row.cell].append((row.log_mean - means[row.cell] - paces[row.run]) ** 2 * len(seen) / freedom)
    noise_sum = sum(map(sum, squares.values())) * freedom / len(seen)
    run_weights = [weights[run] for run in runs]
    pace_sum = _mean([pace**2 for pace in paces.values()], run_weights) * count
    overall = pace_sum + (noise_sum / freedom * (count - 1) if freedom else 0.0)
    prior = min((overall + 1.5 * _RUN_SD**2) / (count + 0.5), _RUN_SD**2)
    noise = (noise_sum + 2 * (1 - _PACE_SHARE) * prior) / (freedom + 2)
    blur = noise * _mean([1 / len(offsets) for offsets in runs.values()], run_weights)
    pace_variance = (max(pace_sum - blur * (count - 1), 0.0) + 3 * _PACE_SHARE * prior) / (count + 2)
    return noise, pace_variance, squares
