"""The running Claude Code clients, from `sessions/<pid>.json`. Nothing else there is ever opened."""

import os
import sys
from functools import cache
from typing import NamedTuple

from agenttime_tui.logs.find import Roots, names
from agenttime_tui.logs.places import client_folders
from agenttime_tui.logs.tail import Json, parse
from agenttime_tui.logs.values import count, epoch
from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Process

_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_START_SLACK_S = 10.0  # between the system's time of a process's start and the client's own
_STAT_STATE, _STAT_START = 0, 19  # in /proc/<pid>/stat, among the fields after the name


class ClientProcess(NamedTuple):
    process: Process
    session: str
    asking: bool  # for a permission
    changed_at: float | None  # when its status last did
    job: str = ""  # its id for `claude attach`, if it runs in the background


def calling_sessions() -> list[str]:
    """The sessions whose agents run this command, as their clients say. One may have started the other."""
    return [session for variable in _SESSION_VARIABLES if (session := os.environ.get(variable))]


def clients(where: Roots) -> list[ClientProcess]:
    found = []
    for folder in client_folders(where):
        for name in names(folder):
            if name.endswith(".json") and name.removesuffix(".json").isdigit():
                presence = parse(_read(os.path.join(folder, name)).encode())
                if presence and 0 < count(presence.get("pid")) < 1 << 31:
                    found.append(_client(presence))
    return found


def _client(presence: Json) -> ClientProcess:
    process = Process(
        pid=count(presence["pid"]),
        born=clean(str(presence.get("procStart") or presence.get("procStartFt") or "")),
        domain=clean(presence.get("pidDomain")),
        started_at=epoch(presence.get("startedAt"), 1000) or 0.0,
    )
    return ClientProcess(
        process=process,
        session=clean(presence.get("sessionId")),
        asking=presence.get("status") == "waiting" and "permission" in str(presence.get("waitingFor")),
        changed_at=epoch(presence.get("statusUpdatedAt") or presence.get("updatedAt"), 1000),
        job=clean(presence.get("jobId")) if presence.get("kind") == "bg" else "",
    )


def is_alive(process: Process) -> bool | None:
    """None where it cannot be told. A pid that a later process has taken counts as dead."""
    if not _is_local(process.domain):
        return None
    if sys.platform == "linux" and process.born.isdigit():
        # The client's own count of clock ticks is exact, whereas a time moves when the clock is set.
        fields = _read(f"/proc/{process.pid}/stat").rpartition(")")[2].split()
        if len(fields) > _STAT_START:
            return fields[_STAT_STATE] != "Z" and fields[_STAT_START] == process.born
    return _is_running(process)


def _is_running(process: Process) -> bool | None:
    import psutil  # it would add a fifth to the time of a `status` that has no need of it

    try:
        found = psutil.Process(process.pid)
        if process.born and process.started_at and found.create_time() > process.started_at + _START_SLACK_S:
            return False
        return found.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except (psutil.Error, OSError):
        return None


@cache
def _is_local(domain: str) -> bool:
    """A domain reads `darwin`, `win32:<host>` or `linux:<machine id>:pid:[<namespace>]`."""
    system, _, place = domain.partition(":")
    if not domain:
        return True
    if system != sys.platform:
        return False
    if system == "linux":
        return _is_this_linux(place)
    if not place:
        return True
    import socket

    return place.lower() == socket.gethostname().lower()


def _is_this_linux(place: str) -> bool:
    machine, _, namespace = place.partition(":")
    try:
        if namespace != os.readlink("/proc/self/ns/pid"):
            return False
    except OSError:
        return False
    return not machine.strip("0") or machine == _read("/etc/machine-id").strip()  # zeros name no machine


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(1 << 16)
    except OSError:
        return ""
