"""What begins or ends a turn in a Claude Code transcript: prompts, interruptions, errors and limits."""

from typing import Literal

from agenttime_tui.logs.claude_text import INTERRUPTED, NOTIFICATION, RELAYED, texts_in
from agenttime_tui.logs.labels import UNKNOWN_PROMPT, fingerprint
from agenttime_tui.logs.tail import Cursor, Json
from agenttime_tui.logs.values import count, epoch, key_of
from agenttime_tui.timing.events import (
    COMMAND,
    COMPACTION,
    ERROR,
    HARNESS,
    HUMAN,
    INTERRUPT,
    LIMIT,
    PROMPT,
    RETRY,
    TICK,
    TURN_END,
    ApiError,
    Author,
    Event,
    LimitHit,
    Prompt,
    Retry,
)

_COMMANDS = ("<command-name>", "<command-message>", "<bash-input>")
_COMMAND_OUTPUT = ("<local-command-std", "<bash-std")
_NOTICES = (NOTIFICATION, "<system-reminder>", "<teammate-message", "<local-command-caveat>")
_ACCOUNT_ERRORS: dict[object, Literal["credit", "login"]] = {
    "billing_error": "credit",
    "authentication_failed": "login",
}

TranscriptRole = Literal["agent", "main", "subagent"]  # the first is a workflow's


def prompt_events(line: Json, at: float, role: TranscriptRole, cursor: Cursor) -> list[Event]:
    """Of a user line that holds no tool's result."""
    texts = texts_in(line["message"].get("content"))
    text = texts[0] if texts else ""
    if text.startswith(RELAYED):
        return []  # it carries the time of the user's request, perhaps hours before the agent began
    if text.startswith(INTERRUPTED):
        return [(at, INTERRUPT)] if role == "agent" else [(at, INTERRUPT), (at, TURN_END)]
    if line.get("isMeta") or line.get("isCompactSummary"):
        return [(at, TICK)]
    if role == "agent" and "answered" not in cursor.memo:
        _note_prompt(texts, cursor)
    author: Author = HARNESS
    if role == "main" and not line.get("isSidechain"):
        opening = text[:80].lstrip()
        if opening.startswith(_COMMAND_OUTPUT):
            return [(at, TURN_END)]
        if opening.startswith(NOTIFICATION) and "<status>stopped</status>" in text[:1000]:
            # A resume says so of work that died with the client, so it ends no wait for work.
            return [(at, TICK)]
        author = _author(opening, line.get("origin"))
    return [Prompt(at, PROMPT, key_of(str(line.get("uuid"))), author)]


def _note_prompt(texts: list[str], cursor: Cursor) -> None:
    """Any text before the first reply may be the prompt, and so may a line that did not read."""
    marks = [mark for text in texts[:8] for mark in fingerprint(text)]
    cursor.memo["prompt"] = [*cursor.memo.get("prompt", ()), *marks][:64]
    if cursor.skipped or not texts:
        cursor.memo["prompt"].append(UNKNOWN_PROMPT)


def _author(opening: str, origin: object) -> Author:
    if opening.startswith(_COMMANDS):
        return COMMAND
    if isinstance(origin, dict):
        return HUMAN if origin.get("kind") == "human" else HARNESS
    return HARNESS if opening.startswith(_NOTICES) else HUMAN


def api_error(line: Json, at: float) -> Event:
    text = " ".join(texts_in(line["message"].get("content")))[:500]
    if line.get("error") != "rate_limit":
        status = count(line.get("apiErrorStatus")) or (400 if line.get("error") == "invalid_request" else 0)
        if account := _ACCOUNT_ERRORS.get(line.get("error")):
            return ApiError(at, ERROR, status, account)
        return (at, ERROR, status)
    quota = line.get("quotaLimits")
    resets_at = epoch(quota.get("resetsAt")) if isinstance(quota, dict) else None
    if resets_at is None:
        from agenttime_tui.logs.resets import reset_in  # rare, and slow to import

        resets_at = reset_in(text, at)
    return LimitHit(at, LIMIT, resets_at, usage=resets_at is not None or not text.startswith("API Error"))


def system_event(line: Json, at: float, has_turns: bool) -> Event:
    subtype = line.get("subtype")
    if subtype == "api_error":
        error = line.get("error")
        status = count(error.get("status")) if isinstance(error, dict) else 0
        return Retry(at, RETRY, status, wait_s=count(line.get("retryInMs")) / 1000)
    if subtype == "compact_boundary":
        return (at, COMPACTION)
    return (at, TURN_END if has_turns and subtype == "turn_duration" else TICK)
