"""Codex's rollouts, of every era: whose thread a file holds, which lines are its own, and its turns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agenttime_tui.logs.codex_calls import call_events
from agenttime_tui.logs.codex_usage import error_event, quota_events, token_events
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json, Memo, whole
from agenttime_tui.logs.values import EARLIEST, FUTURE_S, count, moment_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import (
    COMPACTION,
    HARNESS,
    HUMAN,
    INTERRUPT,
    MODEL,
    PLACE,
    PROMPT,
    REQUEST,
    RETRY,
    TICK,
    TURN_END,
    Event,
    ModelChange,
    Place,
    Prompt,
    Retry,
)

if TYPE_CHECKING:
    from agenttime_tui.logs.codex_lines import Line, Payload

_AT_ONCE_S = 1.0  # a parent's lines are copied in one go, and the two forms of a message written together
_TURN_STARTS = ("task_started", "turn_started")
_FAST_TIERS = ("priority", "fast")
_UUID_VERSION, _UUID_TIME = slice(14, 15), slice(13)  # an id of version 7 begins with its time


def decode(lines: Iterable[tuple[Line, bytes]], cursor: Cursor, continues: bool, now: float) -> list[Event]:
    """Each line comes with its bytes. `continues` says that the thread began in an earlier file."""
    events: list[Event] = []
    memo = cursor.memo
    for line, raw in lines:
        try:
            if "timestamp" not in line or "payload" not in line:
                continue
            at, kind, payload = moment_of(line["timestamp"]), line.get("type"), line["payload"]
            if not EARLIEST < at < now + FUTURE_S:
                cursor.skip_time(at, now)
                continue
            if kind == "session_meta" and "began" not in memo:
                events.append(_identity(whole(raw)["payload"], at, continues, memo))
            elif not _is_replayed(line, at, memo):
                events += _events(kind, payload, at, memo) or [(at, TICK)]
            elif payload.get("type") == "token_count":
                token_events(payload, at, memo)  # the totals go on from the parent's
            memo["last"] = at
        except MALFORMED:
            cursor.skip("malformed")
    return events


def _identity(meta: Json, at: float, continues: bool, memo: Memo) -> Event:
    # Such a file refers to the lines that came before it, and does not copy them.
    refers_back = continues or bool(meta.get("history_base"))
    memo.update(
        began=at,
        id=clean(meta.get("id"), 40),
        refers_back=refers_back,
        replaying=bool(meta.get("forked_from_id")) and not refers_back,
        boundary=count(meta.get("subagent_history_start_ordinal")),
        parent=_parent(meta),
    )
    return Place(at, PLACE, clean(meta.get("cwd"), 1000), clean(meta.get("cli_version"), 30))


def _parent(meta: Json) -> str:
    """The thread that spawned this one, if any did."""
    source = meta.get("source")
    subagent = source.get("subagent") if isinstance(source, dict) else None
    spawn = subagent.get("thread_spawn") if isinstance(subagent, dict) else None
    parent = clean((spawn or meta).get("parent_thread_id"), 40)
    return "unknown" if subagent and not parent else parent


def _is_replayed(line: Line, at: float, memo: Memo) -> bool:
    """Whether a fork or a subagent is still copying its parent's lines, with their times or new ones."""
    if line.get("type") == "session_meta" and at - memo["began"] < _AT_ONCE_S:
        memo["replaying"] = memo["replaying"] or line["payload"].get("id") != memo["id"]
    if memo.get("replaying") and _is_own(line, at, memo):
        memo["replaying"] = False
    return bool(memo.get("replaying"))


def _is_own(line: Line, at: float, memo: Memo) -> bool:
    """A migration can put the boundary after the last line, so a line before it may be the thread's own."""
    has_boundary = memo["boundary"] and "ordinal" in line
    if has_boundary and line["ordinal"] >= memo["boundary"]:
        return True
    turn = line["payload"].get("turn_id") if line["payload"].get("type") in _TURN_STARTS else None
    if isinstance(turn, str) and turn[_UUID_VERSION] == "7":
        memo["dated turns"] = True
        return bool(turn[_UUID_TIME] >= memo["id"][_UUID_TIME])
    if memo.get("dated turns"):
        return False
    copied_at = max(memo["began"], memo["last"]) if has_boundary else memo["began"]
    return bool(at >= copied_at + _AT_ONCE_S)


def _events(kind: object, payload: Payload, at: float, memo: Memo) -> list[Event]:
    if kind == "response_item":
        if payload.get("role", "assistant") == "assistant":
            memo["answered"] = True
        return call_events(payload, at, memo)
    if kind == "event_msg":
        return _message(payload, at, memo)
    if kind == "turn_context":
        return [ModelChange(at, MODEL, clean(payload.get("model"), 60), clean(payload.get("effort"), 20))]
    if kind == "compacted":
        return [(at, COMPACTION)]
    return []


def _message(payload: Payload, at: float, memo: Memo) -> list[Event]:
    what = payload.get("type")
    if what == "token_count":
        return token_events(payload, at, memo) + quota_events(payload, at, memo)
    if what == "user_message" or (what == "item_completed" and payload["item"].get("type") == "UserMessage"):
        return _prompt(what, at, memo)
    if what in _TURN_STARTS:
        memo.update(turn="started", failed=False)
        return [(at, REQUEST)]
    if what in ("task_complete", "turn_complete"):
        memo["turn"] = "over"
        if payload.get("error") and not memo.get("failed"):  # some versions log it in a line of its own too
            return [error_event(payload["error"], at, memo), (at, TURN_END)]
        return [(at, TURN_END)]
    if what == "turn_aborted":
        memo["turn"] = "over"
        return [(at, INTERRUPT), (at, TURN_END)]
    if what == "error":
        memo["failed"] = True
        return [error_event(payload, at, memo)]
    if what == "thread_settings_applied":
        memo["fast"] = (payload.get("thread_settings") or {}).get("service_tier") in _FAST_TIERS
    if what == "stream_error":
        return [Retry(at, RETRY, status=0, wait_s=0.0)]
    return []


def _prompt(form: str, at: float, memo: Memo) -> list[Event]:
    earlier_form, said_at = memo.get("said", (form, 0.0))
    memo["said"] = (form, at)
    if form != earlier_form and at - said_at <= _AT_ONCE_S:  # some versions log a message in both forms
        return []
    if memo.get("turn") == "prompted":  # typed in mid-task, and so part of it
        return []
    if memo.get("turn") == "started":
        memo["turn"] = "prompted"
    return [Prompt(at, PROMPT, 0, HARNESS if memo.get("parent") else HUMAN)]
