"""The product as a process of its own: streaming, in a terminal, or under a limit."""

import ctypes
import json
import os
import queue
import select
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's process controls")
_PATIENCE_S = 15


def unprivileged():
    """Root reads and writes any file, unless it gives that up."""
    for capability in (1, 2) if os.geteuid() == 0 else ():  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


def with_limit(name, size):
    import resource

    return lambda: resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (size, size))


class Stream:
    """`watch --json`."""

    def __init__(self, user, *arguments, **options):
        self.process = user.start("watch", "--json", *arguments, **options)
        self._objects = queue.Queue()
        self._reader = threading.Thread(
            target=lambda: [self._objects.put(line) for line in self.process.stdout]
        )
        self._reader.start()

    def until(self, condition):
        while not condition(run := json.loads(self._objects.get(timeout=_PATIENCE_S))):
            pass
        return run

    def wait_for(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self._reader.join()
        self.errors = self.process.communicate()[1]


class _Screen:
    def __init__(self, process, terminal):
        self.process, self._terminal, self._bytes = process, terminal, b""

    @property
    def output(self):
        return self._bytes.decode(errors="replace")

    def read(self):
        with suppress(OSError):
            while select.select([self._terminal], [], [], 0.05)[0]:
                self._bytes += os.read(self._terminal, 1 << 16)

    def until(self, text):
        deadline = time.monotonic() + _PATIENCE_S
        while text not in self.output:
            assert time.monotonic() < deadline, self.output[-2000:]
            self.read()

    def forget(self):
        self.read()
        self._bytes = b""

    def type(self, keys):
        os.write(self._terminal, keys.encode())

    def close(self):
        with suppress(OSError):
            os.close(self._terminal)
        self._terminal = -1


@contextmanager
def in_terminal(*arguments, env=None, command=None, signals=True):
    """Without `signals` it is not the controlling terminal, and closing it sends no SIGHUP."""
    import fcntl
    import pty
    import subprocess
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    plain = {key: value for key, value in os.environ.items() if key not in ("TMUX", "VTE_VERSION")}
    process = subprocess.Popen(
        [*(command or [sys.executable, "-m", "agenttime_tui"]), *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=plain | {"TERM": "xterm-256color"} | (env or {}),
        start_new_session=True,
        preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if signals else None,
    )
    os.close(theirs)
    screen = _Screen(process, ours)
    try:
        yield screen
    finally:
        process.kill()
        process.wait()
        screen.close()
