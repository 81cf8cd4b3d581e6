"""Follows one run or session: its files feed its engine, and what is new goes to the store."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from agenttime_tui.history.chunks import FACTS, as_json, deflated, inflated, rows_in
from agenttime_tui.history.store import Store
from agenttime_tui.history.tables import UNREAD, Head, Update
from agenttime_tui.library import revisions
from agenttime_tui.library.client_facts import sighting
from agenttime_tui.library.known_run import Extent, KnownRun
from agenttime_tui.library.run_rows import RunCopy, RunRows
from agenttime_tui.logs import find
from agenttime_tui.logs.clients import ClientProcess
from agenttime_tui.logs.find import LogFile, Source
from agenttime_tui.logs.reader import TRANSCRIPTS, LogReader, News
from agenttime_tui.logs.tail import Cursor
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.copies import without_copies
from agenttime_tui.timing.endings import ABANDONED_S
from agenttime_tui.timing.engine import Engine
from agenttime_tui.timing.events import Event, time_of
from agenttime_tui.timing.facts import Client, Fact, Origin, Process, unpack_fact
from agenttime_tui.timing.model import MAIN, GroupBy, Rules, Run
from agenttime_tui.timing.run_summary import summary_of

if TYPE_CHECKING:
    from agenttime_tui.logs.copy_search import CopySearch
    from agenttime_tui.timing.calls import CallLog
    from agenttime_tui.timing.recording import Recording

_UNSAVED_S, _LITTLE_BYTES = 60.0, 600  # of packed events, which stand for about 30 lines


class RunReader:
    def __init__(self, source: Source, rules: Rules, store: Store | RunCopy | None) -> None:
        """With no store it starts from nothing."""
        self.id, self.kind, self._rules, self._store = source.id, source.kind, rules, store
        self._origins: dict[str, Origin] = {}
        self.alive = False
        self._copy_search: CopySearch | None = None
        self._load()
        self.add_origins(source.origins)

    def _load(self) -> None:
        saved = self._store.load(self.id) if self._store else None
        self._generation = self._store.generation if self._store else 0
        unknown = Head(self.id, self.kind, revision=revisions.REVISION, gap=self._rules.gap_s)
        self.head = saved.head if saved else unknown
        current = self.head.revision == revisions.REVISION
        rows = RunRows(self.id, self._store, saved.revisions if saved else ())
        self.known = KnownRun(Engine(self.id, self.kind, self._rules), rows)
        self._signature = self.head.signature if current else UNREAD
        self._transcripts: dict[str, str] = {}
        self._hot: list[LogFile] | None = None
        self._folder_stamps: dict[str, int] = {}
        if saved:
            self.engine.learn(unpack_fact(row) for chunk in saved.facts for row in chunk.rows())
            self.add_origins(self.engine.facts.origins)
        self._logs = self._log_reader(saved.cursors if saved else {}, current)
        if saved and current and self.head.gap == self._rules.gap_s:
            self.engine.states.update(
                (agent, AgentState.unpack(inflated(own))) for agent, own in saved.states.items()
            )
        elif saved:
            for agent, events in self.all_events().items():
                self.known.refold(agent, events)

    def _log_reader(self, stored: dict[str, Any], current: bool) -> LogReader:
        home = self._home
        cursors = {
            path if os.sep in path else home + path: Cursor.unpack(row) for path, row in stored.items()
        }
        if current:
            return LogReader(self.id, self.kind, cursors)
        counts = {path: cursor.only_skipped() for path, cursor in cursors.items() if cursor.skipped}
        logs = LogReader(self.id, self.kind, counts)
        logs.moved.update(counts)
        return logs

    @property
    def engine(self) -> Engine:
        return self.known.engine

    @property
    def _home(self) -> str:
        """The store names the files of this folder without it, which saves a sixth of its size."""
        return next((origin.folder + os.sep for origin in self.engine.facts.origins if origin.folder), "")

    def _store_changed(self) -> bool:
        """Whether another database has taken the place of the one that it loaded from."""
        return self._store is not None and self._store.generation != self._generation

    def add_origins(self, origins: Iterable[Origin]) -> None:
        for origin in origins:
            if origin.folder and origin.folder not in self._origins:
                self._origins[origin.folder], self._hot = origin, None

    @property
    def folders(self) -> list[str]:
        origins = self._origins.values()
        return [folder for origin in origins for folder in find.growing_folders(origin, self.kind)]

    @property
    def watched_folders(self) -> list[str]:
        """Those, and the ones in which a session's main file grows."""
        mains = [os.path.dirname(path) for path in self._origins if self.kind == "session"]
        return self.folders + mains

    # Reading.

    def read(self, now: float, files: list[LogFile] | None = None) -> None:
        """List all of its files, unless they are given, and read what is new."""
        if self._store_changed():
            self._load()
        if files is None:
            self._folder_stamps = {folder: find.stamp(folder) for folder in self.folders}
            files = find.files_of(self.kind, self._origins.values())
        self._signature = find.signature(files)
        self._transcripts = {file.agent: file.path for file in files if file.role in TRANSCRIPTS}
        self._take(files, now, self._origins.values() if files else ())
        if self.engine.facts.damage and "unreadable file" not in self.skipped:
            sessions = [own.session for own in self._origins.values() if find.files_of(self.kind, [own])]
            if sessions:
                self.known.mend_with(Extent(self._transcripts, sessions, self.known.extent().end))
        standings = self.engine.facts.standings()
        ended = {agent for agent, own in standings.items() if own.word in ("result", "failed")}
        self._hot = [file for file in files if file.role != "meta" and file.agent not in ended]

    def read_transcripts(self, files: list[LogFile], now: float) -> None:
        """Those of some agents of a new workflow run, so that another reader can go on from there."""
        self.learn(self._origins.values())
        for news in self._logs.read(files, now):
            self.known.add_events(news.agent, news.events)

    def glance(self, now: float) -> None:
        """As `read`, but while only transcripts grow it looks at no file of an agent that has ended."""
        moved = any(find.stamp(path) != seen for path, seen in self._folder_stamps.items())
        if self._hot is None or moved or self._store_changed():
            return self.read(now)
        grown = []
        for index, seen in enumerate(self._hot):
            file = find.log_file(seen.path, seen.role, seen.agent)
            if file != seen:
                if not file or file.role not in TRANSCRIPTS or file.agent not in self.engine.states:
                    return self.read(now)
                self._hot[index] = file
                self._signature = find.signature([file, seen._replace(stamp=self._signature - seen.stamp)])
                grown.append(file)
        return self._take(grown, now)

    def _take(self, files: list[LogFile], now: float, origins: Iterable[Origin] = ()) -> None:
        facts: list[Fact] = list(origins)
        # An agent's older events are replaced in one go, however many batches its files take.
        line_times = {file.agent: set[float]() for file in files if file.agent in self.known.rows.older}
        held: dict[str, list[Event]] = {}
        for news in self._logs.read(files, now, line_times):
            facts += news.facts
            if news.agent in line_times or news.agent in held or self._may_copy(news):
                held.setdefault(news.agent, []).extend(news.events)
            else:
                self.known.add_events(news.agent, news.events)
        held.pop(FACTS, None)
        own = held
        if self.kind == "session" and held.keys() - {MAIN}:
            own = without_copies(self.known.rows.events() | held)
        for agent in held:
            self.known.add_events(agent, own.get(agent, []), line_times.get(agent, ()))
        if facts:
            self.known.learn(facts, self._logs.checked_label)
        if self.kind == "workflow" and not self.engine.facts.explain_the_end(self.engine.states.values()):
            for news in self._logs.read(find.launchers_of(self._origins.values()), now):
                self.learn(news.facts)

    def _may_copy(self, news: News) -> bool:
        """A subagent's transcript can open with another agent's lines."""
        if self.kind != "session" or news.agent == MAIN or not news.events:
            return False
        state = self.engine.states.get(news.agent)
        return not state or not state.replies or time_of(news.events[0]) <= state.first

    def learn(self, facts: Iterable[Fact]) -> bool:
        """Whether any was new."""
        return self.known.learn(facts)

    def see_clients(self, clients: Sequence[ClientProcess], now: float) -> None:
        """Note whether its client lives, has died, or waits for a permission."""
        sessions = {origin.session for origin in self._origins.values()}
        for _ in ("what the clients show", "a further prompt, which shows once the first is known"):
            self.alive, facts = sighting(self.engine, sessions, clients, now)
            if not self.learn(facts):
                break
        if self.kind == "session" and not self.alive:
            self._look_for_a_copy(now)

    def _look_for_a_copy(self, now: float) -> None:
        main, transcript = self.engine.states.get(MAIN), self._transcripts.get(MAIN)
        if not main or not transcript or now - main.last > ABANDONED_S or find.is_rollout(transcript):
            return
        from agenttime_tui.logs.copy_search import CopySearch

        self._copy_search = self._copy_search or CopySearch(transcript)
        self.learn(self._copy_search.look(main, now))

    # What it knows.

    def snapshot(self, now: float, by: GroupBy = "stage") -> Run | None:
        return self.engine.snapshot(now, self.alive, by)

    @property
    def mark(self) -> object:
        """Changes whenever it has learnt something."""
        if self._logs.waits_for_clock:  # lines may be taken in though no file has changed
            return object()
        return self._signature, len(self.engine.facts), self.alive

    def can_wait_to_save(self, now: float) -> bool:
        """It was stored as live a moment ago, and all that is new is a few lines of its transcripts.

        Reading those again costs `status` and the hook far less than saving them.
        """
        changed, unsaved = self.known.rows.changed, self.known.rows.unsaved
        is_current = self.head.revision == revisions.REVISION and self.head.live
        is_little = sum(len(chunk.body) for chunk in unsaved) < _LITTLE_BYTES
        has_only_grown = bool(changed) and FACTS not in changed
        return is_current and has_only_grown and is_little and 0 <= now - self.head.last < _UNSAVED_S

    @property
    def skipped(self) -> dict[str, int]:
        return self._logs.skipped()

    @property
    def skipped_by_file(self) -> dict[str, dict[str, int]]:
        return self._logs.skipped_by_file()

    def transcript(self, agent: str) -> str:
        """The path of the agent's transcript, if it is still there."""
        return self._transcripts.get(agent, "")

    def events(self, agent: str) -> list[Event]:
        return self.known.events(agent)

    def call_log(self, agent: str) -> "CallLog":
        return self.known.call_log(agent)

    def all_events(self) -> dict[str, list[Event]]:
        """Older readers kept the lines that a subagent copies."""
        events = self.known.rows.events()
        return without_copies(events) if self.kind == "session" and self.known.rows.older else events

    def recording(self) -> "Recording":
        from agenttime_tui.timing.recording import Recording

        return Recording(self.id, self.kind, self._rules, self.engine.facts.all(), self.all_events())

    # Saving.

    def update(self, now: float, with_clocks: bool = False) -> Update | None:
        """What the store lacks. `with_clocks`: a live run's summary counts, though only time has passed."""
        run, rows, states = self.snapshot(now), self.known.rows, self.engine.states
        head = self.head._replace(
            revision=revisions.REVISION,
            gap=self._rules.gap_s,
            signature=UNREAD if self._logs.waits_for_clock else self._signature,
            live=bool(run and run.live),
            incomplete=self.engine.facts.damage is not None,
        )
        changed = rows.changed | self.known.refolded
        if head == self.head and not (changed or self._logs.moved or (with_clocks and head.live)):
            return None
        home, cursors = self._home, self._logs.cursors
        return Update(
            head=head._replace(last=run.last_line if run else 0.0),
            chunks=rows.unsaved,
            summary=as_json(summary_of(run)) if run else None,
            states=[
                (own, deflated(states[own].pack()) if own in states else None) for own in changed - {FACTS}
            ],
            cursors=[(path.removeprefix(home), as_json(cursors[path].pack())) for path in self._logs.moved],
            folders=[origin.folder for origin in self.engine.facts.origins if origin.folder],
            rewritten=rows.rewritten,
        )

    def save(self, now: float) -> None:
        save_all([self], now)

    def _start_again(self, now: float) -> None:
        """Take up the store's state, and add what only this one has seen."""
        own = [chunk for chunk in self.known.rows.unsaved if chunk.revision == revisions.REVISION]
        seen = [fact for fact in self.engine.facts.all() if isinstance(fact, Client | Process)]
        self._load()
        self.read(now)
        unsaved = rows_in(own)
        self.learn([*seen, *map(unpack_fact, unsaved.pop(FACTS, ()))])
        for agent, events in unsaved.items():
            self.known.add_events(agent, events)


def try_to_save(readers: Sequence[RunReader], now: float, with_clocks: bool = False) -> list[RunReader]:
    """In one transaction. Returns those that another process saved first, or whose store was replaced."""
    if not readers or not isinstance(store := readers[0]._store, Store):
        return []
    pending = [(reader, update) for reader in readers if (update := reader.update(now, with_clocks))]
    refused = [reader for reader, _ in pending if reader._store_changed()]
    pending = [(reader, update) for reader, update in pending if reader not in refused]
    for (reader, update), saved in zip(pending, store.save([update for _, update in pending]), strict=True):
        if saved:
            reader.head = update.head._replace(version=update.head.version + 1)
            reader.known.rows.mark_saved()
            reader.known.refolded, reader._logs.moved = set(), set()
        elif reader.id not in store.forgotten():
            refused.append(reader)
    return refused


def save_all(readers: Sequence[RunReader], now: float, with_clocks: bool = False) -> None:
    while readers := try_to_save(readers, now, with_clocks):
        for reader in readers:
            reader._start_again(now)
