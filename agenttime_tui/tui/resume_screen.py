"""The screen that shows how to resume a run, and copies it."""

from textual.binding import Binding

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.panel_screen import PanelScreen, screen_keys
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.lines import Line
from agenttime_tui.views.resume import TITLE, resume_of, resume_panel
from agenttime_tui.views.title_bar import not_started, title_bar


class ResumePanel(Panel[Snapshot]):
    TITLE, IN_PICTURES = TITLE, False

    def view(self, subject: Snapshot, frame: Frame, viewing: Viewing) -> Content:
        return resume_panel(subject, viewing)


class ResumeScreen(PanelScreen[Snapshot]):
    PANELS = (ResumePanel,)
    BINDINGS = screen_keys(
        PANELS,
        Binding("r", "copy_first", "copy again"),
        Binding("y", "copy_request", "copy only the request"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._has_copied = False

    def subject(self, frame: Frame) -> Snapshot | None:
        return frame.snapshot

    def heading(self, subject: Snapshot | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return [title_bar(subject, viewing, "resume")] if subject else not_started(None, "run", viewing)

    def show_panels(self, subject: Snapshot | None, frame: Frame) -> None:
        """The run's session may be found only a frame after the screen has opened."""
        super().show_panels(subject, frame)
        if subject and subject.resume_point and not self._has_copied:
            self._has_copied = True
            self.action_copy_first()

    def action_copy_first(self) -> None:
        if (snapshot := self.app.frame.snapshot) and (pastes := resume_of(snapshot).pastes):
            self.app.copy(pastes[0].text, pastes[0].what)

    def action_copy_request(self) -> None:
        if (snapshot := self.app.frame.snapshot) and (request := resume_of(snapshot).request):
            self.app.copy(request, "the request")
