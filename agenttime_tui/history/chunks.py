"""Values as the store holds them: JSON, with a checksum, since SQLite does not notice a changed byte."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import orjson

FACTS = ""  # the agent under which a run's facts are kept
_WINDOW_BITS = 12  # most values are small, and small tables are quick to set up
# Zstandard packs a larger chunk four times as fast as zlib. `status` writes small ones, and does without it.
_LARGE_BYTES = 1024
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Damaged(sqlite3.DatabaseError):
    """What the store holds does not read, or does not add up."""


class Chunk(NamedTuple):
    """Some of one agent's events, or some of a run's facts, compressed."""

    agent: str
    revision: int  # of the reader that made them from the logs
    body: bytes

    @classmethod
    def of(cls, agent: str, revision: int, rows: Sequence[Any]) -> "Chunk":
        data = as_json(rows)
        if len(data) < _LARGE_BYTES or agent == FACTS:
            return cls(agent, revision, _deflate(data, _WINDOW_BITS))
        return cls(agent, revision, _packer()(data))

    def rows(self) -> list[Any]:
        try:
            data = _unpacked(self.body) if self.body.startswith(_ZSTD_MAGIC) else zlib.decompress(self.body)
            return list(map(tuple, value_in(data)))
        except (zlib.error, TypeError) as error:
            raise Damaged("a chunk does not read") from error

    def checksum(self, run: int) -> int:
        return checksum(f"{run} {self.revision} {self.agent}", self.body)


@cache
def _packer() -> Callable[[bytes], bytes]:
    """One for all chunks, as setting it up takes as long as packing one."""
    from agenttime_tui.zstandard import zstd

    return partial(zstd.ZstdCompressor(level=1).compress, mode=zstd.ZstdCompressor.FLUSH_FRAME)


def _unpacked(body: bytes) -> bytes:
    from agenttime_tui.zstandard import zstd

    try:
        return zstd.decompress(body)
    except zstd.ZstdError as error:
        raise Damaged("a chunk does not read") from error


def rows_in(chunks: Iterable[Chunk]) -> dict[str, list[Any]]:
    rows: dict[str, list[Any]] = {}
    for chunk in chunks:
        rows.setdefault(chunk.agent, []).extend(chunk.rows())
    return rows


def as_json(value: object) -> bytes:
    return orjson.dumps(value, default=tuple)


def value_in(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except ValueError as error:
        raise Damaged("a row does not read") from error


def deflated(value: object) -> bytes:
    """With no header, so that no salvage takes it for a chunk."""
    return _deflate(as_json(value), -_WINDOW_BITS)


def inflated(body: bytes) -> Any:
    return value_in(zlib.decompress(body, -_WINDOW_BITS))


def _deflate(data: bytes, window_bits: int) -> bytes:
    deflater = zlib.compressobj(1, wbits=window_bits, memLevel=4)
    return deflater.compress(data) + deflater.flush()


def checksum(key: str, body: bytes) -> int:
    """It covers the key, so that a body cannot pass for another's."""
    if type(key) is not str or type(body) is not bytes:
        raise Damaged("a column has the wrong type")
    return zlib.crc32(body, zlib.crc32(key.encode()))


def with_checksum(key: str, body: bytes) -> bytes:
    return checksum(key, body).to_bytes(4) + body


def checked_value(key: str, stored: bytes) -> Any:
    """The JSON value that `with_checksum` was given."""
    if type(stored) is not bytes or int.from_bytes(stored[:4]) != checksum(key, stored[4:]):
        raise Damaged("a row has changed")
    return value_in(stored[4:])
