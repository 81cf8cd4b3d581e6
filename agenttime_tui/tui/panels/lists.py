"""The panels that sort and filter: every run and session, and a run's agents."""

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.agent_table import AgentRows, agent_table
from agenttime_tui.views.all_runs import all_runs
from agenttime_tui.views.content import NOTHING, Content, Listing, Viewing


class RunsPanel(Panel[Listing]):
    TITLE, OPENS = "Runs", "run"

    def view(self, subject: Listing, frame: Frame, viewing: Viewing) -> Content:
        content = all_runs(subject, frame.runs, frame.live, frame.left_out, viewing)
        return (
            content._replace(notes=[[("simulated", "tool")], *content.notes])
            if self.app.simulated
            else content
        )


class AgentTablePanel(Panel[Listing]):
    TITLE, OPENS = "Agents", "agent"

    def __init__(self, digit: int | None) -> None:
        super().__init__(digit)
        self._rows = AgentRows()

    def view(self, subject: Listing, frame: Frame, viewing: Viewing) -> Content:
        return agent_table(frame.snapshot, self._rows, subject, viewing) if frame.snapshot else NOTHING
