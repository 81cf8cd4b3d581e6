"""What the hook records of a client's event, and what it tells the agent."""

import time
from contextlib import suppress
from typing import Any

from agenttime_tui.hook.files import HookFiles, remove_old
from agenttime_tui.logs.hook_input import HookInput, hook_input
from agenttime_tui.project.settings import data_folder
from agenttime_tui.text import span

EVERY_S = 120.0  # between two tellings after tool calls
_FILE_TIME_SLACK_S = 1.0  # some file systems round a mark's time up
_STAGE_WAIT_S = 1.0  # for a locked store or a huge run; after it, the clock goes out alone


def respond(event: dict[str, Any], now: float) -> str:
    """The text for the agent, which is mostly none."""
    given = hook_input(event)
    files = HookFiles(data_folder(), given.session)
    if fields := _record(given):
        files.record({"at": round(now, 3), "agent": given.agent, **fields})
    if given.occasion in ("session", "compacted"):
        remove_old(data_folder(), now)
    began, told = f"began-{given.agent}" if given.agent else "task", f"told-{given.agent}"
    if (start := _new_task_start(given, files, now)) is not None:
        files.mark(began, start)
    if not _is_due(given, files.marked(told), now):
        return ""
    words = _clock_words(files.marked(began), now)
    if given.occasion != "agent":  # a new one has no transcript yet, so its first call tells of its stage
        files.mark(told, now)
        if given.agent:
            words += _stage_words(given.transcript, given.agent, now)
    return " ".join(words)


def _record(given: HookInput) -> dict[str, object]:
    if given.occasion == "call":
        ended = {"call": given.call, "ms": given.ran_ms, "failed": given.failed}
        return {"event": "call", "tool": given.tool, **ended}
    if given.occasion == "permission":
        return {"event": "permission", "tool": given.tool}
    if given.occasion == "compaction":
        return {"event": "compaction"}
    return {}


def _new_task_start(given: HookInput, files: HookFiles, now: float) -> float | None:
    """A message typed in mid-task comes as a prompt, in the turn that is under way.

    If that turn ends before the agent reads it, it begins the next turn, and the hook is not told so.
    """
    if given.occasion == "agent":
        return now
    if given.agent or given.occasion not in ("prompt", "notification", "call"):
        return None
    turn, has_message = files.turn()
    if given.turn and given.turn == turn:
        if given.occasion == "prompt":
            files.set_turn(turn, has_message=True)
        return None
    if given.turn:
        files.set_turn(given.turn, has_message=False)
    if given.occasion == "prompt":
        return now
    if given.occasion == "call" and given.turn and has_message:
        return now - (given.ran_ms or 0) / 1000
    return None


def _is_due(given: HookInput, told_at: float | None, now: float) -> bool:
    if given.occasion == "call":
        return told_at is None or not 0 <= now - told_at + _FILE_TIME_SLACK_S <= EVERY_S
    # A compaction takes the earlier tellings away.
    return given.occasion in ("prompt", "notification", "agent", "compacted")


def _clock_words(task_start: float | None, now: float) -> list[str]:
    clock = f"Clock: {time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(now))} UTC."
    if task_start is None:
        return [clock]
    if now - task_start < 1:
        return [clock, "This task begins now."]
    return [clock, f"This task began {span(now - task_start)} ago."]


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
