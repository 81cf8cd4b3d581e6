"""The last line of a screen: a few words on the watch itself, and the keys."""

from textual.app import ComposeResult
from textual.layout import WidgetPlacement
from textual.widget import Widget
from textual.widgets import Footer, Static


class Keys(Footer):
    def process_layout(self, placements: list[WidgetPlacement]) -> list[WidgetPlacement]:
        """As many whole keys as fit; the last, which is help, always does."""
        if not placements:
            return placements
        *others, last = placements
        room = self.app.size.width - self.query_ancestor(KeyBar).taken - last.region.width
        kept = [placement for placement in others if placement.region.right <= room]
        x = kept[-1].region.right if kept else 0
        return [*kept, last._replace(region=last.region.at_offset((x, 0)))]


class KeyBar(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._status = Static(id="status", markup=False)
        self._words = ""

    @property
    def taken(self) -> int:
        """The columns before the keys."""
        return len(self._words)

    def compose(self) -> ComposeResult:
        yield self._status
        yield Keys(show_command_palette=False)

    def show(self, status: str) -> None:
        words = f" {status} " if status else ""
        if words != self._words:
            self._status.update(words, layout=len(words) != len(self._words))
            self._words = words
