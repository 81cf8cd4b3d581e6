"""A run in brief: what lists, comparisons and forecasts need, small enough to load by the thousand."""

from typing import Any, Literal, NamedTuple

from agenttime_tui.timing.intervals import working_clock
from agenttime_tui.timing.model import Clocks, Run, RunKind, RunState
from agenttime_tui.timing.stage_titles import runs_on_demand

RoundState = Literal["open", "done", "cut"]  # the time of one that was cut short is only a lower bound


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
    stops: tuple[tuple[float, str], ...]  # each gap's length and cause


def summary_of(run: Run) -> RunSummary:
    worked = working_clock(run.clocks.work)
    rounds = sorted(((round_.start, stage.name, round_) for stage in run.stages for round_ in stage.rounds),
                    key=lambda row: row[:2])  # fmt: skip
    latest_start = rounds[-1][0] if rounds else 0.0

    def state(round_: Clocks) -> RoundState:
        if round_.in_flight:
            return "open"
        # With nothing after it, a stopped run's round may have had more agents to come.
        unfinished = run.state == "stopped" and latest_start < round_.end
        return "cut" if round_.abandoned or round_.lost == round_.agents or unfinished else "done"

    due = [title for title in run.titles if not runs_on_demand(title)]
    reached_end = not due or due[-1] not in run.to_come
    wiped_out = any(stage.clocks.lost_for_good == stage.clocks.agents for stage in run.stages)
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
        rounds=tuple(
            Round(
                stage=name,
                begin=round(worked(round_.start), 3),
                end=round(worked(round_.end), 3),
                work_s=round(round_.working_s - round_.redone_s, 3),
                redone_s=round_.redone_s,
                agents=round_.agents - round_.replaced,
                steps=round_.steps,
                agent_s=round_.agent_s,
                longest_call_s=round(round_.longest_call_s, 3),
                state=state(round_),
            )
            for _, name, round_ in rounds
        ),
        stops=tuple((round(gap.end - gap.start, 3), gap.cause) for gap in run.gaps),
    )


def unpack_summary(row: list[Any]) -> RunSummary:
    *head, titles, stages, rounds, stops = row
    parts = (
        tuple(titles),
        tuple(map(tuple, stages)),
        tuple(map(Round._make, rounds)),
        tuple(map(tuple, stops)),
    )
    return RunSummary._make((*head, *parts))
