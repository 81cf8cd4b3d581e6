"""The list of runs and sessions, with its filter and its orders."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.text import clean
from agenttime_tui.tui.panel_screen import PanelScreen, screen_keys
from agenttime_tui.tui.panels.runs import RunsPanel
from agenttime_tui.views.all_runs import ORDERS, Listing
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.lines import Line


class Filter(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up", "screen.to_list", "to the list", key_display="⏎")
    ]

    def __init__(self) -> None:
        super().__init__(
            placeholder="filter by project, name, id or state", select_on_focus=False, compact=True
        )
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = clean(event.text)


class RunsScreen(PanelScreen[Listing]):
    PANELS = (RunsPanel,)
    BINDINGS = screen_keys(
        PANELS,
        # Before the keys that follow it are passed on, or a quickly typed filter would run as commands.
        Binding("slash", "filter", "filter", priority=True),
        Binding("o", "order", "sort"),
        Binding("v", "app.compare", "compare"),
        Binding("x", "app.leave_out", "leave out", tooltip="of the baselines"),
    )

    def __init__(self, current: str) -> None:
        super().__init__()
        self._order, self._filter = next(iter(ORDERS)), Filter()
        self.panel.put_cursor(current)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._filter

    def subject(self, frame: Frame) -> Listing:
        return Listing(self._order, self._filter.value, self.app.simulated)

    def heading(self, subject: Listing | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "filter":
            return self.focused is not self._filter  # where a slash is text
        return super().check_action(action, parameters)

    def action_order(self) -> None:
        orders = list(ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self.redraw()

    def action_filter(self) -> None:
        self._filter.add_class("-open")
        self.set_focus(self._filter, scroll_visible=False)

    def action_to_list(self) -> None:
        self._filter.remove_class("-open")
        self.set_focus(self.panel, scroll_visible=False)

    def on_input_changed(self) -> None:
        self.redraw()

    def on_paste(self, event: events.Paste) -> None:
        self._filter.insert_text_at_cursor(clean(event.text))

    async def action_back(self) -> None:
        """The filter goes first."""
        if self._filter.value or self._filter.has_class("-open"):
            self._filter.clear()
            self.action_to_list()
        else:
            await super().action_back()
