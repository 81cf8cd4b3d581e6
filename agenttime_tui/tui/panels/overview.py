"""The panels of the screen of all runs."""

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views import briefs
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside, message
from agenttime_tui.views.in_flight import in_flight
from agenttime_tui.views.log import overview_log
from agenttime_tui.views.overview import overview_runs
from agenttime_tui.views.overview_timeline import overview_timeline
from agenttime_tui.views.stage_table import stage_table


class OverviewRunsPanel(Panel[Overview]):
    TITLE, OPENS = "Runs", "run"
    GROWS = True
    ROWS_WRAP = True

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_runs(subject, viewing)


class OverviewTimelinePanel(Panel[Overview]):
    TITLE = "Timeline"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_timeline(subject, viewing)


class OverviewLogPanel(Panel[Overview]):
    TITLE = "Log"
    GROWS = True

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        return overview_log(subject, viewing)


class ChosenStagesPanel(Panel[Overview]):
    """Of the run under the cursor."""

    TITLE, OPENS = "Stages", "stage"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        if not (snapshot := subject.of(viewing.run)):
            return NOTHING
        rows = max(len(own.run.stages) + len(own.run.to_come) for own in subject.snapshots)
        return _of_chosen(stage_table(snapshot, viewing), 1 + rows, subject, viewing)


class ChosenInFlightPanel(Panel[Overview]):
    TITLE, OPENS = "In flight", "agent"

    def view(self, subject: Overview, frame: Frame, viewing: Viewing) -> Content:
        if not (snapshot := subject.of(viewing.run)):
            return NOTHING
        rows = max(1, *(len(own.run.flight) for own in subject.snapshots))
        content = in_flight(snapshot, viewing) if snapshot.run.live else message("The run is over.")
        return _of_chosen(content, rows, subject, viewing)


def _of_chosen(content: Content, rows: int, overview: Overview, viewing: Viewing) -> Content:
    """It asks for the `rows` of the largest run, so that the screen holds still as the cursor moves."""
    name = briefs.short_names(overview.snapshots, viewing.utc)[viewing.run]
    return content._replace(notes=[aside(name), *content.notes], stretch=(rows, rows))
