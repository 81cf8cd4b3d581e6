"""The last line of a screen: a few words on the watch itself, and the keys.

Textual's footer mounts a widget a key whenever the keys change, which was most of the time to open a screen.
"""

from typing import NamedTuple

from textual import events
from textual.strip import Strip
from textual.widget import Widget

from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.style import strip_of
from agenttime_tui.views.lines import Line, cells, plain


class _Key(NamedTuple):
    name: str  # Textual's
    line: Line

    @property
    def width(self) -> int:
        return cells(plain(self.line))


class KeyBar(Widget):
    app: BaseApp

    def __init__(self) -> None:
        super().__init__()
        self._status = ""
        self._keys: list[_Key] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._list_keys)
        self._list_keys()

    def _list_keys(self, _: object = None) -> None:
        by_action: dict[str, _Key] = {}
        for _, binding, _, _ in self.screen.active_bindings.values():
            if binding.show:
                key = self.app.get_key_display(binding)
                line = [(f" {key} ", "accent bold"), (f"{binding.description} ", "dim")]
                by_action.setdefault(binding.action, _Key(binding.key, line))
        if (keys := list(by_action.values())) != self._keys:
            self._keys = keys
            self.refresh()

    def show(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self.refresh()

    def _fitting(self) -> list[_Key]:
        """The status, and as many whole keys as fit. The last, which is help, always does."""
        kept = [_Key("", [(f" {self._status} ", "warn bold")])] if self._status else []
        last = self._keys[-1:]
        room = self.size.width - sum(key.width for key in (*kept, *last))
        for key in self._keys[:-1]:
            room -= key.width
            if room >= 0:
                kept.append(key)
        return kept + last

    def render_line(self, y: int) -> Strip:
        line = [piece for key in self._fitting() for piece in key.line]
        return strip_of(line, self.size.width, self.app.palette)

    def on_click(self, event: events.Click) -> None:
        left = 0
        for key in self._fitting():
            if key.name and left <= event.x < left + key.width:
                self.app.simulate_key(key.name)
            left += key.width
