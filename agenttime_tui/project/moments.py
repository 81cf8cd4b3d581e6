"""Dates and times of day as people, agents and spreadsheets write them."""

import re
from datetime import datetime

from agenttime_tui.project.spelling import plain
from agenttime_tui.text import clean

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt)? ?([+-]\d\d:?(?:\d\d)?)?"
)
_EPOCH_S = (1e9, 4e9)
_SHEET_DAYS = (36526, 73051)  # a spreadsheet's count of days, for the years 2000 to 2100
_SHEET_DAY_OF_1970 = 25569


def clock_s(text: str) -> float | None:
    """A time of day with no date, as seconds after midnight."""
    match = _CLOCK.fullmatch(plain(text))
    if not match:
        return None
    hour, minute, second = _time_of_day(match)
    return hour * 3600 + minute * 60 + second if hour < 24 and minute < 60 else None


def moments(value: object) -> list[float]:
    """Every moment that a date with a time can mean: two for `03/04/2026 10:00`, none if it is no time.

    A time with no zone is local.
    """
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return []
    text = plain(str(value)[:100])
    if re.fullmatch(r"\d{5,}([.,]\d+)?", text):
        count = float(text.replace(",", "."))
        if _SHEET_DAYS[0] <= count < _SHEET_DAYS[1]:
            return [round((count - _SHEET_DAY_OF_1970) * 86400, 0)]
        return [count / scale for scale in (1, 1e3, 1e6, 1e9) if _EPOCH_S[0] <= count / scale < _EPOCH_S[1]]
    match = _CLOCK.search(text)
    if not match:
        return _iso(text.upper()) if re.fullmatch(r"\d{8}t\d{4}.*", text) else []
    date = f"{text[: match.start()]} {text[match.end() :]}"
    hour, minute, second = _time_of_day(match)
    time = f"T{hour:02}:{minute:02}:{second:09.6f}{match[6] or ('Z' if match[5] else '')}"
    return sorted({moment for day in _dates(date) for moment in _iso(day + time)})


def unreadable_time(value: object) -> str:
    cause = "ambiguous" if moments(value) else "not a date and time"
    return f"“{clean(str(value), 40)}” is {cause}; write it as 2026-10-17T03:40Z"


def _time_of_day(match: re.Match[str]) -> tuple[int, int, float]:
    hour = int(match[1])
    if match[4]:
        hour = hour % 12 + (12 if match[4] == "p" else 0)
    return hour, int(match[2]), float((match[3] or "0").replace(",", "."))


def _dates(text: str) -> list[str]:
    parts = re.findall(r"\d+", text)
    named = [str(_MONTHS.index(word[:3]) + 1) for word in re.findall(r"[a-z]+", text) if word[:3] in _MONTHS]
    if len(named) == 1 and len(parts) == 2:
        year, day = parts if len(parts[0]) == 4 else reversed(parts)
        orders = [(year, named[0], day)]
    elif named or len(parts) != 3:
        return []
    elif len(parts[0]) == 4:
        orders = [(parts[0], parts[1], parts[2])]
    else:
        orders = [(parts[2], parts[1], parts[0])]
        if "." not in text:  # dates with dots always have the day first
            orders.append((parts[2], parts[0], parts[1]))
    return [f"{_whole_year(year)}-{month:0>2}-{day:0>2}" for year, month, day in orders]


def _whole_year(year: str) -> str:
    return f"20{year}" if len(year) == 2 else year


def _iso(text: str) -> list[float]:
    try:
        return [datetime.fromisoformat(text).timestamp()]
    except (ValueError, OverflowError, OSError):
        return []
