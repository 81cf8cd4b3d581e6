"""Leads from screen to screen, and asks the feed for what each shows.

The overview and a run's screen are two modes, each with its own stack of screens on top.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual import on
from textual.screen import Screen
from textual.widget import AwaitMount

from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.notices import Notice
from agenttime_tui.tui.base_app import BaseApp, WayBack
from agenttime_tui.tui.list_screens import AgentTableScreen, RunsScreen
from agenttime_tui.tui.overview_screen import OverviewScreen
from agenttime_tui.tui.panel_screen import PanelScreen
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.tui.screens import AgentScreen, CompareScreen, LogScreen, RunScreen, StageScreen


class NavigatingApp(BaseApp, inherit_bindings=False):
    MODES: ClassVar[dict[str, str | Callable[[], Screen[Any]]]] = {
        "overview": OverviewScreen,
        "run": RunScreen,
    }

    def __init__(self, feed: Feed) -> None:
        frame = feed.step()
        self._named = bool(feed.selection.run)  # on the command line: the watch then stays with it
        # Textual reads this as it starts, and so makes only the screen that comes first.
        self.DEFAULT_MODE = "overview" if frame.overview.has_several and not self._named else "run"  # type: ignore[misc]
        super().__init__(frame, feed.theme, no_colour="NO_COLOR" in os.environ)
        self.feed = feed
        self.frozen = False
        self._trail: list[str] = []  # the runs to go back to

    @property
    def in_overview(self) -> bool:
        return self.current_mode == "overview"

    @property
    def root(self) -> Screen[Any]:
        return self.screen_stack[0]

    @property
    def shown(self) -> PanelScreen[Any] | None:
        """None before the first screen, and after the last."""
        return self.screen if self.screen_stack and isinstance(self.screen, PanelScreen) else None

    # Frames

    async def take(self, latest: Frame, notices: Sequence[Notice]) -> None:
        before = self.frame.snapshot
        if self.frozen and before:
            # Only what a screen asks for comes through: calls that it lacks, and the list of runs.
            details = {**latest.details, **self.frame.details}
            self.frame = self.frame._replace(details=details, runs=latest.runs)
        else:
            self.frame = latest
            self._take_selected_from_overview()
            now = self.frame.snapshot
            if before and now and before.run.id != now.run.id and not self.in_overview:
                self._to_root(keep_list=True)
            await self._follow_the_runs(notices)
        self.redraw()

    def _take_selected_from_overview(self) -> None:
        """So that a run opens at once, before the feed has turned to it."""
        wanted, snapshot = self.feed.selection.run, self.frame.snapshot
        if not (snapshot and snapshot.run.id == wanted) and (own := self.frame.overview.of(wanted)):
            self.frame = self.frame._replace(snapshot=own, details={})

    async def _follow_the_runs(self, notices: Sequence[Notice]) -> None:
        """To the overview when there come to be several, or another has news for an absent user; and back."""
        away = self.away_since is not None
        if self._named or not self.shown or (self.feed.is_attended and not away):
            return
        overview, snapshot, at_root = self.frame.overview, self.frame.snapshot, len(self.screen_stack) == 1
        if self.in_overview:
            if at_root and len(overview.entries) < 2 and not self.frame.busy:
                await self._to_run("")
            elif at_root and away and isinstance(self.root, OverviewScreen):
                self.root.let_cursor_go()
        elif overview.has_several:
            news = any(not snapshot or notice.snapshot.run.id != snapshot.run.id for notice in notices)
            if (at_root and not self.feed.selection.run) or (away and news):
                await self._to_overview(None)

    def redraw(self) -> None:
        if screen := self.shown:
            screen.redraw()
            self._ask_for_what_is_shown()

    @on(Panel.Moved)
    @on(PanelScreen.Changed)
    def _ask_for_what_is_shown(self) -> None:
        """Also for the screens below, which are then whole on the way back."""
        screens = [screen for screen in self.screen_stack if isinstance(screen, PanelScreen)]
        selection = self.feed.selection._replace(
            agents=tuple(dict.fromkeys(agent for screen in screens for agent in screen.agents)),
            listing=any(isinstance(screen, RunsScreen) for screen in screens),
            overview=bool(screens) and isinstance(screens[-1], OverviewScreen),
        )
        if screens and isinstance(screens[0], OverviewScreen):
            selection = selection._replace(run=screens[0].chosen, by="stage")
        self.feed.ask(selection)
        self._take_selected_from_overview()

    # From run to run

    @property
    def way_back(self) -> WayBack:
        if len(self.screen_stack) > 1 or (self._trail and not self.in_overview):
            return "back"
        snapshot = self.frame.snapshot
        others = [
            own
            for own in self.frame.overview.entries
            if not snapshot or own.snapshot.run.id != snapshot.run.id
        ]
        return "all runs" if others and not self.in_overview else ""

    async def show_run(self, run_id: str) -> None:
        if self.in_overview:
            await self._to_run(run_id)
            return
        if not self.frame.snapshot or run_id != self.frame.snapshot.run.id:
            self._trail.append(self.feed.selection.run)
            self._turn_to(self.feed.selection._replace(run=run_id))
        self._to_root()

    async def action_go_back(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
        elif self._trail:
            self._turn_to(self.feed.selection._replace(run=self._trail.pop()))
            self.root.refresh_bindings()
        else:
            await self._to_overview(self.frame.snapshot.run.id if self.frame.snapshot else None)

    async def _to_overview(self, cursor: str | None) -> None:
        self._trail.clear()
        await self._switch_to("overview")
        if isinstance(self.root, OverviewScreen):
            self.root.choose(cursor)

    async def _to_run(self, run_id: str) -> None:
        """With no id, the watch chooses."""
        self._ask_for_what_is_shown()
        switching = self._switch_to("run")
        self._turn_to(self.feed.selection._replace(run=run_id, overview=False))
        await switching
        self._to_root()
        self.redraw()

    def _switch_to(self, mode: str) -> AwaitMount:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        return self.switch_mode(mode)

    def _turn_to(self, selection: Selection) -> None:
        """Another run or grouping is another view, which is not frozen."""
        self.frozen = False
        self.feed.ask(selection)
        self._take_selected_from_overview()

    def _to_root(self, keep_list: bool = False) -> None:
        while len(self.screen_stack) > 1 and not (keep_list and isinstance(self.screen, RunsScreen)):
            self.pop_screen()
        if isinstance(self.root, RunScreen):
            self.root.start_over()

    def action_group(self) -> None:
        by = self.feed.selection.by
        self._turn_to(self.feed.selection._replace(by="label" if by == "stage" else "stage"))

    async def go_to_next_alert(self) -> bool:
        """This run's next, and on the overview the next run in trouble. False if there is none."""
        snapshot = self.frame.snapshot
        troubled = [entry.snapshot.run.id for entry in self.frame.overview.entries if entry.is_troubled]
        if isinstance(self.root, OverviewScreen) and troubled:
            chosen = self.root.chosen
            self._to_root()
            self.root.choose(
                troubled[(troubled.index(chosen) + 1) % len(troubled) if chosen in troubled else 0]
            )
        elif isinstance(self.root, RunScreen) and snapshot and snapshot.alerts:
            number = self.root.viewing.alert % len(snapshot.alerts)
            self._to_root()
            self.root.lead_with_alert(number, snapshot.alerts[number].stage)
        elif troubled:
            await self.show_run(troubled[0])
        else:
            return False
        return True

    # A new screen is awaited, so that keys typed ahead find it ready.

    async def action_open(self) -> None:
        if not (screen := self.shown) or not (key := screen.panel.cursor):
            return
        self._ask_for_what_is_shown()
        screen.panel.put_cursor(key)  # it is here on the way back, wherever the run has gone
        if screen.panel.OPENS == "stage":
            await self.push_screen(StageScreen(key))
        elif screen.panel.OPENS == "agent":
            await self.push_screen(AgentScreen(key))
        else:
            await self.show_run(key)

    async def action_log(self) -> None:
        await self.push_screen(LogScreen())

    async def action_agents(self) -> None:
        await self.push_screen(AgentTableScreen())

    async def action_compare(self) -> None:
        listed = self.screen.panel.cursor if isinstance(self.screen, RunsScreen) else None
        await self.push_screen(CompareScreen(listed or ""))

    async def action_runs(self) -> None:
        if isinstance(self.screen, RunsScreen):
            self.pop_screen()
        else:
            await self.push_screen(RunsScreen(self.frame.snapshot.run.id if self.frame.snapshot else ""))
