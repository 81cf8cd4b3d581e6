"""A run in brief: what lists, comparisons and forecasts need, small enough to load by the thousand."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from agenttime_tui.stats import log_of, mean_and_sd
from agenttime_tui.timing.intervals import working_clock
from agenttime_tui.timing.jobs import Job, jobs_of, most_at_once, slots_shown
from agenttime_tui.timing.model import Clocks, GapCause, ModelUse, Run, RunKind, RunState
from agenttime_tui.timing.stage_titles import runs_on_demand

RoundState = Literal["open", "done", "cut"]  # the time of one that was cut short is only a lower bound


class AgentTimes(NamedTuple):
    """Of the logs of finished agents' working times."""

    agents: int = 0
    log_mean: float = 0.0
    log_sd: float = 0.0


def times_of(seconds: Sequence[float]) -> AgentTimes:
    mean, sd = mean_and_sd([log_of(own) for own in seconds])
    return AgentTimes(len(seconds), round(mean, 3), round(sd, 3))


class Round(NamedTuple):
    """One round of one stage. `begin` and `end` are read off the run's working clock."""

    stage: str
    begin: float
    end: float
    work_s: float  # the round's working time, less work that had to be redone
    redone_s: float
    agents: int  # not counting further attempts
    steps: int
    agent_s: float
    longest_call_s: float
    state: RoundState
    at_once: int = 1  # the most of its agents that worked together
    times: AgentTimes = AgentTimes()
    repeat_times: AgentTimes = AgentTimes()  # apart from those: of agents whose item had been here before


class RunSummary(NamedTuple):
    id: str
    kind: RunKind
    name: str
    project: str
    model: str
    effort: str
    state: RunState
    start: float
    end: float  # now, while it is live
    working_s: float
    agent_s: float
    limit_s: float
    tokens: int
    agents: int
    lost: int
    recorded: bool  # some times are the record's, or were lost, so working time is unknown
    whole: bool  # it completed, and reached its last planned stage that always runs
    titles: tuple[str, ...]
    stages: tuple[tuple[str, float], ...]  # each started stage's working time, redone work included
    rounds: tuple[Round, ...]  # by start
    stops: tuple[tuple[float, GapCause], ...]  # each gap's length and cause
    slots: int = 0  # how many agents could work at once, if that showed
    items: int = 0
    usage: tuple[tuple[ModelUse, ...], ...] = ()  # of each of `stages`


def summary_of(run: Run) -> RunSummary:
    from agenttime_tui.timing.chains import Link  # `status` mostly only loads summaries
    from agenttime_tui.timing.items import items_of, with_repeats

    jobs = jobs_of(run)
    due = [title for title in run.titles if not runs_on_demand(title)]
    reached_end = not due or due[-1] not in run.to_come
    wiped_out = any(stage.clocks.lost_for_good == stage.clocks.agents for stage in run.stages)
    is_workflow = run.kind == "workflow"
    items = items_of([Link(job, None) for job in jobs], None, run.state) if is_workflow else []
    return RunSummary(
        id=run.id,
        kind=run.kind,
        name=run.name,
        project=run.project,
        model=run.model,
        effort=run.effort,
        state=run.state,
        start=run.start,
        end=run.end,
        working_s=run.clocks.working_s,
        agent_s=run.clocks.agent_s,
        limit_s=run.limit_s,
        tokens=run.clocks.tokens.total,
        agents=run.clocks.agents,
        lost=run.clocks.lost,
        recorded=run.clocks.recorded > 0 or run.incomplete,
        whole=run.state == "completed"
        and reached_end
        and bool(run.stages)
        and not (wiped_out or run.incomplete),
        titles=run.titles,
        stages=tuple((stage.name, stage.clocks.working_s) for stage in run.stages),
        rounds=_rounds(run, with_repeats(jobs, items)),
        stops=tuple((round(gap.end - gap.start, 3), gap.cause) for gap in run.gaps),
        slots=slots_shown(run.agents) if is_workflow else 0,
        items=len(items),
        usage=tuple(stage.clocks.usage for stage in run.stages),
    )


def _rounds(run: Run, jobs: Sequence[Job]) -> tuple[Round, ...]:
    worked = working_clock(run.clocks.work)
    by_round: dict[tuple[str, int], list[Job]] = {}
    for job in jobs:
        by_round.setdefault((job.stage, job.round), []).append(job)
    latest_start = max((stage.rounds[-1].start for stage in run.stages), default=0.0)
    rounds = []
    for stage in run.stages:
        for number, clocks in enumerate(stage.rounds):
            own = by_round.get((stage.name, number), [])
            done = [job for job in own if job.state == "done"]
            # With nothing after it, a stopped run's round may have had more agents to come.
            unfinished = run.state == "stopped" and latest_start < clocks.end
            round_ = Round(
                stage=stage.name,
                begin=round(worked(clocks.start), 3),
                end=round(worked(clocks.end), 3),
                work_s=round(clocks.working_s - clocks.redone_s, 3),
                redone_s=clocks.redone_s,
                agents=clocks.agents - clocks.replaced,
                steps=clocks.steps,
                agent_s=clocks.agent_s,
                longest_call_s=round(clocks.longest_call_s, 3),
                state=_state(clocks, unfinished),
                at_once=most_at_once([(job.start, job.end) for job in own]),
                times=times_of([job.work_s for job in done if not job.again]),
                repeat_times=times_of([job.work_s for job in done if job.again]),
            )
            rounds.append((clocks.start, round_))
    return tuple(round_ for _, round_ in sorted(rounds))


def _state(clocks: Clocks, unfinished: bool) -> RoundState:
    if clocks.in_flight:
        return "open"
    return (
        "cut" if clocks.abandoned or clocks.lost + clocks.skipped == clocks.agents or unfinished else "done"
    )


def unpack_summary(row: list[Any]) -> RunSummary:
    summary = RunSummary(*row)
    stored: Any = summary  # JSON has made lists of its tuples
    return summary._replace(
        titles=tuple(stored.titles),
        stages=tuple(map(tuple, stored.stages)),
        rounds=tuple(
            [
                Round._make((*own, AgentTimes(*times), AgentTimes(*again)))
                for *own, times, again in stored.rounds
            ]
        ),
        stops=tuple(map(tuple, stored.stops)),
        usage=tuple([tuple(map(ModelUse._make, stage)) for stage in stored.usage]),
    )
