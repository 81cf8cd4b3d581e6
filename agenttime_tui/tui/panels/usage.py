"""The Usage panel, of one run's account or of all."""

from collections.abc import Sequence

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel, Subject
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.usage import urgency, usage_panel


class UsagePanel(Panel[Subject]):
    TITLE = "Usage"

    def content_of(self, snapshots: Sequence[Snapshot], now: float, viewing: Viewing) -> Content:
        """The style sheet gives it room by its urgency."""
        own = urgency(snapshots)
        for name in ("unread", "pressing"):
            self.set_class(name == own, f"-{name}")
        return usage_panel(snapshots, now, viewing)


class RunUsagePanel(UsagePanel[Snapshot]):
    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return self.content_of([subject], subject.run.now, viewing)


class OverviewUsagePanel(UsagePanel[Overview]):
    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        snapshots = [*subject.snapshots, *frame.live.values()]
        return self.content_of(snapshots, subject.now, viewing)
