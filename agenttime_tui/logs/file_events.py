"""File events. They only wake the watch early: they can be lost, so a periodic look is the truth."""

import os
import threading
from collections.abc import Callable, Iterable

_BATCH_MS = 25
_STEP_MS = 52  # also how often the idle thread stirs, which is most of what it costs


class FileEvents:
    """Watches a few folders, none recursively, so that old logs cost nothing."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._folders: frozenset[str] = frozenset()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self.failed = False

    def watch(self, folders: Iterable[str]) -> None:
        wanted = frozenset(filter(os.path.isdir, folders))
        if wanted != self._folders:
            self.stop()
            self._folders, self._stop = wanted, threading.Event()
            if wanted:
                self._thread = threading.Thread(target=self._listen, args=(wanted, self._stop), daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()  # the interpreter must not exit under the watcher's native thread
        self._folders, self._thread = frozenset(), None

    def _listen(self, folders: frozenset[str], stop: threading.Event) -> None:
        from watchfiles import watch

        try:
            self.failed = False
            for _ in watch(
                *folders,
                watch_filter=None,
                debounce=_BATCH_MS,
                step=_STEP_MS,
                stop_event=stop,
                rust_timeout=0,
                recursive=False,
                raise_interrupt=False,
            ):
                self._wake()
        except (OSError, RuntimeError):  # no watches left, or a folder went away
            self.failed = True
