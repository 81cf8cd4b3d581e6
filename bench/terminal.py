"""A program in a real pseudo-terminal: what it draws and when, and what it costs meanwhile."""

import os
import re
import select
import subprocess
import termios
import time
from pathlib import Path

from bench.stand import Command, Place

ROWS, COLUMNS = 60, 200
_PATIENCE_S = 120.0  # claude-monitor reads all of 1 GB before it draws
_STYLES = re.compile(r"\x1b\[[0-9;]*m|│".encode())  # and the sides of panels


class Terminal:
    def __init__(self, place: Place, command: Command) -> None:
        self._screen, inner = os.openpty()
        termios.tcsetwinsize(inner, (ROWS, COLUMNS))
        self._began = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            env=place.environment,
            cwd=place.home,
            start_new_session=True,
        )
        os.close(inner)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._screen)

    def _read(self, until: float) -> bytes:
        left = until - time.perf_counter()
        if left > 0 and select.select([self._screen], [], [], left)[0]:
            return os.read(self._screen, 1 << 16)
        return b""

    def wait_for(self, text: str, since: float = 0.0) -> float:
        """Seconds until `text` is drawn, from `since` or else from the program's start."""
        drawn, deadline = b"", time.perf_counter() + _PATIENCE_S
        while text.encode() not in _STYLES.sub(b"", drawn):
            if time.perf_counter() > deadline:
                raise RuntimeError(f"{self._process.args} never drew {text!r}")
            drawn = drawn[-1000:] + self._read(deadline)
        return time.perf_counter() - (since or self._began)

    def let_run(self, seconds: float) -> bytes:
        """Returns what it drew."""
        deadline = time.perf_counter() + seconds
        return _STYLES.sub(b"", b"".join(iter(lambda: self._read(deadline), b"")))

    def press(self, key: str, answer: str) -> float:
        pressed = time.perf_counter()
        os.write(self._screen, key.encode())
        return self.wait_for(answer, pressed)

    def cpu_s(self) -> float:
        return time.clock_gettime(~self._process.pid << 3 | 2)  # Linux's id of another process's CPU clock

    def memory_mb(self) -> float:
        return self._figure("status", "VmRSS") * 1024 / 1e6

    def peak_mb(self) -> float:
        return self._figure("status", "VmHWM") * 1024 / 1e6

    def bytes_read(self) -> int:
        """From logs, the store and all else, but for the system's news of changed files."""
        threads = Path(f"/proc/{self._process.pid}/task").iterdir()
        own = [thread.name for thread in threads if not (thread / "comm").read_text().startswith("notify")]
        return sum(self._figure(f"task/{thread}/io", "rchar") for thread in own)

    def _figure(self, file: str, name: str) -> int:
        return int(Path(f"/proc/{self._process.pid}/{file}").read_text().partition(f"{name}:")[2].split()[0])
