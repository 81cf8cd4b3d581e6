"""The lines above a screen's panels."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.style import strip_of
from agenttime_tui.views.lines import Line


class Heading(Widget):
    app: BaseApp

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Line] = []
        self._width = 0
        self._palette = self.app.palette

    def show(self, lines: list[Line], width: int) -> None:
        before, self._lines, self._width = self._lines, lines, width
        if len(lines) != len(before) or self._palette != self.app.palette:
            self._palette = self.app.palette
            self.styles.height = len(lines)  # Textual can keep a stale `auto` height on a covered screen
            self.refresh()
        elif changed := [y for y, (old, new) in enumerate(zip(before, lines, strict=True)) if old != new]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        return strip_of(self._lines[y] if y < len(self._lines) else [], self._width, self._palette)
