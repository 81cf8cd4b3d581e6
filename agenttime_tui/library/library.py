"""The logs and the store as one: every command's way to runs and history."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from agenttime_tui.errors import Problem
from agenttime_tui.history import chunks
from agenttime_tui.history.notes import Notes
from agenttime_tui.history.store import Head, Store
from agenttime_tui.library.run_reader import REVISION, RunReader
from agenttime_tui.logs import find, places
from agenttime_tui.logs.clients import ClientProcess, clients
from agenttime_tui.logs.find import LogFile, Roots, Source
from agenttime_tui.project.settings import Settings
from agenttime_tui.text import clean
from agenttime_tui.timing.events import Event
from agenttime_tui.timing.facts import Fact, unpack_fact
from agenttime_tui.timing.model import Run, RunKind
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import RunSummary, summary_of

QUICK_HISTORY = 200  # past runs for `status` and the hook, so that their time does not grow with history
_WORKERS_FROM_BYTES = 40 << 20  # below this, starting them costs more than they save
_RESUMABLE = 3  # the latest sessions with runs are always looked at: a resume makes no new folder
_CLOCK_SLACK_S = 5.0  # file times are coarse
_SWEEP_NOTED_S = 60.0

Progress = Callable[[int, int], None]  # bytes done, bytes in all


class Library:
    def __init__(
        self,
        where: Roots,
        store: Store,
        settings: Settings,
        clock: Callable[[], float] = time.time,
        *,
        gap_s: float | None = None,
        progress: Progress | None = None,
        simulated: bool = False,
        stays_open: bool = False,
    ) -> None:
        """`gap_s` stands in for the settings' gap, for this command alone. `simulated`: the demo's logs.

        One that `stays_open` does not save the summaries that it had to work out again: two of them
        with different settings would undo each other's work for ever.
        """
        self.where, self.settings, self.clock, self.simulated = where, settings, clock, simulated
        self.rules = settings.rules._replace(gap_s=gap_s or settings.gap)
        self.notes = Notes(store)
        self._store, self._progress, self._stays_open = store, progress, stays_open
        self._remade: dict[Head, RunSummary | None] = {}
        self._caught_up: dict[RunKind, int] = {}  # the store's generation then

    def close(self) -> None:
        self._store.close()

    # Catching up with the logs.

    def is_due(self, head: Head | None, files: list[LogFile] | None = None) -> bool:
        """Whether a run must be read: it is new, live or outdated, or its files, if given, have changed."""
        if head is None or head.live or self._is_outdated(head):
            return True
        return files is not None and head.signature != find.signature(files)

    def _is_outdated(self, head: Head) -> bool:
        """A gap given for one command is no reason to save every run again."""
        has_usual_gap = self.rules.gap_s == self.settings.gap
        return head.revision != REVISION or (has_usual_gap and head.gap != self.rules.gap_s)

    def catch_up(self, kind: RunKind = "workflow") -> None:
        """Bring the store up to date with the logs of one kind: workflow or session."""
        began = time.time()
        for _ in ("once", "again if the store was replaced on the way"):
            self._caught_up[kind] = self.generation
            self.read_due(find.all_sources(self.where, kind), self.heads(kind))
            if self._caught_up[kind] == self.generation:
                break
        if kind == "workflow":
            self._note_sweep(began)

    def catch_up_live(self, transcript: str = "") -> list[RunReader]:
        """The live runs, at a cost that hardly grows with history. `transcript` is one worth a look."""
        began, swept = time.time(), self.notes.swept.get(repr(self.where.claude)) or 0.0
        running = clients(self.where)
        open_ids = {client.session for client in running}
        launches = [(find.launched_at(session), session) for session in places.session_folders(self.where)]
        sessions = [places.session_path(transcript)] if transcript else []
        for rank, (launched, session) in enumerate(sorted(launches, reverse=True)):
            if rank < _RESUMABLE or launched >= swept or os.path.basename(session) in open_ids:
                sessions.append(session)
        sources = find.merged(run for session in dict.fromkeys(sessions) for run in find.runs_in(session))
        heads = {source.id: head for source in sources if (head := self.head(source.id))}
        readers = self.read_due(sources, heads | self.heads("workflow", live_only=True), running)
        if any(source.id not in heads for source in sources) or began - swept > _SWEEP_NOTED_S:
            self._note_sweep(began)
        return readers

    def _note_sweep(self, began: float) -> None:
        self.notes.swept.set(began - _CLOCK_SLACK_S, repr(self.where.claude))

    def read_due(
        self,
        sources: Iterable[Source],
        heads: dict[str, Head] | None = None,
        running: list[ClientProcess] | None = None,
    ) -> list[RunReader]:
        """Read those of the sources and the stored runs that are due, and return the live ones."""
        heads, forgotten = heads or {}, self.forgotten()
        due = {head.id: Source(head.id, head.kind, ()) for head in heads.values() if self.is_due(head)}
        new = []
        for source in sources:
            if source.id in forgotten:
                continue
            head, files = heads.get(source.id), find.files_of(source.kind, source.origins)
            if head and self.is_due(head, files):
                due[source.id] = source
            elif files and not head:
                new.append((source, files))
        due.update((source.id, source) for source in self._index(new))
        if due and running is None:
            running = clients(self.where)
        readers = (self.read(source, running) for source in due.values())
        return [reader for reader in readers if reader.head.live]

    def _index(self, new: list[tuple[Source, list[LogFile]]]) -> list[Source]:
        """Read a large backlog in worker processes. Returns the sources that still need a look."""
        sizes = {source.id: sum(file.size for file in files) for source, files in new}
        left, total = {source.id: source for source, _ in new}, sum(sizes.values())
        if total >= _WORKERS_FROM_BYTES and len(new) > 1:
            from agenttime_tui.library.workers import index

            done = 0
            with suppress(OSError):  # what workers could not do is done here
                for updates in index(new, self.rules, self.clock()):
                    for update, saved in zip(updates, self._store.save_all(updates), strict=True):
                        if saved and not update.head.live:
                            del left[update.head.id]
                        done += sizes[update.head.id]
                    if self._progress:
                        self._progress(done, total)
        return list(left.values())

    # One run or session.

    def reader(self, source: Source) -> RunReader:
        """As the store has it. Nothing is read or saved until the caller asks."""
        return RunReader(source, self.rules, self._store)

    def read(self, source: Source, running: list[ClientProcess] | None = None) -> RunReader:
        """Read to its end and saved."""
        reader, now = self.reader(source), self.clock()
        reader.read(now)
        reader.see_clients(clients(self.where) if running is None else running, now)
        reader.save(now)
        return reader

    def open(self, run_id: str) -> RunReader:
        """One that the store holds, read to its end and saved."""
        head = self.head(run_id)
        return self.read(Source(run_id, head.kind if head else "workflow", ()))

    def stored(self, run_id: str, kind: RunKind = "workflow") -> RunReader:
        """As the store has it, with no look at the logs."""
        return self.reader(Source(run_id, kind, ()))

    def run(self, run_id: str) -> Run:
        reader = self.open(run_id)
        return self.started(reader, reader.snapshot(self.clock()))

    def started(self, reader: RunReader, run: Run | None) -> Run:
        if run:
            return run
        if reader.engine.states or reader.engine.facts.rows:
            raise Problem(f"No agent of {reader.id} had begun by then.")
        unread = ", ".join(f"{times} {reason}" for reason, times in reader.skipped.items())
        raise Problem(f"No agent of {reader.id} has written yet{f' (skipped: {unread})' if unread else ''}.")

    def recording(self, run_id: str) -> Recording:
        return self.open(run_id).recording()

    def events(self, run_id: str, agent: str | None = None) -> dict[str, list[Event]]:
        """Those that are stored, of one agent or of all, in the order of their saving."""
        rows = self._store.rows(run_id, agent)
        rows.pop(chunks.FACTS, None)
        return rows

    def facts(self, run_id: str) -> list[Fact]:
        """Those that are stored."""
        return [unpack_fact(row) for row in self._store.rows(run_id, chunks.FACTS).get(chunks.FACTS, ())]

    # History.

    def head(self, run_id: str) -> Head | None:
        return self._store.head(run_id)

    def heads(self, kind: RunKind, live_only: bool = False) -> dict[str, Head]:
        return self._store.heads(kind, live_only)

    def summaries(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Everything in the store, the latest first."""
        rows = self._store.summaries(kind, latest, REVISION, self.rules.gap_s)
        if self._caught_up.get(kind, self.generation) != self.generation:
            self.catch_up(kind)  # the store has just proved damaged
            rows = self._store.summaries(kind, latest, REVISION, self.rules.gap_s)
        summaries = (self._remake(row) if isinstance(row, Head) else row for row in rows)
        return [summary for summary in summaries if summary]

    def _remake(self, head: Head) -> RunSummary | None:
        """Another process's --gap, or an older release, must not colour this one's baselines."""
        if head not in self._remade:
            reader = self.stored(head.id, head.kind)
            run = reader.snapshot(self.clock())
            self._remade[head] = summary_of(run) if run else None
            if self._is_outdated(head) and not self._stays_open:
                reader.save(self.clock())
        return self._remade[head]

    def past(self, runs: list[RunSummary] | None = None) -> list[RunSummary]:
        """The workflow runs that baselines may rest on: all but those that the user leaves out."""
        marked = [run_id for run_id, out in self.notes.left_out.all().items() if out]
        left_out = (*self.settings.leave_out, *marked)
        if runs is None:
            runs = self.summaries()
        return [run for run in runs if not run.id.startswith(left_out)]

    def history_mark(self, kind: RunKind) -> object:
        """Changes whenever the finished runs do, and is cheap to ask while nothing has."""
        return self._store.history_mark(kind)

    def forgotten(self) -> set[str]:
        return self._store.forgotten()

    def forget(self, run_id: str) -> None:
        self._store.forget(run_id)

    def unforget(self, run_id: str) -> None:
        self._store.unforget(run_id)

    # The store itself.

    @property
    def store_path(self) -> str:
        return self._store.path

    @property
    def data_folder(self) -> str:
        return os.path.dirname(self._store.path)

    @property
    def saving(self) -> bool:
        return not self._store.not_saving

    @property
    def generation(self) -> int:
        """Changes when another database takes the store's place, so that all must be looked at again."""
        return self._store.generation

    def keep_store_open(self) -> None:
        """For a command that stays open: take up a store that was replaced, or can be written again."""
        self._store.keep_open()

    def check_store(self) -> None:
        self._store.check()

    def notices(self) -> list[str]:
        """What the user must be told of the store."""
        return self._store.notices()

    @property
    def looked_in(self) -> str:
        return ", ".join(clean(folder, 1000) for folder in places.claude_folders(self.where))
