"""Decides what the user is told, each thing once, and runs their --on-alert command."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agenttime_tui.alerts.alert import ACT, NOTE, Alert
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.errors import Problem
from agenttime_tui.text import clean, rough

COMMAND_TIMEOUT_S = 30.0
_COMMANDS_AT_ONCE = 8


class Notice(NamedTuple):
    snapshot: Snapshot
    alert: Alert  # of the kind run_end when a run is over


class Telling(NamedTuple):
    """How the user wants to be told of a notice."""

    bell: bool = False
    desktop: bool = False
    pass_on: Callable[[Notice], None] = lambda notice: None  # beyond the terminal


SILENT = Telling()


class Notifier:
    def __init__(self) -> None:
        self._ringing: dict[str, set[tuple[str, str]]] = {}  # by live run
        self._told: set[tuple[str, str, str, float]] = set()
        self._windows_told: dict[str, tuple[float, bool]] = {}  # until its reset, and whether of a failure

    def follows(self, run_id: str) -> bool:
        """Whether the run was live when last seen."""
        return run_id in self._ringing

    def follow(self, run_id: str) -> None:
        """Its end is news, though it was never seen live."""
        self._ringing.setdefault(run_id, set())

    def notices(self, snapshot: Snapshot) -> list[Notice]:
        """A run that was over before it was first seen is no news."""
        run = snapshot.run
        if not run.live and run.id not in self._ringing:
            return []
        before = self._ringing.pop(run.id, set())
        alerts = [alert for alert in snapshot.alerts if alert.rings]
        if run.live:
            self._ringing[run.id] = {(alert.kind, alert.subject) for alert in alerts}
        else:
            ending = f"The run {run.state} after {rough(run.elapsed_s)}."
            alerts.append(Alert("run_end", NOTE, True, run.end, ending))
        fresh = []
        for alert in alerts:
            key = (run.id, alert.kind, alert.subject, alert.since)
            if alert.kind == "limit_ahead":
                fresh += self._once_for_its_window(Notice(snapshot, alert))
            elif (alert.kind, alert.subject) not in before and key not in self._told:
                self._told.add(key)
                fresh.append(Notice(snapshot, alert))
        return fresh

    def _once_for_its_window(self, notice: Notice) -> list[Notice]:
        """However many runs it concerns or times it wavers. It rings again only if a run will now fail."""
        alert = notice.alert
        until, told_of_failure = self._windows_told.get(alert.subject, (0.0, False))
        usage = notice.snapshot.outlook.usage
        fails = alert.severity == ACT or bool(usage and any(ahead.failing for ahead in usage.ahead))
        if notice.snapshot.run.now < until and (told_of_failure or not fails):
            return []
        self._windows_told[alert.subject] = alert.resets_at or 0.0, fails
        return [notice]


class AlertCommand:
    """Started without a shell, with the alert on its input alone. It cannot hold up or spoil the screen."""

    def __init__(self, command: str) -> None:
        import shlex

        try:
            self._words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise Problem(f"The alert command {clean(command)} does not split into words: {error}") from None
        self._places = threading.BoundedSemaphore(_COMMANDS_AT_ONCE)
        self.problem = ""  # how its last run failed

    def send(self, payload: bytes) -> None:
        if self._words:
            threading.Thread(target=self._run, args=(self._words, payload), daemon=True).start()

    def _run(self, words: Sequence[str], payload: bytes) -> None:
        import subprocess

        self._places.acquire()
        try:
            done = subprocess.run(
                [os.path.expanduser(words[0]), *words[1:]],
                input=payload,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=COMMAND_TIMEOUT_S,
                start_new_session=True,
            )
            failure = f"exit status {done.returncode}" if done.returncode else ""
        except subprocess.TimeoutExpired:
            failure = f"no answer in {COMMAND_TIMEOUT_S:.0f} s"
        except OSError as error:
            failure = error.strerror or "it could not start"
        finally:
            self._places.release()
        self.problem = f"The alert command failed: {failure}." if failure else ""
