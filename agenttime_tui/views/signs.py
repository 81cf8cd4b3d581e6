"""The signs of agents and stages, and what they mean."""

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.run_log import is_between_agents
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.timing.model import Activity, Agent, Stage
from agenttime_tui.views.lines import Line, Piece, left

_OF_ACTIVITY: dict[Activity, Piece] = {
    "done": ("✓", "good"),
    "skipped": ("–", "dim"),
    "restarted": ("↻", "dim"),
    "limited": ("‖", "warn"),
    "interrupted": ("■", "warn"),
    "waiting": ("◆", "accent"),
}
_MEANINGS = (
    ("●", "accent", "in flight"),
    ("○", "accent", "more is to come"),
    ("✓", "good", "finished"),
    ("▲", "warn", "needs a look"),
    ("‖", "warn", "held by a rate limit"),
    ("✗", "bad", "lost an agent for good"),
    ("·", "dim", "still to come"),
    ("★", "", "on the critical path"),
    ("×2 R2", "", "rounds; which round"),
    ("□▪■", "", "item: again; on; done"),
    ("~", "", "a guess, or scaled"),
    ("#2", "", "which attempt"),
    ("━┿━╋", "dim", "time so far; p50; p90"),
    ("▂▅▇", "accent", "agents at work"),
    ("wall", "", "from starts to ends"),
    ("working", "", "while any agent worked"),
    ("agent", "", "all agents' work added"),
)


def agent_sign(agent: Agent) -> Piece:
    if agent.lost:
        return "✗", "bad"
    if agent.stalled or (agent.in_flight and agent.failing) or agent.activity == "permission":
        return "▲", "warn"
    return _OF_ACTIVITY.get(agent.activity, ("●", "accent"))


def stage_sign(snapshot: Snapshot, stage: Stage) -> Piece:
    usual, clocks = snapshot.outlook.stages.get(stage.name), stage.clocks
    troubled = {
        alert.stage for alert in snapshot.alerts if alert.severity >= LOOK and alert.kind != "agent_lost"
    }
    if clocks.in_flight and snapshot.run.state == "limited":
        return "‖", "warn"
    if (usual and usual.outlier) or (clocks.in_flight and stage.name in troubled):
        return "▲", "warn"
    if clocks.in_flight:
        return "●", "accent"
    if is_between_agents(snapshot.run, stage, snapshot.outlook):
        return "○", "accent"
    return ("✗", "bad") if clocks.lost_for_good else ("✓", "good")


def meanings() -> list[Line]:
    return [[(left(sign, 8), style), (meaning, "")] for sign, style, meaning in _MEANINGS]
