"""Commands and themes by name.

Textual's own palette searches in a worker and closes itself from several handlers, and quick keys crash it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.screen import Screen

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.tui.list_screens import Filter, ListScreen
from agenttime_tui.tui.panel_screen import screen_keys
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Content, Listing, Viewing
from agenttime_tui.views.help import command_list
from agenttime_tui.views.lines import Line

_NOT_COMMANDS = ("move", "app.open", "back", "commands")


class Command(NamedTuple):
    key: str
    run: Callable[[], Any]


def commands_of(screen: Screen[Any]) -> dict[str, Command]:
    """By title: the keys of a screen, but for those that only move, and then the themes."""
    app, commands = screen.app, dict[str, Command]()
    for node, binding, _, _ in screen.active_bindings.values():
        if node.BINDING_GROUP_TITLE and not binding.action.startswith(_NOT_COMMANDS) and not binding.system:
            title = f"{binding.description} {binding.tooltip}".strip()
            command = Command(app.get_key_display(binding), partial(app.run_action, binding.action, node))
            commands.setdefault(title[:1].upper() + title[1:], command)
    for name in sorted(app.available_themes):
        commands[f"Theme: {name}"] = Command("", partial(app.run_action, f"choose_theme({name!r})"))
    return commands


class CommandsPanel(Panel[Listing]):
    TITLE, OPENS = "Commands", "command"
    MARKS_WITHOUT_FOCUS = True
    keys: Sequence[tuple[str, str]] = ()  # each command's title and key

    def view(self, subject: Listing, frame: Frame, viewing: Viewing) -> Content:
        return command_list(self.keys, subject, viewing)


class CommandFilter(Filter):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "app.open", "run"),
        Binding("up", "screen.move('up')", "up", show=False),
        Binding("down", "screen.move('down')", "down", show=False),
    ]


class CommandsScreen(ListScreen):
    PANELS = (CommandsPanel,)
    ORDERS, FILTER, FILTERS_BY = ("",), CommandFilter, "command or theme"
    BINDINGS = screen_keys(PANELS)
    AUTO_FOCUS = "Filter"

    def __init__(self, commands: dict[str, Command]) -> None:
        super().__init__()
        self.commands = commands
        assert isinstance(self.panel, CommandsPanel)
        self.panel.keys = [(title, command.key) for title, command in commands.items()]

    def on_mount(self) -> None:
        self.action_filter()  # at once, or keys typed ahead would run as commands

    def heading(self, subject: Listing | None, frame: Frame, viewing: Viewing) -> list[Line]:
        return []

    async def action_back(self) -> None:
        await self.run_action("app.go_back")
