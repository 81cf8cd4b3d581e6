"""The panel that says where a finished run's time went."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.time_split import TITLE, time_split_panel


class TimeSplitPanel(Panel[Snapshot]):
    TITLE, OPENS = TITLE, "agent"
    SHORT_TITLE = "Time split"

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return time_split_panel(subject, viewing)
