"""Makes the manual's pictures from the demo: python docs/pictures.py"""

import asyncio
from pathlib import Path

from agenttime_tui.demo.library import demo_library
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.tui.app import WatchApp
from agenttime_tui.tui.picture import picture

HOUR_S = 3600.0
# How far into the demo's night, the terminal's size, and the keys that lead there.
PICTURES = {
    "watch": (6.6 * HOUR_S, (132, 42), ["j"]),
    "run": (8.2 * HOUR_S, (132, 52), ["j", "enter"]),
    "agents": (8.2 * HOUR_S, (132, 17), ["j", "enter", "A", "t"]),
}


async def draw(name, into_s, size, keys):
    with demo_library(into_s, several=True) as library:
        library.catch_up()
        app = WatchApp(Watch(library, Selection(), period_s=0.1))
        async with app.run_test(size=size) as pilot:
            await pilot.pause(3)  # for the plans
            await pilot.press(*keys)
            await pilot.pause(1)
            Path(__file__).with_name(f"{name}.png").write_bytes(picture(app.screen, "png"))


if __name__ == "__main__":
    for name, how in PICTURES.items():
        asyncio.run(draw(name, *how))
