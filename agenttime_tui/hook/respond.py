"""What the hook records of a client's event, and what it tells the agent."""

import re
import time
from contextlib import suppress
from typing import Any

from agenttime_tui.hook.files import HookFiles, remove_old
from agenttime_tui.project.settings import data_folder
from agenttime_tui.text import clean, span

EVERY_S = 120.0  # between two tellings after tool calls
_STAGE_WAIT_S = 1.0  # for a locked store or a huge run; after it, the clock goes out alone
_CALL_ENDS = ("PostToolUse", "PostToolUseFailure")


def respond(given: dict[str, Any], now: float) -> str:
    """The text for the agent, which is mostly none."""
    event, agent = given["hook_event_name"], _id(given["agent_id"]) if given.get("agent_id") else ""
    files = HookFiles(data_folder(), _id(given["session_id"]))
    began, told = f"began-{agent}" if agent else "task", f"told-{agent}"
    if fields := _record(event, given):
        files.record({"at": round(now, 3), "agent": agent, **fields})
    if event == "SessionStart":
        remove_old(data_folder(), now)
        due = given.get("source") == "compact"  # the earlier tellings are gone
    elif event in ("UserPromptSubmit", "SubagentStart"):
        due = True
        if not str(given.get("prompt")).lstrip().startswith("<task-notification>"):
            files.mark(began, now)
    else:
        due = event in _CALL_ENDS and not 0 <= now - (files.marked(told) or 0.0) + 1 <= EVERY_S
    if not due:
        return ""
    starting = event == "SubagentStart"  # it has no transcript yet, so its first call tells of its stage
    if not starting:
        files.mark(told, now)
    words = [f"Clock: {time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(now))} UTC."]
    if (start := files.marked(began)) is not None:
        words.append(
            "This task begins now." if now - start < 1 else f"This task began {span(now - start)} ago."
        )
    if agent and not starting:
        words += _stage_words(str(given.get("transcript_path")), agent, now)
    return " ".join(words)


def _id(value: Any) -> str:
    """It becomes part of a path."""
    if not re.fullmatch(r"[\w-]{1,80}", value, re.ASCII):
        raise ValueError
    return str(value)


def _record(event: str, given: dict[str, Any]) -> dict[str, object]:
    tool, took = clean(given.get("tool_name"), 80), given.get("duration_ms")
    if event in _CALL_ENDS:
        ms = int(took) if isinstance(took, int | float) and 0 <= took < 1e12 else None
        call = clean(given.get("tool_use_id"), 80)
        return {"event": "call", "tool": tool, "call": call, "ms": ms, "failed": event != "PostToolUse"}
    if event == "PermissionRequest":
        return {"event": "permission", "tool": tool}
    return {"event": "compaction"} if event == "PreCompact" else {}


def _stage_words(transcript: str, agent: str, now: float) -> list[str]:
    import threading

    words: list[str] = []

    def look() -> None:
        with suppress(Exception):
            from agenttime_tui.hook.stage import stage_standing

            words.extend(stage_standing(transcript, agent, now))

    looker = threading.Thread(target=look, daemon=True)
    looker.start()
    looker.join(_STAGE_WAIT_S)
    return words[:]
