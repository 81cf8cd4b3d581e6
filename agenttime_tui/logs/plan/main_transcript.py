"""Finds the calls that launched a run, in a main transcript that may be hundreds of megabytes long."""

import os
from collections.abc import Iterator
from math import inf
from typing import BinaryIO, NamedTuple

from agenttime_tui.logs.tail import MALFORMED, MAX_LINE_BYTES, Json, parse
from agenttime_tui.logs.values import moment_of

_BLOCK_BYTES = 1 << 20  # small enough that other threads get their turn
_CALL_WITHIN_BYTES = (1 << 17, 32 << 20)  # before its answer: nearly always, and at most
_REMEMBERED_FILES = 256


class LaunchingCall(NamedTuple):
    at: float
    id: str
    input: Json | None  # None if the call itself was not found
    answer: Json
    cwd: object


class _Searched(NamedTuple):
    inode: int
    length: int
    answers: tuple[tuple[str, int], ...]  # a run's id, and where the answer to its launch starts


# So that a live run's next plan searches only what the session has gained. It holds no text.
_searched: dict[str, _Searched] = {}


def launching_calls(path: str, run_id: str) -> list[LaunchingCall]:
    try:
        if not os.path.isfile(path):
            return []
        with open(path, "rb") as file:
            offsets = [offset for run, offset in _search(path, file).answers if run == run_id]
            return list(filter(None, (_call_answered_at(file, offset) for offset in offsets)))
    except OSError:
        return []


def _search(path: str, file: BinaryIO) -> _Searched:
    stat = os.fstat(file.fileno())
    known = _searched.get(path)
    if not known or known.inode != stat.st_ino or known.length > stat.st_size:
        known = _Searched(stat.st_ino, 0, ())
    answers, length = list(known.answers), known.length
    for start, block in _blocks(file, known.length):
        for offset, line in _lines_with(b'"runId"', block):
            answer = line.get("toolUseResult")
            if isinstance(answer, dict) and answer.get("status") != "error":
                answers.append((str(answer.get("runId")), start + offset))
        length = start + block.rfind(b"\n") + 1  # a half-written line is searched again
    if len(_searched) >= _REMEMBERED_FILES:
        _searched.clear()
    searched = _searched[path] = _Searched(stat.st_ino, length, tuple(dict.fromkeys(answers)))
    return searched


def _call_answered_at(file: BinaryIO, offset: int) -> LaunchingCall | None:
    file.seek(offset)
    line = parse(file.readline(MAX_LINE_BYTES)) or {}
    try:
        at, answer = moment_of(line["timestamp"]), dict(line["toolUseResult"])
    except MALFORMED:
        return None
    call_id = next((str(block["tool_use_id"]) for block in _content(line) if "tool_use_id" in block), "")
    given = _input_of(file, call_id, offset) if call_id else None
    return LaunchingCall(at, call_id, given, answer, line.get("cwd"))


def _input_of(file: BinaryIO, call_id: str, before: int) -> Json | None:
    for within in _CALL_WITHIN_BYTES:
        for _, block in _blocks(file, max(0, before - within), before):
            for _, line in _lines_with(call_id.encode(errors="replace"), block):
                for use in _content(line):
                    if use.get("id") == call_id and isinstance(use.get("input"), dict):
                        return dict(use["input"])
    return None


def _content(line: Json) -> list[Json]:
    message = line.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _blocks(file: BinaryIO, start: int, stop: float = inf) -> Iterator[tuple[int, bytes]]:
    """Each ends where a line does."""
    file.seek(start)
    while start < stop and (block := file.read(_BLOCK_BYTES) + file.readline(MAX_LINE_BYTES)):
        yield start, block
        start += len(block)


def _lines_with(needle: bytes, block: bytes) -> Iterator[tuple[int, Json]]:
    end = 0
    while (found := block.find(needle, end)) >= 0:
        start = block.rfind(b"\n", 0, found) + 1
        end = block.find(b"\n", found) + 1 or len(block)
        if line := parse(block[start:end]):
            yield start, line
