"""Follows one run or session: its files feed its engine, and what is new goes to the store."""

import os
from collections.abc import Iterable, Sequence

from agenttime_tui.history import chunks
from agenttime_tui.history.store import Head, Store, Update
from agenttime_tui.library.client_facts import sighting
from agenttime_tui.logs import find
from agenttime_tui.logs.clients import ClientProcess
from agenttime_tui.logs.find import LogFile, Source
from agenttime_tui.logs.reader import TRANSCRIPTS, LogReader
from agenttime_tui.logs.tail import Cursor
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.calls import CallLog
from agenttime_tui.timing.engine import Engine
from agenttime_tui.timing.events import Event, in_order
from agenttime_tui.timing.facts import Fact, Origin, pack_fact, unpack_fact
from agenttime_tui.timing.model import GroupBy, Rules, Run
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import summary_of

# Raise it when a reader, an AgentState or a RunSummary changes: stored events are then folded again, and the
# logs that survive are read again.
REVISION = 2

_CALL_LOGS_KEPT = 20  # 16 agents work at once


class RunReader:
    def __init__(self, source: Source, rules: Rules, store: Store | None) -> None:
        """With no store it starts from nothing, as a worker process does."""
        self.id, self.kind, self._rules, self._store = source.id, source.kind, rules, store
        self._origins: dict[str, Origin] = {}
        self.alive = False
        self._load()
        self.add_origins(source.origins)

    def _load(self) -> None:
        saved = self._store.load(self.id) if self._store else None
        self._generation = self._store.generation if self._store else 0
        self.head = (
            saved.head if saved else Head(self.id, self.kind, 0, REVISION, self._rules.gap_s, 0, False, 0.0)
        )
        self.engine = Engine(self.id, self.kind, self._rules)
        self._unsaved: list[tuple[str, bytes]] = []
        self._refolded: set[str] = set()
        self._call_logs: dict[str, CallLog] = {}
        self._signature = self.head.signature
        self._transcripts: dict[str, str] = {}
        self._hot: list[LogFile] | None = None
        self._folder_stamps: dict[str, int] = {}
        current = self.head.revision == REVISION
        self.engine.learn(map(unpack_fact, saved.facts if saved else ()))
        home, rows = self._home, saved.cursors if saved and current else []
        cursors = {path if os.sep in path else home + path: Cursor.unpack(row) for path, row in rows}
        self._logs = LogReader(self.id, self.kind, cursors)
        if not saved:
            return
        self.add_origins(self.engine.facts.origins)
        if current and self.head.gap == self._rules.gap_s:
            self.engine.states.update((agent, AgentState.unpack(state)) for agent, state in saved.states)
        else:
            for agent, events in self.all_events().items():
                self.engine.refold(agent, events)
                self._refolded.add(agent)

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
        return [
            folder for origin in self._origins.values() for folder in find.growing_folders(origin, self.kind)
        ]

    @property
    def watched_folders(self) -> list[str]:
        """Those, and the ones in which a session's main file grows."""
        mains = [os.path.dirname(path) for path in self._origins if self.kind == "session"]
        return self.folders + mains

    def read(self, now: float, files: list[LogFile] | None = None) -> None:
        """List all of its files, unless they are given, and read what is new."""
        if self._store_changed():
            self._load()
        self._folder_stamps = {folder: find.stamp(folder) for folder in self.folders} if files is None else {}
        files = find.files_of(self.kind, self._origins.values()) if files is None else files
        self._signature = find.signature(files)
        self._transcripts = {file.agent: file.path for file in files if file.role in TRANSCRIPTS}
        if files:
            self.learn(self._origins.values())
        self._take(files, now)
        ended = {
            agent for agent, own in self.engine.facts.standings().items() if own.word in ("result", "failed")
        }
        self._hot = [file for file in files if file.role != "meta" and file.agent not in ended]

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

    def _take(self, files: list[LogFile], now: float) -> None:
        for agent, events, facts in self._logs.read(files, now):
            self.learn(facts)
            self.add_events(agent, events)
        if self.kind == "workflow" and not self.engine.facts.explain_the_end(self.engine.states.values()):
            for news in self._logs.read(find.launchers_of(self._origins.values()), now):
                self.learn(news.facts)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def learn(self, facts: Iterable[Fact]) -> bool:
        """Whether any was new."""
        marks = self.engine.facts.marks
        if fresh := self.engine.learn(facts):
            self._unsaved.append((chunks.FACTS, chunks.pack([pack_fact(fact) for fact in fresh])))
            for agent in self.engine.outdated() if self.engine.facts.marks != marks else ():
                self.engine.refold(agent, self.events(agent))
                self._refolded.add(agent)
        return bool(fresh)

    def add_events(self, agent: str, events: list[Event]) -> None:
        if events and not self.engine.extend(agent, events):
            known = self.events(agent)
            seen = set(known)
            events = [event for event in events if event not in seen]  # a file read again adds nothing
            if events:
                self.engine.refold(agent, known + events)
        if events:
            self._unsaved.append((agent, chunks.pack(events)))
            if agent in self._call_logs and not self._call_logs[agent].extend(in_order(events)):
                del self._call_logs[agent]

    def see_clients(self, clients: Sequence[ClientProcess], now: float) -> None:
        """Note whether its client lives, has died, or waits for a permission."""
        sessions = {origin.session for origin in self._origins.values()}
        for _ in ("what the clients show", "a further prompt, which shows once the first is known"):
            self.alive, facts = sighting(self.engine, sessions, clients, now)
            if not self.learn(facts):
                break

    def snapshot(self, now: float, by: GroupBy = "stage") -> Run | None:
        return self.engine.snapshot(now, self.alive, by)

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
        return in_order(self._rows(agent).get(agent, ()))

    def call_log(self, agent: str) -> CallLog:
        """The latest few are kept up to date, so that a new line does not cost as much as all before it."""
        kept = self._call_logs
        kept[agent] = kept.pop(agent) if agent in kept else CallLog(self.events(agent), self._rules.gap_s)
        if len(kept) > _CALL_LOGS_KEPT:
            del kept[next(iter(kept))]
        return kept[agent]

    def all_events(self) -> dict[str, list[Event]]:
        return {agent: rows for agent, rows in self._rows(None).items() if agent != chunks.FACTS}

    def _rows(self, only: str | None) -> dict[str, list[Event]]:
        rows = self._store.rows(self.id, only) if self._store else {}
        for agent, unsaved in chunks.rows_in(
            pair for pair in self._unsaved if only in (None, pair[0])
        ).items():
            rows.setdefault(agent, []).extend(unsaved)
        return rows

    def recording(self) -> Recording:
        return Recording(self.id, self.kind, self._rules, self.engine.facts.all(), self.all_events())

    def update(self, now: float) -> Update | None:
        """What the store lacks."""
        run = self.snapshot(now)
        signature = 0 if self._logs.waits_for_clock else self._signature  # so that it is read again
        head = self.head._replace(
            revision=REVISION, gap=self._rules.gap_s, signature=signature, live=bool(run and run.live)
        )
        if head == self.head and not (self._unsaved or self._refolded or self._logs.moved):
            return None
        changed = self._refolded.union(agent for agent, _ in self._unsaved) - {chunks.FACTS}
        home, cursors = self._home, self._logs.cursors
        return Update(
            head._replace(last=run.last_line if run else 0.0),
            chunks.as_json(summary_of(run)) if run else None,
            self._unsaved,
            [(agent, chunks.as_json(self.engine.states[agent].pack())) for agent in changed],
            [(path.removeprefix(home), chunks.as_json(cursors[path].pack())) for path in self._logs.moved],
        )

    def save(self, now: float) -> None:
        """If another process saved first, take up its state and add what only this one has seen."""
        assert self._store
        while update := self.update(now):
            if not self._store_changed() and self._store.save(update):
                self.head = update.head._replace(version=update.head.version + 1)
                self._unsaved, self._refolded, self._logs.moved = [], set(), set()
                return
            if self.id in self._store.forgotten():
                return
            unsaved, facts = chunks.rows_in(self._unsaved), list(self.engine.facts.all())
            self._load()
            self.read(now)
            self.learn(facts)
            for agent, events in unsaved.items():
                if agent != chunks.FACTS:
                    self.add_events(agent, events)
