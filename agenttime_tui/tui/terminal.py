"""Tells the user through the terminal: its title, its bell and its desktop notices."""

import os
from typing import Any

from textual.app import App

from agenttime_tui.text import clean

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


def write(app: App[Any], sequence: str) -> None:
    if app._driver and not app.is_headless:  # Textual has no public way to send a sequence
        app._driver.write(sequence)


def title(text: str) -> str:
    return f"\x1b]2;{clean(text)}\x07"


def desktop_notice(heading: str, body: str) -> str:
    """Terminals know one of two forms, and a few know both and would show it twice."""
    heading, body = clean(heading).replace(";", ","), clean(body, 400).replace(";", ",")
    if "VTE_VERSION" in os.environ or os.environ.get("TERM", "").startswith(("rxvt", "foot")):
        sequence = f"\x1b]777;notify;{heading};{body}\x07"
    else:
        sequence = f"\x1b]9;agenttime: {heading}: {body}\x07"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if "TMUX" in os.environ else sequence
