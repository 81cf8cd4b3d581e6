"""The screen of all runs that are live or newly ended."""

from textual.binding import Binding

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panel_screen import ZOOM_KEYS, PanelScreen, screen_keys
from agenttime_tui.tui.panels import overview, usage
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.lines import Line
from agenttime_tui.views.overview_heading import overview_heading


class OverviewScreen(PanelScreen[Overview]):
    PANELS = (
        overview.OverviewRunsPanel,
        usage.OverviewUsagePanel,
        overview.OverviewTimelinePanel,
        overview.ChosenStagesPanel,
        overview.ChosenInFlightPanel,
        overview.OverviewLogPanel,
    )
    BINDINGS = screen_keys(
        PANELS,
        Binding("A", "app.agents", "its agents as a table", show=False),
        Binding("a", "app.log", "its alerts and log", show=False),
        Binding("v", "app.compare", "compare with a past run", show=False),
        *ZOOM_KEYS,
    )

    @property
    def chosen(self) -> str:
        """The run under the cursor, which the keys of one run act on."""
        return self.panel_of(overview.OverviewRunsPanel).cursor or ""

    def choose(self, run_id: str | None) -> None:
        """With None, the cursor keeps to the worst run."""
        runs = self.panel_of(overview.OverviewRunsPanel)
        runs.put_cursor(run_id)
        self.set_focus(runs, scroll_visible=False)
        self.redraw()

    def let_cursor_go(self) -> None:
        """It keeps to the worst run again, which is then in sight when the user returns."""
        self.panel_of(overview.OverviewRunsPanel).start_over()

    def subject(self, frame: Frame) -> Overview:
        return frame.overview

    def heading(self, subject: Overview | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return overview_heading(frame.overview, self.app.simulated, frame.warnings, viewing)

    def show_panels(self, subject: Overview | None, frame: Frame) -> None:
        runs, *others = self.panels
        runs.show(subject, frame, self.viewing_now())
        self.viewing = self.viewing._replace(run=self.chosen)
        viewing = self.viewing_now()
        for panel in others:
            panel.show(subject, frame, viewing)

    def on_panel_moved(self, event: Panel.Moved) -> None:
        if self.chosen != self.viewing.run:
            self.redraw()
