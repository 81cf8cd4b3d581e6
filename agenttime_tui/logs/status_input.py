"""What Claude Code writes to a status line's input. Other callers may leave it open and write nothing."""

import os
import sys
from typing import NamedTuple

from agenttime_tui.logs.tail import Json, parse

_WAIT_S = 0.02


class StatusInput(NamedTuple):
    """Each is empty where it was not given."""

    session: str
    transcript: str
    folder: str


def read_status_input() -> StatusInput:
    given = _read()
    return StatusInput(_text(given, "session_id"), _text(given, "transcript_path"), _text(given, "cwd"))


def _text(given: Json, name: str) -> str:
    value = given.get(name)
    return value if isinstance(value, str) and "\0" not in value else ""


def _read() -> Json:
    try:
        if sys.stdin is None or sys.stdin.isatty() or not _is_ready(sys.stdin.fileno()):
            return {}
        return parse(os.read(sys.stdin.fileno(), 1 << 20)) or {}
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
