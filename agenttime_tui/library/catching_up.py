"""Brings the store up to date with the logs: which runs are due, and reading them."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from agenttime_tui.history.notes import Notes
from agenttime_tui.history.store import Store
from agenttime_tui.history.tables import UNREAD, Head
from agenttime_tui.library import revisions
from agenttime_tui.library.run_reader import RunReader, save_all
from agenttime_tui.library.run_rows import RunCopy
from agenttime_tui.logs import find, places
from agenttime_tui.logs.clients import ClientProcess, clients
from agenttime_tui.logs.find import LogFile, Roots, Source
from agenttime_tui.timing.model import Rules, RunKind

_LARGE_BYTES = 40 << 20  # less is read too quickly to be worth workers or a progress bar
_QUICK_BYTES = 8 << 20  # `status` reads this many again itself
_RUN_BYTES = 200_000  # any run, even with no logs, takes about as long as reading this many
_LATEST_SESSIONS = 3  # always looked at, as an agent may wake after hours of silence
_CLOCK_SLACK_S = 5.0  # file times are coarse
_SWEEP_NOTED_S = 60.0
_UNSAVED_SWEEP_S = 86_400.0  # how far back `status` looks while nothing that it reads can be kept
_SAVE_EVERY_S = 0.25  # each save waits for the disk, so runs are saved many at a time

_T = TypeVar("_T")
Progress = Callable[[int, int], None]  # bytes done, bytes in all


class CatchingUp:
    def __init__(
        self,
        where: Roots,
        store: Store,
        rules: Rules,
        has_usual_gap: bool,
        clock: Callable[[], float],
        progress: Progress | None,
    ) -> None:
        self._where, self._store, self._rules, self._clock = where, store, rules, clock
        self._has_usual_gap, self._progress = has_usual_gap, progress
        self._swept, self._sweep_key = Notes(store).swept, repr(where.claude)
        self._caught_up: dict[RunKind, int] = {}  # the store's generation then
        self.is_behind = False  # outdated runs were left for another process

    def is_due(self, head: Head | None, files: list[LogFile] | None = None) -> bool:
        """Whether a run must be read: it is new, live or outdated, or its files, if given, have changed."""
        if head is None or head.live or head.signature == UNREAD or self.is_outdated(head):
            return True
        return files is not None and head.signature != find.signature(files)

    def is_outdated(self, head: Head) -> bool:
        """A gap given for one command is no reason to save every run again."""
        return head.revision != revisions.REVISION or (self._has_usual_gap and head.gap != self._rules.gap_s)

    def must_read_again(self, head: Head) -> bool:
        """Whether it has ended, and all its logs are to be read once more, as after an upgrade."""
        return not head.live and (head.signature == UNREAD or self.is_outdated(head))

    def with_all(self, kind: RunKind) -> None:
        began = time.time()
        for _ in ("once", "again if the store was replaced on the way"):
            self._store.check(thorough=False)
            self._caught_up[kind] = self._store.generation
            sources = find.all_sources(self._where, kind)
            self.drop_later_files(sources)
            live = self.read_due(sources, self._store.heads(kind))
            save_all(live, self._clock(), with_clocks=True)
            if self._caught_up[kind] == self._store.generation:
                break
        if kind == "workflow":
            self._swept.set(began - _CLOCK_SLACK_S, self._sweep_key)

    def with_sessions_since(self, where: Roots, since: float) -> None:
        """Only those that have been written to since then."""
        sources = [
            source
            for source in find.all_sources(where, "session")
            if any(find.touched_at(origin.folder) >= since for origin in source.origins)
        ]
        heads = self._store.heads("session")
        self.read_due(sources, {source.id: heads[source.id] for source in sources if source.id in heads})

    def again_if_replaced(self, kind: RunKind) -> bool:
        """If the store has proved damaged since it was caught up, the logs may have what it lost."""
        replaced = self._caught_up.get(kind, self._store.generation) != self._store.generation
        if replaced:
            self.with_all(kind)
        return replaced

    def with_live_runs(self, transcript: str) -> list[RunReader]:
        """Reads only the sessions that were touched since the last sweep, or that a client has open."""
        began, generation = time.time(), self._store.generation
        swept, running = self._swept_until(began), clients(self._where)
        open_names = tuple(os.sep + client.session for client in running)
        touches = places.sessions_by_touch(self._where)
        sessions = [places.session_path(transcript)] if transcript else []
        for rank, (touched, session) in enumerate(touches):
            if rank < _LATEST_SESSIONS or touched >= swept or session.endswith(open_names):
                sessions.append(session)
        sources = find.merged(run for session in dict.fromkeys(sessions) for run in find.runs_in(session))
        heads = {source.id: head for source in sources if (head := self._store.head(source.id))}
        if put_off := self._too_long_to_read_again(sources, heads):
            self.is_behind = True
            sources = [source for source in sources if source.id not in put_off]
            heads = {run_id: head for run_id, head in heads.items() if run_id not in put_off}
        due = self._due(sources, heads | self._store.heads("workflow", live_only=True))
        read = (self.read_unsaved(source, running) for source in due)
        readers = []
        for turn in _in_turns(read):
            save_all([own for own in turn if not own.can_wait_to_save(self._clock())], self._clock())
            readers += [own for own in turn if own.head.live]
        has_news = not put_off and any(touched >= swept for touched, _ in touches)
        if has_news and began - swept > _SWEEP_NOTED_S and generation == self._store.generation:
            self._swept.set(began - _CLOCK_SLACK_S, self._sweep_key)
        return readers

    def _too_long_to_read_again(self, sources: list[Source], heads: Mapping[str, Head]) -> set[str]:
        """Of the runs that must be read again, those that `status` has no time for. The first go first."""
        too_long, total = set(), 0
        for source in sources:
            if source.id in heads and self.must_read_again(heads[source.id]):
                if total <= _QUICK_BYTES:
                    total += _size(find.files_of(source.kind, source.origins))
                if total > _QUICK_BYTES:
                    too_long.add(source.id)
        return too_long

    def _swept_until(self, now: float) -> float:
        swept = self._swept.get(self._sweep_key) or 0.0
        if swept > now:  # the clock was set back
            swept = 0.0
        return max(swept, now - _UNSAVED_SWEEP_S) if self._store.not_saving else swept

    def drop_later_files(self, threads: Iterable[Source]) -> None:
        """The first release kept each as a session of its own, and now its thread has it."""
        parts = [part for thread in threads for part in find.later_files(thread) if self._store.head(part)]
        if parts:
            self._store.forget(parts, for_good=False)

    def read_due(self, sources: Iterable[Source], heads: dict[str, Head]) -> list[RunReader]:
        """Read those of the sources and the stored runs that are due, and return the live ones."""
        due = self._due(sources, heads)
        running = clients(self._where) if due else []
        readers = self.saved_in_turns(self.read_unsaved(source, running) for source in due)
        return [reader for reader in readers if reader.head.live]

    def _due(self, sources: Iterable[Source], heads: dict[str, Head]) -> list[Source]:
        """What is left to read here, once workers have taken a large backlog."""
        forgotten = self._store.forgotten()
        due = {head.id: Source(head.id, head.kind, ()) for head in heads.values() if self.is_due(head)}
        listed: dict[str, list[LogFile]] = {}
        for source in sources:
            if source.id in forgotten:
                continue
            head, files = heads.get(source.id), find.files_of(source.kind, source.origins)
            if self.is_due(head, files) and (head or files):
                due[source.id], listed[source.id] = source, files
        backlog = [due[name] for name in due if name not in heads or self.must_read_again(heads[name])]
        finished = self._read_in_workers(backlog, listed, heads)
        open_sessions = {client.session for client in clients(self._where)} if finished else set()
        for run_id in finished:  # workers know of no client, and a quiet run lives as long as its client
            if open_sessions.isdisjoint(origin.session for origin in due[run_id].origins):
                del due[run_id]
        return list(due.values())

    def read_unsaved(self, source: Source, running: list[ClientProcess]) -> RunReader:
        reader, now = RunReader(source, self._rules, self._store), self._clock()
        reader.read(now)
        reader.see_clients(running, now)
        return reader

    def saved_in_turns(self, readers: Iterable[RunReader]) -> Iterator[RunReader]:
        """Gives each once it is saved."""
        for unsaved in _in_turns(readers):
            save_all(unsaved, self._clock())
            yield from unsaved

    def _read_in_workers(
        self, sources: list[Source], listed: Mapping[str, list[LogFile]], heads: Mapping[str, Head]
    ) -> list[str]:
        """If there is enough to read. Returns those that have ended, and were saved whole."""
        sizes = {source.id: _size(listed.get(source.id, [])) for source in sources}
        total = sum(sizes.values())
        if total < _LARGE_BYTES:
            return []
        from agenttime_tui.library.backlog import Job, read_backlog

        generation, jobs = self._store.generation, []
        for source in sources:
            if source.id in heads:
                jobs.append(Job(source, None, RunCopy.of(self._store, source.id), sizes[source.id]))
            else:
                jobs.append(Job(source, listed[source.id], None, sizes[source.id]))
        finished, done = [], 0
        for turn in _in_turns(read_backlog(jobs, self._rules, self._clock())):
            has_same_store = generation == self._store.generation
            updates = [update for job, update in turn if update and (has_same_store or not job.stored)]
            for update, saved in zip(updates, self._store.save(updates), strict=True):
                if saved and not self.is_due(update.head):
                    finished.append(update.head.id)
            done += sum(job.size for job, _ in turn)
            if self._progress and done < total:
                self._progress(done, total)
        if self._progress:
            self._progress(total, total)
        return finished


def _in_turns(items: Iterable[_T]) -> Iterator[list[_T]]:
    """Those that came within a short while of each other."""
    turn, began = [], time.monotonic()
    for item in items:
        turn.append(item)
        if time.monotonic() - began > _SAVE_EVERY_S:
            yield turn
            turn, began = [], time.monotonic()
    if turn:
        yield turn


def _size(files: list[LogFile]) -> int:
    """A run's, as a measure of the time that it takes to read."""
    return _RUN_BYTES + sum(file.size for file in files)
