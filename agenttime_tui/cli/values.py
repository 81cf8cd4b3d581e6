"""Readers of the values of options, as argparse takes them."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from datetime import UTC, datetime

from agenttime_tui.project import amounts
from agenttime_tui.text import clean

_LONGEST_S = 1e9


def count(least: int = 0, most: int = 1_000_000) -> Callable[[str], int]:
    def read(text: str) -> int:
        value = amounts.count(text)
        if value is None or not least <= value <= most:
            raise ArgumentTypeError(f"{clean(text, 40)} is not a whole number from {least} to {most:,}")
        return value

    return read


def duration(bare_unit: str, zero: bool = True) -> Callable[[str], float]:
    """It gives seconds. `bare_unit` is that of a number with no unit: h, m or s."""

    def read(text: str) -> float:
        seconds = amounts.duration_s(text, amounts.UNIT_S[bare_unit])
        if seconds is None or seconds >= _LONGEST_S or not (seconds or zero):
            raise ArgumentTypeError(f"{clean(text, 40)} is not a length of time, such as 90s, 20m or 1h30")
        return seconds

    return read


def speed(text: str) -> float:
    if times := amounts.number(text.strip("x×")):
        return times
    raise ArgumentTypeError(f"{clean(text, 40)} is not a speed, such as 60")


def moment(text: str) -> float:
    """UTC, unless it has a zone."""
    try:
        if text.replace(".", "", 1).isdigit() and len(text.partition(".")[0]) == 10:
            return float(text)
        typed = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
        return typed.replace(tzinfo=typed.tzinfo or UTC).timestamp()
    except ValueError:
        raise ArgumentTypeError(f"{clean(text, 40)} is not a time, such as 2026-10-17T06:30Z") from None
