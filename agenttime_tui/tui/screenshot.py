"""Saves the view on the screen as a PNG."""

import os
import time

from platformdirs import user_downloads_dir

from agenttime_tui.text import clean
from agenttime_tui.tui.page_screen import PageScreen
from agenttime_tui.views.lines import trimmed
from agenttime_tui.views.pictures import png


def picture(screen: PageScreen) -> bytes:
    """It has no key bar, and no warning, which may name a path."""
    app = screen.app
    snapshot = app.frame.snapshot and app.frame.snapshot._replace(warnings=())
    return png(
        trimmed(screen.draw(app.frame._replace(snapshot=snapshot), screen.viewing_now()).lines),
        app.size.width,
        app.palette,
    )


def save_picture(screen: PageScreen) -> str:
    """Returns what to tell the user."""
    # Not the working folder if it can be helped: an agent at work there might commit the picture.
    folder = user_downloads_dir() if os.path.isdir(user_downloads_dir()) else "."
    stem = os.path.join(folder, time.strftime("agenttime-%Y%m%d-%H%M%S"))
    path = next(name for n in range(1000) if not os.path.exists(name := f"{stem}{f'-{n}' * bool(n)}.png"))
    try:
        with open(path, "xb") as file:
            file.write(picture(screen))
        return f"Saved {clean(os.path.abspath(path), 1000)}"
    except OSError as error:
        return f"Could not save {clean(path, 1000)}: {error.strerror}"
