"""The running Claude Code clients, from `sessions/<pid>.json`. Nothing else there is ever opened."""

import os
import sys
from functools import cache
from typing import NamedTuple

from agenttime_tui.logs.find import Roots, names
from agenttime_tui.logs.tail import parse
from agenttime_tui.logs.values import count, epoch
from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Process


class ClientProcess(NamedTuple):
    process: Process
    session: str
    asking: bool  # for a permission
    changed_at: float | None  # when its status last did


def is_alive(process: Process) -> bool | None:
    """None where it cannot be told."""
    if not _is_local(process.domain) or sys.platform == "win32":  # there, os.kill would end the process
        return None
    try:
        os.kill(process.pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # it is another user's
    fields = _read(f"/proc/{process.pid}/stat").rpartition(")")[2].split()
    if len(fields) < 20:
        return True
    return fields[0] != "Z" and (not process.born.isdigit() or fields[19] == process.born)


def clients(where: Roots) -> list[ClientProcess]:
    found = []
    for config in where.claude:
        folder = os.path.join(config, "sessions")
        for name in names(folder):
            if not name.endswith(".json") or not name[:-5].isdigit():
                continue
            presence = parse(_read(os.path.join(folder, name)).encode())
            if presence and 0 < (pid := count(presence.get("pid"))) < 1 << 31:
                born, domain = clean(str(presence.get("procStart"))), clean(presence.get("pidDomain"))
                waits_for = str(presence.get("waitingFor")) if presence.get("status") == "waiting" else ""
                found.append(
                    ClientProcess(
                        process=Process(pid, born, domain, epoch(presence.get("startedAt"), 1000) or 0.0),
                        session=clean(presence.get("sessionId")),
                        asking="permission" in waits_for,
                        changed_at=epoch(presence.get("statusUpdatedAt") or presence.get("updatedAt"), 1000),
                    )
                )
    return found


@cache
def _is_local(domain: str) -> bool:
    """On Linux a domain reads `linux:<machine id>:pid:[<namespace>]`. An id of zeros names no machine."""
    system, _, rest = domain.partition(":")
    if system != "linux" or sys.platform != "linux":
        return system in ("", sys.platform)
    machine, _, namespace = rest.partition(":")
    try:
        same_namespace = namespace == os.readlink("/proc/self/ns/pid")
    except OSError:
        return False
    return same_namespace and (not machine.strip("0") or machine == _read("/etc/machine-id").strip())


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(1 << 16)
    except OSError:
        return ""
