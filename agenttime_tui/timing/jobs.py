"""A run as its script sees it: one job for each `agent()` call, however many attempts it took."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.timing.intervals import Interval, length
from agenttime_tui.timing.model import Agent, Run, Stage

SLOTS_VARIABLE = "CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS"  # by which the user sets the slots
MOST_SLOTS = 256
_HANDOVER_S = 1.0  # one agent's last line can follow the next one's first by a moment
_TOGETHER_S = 5.0  # agents that are asked for at once start within this

Loss = Literal["", "failed", "skipped", "cut_off"]


class Job(NamedTuple):
    agent: str  # the id of its latest attempt
    label: str
    stage: str
    round: int  # of its stage, from 0
    start: float
    end: float
    work_s: float  # of that attempt
    state: Literal["running", "done", "lost"]  # a skipped one is lost
    earlier: tuple[str, ...] = ()  # the ids of its other attempts
    agent_s: float = 0.0  # of all its attempts
    again: bool = False  # its item has been in this stage before
    loss: Loss = ""  # how it was lost


def jobs_of(run: Run) -> list[Job]:
    """By first start. `run` is grouped by stage."""
    attempts: dict[int | str, list[tuple[Agent, int]]] = {}
    for stage in run.stages:
        for agent, number in zip(stage.agents, stage.round_of, strict=True):
            attempts.setdefault(agent.job, []).append((agent, number))
    return sorted(map(_job, attempts.values()), key=lambda job: job.start)


def _job(attempts: list[tuple[Agent, int]]) -> Job:
    (first, _), (last, number) = attempts[0], attempts[-1]
    state: Literal["running", "done", "lost"] = "done" if last.activity == "done" else "lost"
    return Job(
        agent=last.id,
        label=last.label,
        stage=last.stage,
        round=number,
        start=first.start,
        end=last.end,
        work_s=last.work_s if last.kept is last.work else length(last.kept),
        state="running" if last.in_flight else state,
        earlier=tuple([agent.id for agent, _ in attempts[:-1]]),
        agent_s=sum([agent.work_s for agent, _ in attempts]),
        loss=_loss(last),
    )


def _loss(agent: Agent) -> Loss:
    if agent.in_flight or agent.activity == "done":
        return ""
    if agent.activity == "skipped":
        return "skipped"
    return "cut_off" if agent.cause == "stop" else "failed"


def ending_order(agent: Agent) -> tuple[bool, float, float]:
    """Of several agents, what follows waits for the last to end, and of those the longest at work."""
    return agent.in_flight, agent.end, agent.work_s


def last_to_end(stage: Stage) -> Agent:
    return max(stage.agents, key=ending_order)


def most_at_once(spans: Sequence[Interval]) -> int:
    """At least 1."""
    ends = sorted([max(start, end - _HANDOVER_S) for start, end in spans])
    most, ended = 1, 0
    for started, start in enumerate(sorted([start for start, _ in spans]), 1):
        while ends[ended] < start:
            ended += 1
        most = max(most, started - ended)
    return most


def slots_shown(agents: Sequence[Agent]) -> int:
    """How many may work at once, or 0 if none seems to have queued.

    One that queued starts when all slots but one are taken, some by earlier agents of its own stage.
    """
    most = most_at_once([(agent.start, agent.end) for agent in agents])
    at_work: list[Agent] = []
    for agent in sorted(agents, key=lambda own: own.start) if 1 < most < len(agents) else ():
        before = len(at_work)
        at_work = [other for other in at_work if other.end - _HANDOVER_S >= agent.start]
        took_a_slot = before == most and len(at_work) == most - 1 and agent.attempt == 1
        if (
            took_a_slot
            and all(o.stage == agent.stage for o in at_work)
            and agent.start - at_work[0].start > _TOGETHER_S
        ):
            return most
        at_work.append(agent)
    return 0
