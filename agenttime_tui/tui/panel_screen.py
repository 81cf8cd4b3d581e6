"""A screen of panels: it hands them each frame, and passes the focus and the keys that move among them."""

from collections.abc import Sequence
from typing import Any, ClassVar, Generic

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.layout import Layout
from textual.message import Message
from textual.screen import Screen

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.base_app import BaseApp, WayBack
from agenttime_tui.tui.help import Help
from agenttime_tui.tui.key_bar import KeyBar
from agenttime_tui.tui.layout import PanelLayout, weight_of
from agenttime_tui.tui.panels.heading import Heading
from agenttime_tui.tui.panels.panel import Move, Panel, Subject
from agenttime_tui.tui.style import screen_height, size_classes
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.lines import Line

_MAX_ZOOM = 1024.0

ZOOM_KEYS = [
    Binding("plus,equals_sign", "zoom(2)", "zoom in", show=False),
    Binding("minus", "zoom(0.5)", "zoom out", show=False),
    Binding("left,h", "pan(-1)", "earlier", show=False),
    Binding("right,l", "pan(1)", "later", show=False),
    Binding("0", "zoom(0)", "whole timeline", show=False),
]


def screen_keys(panels: Sequence[type[Panel[Any]]], *own: Binding) -> list[BindingType]:
    """In the order of the key bar and the help."""
    keys: list[BindingType] = [
        Binding("enter", "app.open", "open"),
        Binding("escape,backspace", "back", "back"),
        Binding("escape,backspace", "all_runs", "all runs"),
        *own,
    ]
    if len(panels) > 1:
        keys.append(Binding("w", "next_panel", "next panel", show=False))
        keys.append(Binding("m", "fill", "maximise", tooltip="or restore"))
        keys += [
            Binding(str(index + 1), f"go_to({index})", f"go to {panel.TITLE}", show=False)
            for index, panel in enumerate(panels)
        ]
    return [
        *keys,
        Binding("up,k", "move('up')", "up", show=False),
        Binding("down,j", "move('down')", "down", show=False),
        Binding("pageup,ctrl+u", "move('page_up')", "page up", show=False),
        Binding("pagedown,ctrl+d", "move('page_down')", "page down", show=False),
        Binding("home,g", "move('home')", "first", show=False),
        Binding("end,G", "move('end')", "last", show=False),
    ]


class PanelScreen(Screen[None], Generic[Subject], inherit_bindings=False):
    PANELS: ClassVar[Sequence[type[Panel[Any]]]]  # from the top; their digits follow this order
    LIVE: ClassVar[bool] = True  # else it is for a picture, with no digits, focus or rows to fill
    BINDING_GROUP_TITLE = "This screen"
    AUTO_FOCUS = "Panel"
    ALLOW_IN_MAXIMIZED_VIEW = "Heading, KeyBar"
    app: BaseApp

    class Changed(Message):
        """It may need other agents' calls."""

    def __init__(self) -> None:
        super().__init__()
        numbered = self.LIVE and len(self.PANELS) > 1
        self.panels = [kind(digit if numbered else None) for digit, kind in enumerate(self.PANELS, 1)]
        self.viewing = Viewing()
        self._heading, self._key_bar = Heading(), KeyBar()
        self._panel_layout = PanelLayout(fills=self.LIVE)
        self._help: Help | None = None
        self._with_content: list[Panel[Any]] = []
        self._had_room: list[Panel[Any]] = []  # the panels on the screen before one filled it
        self._filled_by_choice = False
        self._way_back_shown: WayBack = ""

    def subject(self, frame: Frame) -> Subject | None:
        """What the panels are about, if the frame has it."""
        raise NotImplementedError

    def heading(self, subject: Subject | None, frame: Frame, viewing: Viewing) -> list[Line]:
        raise NotImplementedError

    @property
    def agents(self) -> tuple[str, ...]:
        """Whose calls it shows."""
        return tuple(key for panel in self.panels if panel.HAS_LANES for key in panel.keys_in_sight)

    # Drawing

    @property
    def layout(self) -> Layout:
        return self._panel_layout

    def compose(self) -> ComposeResult:
        self.update_classes(size_classes(self.app.size), update=False)
        yield self._heading
        yield from self.panels
        yield self._key_bar

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, self._laid_out)
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def viewing_now(self) -> Viewing:
        app = self.app
        width, height = app.size
        return self.viewing._replace(
            width=width - self._heading.styles.padding.width,
            screen=screen_height(height),
            picture=not self.LIVE,
            utc=app.utc,
            away_since=app.away_since,
        )

    def redraw(self) -> None:
        app = self.app
        if not self._key_bar.is_mounted:
            return
        self.update_classes(size_classes(app.size) | {"-away": app.away_since is not None})
        frame, subject = app.frame, self.subject(app.frame)
        self.show_panels(subject, frame)
        with_content = [panel for panel in self.panels if panel.has_content]
        if (with_content, self._way_back) != (self._with_content, self._way_back_shown):
            self._with_content, self._way_back_shown = with_content, self._way_back
            self.refresh_bindings()
        viewing = self.viewing_now()
        heading = self.heading(subject, frame, viewing)
        if self.maximized and viewing.screen == "tiny":
            heading = heading[:1]
        self._heading.show(heading, viewing.width)
        self._key_bar.show(app.status)

    def show_panels(self, subject: Subject | None, frame: Frame) -> None:
        viewing = self.viewing_now()
        for panel in self.panels:
            panel.show(subject, frame, viewing)

    # The focus

    @property
    def panel(self) -> Panel[Any]:
        """The one that the keys act on."""
        return self.focused if isinstance(self.focused, Panel) else self.panels[0]

    def panel_of(self, kind: type[Panel[Subject]]) -> Panel[Subject]:
        return self.panels[self.PANELS.index(kind)]

    def _laid_out(self, _: object) -> None:
        if self.LIVE:
            self._keep_focus()
            self._name_hidden_panels()
        self.post_message(self.Changed())

    def _name_hidden_panels(self) -> None:
        """A digit always means the same panel. Those with no room are named in the first one's border."""
        in_sight = [panel for panel in self.panels if panel.is_on_screen]
        hidden = [panel for panel in self.panels if panel.has_content and panel not in in_sight]
        hidden.sort(key=lambda panel: (not panel.display, -weight_of(panel)))
        tabs = [panel.tab for panel in hidden]
        for place, panel in enumerate(in_sight):
            panel.name_others([] if place else tabs)

    def _keep_focus(self) -> None:
        """The focus does not stay on a panel that has lost its place."""
        if self.focused is None or (self.focused is self.panel and not self.panel.is_on_screen):
            first = next((panel for panel in self.panels if panel.is_on_screen), None)
            self.set_focus(self.maximized or first or self.panel, scroll_visible=False)

    def action_go_to(self, index: int) -> None:
        """A panel for which there is no room fills the screen, until one for which there is."""
        panel = self.panels[index]
        if not self.maximized:
            self._had_room = [own for own in self.panels if own.is_on_screen]
            self._filled_by_choice = False
        if self._filled_by_choice or panel not in self._had_room:
            self.maximize(panel, container=False)
        else:
            self.minimize()
        self.set_focus(panel, scroll_visible=False)
        self._keys_changed()

    def action_next_panel(self) -> None:
        count, place = len(self.panels), self.panels.index(self.panel)
        following = ((place + step) % count for step in range(1, count + 1))
        self.action_go_to(next((index for index in following if self.panels[index].has_content), place))

    def action_fill(self) -> None:
        if self.maximized:
            self.minimize()
        else:
            self._filled_by_choice = True
            self.maximize(self.panel, container=False)
        self._keys_changed()

    def _keys_changed(self) -> None:
        self.refresh_bindings()
        self.redraw()

    # The other keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return self._way_back == "back"
        if action == "all_runs":
            return self._way_back == "all runs"
        if action == "next_panel":
            return len(self._with_content) > 1
        return bool(self._with_content) or action not in ("fill", "go_to")

    @property
    def _way_back(self) -> WayBack:
        return "back" if self._help or self.maximized else self.app.way_back

    async def action_all_runs(self) -> None:
        await self.run_action("app.go_back")

    async def action_back(self) -> None:
        if self._help:
            self.toggle_help()
        elif self.maximized:
            self.action_fill()
        else:
            await self.run_action("app.go_back")

    def toggle_help(self) -> None:
        if self._help:
            self._help.remove()
            self._help = None
        else:
            self._help = Help(self)
            self.mount(self._help)
        self.refresh_bindings()

    async def action_move(self, how: Move) -> None:
        if self._help:
            await self._help.run_action(how if how.startswith("page") else f"scroll_{how}")
        else:
            self.panel.move(how)

    def action_zoom(self, factor: float) -> None:
        zoom = max(1.0, min(_MAX_ZOOM, self.viewing.zoom * factor))
        self.viewing = self.viewing._replace(zoom=zoom, pan=self.viewing.pan if zoom > 1 else 1.0)
        self.redraw()

    async def action_pan(self, direction: int) -> None:
        if self.viewing.zoom == 1:
            await self.run_action(f"app.seek({direction})")  # there is nothing to pan, but a replay can move
            return
        pan = self.viewing.pan + direction * 0.25 / (self.viewing.zoom - 1)
        self.viewing = self.viewing._replace(pan=max(0.0, min(1.0, pan)))
        self.redraw()
