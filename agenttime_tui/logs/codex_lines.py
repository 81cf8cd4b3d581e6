"""The fields that are skimmed from each line of a Codex rollout, with their usual types.

A field that is not listed here is missing from a skimmed line, except in the thread's own `session_meta`.
"""

from typing import Any, TypedDict


class Item(TypedDict, total=False):
    type: str


class Payload(TypedDict, total=False):
    type: str
    id: str
    role: str
    turn_id: str | None
    item: Item
    # Calls.
    name: str | None
    arguments: Any
    call_id: str
    status: Any
    output: Any
    # Usage and settings.
    info: Any
    rate_limits: Any
    model: str | None
    effort: str | None
    thread_settings: Any
    # Errors.
    error: Any
    codex_error_info: Any
    message: Any


class Line(TypedDict, total=False):
    timestamp: str
    ordinal: int
    type: str
    payload: Payload
