"""The list of runs and sessions, with its filter and its orders."""

from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.text import clean
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.tui.page_screen import PageScreen
from agenttime_tui.tui.screens import CompareScreen
from agenttime_tui.views.page import Page, Viewing
from agenttime_tui.views.runs_page import ORDERS, listed_runs, runs_page


class RunsScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "filter"),
        Binding("o", "order", "sort"),
        Binding("v", "compare", "compare"),
        Binding("x", "leave_out", "leave out"),
    ]
    lists_runs = True

    def __init__(self, current: str) -> None:
        super().__init__()
        self.viewing = self.viewing._replace(cursor=current)
        self._order, self._wanted, self._typing = next(iter(ORDERS)), "", False
        self._listed: tuple[Mapping[str, RunSummary], str, str, list[RunSummary]] = ({}, "", "", [])

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        if self._listed[0] is not frame.runs or self._listed[1:3] != (self._order, self._wanted):
            runs = listed_runs(list(frame.runs.values()), self._order, self._wanted)
            self._listed = frame.runs, self._order, self._wanted, runs
        note = f"{self._order} first" if self._order.endswith("est") else f"by {self._order}"
        if self._wanted or self._typing:
            note = f"filter: {self._wanted}{'_' * self._typing} · {note}"
        note += " · simulated" * self.app.feed.simulated
        return runs_page(self._listed[3], frame.live, frame.left_out, note, viewing)

    def open(self, target: str) -> None:
        self.app.show_run(target)

    def action_order(self) -> None:
        orders = list(ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self.redraw()

    def action_compare(self) -> None:
        if self.page.cursor:
            self.app.push_screen(CompareScreen(self.page.cursor))

    def action_leave_out(self) -> None:
        if run_id := self.page.cursor:
            out = run_id not in self.app.frame.left_out
            self.app.feed.leave_out(run_id, out)
            self.app.say(f"{run_id} {'is left out of' if out else 'counts again in'} the baselines.")

    def action_filter(self) -> None:
        self._typing = True
        self.redraw()

    def on_key(self, event: events.Key) -> None:
        """Bindings run later than this, so the letters of a quickly typed filter would reach them."""
        if not self._typing and event.key != "slash":
            return
        if not self._typing:
            self._typing = True
        elif event.key == "enter":
            self._typing = False
        elif event.key == "backspace":
            self._wanted = self._wanted[:-1]
        elif event.is_printable:
            self._wanted += event.character or ""
        else:
            return
        event.stop()
        self.redraw()

    def on_paste(self, event: events.Paste) -> None:
        self._wanted += clean(event.text)
        self.redraw()

    def action_back(self) -> None:
        """The filter goes first."""
        if self._wanted or self._typing:
            self._wanted, self._typing = "", False
            self.redraw()
        else:
            super().action_back()
