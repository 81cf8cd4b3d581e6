"""What Claude Code writes to a status line's input. Other callers may leave it open and write nothing."""

import os
import sys
from typing import NamedTuple

from agenttime_tui.logs import find, places
from agenttime_tui.logs.tail import Json, parse
from agenttime_tui.logs.values import count, epoch
from agenttime_tui.timing.readings import FIVE_HOURS, WEEK, Reading

_WAIT_S = 0.02
_MAX_BYTES = 1 << 20
_WINDOWS = {"five_hour": FIVE_HOURS, "seven_day": WEEK}
_CLOCK_SLACK_S = 3600.0
_AT_WORK_S = 60.0


class StatusInput(NamedTuple):
    """Each is empty where it was not given."""

    session: str
    transcript: str
    folder: str
    limits: Json
    api_ms: int  # spent on the session's replies, its agents' included

    def readings(self, now: float) -> list[Reading]:
        """Only those that can be true of a window that is open."""
        found = []
        for name, window_s in _WINDOWS.items():
            window = _object(self.limits, name)
            percent, resets_at = window.get("used_percentage"), epoch(window.get("resets_at"))
            if isinstance(percent, bool) or not isinstance(percent, int | float) or not 0 <= percent <= 200:
                continue
            if resets_at and now < resets_at <= now + window_s + _CLOCK_SLACK_S:
                used = round(min(float(percent), 100.0), 1)
                found.append(Reading(now, used, resets_at, window_s, "status_line"))
        return found

    def last_active(self, now: float) -> float:
        """When the session or one of its agents last wrote, since its reading is no newer than that."""
        latest = find.touched_at(self.transcript)
        if 0 < latest < now - _AT_WORK_S:
            session = places.session_path(self.transcript)
            for source in (find.session_at(session), *find.runs_in(session)):
                files = find.files_of(source.kind, source.origins)
                latest = max([latest, *(find.touched_at(file.path) for file in files)])
        return latest if 0 < latest < now - _AT_WORK_S else now


def read_status_input() -> StatusInput:
    given = _read()
    return StatusInput(
        session=_text(given, "session_id"),
        transcript=_text(given, "transcript_path"),
        folder=_text(given, "cwd"),
        limits=_object(given, "rate_limits"),
        api_ms=count(_object(given, "cost").get("total_api_duration_ms")),
    )


def _object(given: Json, name: str) -> Json:
    value = given.get(name)
    return value if isinstance(value, dict) else {}


def _text(given: Json, name: str) -> str:
    value = given.get(name)
    return value if isinstance(value, str) and "\0" not in value else ""


def _read() -> Json:
    try:
        if sys.stdin is None or sys.stdin.isatty():
            return {}
        data = b""
        while len(data) < _MAX_BYTES and _is_ready(sys.stdin.fileno()):
            data += (piece := os.read(sys.stdin.fileno(), _MAX_BYTES))
            if (given := parse(data)) is not None or not piece:
                return given or {}
        return {}
    except OSError:
        return {}


if sys.platform == "win32":
    import _winapi
    import msvcrt
    import stat
    import time

    def _is_ready(descriptor: int) -> bool:
        """`select` takes no pipe here, and a thread that waits in a read would hold up later imports."""
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return True
        pipe = msvcrt.get_osfhandle(descriptor)
        if not _winapi.PeekNamedPipe(pipe)[0]:
            time.sleep(_WAIT_S)
        return bool(_winapi.PeekNamedPipe(pipe)[0])

else:
    import select

    def _is_ready(descriptor: int) -> bool:
        return bool(select.select([descriptor], [], [], _WAIT_S)[0])
