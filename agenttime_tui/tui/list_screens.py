"""The screens that are one list, with a filter and orders: runs and sessions, and a run's agents."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.text import clean
from agenttime_tui.tui.panel_screen import PanelScreen, screen_keys
from agenttime_tui.tui.panels.lists import AgentTablePanel, RunsPanel
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views import agent_table, all_runs
from agenttime_tui.views.content import Listing, Viewing
from agenttime_tui.views.lines import Line
from agenttime_tui.views.title_bar import not_started, title_bar

_LIST_KEYS = [
    # Before the keys that follow it are passed on, or a quickly typed filter would run as commands.
    Binding("slash", "filter", "filter", priority=True),
    Binding("o,right,l", "order(1)", "sort", tooltip="in the next order"),
    Binding("left,h", "order(-1)", "sort by the one before", show=False),
    Binding("O", "reverse", "reverse", tooltip="the order"),
]


class Filter(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down,up", "screen.to_list", "to the list", key_display="⏎")
    ]

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = clean(event.text)


class ListScreen(PanelScreen[Listing]):
    ORDERS: ClassVar[Sequence[str]]
    FILTER: ClassVar[type[Filter]] = Filter
    FILTERS_BY: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self._order, self._reverse = 0, False
        self._filter = self.FILTER(f"filter by {self.FILTERS_BY}")

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._filter

    def subject(self, frame: Frame) -> Listing:
        return Listing(self.ORDERS[self._order], self._reverse, self._filter.value)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "filter":
            return self.focused is not self._filter  # where a slash is text
        return super().check_action(action, parameters)

    def action_order(self, step: int) -> None:
        self._order, self._reverse = (self._order + step) % len(self.ORDERS), False
        self._show_from_the_top()

    def sort_by(self, order: str) -> None:
        """Asked for again, it is reversed."""
        if order == self.ORDERS[self._order]:
            self.action_reverse()
        else:
            self.action_order(self.ORDERS.index(order) - self._order)

    def action_reverse(self) -> None:
        self._reverse = not self._reverse
        self._show_from_the_top()

    def _show_from_the_top(self) -> None:
        self.panel.start_over()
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


class RunsScreen(ListScreen):
    PANELS = (RunsPanel,)
    ORDERS, FILTERS_BY = tuple(all_runs.ORDERS), "project, name, id or state"
    BINDINGS = screen_keys(
        PANELS,
        *_LIST_KEYS,
        Binding("v", "app.compare", "compare"),
        Binding("x", "app.leave_out", "leave out", tooltip="of the baselines"),
    )

    def __init__(self, current: str) -> None:
        super().__init__()
        self.panel.put_cursor(current)

    def heading(self, subject: Listing | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return []


class AgentTableScreen(ListScreen):
    PANELS = (AgentTablePanel,)
    ORDERS, FILTERS_BY = tuple(agent_table.ORDERS), "name, stage, model or state"
    BINDINGS = screen_keys(PANELS, *_LIST_KEYS)

    def on_panel_title_clicked(self, event: Panel.TitleClicked) -> None:
        if order := agent_table.order_under(event.title):
            self.sort_by(order)

    def heading(self, subject: Listing | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return (
            [title_bar(frame.snapshot, viewing, "agents")]
            if frame.snapshot
            else not_started(None, "run", viewing)
        )
