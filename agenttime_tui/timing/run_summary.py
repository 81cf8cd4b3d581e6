"""A run in brief: what lists, comparisons and forecasts need, small enough to load by the thousand."""

from typing import Any, NamedTuple

from agenttime_tui.timing.intervals import working_clock
from agenttime_tui.timing.model import Clocks, Run, stage_key

# Stages with such a word run only when something needs mending, so a whole run may end before them.
_ON_DEMAND = ("fix", "repair", "rework", "revise", "retry", "reverify", "recheck", "retest", "rollback")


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
    state: str  # open, done, or cut (short: its time is only a lower bound)


class RunSummary(NamedTuple):
    id: str
    kind: str
    name: str
    project: str
    model: str
    effort: str
    state: str
    start: float
    end: float  # now, while it is live
    working_s: float
    agent_s: float
    limit_s: float
    tokens: int
    agents: int
    lost: int
    recorded: bool  # some times are the record's, so working time is unknown
    whole: bool  # it completed, and reached its last planned stage that always runs
    titles: tuple[str, ...]
    stages: tuple[tuple[str, float], ...]  # each started stage's working time, redone work included
    rounds: tuple[Round, ...]  # by start
    stops: tuple[tuple[float, str], ...]  # each gap's length and cause


def summary_of(run: Run) -> RunSummary:
    worked = working_clock(run.clocks.work)
    visits = sorted(((visit.start, stage.name, visit) for stage in run.stages for visit in stage.rounds),
                    key=lambda row: row[:2])  # fmt: skip
    latest_start = visits[-1][0]

    def state(visit: Clocks) -> str:
        if visit.in_flight:
            return "open"
        # With nothing after it, a stopped run's round may have had more agents to come.
        unfinished = run.state == "stopped" and latest_start < visit.end
        return "cut" if visit.abandoned or visit.lost == visit.agents or unfinished else "done"

    reached = {stage_key(stage.name) for stage in run.stages}
    due = [key for key in map(stage_key, run.titles) if not any(word in key for word in _ON_DEMAND)]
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
        recorded=run.clocks.recorded > 0,
        whole=run.state == "completed" and reached.issuperset(due[-1:]),
        titles=run.titles,
        stages=tuple((stage.name, stage.clocks.working_s) for stage in run.stages),
        rounds=tuple(
            Round(
                stage=name,
                begin=round(worked(visit.start), 3),
                end=round(worked(visit.end), 3),
                work_s=round(visit.working_s - visit.redone_s, 3),
                redone_s=visit.redone_s,
                agents=visit.agents - visit.replaced,
                steps=visit.steps,
                agent_s=visit.agent_s,
                longest_call_s=round(visit.longest_call_s, 3),
                state=state(visit),
            )
            for _, name, visit in visits
        ),
        stops=tuple((round(gap.end - gap.start, 3), gap.cause) for gap in run.gaps),
    )


def unpack_summary(row: list[Any]) -> RunSummary:
    *head, titles, stages, visits, stops = row
    parts = (
        tuple(titles),
        tuple(map(tuple, stages)),
        tuple(map(Round._make, visits)),
        tuple(map(tuple, stops)),
    )
    return RunSummary._make((*head, *parts))
