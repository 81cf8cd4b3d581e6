"""Codex's tool calls: how each ended, and which only poll a command that is still running."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from agenttime_tui.logs.tail import Memo, parse
from agenttime_tui.logs.values import key_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import (
    CALL,
    CUT_OFF,
    FAILED,
    OK,
    REFUSED,
    RESULT,
    STOPPED,
    CallEnd,
    CallStart,
    Event,
    Outcome,
)
from agenttime_tui.timing.tools import QUICK_S

if TYPE_CHECKING:
    from agenttime_tui.logs.codex_lines import Payload

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# The service runs these within a reply, so they have no output line and no time of their own.
_HOSTED = ("web_search_call", "image_generation_call", "tool_search_call")
_POLLED_BY = {"write_stdin": "session_id", "wait": "cell_id"}  # the argument that names the command
_REMEMBERED = 64  # open calls, and running commands; Codex itself keeps no more

_FAILED = re.compile(
    r'(?m)^(?:Process exited with code|Exit code:) -?[1-9]|^Script failed|"exit_code": ?-?[1-9]'
)
_REFUSED = re.compile(r"[^\n]*rejected by user|user rejected")
_STOPPED = re.compile(r"(?:Wall time[^\n]*\n)?aborted (?:by user|before)")
_RUNNING = re.compile(r"(?m)^(?:Process|Script) running with (session|cell) ID (\w{1,40})")
_WALL_TIME = re.compile(r'(?m)^Wall time:? (\d{1,9}(?:\.\d+)?) s|"duration_seconds": ?(\d{1,9}(?:\.\d+)?)')


def call_events(item: Payload, at: float, memo: Memo) -> list[Event]:
    what = item.get("type")
    if what in _CALLS:
        return [_start(item, at, memo)]
    if what in _OUTPUTS:
        return [_end(item, at, memo)]
    if what in _HOSTED:
        memo["hosted"] = memo.get("hosted", 0) + 1
        key, outcome = key_of(f"{at} {memo['hosted']}"), FAILED if item.get("status") == "failed" else OK
        return [(at, CALL, key, what.removesuffix("_call")), (at, RESULT, key, outcome)]
    return []


def _start(item: Payload, at: float, memo: Memo) -> Event:
    key, tool = key_of(item.get("call_id") or item["id"]), clean(item.get("name"), 80) or "shell"
    command = _polled_command(item, tool, memo)
    _remember(memo.setdefault("calls", {}), str(key), (at, command or key))
    return CallStart(at, CALL, key, tool, command) if command else (at, CALL, key, tool)


def _polled_command(item: Payload, tool: str, memo: Memo) -> int:
    """The key of the call that began it, or 0. A call that types something is no poll."""
    if tool not in _POLLED_BY:
        return 0
    arguments = parse(str(item.get("arguments")).encode(errors="replace")) or {}
    if arguments.get("chars"):
        return 0
    name = _POLLED_BY[tool]
    return int(memo.get("running", {}).get(f"{name} {arguments.get(name)}", 0))


def _end(item: Payload, at: float, memo: Memo) -> Event:
    key, text = key_of(item["call_id"]), _edges(item.get("output"))
    start, command = memo.get("calls", {}).pop(str(key), (at, key))
    if running := _RUNNING.search(text):
        _remember(memo.setdefault("running", {}), f"{running[1]}_id {running[2]}", command)
    outcome = _outcome(text)
    # Codex logs no approval, but a command's own time leaves the wait for one out.
    if at - start > QUICK_S and outcome in (OK, FAILED) and (ran := _WALL_TIME.search(text)):
        return CallEnd(at, RESULT, key, outcome, ran_s=float(ran[1] or ran[2]))
    return (at, RESULT, key, outcome)


def _edges(output: Any) -> str:
    """Codex says how a call went before or after what it printed."""
    if isinstance(output, list):
        output = output[0].get("text") if output else ""
    if not isinstance(output, str):
        return ""
    return output if len(output) <= 280 else f"{output[:200]}\n{output[-80:]}"


def _outcome(text: str) -> Outcome:
    if _FAILED.search(text):
        return FAILED
    if text == "aborted":
        return CUT_OFF
    if _STOPPED.match(text):
        return STOPPED
    return REFUSED if _REFUSED.match(text) and not text.startswith("{") else OK


def _remember(latest: dict[str, Any], name: str, value: object) -> None:
    latest[name] = value
    if len(latest) > _REMEMBERED:
        del latest[next(iter(latest))]
