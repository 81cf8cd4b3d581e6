"""Durations, numbers and counts as people type them: in an option, a setting or a file."""

import re

from agenttime_tui.project.spelling import plain

UNIT_S = {"d": 86400, "h": 3600, "m": 60, "s": 1}
UNIT = r"(?:days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?![a-z])"
NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,2}(?!\d)|\.\d+)?|\.\d+)"

_CLOCK = r"\d{1,4}:[0-5]\d(?::[0-5]\d)?"
_WITHOUT_LAST_UNIT = r"\d{1,4}(?:[hm][0-5]\d(?![\da-z]|[.,]\d)| ?h [0-5]\d(?! ?[\da-z×*]|[.,]\d))"  # 2h05
# Units only fall, so that "5 min and 2 hours" is two durations.
_SECONDS = rf"{NUMBER} ?(?=s){UNIT}"
_MINUTES = rf"{NUMBER} ?(?=m){UNIT}(?: ?{_SECONDS})?"
_HOURS = rf"{NUMBER} ?(?=h){UNIT}(?:(?: ?|(?<=[rs]) and ){_MINUTES}| ?{_SECONDS})?"
_DAYS = rf"{NUMBER} ?(?=d){UNIT}(?: ?(?:{_HOURS}|{_MINUTES}))?"
DURATION = rf"(?:{_CLOCK}|{_WITHOUT_LAST_UNIT}|{_DAYS}|{_HOURS}|{_MINUTES}|{_SECONDS})"

_COUNT_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
    "twenty",
)  # fmt: skip
COUNT = rf"(?<![\w.,:/–-])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,4}}|{'|'.join(_COUNT_WORDS)})\b"


def count(text: str) -> int | None:
    """`7`, `1,200` or `seven`."""
    text = plain(text).removesuffix(".0")  # as programs write it
    if text in _COUNT_WORDS:
        return _COUNT_WORDS.index(text)
    if re.fullmatch(r"\d{1,12}|\d{1,3}(,\d{3}){1,3}", text):
        return int(text.replace(",", ""))
    return None


def number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    text = plain(text)
    return float(text.replace(",", ".")) if re.fullmatch(NUMBER, text) else None


def duration_s(text: str, bare_unit_s: float | None = None) -> float | None:
    """`41 min`, `1.5 hours`, `2h05`, `41m30`, `1h 5m`, `12:52` (hours and minutes) or `0:41:30`.

    A number with no unit is a duration only where `bare_unit_s` says what it counts.
    """
    text = plain(text)
    if (bare := number(text)) is not None:
        return None if bare_unit_s is None else bare * bare_unit_s
    if not re.fullmatch(DURATION, text):
        return None
    if ":" in text:
        return sum(int(part) * size for part, size in zip(text.split(":"), (3600, 60, 1), strict=False))
    if text[-1].isdigit():
        text += "m" if "h" in text else "s"
    amounts = re.findall(rf"({NUMBER}) ?({UNIT})", text)
    return sum(float(amount.replace(",", ".")) * UNIT_S[unit[0]] for amount, unit in amounts)


def unit_s_of(text: str) -> float | None:
    """The first unit in a duration, or in a heading such as `Time (min)`."""
    unit = re.search(rf"(?<![a-z']){UNIT}", plain(text))
    return UNIT_S[unit[0][0]] if unit else None


def with_unit(cell: str, heading: str) -> str:
    """A bare number or range in a table, with the unit that its heading names."""
    unit_s = unit_s_of(heading) if re.fullmatch(rf"~?{NUMBER}(?: ?(?:-|–|to) ?{NUMBER})?", cell) else None
    return next((f"{cell} {unit}" for unit in "hms" if UNIT_S[unit] == unit_s), cell)
