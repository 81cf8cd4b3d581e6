"""Runs a feed off the screen's thread. A newer frame replaces one that the screen has not taken yet."""

import threading
from collections import deque
from collections.abc import Callable, Iterator

from agenttime_tui.monitor.feed import Feed, Frame
from agenttime_tui.monitor.notices import Notice


class FeedThread(threading.Thread):
    def __init__(self, feed: Feed, first: Frame, tell_screen: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self._feed, self._tell_screen = feed, tell_screen
        self._latest = first
        self._notices = deque(first.notices)
        self._told = threading.Event()
        self.has_ended = False
        self.crash: Exception | None = None

    def run(self) -> None:
        try:
            self._feed.run(self._post)
        except Exception as error:
            self.crash = error
        self.has_ended = True
        self._tell_screen()

    def _post(self, frame: Frame) -> None:
        if frame is self._latest:
            return
        self._latest = frame
        self._notices.extend(frame.notices)
        if not self._told.is_set():
            self._told.set()
            self._tell_screen()

    def take(self) -> Frame:
        self._told.clear()
        return self._latest

    def notices(self) -> Iterator[Notice]:
        """Of every frame, taken or not; each is given once."""
        while self._notices:
            yield self._notices.popleft()

    def end(self) -> None:
        self._feed.stop()
        if self.is_alive():
            self.join()
