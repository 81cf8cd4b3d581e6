"""The agents still to come, by the script."""

from collections import Counter
from collections.abc import Sequence
from math import exp, sqrt

from agenttime_tui.forecast.from_history import nodes_at_work
from agenttime_tui.forecast.position import Position, is_open
from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.similar_runs import Similar
from agenttime_tui.forecast.simulation import Node
from agenttime_tui.timing.chains import Link
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.model import stage_name
from agenttime_tui.timing.plan import Future, Plan
from agenttime_tui.timing.stage_titles import stage_key

_COUNT_SD = 0.7  # of the square root of the agents that a stage may or may not have, from run to run
_ANY_COUNT = 0.03  # the fit of a count that no similar run came near


def weights_of(plan: Plan, own: Rounds, whole: Sequence[Similar]) -> list[float]:
    """The script says which futures are possible, and similar runs which of them are likely."""
    guessed = {stage_key(stage_name(title)) for title in plan.guessed}
    if len(plan.futures) < 2 or not whole or not guessed:
        return [future.weight for future in plan.futures]
    made = Counter(stage_key(stage_name(call.stage, call.label)) for call in plan.calls)
    totals = [
        made + Counter(stage_key(stage_name(s.stage)) for s in future.steps if s.stage is not None)
        for future in plan.futures
    ]
    sure = {stage: min(total[stage] for total in totals) for stage in guessed}

    def spare(stage: str, agents: float) -> float:
        return sqrt(max(agents - sure[stage], 0.0) + 0.25)

    fits = [_ANY_COUNT] * len(totals)
    for other, weight in whole:
        scale = own.run.items / other.run.items if own.run.items and other.run.items else 1.0
        theirs = {
            stage: spare(stage, other.agents_in(stage) * scale) for stage in guessed if other.knows(stage)
        }
        for place, total in enumerate(totals):
            miss = sum([(spare(stage, total[stage]) - count) ** 2 for stage, count in theirs.items()])
            fits[place] += weight * exp(-miss / (2 * _COUNT_SD**2 * sqrt(len(theirs) or 1)))
    return [future.weight * fit for future, fit in zip(plan.futures, fits, strict=True)]


def nodes_of(
    position: Position, future: Future, own: Rounds, jobs: Sequence[Job], owners: Sequence[str]
) -> list[Node]:
    """The open calls and the future's steps, without those that have ended. `owners` are the calls' items."""
    assert position.plan
    at_work = {node.agent: node for node in nodes_at_work(jobs)}
    numbers = _item_rounds(position, future) if own.run.items else _stage_rounds(position, future, own)
    calls = position.links[: len(position.plan.calls)]
    items = list(owners[: len(calls)])
    for step in future.steps:
        items.append(items[step.waits_on[0]] if step.follows_one else "")
    nodes: list[Node] = []
    places: list[int | None] = []  # of each call and step among the nodes
    for link in calls:
        node = None
        if link.job and link.job.state == "running":
            node = at_work.pop(link.job.agent, Node(None))
        elif is_open(link):
            node = Node(_key(link), numbers[len(places)])
        places.append(len(nodes) if node else None)
        nodes += [node] if node else []
    for step, job in zip(future.steps, position.jobs_of_steps(future), strict=True):
        waits_on = tuple([place for earlier in step.waits_on if (place := places[earlier]) is not None])
        if job:
            node = at_work.pop(job.agent, None)
        else:
            stage = None if step.stage is None else stage_key(stage_name(step.stage))
            node = Node(stage, numbers[len(places)], waits_on)
        places.append(len(nodes) if node else None)
        nodes += [node] if node else []
    for place, item in zip(places, items, strict=True):
        if place is not None and item:
            nodes[place] = nodes[place]._replace(item=item)
    return [*nodes, *at_work.values()]


def _key(link: Link) -> str:
    return stage_key(link.stage)


def _item_rounds(position: Position, future: Future) -> list[int]:
    """For each call and step: 1 if its item has been in its stage before, else 0."""
    assert position.plan
    been: list[frozenset[str]] = []
    by_branch: dict[int, frozenset[str]] = {}
    numbers = []
    for link, call in zip(position.links, position.plan.calls, strict=False):
        before = by_branch.get(call.branch, frozenset()) if call.branch else frozenset()
        numbers.append(int(_key(link) in before))
        by_branch[call.branch] = before | {_key(link)}
        been.append(by_branch[call.branch])
    for step in future.steps:
        before = been[step.waits_on[0]] if step.follows_one else frozenset()
        stage = stage_key(stage_name(step.stage or ""))
        numbers.append(int(stage in before))
        been.append(before | {stage})
    return numbers


def _stage_rounds(position: Position, future: Future, own: Rounds) -> list[int]:
    """For each call and step, its round: a stage has a new one when it comes again after another."""
    assert position.plan
    latest = {stage: len(rounds) - 1 for stage, rounds in own.by_stage.items()}
    going = {stage for stage, rounds in own.by_stage.items() if rounds[-1].state == "open"}
    going |= {stage for stage, _, _ in own.all[-1:]}
    stages = [None if link.job else _key(link) for link in position.links[: len(position.plan.calls)]]
    for step, job in zip(future.steps, position.jobs_of_steps(future), strict=True):
        stages.append(None if job or step.stage is None else stage_key(stage_name(step.stage)))
    numbers = []
    for stage in stages:
        if stage is not None and stage not in going:
            latest[stage], going = latest.get(stage, -1) + 1, {stage}
        numbers.append(latest.get(stage or "", 0))
    return numbers
