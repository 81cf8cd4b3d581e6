"""The watch loop: file events wake it, and a look every second is the truth."""

import time

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import preferred
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs import places
from agenttime_tui.logs.file_events import FileEvents
from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.live_runs import LiveRuns
from agenttime_tui.monitor.notices import AlertCommand, Notice, Notifier
from agenttime_tui.monitor.planner import Planner
from agenttime_tui.text import counted
from agenttime_tui.timing.model import OVER, Run
from agenttime_tui.timing.run_summary import RunSummary, summary_of

_SETTLING_S = 30.0  # the last lines of a run can reach the disk after its record
_SLEPT_S = 90.0  # after the machine slept this long, its agents get as long to stir before a stall rings
_HISTORY_S = 1.0  # between reloads of a history that keeps changing


class Watch(Feed):
    def __init__(
        self, library: Library, selection: Selection, period_s: float = 1.0, sessions: bool = True
    ) -> None:
        """With `sessions`, the latest plain session is shown for as long as there is no workflow run."""
        super().__init__(library, selection)
        self._period_s, self._shows_sessions = period_s, sessions
        self._live_runs, self._notifier, self._file_events = (
            LiveRuns(library),
            Notifier(),
            FileEvents(self.wake.set),
        )
        self._planner = Planner(library, self.wake.set)
        self.command = AlertCommand("")
        self._shown = ""
        self._looked = -1  # the number of the period in which it last did
        self._steps = 0
        self._settled = False  # until every run has been seen, the first live one found may be the wrong one
        self._stepped_at = self._excused_until = 0.0
        self._history_mark = library.history_mark("workflow")
        self._history_at = 0.0
        self._sessions: tuple[object, dict[str, RunSummary]] = (None, {})

    def pause_s(self) -> float:
        """To just past the next full second, so that the clocks on the screen tick evenly."""
        return (
            0.002
            if self._live_runs.busy or self._steps == 1
            else self._period_s - time.time() % self._period_s + 0.002
        )

    def step(self) -> Frame:
        selection, live_runs, now = self.selection, self._live_runs, self._library.clock()
        first, self._steps = not self._steps, self._steps + 1
        if not first and now - self._stepped_at > _SLEPT_S:
            self._excused_until = now + _SLEPT_S
        self._stepped_at = now
        if (period := int(time.time() / self._period_s)) != self._looked:
            self._looked = period
            live_runs.look(now)
        else:
            live_runs.glance(now, self._shown)
        if not (first and selection.run):
            live_runs.read_backlog(now, until_live=first)
        self._notice_history()
        self._planner.collect()
        live, notices = self._assess_live(now, selection.run or self._shown)
        self._shown = selection.run or self._choose(live)
        self._settled = self._settled or not (first or live_runs.runs_to_read)
        reader = live_runs.keep(self._shown) if self._shown else None
        run = live[self._shown].run if self._shown in live else reader and reader.snapshot(now)
        snapshot = self._in_full(reader, run, live, selection, first) if reader and run else None
        if not first:  # the first frame does not wait for the watcher
            self._file_events.watch(self._folders(live))
        if not live_runs.busy and not self._library.simulated:
            finished = (run.id for run in self.runs.values() if run.state in OVER)
            self._planner.use_spare_time(finished, live_runs.readers)
        runs = self.runs | self._session_summaries() if selection.listing else self.runs
        return Frame(
            snapshot=snapshot,
            runs=runs | {run_id: summary_of(own.run) for run_id, own in live.items()}
            if selection.listing
            else runs,
            live=live,
            details=self.details(run, selection.agents, reader.call_log, reader.transcript)
            if reader and run
            else {},
            left_out=self.left_out,
            busy=live_runs.busy,
            planning=bool(reader and run and self._planner.is_behind(reader)),
            status=f"reading history, {counted(live_runs.runs_to_read, 'run')} to go"
            * bool(live_runs.runs_to_read),
            notices=tuple(notices),
        )

    def finish(self) -> None:
        self._file_events.stop()
        self._live_runs.save(self._library.clock())

    def _assess_live(self, now: float, shown: str) -> tuple[dict[str, Snapshot], list[Notice]]:
        live, notices = {}, []
        for reader in list(self._live_runs.readers.values()):
            run = reader.snapshot(now)
            if run and (run.live or reader.head.live or self._notifier.follows(run.id)):
                snapshot = self.maker.snapshot(reader, run, self._planner.plans_of(reader))
                # Someone at work in a plain session needs no bell about it, unless they asked to watch it.
                news = (
                    []
                    if now < self._excused_until and run.state == "stalled"
                    else self._notifier.notices(snapshot)
                )
                news = [own for own in news if own.alert.kind not in self._library.settings.silence]
                notices += news if run.kind == "workflow" or run.id == self.selection.run else []
                if run.live:
                    live[run.id] = snapshot
                if run.live != reader.head.live:
                    reader.save(now)
                    self.reload_history()
            elif reader.id != shown and not (
                now - run.last_line < _SETTLING_S if run else self._live_runs.is_starting(reader)
            ):
                self._live_runs.drop(reader, now)
        return live, notices

    def _choose(self, live: dict[str, Snapshot]) -> str:
        """Stay with a live run; else the live run, this project's first; else the latest."""
        workflows = [snapshot.run for snapshot in live.values() if snapshot.run.kind == "workflow"]
        if self._settled and any(run.id == self._shown for run in workflows):
            return self._shown
        if workflows:
            return preferred(workflows)
        if self.runs:
            return next(iter(self.runs))
        if not self._shows_sessions or self._live_runs.runs_to_read:
            return ""
        if self._shown in live:
            return self._shown
        return preferred(
            [snapshot.run for snapshot in live.values()] or self._library.summaries("session", 1)
        )

    def _in_full(
        self, reader: RunReader, run: Run, live: dict[str, Snapshot], selection: Selection, first: bool
    ) -> Snapshot:
        plans = self._planner.plans_of(reader)
        snapshot = live.get(run.id) or self.maker.snapshot(reader, run, plans)
        if not first:  # neither is needed at first sight, and each can take a moment
            snapshot = self.launches.explain(snapshot)
            snapshot = self.maker.explained(snapshot, plans, with_record=not self._live_runs.runs_to_read)
        snapshot = snapshot._replace(
            warnings=(
                *self._library.notices(),
                *filter(None, [self.command.problem]),
                *snapshot.warnings,
            )
        )
        return snapshot.grouped(reader.snapshot(run.now, selection.by) if selection.by != "stage" else None)

    def _notice_history(self) -> None:
        waits = (
            self._live_runs.runs_to_read and self.runs and time.monotonic() - self._history_at < _HISTORY_S
        )
        if not waits and (mark := self._library.history_mark("workflow")) != self._history_mark:
            self._history_mark, self._history_at = mark, time.monotonic()
            self.reload_history()

    def _session_summaries(self) -> dict[str, RunSummary]:
        if (mark := self._library.history_mark("session")) != self._sessions[0] and (
            not self._live_runs.busy or not self._sessions[0]
        ):
            self._sessions = mark, {run.id: run for run in self._library.summaries("session")}
        return self._sessions[1]

    def _folders(self, live: dict[str, Snapshot]) -> list[str]:
        folders = []
        for reader in self._live_runs.readers.values():
            if reader.id in live and (reader.kind == "workflow" or reader.id == self._shown):
                folders += reader.watched_folders
        return folders + places.client_folders(self._library.where) if folders else []
