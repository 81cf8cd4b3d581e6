"""What Claude Code gives a hook, and the form in which it takes an answer. Keep it quick to import."""

import re
from typing import Any, Literal, NamedTuple

from agenttime_tui.text import clean

Occasion = Literal[
    "session", "compacted", "prompt", "notification", "agent", "permission", "call", "compaction", "other"
]

_OCCASIONS: dict[str, Occasion] = {
    "SessionStart": "session",
    "UserPromptSubmit": "prompt",
    "SubagentStart": "agent",
    "PermissionRequest": "permission",
    "PostToolUse": "call",
    "PostToolUseFailure": "call",
    "PreCompact": "compaction",
}
HOOK_EVENTS = tuple(_OCCASIONS)


class HookInput(NamedTuple):
    """It holds no text of a prompt or a call. Its ids are safe as parts of a path."""

    occasion: Occasion
    session: str
    agent: str  # empty for the main agent
    turn: str  # the same from a prompt to the agent's last word; older clients give none
    transcript: str  # the path of the session's main one
    tool: str
    call: str
    ran_ms: int | None
    failed: bool


def hook_input(given: dict[str, Any]) -> HookInput:
    event, took = given["hook_event_name"], given.get("duration_ms")
    return HookInput(
        occasion=_occasion(event, given),
        session=_id(given["session_id"]),
        agent=_id(given["agent_id"]) if given.get("agent_id") else "",
        turn=clean(given.get("prompt_id"), 80),
        transcript=str(given.get("transcript_path")),
        tool=clean(given.get("tool_name"), 80),
        call=clean(given.get("tool_use_id"), 80),
        ran_ms=int(took) if isinstance(took, int | float) and 0 <= took < 1e12 else None,
        failed=event == "PostToolUseFailure",
    )


def hook_output(given: dict[str, Any], text: str) -> dict[str, Any]:
    """The answer to `given` that adds `text` to the agent's context."""
    return {"hookSpecificOutput": {"hookEventName": given["hook_event_name"], "additionalContext": text}}


def _occasion(event: str, given: dict[str, Any]) -> Occasion:
    occasion = _OCCASIONS.get(event, "other")
    if occasion == "session" and given.get("source") == "compact":
        return "compacted"
    if occasion == "prompt" and str(given.get("prompt")).lstrip().startswith("<task-notification>"):
        return "notification"
    return occasion


def _id(value: Any) -> str:
    if not re.fullmatch(r"[\w-]{1,80}", value, re.ASCII):
        raise ValueError
    return str(value)
