"""What the clients' tools are for, and whether a call really ran."""

from typing import Literal

from agenttime_tui.timing.events import CUT_OFF, OK, REFUSED, CallEnd

QUICK_TOOLS = frozenset({"Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep", "apply_patch"})
HUMAN_TOOLS = frozenset({"AskUserQuestion", "ExitPlanMode", "request_user_input"})
DELEGATING_TOOLS = frozenset({"Agent", "Task", "TaskOutput", "Workflow", "Monitor", "wait_agent", "wait"})
QUICK_S = 60.0  # no file is read or edited for longer

CallUse = Literal["tool", "human", "idle"]


def use_of_call(tool: str, took_s: float, end: CallEnd, gap_s: float) -> CallUse:
    """What the time up to a result went on: the tool, a wait for a person, or nothing at all."""
    if end.outcome == CUT_OFF:
        return "idle"
    if end.outcome == REFUSED or tool in HUMAN_TOOLS:
        return "human"
    if tool in QUICK_TOOLS and (end.allowed or took_s > QUICK_S):
        return "human"
    if took_s > gap_s and tool not in DELEGATING_TOOLS:
        if end.allowed:
            return "human"
        if end.outcome != OK:  # older clients close a call that a kill left open as one that failed
            return "idle"
    return "tool"
