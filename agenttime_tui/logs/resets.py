"""Finds when a usage limit resets, from the client's sentence about it."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_RESETS = (
    rf"(?i)(?:resets?|try again)(?: at| on)? (?:(?P<weekday>{'|'.join(_WEEKDAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?:, \d{{4}})?,? ?)?(?:at )?"
    r"(?:(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>am|pm)?)?"
    r" ?(?:\((?P<zone>[\w/+-]+)\))?"
)


def reset_in(text: str, said_at: float) -> float | None:
    """Reads `resets 3pm (Europe/Lisbon)`, `… Oct 9, 7:30am`, `… Mon 12am` and `…reached|1760000000`.

    Codex says `Try again at Oct 9th, 2026 7:30 AM`.
    With no zone named, the client means its own, which is taken to be ours.
    """
    if stamped := re.search(r"\|(\d{10})\b", text):
        return float(stamped[1])
    found = re.search(_RESETS, text)
    if not found or not (found["hour"] or found["day"]):
        return None
    try:
        said = datetime.fromtimestamp(said_at, _zone(found["zone"]))
        hour = int(found["hour"] or 0)
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
        reset = said.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
        if found["day"]:
            month = _MONTHS.index(found["month"].lower()) + 1
            year = said.year + 1 if month < said.month else said.year
            return reset.replace(year=year, month=month, day=int(found["day"])).timestamp()
    except (ValueError, KeyError, OSError):  # no such date or zone
        return None
    if found["weekday"]:
        reset += timedelta(days=(_WEEKDAYS.index(found["weekday"].lower()) - said.weekday()) % 7)
    if reset < said - timedelta(minutes=1):  # the sentence drops the seconds
        reset += timedelta(days=7 if found["weekday"] else 1)
    return reset.timestamp()


def _zone(name: str | None) -> tzinfo | None:
    if not name:
        return None
    return UTC if name == "UTC" else ZoneInfo(name)
