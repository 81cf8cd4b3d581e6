"""The agents still to come, by the script."""

from collections import Counter
from collections.abc import Sequence
from math import exp, log

from agenttime_tui.forecast.position import Position, is_open, stage_name
from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.similar_runs import Similar
from agenttime_tui.forecast.simulation import Node
from agenttime_tui.timing.plan import Future, Plan
from agenttime_tui.timing.stage_titles import stage_key

_COUNT_SD = 0.35  # of the log of a stage's agents, from one run of a workflow to the next
_ANY_COUNT = 0.03  # the fit of a count that no similar run came near


def weights_of(plan: Plan, own: Rounds, whole: Sequence[Similar]) -> list[float]:
    """The script says which futures are possible, and similar runs which of them are likely."""
    guessed = {stage_key(stage_name(title)) for title in plan.guessed}
    if len(plan.futures) < 2 or not whole or not guessed:
        return [future.weight for future in plan.futures]
    made = Counter(stage_key(stage_name(call.stage, call.label)) for call in plan.calls)
    past = []
    for other, weight in whole:
        scale = own.run.items / other.run.items if own.run.items and other.run.items else 1.0
        counts = {stage: other.agents_in(stage) * scale for stage in guessed if other.knows(stage)}
        past.append(({stage: max(count, made[stage]) for stage, count in counts.items()}, weight))
    weights = []
    for future in plan.futures:
        counts_ahead = made + Counter(
            stage_key(stage_name(s.stage)) for s in future.steps if s.stage is not None
        )
        fit = _ANY_COUNT
        for counts, weight in past:
            misses = [log((counts_ahead[stage] + 1) / (count + 1)) ** 2 for stage, count in counts.items()]
            fit += weight * exp(-sum(misses) / max(len(misses), 1) / (2 * _COUNT_SD**2))
        weights.append(future.weight * fit)
    return weights


def nodes_of(position: Position, future: Future, own: Rounds) -> list[Node]:
    """The open calls and the future's steps, without those that have ended."""
    assert position.plan
    nodes: list[Node] = []
    places: list[int | None] = []  # of each call and step among the nodes
    counter = _RoundCounter(own)
    for link in position.links[: len(position.plan.calls)]:
        places.append(len(nodes) if is_open(link) else None)
        if link.job and link.job.state == "running":
            nodes.append(Node(stage_key(link.job.stage), link.job.round, agent=link.job.agent))
        elif is_open(link):
            stage = stage_key(stage_name(link.stage, link.label))
            nodes.append(Node(stage, counter.number(stage)))
    placed = set()
    for step, job in zip(future.steps, position.jobs_of_steps(future), strict=True):
        places.append(None if job and job.state != "running" else len(nodes))
        waits_on = tuple([place for earlier in step.waits_on if (place := places[earlier]) is not None])
        if job and job.state == "running":
            placed.add(job.agent)
            nodes.append(Node(stage_key(job.stage), job.round, agent=job.agent))
        elif step.stage is None:
            nodes.append(Node(None, waits_on=waits_on))
        elif not job:
            stage = stage_key(stage_name(step.stage))
            nodes.append(Node(stage, counter.number(stage), waits_on))
    unplaced = [job for job in position.later if job.state == "running" and job.agent not in placed]
    return nodes + [Node(stage_key(job.stage), job.round, agent=job.agent) for job in unplaced]


class _RoundCounter:
    """A stage has a new round when it comes again after another."""

    def __init__(self, own: Rounds) -> None:
        self._numbers = {stage: len(rounds) - 1 for stage, rounds in own.by_stage.items()}
        self._open = {stage for stage, rounds in own.by_stage.items() if rounds[-1].state == "open"}
        self._open |= {stage for stage, _, _ in own.all[-1:]}

    def number(self, stage: str) -> int:
        if stage not in self._open:
            self._numbers[stage] = self._numbers.get(stage, -1) + 1
            self._open = {stage}
        return self._numbers[stage]
