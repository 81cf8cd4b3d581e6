"""The fields that are skimmed from each line of a Claude Code transcript, with their usual types.

A field that is not listed here is missing from a skimmed line. Each one that is costs time on every line,
so what only rare lines need is read from `whole(raw)`.
"""

from typing import TypedDict


class CacheWrites(TypedDict, total=False):
    ephemeral_1h_input_tokens: int | None


class ServerTools(TypedDict, total=False):
    web_search_requests: int | None


class Tokens(TypedDict, total=False):
    input_tokens: int | None
    cache_creation_input_tokens: int | None
    cache_read_input_tokens: int | None
    output_tokens: int | None


class Iteration(Tokens, total=False):
    type: str
    model: str | None


class Usage(Tokens, total=False):
    server_tool_use: ServerTools | None
    cache_creation: CacheWrites | None
    iterations: list[Iteration] | None
    speed: str | None
    inference_geo: str | None


class Block(TypedDict, total=False):
    type: str
    id: str
    name: str
    tool_use_id: str
    is_error: bool | None


class Message(TypedDict, total=False):
    id: str | None
    model: str | None
    content: str | list[Block] | None
    stop_reason: str | None
    usage: Usage | None


class Permission(TypedDict, total=False):
    source: str | None
    reasonType: str | None


class Progress(TypedDict, total=False):
    message: "Line | str | None"


class Line(TypedDict, total=False):
    message: Message
    requestId: str | None
    type: str
    timestamp: str | None
    effort: str | None
    permissionDecision: Permission | None
    isApiErrorMessage: bool | None
    data: Progress | None
