"""Drives the screen by its keys, and reads it as text."""

import asyncio
import time
from contextlib import asynccontextmanager, closing

from runs import open_library

from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.tui.app import WatchApp

_PATIENCE_S = 10


class Terminal:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        canvas = self.app.screen.query_one("Canvas")
        return [canvas.render_line(y).text for y in range(self.app.size.height)]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def words(self):
        """The text with its wrapping and alignment taken out."""
        return " ".join(self.text.split())

    @property
    def cursor(self):
        return next((" ".join(line[1:].split()) for line in self.lines if line.startswith("›")), "")

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert not self.app.crash, repr(self.app.crash)
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.01)

    async def shows(self, *phrases):
        await self.until(lambda: self.app.screen.query("Canvas") and all(p in self.words for p in phrases))


@asynccontextmanager
async def terminal(size=(100, 30), feed=None, library=None):
    library = library or open_library()
    with closing(library):
        app = WatchApp(feed(library) if feed else Watch(library, Selection(), period_s=0.05))
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Terminal(app, pilot)
        assert not app.crash
