"""The application: takes frames from a feed, and holds what all screens share."""

import os
import threading
from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from typing import Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.notices import SILENT, Notice, Telling
from agenttime_tui.monitor.replay import Replay
from agenttime_tui.tui import keys, terminal, themes
from agenttime_tui.tui.page_screen import PageScreen
from agenttime_tui.tui.screens import HelpScreen, RunScreen
from agenttime_tui.views import wording
from agenttime_tui.views.formats import without_home
from agenttime_tui.views.lines import Line
from agenttime_tui.views.update import status_update

AWAY_S = 900.0  # with no key for this long, the log opens with what has happened since
_FIRST_PAINT_S = 0.03  # the loop starts after it, so that reading history does not hold it up
_REPLAY_ACTIONS = ("pause", "speed", "seek")


class FrameReady(Message):
    pass


class WatchApp(App[None], inherit_bindings=False):
    CSS_PATH = str(files("agenttime_tui.styles") / "app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause", "pause", tooltip="pause or play"),
        Binding("right_square_bracket", "seek(1)", "seek", key_display="]", tooltip="seek forward"),
        Binding("left_square_bracket", "seek(-1)", "seek back", key_display="[", show=False),
        Binding("greater_than_sign,full_stop", "speed(1)", "faster"),
        Binding("less_than_sign,comma", "speed(-1)", "slower", show=False),
        Binding("n", "next_alert", "next alert"),
        Binding("s", "save_picture", "screenshot", tooltip="save this view as a PNG"),
        Binding("c", "copy_status", "copy status", tooltip="copy a status update"),
        Binding("tab", "runs", "runs", tooltip="all runs and sessions"),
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
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)  # or Textual would paint in greys
        self.feed, self._telling = feed, telling
        self.replay = feed if isinstance(feed, Replay) else None
        self.looked_in = without_home(feed.looked_in)
        self.frame = self._latest = feed.step()
        self.utc = self.frozen = False
        self.root = RunScreen()
        self.crash: BaseException | None = None
        self._notices = list(self.frame.notices)
        self._key_at = self._now()
        self._title = ""
        self._trail: list[str] = []  # the runs to go back to
        self._posted = threading.Event()
        self._loop_thread = threading.Thread(target=self._run_feed, daemon=True)
        for name in themes.OWN:
            self.register_theme(themes.theme_of(name))
        kept = feed.theme
        self.theme = kept if kept in self.available_themes else next(iter(themes.OWN))
        self.palette = themes.palette_of(self.current_theme)

    def get_default_screen(self) -> Screen[Any]:
        return self.root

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
            terminal.write(self, terminal.desktop_notice(wording.title(run), notice.alert.message))
        if not self.frame.snapshot or run.id != self.frame.snapshot.run.id:
            self.say(f"{wording.title(run)}: {notice.alert.message}")
        self._telling.pass_on(notice)

    def _now(self) -> float:
        return self.frame.snapshot.run.now if self.frame.snapshot else 0.0

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            # A picture of what was missed is worth taking, so that key leaves it on the screen.
            self._key_at = (
                self._key_at if getattr(event, "key", "") == "s" and self.away_since else self._now()
            )
        await super().on_event(event)

    @property
    def away_since(self) -> float | None:
        watching = not self.replay and not self.feed.simulated
        return self._key_at if watching and self._key_at and self._now() - self._key_at > AWAY_S else None

    def redraw(self) -> None:
        if self.screen_stack and isinstance(self.screen, PageScreen):
            self.screen.redraw()

    def want(self, screen: PageScreen) -> None:
        if screen.is_active:
            listing = any(getattr(below, "lists_runs", False) for below in self.screen_stack)
            self.feed.ask(self.feed.selection._replace(agents=screen.page.agents, listing=listing))

    def status(self) -> Line:
        words = ["frozen, f thaws"] * self.frozen + [self.frame.status] * bool(self.frame.status)
        return [(f" {' · '.join(words)} ", "warn bold")] if words else []

    def say(self, text: str) -> None:
        self.notify(text, markup=False)

    def copy(self, text: str, what: str) -> None:
        from agenttime_tui.tui.clipboard import copy_by_system

        self.copy_to_clipboard(text)
        if not self.is_headless:
            copy_by_system(text)
        self.say(f"Copied {what}.")

    @property
    def can_go_back(self) -> bool:
        return bool(self._trail)

    def show_run(self, run_id: str) -> None:
        if not self.frame.snapshot or run_id != self.frame.snapshot.run.id:
            self._trail.append(self.feed.selection.run)
            self._turn_to(self.feed.selection._replace(run=run_id))
        self._to_root()

    def go_back(self) -> None:
        self._turn_to(self.feed.selection._replace(run=self._trail.pop()))

    def _turn_to(self, selection: Selection) -> None:
        """Another run or grouping is another view, which is not frozen."""
        self.frozen = False
        self.feed.ask(selection)

    def _to_root(self, keep_list: bool = False) -> None:
        while len(self.screen_stack) > 1 and not (keep_list and getattr(self.screen, "lists_runs", False)):
            self.pop_screen()
        self.root.start_over()

    def _theme_changed(self, theme: Any) -> None:
        self.palette = themes.palette_of(theme)
        self.feed.keep_theme(theme.name)
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.replay) or action not in _REPLAY_ACTIONS

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Choose a theme; the choice is kept", self.action_change_theme)
        for active, names in self._palette_actions:
            title = active.binding.tooltip or active.binding.description
            if not keys.is_move(active) and active.binding.action != "command_palette":
                run = partial(self.run_action, active.binding.action, active.node)
                yield SystemCommand(title[0].upper() + title[1:], f"Key: {names[0]}", run)

    def action_command_palette(self) -> None:
        self._palette_actions = keys.actions(self)
        super().action_command_palette()

    def action_help(self) -> None:
        if isinstance(self.screen, HelpScreen):
            self.pop_screen()
        else:
            self.push_screen(HelpScreen(keys.help_groups(self)))

    def action_runs(self) -> None:
        from agenttime_tui.tui.runs_screen import RunsScreen

        if isinstance(self.screen, RunsScreen):
            self.pop_screen()
        else:
            self.push_screen(RunsScreen(self.frame.snapshot.run.id if self.frame.snapshot else ""))

    def action_next_alert(self) -> None:
        alerts = self.frame.snapshot.alerts if self.frame.snapshot else ()
        troubled = [run_id for run_id, other in self.frame.live.items() if wording.worst(other)]
        if self.replay:
            self.feed.later(self.replay.next_alert)
        elif alerts:
            number = self.root.viewing.alert % len(alerts)
            self._to_root()
            self.root.viewing = self.root.viewing._replace(alert=number + 1)
            self.root.put_cursor(alerts[number].stage)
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
        self.theme = list(themes.OWN)[self.current_theme.dark]

    def action_copy_status(self) -> None:
        if self.frame.snapshot:
            self.copy(status_update(self.frame.snapshot, self.utc), "a status update")

    def action_copy_resume(self) -> None:
        if self.frame.snapshot and self.frame.snapshot.resume:
            self.copy(self.frame.snapshot.resume, "the resume instruction; paste it into Claude Code")

    def action_save_picture(self) -> None:
        from agenttime_tui.tui.screenshot import save_picture

        if isinstance(self.screen, PageScreen):
            self.say(save_picture(self.screen))

    def action_pause(self) -> None:
        if self.replay:
            self.feed.later(self.replay.toggle_pause)

    def action_speed(self, steps: int) -> None:
        if self.replay:
            self.feed.later(partial(self.replay.change_speed, steps))

    def action_seek(self, steps: int) -> None:
        if self.replay:
            self.feed.later(partial(self.replay.seek, steps))

    def _fatal_error(self) -> None:
        """Textual's own report prints every local value, and those can hold log text."""
        self.crash = self._exception
        self._close_messages_no_wait()
