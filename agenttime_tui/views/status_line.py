"""The one line of `status`: the leading run, and a word on each of the others."""

from collections.abc import Sequence

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import rough
from agenttime_tui.timing.model import Stage
from agenttime_tui.views import briefs, wording

_OTHERS_NAMED = 2


def status_line(snapshots: Sequence[Snapshot]) -> str:
    """The first leads, and the others have the worst first."""
    leading, *others = snapshots
    names = briefs.short_names(snapshots, utc=False)
    parts = [_leading(leading, names[leading.run.id])]
    parts += [_other(own, names[own.run.id]) for own in others[:_OTHERS_NAMED]]
    if rest := others[_OTHERS_NAMED:]:
        parts.append(f"+{len(rest)}")
    return " | ".join(parts)


def _leading(snapshot: Snapshot, name: str) -> str:
    run, alert, progress = snapshot.run, wording.worst(snapshot), snapshot.outlook.progress
    opening = f"{wording.health(snapshot)[0][0]} {name}:"
    if not run.live:
        return (
            f"{opening} {run.state} · {wording.in_brief(alert, run.now)}"
            if alert
            else f"{opening} {run.state}"
        )
    parts = [f"{opening} {_against_history(snapshot, wording.current_stage(run))}"]
    if progress and progress.run.queued is not None:
        parts.append(f"{wording.counts(progress.run)} agents")
    parts += [briefs.ends(snapshot, run.now, utc=False), briefs.trouble(snapshot)]
    return " · ".join(filter(None, parts))


def _against_history(snapshot: Snapshot, stage: Stage) -> str:
    usual = snapshot.outlook.stages.get(stage.name)
    bounds = [("p50", usual.p50_s), ("p90", usual.p90_s)] if usual else []
    known = ", ".join(f"{name} {rough(value)}" for name, value in bounds if value is not None)
    spent = rough(usual.spent_s if usual else stage.clocks.working_s)
    return f"{stage.name} {spent} ({known})" if known else f"{stage.name} {spent}"


def _other(snapshot: Snapshot, name: str) -> str:
    opening = f"{wording.health(snapshot)[0][0]} {name}"
    if trouble := briefs.trouble(snapshot):
        return f"{opening}: {trouble}"
    done = briefs.done_of(snapshot)
    return f"{opening} {done.fraction}" if done else opening
