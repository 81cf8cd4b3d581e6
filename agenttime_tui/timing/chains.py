"""Which calls work on the same thing: by the script's branches where it has them, else by their labels."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.timing.item_names import (
    is_only_a_number,
    item_names,
    label_parts,
    shared_name,
    wider_names,
)
from agenttime_tui.timing.jobs import Job, most_at_once
from agenttime_tui.timing.model import stage_name
from agenttime_tui.timing.plan import AgentCall, Plan
from agenttime_tui.timing.stage_titles import stage_of


class Link(NamedTuple):
    """A job, or a call that is queued, with what the plan knows of it."""

    job: Job | None
    call: AgentCall | None

    @property
    def label(self) -> str:
        return (self.job and self.job.label) or (self.call and self.call.label) or ""

    @property
    def stage(self) -> str:
        return self.job.stage if self.job else stage_name(self.title, self.label)

    @property
    def title(self) -> str:
        """That of its `phase()`, if the plan gives one."""
        return stage_of(self.call.stage) if self.call else ""

    @property
    def branch(self) -> int:
        return self.call.branch if self.call else 0

    @property
    def waits_on(self) -> tuple[int, ...] | None:
        return self.call.waits_on if self.call else None

    @property
    def passed(self) -> bool | None:
        return self.call.passed if self.call else None


def chains_of(links: Sequence[Link], plan: Plan | None) -> dict[str, list[int]]:
    """The places of each item's links, by its name. The plan's calls come first among `links`, in order.

    Empty unless several things each go through a chain of agents.
    """
    branches: dict[int, list[int]] = {}
    for place, link in enumerate(links):
        if link.branch:
            branches.setdefault(link.branch, []).append(place)
    fans: dict[object, list[int]] = {}  # the branches that began together
    for branch, places in branches.items():
        fans.setdefault(links[places[0]].waits_on, []).append(branch)
    going_on = _going_on(links, plan, branches, [fan for fan in fans.values() if len(fan) > 1])
    names = _names(links, branches, [fan for fan in fans.values() if going_on.intersection(fan)])
    chains: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        if name:
            chains.setdefault(name, []).append(place)
    by_stage: dict[str, dict[str, list[Link]]] = {}
    for name, places in chains.items():
        by_stage.setdefault(links[places[0]].stage, {})[name] = [links[place] for place in places]
    items = {
        name
        for alike in by_stage.values()
        if len(alike) > 1 and _are_items(alike, going_on)
        for name in alike
    }
    return {name: places for name, places in chains.items() if name in items}


def _going_on(
    links: Sequence[Link], plan: Plan | None, branches: dict[int, list[int]], fans: Sequence[list[int]]
) -> set[int]:
    """The branches with several calls, or with one that another waits for alone, and not with its stage."""
    if not plan:
        return set()
    waits = [step.waits_on for future in plan.futures for step in future.steps if step.stage is not None]
    waits += [call.waits_on for call in plan.calls if call.waits_on]
    followed = {links[own[0]].branch for own in waits if len(own) == 1 and own[0] < len(plan.calls)}
    # What waits for a fan of one branch also waits for one call.
    side_by_side = {branch for fan in fans for branch in fan}
    return (followed & side_by_side) | {branch for branch, places in branches.items() if len(places) > 1}


def _names(links: Sequence[Link], branches: dict[int, list[int]], fans: Sequence[list[int]]) -> list[str]:
    """Each link's. A branch of these `fans` is one thing, named by the calls that open it."""
    openers = {
        branch: [
            place
            for place in branches[branch]
            if links[place].waits_on == links[branches[branch][0]].waits_on
        ]
        for fan in fans
        for branch in fan
    }
    loose = [place for place, link in enumerate(links) if link.branch not in openers]
    named = [*loose, *(place for places in openers.values() for place in places)]
    own = dict(zip(named, item_names([(links[p].label, links[p].stage) for p in named]), strict=True))
    names = [own.get(place, "") for place in range(len(links))]
    numbered = 0
    for fan in fans:
        fan_names = [shared_name([own[place] for place in openers[branch]]) for branch in fan]
        all_the_same = len(fan) > 1 and len(set(fan_names)) == 1
        for branch, name in zip(fan, fan_names, strict=True):
            if all_the_same or not name:
                numbered += 1
                name = f"item {numbered}"
            for place in branches[branch]:
                names[place] = name
    _join_aspects(links, names, set(loose))
    return names


def _join_aspects(links: Sequence[Link], names: list[str], loose: set[int]) -> None:
    """`review:cart:style` is work on an earlier stage's `cart`, unless `cart:style` has several stages."""
    stages = Counter(
        name for name, _ in {(name, link.stage) for name, link in zip(names, links, strict=True)}
    )
    first_stages: dict[str, str] = {}
    for place, link in enumerate(links):
        if place in loose and stages[names[place]] == 1:
            for wider in wider_names(names[place]):
                if not is_only_a_number(wider) and first_stages.get(wider, link.stage) != link.stage:
                    names[place] = wider
                    break
        first_stages.setdefault(names[place], link.stage)


def _are_items(alike: dict[str, list[Link]], going_on: set[int]) -> bool:
    """Of the chains that begin in one stage, by name."""
    firsts = [chain[0].job for chain in alike.values() if chain[0].job]
    latest_end = max((job.end for job in firsts), default=0.0)
    one_at_a_time = most_at_once([(job.start, job.end) for job in firsts]) == 1
    for name, chain in alike.items():
        if any(link.branch in going_on for link in chain):
            return True
        may_be_a_judge = all(link.branch and link.stage == chain[0].stage for link in chain)
        may_be_a_round = is_only_a_number(name) and all(_has_one_number(link.label) for link in chain)
        if may_be_a_judge or (may_be_a_round and one_at_a_time):
            continue
        if any(link.passed is not None for link in chain) or _went_ahead(name, chain, latest_end):
            return True
    return False


def _went_ahead(name: str, chain: Sequence[Link], first_stage_end: float) -> bool:
    """Stages that follow one another can share names, such as `verify:V1` and `reverify:V1`, by chance."""
    if len(chain) < 2 or re.fullmatch(r"[A-Z]\d*", name):  # such a name numbers agents, not things
        return False
    first, second = chain[0].job, chain[1].job
    return bool(first and second and first.end - 1 < second.start < first_stage_end - 1)


def _has_one_number(label: str) -> bool:
    return sum(part[-1].isdigit() for part in label_parts(label)) < 2
