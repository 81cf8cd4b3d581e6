"""The first and last words of a run's agents, for what the journal leaves unsaid."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from agenttime_tui.logs import find
from agenttime_tui.logs.claude_text import INTERRUPTED, RELAYED, as_the_script_gave_it
from agenttime_tui.logs.tail import MALFORMED, MAX_LINE_BYTES, Json, parse
from agenttime_tui.logs.values import moment_of

_OPENING_LINES = 8
_CLOSING_BYTES = 1 << 20

Ending = Literal["", "error", "interrupted", "answered"]  # empty while it may be at work


class Opening(NamedTuple):
    at: float
    prompt: str


class Closing(NamedTuple):
    at: float
    ending: Ending


class Transcripts:
    """Each question is answered with None where the transcript is gone, or not written yet."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._paths: dict[str, list[str]] = {}
        self._openings: dict[str, Opening | None] = {}
        for folder in folders:
            for name in find.names(folder):
                if name.startswith("agent-") and name.endswith(".jsonl"):
                    self._paths.setdefault(name[6:-6], []).append(os.path.join(folder, name))

    def __contains__(self, agent: str) -> bool:
        return agent in self._paths

    def opening(self, agent: str) -> Opening | None:
        if agent not in self._openings:
            found = filter(None, map(_opening, self._paths.get(agent, ())))
            self._openings[agent] = min(found, default=None)
        return self._openings[agent]

    def closing(self, agent: str) -> Closing | None:
        return max(filter(None, map(_closing, self._paths.get(agent, ()))), default=None)


def _opening(path: str) -> Opening | None:
    try:
        for line in first_lines(path, _OPENING_LINES):
            if line.get("type") == "assistant":
                break  # this is the later part of a transcript that was split
            if line.get("type") != "user" or line.get("isMeta"):
                continue
            text = as_the_script_gave_it(_text(line))
            if text and not text.startswith(RELAYED):
                return Opening(moment_of(line["timestamp"]), text)
    except (OSError, *MALFORMED):
        pass
    return None


def _closing(path: str) -> Closing | None:
    try:
        for line in _last_lines(path):
            if line.get("type") in ("user", "assistant", "api-request"):
                return Closing(moment_of(line["timestamp"]), _ending(line))
    except (OSError, *MALFORMED):
        pass
    return None


def _ending(line: Json) -> Ending:
    if line.get("isApiErrorMessage"):
        return "error"
    if line["type"] == "user" and _text(line).startswith(INTERRUPTED):
        return "interrupted"
    if line["type"] == "assistant" and line["message"].get("stop_reason") == "end_turn":
        return "answered"
    return ""


def _text(line: Json) -> str:
    content = line["message"].get("content")
    if isinstance(content, list):
        content = "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content if isinstance(content, str) else ""


def first_lines(path: str, count: int) -> Iterator[Json]:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")
            yield from filter(None, map(parse, islice(lines, count)))


def _last_lines(path: str) -> Iterator[Json]:
    """The last comes first."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _CLOSING_BYTES))
            yield from filter(None, map(parse, reversed(file.read(_CLOSING_BYTES).split(b"\n"))))
