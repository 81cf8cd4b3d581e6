"""The help, which lies over a screen. Its keys are Textual's active bindings, so it cannot go out of date."""

from typing import Any

from textual.geometry import Size
from textual.screen import Screen
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.style import strip_of
from agenttime_tui.views.help import KeyGroup, help_lines
from agenttime_tui.views.lines import Line

_KEYS_NAMED = 2  # of those that do the same


class Help(ScrollView, can_focus=False):
    """On the Line API: Textual's own key panel lays out a Rich table, which takes longer than a key may."""

    BORDER_TITLE = "Help"
    BORDER_SUBTITLE = "↑↓ scroll · esc closes"
    app: BaseApp

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__()
        self._groups = _key_groups(screen)
        self._lines: list[Line] = []

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lines = help_lines(self._groups, width)
        self.virtual_size = Size(0, len(self._lines))
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        index = y + round(self.scroll_y)
        line = self._lines[index] if index < len(self._lines) else []
        return strip_of(line, self.scrollable_content_region.width, self.app.palette)


def _key_groups(screen: Screen[Any]) -> list[KeyGroup]:
    groups: dict[str, dict[str, dict[str, None]]] = {}
    for node, binding, _, _ in screen.active_bindings.values():
        if node.BINDING_GROUP_TITLE and not binding.system:
            does = f"{binding.description} {binding.tooltip}".strip()
            keys = groups.setdefault(node.BINDING_GROUP_TITLE, {}).setdefault(does, {})
            keys[screen.app.get_key_display(binding)] = None
    return [
        KeyGroup(title, [(" ".join(list(keys)[:_KEYS_NAMED]), does) for does, keys in by_words.items()])
        for title, by_words in groups.items()
    ]
