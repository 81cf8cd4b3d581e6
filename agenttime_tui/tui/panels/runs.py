"""The panel that lists every run and session."""

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.all_runs import Listing, all_runs
from agenttime_tui.views.content import Content, Viewing


class RunsPanel(Panel[Listing]):
    TITLE, OPENS = "Runs", "run"

    def view(self, subject: Listing, frame: Frame, viewing: Viewing) -> Content:
        return all_runs(subject, frame.runs, frame.live, frame.left_out, viewing)
