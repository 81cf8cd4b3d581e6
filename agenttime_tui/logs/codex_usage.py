"""Codex's tokens, its readings of the usage limits, and its errors."""

from typing import TYPE_CHECKING, Any, NamedTuple

from agenttime_tui.logs.tail import Json, Memo
from agenttime_tui.logs.values import count, epoch, key_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import ERROR, LIMIT, QUOTA, REPLY, ApiError, Event, LimitHit, QuotaUse, Reply

if TYPE_CHECKING:
    from agenttime_tui.logs.codex_lines import Payload

_MAIN_BUCKET = "codex"  # other buckets hold the limits of single models
_SAME_RESET_S = 60.0  # old clients give the seconds left, so the moment wavers
_WINDOW_STEP_S = 300  # and they give 5 hours as 299 minutes
_TOO_MANY_REQUESTS = 429
_STATUSES = {
    "bad_request": 400,
    "context_window_exceeded": 400,
    "unauthorized": 401,
    "rate_limit_exceeded": _TOO_MANY_REQUESTS,
    "internal_server_error": 500,
    "server_overloaded": 503,
}


class _Usage(NamedTuple):
    """Input includes what was read from the cache and what was written to it."""

    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    reasoning_output_tokens: int
    cache_write_input_tokens: int


def _usage(given: Json) -> _Usage:
    return _Usage._make([count(given.get(name)) for name in _Usage._fields])


def token_events(payload: "Payload", at: float, memo: Memo) -> list[Event]:
    """A line gives the thread's totals, and may only repeat them."""
    info = payload.get("info")
    if not info:
        return []
    totals, before = _usage(info["total_token_usage"]), memo.get("totals")
    memo["totals"] = list(totals)
    if memo["totals"] == before or (memo.get("refers_back") and not before and not memo.get("answered")):
        return []
    used = _Usage._make(now - earlier for now, earlier in zip(totals, before or totals, strict=True))
    if not before or min(used) < 0:  # the totals began, or began again, before this line
        used = _usage(info.get("last_token_usage") or info["total_token_usage"])
    read, written = used.cached_input_tokens, used.cache_write_input_tokens
    fresh = max(0, used.input_tokens - read - written)
    return [
        Reply(
            at,
            REPLY,
            _key(totals, memo),
            fresh,
            used.output_tokens,
            written,
            read,
            used.reasoning_output_tokens,
            fast=memo.get("fast", False),
        )
    ]


def _key(totals: _Usage, memo: Memo) -> int:
    """Stored replies have keys of this form. A reverted thread takes up earlier totals in a new file."""
    counts = [totals.input_tokens, totals.cached_input_tokens, totals.output_tokens]
    counts.append(totals.reasoning_output_tokens)
    return key_of(f"{counts}{memo['began'] if memo.get('refers_back') else ''}")


def quota_events(payload: "Payload", at: float, memo: Memo) -> list[Event]:
    """A reading for each window of the main bucket that has changed."""
    limits, changed = payload.get("rate_limits") or {}, []
    bucket = clean(limits.get("limit_id"), 60) or _MAIN_BUCKET
    readings = {name: _reading(limits[name], at) for name in ("primary", "secondary") if limits.get(name)}
    if readings:
        full = [own.resets_at for own in readings.values() if own.percent >= 100 and own.resets_at]
        memo["full until"] = max(full, default=0.0)
    for name, reading in readings.items() if bucket == _MAIN_BUCKET else ():
        percent, resets_at = memo.get(name, (None, None))
        if reading.percent != percent or abs((reading.resets_at or 0) - (resets_at or 0)) > _SAME_RESET_S:
            memo[name] = (reading.percent, reading.resets_at)
            changed.append(reading)
    return list(changed)


def _reading(window: Json, at: float) -> QuotaUse:
    percent, left_s = window.get("used_percent"), count(window.get("resets_in_seconds"))
    return QuotaUse(
        at,
        QUOTA,
        percent=float(percent) if isinstance(percent, int | float) and 0 <= percent < 1e6 else 0.0,
        resets_at=epoch(window.get("resets_at") or (left_s and at + left_s)),
        window_s=count(round(count(window.get("window_minutes")) * 60 / _WINDOW_STEP_S) * _WINDOW_STEP_S),
    )


def error_event(error: Any, at: float, memo: Memo) -> Event:
    info = error.get("codex_error_info") if isinstance(error, dict) else None
    if info == "usage_limit_exceeded":
        return LimitHit(at, LIMIT, _reset(str(error.get("message"))[:500], at, memo), usage=True)
    status = _status(info)
    if status == _TOO_MANY_REQUESTS:
        return LimitHit(at, LIMIT, None, usage=False)
    return ApiError(at, ERROR, status)


def _reset(message: str, at: float, memo: Memo) -> float | None:
    """That of a full window in the latest readings, which are of the bucket in use; else the message's."""
    if (full_until := memo.get("full until", 0.0)) > at:
        return float(full_until)
    from agenttime_tui.logs.resets import reset_in  # rare, and slow to import

    return reset_in(message, at)


def _status(info: object) -> int:
    """A cause is a word, or a word with details."""
    if isinstance(info, dict):
        details = next(iter(info.values()), None)
        return count(details.get("http_status_code")) if isinstance(details, dict) else 0
    return _STATUSES.get(str(info), 0)
