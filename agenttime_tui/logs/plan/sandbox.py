"""The child process in which a script runs: its start, its pipes and its end."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec

_MAX_ANSWER_BYTES = 8 << 20
_CHILD = os.path.join(os.path.dirname(__file__), "child.py")


class NoEngine(Exception):
    pass


class Sandbox:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout

    def send(self, lines: Iterable[bytes]) -> None:
        with suppress(OSError):  # it has ended, as the next `receive` will show
            for line in lines:
                self._input.write(line + b"\n")
            self._input.flush()

    def receive(self) -> bytes:
        """Its next line, or nothing once it has ended."""
        return self._output.readline(_MAX_ANSWER_BYTES)


@contextmanager
def sandbox(input_bytes: int, plans: int) -> Iterator[Sandbox]:
    """The limits grow with the input, which an honest script may well copy a few times over."""
    engine = find_spec("_quickjs")
    if not engine or not engine.origin:
        raise NoEngine
    megabytes = input_bytes / 1e6
    memory_bytes = (128 << 20) + 8 * input_bytes
    turn_s = 0.5 + megabytes / 20  # of CPU time, between two results
    wall_s = (4 + megabytes / 2) * (1 + plans / 4)
    # With no `site`, it starts in half the time.
    command = [
        sys.executable,
        "-I",
        "-S",
        _CHILD,
        os.path.dirname(engine.origin),
        str(memory_bytes),
        str(turn_s),
    ]
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as error:
        raise NoEngine from error
    timer = threading.Timer(wall_s, process.kill)
    timer.daemon = True
    with suppress(BrokenPipeError), process:
        try:
            timer.start()
            yield Sandbox(process)
        finally:
            timer.cancel()
            process.kill()
