"""Reads the JSON lines that a file has gained since the last look."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain
from operator import itemgetter
from typing import Any, BinaryIO
from zlib import crc32

import orjson

from agenttime_tui.logs.values import FUTURE_S

MAX_LINE_BYTES = 64 << 20
BATCH_BYTES = 16 << 20  # events are folded this often, so memory follows the line and not the file
MALFORMED = (AttributeError, KeyError, IndexError, TypeError, ValueError, OverflowError)
_BLOCK_BYTES = 1 << 18
_SEAM_BYTES = 48
_CLOCK_ERROR_S = 400 * 86400.0

Json = dict[str, Any]
Memo = dict[str, Any]
Skim = Callable[[bytes], Any]  # parses a line, perhaps only some of its fields, or raises ValueError
WHOLE: Skim = orjson.loads
Lines = Iterator[tuple[Any, bytes]]  # each as an object with at least the skimmed fields, and as bytes


class Cursor:
    """How far a file has been read."""

    def __init__(self, offset: int = 0) -> None:
        self.offset = offset
        self.stamp = 0  # of the file's size, times and inode when it was last read to its end
        self.seam = 0  # checksum of the bytes before the offset, to tell a file that was replaced
        self.again_at = 0.0  # when to read it again from its start, if ever
        self.skipped: dict[str, int] = {}  # by reason
        self.memo: Memo = {}  # what its reader must remember; never text

    def skip(self, reason: str) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + 1

    def skip_time(self, at: float, now: float) -> None:
        """A line from a machine whose clock is far ahead becomes possible later."""
        self.skip("impossible time")
        if now < at < now + _CLOCK_ERROR_S:
            self.again_at = min(self.again_at or at, at - FUTURE_S)

    def rewind(self) -> None:
        self.offset, self.stamp, self.seam, self.again_at, self.skipped, self.memo = 0, 0, 0, 0.0, {}, {}

    def only_skipped(self) -> "Cursor":
        """For a newer reader: the counts stand until the file is read again, from its start."""
        cursor = Cursor()
        cursor.skipped, cursor.seam = self.skipped, 1  # no file's start has this seam
        return cursor

    def pack(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> "Cursor":
        cursor = cls()
        vars(cursor).update(packed)
        return cursor


def parse(data: bytes) -> Json | None:
    """A JSON object, or None."""
    try:
        value = orjson.loads(data)
    except ValueError:
        try:  # Node writes half an emoji as a lone surrogate, which only this parser takes
            value = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return value if type(value) is dict else None


def whole(raw: bytes) -> Json:
    """All fields of one of the `Lines`."""
    if (line := parse(raw)) is None:
        raise ValueError("not an object")
    return line


def objects(lines: Lines) -> Iterator[Json]:
    return map(itemgetter(0), lines)


def batches(path: str, cursor: Cursor, skim: Skim = WHOLE) -> Iterator[Lines]:
    """New lines, a batch at a time. A file that was cut or replaced is read again from its start."""
    with open(path, "rb") as file:
        if cursor.seam and _seam(file, cursor.offset) != cursor.seam:
            cursor.rewind()
        while True:
            start = cursor.offset
            file.seek(start)
            if skim is WHOLE:
                yield lines_until(file, cursor, start + BATCH_BYTES, skim)
            else:
                yield chain.from_iterable(_blocks_until(file, cursor, start + BATCH_BYTES, skim))
            cursor.seam = _seam(file, cursor.offset)
            if cursor.offset < start + BATCH_BYTES:
                return


def raw_lines(path: str, cursor: Cursor) -> Iterator[bytes]:
    """The new whole lines, unparsed, for a reader that wants very few of them."""
    with open(path, "rb", buffering=1 << 18) as file:
        if cursor.seam and _seam(file, cursor.offset) != cursor.seam:
            cursor.rewind()
        file.seek(cursor.offset)
        for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
            if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                break
            cursor.offset += len(line)
            yield line
        cursor.seam = _seam(file, cursor.offset)


def _seam(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - _SEAM_BYTES))
    return crc32(file.read(min(offset, _SEAM_BYTES)))


def _blocks_until(file: BinaryIO, cursor: Cursor, stop: int, skim: Skim) -> Iterator[Lines]:
    """Skims many lines in one go. From a block's first line that is odd or cut off, it goes line by line."""
    while (start := cursor.offset) < stop:
        raws = BytesIO(file.read(_BLOCK_BYTES)).readlines()[:-1]  # five times as fast as `split`
        lines: list[Any] = []
        with suppress(ValueError, RecursionError):
            lines.extend(map(skim, raws))
        cursor.offset += sum(map(len, raws[: len(lines)]))
        yield zip(lines, raws, strict=False)
        file.seek(cursor.offset)
        yield lines_until(file, cursor, start + _BLOCK_BYTES, skim)
        if cursor.offset < start + _BLOCK_BYTES:
            return


def lines_until(file: BinaryIO, cursor: Cursor, stop: int, skim: Skim) -> Lines:
    """While a line is being looked at, the cursor stands at its start."""
    offset, readline = cursor.offset, file.readline
    while offset < stop and (raw := readline(MAX_LINE_BYTES)):
        offset += len(raw)
        try:
            line = skim(raw)
        except (ValueError, RecursionError):
            line = None
        if type(line) is dict:
            yield line, raw
        elif len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
            if not _pass_line(file):
                return
            cursor.skip("too long")
            offset = file.tell()
        else:
            last = raw.rpartition(b"\0")[2]  # a crash can leave NUL bytes before the next line
            line = parse(last)
            if line is None and not raw.endswith(b"\n"):
                return  # half written
            if (line is None and raw.strip()) or len(last) < len(raw):
                cursor.skip("malformed")
            if line is not None:
                yield line, last
        cursor.offset = offset


def _pass_line(file: BinaryIO) -> bool:
    """Move to the start of the next line, if this one has an end yet."""
    return any(piece.endswith(b"\n") for piece in iter(partial(file.readline, 1 << 20), b""))
