"""Makes the manual's pictures from the demo: python docs/pictures.py"""

import asyncio
from pathlib import Path

from agenttime_tui.demo.library import demo_library
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.tui.app import WatchApp
from agenttime_tui.tui.picture import picture

PICTURES = {"watch": ((132, 52), []), "stage": ((110, 24), ["t", "up", "up", "enter"])}


async def draw(name, size, keys):
    with demo_library() as library:
        library.catch_up()
        app = WatchApp(Watch(library, Selection(), period_s=0.1))
        async with app.run_test(size=size) as pilot:
            await pilot.press(*keys)
            await pilot.pause(0.5)
            Path(__file__).with_name(f"{name}.png").write_bytes(picture(app.screen, "png"))


if __name__ == "__main__":
    for name, (size, keys) in PICTURES.items():
        asyncio.run(draw(name, size, keys))
