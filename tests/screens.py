"""Drives the screen by its keys, and reads it as text."""

import asyncio
import re
import time
from contextlib import asynccontextmanager, closing

from runs import open_library
from textual import events

from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.notices import SILENT
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.tui.app import WatchApp

_PATIENCE_S = 10


class Terminal:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def words(self):
        """The text with its wrapping and alignment taken out."""
        return " ".join(self.text.split())

    @property
    def cursor(self):
        marked = re.search("│›([^│]*)", self.text)
        return " ".join(marked[1].split()) if marked else ""

    def place_of(self, phrase):
        return next((line.index(phrase), y) for y, line in enumerate(self.lines) if phrase in line)

    async def click(self, phrase):
        await self.pilot.pause()  # until the layout has settled
        await self.pilot.click(offset=self.place_of(phrase))

    async def wheel(self, place, notches):
        """Downwards, or upwards if `notches` is negative."""
        kind = events.MouseScrollDown if notches > 0 else events.MouseScrollUp
        for _ in range(abs(notches)):
            self.app.post_message(kind(None, *place, 0, 0, 0, False, False, False))
        await self.pilot.pause()

    async def press(self, *keys):
        await self.pilot.press(*keys)

    def type(self, text):
        """All at once, with no wait for the screen."""
        names = {"/": "slash", "\r": "enter", "\x10": "ctrl+p", "\x1b": "escape", "\t": "tab"}
        for sign in text:
            self.app.post_message(events.Key(names.get(sign, sign), sign if sign.isprintable() else None))

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert not self.app.crash, repr(self.app.crash)
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.01)

    async def shows(self, *phrases):
        await self.until(lambda: all(phrase in self.words for phrase in phrases))

    async def lacks(self, phrase):
        await self.until(lambda: phrase not in self.words)


@asynccontextmanager
async def terminal(size=(100, 30), feed=None, library=None, telling=SILENT):
    library = library or open_library()
    with closing(library):
        app = WatchApp(feed(library) if feed else Watch(library, Selection(), period_s=0.05), telling)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Terminal(app, pilot)
        assert not app.crash
