"""Sends the terminal what Textual does not: the window's title, and desktop notices."""

from typing import Any

from textual.app import App

from agenttime_tui.text import clean

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


def write(app: App[Any], sequence: str) -> None:
    if app._driver and not app.is_headless:  # Textual has no public way to send a sequence
        app._driver.write(sequence)


def title(text: str) -> str:
    return f"\x1b]2;{clean(text)}\x07"
