"""Textual's driver for Unix terminals, made to take a lone Esc at once and to end with its terminal.

Its own looks only every 100 ms whether an Esc was a key or the start of a sequence, whatever ESCDELAY says.
And when the terminal goes away with no signal, it reads the end of the input for ever.
"""

import os
import select
from codecs import getincrementaldecoder
from contextlib import suppress
from typing import TextIO, cast

from textual import constants
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_IDLE_S = 0.1  # between looks at whether the app has ended


class TerminalDriver(LinuxDriver):
    def write(self, data: str) -> None:
        """At once: Textual's writing thread lags behind a busy screen, and dies with the terminal."""
        output = cast(TextIO, self._file)
        try:
            output.write(data)
            output.flush()
        except OSError:  # from now on it goes nowhere, or Python would try again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())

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
