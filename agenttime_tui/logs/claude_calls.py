"""Claude Code's tool calls: how each ended, and how long it really ran."""

from __future__ import annotations

from typing import TYPE_CHECKING
from zlib import crc32

from agenttime_tui.logs.claude_text import INTERRUPTED, texts_in
from agenttime_tui.logs.claude_turns import TranscriptRole
from agenttime_tui.logs.tail import Json, Memo, whole
from agenttime_tui.logs.values import key_of
from agenttime_tui.timing.events import CUT_OFF, FAILED, OK, REFUSED, RESULT, STOPPED, CallEnd, Event, Outcome
from agenttime_tui.timing.tools import QUICK_S

if TYPE_CHECKING:
    from agenttime_tui.logs.claude_lines import Block, Line

_REFUSALS = ("User rejected tool use", "The user doesn't want to proceed", "Permission for this tool use was")
_CANCELLATIONS = (
    INTERRUPTED,
    "[Tool call not completed",
    "The user doesn't want to take this action",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
)
_STARTS_KEPT = 32  # of calls that have not ended


def note_start(line: Json, at: float, memo: Memo) -> None:
    """Newer clients log when a main agent's call really begins, after any wait for a permission."""
    started = memo.setdefault("started", {})
    started[str(key_of(line["toolUseId"]))] = at
    if len(started) > _STARTS_KEPT:
        del started[next(iter(started))]


def call_end(
    line: Line, raw: bytes, block: Block, number: int, at: float, role: TranscriptRole, memo: Memo
) -> Event:
    """`block` is a result, and `number` its place in the line's content."""
    key = crc32(block["tool_use_id"].encode())
    outcome = _failure(whole(raw), number, role) if block.get("is_error") else OK
    decision, allowed = line.get("permissionDecision"), False  # by a person
    if type(decision) is dict and decision.get("reasonType") != "rule":  # not even one of the user's
        allowed = str(decision.get("source")).startswith("user")
    if "started" in memo:
        began = memo["started"].pop(str(key), None)
        if not memo["started"]:
            del memo["started"]
        if began is not None and (allowed or outcome != OK or at - began > QUICK_S):
            return CallEnd(at, RESULT, key, outcome, allowed, ran_s=round(max(0.0, at - began), 3))
    return (at, RESULT, key, outcome, True) if allowed else (at, RESULT, key, outcome)


def _failure(line: Json, number: int, role: TranscriptRole) -> Outcome:
    """Newer clients say in a field what older ones say only in the result's text."""
    texts = texts_in(line["message"]["content"][number].get("content"))
    text = texts[0] if texts else ""
    noted = line.get("toolUseResult")
    openings = (text.removeprefix("<tool_use_error>")[:80], noted[:80] if isinstance(noted, str) else "")

    def opens(*words: str) -> bool:
        return any(opening.startswith(words) for opening in openings)

    if line.get("toolCallEnded") == "stopped_during_run":
        return STOPPED
    if line.get("toolDenialKind") == "interrupted" or opens("[Tool call interrupted"):
        return CUT_OFF
    if line.get("toolDenialByPerson"):
        return REFUSED
    if opens("Exit code 137") and "\nThis command was cut off" in text:  # by the client, as it exited
        return STOPPED
    if role == "agent":  # older clients use the words below also when their watchdog ends a workflow's agent
        return FAILED
    if line.get("toolDenialKind") == "user-rejected" or opens(*_REFUSALS):
        return REFUSED
    return STOPPED if opens(*_CANCELLATIONS) else FAILED
