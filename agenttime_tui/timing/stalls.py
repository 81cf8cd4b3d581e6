"""Signs of life across a run's agents, and how long a silence may be before it is abnormal."""

from collections.abc import Iterable

from agenttime_tui.timing.agent_state import LONG_WAIT_S, AgentState
from agenttime_tui.timing.events import INTERRUPT
from agenttime_tui.timing.model import Limit

HUNG_REPLY_S = 330.0  # in 37,823 real silences, the longest wait for the model was 294 s
HUNG_TOOL_S = 720.0  # the client ends a command after 600 s
QUICK_TOOLS = frozenset({"Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep", "apply_patch"})
HUMAN_TOOLS = frozenset({"AskUserQuestion", "ExitPlanMode", "request_user_input"})
DELEGATING_TOOLS = frozenset({"Agent", "Task", "TaskOutput", "Workflow", "Monitor", "wait_agent", "wait"})
WINDING_DOWN_S = 60.0  # a stopped agent logs its end after the record is written, or the next attempt begins


class Pulse:
    def __init__(self) -> None:
        self.last_line = self.last_work = self.served = self.reply_s = 0.0
        self.replies = 0
        self.longest: dict[str, float] = {}
        self.limits: list[Limit] = []
        self.models: dict[tuple[str, str], int] = {}

    def with_tracks(self, states: Iterable[AgentState]) -> "Pulse":
        """A pulse that also counts `tracks`; this one stays as it is."""
        pulse = Pulse()
        vars(pulse).update(
            vars(self), longest=dict(self.longest), limits=self.limits[:], models=dict(self.models)
        )
        for state in states:
            pulse.last_line = max(pulse.last_line, state.last)
            pulse.last_work = max(pulse.last_work, last_work(state))
            pulse.served = max(pulse.served, state.served)
            pulse.reply_s += state.reply_s
            pulse.replies += state.replies
            pulse.limits += state.limits
            for tool, took in state.longest.items():
                if took > pulse.longest.get(tool, 0.0):
                    pulse.longest[tool] = took
            if state.model:
                setup = (state.model, state.effort)
                pulse.models[setup] = pulse.models.get(setup, 0) + state.replies
        return pulse

    @property
    def usual_reply_s(self) -> float:
        return round(self.reply_s / self.replies, 3) if self.replies else 0.0

    @property
    def main_model(self) -> tuple[str, str]:
        """The model and effort that gave the most replies."""
        return max(sorted(self.models), key=self.models.__getitem__, default=("", ""))


def last_work(state: AgentState) -> float:
    return state.last - (WINDING_DOWN_S if state.halt == INTERRUPT else 0.0)


def reply_patience(usual_s: float) -> float:
    """Seconds of waiting for the model that make a stall, in a run whose replies take `usual_s`."""
    return max(min(60 * usual_s, HUNG_REPLY_S), LONG_WAIT_S, 4 * usual_s)


def tool_patience(tool: str, longest_s: float) -> float:
    """Seconds in one call that make a stall, where the run's longest such call took `longest_s`."""
    if tool in HUMAN_TOOLS or tool in DELEGATING_TOOLS:
        return float("inf")
    if tool in QUICK_TOOLS:
        return HUNG_REPLY_S
    return max(HUNG_TOOL_S, min(1.5 * longest_s, 3600.0))
