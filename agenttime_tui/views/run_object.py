"""The run object: a snapshot as JSON."""

from collections.abc import Sequence
from typing import Any

from agenttime_tui.alerts.alert import Alert, work_at_risk_s
from agenttime_tui.alerts.run_log import explanation
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import Outlook, Progress, StageOutlook, StageProgress, UsageWindow
from agenttime_tui.timing.facts import Record
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.model import Agent, Clocks, Gap, Run, Stage, project_name
from agenttime_tui.timing.readings import window_key
from agenttime_tui.views.formats import iso
from agenttime_tui.views.money import agent_cost, cost_fields, item_costs, rounded, stage_cost
from agenttime_tui.views.resume import resume_fields
from agenttime_tui.views.time_split import time_split_object

Json = dict[str, Any]


def run_object(snapshot: Snapshot, parts: Sequence[Run] = ()) -> Json:
    """`parts` are the runs that a merged one was made of."""
    run, outlook = snapshot.run, snapshot.outlook
    costs = item_costs(snapshot)
    return {
        "runs": [part.id for part in parts or [run]],
        "name": run.name,
        "work": snapshot.work or None,
        "kind": run.kind,
        "project": project_name(run.project) or None,
        "state": run.state,
        **_run_figures(snapshot),
        "stages": [
            stage_object(stage, outlook.stages.get(stage.name)) | stage_cost(snapshot, stage).fields()
            for stage in run.stages
        ],
        "planned": list(run.to_come),
        "progress": outlook.progress and _progress_object(outlook.progress),
        "items": [_item_object(item) | costs[item.name].fields() for item in outlook.items],
        "time_split": time_split_object(snapshot),
        "gaps": [_gap_object(gap, snapshot) for gap in run.gaps],
        "alerts": [alert_object(alert) for alert in snapshot.alerts],
        "quota": [_window_object(window) for window in outlook.usage.windows] if outlook.usage else [],
        "finish": _finish_object(outlook),
        "similar_runs": [run_id for run_id, _ in outlook.similar],
        "in_flight": [_agent_object(agent) | agent_cost(snapshot, agent).fields() for agent in run.flight],
        "at_risk_s": round(work_at_risk_s(run), 3),
        **resume_fields(snapshot),
        "record": run.record and _record_object(run.record),
        "incomplete": run.incomplete,
        "skipped_lines": sum(times for _, times in snapshot.skipped),
        "simulated": snapshot.simulated,
    }


def _run_figures(snapshot: Snapshot) -> Json:
    run, clocks = snapshot.run, snapshot.run.clocks
    return {
        "start": iso(run.start),
        "end": None if run.live else iso(run.end),
        "elapsed_s": round(run.elapsed_s, 3),
        **_clocks(clocks),
        **({"working_s": None} if run.incomplete else {}),
        "limit_s": run.limit_s,
        "waiting_s": None if clocks.recorded else run.waiting_s,
        "ended_by": run.ended_by or None,
        **cost_fields(snapshot.cost),
        "token_usage": None if clocks.recorded == clocks.agents else clocks.tokens._asdict(),
        "model": run.model or None,
        "effort": run.effort or None,
        "times_from": _times_from(clocks),
    }


def _gap_object(gap: Gap, snapshot: Snapshot) -> Json:
    return {
        "start": iso(gap.start),
        "end": iso(gap.end),
        "cause": gap.cause,
        "tool": gap.tool or None,
        "open": gap.open,
        "note": explanation(gap, snapshot.notes) or None,
    }


def _finish_object(outlook: Outlook) -> Json:
    finish = outlook.finish
    return {
        "p50": iso(finish and finish.p50_at),
        "p90": iso(finish and finish.p90_at),
        "p50_left_s": _seconds(finish and finish.p50_left_s),
        "p90_left_s": _seconds(finish and finish.p90_left_s),
        "limit_wait_s": _seconds(finish and finish.limit_wait_s),
        "fails_at": iso(outlook.usage and outlook.usage.fails_at),
        "cost_usd": rounded(finish and finish.cost_usd),
        "basis": finish and finish.basis,
        "slip": outlook.slip or None,
        "unknown": outlook.unknown or None,
    }


def _record_object(record: Record) -> Json:
    return {
        "status": record.status,
        "duration_s": record.duration_s,
        "agents": record.agents,
        "tokens": record.tokens,
    }


def stage_object(stage: Stage, usual: StageOutlook | None) -> Json:
    clocks = stage.clocks
    return {
        "name": stage.name,
        "agents": clocks.agents,
        "lost": clocks.lost,
        "start": iso(clocks.start),
        "end": None if clocks.in_flight else iso(clocks.end),
        **_clocks(clocks),
        "redone_s": clocks.redone_s,
        "rounds": len(stage.rounds),
        "wait_stage": stage.waits,
        "p50_s": _seconds(usual and usual.p50_s),
        "p90_s": _seconds(usual and usual.p90_s),
        "scaled": (usual and usual.scaled) or None,
        "history_runs": len(usual.past) if usual else 0,
    }


def _progress_object(progress: Progress) -> Json:
    def counts(own: StageProgress) -> Json:
        return {name: value for name, value in own._asdict().items() if name != "name"}

    stages = [{"name": stage.name} | counts(stage) for stage in progress.stages]
    return counts(progress.run) | {
        "items": progress.items,
        "no_plan": progress.trouble or None,
        "stages": stages,
    }


def _window_object(window: UsageWindow) -> Json:
    return {
        "window": window_key(window.window_s),
        "used_percent": window.percent,
        "resets_at": iso(window.resets_at),
        "full_at": iso(window.full_at),
        "from": window.source,
        "read_at": iso(window.read_at),
        "estimated": window.estimated,
    }


def _item_object(item: Item) -> Json:
    return {
        "name": item.name,
        "state": item.state,
        "rounds": item.rounds,
        "verdict": item.verdict or None,
        "passed": item.passed,
        "agent_s": item.agent_s,
    }


def alert_object(alert: Alert) -> Json:
    return {
        "kind": alert.kind,
        "stage": alert.stage or None,
        "agent": alert.agent and alert.agent.name,
        "agent_id": alert.agent and alert.agent.id,
        "since": iso(alert.since),
        "message": f"{alert.message} {alert.advice}".strip(),
        "resets_at": iso(alert.resets_at),
        "rings": alert.rings,
    }


def notice_object(snapshot: Snapshot, alert: Alert) -> Json:
    """What an --on-alert command is given."""
    run = snapshot.run
    about = {
        "run": run.id,
        "name": run.name,
        "project": project_name(run.project) or None,
        "state": run.state,
    }
    return alert_object(alert) | about


def _times_from(clocks: Clocks) -> str:
    if not clocks.recorded:
        return "transcripts"
    return "records" if clocks.recorded == clocks.agents else "both"


def _clocks(clocks: Clocks) -> Json:
    unread = 0 < clocks.recorded == clocks.agents
    return {
        "wall_s": clocks.wall_s,
        "working_s": None if clocks.recorded else clocks.working_s,
        "agent_s": clocks.agent_s,
        "agents": clocks.agents,
        "lost": clocks.lost,
        "skipped": clocks.skipped,
        "steps": None if unread else clocks.steps,
        "tokens": None if unread else clocks.tokens.total,
    }


def _agent_object(agent: Agent) -> Json:
    return {
        "id": agent.id,
        "label": agent.label or None,
        "stage": agent.stage,
        "activity": agent.activity,
        "tool": agent.tool or None,
        "since": iso(agent.since),
    }


def _seconds(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
