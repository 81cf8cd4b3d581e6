"""Codex's rollouts, of every era."""

import re
from collections.abc import Iterable
from typing import Any

from agenttime_tui.logs.tail import MALFORMED, Cursor, Json
from agenttime_tui.logs.values import EARLIEST, FUTURE_S, count, epoch, key_of, moment_of
from agenttime_tui.text import clean
from agenttime_tui.timing import events as kinds
from agenttime_tui.timing.events import Event

_USAGE = ("input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens")
_FAILED = re.compile(
    r'(?m)^(?:Process exited with code|Exit code:) -?[1-9]|^Script failed|"exit_code": ?-?[1-9]'
)
_REPLAY_S = 1.0  # a parent's lines are copied in one go

Memo = dict[str, Any]


def decode(lines: Iterable[Json], cursor: Cursor, now: float) -> list[Event]:
    events: list[Event] = []
    memo = cursor.memo
    for line in lines:
        try:
            if "timestamp" not in line or "payload" not in line:
                continue
            at, kind, payload = moment_of(line["timestamp"]), line.get("type"), line["payload"]
            if not EARLIEST < at < now + FUTURE_S:
                cursor.skip_time(at, now)
            elif kind == "session_meta" and "began" not in memo:
                events.append(_identity(payload, at, memo))
            elif _replayed(line, at, memo):
                if payload.get("type") == "token_count":
                    _tokens(payload, at, memo)  # the totals go on from the parent's
            else:
                events += _events(kind, payload, at, memo) or [(at, kinds.TICK)]
        except MALFORMED:
            cursor.skip("malformed")
    return events


def _identity(meta: Json, at: float, memo: Memo) -> Event:
    source = meta.get("source")
    subagent = source.get("subagent") if isinstance(source, dict) else None
    spawn = subagent.get("thread_spawn") if isinstance(subagent, dict) else None
    memo.update(
        began=at,
        id=clean(meta.get("id"), 40),
        replaying=bool(meta.get("forked_from_id")),
        boundary=count(meta.get("subagent_history_start_ordinal")),
        parent=(clean((spawn or {}).get("parent_thread_id"), 40) or "unknown") if subagent else "",
        version=clean(meta.get("cli_version"), 30),
    )
    return (at, kinds.PLACE, clean(meta.get("cwd"), 1000), memo["version"])


def _replayed(line: Json, at: float, memo: Memo) -> bool:
    """Whether a fork or a subagent is still copying its parent's lines, with their times or new ones."""
    payload = line["payload"]
    if line.get("type") == "session_meta" and at - memo["began"] < _REPLAY_S:
        memo["replaying"] = memo["replaying"] or payload.get("id") != memo["id"]
    if not memo.get("replaying"):
        return False
    turn = payload.get("turn_id") if payload.get("type") == "task_started" else None
    if memo["boundary"] and "ordinal" in line:
        memo["replaying"] = line["ordinal"] < memo["boundary"]
    elif isinstance(turn, str) and turn[14:15] == "7":  # such ids begin with their time
        memo["replaying"], memo["dated turns"] = turn[:13] < memo["id"][:13], True
    elif not memo.get("dated turns"):
        memo["replaying"] = at < memo["began"] + _REPLAY_S
    return bool(memo["replaying"])


def _events(kind: object, payload: Json, at: float, memo: Memo) -> list[Event]:
    what = payload.get("type")
    if kind == "response_item":
        if what in ("function_call", "custom_tool_call", "local_shell_call"):
            return [(at, kinds.CALL, key_of(payload["call_id"]), clean(payload.get("name"), 80) or "shell")]
        if what in ("function_call_output", "custom_tool_call_output"):
            return [(at, kinds.RESULT, key_of(payload["call_id"]), int(_failed(payload.get("output"))))]
    elif kind == "event_msg":
        return _message(what, payload, at, memo)
    elif kind == "turn_context":
        return [(at, kinds.MODEL, clean(payload.get("model"), 60), clean(payload.get("effort"), 20))]
    elif kind == "compacted":
        return [(at, kinds.COMPACTION)]
    return []


def _message(what: object, payload: Json, at: float, memo: Memo) -> list[Event]:
    if what == "token_count":
        return _tokens(payload, at, memo) + _quota(payload, at, memo)
    if what == "user_message" or (what == "item_completed" and payload["item"].get("type") == "UserMessage"):
        form, said_at = memo.get("said", (what, 0.0))
        memo["said"] = (what, at)
        if form == what or at - said_at > 1.0:  # some versions log a message in both forms
            return [(at, kinds.PROMPT, 0, kinds.HARNESS if memo.get("parent") else kinds.HUMAN)]
    elif what in ("task_started", "turn_started"):
        return [(at, kinds.REQUEST)]
    elif what in ("task_complete", "turn_complete"):
        error = payload.get("error")
        return [*([_error(error, at, memo)] if error else []), (at, kinds.TURN_END)]
    elif what == "turn_aborted":
        return [(at, kinds.INTERRUPT), (at, kinds.TURN_END)]
    elif what == "error":
        return [_error(payload, at, memo)]
    elif what == "stream_error":
        return [(at, kinds.RETRY, 0, 0.0)]
    return []


def _failed(output: Any) -> bool:
    if isinstance(output, list):
        output = output[0].get("text") if output else ""
    return isinstance(output, str) and bool(_FAILED.search(f"{output[:200]}\n{output[-80:]}"))


def _tokens(payload: Json, at: float, memo: Memo) -> list[Event]:
    info = payload.get("info")
    if not info:
        return []
    totals = [count(info["total_token_usage"].get(name)) for name in _USAGE]
    before, memo["totals"] = memo.get("totals"), totals
    if totals == before:
        return []
    used = [total - earlier for total, earlier in zip(totals, before or totals, strict=True)]
    if not before or min(used) < 0:  # the totals began, or began again, before this line
        used = [count((info.get("last_token_usage") or info["total_token_usage"]).get(n)) for n in _USAGE]
    given, cached, output, reasoning = used
    return [(at, kinds.REPLY, key_of(str(totals)), max(0, given - cached), output, 0, cached, reasoning)]


def _quota(payload: Json, at: float, memo: Memo) -> list[Event]:
    limits = payload.get("rate_limits") or {}
    windows = [window for name in ("primary", "secondary") if (window := limits.get(name))]
    if not windows:
        return []
    fullest = max(windows, key=lambda window: count(window.get("used_percent")))
    in_seconds = count(fullest.get("resets_in_seconds"))
    percent = count(fullest.get("used_percent"))
    changed = percent != memo.get("percent")
    memo.update(
        percent=percent, resets_at=epoch(fullest.get("resets_at") or (in_seconds and at + in_seconds))
    )
    return [(at, kinds.QUOTA, percent, memo["resets_at"])] if changed else []


def _error(error: Any, at: float, memo: Memo) -> Event:
    if isinstance(error, dict) and error.get("codex_error_info") == "usage_limit_exceeded":
        resets_at = memo.get("resets_at")
        return (at, kinds.LIMIT, resets_at if resets_at and resets_at > at else None, True)
    return (at, kinds.ERROR, 0)
