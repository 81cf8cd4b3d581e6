"""Runs the screen for `watch`, `demo` and `replay`."""

import gc
import os
import signal
import sys

from agenttime_tui.cli import crash_report
from agenttime_tui.errors import Problem
from agenttime_tui.monitor.feed import Feed
from agenttime_tui.monitor.notices import SILENT, Telling

_ESCAPE_WAIT_MS = "10"  # for the rest of a sequence, before Esc counts as a key
_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES = -3, 128 << 10  # see mallopt(3)


def require_terminal() -> None:
    if not all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):  # it is drawn on stderr
        raise Problem("The screen needs a terminal, with nothing redirected. Try watch --json or report.")


def end_on_signals(feed: Feed) -> None:
    """A closed terminal or a `kill` ends a watch as Ctrl-C does, with history saved."""

    def end(*_: object) -> None:
        feed.stop_soon()  # Python drops the exception if it is raised inside a finalizer
        raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), end)


def _give_memory_back() -> None:
    """By default, glibc keeps for good whatever the longest line so far needed, and that in each thread."""
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):
        import ctypes

        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)


def show(feed: Feed, telling: Telling = SILENT) -> int:
    os.environ.setdefault("ESCDELAY", _ESCAPE_WAIT_MS)  # Textual reads it as it is imported
    from agenttime_tui.tui.app import WatchApp

    end_on_signals(feed)
    _give_memory_back()
    gc.freeze()  # searching all that was imported would hold up a key now and then
    app = WatchApp(feed, telling)
    try:
        app.run()
    finally:
        app.stop_feed()
    if isinstance(app.crash, Problem):
        raise app.crash
    if app.crash:
        print(crash_report(app.crash), file=sys.stderr)
    return 1 if app.crash else 0
