"""Checks the few values that are kept from a log line."""

from datetime import datetime
from zlib import crc32

EARLIEST = 1_577_836_800.0  # 2020: no client is older
FUTURE_S = 86_400.0  # clocks differ, but a line from beyond this would stretch a run for ever
_NUMBER = (int, float)


def key_of(identifier: str) -> int:
    """A compact stand-in for an id."""
    return crc32(identifier.encode(errors="replace"))


def moment_of(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def epoch(value: object, per_second: float = 1.0) -> float | None:
    """A number that is a believable time, in seconds."""
    if isinstance(value, _NUMBER) and EARLIEST * per_second < value < 10 * EARLIEST * per_second:
        return value / per_second
    return None


def count(value: object) -> int:
    return int(value) if isinstance(value, _NUMBER) and 0 <= value < 1 << 40 else 0
