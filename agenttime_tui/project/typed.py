"""Files, times and durations as people, agents and spreadsheets write them."""

import json
import re
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Any

from agenttime_tui.errors import Problem
from agenttime_tui.text import clean

MAX_BYTES = 1_000_000

UNIT_S = {"d": 86400, "h": 3600, "m": 60, "s": 1}
UNIT = r"(?:days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z])"
NUMBER = r"\d{1,9}(?:[.,]\d{1,2}(?!\d)|\.\d+)?"
_AMOUNT = rf"{NUMBER} ?{UNIT}"
DURATION = (
    rf"(?:\d{{1,4}}:[0-5]\d(?::[0-5]\d)?|\d{{1,4}}[hm][0-5]\d(?![\da-z])|{_AMOUNT}(?: ?{_AMOUNT}){{0,3}})"
)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt)? ?([+-]\d\d:?(?:\d\d)?)?"
)
_EPOCH_S = (1e9, 4e9)
_SHEET_DAYS = (36526, 73051)  # a spreadsheet's count of days, for the years 2000 to 2100
_SHEET_DAY_OF_1970 = 25569


def fault(path: str, line: int | None, cause: str) -> Problem:
    return Problem(f"{clean(path, 500)}{f', line {line}' if line else ''}: {cause}")


def read_bytes(path: str) -> bytes:
    try:
        if not Path(path).is_file():  # opening a pipe would hang
            raise fault(path, None, "not a file" if Path(path).exists() else "no such file")
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise fault(path, None, error.strerror or "cannot be read") from None
    if len(data) > MAX_BYTES:
        raise fault(path, None, f"larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return data


def read_lines(path: str) -> list[str]:
    text = read_bytes(path).decode("utf-8-sig", "replace")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise fault(path, line, "not UTF-8 text, since it holds a NUL byte; save it as UTF-8")
    return re.split(r"\r\n|\r|\n", text)


def plain(text: str) -> str:
    """Lower case, with ordinary digits and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(name: str) -> list[str]:
    """The words of a field's name, in any of the usual styles: `runId`, `run_id`, `Run ID`."""
    return re.findall(r"[^\W_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def field(fields: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    """The value under the first of these names, given in lower case with no spaces; else None."""
    spelt = {"".join(words(key)): value for key, value in fields.items() if value not in (None, "")}
    return next((spelt[spelling] for spelling in spellings if spelling in spelt), None)


def json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma before the closing bracket"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "remove the Markdown fence (```)"
    if rest.startswith(("'", "“", "”")):
        return 'text needs plain double quotes (")'
    if "escape" in error.msg:
        return "a backslash must be doubled"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at") if rest else "it ends too soon"


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(NUMBER, text) else None


def duration_s(text: str) -> float | None:
    """`41 min`, `1.5 hours`, `2h05`, `41m30`, `1h 5m`, `12:52` (hours and minutes) or `0:41:30`."""
    text = plain(text)
    if not re.fullmatch(DURATION, text):
        return None
    if ":" in text:
        return sum(int(part) * size for part, size in zip(text.split(":"), (3600, 60, 1), strict=False))
    if text[-1].isdigit():
        text += "m" if "h" in text else "s"
    amounts = re.findall(rf"({NUMBER}) ?({UNIT})", text)
    return sum(float(amount.replace(",", ".")) * UNIT_S[unit[0]] for amount, unit in amounts)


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
            return [round((count - _SHEET_DAY_OF_1970) * 86400)]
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
    hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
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
    else:  # dates with dots always have the day first
        orders = [(parts[2], parts[1], parts[0]), (parts[2], parts[0], parts[1])][: 1 if "." in text else 2]
    return [f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}" for year, month, day in orders]


def _iso(text: str) -> list[float]:
    try:
        return [datetime.fromisoformat(text).timestamp()]
    except (ValueError, OverflowError, OSError):
        return []
