"""Items: the things that chains of agents work on, such as modules or findings."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.plan import AgentCall, Plan
from agenttime_tui.timing.stage_titles import role, stage_key

ItemState = Literal["queued", "running", "waiting", "done", "given_up"]

_PARTS = r"[:/|#\s]+"
_ROUND = r"(?i)[-_(\s]*(?:r|round|rnd|pass|try|attempt|iter|v)?[-_\s]*\d{1,2}\)?"
_ROUND_WORDS = ("round", "pass", "attempt", "try")
_LABELS_KEPT = 4096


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


class Link(NamedTuple):
    """A job, or a call that is queued, with what the plan knows of it."""

    job: Job | None
    call: AgentCall | None

    @property
    def label(self) -> str:
        return (self.job and self.job.label) or (self.call and self.call.label) or ""

    @property
    def stage(self) -> str:
        return (self.job and self.job.stage) or (self.call and self.call.stage) or ""


def items_of(links: Sequence[Link], plan: Plan | None, over: bool) -> list[Item]:
    """In the order of their first calls. Empty unless several things each go through a chain of agents."""
    chains = _chains(links)
    going_on = _branches_that_go_on(plan)
    first_stages = Counter(chain[0].stage for chain in chains.values())
    stages = set()
    for name, chain in chains.items():
        if (
            chain[0].stage not in stages
            and first_stages[chain[0].stage] > 1
            and _is_chain(name, chains, going_on)
        ):
            stages.add(chain[0].stage)
    to_come = {step.stage for future in plan.futures for step in future.steps} if plan and not over else set()
    return [_item(name, chain, to_come, over) for name, chain in chains.items() if chain[0].stage in stages]


def owners_of(links: Sequence[Link], items: Sequence[Item]) -> list[str]:
    """The name of each link's item, or nothing."""
    chains = _chains(links) if items else {}
    names = {id(link): item.name for item in items for link in chains[item.name]}
    return [names.get(id(link), "") for link in links]


def _chains(links: Sequence[Link]) -> dict[str, list[Link]]:
    names = item_names([(link.label, link.stage) for link in links])
    branches: dict[int, list[str]] = {}
    for link, name in zip(links, names, strict=True):
        if link.call and link.call.branch:
            branches.setdefault(link.call.branch, []).append(name)
    # Labels that name no item, or the same one in every branch, leave only the branch to go by.
    owners = Counter(own[0] for own in branches.values())
    unnamed = [branch for branch, own in branches.items() if not own[0] or owners[own[0]] > 1]
    numbered = {branch: f"item {number}" for number, branch in enumerate(unnamed, 1)}
    chains: dict[str, list[Link]] = {}
    for link, name in zip(links, names, strict=True):
        if name := numbered.get(link.call.branch if link.call else 0, name):
            chains.setdefault(name, []).append(link)
    return chains


def item_names(labels: Sequence[tuple[str, str]]) -> list[str]:
    """What is left of each label, given with its stage, once the words for its role and round are gone."""
    parts = [_parts(label) for label, _ in labels]
    uses = Counter((stage, part) for own, (_, stage) in zip(parts, labels, strict=True) for part in set(own))
    names = []
    for own, (label, stage) in zip(parts, labels, strict=True):
        if len(own) < 2:
            names.append("")
            continue
        first, last = _role_words(label, stage)
        last_is_role = last.score(uses[stage, last.word]) > first.score(uses[stage, first.word])
        names.append(last.rest if last_is_role else first.rest)
    return names


class _RoleWord(NamedTuple):
    """A word at one end of a label, which may be the one that names the agent's role."""

    word: str
    names_stage: bool
    is_known_role: bool
    rest: str  # the item's name, if it is

    def score(self, uses: int) -> tuple[bool, int, bool]:
        return self.names_stage, uses, self.is_known_role


@lru_cache(_LABELS_KEPT)
def _role_words(label: str, stage: str) -> tuple[_RoleWord, _RoleWord]:
    parts = _parts(label)
    if len(parts) > 2 and re.fullmatch(_ROUND, parts[-1]):
        parts = parts[:-2] if len(parts) > 3 and parts[-2].lower() in _ROUND_WORDS else parts[:-1]
    joint = ":" if re.search(_PARTS, label) else "-"

    def role_word(word: str, others: Sequence[str]) -> _RoleWord:
        stem, title = stage_key(word).rstrip("0123456789"), stage_key(stage)
        names_stage = len(stem) > 2 and (stem in title or title[:4] == stem[:4])
        rest = re.sub(r"(?i)[-_]+(?:r|round)\d{1,2}$", "", joint.join(others))
        return _RoleWord(word, names_stage, bool(role(word)), rest)

    return role_word(parts[0], parts[1:]), role_word(parts[-1], parts[:-1])


@lru_cache(_LABELS_KEPT)
def _parts(label: str) -> tuple[str, ...]:
    parts = re.split(_PARTS, label.strip())
    return tuple(filter(None, parts if len(parts) > 1 else label.replace("_", "-").split("-")))


def _branches_that_go_on(plan: Plan | None) -> set[int]:
    """Those in which a further call waits for one call alone, and not for a whole stage."""
    if not plan:
        return set()
    return {
        plan.calls[step.waits_on[0]].branch
        for future in plan.futures
        for step in future.steps
        if step.follows_one and step.waits_on[0] < len(plan.calls)
    } - {0}


def _is_chain(name: str, chains: dict[str, list[Link]], going_on: set[int]) -> bool:
    """Stages that follow one another can share names, such as `verify:V1` and `reverify:V1`, by chance."""
    chain = chains[name]
    calls = [link.call for link in chain if link.call]
    if any(call.branch in going_on or call.passed is not None for call in calls):
        return True
    if len(chain) < 2:
        return False
    if calls and calls[0].branch and calls[0].branch == calls[-1].branch and len(calls) > 1:
        return True
    second = chain[1].job
    if not second or re.fullmatch(r"[A-Z]\d*", name):  # such a name numbers agents, not things
        return False
    others = (own[0].job for own in chains.values() if own is not chain and own[0].stage == chain[0].stage)
    return any(job and job.end > second.start + 1 for job in others)


def _item(name: str, chain: Sequence[Link], to_come: set[str | None], over: bool) -> Item:
    jobs = [link.job for link in chain if link.job]
    judged = [link.call for link in chain if link.call and link.call.verdict]
    deciding = [call for call in judged if call.passed is not None]
    rounds = max(Counter(job.stage for job in jobs).values(), default=0)
    passed = deciding[-1].passed if deciding else None
    last = chain[-1]
    if over and _is_unread(last):
        passed = None
    state = _state(chain, passed, rounds, to_come, over)
    return Item(
        name=name,
        state=state,
        rounds=rounds,
        verdict=(deciding or judged)[-1].verdict if judged else "",
        passed=passed,
        failed_rounds=sum(call.passed is False for call in deciding),
        first_stage=chain[0].stage,
        stage=last.stage,
        start=jobs[0].start if jobs else 0.0,
        end=max((job.end for job in jobs), default=0.0),
        agent_s=round(sum(job.agent_s for job in jobs), 3),
        agents=tuple(job.agent for job in jobs),
    )


def _is_unread(link: Link) -> bool:
    """Its agent has finished, and the plan has yet to take in the result."""
    return bool(link.job and link.job.state == "done" and not (link.call and link.call.state == "done"))


def _state(
    chain: Sequence[Link], passed: bool | None, rounds: int, to_come: set[str | None], over: bool
) -> ItemState:
    jobs, last = [link.job for link in chain if link.job], chain[-1]
    if any(job.state == "running" for job in jobs):
        return "running"
    if not jobs:
        return "queued"
    if not last.job or (not over and (not last.call or _is_unread(last))):
        return "waiting"
    if passed is not False:
        return "done"
    if last.job.state == "lost" and last.call and last.call.passed is None:
        return "waiting"  # it was cut off, and a resume takes it up
    # In a loop of whole stages, an item that failed waits for the others before it goes round.
    own_loop = bool(last.call and last.call.branch) and rounds > 1
    goes_on = not over and not own_loop and bool(to_come & {link.stage for link in chain})
    return "waiting" if goes_on else "given_up"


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
