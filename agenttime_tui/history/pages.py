"""Reads the rows of an SQLite file page by page, as sqlite.org/fileformat2.html lays them out.

SQLite reaches a row only through the header, the schema and every page above it. This needs none of them.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agenttime_tui.history.schema import PAGE_BYTES

_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH = 13, 10, 2
_MOST_IN_A_CELL = PAGE_BYTES - 35
_LEAST_IN_A_CELL = (PAGE_BYTES - 12) * 32 // 255 - 23
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT, _FIRST_STRING = 7, 12
_NONSENSE = (IndexError, ValueError, struct.error)


class Row(NamedTuple):
    rowid: int | None  # None in an index, or in a table that is one
    columns: list[Any]  # up to the first that does not read


def rows_in(content: bytes) -> Iterator[Row]:
    """Of whichever table. A row from a damaged page may hold anything."""
    for start in range(PAGE_BYTES, len(content), PAGE_BYTES):  # the first page has only the schema
        page = content[start : start + PAGE_BYTES]
        if page[0] not in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH):
            continue
        pointers = 12 if page[0] == _INDEX_BRANCH else 8
        cells = min(int.from_bytes(page[3:5]), PAGE_BYTES // 6)
        for pointer in range(pointers, pointers + 2 * cells, 2):
            with suppress(*_NONSENSE):
                yield _row(content, page, int.from_bytes(page[pointer : pointer + 2]))


def _row(content: bytes, page: bytes, at: int) -> Row:
    size, at = _varint(page, at + 4 if page[0] == _INDEX_BRANCH else at)
    if page[0] != _TABLE_LEAF:  # the entries that matter are short, and never overflow
        return Row(None, _columns(page[at : at + size]))
    rowid, at = _varint(page, at)
    if size <= _MOST_IN_A_CELL:
        return Row(rowid, _columns(page[at : at + size]))
    here = _LEAST_IN_A_CELL + (size - _LEAST_IN_A_CELL) % (PAGE_BYTES - 4)
    end = at + (here if here <= _MOST_IN_A_CELL else _LEAST_IN_A_CELL)
    record = b"".join([page[at:end], *_overflow(content, int.from_bytes(page[end : end + 4]))])
    return Row(rowid, _columns(record))


def _overflow(content: bytes, number: int) -> Iterator[bytes]:
    """Each page of the chain begins with the number of the next."""
    seen = set()
    while number and number not in seen:
        seen.add(number)
        page = content[(number - 1) * PAGE_BYTES : number * PAGE_BYTES]
        yield page[4:]
        number = int.from_bytes(page[:4])


def _columns(record: bytes) -> list[Any]:
    """A record has a header with each column's type, and then the values."""
    header_end, type_at = _varint(record, 0)
    value_at, columns = header_end, []
    with suppress(*_NONSENSE):
        while type_at < header_end:
            column_type, type_at = _varint(record, type_at)
            value, size = _value(record, value_at, column_type)
            columns.append(value)
            value_at += size
    return columns


def _value(record: bytes, at: int, column_type: int) -> tuple[Any, int]:
    if column_type in _CONSTANTS:
        return _CONSTANTS[column_type], 0
    if column_type in _INTEGER_BYTES:
        size = _INTEGER_BYTES[column_type]
        return int.from_bytes(record[at : at + size], signed=True), size
    if column_type == _FLOAT:
        return struct.unpack_from(">d", record, at)[0], 8
    size, is_text = divmod(column_type - _FIRST_STRING, 2)
    if not 0 <= size <= len(record) - at:
        raise ValueError
    return record[at : at + size].decode() if is_text else record[at : at + size], size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends. None of the store's needs a ninth byte."""
    number = 0
    for end in range(at, at + 8):
        number = number << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return number, end + 1
    raise ValueError
