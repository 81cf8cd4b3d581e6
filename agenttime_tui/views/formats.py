"""Times and numbers as the views write them."""

import os
import time

SHORT_RUN_S = 900.0  # under this, minutes would hide everything


def iso(moment: float | None) -> str | None:
    if moment is None:
        return None
    seconds, milliseconds = divmod(round(moment * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def hours(seconds: float, exact: bool = False) -> str:
    """H:MM to the nearest minute, or H:MM:SS."""
    if exact:
        minutes, rest = divmod(int(seconds + 0.5), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
    return "{}:{:02}".format(*divmod(int(seconds / 60 + 0.5), 60))


def compact(number: float) -> str:
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.{1 if number < 99.95 * size else 0}f}{unit}"
    return f"{number:.0f}"


def written(moment: float, pattern: str, utc: bool = True) -> str:
    return time.strftime(pattern, time.gmtime(moment) if utc else time.localtime(moment))


def clock(moment: float, now: float, utc: bool = False, seconds: bool = False) -> str:
    """The time of day, with the day when it is not today's."""
    day = ""
    if written(moment, "%F", utc) != written(now, "%F", utc):
        day = "%a " if abs(moment - now) < 5 * 86400 else "%b %d "
    return written(moment, f"{day}%H:%M{':%S' if seconds else ''}", utc)


def zone(moment: float, utc: bool = False) -> str:
    return "UTC" if utc else written(moment, "%Z", False)


def without_home(text: str) -> str:
    """The home folder, and with it the user's name, becomes ~."""
    home = os.path.expanduser("~")
    for spelling in (os.path.realpath(home), home):
        text = text.replace(spelling + os.sep, f"~{os.sep}") if spelling != os.sep else text
    return text
