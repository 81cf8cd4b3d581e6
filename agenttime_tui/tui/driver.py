"""Textual's driver for Unix terminals, with two faults mended.

It looks only every 100 ms whether an Esc was a key or the start of a sequence. And when the terminal goes
away with no signal, it reads the end of the input for ever, and its writer dies with a queue that then fills.
"""

import os
import select
from codecs import getincrementaldecoder
from contextlib import suppress
from typing import IO, Any, cast

from textual import constants
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_IDLE_S = 0.1  # between looks at whether the app has ended


class TerminalDriver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = cast(Any, _Output(cast(IO[str], self._file)))

    def run_input_thread(self) -> None:
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode
        wait_s = _IDLE_S
        while not self.exit_event.is_set():
            if not select.select([self.fileno], [], [], wait_s)[0]:
                messages, wait_s = parser.tick(), _IDLE_S
            elif data := self._read():
                text = decode(data)  # empty in the middle of a sign, which the parser would take for the end
                messages, wait_s = parser.feed(text) if text else (), constants.ESCAPE_DELAY + 0.001
            else:
                self._app.call_later(self._app.exit)
                return
            for message in messages:
                self.process_message(message)

    def _read(self) -> bytes:
        with suppress(OSError):
            return os.read(self.fileno, 4096)
        return b""


class _Output:
    """Once the terminal is gone, what is written to it goes nowhere."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.fileno = file.fileno

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError:  # Python would try again as it exits, and end with an error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
