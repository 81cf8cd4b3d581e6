"""What the clients' tools are for, and whether a call really ran."""

from typing import Literal

from agenttime_tui.timing.events import CUT_OFF, OK, REFUSED, STOPPED, CallEnd

EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"})
QUICK_TOOLS = EDITING_TOOLS | {"Read", "Glob", "Grep"}
COMMAND_TOOLS = frozenset(
    {"Bash", "PowerShell", "shell", "shell_command", "exec", "exec_command", "write_stdin"}
)
HUMAN_TOOLS = frozenset({"AskUserQuestion", "ExitPlanMode", "request_user_input"})
SUBAGENT_TOOLS = frozenset({"Agent", "Task"})  # a call can last as long as its subagent
SPAWNING_TOOLS = SUBAGENT_TOOLS | {"Workflow", "spawn_agent"}
DELEGATING_TOOLS = SUBAGENT_TOOLS | {"TaskOutput", "Workflow", "Monitor", "wait_agent", "wait"}
QUICK_S = 60.0  # no file is read or edited for longer
_PROMPT_S = 2.0  # a call that needs no one's permission begins sooner

CallUse = Literal["tool", "human", "idle"]


def wait_before(took_s: float, end: CallEnd) -> float:
    """How much of `took_s` went on a permission prompt, where the client says how long the call ran."""
    if end.ran_s is None:
        return 0.0
    rest = took_s - end.ran_s
    # The result of a call that was stopped does not say who allowed it.
    if end.allowed or rest > (_PROMPT_S if end.outcome == STOPPED else QUICK_S):
        return max(0.0, round(rest, 3))
    return 0.0


def use_of_call(tool: str, took_s: float, end: CallEnd, gap_s: float) -> CallUse:
    """What the time up to a result went on, any `wait_before` apart: the tool, a person, or nothing."""
    if end.outcome == CUT_OFF:
        return "idle"
    if end.outcome == REFUSED or tool in HUMAN_TOOLS:
        return "human"
    if end.ran_s is not None:
        return "tool"
    if tool in QUICK_TOOLS and (end.allowed or took_s > QUICK_S):
        return "human"
    if took_s > gap_s and tool not in DELEGATING_TOOLS:
        if end.allowed:
            return "human"
        if end.outcome != OK:  # older clients close a call that a kill left open as one that failed
            return "idle"
    return "tool"
