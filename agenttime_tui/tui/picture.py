"""A screen as a picture: its heading, its panels as they draw themselves, and the date. It has no key bar."""

import asyncio
import os
import time
from itertools import groupby
from typing import Any, Literal

from platformdirs import user_downloads_dir
from rich.color import Color
from textual.screen import Screen
from textual.strip import Strip

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.text import clean
from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.overview_screen import OverviewScreen
from agenttime_tui.tui.panel_screen import PanelScreen
from agenttime_tui.tui.screens import RunScreen
from agenttime_tui.tui.style import DARK, LIGHT, strip_of
from agenttime_tui.views.palette import Ink, InkedLine, Palette
from agenttime_tui.views.title_bar import date_line

Format = Literal["png", "svg", "txt"]

_OTHER_ROWS = 80  # more than a picture takes besides its stages or its runs
_ROWS_A_RUN = 5


def picture(screen: PanelScreen[Any], form: Format) -> bytes:
    strips, width, palette = _strips(screen), screen.app.size.width, screen.app.palette
    if form == "txt":
        return "".join(f"{strip.text.rstrip()}\n" for strip in strips).encode()
    from agenttime_tui.views.pictures import png, svg

    lines = [_inked(strip, palette) for strip in strips]
    return (png if form == "png" else svg)(lines, width, palette.background)


def _strips(screen: PanelScreen[Any]) -> list[Strip]:
    app, viewing = screen.app, screen.viewing_now()._replace(picture=True)
    frame = app.frame
    heading = screen.heading(screen.subject(frame), frame, viewing)
    date = date_line(frame.snapshot.run.now if frame.snapshot else frame.overview.now, viewing)
    *strips, last = (strip_of([(" ", ""), *line], app.size.width, app.palette) for line in (*heading, date))
    shown = [panel for panel in screen.panels if panel.is_on_screen and panel.IN_PICTURES]
    for _, band in groupby(shown, key=lambda panel: panel.region.y):
        strips += map(Strip.join, zip(*(panel.picture() for panel in band), strict=True))
    return [*strips, last]


def _inked(strip: Strip, palette: Palette) -> InkedLine:
    def known(colour: Color | None, otherwise: str) -> str:
        return colour.triplet.hex if colour and colour.triplet else otherwise

    line = []
    for text, style, _ in strip:
        colour = known(style.color if style else None, palette.text)
        background = known(style.bgcolor if style else None, palette.background)
        line.append((text, Ink(colour, background, bool(style and style.bold))))
    return line


def save_picture(screen: PanelScreen[Any]) -> str:
    """Returns what to tell the user."""
    # Not the working folder if it can be helped: an agent at work there might commit the picture.
    folder = user_downloads_dir() if os.path.isdir(user_downloads_dir()) else "."
    stem = os.path.join(folder, time.strftime("agenttime-%Y%m%d-%H%M%S"))
    path, number = f"{stem}.png", 0
    while os.path.exists(path):
        number += 1
        path = f"{stem}-{number}.png"
    try:
        with open(path, "xb") as file:
            file.write(picture(screen, "png"))
        return f"Saved {clean(os.path.abspath(path), 1000)}"
    except OSError as error:
        return f"Could not save {clean(path, 1000)}: {error.strerror}"


def picture_of(subject: Overview | Snapshot, form: Format, width: int, light: bool, utc: bool) -> bytes:
    """The screen of one run or of all, sized to its content. It needs no terminal."""
    frame = Frame(None, {}, {}, {}, frozenset())
    if isinstance(subject, Overview):
        frame, runs = frame._replace(overview=subject), subject.runs
        height = _ROWS_A_RUN * len(runs) + _OTHER_ROWS
    else:
        frame, runs = frame._replace(snapshot=subject), [subject]
        height = 2 * len(subject.run.stages) + len(subject.run.to_come) + _OTHER_ROWS
    app = _PictureApp(frame, LIGHT if light else DARK)
    app.utc, app.form, app.simulated = utc, form, any(own.simulated for own in runs)
    asyncio.run(app.run_async(headless=True, size=(width, height)))
    if app.crash:
        raise app.crash
    return app.picture


class _RunPicture(RunScreen):
    DEFAULT_CLASSES = "-picture"
    AUTO_FOCUS = ""
    LIVE = False


class _OverviewPicture(OverviewScreen):
    DEFAULT_CLASSES = "-picture"
    AUTO_FOCUS = ""
    LIVE = False


class _PictureApp(BaseApp):
    form: Format = "txt"
    picture = b""

    def get_default_screen(self) -> Screen[Any]:
        return _RunPicture() if self.frame.snapshot else _OverviewPicture()

    def on_ready(self) -> None:
        assert isinstance(self.screen, PanelScreen)
        self.picture = picture(self.screen, self.form)
        self.exit()
