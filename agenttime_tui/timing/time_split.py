"""Where a finished run's time went.

Limits, other waiting and redone work are the run's own clocks. What is left is its kept work, and each
moment of that belongs to one job of the critical path, or to that job's wait for a slot.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, get_args

from agenttime_tui.stats import median
from agenttime_tui.timing.gaps import idle_time
from agenttime_tui.timing.intervals import length, without, working_clock
from agenttime_tui.timing.item_names import is_only_a_number, item_names
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.job_graph import HANDOVER_S, JobGraph, TimedJob
from agenttime_tui.timing.model import Gap, Run
from agenttime_tui.timing.stage_titles import role

ShareKind = Literal["model", "tools", "slot", "slowest", "rounds", "redone", "limits", "waiting"]
WaitedFor = Literal["permission", "resume", "stop", "handovers"]

CLOCK_KINDS: tuple[ShareKind, ...] = ("redone", "limits", "waiting")
_LONGEST_HANDOVER_S = 10.0


class Cause(NamedTuple):
    """An agent behind a share or, for limits and other waiting, one that they held up."""

    agent: str  # its id
    seconds: float
    like_s: float = 0.0  # for a slowest agent, what the others of its stage took


class Share(NamedTuple):
    kind: ShareKind
    seconds: float
    causes: tuple[Cause, ...]  # the largest first


class TimeSplit(NamedTuple):
    shares: tuple[Share, ...]  # one of each kind; they add up to the run's elapsed time
    waited_for: WaitedFor  # in most of its other waiting


def time_split(run: Run, graph: JobGraph, path: Sequence[int], items: Sequence[Item]) -> TimeSplit:
    gaps, _ = idle_time(run.clocks.work, run.end, run.limits, (), 0.0)
    causes = _along_path(graph, path, _extra_rounds(graph, path, items))
    seconds = {kind: sum(cause.seconds for cause in own) for kind, own in causes.items()}
    # In a stretch that no job of the path accounts for, others were at work.
    unnamed_s = length(run.clocks.kept) - sum(seconds.values())
    tool_share = sum(agent.tool_s for agent in run.agents) / (run.clocks.agent_s or 1.0)
    seconds["tools"] += max(0.0, unnamed_s) * min(1.0, tool_share)
    seconds |= {"redone": run.clocks.redone_s, "limits": run.limit_s, "waiting": run.waiting_s}
    causes |= {"redone": _redone(run), **_held_up(gaps, [graph.jobs[place] for place in path])}
    exact = _adding_up(seconds, run.elapsed_s)
    shares = (Share(kind, exact[kind], _largest(causes[kind])) for kind in get_args(ShareKind))
    return TimeSplit(tuple(shares), _waited_for(run, gaps))


def _along_path(graph: JobGraph, path: Sequence[int], extra: set[int]) -> dict[ShareKind, list[Cause]]:
    causes: dict[ShareKind, list[Cause]] = {kind: [] for kind in get_args(ShareKind)}
    queued, likes = set(graph.queued), _likes_of_the_slowest(graph, path, extra)
    reached = 0.0
    for place in path:
        own = graph.jobs[place]
        agent, begin = own.agent, max(own.begin, reached)
        if place in queued:
            causes["slot"].append(Cause(agent.id, begin - reached))
        reached = max(own.end, begin)
        took_s = reached - begin
        if place in extra:
            causes["rounds"].append(Cause(agent.id, took_s))
            continue
        if place in likes and took_s > likes[place]:
            causes["slowest"].append(Cause(agent.id, took_s - likes[place], likes[place]))
            took_s = likes[place]
        tools_s = took_s * min(1.0, agent.tool_s / agent.work_s) if agent.work_s else 0.0
        causes["tools"].append(Cause(agent.id, tools_s))
        causes["model"].append(Cause(agent.id, took_s - tools_s))
    return causes


def _extra_rounds(graph: JobGraph, path: Sequence[int], items: Sequence[Item]) -> set[int]:
    """The jobs that come to a stage again with the same work, and the fixes that lead to them."""
    place_of = {own.job.agent: place for place, own in enumerate(graph.jobs)}
    chains = [sorted(place_of[agent] for agent in item.agents) for item in items]
    others = sorted(set(place_of.values()).difference(*chains))
    extra = set(_stages_again(graph, others))
    for chain in chains:
        extra.update(_item_again(graph, chain))
    for place, following in reversed(list(pairwise(path))):
        if following in extra and role(graph.jobs[place].job.stage) == "fix":
            extra.add(place)
    return extra


def _item_again(graph: JobGraph, chain: Sequence[int]) -> Iterator[int]:
    """Not a stage's judges who sit together, nor its second step, as in a nested workflow."""
    first_ends: dict[str, float] = {}
    labels: set[str] = set()
    before, went_back = "", False
    for place in chain:
        own = graph.jobs[place]
        stage, label = own.job.stage, re.sub(r"\d", "", own.job.label)
        if stage in first_ends and first_ends[stage] <= graph.asked_at(place):
            went_back = went_back or stage != before or label in labels
            if went_back:
                yield place
        first_ends.setdefault(stage, own.end)
        labels.add(label)
        before = stage


def _stages_again(graph: JobGraph, places: Sequence[int]) -> Iterator[int]:
    """Not the rounds that a stage has because a plain loop takes one thing after another through it."""
    jobs = [graph.jobs[place].job for place in places]
    names = item_names([(job.label, job.stage) for job in jobs])
    first_rounds: dict[tuple[str, str], int] = {}
    for place, job, name in zip(places, jobs, names, strict=True):
        work = "" if is_only_a_number(name) else name
        if job.round > first_rounds.setdefault((job.stage, work), job.round):
            yield place


def _likes_of_the_slowest(graph: JobGraph, path: Sequence[int], extra: set[int]) -> dict[int, float]:
    """For each job of the path that outlasted all of its stage that had begun, the median of the others."""
    on_path = set(path)
    others: dict[str, list[TimedJob]] = {}
    for place, own in enumerate(graph.jobs):
        if place not in on_path and place not in extra and own.job.state == "done":
            others.setdefault(own.job.stage, []).append(own)
    known = {}
    for stage, jobs in others.items():
        jobs.sort(key=lambda own: own.begin)
        latest_ends = list(accumulate((own.end for own in jobs), max))
        known[stage] = median([own.end - own.begin for own in jobs]), latest_ends
    likes = {}
    for place in path:
        own = graph.jobs[place]
        if own.job.stage in known and own.job.loss != "cut_off":
            like_s, latest_ends = known[own.job.stage]
            begun = bisect_left(others[own.job.stage], own.end - HANDOVER_S, key=lambda other: other.begin)
            if begun and graph.asked_at(place) < latest_ends[begun - 1] <= own.end:
                likes[place] = like_s
    return likes


def _redone(run: Run) -> list[Cause]:
    """Agents that worked at the same time each have all of it."""
    clock = working_clock(without(run.clocks.work, run.clocks.kept))
    return [
        Cause(agent.id, sum(clock(end) - clock(start) for start, end in agent.work)) for agent in run.agents
    ]


def _held_up(gaps: Sequence[Gap], path: Sequence[TimedJob]) -> dict[ShareKind, list[Cause]]:
    """Each stretch with no work held up the job of the path that was under way, or came next."""
    ends = list(accumulate((own.agent.end for own in path), max))
    limits: Counter[str] = Counter()
    waiting: Counter[str] = Counter()
    for gap in gaps:
        agent = path[min(bisect_right(ends, gap.start), len(path) - 1)].agent.id
        limits[agent] += round(1000 * gap.limit_s)
        waiting[agent] += round(1000 * (gap.end - gap.start - gap.limit_s))
    return {
        "limits": [Cause(agent, ms / 1000) for agent, ms in limits.items()],
        "waiting": [Cause(agent, ms / 1000) for agent, ms in waiting.items()],
    }


def _waited_for(run: Run, gaps: Sequence[Gap]) -> WaitedFor:
    asked = working_clock(run.permissions)
    seconds: dict[WaitedFor, float] = dict.fromkeys(get_args(WaitedFor), 0.0)
    for gap in gaps:
        asked_s = asked(gap.end) - asked(gap.start + gap.limit_s)
        rest_s = gap.end - gap.start - gap.limit_s - asked_s
        seconds["permission"] += asked_s
        if gap.limit_s:
            seconds["resume"] += rest_s
        else:
            seconds["stop" if rest_s > _LONGEST_HANDOVER_S else "handovers"] += rest_s
    return max(seconds, key=seconds.__getitem__)


def _adding_up(seconds: dict[ShareKind, float], total_s: float) -> dict[ShareKind, float]:
    """In whole milliseconds. The model has the rest; if rounding leaves none, the largest share gives."""
    whole = {kind: round(1000 * own) for kind, own in seconds.items()}
    whole["model"] = 0
    rest = round(1000 * total_s) - sum(whole.values())
    if rest >= 0:
        whole["model"] = rest
    else:
        largest = max(whole, key=lambda kind: (whole[kind] >= -rest, kind not in CLOCK_KINDS, whole[kind]))
        whole[largest] += rest
    return {kind: ms / 1000 for kind, ms in whole.items()}


def _largest(causes: Sequence[Cause]) -> tuple[Cause, ...]:
    rounded = [Cause(cause.agent, round(cause.seconds, 3), round(cause.like_s, 3)) for cause in causes]
    ranked = sorted((cause for cause in rounded if cause.seconds > 0), key=lambda cause: -cause.seconds)
    return tuple(ranked)
