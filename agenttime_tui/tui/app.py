"""The watch: it takes frames from a feed, leads from screen to screen, and has the keys that all share."""

import os
import sys
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual import events, on
from textual.app import SystemCommand
from textual.binding import ActiveBinding, Binding, BindingType
from textual.driver import Driver
from textual.message import Message
from textual.screen import Screen
from textual.theme import Theme

from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.notices import SILENT, Notice, Telling
from agenttime_tui.monitor.replay import Replay
from agenttime_tui.tui import desktop, style, terminal
from agenttime_tui.tui.base_app import BaseApp
from agenttime_tui.tui.clipboard import copy_by_system
from agenttime_tui.tui.panel_screen import PanelScreen
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.tui.picture import save_picture
from agenttime_tui.tui.runs_screen import RunsScreen
from agenttime_tui.tui.screens import AgentScreen, CompareScreen, LogScreen, RunScreen, StageScreen
from agenttime_tui.views import wording
from agenttime_tui.views.formats import without_home
from agenttime_tui.views.update import status_update

AWAY_S = 900.0  # with no key for this long, the log opens with what has happened since
_FIRST_PAINT_S = 0.03  # the loop starts after it, so that reading history does not hold it up
_REPLAY_ACTIONS = ("pause", "speed", "seek")
_NOT_COMMANDS = ("move", "app.open", "back", "command_palette")


class FrameReady(Message):
    pass


class WatchApp(BaseApp, inherit_bindings=False):
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause", "pause", tooltip="or play"),
        Binding("right_square_bracket", "seek(1)", "seek", key_display="]", tooltip="forward"),
        Binding("left_square_bracket", "seek(-1)", "seek back", key_display="[", show=False),
        Binding("greater_than_sign,full_stop", "speed(1)", "faster"),
        Binding("less_than_sign,comma", "speed(-1)", "slower", show=False),
        Binding("tab", "runs", "runs", tooltip="and sessions"),
        Binding("n", "next_alert", "next alert"),
        Binding("s", "save_picture", "screenshot", tooltip="as a PNG"),
        Binding("c", "copy_status", "copy status", tooltip="as Markdown"),
        Binding("r", "copy_resume", "copy how to resume", show=False),
        Binding("f", "freeze", "freeze or thaw the view", show=False),
        Binding("u", "utc", "local time or UTC", show=False),
        Binding("t", "light_or_dark", "light or dark", show=False),
        Binding("ctrl+p", "command_palette", "commands and themes", show=False, priority=True),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", "quit", show=False, priority=True),
        Binding("question_mark", "help", "help"),
    ]

    def __init__(self, feed: Feed, telling: Telling = SILENT) -> None:
        super().__init__(feed.step(), feed.theme, no_colour="NO_COLOR" in os.environ)
        self.feed, self._telling = feed, telling
        self.replay = feed if isinstance(feed, Replay) else None
        self.looked_in, self.simulated = without_home(feed.looked_in), feed.simulated
        self.frozen = False
        self._latest = self.frame
        self._notices = list(self.frame.notices)
        self._key_at = self._now()
        self._title = ""
        self._trail: list[str] = []  # the runs to go back to
        self._commands: list[ActiveBinding] = []
        self._posted = threading.Event()
        self._loop_thread = threading.Thread(target=self._run_feed, daemon=True)

    def get_default_screen(self) -> Screen[Any]:
        self.root = RunScreen()
        return self.root

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from agenttime_tui.tui.driver import TerminalDriver

        return TerminalDriver

    def on_mount(self) -> None:
        terminal.write(self, terminal.SAVE_TITLE)
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        self.set_timer(_FIRST_PAINT_S, self._loop_thread.start)

    def on_unmount(self) -> None:
        terminal.write(self, terminal.RESTORE_TITLE)
        self.stop_feed()

    def stop_feed(self) -> None:
        self.feed.stop()
        if self._loop_thread.is_alive():
            self._loop_thread.join()

    def _run_feed(self) -> None:
        try:
            self.feed.run(self._post)
        except Exception as error:
            self.crash = error
            self.post_message(FrameReady())

    def _post(self, frame: Frame) -> None:
        """A newer frame replaces one that the screen has not taken yet."""
        self._latest = frame
        self._notices += frame.notices
        if not self._posted.is_set():
            self._posted.set()
            self.post_message(FrameReady())

    def on_frame_ready(self) -> None:
        self._posted.clear()
        if self.crash:
            self.exit(return_code=1)
            return
        while self._notices:
            self._announce(self._notices.pop(0))
        before, latest = self.frame.snapshot, self._latest.snapshot
        moved = bool(before and latest and before.run.id != latest.run.id)
        if self.frozen and before:
            # Only what a screen asks for comes through: calls that it lacks, and the list of runs.
            details = {**self._latest.details, **self.frame.details}
            self.frame = self.frame._replace(details=details, runs=self._latest.runs)
        else:
            self.frame = self._latest
            if moved:
                self._to_root(keep_list=True)
        self._key_at = self._key_at or self._now()
        if latest and (title := f"{wording.health(latest)[0]} · {wording.title(latest.run)}") != self._title:
            self._title = title
            terminal.write(self, terminal.title(title))
        self.redraw()

    def _announce(self, notice: Notice) -> None:
        run = notice.snapshot.run
        if self._telling.bell:
            self.bell()
        if self._telling.desktop:
            to_terminal = partial(terminal.write, self)
            self.run_worker(desktop.notify(wording.title(run), notice.alert.message, to_terminal))
        if not self.frame.snapshot or run.id != self.frame.snapshot.run.id:
            self.say(f"{wording.title(run)}: {notice.alert.message}")
        self._telling.pass_on(notice)

    def _now(self) -> float:
        return self.frame.snapshot.run.now if self.frame.snapshot else 0.0

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.AppBlur):
            return  # a watch is mostly looked at from another window, so it keeps its cursor
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            self._note_presence(event)
        await super().on_event(event)

    def _note_presence(self, event: events.InputEvent) -> None:
        was_away = self.away_since is not None
        if was_away and isinstance(event, events.Key) and event.key == "s":
            return  # a picture of what was missed is worth taking
        self._key_at = self._now()
        if was_away:
            self.redraw()

    @property
    def away_since(self) -> float | None:
        watching = not self.replay and not self.feed.simulated
        return self._key_at if watching and self._key_at and self._now() - self._key_at > AWAY_S else None

    @property
    def status(self) -> str:
        return " · ".join(filter(None, ["frozen, f thaws" if self.frozen else "", self.frame.status]))

    @property
    def _shown(self) -> PanelScreen[Any] | None:
        """None under the command palette."""
        return self.screen if self.screen_stack and isinstance(self.screen, PanelScreen) else None

    def redraw(self) -> None:
        if screen := self._shown:
            screen.redraw()
            self._ask_for_what_is_shown()

    @on(Panel.Moved)
    @on(PanelScreen.Changed)
    def _ask_for_what_is_shown(self) -> None:
        """Also for the screens below, which are then whole on the way back."""
        screens = [screen for screen in self.screen_stack if isinstance(screen, PanelScreen)]
        agents = dict.fromkeys(agent for screen in screens for agent in screen.agents)
        listing = any(isinstance(screen, RunsScreen) for screen in screens)
        self.feed.ask(self.feed.selection._replace(agents=tuple(agents), listing=listing))

    def copy(self, text: str, what: str) -> None:
        async def by_system() -> None:
            self.say(await copy_by_system(text, what))

        self.copy_to_clipboard(text)
        self.run_worker(by_system())

    @property
    def can_go_back(self) -> bool:
        return len(self.screen_stack) > 1 or bool(self._trail)

    def show_run(self, run_id: str) -> None:
        if not self.frame.snapshot or run_id != self.frame.snapshot.run.id:
            self._trail.append(self.feed.selection.run)
            self._turn_to(self.feed.selection._replace(run=run_id))
        self._to_root()

    def action_go_back(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
        else:
            self._turn_to(self.feed.selection._replace(run=self._trail.pop()))
            self.root.refresh_bindings()

    def _turn_to(self, selection: Selection) -> None:
        """Another run or grouping is another view, which is not frozen."""
        self.frozen = False
        self.feed.ask(selection)

    def _to_root(self, keep_list: bool = False) -> None:
        while len(self.screen_stack) > 1 and not (keep_list and isinstance(self.screen, RunsScreen)):
            self.pop_screen()
        self.root.start_over()

    def _theme_changed(self, theme: Theme) -> None:
        self.palette = style.palette_of(theme)
        self.feed.keep_theme(theme.name)
        self.screen.refresh_bindings()  # the help takes its colours as it lists them
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return bool(self._shown and self._shown.panel.OPENS and self._shown.panel.has_content)
        return bool(self.replay) or action not in _REPLAY_ACTIONS

    def action_command_palette(self) -> None:
        """It offers the keys of the screen below it, but for those that only move."""
        by_action: dict[str, ActiveBinding] = {}
        for active in self.active_bindings.values():
            if not active.binding.action.startswith(_NOT_COMMANDS) and not active.binding.system:
                by_action.setdefault(active.binding.action, active)
        self._commands = list(by_action.values())
        super().action_command_palette()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose a theme; the choice is kept", self.action_change_theme)
        for active in self._commands:
            binding = active.binding
            title = f"{binding.description} {binding.tooltip}".strip()
            run = partial(self.run_action, binding.action, active.node)
            yield SystemCommand(title[:1].upper() + title[1:], f"Key: {self.get_key_display(binding)}", run)

    def action_help(self) -> None:
        if screen := self._shown:
            screen.toggle_help()

    # A new screen is awaited, so that keys typed ahead find it ready.

    async def action_open(self) -> None:
        if not (screen := self._shown) or not (key := screen.panel.cursor):
            return
        screen.panel.put_cursor(key)  # it is here on the way back, wherever the run has gone
        if screen.panel.OPENS == "stage":
            await self.push_screen(StageScreen(key))
        elif screen.panel.OPENS == "agent":
            await self.push_screen(AgentScreen(key))
        else:
            self.show_run(key)

    async def action_log(self) -> None:
        await self.push_screen(LogScreen())

    async def action_compare(self) -> None:
        listed = self.screen.panel.cursor if isinstance(self.screen, RunsScreen) else None
        await self.push_screen(CompareScreen(listed or ""))

    async def action_runs(self) -> None:
        if isinstance(self.screen, RunsScreen):
            self.pop_screen()
        else:
            await self.push_screen(RunsScreen(self.frame.snapshot.run.id if self.frame.snapshot else ""))

    def action_leave_out(self) -> None:
        if self._shown and (run_id := self._shown.panel.cursor):
            out = run_id not in self.frame.left_out
            self.feed.leave_out(run_id, out)
            self.say(f"{run_id} {'is left out of' if out else 'counts again in'} the baselines.")

    def action_next_alert(self) -> None:
        alerts = self.frame.snapshot.alerts if self.frame.snapshot else ()
        troubled = [run_id for run_id, other in self.frame.live.items() if wording.worst(other)]
        if self.replay:
            self.feed.later(self.replay.next_alert)
        elif alerts:
            number = self.root.viewing.alert % len(alerts)
            self._to_root()
            self.root.lead_with_alert(number, alerts[number].stage)
        elif troubled:
            self.show_run(troubled[0])
        else:
            self.say("No alert is in force. On the run's screen, a opens the log.")

    def action_group(self) -> None:
        self._turn_to(
            self.feed.selection._replace(by="label" if self.feed.selection.by == "stage" else "stage")
        )

    def action_freeze(self) -> None:
        self.frozen = not self.frozen
        self.on_frame_ready()

    def action_utc(self) -> None:
        self.utc = not self.utc
        self.redraw()

    def action_light_or_dark(self) -> None:
        self.theme = style.LIGHT if self.current_theme.dark else style.DARK

    def action_copy_status(self) -> None:
        if self.frame.snapshot:
            self.copy(status_update(self.frame.snapshot, self.utc), "a status update")

    def action_copy_path(self) -> None:
        detail = (
            self.frame.details.get(self.screen.agent_id) if isinstance(self.screen, AgentScreen) else None
        )
        if detail and detail.transcript:
            self.copy(detail.transcript, "the transcript's path")
        else:
            self.say("The transcript is no longer on disk.")

    def action_copy_resume(self) -> None:
        if self.frame.snapshot and self.frame.snapshot.resume:
            self.copy(self.frame.snapshot.resume, "the resume instruction; paste it into Claude Code")

    def action_save_picture(self) -> None:
        if screen := self._shown:
            self.say(save_picture(screen))

    def action_pause(self) -> None:
        if self.replay:
            self.feed.later(self.replay.toggle_pause)

    def action_speed(self, steps: int) -> None:
        if self.replay:
            self.feed.later(partial(self.replay.change_speed, steps))

    def action_seek(self, steps: int) -> None:
        if self.replay:
            self.feed.later(partial(self.replay.seek, steps))
