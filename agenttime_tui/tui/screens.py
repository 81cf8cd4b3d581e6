"""The screens of one run: the run, a stage, an agent, the log, a comparison, and help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.timing.calls import Detail
from agenttime_tui.tui.page_screen import ZOOM_KEYS, PageScreen
from agenttime_tui.views.agent_page import agent_page
from agenttime_tui.views.compare_page import compare_page
from agenttime_tui.views.help_page import Keys, help_page
from agenttime_tui.views.page import Page, Viewing, title_bar
from agenttime_tui.views.panels import log_page
from agenttime_tui.views.run_page import empty_page, run_page
from agenttime_tui.views.stage_page import PAST, stage_page


def _not_yet(snapshot: Snapshot | None, viewing: Viewing, what: str) -> Page:
    """A replay can go back to before the thing on the screen began."""
    title = [title_bar(snapshot, viewing), []] if snapshot else []
    return Page([*title, [(f" This {what} has not started.", "dim")]])


class RunScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "compare", "compare with a past run", show=False),
        Binding("a", "log", "alerts and the whole log", show=False),
        Binding("b", "app.group", "by stage or by label", show=False),
        *ZOOM_KEYS,
    ]

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        if not frame.snapshot:
            return empty_page(self.app.looked_in, frame.busy, viewing)
        return run_page(frame.snapshot, frame.runs, frame.details, viewing)

    def open(self, target: str) -> None:
        self.app.push_screen(StageScreen(target))

    def action_back(self) -> None:
        self.app.go_back()

    def action_compare(self) -> None:
        self.app.push_screen(CompareScreen())

    def action_log(self) -> None:
        self.app.push_screen(LogScreen())


class StageScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("p", "past", "past runs"), *ZOOM_KEYS]

    def __init__(self, stage: str) -> None:
        super().__init__()
        self._stage = stage

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        stages = frame.snapshot.run.stages if frame.snapshot else ()
        stage = next((stage for stage in stages if stage.name == self._stage), None)
        if not frame.snapshot or not stage:
            return _not_yet(frame.snapshot, viewing, "stage")
        page = stage_page(frame.snapshot, stage, frame.details, frame.runs, viewing)
        self.viewing = self.viewing._replace(cursor=page.cursor)  # it stays put when the critical path moves
        return page

    def open(self, target: str) -> None:
        if target.startswith(PAST):
            self.app.show_run(target.removeprefix(PAST))
        else:
            self.app.push_screen(AgentScreen(target))

    def action_past(self) -> None:
        """From the agents to the plot, and back."""
        on_past = (self.page.cursor or "").startswith(PAST)
        others = [target for target in self.page.targets if target.startswith(PAST) != on_past]
        if others:
            self.put_cursor(others[0] if on_past else others[len(others) // 2])


class AgentScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "copy_path", "copy path"), *ZOOM_KEYS]

    def __init__(self, agent: str) -> None:
        super().__init__()
        self._agent = agent

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        agents = frame.snapshot.run.agents if frame.snapshot else ()
        agent = next((agent for agent in agents if agent.id == self._agent), None)
        if not frame.snapshot or not agent:
            return _not_yet(frame.snapshot, viewing, "agent")
        return agent_page(frame.snapshot, agent, frame.details.get(agent.id, Detail()), viewing)

    def action_copy_path(self) -> None:
        if path := self.app.frame.details.get(self._agent, Detail()).transcript:
            self.app.copy(path, "the transcript's path")
        else:
            self.app.say("The transcript is no longer on disk.")


class LogScreen(PageScreen):
    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        return log_page(frame.snapshot, viewing) if frame.snapshot else _not_yet(None, viewing, "run")


class CompareScreen(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "other(1)", "next run"),
        Binding("left,h", "other(-1)", "previous run", show=False),
    ]

    def __init__(self, other: str = "") -> None:
        super().__init__()
        self._other = other
        self._others: list[str] = []

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        if not frame.snapshot:
            return _not_yet(None, viewing, "run")
        closest_first = dict.fromkeys(
            [*(run_id for run_id, _ in frame.snapshot.outlook.similar), *frame.runs]
        )
        self._others = [run for run in closest_first if run != frame.snapshot.run.id and run in frame.runs]
        self._other = self._other or next(iter(self._others), "")
        return compare_page(frame.snapshot, frame.runs.get(self._other), viewing)

    def action_other(self, step: int) -> None:
        if self._other in self._others:
            self._other = self._others[(self._others.index(self._other) + step) % len(self._others)]
            self.redraw()


class HelpScreen(PageScreen):
    def __init__(self, groups: Sequence[tuple[str, Keys]]) -> None:
        super().__init__()
        self._groups = groups

    def draw(self, frame: Frame, viewing: Viewing) -> Page:
        return help_page(self._groups, viewing)
