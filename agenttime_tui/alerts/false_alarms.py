"""Plays a past run through the engine again, to see what would have been forecast and rung."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import NamedTuple

from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.forecast.backtest import TICKS, Trial, worked_at
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.timing.intervals import moment_after
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import RunSummary

_JUST_BEFORE_S = 0.01
_WORST = 4  # of each kind of cause; this keeps the cost in step with the run's size


class ReplayedRun(NamedTuple):
    run: RunSummary
    trials: list[Trial]
    bells: Sequence[str] | None  # the kind of each alert that rang; None if the run was not healthy


def replay_run(
    run: Run,
    summary: RunSummary,
    recording: Recording,
    plan_at: Callable[[float], Plan | None],
    forecaster: Forecaster,
) -> ReplayedRun:
    """`run` is the recording's end. Only runs that had ended when it began are known."""
    ticks = {moment_after(run.clocks.work, worked_at(summary, tick)) or run.start: tick for tick in TICKS}
    healthy = not (run.lost or run.limits or run.gaps or run.permissions)
    trials, rung = [], set()
    for moment in sorted({*ticks, *(_worst_moments(run) if healthy else ())}):
        if not (then := recording.until(moment).snapshot(moment)):
            continue
        look = forecaster.outlook if moment in ticks else forecaster.stages
        outlook = look(then, plan_at(moment), run.start)
        rung |= {(alert.kind, alert.subject) for alert in alerts_of(then, outlook) if alert.rings}
        if (finish := outlook.finish) and run.own_work_s:
            spent_s = then.own_work_s
            lengths = run.own_work_s, spent_s + finish.p50_left_s, spent_s + finish.p90_left_s
            trials.append(Trial(run.id, ticks[moment], len(outlook.similar), spent_s, *lengths))
    return ReplayedRun(summary, trials, sorted(kind for kind, _ in rung) if healthy else None)


def _worst_moments(run: Run) -> list[float]:
    """Whatever rings is at its worst just before its cause ends."""
    ends = []
    for stage in run.stages[: 10 * _WORST]:
        ends += [round_.end for round_ in nlargest(_WORST, stage.rounds, key=lambda own: own.working_s)]
        ends += [stage.clocks.end, max(stage.agents, key=lambda agent: agent.work_s).end]
    for what in ("model", "tool", "loop"):
        episodes = [episode for _, episode in run.episodes if episode.what == what]
        ends += [episode.end for episode in nlargest(_WORST, episodes, key=lambda own: own.end - own.start)]
    return [end - _JUST_BEFORE_S for end in ends]
