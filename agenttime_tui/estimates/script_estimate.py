"""What a workflow will take, from its script: the live forecast, made before the first agent starts."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.outlook import Finish, Progress, StageProgress
from agenttime_tui.stats import Range
from agenttime_tui.timing.facts import Outline
from agenttime_tui.timing.model import stage_name
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.run_summary import Round, RunSummary
from agenttime_tui.timing.stage_titles import stage_key

TYPICAL_USD_AN_HOUR = 20.0  # of agent time, in the one published run with tokens, which used Opus
_USUAL_FIRST_AGENTS = 4


class StageEstimate(NamedTuple):
    agents: StageProgress
    working_s: float  # its part of the run's
    agent_s: float
    cost_usd: float


class ScriptEstimate(NamedTuple):
    working: Range  # p10, p50 and p90
    finish: Finish  # with no waits
    progress: Progress
    stages: tuple[StageEstimate, ...]
    cost_is_typical: bool  # no run of the user's told the rate
    similar: tuple[str, ...]  # the ids of the runs that it rests on

    @property
    def cost_usd(self) -> float:
        return sum(stage.cost_usd for stage in self.stages)


def estimate_run(
    forecaster: Forecaster, run: RunSummary, plan: Plan | None, slots: int = 0
) -> ScriptEstimate:
    """From only the first agents of `run`, and the runs that had ended by its start."""
    situation, finish = forecaster.at_launch(run, plan, slots)
    left, shares = situation.time_left({}), situation.stage_shares()
    stages = []
    for agents in situation.progress.stages:
        key = stage_key(agents.name)
        agent_s = left.agent_s.get(key, 0.0)
        cost_usd = agent_s * TYPICAL_USD_AN_HOUR / 3600
        if finish.cost_left:
            cost_usd = finish.cost_left.by_stage.get(key, 0.0)
        stages.append(StageEstimate(agents, shares.get(key, 0.0) * left.p50_s, agent_s, cost_usd))
    return ScriptEstimate(
        working=Range(low=left.p10_s, middle=left.p50_s, high=left.p90_s),
        finish=finish,
        progress=situation.progress,
        stages=tuple(stages),
        cost_is_typical=not finish.cost_left,
        similar=tuple(other.run.id for other, _ in situation.similar.runs),
    )


def as_launched(
    outline: Outline, plan: Plan | None, project: str, slots: int, now: float, past: Sequence[RunSummary]
) -> RunSummary:
    """The run as the screen would first see it. `past` has the latest first."""
    if plan and plan.calls:
        stages = [stage_name(call.stage, call.label) for call in plan.calls]
        stage, agents = stages[0], stages.count(stages[0])
    else:
        earlier = (run.rounds[0].agents for run in past if run.name == outline.name and run.rounds)
        stage, agents = stage_name(next(iter(outline.stages), "")), next(earlier, _USUAL_FIRST_AGENTS)
    first = Round(
        stage=stage, begin=0.0, end=0.0, work_s=0.0, redone_s=0.0, agents=agents, steps=0, agent_s=0.0,
        longest_call_s=0.0, state="open", at_once=min(agents, slots),
    )  # fmt: skip
    return RunSummary(
        id="", kind="workflow", name=outline.name, project=project, model="", effort="", state="running",
        start=now, end=now, working_s=0.0, agent_s=0.0, limit_s=0.0, tokens=0, agents=0, lost=0,
        recorded=False, whole=False, titles=outline.stages, stages=(), rounds=(first,), stops=(),
    )  # fmt: skip
