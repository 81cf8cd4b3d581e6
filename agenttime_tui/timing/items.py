"""Items: the things that chains of agents work on, such as modules or findings."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.timing.chains import Link, chains_of
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.model import OVER, RunState
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.stage_titles import stage_of

ItemState = Literal["queued", "running", "waiting", "done", "given_up", "lost", "skipped", "stopped"]


class Item(NamedTuple):
    name: str
    state: ItemState
    rounds: int  # that have begun
    verdict: str  # the latest
    passed: bool | None
    failed_rounds: int
    first_stage: str
    stage: str  # that it is in, or was last in
    start: float  # 0 while it is queued
    end: float
    agent_s: float
    agents: tuple[str, ...]  # the ids of its jobs' latest attempts
    places: tuple[int, ...]  # of its links among the run's


class _Step(NamedTuple):
    """One link of an item's chain."""

    link: Link
    place: int
    earlier: int  # a bit for the place of each link that it came after
    visits: dict[str, int]  # how often its item has come to each stage, by now
    tasks: frozenset[str]  # its labels in this visit to this stage, without their numbers

    @property
    def round(self) -> int:
        return max(self.visits.values())


def items_of(links: Sequence[Link], plan: Plan | None, state: RunState) -> list[Item]:
    """In the order of their first calls. Empty unless several things each go through a chain of agents."""
    if not (chains := chains_of(links, plan)):
        return []
    scene = _Scene(links, plan, state, list(chains.values()))
    return [scene.item(name, places) for name, places in chains.items()]


def only_loop(links: Sequence[Link], plan: Plan | None, state: RunState) -> Item | None:
    """For a run with no items: the calls that go round until a verdict passes, as one item with no name."""
    judged = [place for place, link in enumerate(links) if link.passed is not None]
    if not judged:
        return None
    last = max(place for place, link in enumerate(links) if link.stage == links[judged[-1]].stage)
    places = list(range(judged[0], last + 1))
    return _Scene(links, plan, state, [places]).item("", places)


def owners_of(links: Sequence[Link], items: Sequence[Item]) -> list[str]:
    """The name of each link's item, or nothing."""
    names = {place: item.name for item in items for place in item.places}
    return [names.get(place, "") for place in range(len(links))]


class _Scene:
    """What an item's state depends on, beside its own links."""

    def __init__(
        self, links: Sequence[Link], plan: Plan | None, state: RunState, chains: Sequence[Sequence[int]]
    ) -> None:
        self._links, self._state = links, state
        self._earlier = _earlier_calls(plan) if plan else {}
        self._latest_begun = max(places[0] for places in chains)
        self._to_come: set[str] = set()
        if plan and state != "completed":
            self._to_come = {
                stage_of(step.stage) for own in plan.futures for step in own.steps if step.stage is not None
            }
        in_chains = {place for places in chains for place in places}
        ends = [job.end for place in in_chains if (job := links[place].job)]
        others = [link.job.start for place, link in enumerate(links) if link.job and place not in in_chains]
        self._moved_on = not plan and bool(ends and others) and max(others) > max(ends) - 1

    def item(self, name: str, places: Sequence[int]) -> Item:
        steps = self._steps(places)
        jobs = [step.link.job for step in steps if step.link.job]
        verdict, passed, failed_rounds = _judgement(steps)
        if self._state in OVER and _is_unread(steps[-1].link):
            passed = None
        at_work = [job for job in jobs if job.state == "running"]
        return Item(
            name=name,
            state=self._state_of(steps, passed),
            rounds=max((step.round for step in steps if step.link.job), default=0),
            verdict=verdict,
            passed=passed,
            failed_rounds=failed_rounds,
            first_stage=steps[0].link.stage,
            stage=at_work[-1].stage if at_work else steps[-1].link.stage,
            start=jobs[0].start if jobs else 0.0,
            end=max((job.end for job in jobs), default=0.0),
            agent_s=round(sum(job.agent_s for job in jobs), 3),
            agents=tuple(job.agent for job in jobs),
            places=tuple(places),
        )

    def _steps(self, places: Sequence[int]) -> list[_Step]:
        """A round begins when an item comes back to a stage or to a task in it. Judges share a round."""
        steps: dict[int, _Step] = {}
        so_far = 0
        for place in places:
            link, earlier = self._links[place], self._earlier.get(place, so_far)
            before = steps.get((earlier & so_far).bit_length() - 1)
            task = re.sub(r"\d+", "", link.label)
            if before and before.link.stage == link.stage and not self._is_again(place, task, before):
                steps[place] = _Step(link, place, earlier, before.visits, before.tasks | {task})
            else:
                visits = dict(before.visits) if before else {}
                visits[link.stage] = visits.get(link.stage, 0) + 1
                steps[place] = _Step(link, place, earlier, visits, frozenset({task}))
            so_far |= 1 << place
        return list(steps.values())

    def _is_again(self, place: int, task: str, before: _Step) -> bool:
        if task not in before.tasks:
            return False
        if not task:
            return before.link.passed is False
        # Only the plan can tell a second try from a second judge who waited for a slot.
        return place in self._earlier or task != re.sub(r"\d+", "", before.link.label)

    def _state_of(self, steps: Sequence[_Step], passed: bool | None) -> ItemState:
        links, over = [step.link for step in steps], self._state in OVER
        if any(link.job and link.job.state == "running" for link in links):
            return "running"
        if self._state != "completed" and self._has_more_to_do(steps, passed):
            if over:
                return "stopped"
            return "waiting" if any(link.job for link in links) else "queued"
        last_jobs = [step.link.job for step in steps if step.earlier == steps[-1].earlier]
        losses = [job.loss if job else "" for job in last_jobs]
        if all(losses):
            return "skipped" if losses[-1] == "skipped" else "lost"
        return "given_up" if passed is False else "done"

    def _has_more_to_do(self, steps: Sequence[_Step], passed: bool | None) -> bool:
        last = steps[-1].link
        if not last.call:
            return not self._moved_on and not (last.job and last.job.loss in ("failed", "skipped"))
        if any(step.link.call and step.link.call.state != "done" for step in steps):
            return True
        # In a loop of whole stages, an item that failed waits for the others before it goes round.
        comes_again = not self._to_come.isdisjoint(step.link.title for step in steps)
        return passed is False and comes_again and not self._had_own_loop(steps)

    def _had_own_loop(self, steps: Sequence[_Step]) -> bool:
        if steps[-1].round < 2:
            return False
        branches = {step.link.branch for step in steps if step.round >= steps[-1].round - 1}
        in_own_branch = len(branches) == 1 and 0 not in branches
        return in_own_branch or self._latest_begun > steps[-1].place


def _earlier_calls(plan: Plan) -> dict[int, int]:
    """For each call of which the plan knows it, a bit for each call that it came after."""
    earlier: dict[int, int] = {}
    reached: dict[int, int] = {}  # likewise for each call or join, with the call's own bit
    joins = 0

    def union(nodes: Sequence[int]) -> int:
        bits = 0
        for node in nodes:
            bits |= reached.get(node, 0)
        return bits

    for place, call in enumerate(plan.calls):
        while call.waits_on and len(plan.calls) + joins <= max(call.waits_on):
            reached[len(plan.calls) + joins] = union(plan.joins[joins])
            joins += 1
        if call.waits_on is not None:
            earlier[place] = union(call.waits_on)
        reached[place] = earlier.get(place, (1 << place) - 1) | 1 << place
    return earlier


def _judgement(steps: Sequence[_Step]) -> tuple[str, bool | None, int]:
    """An item's latest verdict, whether it has passed, and how many rounds it has failed."""
    judged = [step for step in steps if step.link.call and step.link.call.verdict]
    deciding = [step for step in judged if step.link.passed is not None]
    if not deciding:
        return _verdict(judged), None, 0
    overtaken = 0
    for step in deciding:
        overtaken |= step.earlier
    standing = [step for step in deciding if not overtaken >> step.place & 1]
    against = [step for step in standing if not step.link.passed]
    # Judges may have to agree, or may vote. Earlier rounds show how few of them can send it round.
    sent_round = Counter(
        step.round for step in deciding if not step.link.passed and overtaken >> step.place & 1
    )
    if not against:
        fellows = [step.link.call for step in steps if step.earlier == standing[-1].earlier]
        all_spoke = all(call and call.state == "done" for call in fellows)
        return _verdict(standing), True if all_spoke else None, len(sent_round)
    if len(against) >= min([len(standing), *sent_round.values()]):
        return _verdict(against), False, len({*sent_round, against[-1].round})
    return _verdict(against), None, len(sent_round)


def _verdict(steps: Sequence[_Step]) -> str:
    call = steps[-1].link.call if steps else None
    return call.verdict if call else ""


def _is_unread(link: Link) -> bool:
    """Its agent has finished, and the plan has yet to take in the result."""
    return bool(link.job and link.job.state == "done" and not (link.call and link.call.state == "done"))


def with_repeats(jobs: Sequence[Job], items: Sequence[Item]) -> list[Job]:
    """The jobs, with `again` set. An item's later rounds are mostly much shorter than its first."""
    item_of = {agent: item.name for item in items for agent in item.agents}
    seen: set[tuple[str, str]] = set()
    marked = []
    for job in jobs:
        place = item_of.get(job.agent, job.agent), job.stage
        marked.append(job._replace(again=True) if place in seen else job)
        seen.add(place)
    return marked
