"""A status update: a few lines of Markdown to paste."""

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import rough
from agenttime_tui.views import wording
from agenttime_tui.views.formats import written, zone
from agenttime_tui.views.signs import stage_sign
from agenttime_tui.views.tables import markdown

_STAGES_SHOWN = 12


def status_update(snapshot: Snapshot, utc: bool) -> str:
    run = snapshot.run
    when = f"{written(run.now, '%b %d %H:%M', utc)} {zone(run.now, utc)}{', simulated' * snapshot.simulated}"
    alerts = [
        wording.with_reset_time(alert, run.now, utc) for alert in snapshot.alerts if alert.severity >= LOOK
    ]
    stages = [
        f"{stage_sign(snapshot, stage)[0]} "
        + (
            f"{stage.name} {rough(stage.clocks.wall_s)}"
            if stage.clocks.recorded
            else wording.against_history(snapshot, stage)
        )
        for stage in run.stages[-_STAGES_SHOWN:]
    ]
    split = (
        "" if run.clocks.recorded else ", ".join(f"{rough(s)} {name}" for name, s in wording.time_split(run))
    )
    points = [
        *(alerts[:3] if alerts and run.live else [wording.headline(snapshot), *alerts[:2]]),
        wording.progress_words(snapshot),
        f"Stages: {'… · ' * (len(run.stages) > _STAGES_SHOWN)}{' · '.join(stages)}",
        f"Still to come: {', '.join(run.to_come[:_STAGES_SHOWN])}" if run.live and run.to_come else "",
        wording.finish_time(snapshot, utc, with_zone=True),
        f"Elapsed {rough(run.elapsed_s)}{': ' if split else ''}{split}",
    ]
    lines = [f"**{markdown(wording.title(run))}**: {wording.health(snapshot)[0]} ({when})"]
    return "\n".join(lines + [f"- {markdown(point)}" for point in points if point]) + "\n"
