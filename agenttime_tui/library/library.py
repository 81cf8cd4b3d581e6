"""The logs and the store as one: every command's way to runs and history."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol, TypeVar

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import FACTS, Chunk, rows_in
from agenttime_tui.history.notes import Notes
from agenttime_tui.history.store import Store
from agenttime_tui.history.tables import UNREAD, Head
from agenttime_tui.library import revisions
from agenttime_tui.library.run_reader import RunReader, save_all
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
_RESUMABLE = 3  # the latest sessions with runs are always looked at: an agent may wake after hours of silence
_CLOCK_SLACK_S = 5.0  # file times are coarse
_SWEEP_NOTED_S = 60.0
_UNSAVED_SWEEP_S = 86_400.0  # how far back `status` looks while nothing that it reads can be kept
_SAVE_EVERY_S = 0.5  # each save waits for the disk, so runs are saved many at a time

Progress = Callable[[int, int], None]  # bytes done, bytes in all


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


_R = TypeVar("_R", bound=_HasId)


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
        only_these_logs: bool = False,
    ) -> None:
        """`gap_s` stands in for the settings' gap, for this command alone. `simulated`: the demo's logs.

        With `only_these_logs`, runs from other folders count in baselines but are not listed or chosen.
        One that `stays_open` does not save the summaries that it had to work out again: two of them
        with different settings would undo each other's work for ever.
        """
        self.where, self.settings, self.clock, self.simulated = where, settings, clock, simulated
        self.rules = settings.rules._replace(gap_s=gap_s or settings.gap)
        self.notes = Notes(store)
        self._store, self._progress, self._stays_open = store, progress, stays_open
        self._only_these_logs = only_these_logs
        self._remade: dict[Head, RunSummary | None] = {}
        self._caught_up: dict[RunKind, int] = {}  # the store's generation then

    def close(self) -> None:
        self._store.close()

    # Catching up with the logs.

    def is_due(self, head: Head | None, files: list[LogFile] | None = None) -> bool:
        """Whether a run must be read: it is new, live or outdated, or its files, if given, have changed."""
        if head is None or head.live or head.signature == UNREAD or self._is_outdated(head):
            return True
        return files is not None and head.signature != find.signature(files)

    def _is_outdated(self, head: Head) -> bool:
        """A gap given for one command is no reason to save every run again."""
        has_usual_gap = self.rules.gap_s == self.settings.gap
        return head.revision != revisions.REVISION or (has_usual_gap and head.gap != self.rules.gap_s)

    def catch_up(self, kind: RunKind = "workflow") -> None:
        """Bring the store up to date with the logs of one kind: workflow or session."""
        began = time.time()
        for _ in ("once", "again if the store was replaced on the way"):
            self._store.check(thorough=False)
            self._caught_up[kind] = self.generation
            sources, heads = find.all_sources(self.where, kind), self.heads(kind)
            # Their threads read them from now on.
            if parts := [part for own in sources for part in find.later_files(own) if heads.pop(part, None)]:
                self._store.forget(parts, for_good=False)
            live = self.read_due(sources, heads)
            save_all(live, self.clock(), with_clocks=True)
            if self._caught_up[kind] == self.generation:
                break
        if kind == "workflow":
            self._note_sweep(began)

    def _catch_up_again(self, kind: RunKind) -> bool:
        """If the store has proved damaged since it was caught up, the logs may have what it lost."""
        replaced = self._caught_up.get(kind, self.generation) != self.generation
        if replaced:
            self.catch_up(kind)
        return replaced

    def catch_up_live(self, transcript: str = "") -> list[RunReader]:
        """The live runs, at a cost that hardly grows with history. `transcript` is one worth a look."""
        began, swept = time.time(), self.notes.swept.get(repr(self.where.claude)) or 0.0
        if not self.saving:
            swept = max(swept, began - _UNSAVED_SWEEP_S)
        running = clients(self.where)
        open_ids = {client.session for client in running}
        touches = places.sessions_by_touch(self.where)
        sessions = [places.session_path(transcript)] if transcript else []
        for rank, (touched, session) in enumerate(touches):
            if rank < _RESUMABLE or touched >= swept or os.path.basename(session) in open_ids:
                sessions.append(session)
        sources = find.merged(run for session in dict.fromkeys(sessions) for run in find.runs_in(session))
        heads = {source.id: head for source in sources if (head := self.head(source.id))}
        generation = self.generation
        readers = self.read_due(sources, heads | self.heads("workflow", live_only=True), running)
        news = any(touched >= swept for touched, _ in touches)
        if news and began - swept > _SWEEP_NOTED_S and generation == self.generation:
            self._note_sweep(began)
        return self.listed(readers)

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
        if running is None:
            running = clients(self.where) if due else []
        readers = self._saved_in_turns(self.read_unsaved(source, running) for source in due.values())
        return [reader for reader in readers if reader.head.live]

    def _saved_in_turns(self, readers: Iterable[RunReader]) -> Iterator[RunReader]:
        unsaved, saved_at = [], time.monotonic()
        for reader in readers:
            unsaved.append(reader)
            if time.monotonic() - saved_at > _SAVE_EVERY_S:
                save_all(unsaved, self.clock())
                yield from unsaved
                unsaved, saved_at = [], time.monotonic()
        save_all(unsaved, self.clock())
        yield from unsaved

    def _index(self, new: list[tuple[Source, list[LogFile]]]) -> list[Source]:
        """Read a large backlog in worker processes. Returns the sources that still need a look."""
        sizes = {source.id: sum(file.size for file in files) for source, files in new}
        left, total = {source.id: source for source, _ in new}, sum(sizes.values())
        if total >= _WORKERS_FROM_BYTES and len(new) > 1:
            from agenttime_tui.library.workers import index

            done = 0
            with suppress(OSError):  # what workers could not do is done here
                for updates in index(new, self.rules, self.clock()):
                    for update, saved in zip(updates, self._store.save(updates), strict=True):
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
        reader = self.read_unsaved(source, clients(self.where) if running is None else running)
        reader.save(self.clock())
        return reader

    def read_unsaved(self, source: Source, running: list[ClientProcess]) -> RunReader:
        reader, now = self.reader(source), self.clock()
        reader.read(now)
        reader.see_clients(running, now)
        return reader

    def open(self, run_id: str) -> RunReader:
        """One that the store holds, read to its end and saved."""
        head = self.head(run_id)
        source = Source(run_id, head.kind if head else "workflow", ())
        reader = self.read(source)
        return self.read(source) if self._catch_up_again(source.kind) else reader

    def stored(self, run_id: str, kind: RunKind = "workflow") -> RunReader:
        """As the store has it, with no look at the logs."""
        source = Source(run_id, kind, ())
        reader = self.reader(source)
        return self.reader(source) if self._catch_up_again(kind) else reader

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
        return rows_in(chunk for chunk in self.chunks(run_id, agent) if chunk.agent != FACTS)

    def facts(self, run_id: str) -> list[Fact]:
        """Those that are stored."""
        return [unpack_fact(row) for row in rows_in(self.chunks(run_id, FACTS)).get(FACTS, ())]

    def chunks(self, run_id: str, agent: str | None = None) -> list[Chunk]:
        return self._store.chunks(run_id, agent)

    # History.

    def head(self, run_id: str) -> Head | None:
        return self._store.head(run_id)

    def heads(self, kind: RunKind, live_only: bool = False) -> dict[str, Head]:
        return self._store.heads(kind, live_only)

    def incomplete(self, kind: RunKind) -> list[Head]:
        return self._store.incomplete(kind)

    def summaries(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Those to list or choose from, the latest first."""
        if self._only_these_logs and latest >= 0:
            return self.listed(self.history(kind))[:latest]
        return self.listed(self.history(kind, latest))

    def listed(self, runs: Sequence[_R]) -> list[_R]:
        """Those of the runs or sessions that belong to the logs that the user asked for."""
        if not (self._only_these_logs and runs):
            return list(runs)
        own = self._store.ids_under(places.log_folders(self.where))
        return [run for run in runs if run.id in own]

    def history(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Everything in the store, the latest first."""
        rows = self._store.summaries(kind, latest, revisions.REVISION, self.rules.gap_s)
        if self._catch_up_again(kind):
            rows = self._store.summaries(kind, latest, revisions.REVISION, self.rules.gap_s)
        heads = [row for row in rows if isinstance(row, Head) and row not in self._remade]
        for _ in self._saved_in_turns(self._remake(heads)):
            pass
        summaries = (self._remade[row] if isinstance(row, Head) else row for row in rows)
        return [summary for summary in summaries if summary]

    def _remake(self, heads: list[Head]) -> Iterator[RunReader]:
        """Another process's --gap, or an older release, must not colour baselines. Gives those to save."""
        for head in heads:
            reader = self.stored(head.id, head.kind)
            run = reader.snapshot(self.clock())
            self._remade[head] = summary_of(run) if run else None
            if self._is_outdated(head) and not self._stays_open:
                yield reader

    def past(self, runs: list[RunSummary] | None = None) -> list[RunSummary]:
        """The workflow runs that baselines may rest on: the whole ones that the user does not leave out."""
        marked = [run_id for run_id, out in self.notes.left_out.all().items() if out]
        left_out = (*self.settings.leave_out, *marked)
        if runs is None:
            runs = self.history()
        incomplete = {head.id for head in self.incomplete("workflow")}
        return [run for run in runs if not (run.id.startswith(left_out) or run.id in incomplete)]

    def history_mark(self, kind: RunKind) -> object:
        """Changes whenever the finished runs do, and is cheap to ask while nothing has."""
        return self._store.history_mark(kind)

    def forgotten(self) -> set[str]:
        return self._store.forgotten()

    def forget(self, run_ids: Sequence[str]) -> None:
        self._store.forget(run_ids)

    def unforget(self, run_ids: Sequence[str]) -> None:
        self._store.unforget(run_ids)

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
        self._store.check(thorough=True)

    def compact_store(self) -> None:
        self._store.compact()

    def old_stores(self) -> list[str]:
        """The files that a damaged store left behind."""
        folder, name = os.path.split(self._store.path)
        return sorted(os.path.join(folder, own) for own in find.names(folder) if own.startswith(f"{name}."))

    def notices(self) -> list[str]:
        """What the user must be told of the store."""
        return self._store.notices()

    @property
    def looked_in(self) -> str:
        return ", ".join(clean(folder, 1000) for folder in places.claude_folders(self.where))
