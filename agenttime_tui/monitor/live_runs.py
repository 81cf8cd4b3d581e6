"""Keeps every live run and session read to its end, and fills history between looks."""

import time
from collections import deque

from agenttime_tui.library.library import Library
from agenttime_tui.library.run_reader import RunReader, save_all
from agenttime_tui.logs import find
from agenttime_tui.logs.clients import ClientProcess, clients
from agenttime_tui.logs.discovery import Discovery, has_no_record
from agenttime_tui.logs.find import Source

_SAVE_S = 5.0  # what is not saved yet is still in the logs
_FILES_PER_S = 15  # the pace at which the files of agents that have ended are looked at again
_SLICE_S = 0.05  # of reading history, before live runs get their turn
_FIRST_SLICE_S = 0.25  # the first frame waits for the runs that may be live, to open on the right screen
_STARTING_S = 3600.0


class LiveRuns:
    def __init__(self, library: Library) -> None:
        self._library, self._catching_up = library, library.catching_up
        self.readers: dict[str, RunReader] = {}
        self._discovery = Discovery(library.where)
        self._backlog: deque[Source] = deque()
        self._clients: list[ClientProcess] = clients(library.where)
        self._listed_at: dict[str, float] = {}
        self._saved_at = time.monotonic()
        self._generation = 0
        self._surveyed = False  # every source has been put in the backlog
        self.runs_to_read = 0

    @property
    def busy(self) -> bool:
        return bool(self._backlog) or not self._surveyed

    def keep(self, run_id: str) -> RunReader | None:
        """Follow a run that the store holds, even if it is over."""
        if run_id not in self.readers and (head := self._library.head(run_id)):
            self.readers[run_id] = self._library.read(Source(run_id, head.kind, ()), self._clients)
        return self.readers.get(run_id)

    def glance(self, now: float, shown: str) -> None:
        """After a file event: the live workflows, and whatever is on the screen."""
        self._clients = clients(self._library.where)
        for reader in self.readers.values():
            if reader.kind == "workflow" or reader.id == shown:
                reader.glance(now)
                reader.see_clients(self._clients, now)

    def look(self, now: float) -> None:
        """The periodic look, which misses nothing."""
        moment = time.monotonic()
        self._library.keep_store_open()
        self._clients = clients(self._library.where)
        if self._generation != self._library.generation:
            self._start_over()
        elif self._surveyed:
            self._backlog.extendleft(self._discovery.look({client.session for client in self._clients}))
        for reader in self.readers.values():
            since_listed_s = moment - self._listed_at.setdefault(reader.id, moment)
            if since_listed_s > 1 + len(reader.engine.states) / _FILES_PER_S:
                self._listed_at[reader.id] = moment
                reader.read(now)
            else:
                reader.glance(now)
            reader.see_clients(self._clients, now)
        if moment - self._saved_at > _SAVE_S:
            self.save(now)

    def _start_over(self) -> None:
        """At the start, and whenever another store stands behind the library."""
        self._generation, self._discovery = self._library.generation, Discovery(self._library.where)
        latest = {source.id: source for source in self._discovery.latest_runs()}
        live = [
            latest.pop(run_id, Source(run_id, "workflow", ()))
            for run_id in self._library.heads("workflow", live_only=True)
        ]
        self._backlog, self._surveyed = deque([*live, *latest.values()]), False

    def _survey(self) -> None:
        self._surveyed = True
        found = {source.id: source for source in self._discovery.first_look()}
        heads = [head for kind in ("workflow", "session") for head in self._library.heads(kind).values()]
        due = [head for head in heads if self._catching_up.is_due(head)]
        first = [found.pop(head.id, Source(head.id, head.kind, ())) for head in due if head.live]
        last = [Source(head.id, head.kind, ()) for head in due if not head.live and head.id not in found]
        self._backlog = deque(sorted([*first, *found.values(), *last], key=lambda s: s.kind != "workflow"))

    def read_backlog(self, now: float, until_live: bool = False) -> None:
        """For a moment, or only until a live workflow turns up and the next is unlikely to be one."""
        if not self._surveyed and not (until_live and self._backlog):
            self._survey()
        deadline = time.monotonic() + (_FIRST_SLICE_S if until_live else _SLICE_S)
        forgotten = self._library.forgotten() if self._backlog else set()
        read: dict[str, RunReader] = {}
        while self._backlog and time.monotonic() < deadline and self._backlog[0].id not in read:
            source = self._backlog.popleft()
            if source.id in self.readers:
                self.readers[source.id].add_origins(source.origins)
                self.readers[source.id].glance(now)
            elif source.id not in forgotten and self._is_due(source):
                read[source.id] = self._catching_up.read_unsaved(source, self._clients)
                if (
                    until_live
                    and not self._next_may_be_live()
                    and (run := read[source.id].snapshot(now))
                    and run.live
                ):
                    break
        save_all(list(read.values()), now)
        starting = [reader for reader in read.values() if self.is_starting(reader)]
        live = self._library.listed([reader for reader in read.values() if reader.head.live])
        self.readers.update((reader.id, reader) for reader in (*starting, *live))
        self.runs_to_read = sum(source.kind == "workflow" for source in self._backlog)

    def _next_may_be_live(self) -> bool:
        if not self._backlog:
            return False
        source = self._backlog[0]
        head = self._library.head(source.id)
        return head.live if head else has_no_record(source)

    def is_starting(self, reader: RunReader) -> bool:
        """It has no line yet, but its folder is new."""
        since = time.time() - _STARTING_S
        return not reader.head.last and any(find.touched_at(path) >= since for path in reader.folders[:1])

    def _is_due(self, source: Source) -> bool:
        return self._catching_up.is_due(
            self._library.head(source.id), find.files_of(source.kind, source.origins)
        )

    def drop(self, reader: RunReader, now: float) -> None:
        reader.save(now)
        del self.readers[reader.id]
        self._listed_at.pop(reader.id, None)

    def save(self, now: float) -> None:
        self._saved_at = time.monotonic()
        save_all(list(self.readers.values()), now)
