"""Values as the store holds them: JSON, with a checksum, since SQLite does not notice a changed byte."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson

FACTS = ""  # the agent under which a run's facts are kept
_WINDOW_BITS = 12  # most values are small, and small tables are quick to set up


class Damaged(sqlite3.DatabaseError):
    """What the store holds does not read, or does not add up."""


class Chunk(NamedTuple):
    """Some of one agent's events, or some of a run's facts, deflated."""

    agent: str
    revision: int  # of the reader that made them from the logs
    body: bytes

    @classmethod
    def of(cls, agent: str, revision: int, rows: Sequence[Any]) -> "Chunk":
        return cls(agent, revision, _deflate(as_json(rows), _WINDOW_BITS))

    def rows(self) -> list[Any]:
        try:
            return list(map(tuple, value_in(zlib.decompress(self.body))))
        except (zlib.error, TypeError) as error:
            raise Damaged("a chunk does not read") from error

    def checksum(self, run: int) -> int:
        return checksum(f"{run} {self.revision} {self.agent}", self.body)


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
