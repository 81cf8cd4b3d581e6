"""Plays a past run through the engine again, to see what would have been forecast and rung."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.forecast.backtest import TICKS, Forecast, Trial, try_run, worked_at
from agenttime_tui.forecast.outlook import NO_OUTLOOK
from agenttime_tui.timing.intervals import moment_after
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import RunSummary, summary_of

_JUST_BEFORE_S = 0.01


class ReplayedRun(NamedTuple):
    run: RunSummary
    trials: list[Trial]
    bells: Sequence[str] | None  # the kind of each alert that rang; None if the run was not healthy


def replay_run(run: Run, recording: Recording, forecast: Forecast, waits: frozenset[str]) -> ReplayedRun:
    """`run` is the recording's end. Only runs that had ended when it began are known."""
    summary = summary_of(run)
    ticks = {tick: moment_after(run.clocks.work, worked_at(summary, tick)) or run.start for tick in TICKS}
    healthy = not (run.lost or run.limits or run.gaps or run.permissions)
    # Whatever rings is at its worst just before its cause ends, so those moments are enough.
    round_ends = {round_.end - _JUST_BEFORE_S for stage in run.stages for round_ in stage.rounds}
    wait_ends = {episode.end - _JUST_BEFORE_S for _, episode in run.episodes}
    views, rung = {}, set()
    for moment in sorted({*ticks.values(), *(round_ends | wait_ends if healthy else ())}):
        if then := recording.until(moment).snapshot(moment):
            views[moment] = summary_of(then)
            outlook = forecast(views[moment], run.start) if healthy and moment in round_ends else NO_OUTLOOK
            rung |= {(alert.kind, alert.subject) for alert in alerts_of(then, outlook) if alert.rings}
    at_ticks = {tick: views[moment] for tick, moment in ticks.items() if moment in views}
    bells = sorted(kind for kind, _ in rung) if healthy else None
    return ReplayedRun(summary, try_run(forecast, summary, at_ticks, waits), bells)
