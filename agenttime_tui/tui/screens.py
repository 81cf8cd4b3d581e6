"""The screens of one run: the run, a stage, an agent, the log and a comparison."""

from textual.binding import Binding

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.run_summary import summary_of
from agenttime_tui.tui.panel_screen import ZOOM_KEYS, PanelScreen, screen_keys
from agenttime_tui.tui.panels import agent, compare, run, stage, usage
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.tui.panels.time_split import TimeSplitPanel
from agenttime_tui.views.agent import agent_heading
from agenttime_tui.views.answers import answers, no_runs
from agenttime_tui.views.compare import compare_heading
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.lines import Line
from agenttime_tui.views.overview_heading import other_runs
from agenttime_tui.views.stage import stage_heading
from agenttime_tui.views.title_bar import not_started, title_bar


class RunScreen(PanelScreen[Snapshot]):
    PANELS = (
        run.StagesPanel,
        run.ItemsPanel,
        run.TimelinePanel,
        run.RunLanesPanel,
        run.InFlightPanel,
        run.LogPanel,
        run.SimilarRunsPanel,
        usage.RunUsagePanel,
        TimeSplitPanel,
    )
    BINDINGS = screen_keys(
        PANELS,
        Binding("A", "app.agents", "agents", tooltip="as a table"),
        Binding("v", "app.compare", "compare with a past run", show=False),
        Binding("a", "app.log", "alerts and the whole log", show=False),
        Binding("b", "app.group", "by stage or by label", show=False),
        *ZOOM_KEYS,
    )

    def subject(self, frame: Frame) -> Snapshot | None:
        return frame.snapshot

    def heading(self, subject: Snapshot | None, frame: Frame, viewing: Viewing) -> list[Line]:
        if not subject:
            return no_runs(self.app.looked_in, frame.busy, viewing)
        return answers(subject, viewing) + other_runs(frame.overview, subject, viewing)

    def show_panels(self, subject: Snapshot | None, frame: Frame) -> None:
        """The others keep to the stage under the cursor."""
        stages, lanes = self.panel_of(run.StagesPanel), self.panel_of(run.RunLanesPanel)
        stages.show(subject, frame, viewing := self.viewing_now())
        viewing = viewing._replace(stage=stages.cursor or "", with_lanes=lanes.display)
        for panel in self.panels:
            if panel is not stages:
                panel.show(subject, frame, viewing)

    def on_panel_moved(self, event: Panel.Moved) -> None:
        if isinstance(self.focused, run.StagesPanel) and self.focused.cursor != self.viewing.stage:
            self.viewing = self.viewing._replace(stage=self.focused.cursor or "")
            self.panel_of(run.RunLanesPanel).put_cursor(None)
            self.redraw()

    def start_over(self) -> None:
        self.viewing = Viewing()
        self.minimize()
        for panel in self.panels:
            panel.put_cursor(None)
        self.set_focus(self.panels[0], scroll_visible=False)
        self.refresh_bindings()

    def lead_with_alert(self, number: int, stage_name: str) -> None:
        self.viewing = self.viewing._replace(alert=number + 1)
        self.panel_of(run.StagesPanel).put_cursor(stage_name)
        self.redraw()


class StageScreen(PanelScreen[stage.OneStage]):
    PANELS = (stage.StageLanesPanel, stage.PastValuesPanel)
    BINDINGS = screen_keys(PANELS, Binding("p", "next_panel", "past runs"), *ZOOM_KEYS)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._stage = name

    def subject(self, frame: Frame) -> stage.OneStage | None:
        if not (snapshot := frame.snapshot):
            return None
        return next(
            (stage.OneStage(snapshot, own) for own in snapshot.run.stages if own.name == self._stage), None
        )

    def heading(self, subject: stage.OneStage | None, frame: Frame, viewing: Viewing) -> list[Line]:
        if not subject:
            return not_started(frame.snapshot, "stage", viewing)
        return stage_heading(subject.snapshot, subject.stage, viewing)


class AgentScreen(PanelScreen[agent.OneAgent]):
    PANELS = (agent.AgentTimelinePanel, agent.ToolsPanel, agent.SlowestCallsPanel, agent.RecentCallsPanel)
    BINDINGS = screen_keys(PANELS, Binding("y", "app.copy_path", "copy path"), *ZOOM_KEYS)

    def __init__(self, agent_id: str) -> None:
        super().__init__()
        self.agent_id = agent_id

    @property
    def agents(self) -> tuple[str, ...]:
        return (self.agent_id,)

    def subject(self, frame: Frame) -> agent.OneAgent | None:
        if not (snapshot := frame.snapshot):
            return None
        own = next((own for own in snapshot.run.agents if own.id == self.agent_id), None)
        return own and agent.OneAgent(snapshot, own, frame.details.get(own.id, Detail()))

    def heading(self, subject: agent.OneAgent | None, frame: Frame, viewing: Viewing) -> list[Line]:
        if not subject:
            return not_started(frame.snapshot, "agent", viewing)
        return agent_heading(subject.snapshot, subject.agent, subject.detail, viewing)


class LogScreen(PanelScreen[Snapshot]):
    PANELS = (run.AlertsPanel, run.LogPanel)
    BINDINGS = screen_keys(PANELS)
    AUTO_FOCUS = "LogPanel"

    def subject(self, frame: Frame) -> Snapshot | None:
        return frame.snapshot

    def heading(self, subject: Snapshot | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return [title_bar(subject, viewing, "log")] if subject else not_started(None, "run", viewing)


class CompareScreen(PanelScreen[compare.TwoRuns]):
    PANELS = (compare.CompareStagesPanel, compare.CompareTotalsPanel)
    BINDINGS = screen_keys(
        PANELS,
        Binding("right,l", "other(1)", "next run"),
        Binding("left,h", "other(-1)", "previous run", show=False),
    )

    def __init__(self, other: str = "") -> None:
        super().__init__()
        self._other = other

    def subject(self, frame: Frame) -> compare.TwoRuns | None:
        self._other = self._other or next(iter(_others(frame)), "")
        if not frame.snapshot or self._other not in frame.runs:
            return None
        return compare.TwoRuns(summary_of(frame.snapshot.run), frame.runs[self._other], frame.snapshot.prices)

    def heading(self, subject: compare.TwoRuns | None, frame: Frame, viewing: Viewing) -> list[Line]:
        if not frame.snapshot:
            return not_started(None, "run", viewing)
        return compare_heading(frame.snapshot, subject.other if subject else None, viewing)

    def action_other(self, step: int) -> None:
        others = _others(self.app.frame)
        if self._other in others:
            self._other = others[(others.index(self._other) + step) % len(others)]
            self.redraw()


def _others(frame: Frame) -> list[str]:
    """The runs to compare with, the closest first."""
    if not (snapshot := frame.snapshot):
        return []
    ended_first = sorted(frame.runs, key=lambda run_id: frame.runs[run_id].state not in OVER)
    closest_first = dict.fromkeys([*(run_id for run_id, _ in snapshot.outlook.similar), *ended_first])
    return [run_id for run_id in closest_first if run_id != snapshot.run.id and run_id in frame.runs]
