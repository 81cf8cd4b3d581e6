"""Alerts on work that takes too long: a stage, an agent among its like, or an item in a loop."""

from collections.abc import Iterator
from math import exp

from agenttime_tui.alerts.alert import LOOK, NOTE, Alert, Severity, doing
from agenttime_tui.forecast.outlook import Outlook, StageOutlook
from agenttime_tui.stats import median
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.timing.intervals import moment_after
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.jobs import last_to_end
from agenttime_tui.timing.model import BUSY, Agent, Run, Stage

_LONG_STEP_S = 120.0
# A straggler is marked, and then rings, at these multiples of its like's median, or further out where
# they differ much among themselves; and only once the time over is worth a look.
_MARKED, _MARKED_SDS, _MARKED_OVER_S = 1.9, 2.0, 20.0
_RINGS, _RINGS_SDS, _RINGS_OVER_S = 2.75, 3.2, 300.0
_FAILED_ROUNDS = 3
_UNUSUAL = 1.3  # a smaller multiple of the usual steps, or of their length, explains little


def outliers(run: Run, outlook: Outlook) -> Iterator[Alert]:
    for stage in run.stages:
        usual = outlook.stages.get(stage.name)
        if not usual or not usual.outlier or usual.p90_s is None:
            continue
        going = stage.clocks.in_flight > 0
        holder = last_to_end(stage)
        verb = "is past" if going else "went past"
        message = (
            f"{stage.name} {verb} its p90 of {rough(usual.p90_s)}: {_reason(holder, stage, usual, run.now)}."
        )
        advice = "Open it to see its calls." if going else ""
        if going and run.now - holder.since > _LONG_STEP_S:
            advice = f"It has been {doing(holder, run.now)}."
        since = passed_p90_at(stage, usual)
        severity: Severity = LOOK if going else NOTE
        rings = going and usual.far_out
        yield Alert("outlier", severity, rings, since, message, advice, stage.name, holder, None, stage.name)


def passed_p90_at(stage: Stage, usual: StageOutlook) -> float:
    return moment_after(stage.clocks.work, (usual.p90_s or 0.0) + stage.clocks.redone_s) or stage.clocks.end


def _reason(agent: Agent, stage: Stage, usual: StageOutlook, now: float) -> str:
    excess = usual.spent_s - (usual.p50_s or 0.0)
    open_call = (now - agent.since, agent.tool) if agent.in_flight and agent.tool else (0.0, "")
    took, tool = max(open_call, agent.longest_call)
    if tool and took >= excess / 2:
        return f"{agent.name} spent {rough(took)} in one {tool} call"
    if not (usual.usual_steps and usual.usual_step_s and agent.steps):
        return f"{agent.name} holds it up"
    step_s = agent.work_s / agent.steps
    more, slower = agent.steps / usual.usual_steps, step_s / usual.usual_step_s
    if max(more, slower) < _UNUSUAL:
        is_late = agent.start - stage.clocks.start >= excess / 2
        return f"its last agent, {agent.name}, started late" if is_late else f"{agent.name} holds it up"
    if more >= slower:
        return f"{agent.name} took more steps, {agent.steps} against a usual {usual.usual_steps:.0f}"
    return f"{agent.name} took slower steps, {rough(step_s)} each against a usual {rough(usual.usual_step_s)}"


def stragglers(run: Run, outlook: Outlook) -> Iterator[Alert]:
    for agent in run.flight:
        usual = outlook.stages.get(agent.stage)
        if not usual or not usual.agent_s or agent.activity not in BUSY or agent.stalled:
            continue
        like_s, sd = usual.agent_s, usual.agent_sd
        marked_s = max(like_s * max(_MARKED, exp(_MARKED_SDS * sd)), like_s + _MARKED_OVER_S)
        if agent.work_s < marked_s:
            continue
        rings = agent.work_s > max(like_s * max(_RINGS, exp(_RINGS_SDS * sd)), like_s + _RINGS_OVER_S)
        holds_up = usual.outlier and any(last_to_end(s) == agent for s in run.stages if s.name == agent.stage)
        if holds_up and (usual.far_out or not rings):
            continue  # its stage's alert names it
        message = f"{agent.name} has worked {rough(agent.work_s)}, where a usual one takes {rough(like_s)}."
        since = moment_after(agent.work, marked_s) or run.now
        advice = "Open it to see its calls."
        yield Alert("straggler", LOOK, rings, since, message, advice, agent.stage, agent, None, agent.id)


def not_converging(run: Run, outlook: Outlook) -> Iterator[Alert]:
    passed = [item.rounds for item in outlook.items if item.state == "done"]
    usual = round(median(passed)) if passed else 1
    for item in outlook.items if run.live else ():
        failed = _failed_rounds(item, outlook)
        if item.state in ("running", "waiting") and failed >= max(_FAILED_ROUNDS, usual + 1):
            others = f"; most others took {counted(usual, 'round')}" if passed else ""
            took = rough(item.agent_s)
            message = f"{item.name} has gone round {failed} times without passing, in {took}{others}."
            advice = "Read its latest verdict: it may need your help."
            yield Alert(
                "not_converging", LOOK, True, item.end, message, advice, item.stage, subject=item.name
            )
    if given_up := [item for item in outlook.items if item.state == "given_up"]:
        last, spent = max(given_up, key=lambda item: item.end), rough(sum(item.agent_s for item in given_up))
        rounds = f"{counted(last.rounds, 'round')} and " if len(given_up) == 1 else ""
        names = listed([item.name for item in given_up])
        message = f"The run gave up on {names}, after {rounds}{spent} of agent time."
        yield Alert("not_converging", LOOK, False, last.end, message, "", last.stage, subject="given up")
    if (loop := outlook.loop) and loop.state == "given_up":
        message = f"The run gave up on its loop: the last of {counted(loop.rounds, 'round')} did not pass."
        yield Alert("not_converging", LOOK, False, loop.end, message, "", subject="given up")


def _failed_rounds(item: Item, outlook: Outlook) -> int:
    """Where no verdict says so, each round but the present one has failed, unless their number is fixed."""
    if item.failed_rounds or item.passed is not None:
        return item.failed_rounds
    stage = outlook.progress.of(item.stage) if outlook.progress else None
    return 0 if stage and stage.exact else item.rounds - 1
