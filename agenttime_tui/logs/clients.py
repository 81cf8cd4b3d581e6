"""The running Claude Code clients, from `sessions/<pid>.json`. Nothing else there is ever opened."""

import os
import sys
from functools import cache
from typing import NamedTuple

from agenttime_tui.logs.find import Roots, names
from agenttime_tui.logs.tail import parse
from agenttime_tui.logs.values import count, epoch
from agenttime_tui.text import clean


class ClientProcess(NamedTuple):
    pid: int
    born: str  # the process's start as the system gives it; a pid alone gets used again
    local: bool  # its pid means something on this machine
    session: str
    started_at: float
    asking_since: float | None  # for a permission

    def alive(self) -> bool | None:
        """None where it cannot be told."""
        if not self.local or sys.platform == "win32":  # there, os.kill would end the process
            return None
        try:
            os.kill(self.pid, 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass  # it is another user's
        fields = _read(f"/proc/{self.pid}/stat").rpartition(")")[2].split()
        if len(fields) < 20:
            return True
        return fields[0] != "Z" and (not self.born.isdigit() or fields[19] == self.born)


def clients(where: Roots) -> list[ClientProcess]:
    found = []
    for config in where.claude:
        folder = os.path.join(config, "sessions")
        for name in names(folder):
            if not name.endswith(".json") or not name[:-5].isdigit():
                continue
            presence = parse(_read(os.path.join(folder, name)).encode())
            if presence and 0 < (pid := count(presence.get("pid"))) < 1 << 31:
                asking = presence.get("status") == "waiting" and "permission" in str(
                    presence.get("waitingFor")
                )
                changed = epoch(presence.get("statusUpdatedAt") or presence.get("updatedAt"), 1000)
                found.append(
                    ClientProcess(
                        pid=pid,
                        born=str(presence.get("procStart")),
                        local=_is_local(clean(presence.get("pidDomain"))),
                        session=clean(presence.get("sessionId")),
                        started_at=epoch(presence.get("startedAt"), 1000) or 0.0,
                        asking_since=(changed or 0.0) if asking else None,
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
