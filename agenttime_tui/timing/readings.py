"""How much of a usage window was used at a moment."""

from typing import Final, Literal, NamedTuple

FIVE_HOURS: Final = 5 * 3600
WEEK: Final = 7 * 86400
LOOK_BACK_S: Final = 2 * WEEK  # older readings are not used
SAME_RESET_S: Final = 900.0  # two resets that are given as closer than this are one

ReadingSource = Literal["status_line", "codex", "limit_hit"]


class Reading(NamedTuple):
    at: float
    percent: float
    resets_at: float
    window_s: int  # its length; 0 for a limit that was hit, which does not say
    source: ReadingSource


def window_key(window_s: int) -> str:
    """As the client names it."""
    return {FIVE_HOURS: "five_hour", WEEK: "seven_day"}.get(window_s, f"{window_s // 60}_minute")
