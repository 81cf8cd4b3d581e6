"""How long a silence may be before it is abnormal."""

from math import inf

from agenttime_tui.timing.tools import DELEGATING_TOOLS, HUMAN_TOOLS, QUICK_TOOLS

WRITE_LAG_S = 0.5  # a line this soon after a stop is the last of the work before it
AT_ONCE_S = 2.0  # a longer silence that a prompt ends was a wait for that prompt
SETUP_S = 60.0  # hooks can run before a request, and Codex logs the start of a turn before its prompt
LONG_WAIT_S = 240.0  # no shorter wait is ever called a stall
HUNG_REPLY_S = 330.0  # in 37,823 real silences, the longest wait for the model was 294 s
HUNG_TOOL_S = 720.0  # the client ends a command after 600 s
WINDING_DOWN_S = 60.0  # a stopped agent logs its end after the record is written, or the next attempt begins


def reply_patience(usual_s: float) -> float:
    """Seconds of waiting for the model that make a stall, in a run whose replies take `usual_s`."""
    return max(min(60 * usual_s, HUNG_REPLY_S), LONG_WAIT_S, 4 * usual_s)


def tool_patience(tool: str, longest_s: float) -> float:
    """Seconds in one call that make a stall, where the run's longest such call took `longest_s`."""
    if tool in HUMAN_TOOLS or tool in DELEGATING_TOOLS:
        return inf
    if tool in QUICK_TOOLS:
        return HUNG_REPLY_S
    return max(HUNG_TOOL_S, min(1.5 * longest_s, 3600.0))
