"""The watch loop: file events wake it, and a look every second is the truth."""

import time
from collections.abc import Sequence
from operator import is_

from agenttime_tui.alerts.overview import Overview, overview_of
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import preferred
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs import places
from agenttime_tui.logs.file_events import FileEvents
from agenttime_tui.monitor.ended_runs import EndedRuns, newly_ended
from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.live_runs import LiveRuns
from agenttime_tui.monitor.notices import AlertCommand, Notice, Notifier
from agenttime_tui.monitor.planner import Planner
from agenttime_tui.monitor.presence import presence_at_opening
from agenttime_tui.monitor.usage import UsageMeter
from agenttime_tui.text import counted
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.run_summary import RunSummary, summary_of

_SETTLING_S = 30.0  # the last lines of a run can reach the disk after its record
_SLEPT_S = 90.0  # after the machine slept this long, its agents get as long to stir before a stall rings
_HISTORY_S = 1.0  # between reloads of a history that keeps changing
_QUIET_S = 6.0  # between snapshots of a run that writes nothing
_UNATTENDED_S = 3.0  # the same on its own screen, while nobody is at the keys


class Watch(Feed):
    def __init__(
        self, library: Library, selection: Selection, period_s: float = 1.0, sessions: bool = True
    ) -> None:
        """With `sessions`, the latest plain session is shown for as long as there is no workflow run."""
        self._latest: dict[str, tuple[object, Snapshot | None]] = {}  # each with what it was made from
        super().__init__(library, selection)
        self._period_s, self._shows_sessions = period_s, sessions
        self._live_runs = LiveRuns(library)
        self._notifier = Notifier()
        self._usage = UsageMeter(library, "watch")
        self._file_events = FileEvents(self.wake.set)
        self._planner = Planner(library, self.wake.set)
        self._ended_runs = EndedRuns(library, self._snapshot_of, self._planner.is_behind)
        self.command = AlertCommand("")
        self._now = self._opened_at = library.clock()
        if not library.simulated:
            self.presence = presence_at_opening(library.notes.presence.get(), self._now)
        self._shown = ""
        self._looked = -1  # the number of the period in which it last did
        self._steps = 0
        self._settled = False  # until every run has been seen, the first live one found may be the wrong one
        self._excused_until = 0.0
        self._followed: set[str] = set()  # the runs whose end the user is told of
        self._history_mark = library.history_mark("workflow")
        self._history_at = 0.0
        self._sessions: tuple[object, dict[str, RunSummary]] = (None, {})
        self._overview: tuple[Sequence[Snapshot], Overview] = [], Overview()
        self._frame: tuple[Sequence[object], Frame] | None = None

    @property
    def _busy(self) -> bool:
        return self._live_runs.busy or self._ended_runs.busy

    def pause_s(self) -> float:
        """To just past the next full second, so that the clocks on the screen tick evenly."""
        if self._busy or self._steps == 1:
            return 0.002
        return self._period_s - time.time() % self._period_s + 0.002

    def step(self) -> Frame:
        selection, first = self.selection, not self._steps
        self._steps += 1
        self._read(first, selection)
        live, notices = self._assess_live(selection)
        missed_since = self.presence.missed_since(self._now) if self.presence else None
        summaries = [
            run for run in newly_ended(self.runs.values(), self._now, missed_since) if run.id not in live
        ]
        ended = [
            self._usage.applied(own) for own in self._ended_runs.snapshots(summaries) if not own.run.live
        ]
        notices += self._unseen_ends(ended)
        overview = self._overview_of([*live.values(), *ended], missed_since)
        self._shown = selection.run or self._choose(live)
        self._settled = self._settled or not (first or self._live_runs.runs_to_read)
        if not first:  # the first frame does not wait for the watcher
            self._file_events.watch(self._folders(live))
        self._tidy()
        reader = self._live_runs.keep(self._shown) if self._shown else None
        shown = reader and self._snapshot_of(reader, ticks=not selection.overview)
        shown = shown and self._usage.applied(shown)
        parts = overview, shown, self.runs, selection
        if self._frame and not notices and self._still_holds(*self._frame, parts):
            return self._frame[1]
        frame = self._frame_of(selection, live, overview, notices)
        if reader and shown:
            frame = self._with_shown(frame, reader, shown, selection, first)
        self._frame = None if first else (parts, frame)
        return frame

    def _still_holds(self, made_from: Sequence[object], frame: Frame, parts: Sequence[object]) -> bool:
        """A screen does not draw the same frame again."""
        passing = self._busy or frame.busy or frame.planning or frame.notices
        return not passing and all(map(is_, made_from, parts)) and frame.warnings == self._warnings()

    def _warnings(self) -> tuple[str, ...]:
        return (*self._library.notices(), *filter(None, [self.command.problem]))

    def finish(self) -> None:
        self._file_events.stop()
        self._live_runs.save(self._library.clock())

    def reload_history(self) -> None:
        super().reload_history()
        self._latest.clear()

    def _read(self, first: bool, selection: Selection) -> None:
        before, self._now = self._now, self._library.clock()
        if not first and self._now - before > _SLEPT_S:
            self._excused_until = self._now + _SLEPT_S
        if (period := int(time.time() / self._period_s)) != self._looked:
            self._looked = period
            self._live_runs.look(self._now)
        else:
            self._live_runs.glance(self._now, self._shown)
        if not (first and selection.run):
            self._live_runs.read_backlog(self._now, until_live=first)
        self._notice_history()
        self._planner.collect()

    def _snapshot_of(self, reader: RunReader, ticks: bool = False) -> Snapshot | None:
        """Unless its clocks tick on the screen, the last one serves for a while if nothing was written."""
        plans = self._planner.plans_of(reader)
        moment = self._now // _QUIET_S
        if ticks:
            moment = self._now if self.is_attended else self._now // _UNATTENDED_S
        made_from = reader.mark, plans and id(plans), moment
        if reader.id not in self._latest or self._latest[reader.id][0] != made_from:
            run = reader.snapshot(self._now)
            self._latest[reader.id] = made_from, run and self.maker.snapshot(reader, run, plans)
        return self._latest[reader.id][1]

    def _assess_live(self, selection: Selection) -> tuple[dict[str, Snapshot], list[Notice]]:
        live, notices = {}, []
        shown = selection.run or self._shown
        readers, on_screen = list(self._live_runs.readers.values()), "" if selection.overview else shown
        snapshots = [self._snapshot_of(reader, ticks=reader.id == on_screen) for reader in readers]
        self._usage.update(snapshots, self._now, reading_history=self._live_runs.busy)
        for reader, plain in zip(readers, snapshots, strict=True):
            has_screen, snapshot = reader.id == on_screen, plain and self._usage.applied(plain)
            if snapshot and (snapshot.run.live or reader.head.live or self._notifier.follows(reader.id)):
                news = self._news(snapshot)
                # Someone at work in a plain session needs no bell about it, unless they asked to watch it.
                if reader.kind == "workflow" or (has_screen and reader.id == selection.run):
                    notices += news
                if snapshot.run.live:
                    live[reader.id] = snapshot
                    self._followed.add(reader.id)
                if snapshot.run.live != reader.head.live:
                    reader.save(self._now)
                    self.reload_history()
            elif reader.id != shown and not self._may_still_write(reader, snapshot):
                self._live_runs.drop(reader, self._now)
        return live, notices

    def _may_still_write(self, reader: RunReader, snapshot: Snapshot | None) -> bool:
        if snapshot:
            return self._now - snapshot.run.last_line < _SETTLING_S
        return self._live_runs.is_starting(reader)

    def _news(self, snapshot: Snapshot) -> list[Notice]:
        if self._now < self._excused_until and snapshot.run.state == "stalled":
            return []
        silenced = self._library.settings.silence
        return [notice for notice in self._notifier.notices(snapshot) if notice.alert.kind not in silenced]

    def _unseen_ends(self, ended: Sequence[Snapshot]) -> list[Notice]:
        """A run can start and fail between two looks, or while the machine sleeps."""
        notices = []
        for snapshot in ended:
            if snapshot.run.end > self._opened_at and snapshot.run.id not in self._followed:
                self._followed.add(snapshot.run.id)
                self._notifier.follow(snapshot.run.id)
                notices += self._news(snapshot)
        return notices

    def _overview_of(self, snapshots: Sequence[Snapshot], missed_since: float | None) -> Overview:
        """The same one for as long as nothing has changed, so that it need not be drawn again."""
        before, overview = self._overview
        unchanged = len(before) == len(snapshots) and all(map(is_, before, snapshots))
        in_time = overview.now // _QUIET_S == self._now // _QUIET_S and overview.missed_since == missed_since
        if not (unchanged and in_time):
            self._overview = snapshots, overview_of(snapshots, self._now, missed_since)
        return self._overview[1]

    def _tidy(self) -> None:
        in_use = {*self._live_runs.readers, *self._ended_runs.ids}
        for run_id in self._latest.keys() - in_use:
            del self._latest[run_id]
        if not self._busy and not self._library.simulated:
            finished = (run.id for run in self.runs.values() if run.state in OVER)
            self._planner.use_spare_time(finished, in_use)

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

    def _frame_of(
        self, selection: Selection, live: dict[str, Snapshot], overview: Overview, notices: Sequence[Notice]
    ) -> Frame:
        runs, to_read = self.runs, self._live_runs.runs_to_read
        if selection.listing:
            runs = runs | self._session_summaries()
            runs |= {run_id: summary_of(own.run) for run_id, own in live.items()}
        return Frame(
            snapshot=None,
            runs=runs,
            live=live,
            details={},
            left_out=self.left_out,
            busy=self._busy,
            status=f"reading history, {counted(to_read, 'run')} to go" if to_read else "",
            notices=tuple(notices),
            overview=overview,
            warnings=self._warnings(),
        )

    def _with_shown(
        self, frame: Frame, reader: RunReader, snapshot: Snapshot, selection: Selection, first: bool
    ) -> Frame:
        if not first:  # neither is needed at first sight, and each can take a moment
            snapshot, plans = self.launches.explain(snapshot), self._planner.plans_of(reader)
            snapshot = self.maker.explained(snapshot, plans, with_record=not self._live_runs.runs_to_read)
        run = snapshot.run
        by_label = reader.snapshot(run.now, selection.by) if selection.by != "stage" else None
        return frame._replace(
            snapshot=snapshot._replace(warnings=frame.warnings + snapshot.warnings).grouped(by_label),
            details=self.details(run, selection.agents, reader.call_log, reader.transcript),
            planning=self._planner.is_behind(reader),
        )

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
