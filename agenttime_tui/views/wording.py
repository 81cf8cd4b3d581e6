"""A run in a few words: is it healthy, if not why, and when will it end."""

from collections import Counter

from agenttime_tui.alerts.alert import ACT, LOOK, Alert, doing_sentence
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import Finish, StageProgress
from agenttime_tui.text import counted, listed, rough, span
from agenttime_tui.timing.alert_kinds import AlertKind
from agenttime_tui.timing.model import Ending, LossCause, Run, RunState, Stage, project_name
from agenttime_tui.timing.plan import Trouble
from agenttime_tui.timing.tools import HUMAN_TOOLS
from agenttime_tui.views.formats import clock, zone
from agenttime_tui.views.lines import Piece

STATES: dict[RunState, Piece] = {
    "running": ("● running", "good"),
    "waiting": ("◆ waiting for you", "accent"),
    "limited": ("‖ limited", "warn"),
    "stalled": ("▲ stalled", "bad"),
    "paused": ("‖ paused", "accent"),
    "stopped": ("■ stopped", "warn"),
    "completed": ("✓ completed", "good"),
    "failed": ("✗ failed", "bad"),
}
_IN_BRIEF: dict[AlertKind, str] = {
    "repeated_work": "repeating work",
    "outlier": "past p90",
    "stall": "stall",
    "straggler": "straggler",
    "not_converging": "not converging",
    "retry_loop": "retry loop",
    "agent_lost": "agent lost",
    "needs_resume": "needs a resume",
    "needs_permission": "needs a permission",
    "client_gone": "client gone",
}
_FAILURES: dict[LossCause, str] = {
    "credit": "Lack of API credit",
    "login": "An expired login",
    "limit": "A limit",
    "api": "API errors",
}
_STOPS: dict[Ending, str] = {
    "client": "The client ended before the run did.",
    "exit": "Claude Code was closed before the run ended.",
    "background": "The run stopped when its session moved to the background, and waits for a resume.",
    "silence": "The run fell silent with no record, so it counts as stopped.",
}
TROUBLES: dict[Trouble, str] = {
    "missing": "the script or its arguments were not found",
    "invalid": "the script is not a valid workflow",
    "threw": "the script threw an error in the sandbox",
    "disagrees": "the script, replayed, does not ask for the agents that ran",
    "too_slow": "the script took too long in the sandbox",
    "too_large": "the script or its results are too large for the sandbox",
    "no_engine": "the JavaScript engine is not installed",
}


def title(run: Run, worktree: str = "") -> str:
    name = f"{run.name} ({worktree})" if worktree else run.name
    return " › ".join(filter(None, [project_name(run.project), name]))


def worst(snapshot: Snapshot) -> Alert | None:
    """The alert that most needs the user, if any does."""
    return snapshot.alerts[0] if snapshot.alerts and snapshot.alerts[0].severity >= LOOK else None


def health(snapshot: Snapshot) -> Piece:
    run, alert = snapshot.run, worst(snapshot)
    if run.live and alert and alert.severity == ACT and run.state != "stalled":
        return "▲ needs you", "bad"
    if run.state == "running":
        return ("▲ needs a look", "warn") if alert else ("● healthy", "good")
    if run.state == "completed" and alert:
        if snapshot.outlook.loop and snapshot.outlook.loop.state == "given_up":
            return "▲ completed, not passed", "warn"
        given_up = sum(item.state == "given_up" for item in snapshot.outlook.items)
        return f"▲ completed, {given_up} given up" if given_up else "▲ completed with losses", "warn"
    return STATES[run.state]


def with_reset_time(alert: Alert, now: float, utc: bool) -> str:
    """An alert's message knows no time zone. One that counts down to a reset ends in the countdown."""
    if alert.resets_at and alert.resets_at > now:
        return f"{alert.message.removesuffix('.')}, at {clock(alert.resets_at, now, utc)}."
    return alert.message


def headline(snapshot: Snapshot) -> str:
    """How the run stands, apart from its alerts."""
    run = snapshot.run
    if not run.live:
        return _ending(run)
    if run.state == "paused":
        return "You paused the run. It goes on when you resume it in Claude Code."
    if len(run.flight) == 1:
        return doing_sentence(run.flight[0], run.now)
    if run.flight:
        stages = listed(list(dict.fromkeys(agent.stage for agent in run.flight)))
        quiet = span(run.now - run.last_line)
        return f"{len(run.flight)} agents are on {stages}; the last line came {quiet} ago."
    return f"No agent is in flight; the last ended {span(run.now - run.last_line)} ago."


def _ending(run: Run) -> str:
    if run.kind == "session":
        return "The session is over."
    unrun = f" {listed(list(run.to_come))} never ran." if run.to_come else ""
    if run.state == "completed":
        return f"Completed with {counted(run.clocks.agents, 'agent')}.{unrun}"
    why = why_it_ended(run)
    if run.state == "failed" and run.record and run.record.status == "completed":
        why = f"The client's record says completed, but {why[0].lower()}{why[1:]}"
    return why + unrun


def why_it_ended(run: Run) -> str:
    """Of one that failed or stopped."""
    if run.state == "stopped":
        return _STOPS.get(run.ended_by, "The run was stopped.")
    lost = Counter(agent.cause for agent in run.lost if not agent.replaced)
    cause = next((cause for cause in _FAILURES if lost[cause]), None)
    took = f"{_FAILURES[cause]} took {counted(lost[cause], 'agent')}" if cause else ""
    if run.record and run.record.status == "completed":
        return f"{took or 'No agent returned'}."
    return f"{took}, and the script threw an error." if took else "The workflow's script threw an error."


def work_left(finish: Finish) -> str:
    return rough(round(finish.p50_left_s / 60) * 60 or finish.p50_left_s)


def is_held(snapshot: Snapshot) -> bool:
    """Nothing will go on until the user acts, so no clock time can be given for its finish."""
    run, alert = snapshot.run, worst(snapshot)
    at_work = any(
        agent.activity in ("model", "tool", "retrying") and not agent.stalled for agent in run.flight
    )
    return run.live and alert is not None and alert.severity == ACT and not at_work


def finish_time(snapshot: Snapshot, utc: bool, with_zone: bool = False, with_p90: bool = True) -> str:
    run, finish = snapshot.run, snapshot.outlook.finish
    moment = finish.p50_at if finish else run.end
    named = f" {zone(moment, utc)}" if with_zone else ""
    if not run.live:
        return f"Ended {clock(run.end, run.now, utc)}{named}"
    if not finish:
        return f"No finish time: {snapshot.outlook.unknown}" if snapshot.outlook.unknown else ""
    p50, p90 = clock(finish.p50_at, run.now, utc), clock(finish.p90_at, run.now, utc)
    latest = f", by {p90} at p90" if with_p90 and p90 != p50 else ""
    stage, usage, proviso = current_stage(run), snapshot.outlook.usage, ""
    if usage and usage.fails_at:
        proviso = f", but a limit ends it about {clock(usage.fails_at, run.now, utc)}"
    elif is_held(snapshot):
        proviso = ", if it goes on now"
    elif stage.waits and stage.clocks.in_flight:
        proviso = f", if {stage.name} ends now"
    wait_s = round((finish.limit_wait_s or 0.0) / 60) * 60
    waits = f" after {rough(wait_s)} at limits" if wait_s else ""
    return f"Finish about {p50}{named}{waits}{latest}{proviso}"


def finish_basis(snapshot: Snapshot) -> list[str]:
    """What the finish time rests on, the most telling first."""
    outlook, parts = snapshot.outlook, []
    if outlook.finish:
        parts.append(f"{work_left(outlook.finish)} of work left")
        parts += filter(None, [outlook.finish.basis, outlook.slip])
    elif outlook.similar:
        parts.append(f"compared with {counted(len(outlook.similar), 'similar run')}")
    if snapshot.estimate:
        low, middle, high = snapshot.estimate
        worked = snapshot.run.own_work_s
        standing = "past its range" if worked > high else f"{worked / max(middle, 1.0):.0%} used"
        bounds = f" ({rough(low)} to {rough(high)})" if low < high else ""
        parts.append(f"estimate {rough(middle)}{bounds}, {standing}")
    return [*parts, *filter(None, [outlook.widened, outlook.track_record])]


def counts(progress: StageProgress) -> str:
    """15/37, with a guess as 15/~22, and 15/21+ where there are at least so many."""
    if progress.total is None:
        return f"{progress.done}/{progress.at_least}+"
    return f"{progress.done}/{'' if progress.exact else '~'}{progress.total}"


def progress_parts(snapshot: Snapshot) -> list[str]:
    progress, items = snapshot.outlook.progress, snapshot.outlook.items
    if not progress or not snapshot.run.live:
        return []
    run = progress.run
    if run.total is None:
        total = f"at least {run.at_least}"
    else:
        total = str(run.total) if run.exact else f"about {run.total}"
    parts = [f"{run.done} of {total} agents done", f"{run.running} at work"]
    if run.queued:
        parts.append(f"{run.queued} queued")
    if items and run.queued is not None:  # only the script says that an item is through
        passed = sum(item.state == "done" for item in items)
        parts.insert(0, f"{passed} of {progress.items or f'at least {len(items)}'} items done")
    return parts


def plan_note(snapshot: Snapshot) -> str:
    """Why there is no plan."""
    progress = snapshot.outlook.progress
    if not progress or not progress.trouble or not snapshot.run.live:
        return ""
    return f"No plan: {TROUBLES[progress.trouble]}."


def elapsed_parts(run: Run) -> list[tuple[str, float]]:
    """The parts that add up to its elapsed time, without those of under a second."""
    parts = [("lost to limits", run.limit_s), ("other waiting", run.waiting_s)]
    return [("working", run.clocks.working_s), *(part for part in parts if part[1] >= 1)]


def skipped_note(snapshot: Snapshot) -> str:
    total = sum(times for _, times in snapshot.skipped)
    if not total:
        return ""
    what = "1 line or file" if total == 1 else f"{total:,} lines or files"
    reasons = ", ".join(f"{times} {reason}" for reason, times in snapshot.skipped)
    return f"Skipped {what} ({reasons}); the rest counts."


def current_stage(run: Run) -> Stage:
    """The latest stage in flight, wait stages last; else the last to end."""
    return max(
        run.stages,
        key=lambda s: (
            s.clocks.in_flight > 0,
            not s.waits,
            s.rounds[-1].start if s.clocks.in_flight else s.clocks.end,
        ),
    )


def in_brief(alert: Alert, now: float) -> str:
    if alert.kind == "needs_permission" and alert.agent and alert.agent.tool in HUMAN_TOOLS:
        return "has a question"
    if alert.kind == "limit_ahead":
        effect = "fails at the limit" if alert.severity == ACT else "limit"
        if alert.full_at and alert.full_at - now >= 60:
            return f"{effect} in ~{rough(round((alert.full_at - now) / 60) * 60)}"
        return f"{effect} soon"
    if alert.kind != "rate_limit":
        return _IN_BRIEF[alert.kind]
    if alert.resets_at and alert.resets_at > now:
        return f"limit resets in {rough(alert.resets_at - now)}"
    return "probable throttling" if alert.subject else "rate limit"
