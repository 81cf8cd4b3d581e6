"""What every screen may ask of its application, whether that watches or only draws a picture."""

from typing import Literal

from textual.app import App

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui import style
from agenttime_tui.tui.clipboard import copy_by_system

WayBack = Literal["", "back", "all runs"]


class BaseApp(App[None], inherit_bindings=False):
    CSS_PATH = style.STYLE_SHEET
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    ESCAPE_TO_MINIMIZE = False  # Esc has more to close, in an order that the screens know

    def __init__(self, frame: Frame, theme: str | None, no_colour: bool = False) -> None:
        super().__init__(ansi_color=no_colour or None)  # or Textual would paint in greys
        self.animation_level = "none"
        self.scroll_sensitivity_y = 1.0
        self.frame = frame
        self.utc = self.simulated = False
        self.looked_in = ""
        self.crash: BaseException | None = None
        for own in style.own_themes():
            self.register_theme(own)
        self._start_in_theme(theme if theme in self.available_themes else style.DARK)

    def _start_in_theme(self, name: str) -> None:
        """Setting `theme` would have every style sheet parsed again before the first frame."""
        self.set_reactive(App.theme, name)
        dark = self.current_theme.dark
        self.update_classes({"-dark-mode": dark, "-light-mode": not dark}, update=False)
        self.stylesheet.set_variables(self.get_css_variables())

    def get_css_variables(self) -> dict[str, str]:
        self.palette = style.palette_of(self.current_theme)
        own = {f"own-{name}": colour for name, colour in self.palette._asdict().items()}
        return super().get_css_variables() | own

    @property
    def away_since(self) -> float | None:
        """The last key press, if that was long ago."""
        return None

    @property
    def way_back(self) -> WayBack:
        """Where Esc leads."""
        return ""

    @property
    def status(self) -> str:
        """A few words for the key bar."""
        return ""

    def say(self, text: str) -> None:
        self.notify(text, markup=False)

    def copy(self, text: str, what: str) -> None:
        async def by_system() -> None:
            self.say(await copy_by_system(text, what))

        self.copy_to_clipboard(text)
        self.run_worker(by_system())

    def _fatal_error(self) -> None:
        """Textual's own report prints every local value, and those can hold log text."""
        self.crash = self._exception
        self._close_messages_no_wait()
