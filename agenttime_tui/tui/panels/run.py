"""The panels of a run's screen, and of its log."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.in_flight import in_flight
from agenttime_tui.views.items import items
from agenttime_tui.views.lanes import run_lanes
from agenttime_tui.views.log import alerts_in_force, log
from agenttime_tui.views.similar_runs import similar_runs
from agenttime_tui.views.stage_table import stage_table
from agenttime_tui.views.timeline import timeline


class StagesPanel(Panel[Snapshot]):
    TITLE, OPENS = "Stages", "stage"
    GROWS = True

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return stage_table(subject, viewing)


class ItemsPanel(Panel[Snapshot]):
    TITLE, OPENS = "Items", "agent"

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return items(subject, viewing)


class TimelinePanel(Panel[Snapshot]):
    TITLE = "Timeline"

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return timeline(subject, viewing)


class RunLanesPanel(Panel[Snapshot]):
    TITLE, OPENS, HAS_LANES = "Agents", "agent", True

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return run_lanes(subject, frame.details, viewing)


class InFlightPanel(Panel[Snapshot]):
    TITLE, OPENS = "In flight", "agent"
    GROWS = True

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return in_flight(subject, viewing)


class LogPanel(Panel[Snapshot]):
    TITLE, GROWS = "Log", True

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return log(subject, viewing)


class SimilarRunsPanel(Panel[Snapshot]):
    TITLE, OPENS = "Similar runs", "run"

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return similar_runs(subject, frame.runs, viewing)


class AlertsPanel(Panel[Snapshot]):
    TITLE = "Alerts in force"

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return alerts_in_force(subject, viewing)
