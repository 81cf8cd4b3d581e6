"""Textual's list of the keys that work now, and what our signs mean."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import KeyPanel, Static

from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.style import text_of
from agenttime_tui.views.signs import meanings


class Help(KeyPanel):
    BORDER_TITLE = "Help"
    BORDER_SUBTITLE = "↑↓ scroll · esc closes"
    app: BaseApp

    def compose(self) -> ComposeResult:
        yield from super().compose()
        lines = [[("Signs", "bold")], *meanings()]
        yield Static(Content("\n").join(text_of(line, self.app.palette) for line in lines), id="signs")
