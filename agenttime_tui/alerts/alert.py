"""An alert, and the words for what an agent does or what befell it."""

from typing import Final, Literal, NamedTuple

from agenttime_tui.text import rough
from agenttime_tui.timing.alert_kinds import AlertKind
from agenttime_tui.timing.model import MAIN, Activity, Agent, LossCause, Run
from agenttime_tui.timing.tools import HUMAN_TOOLS

Severity = Literal[0, 1, 2]
NOTE: Final = 0
LOOK: Final = 1
ACT: Final = 2

CAUSES: dict[LossCause, str] = {
    "limit": "hit a rate limit",
    "credit": "was refused for lack of API credit",
    "login": "was refused because the login has expired",
    "api": "ran out of API retries",
    "request": "had a request rejected",
    "watchdog": "went silent and was restarted by the watchdog",
    "restart": "was interrupted and started again",
    "stop": "was cut off",
    "": "failed",
}
_ENDINGS: dict[Activity, str] = {"done": "done", "skipped": "skipped by you", "restarted": "restarted by you"}


class Alert(NamedTuple):
    kind: AlertKind
    severity: Severity
    rings: bool
    since: float
    message: str
    advice: str = ""
    stage: str = ""
    agent: Agent | None = None
    resets_at: float | None = None
    subject: str = ""  # with the kind, tells it from other alerts while its message changes
    full_at: float | None = None  # of a usage window


def doing(agent: Agent, now: float) -> str:
    """What an agent is doing and for how long, or how it ended."""
    if agent.activity in _ENDINGS:
        return _ENDINGS[agent.activity]
    if agent.lost:
        return f"{agent.activity}: {CAUSES[agent.cause]}" if agent.cause else agent.activity
    phrases: dict[Activity, str] = {
        "model": "waiting for the model",
        "tool": f"in {agent.tool}",
        "retrying": f"retrying the model (attempt {agent.requests})",
        "permission": f"waiting for you to allow {agent.tool}",
        "waiting": "waiting for you",
    }
    if agent.activity == "permission" and agent.tool in HUMAN_TOOLS:
        phrases["permission"] = "waiting for your answer"
    return f"{phrases.get(agent.activity, agent.activity)} for {rough(now - agent.since)}"


def doing_sentence(agent: Agent, now: float) -> str:
    who = "The session" if agent.id == MAIN else agent.name
    return f"{who} has been {doing(agent, now)}."


def work_at_risk_s(run: Run) -> float:
    """Agent time that a stop now could throw away: only an agent's result is kept for a resume."""
    return sum(agent.work_s for agent in run.flight) if run.kind == "workflow" else 0.0
