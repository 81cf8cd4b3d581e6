"""Reads JSON lines that are packed with Zstandard. Such a file never grows, so it is read whole."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

from agenttime_tui.logs.tail import BATCH_BYTES, Cursor, Lines, Skim, lines_until
from agenttime_tui.zstandard import zstd

MAX_UNPACKED_BYTES = 2 << 30
_DAMAGE = (EOFError, zstd.ZstdError)


def packed_batches(path: str, cursor: Cursor, skim: Skim) -> Iterator[Lines]:
    """A damaged file gives the lines that lie before the damage."""
    cursor.rewind()
    with zstd.open(path) as file, suppress(*_DAMAGE):
        if file.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:
            cursor.skip("packed file of over 2 GB")
            return
    with zstd.open(path) as file:
        while True:
            stop = cursor.offset + BATCH_BYTES
            yield _lines(cast(BinaryIO, file), cursor, stop, skim)
            if cursor.offset < stop:
                return


def _lines(file: BinaryIO, cursor: Cursor, stop: int, skim: Skim) -> Lines:
    try:
        yield from lines_until(file, cursor, stop, skim)
    except _DAMAGE:
        cursor.skip("damaged packed file")
