"""The watch: it takes frames from a feed, tells the user of notices, and has the keys that all share."""

import sys
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.message import Message
from textual.theme import Theme

from agenttime_tui.monitor.feed import Feed, Frame
from agenttime_tui.monitor.notices import SILENT, Notice, Telling
from agenttime_tui.monitor.replay import Replay
from agenttime_tui.tui import style, terminal
from agenttime_tui.tui.commands import CommandsScreen, commands_of
from agenttime_tui.tui.feed_thread import FeedThread
from agenttime_tui.tui.navigation import NavigatingApp
from agenttime_tui.tui.overview_screen import OverviewScreen
from agenttime_tui.tui.screens import AgentScreen
from agenttime_tui.views import wording
from agenttime_tui.views.formats import without_home
from agenttime_tui.views.overview_heading import overall_health

_FIRST_PAINT_S = 0.03  # the loop starts after it, so that reading history does not hold it up
_REPLAY_ACTIONS = ("pause", "speed", "seek")


class FrameReady(Message):
    pass


class WatchApp(NavigatingApp, inherit_bindings=False):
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
        Binding("r", "resume", "how to resume", show=False),
        Binding("f", "freeze", "freeze or thaw the view", show=False),
        Binding("u", "utc", "local time or UTC", show=False),
        Binding("t", "light_or_dark", "light or dark", show=False),
        Binding("ctrl+p", "commands", "commands and themes", show=False, priority=True),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", "quit", show=False, priority=True),
        Binding("question_mark", "help", "help"),
    ]

    def __init__(self, feed: Feed, telling: Telling = SILENT) -> None:
        super().__init__(feed)
        self._telling = telling
        self.replay = feed if isinstance(feed, Replay) else None
        self.looked_in, self.simulated = without_home(feed.looked_in), feed.simulated
        self._title = ""
        self._feed_thread = FeedThread(feed, self.frame, lambda: self.post_message(FrameReady()))

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from agenttime_tui.tui.driver import TerminalDriver

        return TerminalDriver

    def on_mount(self) -> None:
        terminal.write(self, terminal.SAVE_TITLE)
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        self.set_timer(_FIRST_PAINT_S, self._feed_thread.start)

    def on_unmount(self) -> None:
        terminal.write(self, terminal.RESTORE_TITLE)
        self.stop_feed()

    def stop_feed(self) -> None:
        self._feed_thread.end()

    async def on_frame_ready(self) -> None:
        latest = self._feed_thread.take()
        if self._feed_thread.has_ended:
            self.crash = self.crash or self._feed_thread.crash
            self.exit(return_code=1 if self.crash else 0)
            return
        notices = list(self._feed_thread.notices())
        for notice in notices:
            self._announce(notice)
        await self.take(latest, notices)
        if (title := _window_title(latest)) != self._title:
            self._title = title
            terminal.write(self, terminal.title(title))

    def _announce(self, notice: Notice) -> None:
        run = notice.snapshot.run
        title = wording.title(run, notice.snapshot.worktree)
        if self._telling.bell:
            self.bell()
        if self._telling.desktop:
            from agenttime_tui.tui import desktop

            self.run_worker(desktop.notify(title, notice.alert.message, partial(terminal.write, self)))
        in_sight = self.frame.snapshot and run.id == self.frame.snapshot.run.id
        if not in_sight and not isinstance(self.shown, OverviewScreen):
            self.say(f"{title}: {notice.alert.message}")
        self._telling.pass_on(notice)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.AppBlur):
            return  # a watch is mostly looked at from another window, so it keeps its cursor
        if isinstance(event, events.InputEvent) and (self.return_code is not None or not self.screen_stack):
            return  # typed after the key that ended the watch
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            self._note_presence(event)
        await super().on_event(event)

    def _note_presence(self, event: events.InputEvent) -> None:
        was_away = self.away_since is not None
        if was_away and isinstance(event, events.Key) and event.key == "s":
            return  # a picture of what was missed is worth taking
        self.feed.note_key()
        if was_away:
            self.redraw()

    @property
    def away_since(self) -> float | None:
        return self.feed.presence.away_since(self.frame.overview.now) if self.feed.presence else None

    @property
    def status(self) -> str:
        return " · ".join(filter(None, ["frozen, f thaws" if self.frozen else "", self.frame.status]))

    def _theme_changed(self, theme: Theme) -> None:
        self.palette = style.palette_of(theme)
        self.feed.keep_theme(theme.name)
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return bool(self.shown and self.shown.panel.OPENS and self.shown.panel.has_content)
        return bool(self.replay) or action not in _REPLAY_ACTIONS

    async def action_commands(self) -> None:
        if isinstance(self.screen, CommandsScreen):
            self.pop_screen()
        else:
            await self.push_screen(CommandsScreen(commands_of(self.screen)))

    async def action_open(self) -> None:
        if not isinstance(screen := self.screen, CommandsScreen):
            await super().action_open()
            return
        screen.redraw()  # with all that was typed
        if title := screen.panel.cursor:
            self.pop_screen()
            self.redraw()
            await screen.commands[title].run()

    def action_choose_theme(self, name: str) -> None:
        self.theme = name

    def action_help(self) -> None:
        if screen := self.shown:
            screen.toggle_help()

    def action_leave_out(self) -> None:
        if self.shown and (run_id := self.shown.panel.cursor):
            out = run_id not in self.frame.left_out
            self.feed.leave_out(run_id, out)
            self.say(f"{run_id} {'is left out of' if out else 'counts again in'} the baselines.")

    async def action_next_alert(self) -> None:
        if self.replay:
            self.feed.later(self.replay.next_alert)
        elif not await self.go_to_next_alert():
            self.say("No alert is in force. On a run's screen, a opens the log.")

    async def action_freeze(self) -> None:
        self.frozen = not self.frozen
        await self.on_frame_ready()

    def action_utc(self) -> None:
        self.utc = not self.utc
        self.redraw()

    def action_light_or_dark(self) -> None:
        self.theme = style.LIGHT if self.current_theme.dark else style.DARK

    def action_copy_status(self) -> None:
        from agenttime_tui.views.update import overview_update, status_update

        if isinstance(self.shown, OverviewScreen):
            self.copy(overview_update(self.frame.overview, self.utc), "a status update on all runs")
        elif self.frame.snapshot:
            self.copy(status_update(self.frame.snapshot, self.utc), "a status update")

    def action_copy_path(self) -> None:
        detail = (
            self.frame.details.get(self.screen.agent_id) if isinstance(self.screen, AgentScreen) else None
        )
        if detail and detail.transcript:
            self.copy(detail.transcript, "the transcript's path")
        else:
            self.say("The transcript is no longer on disk.")

    async def action_resume(self) -> None:
        from agenttime_tui.tui.resume_screen import ResumeScreen

        if self.frame.snapshot:
            await self.push_screen(ResumeScreen())

    def action_save_picture(self) -> None:
        from agenttime_tui.tui.picture import save_picture

        if screen := self.shown:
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


def _window_title(frame: Frame) -> str:
    """It speaks for all runs, whichever is on the screen."""
    if frame.overview.has_several:
        return f"{overall_health(frame.overview)[0]} · {len(frame.overview.runs)} runs"
    if snapshot := frame.snapshot:
        return f"{wording.health(snapshot)[0]} · {wording.title(snapshot.run, snapshot.worktree)}"
    return ""
