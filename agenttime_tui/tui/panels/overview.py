"""The panels of the screen of all runs."""

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views import briefs
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside
from agenttime_tui.views.in_flight import in_flight
from agenttime_tui.views.log import overview_log
from agenttime_tui.views.overview import overview_runs
from agenttime_tui.views.overview_timeline import overview_timeline
from agenttime_tui.views.stage_table import stage_table


class OverviewRunsPanel(Panel[Overview]):
    TITLE, OPENS = "Runs", "run"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_runs(subject, viewing)


class OverviewTimelinePanel(Panel[Overview]):
    TITLE = "Timeline"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_timeline(subject, viewing)


class OverviewLogPanel(Panel[Overview]):
    TITLE = "Log"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_log(subject, viewing)


class ChosenStagesPanel(Panel[Overview]):
    """Of the run under the cursor."""

    TITLE, OPENS = "Stages", "stage"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        if not (snapshot := subject.of(viewing.run)):
            return NOTHING
        return _named(stage_table(snapshot, viewing), subject, viewing)


class ChosenInFlightPanel(Panel[Overview]):
    TITLE, OPENS = "In flight", "agent"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        if not (snapshot := subject.of(viewing.run)):
            return NOTHING
        return _named(in_flight(snapshot, viewing), subject, viewing)


def _named(content: Content, overview: Overview, viewing: Viewing) -> Content:
    names = briefs.short_names([entry.snapshot for entry in overview.entries], viewing.utc)
    return content._replace(notes=[aside(names[viewing.run]), *content.notes])
