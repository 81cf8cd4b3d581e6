"""One run's events and facts: those in the store, and the changes that it has not seen yet."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agenttime_tui.history.chunks import FACTS, Chunk, rows_in
from agenttime_tui.history.store import Store
from agenttime_tui.history.tables import Saved
from agenttime_tui.library import revisions
from agenttime_tui.timing.events import Event
from agenttime_tui.timing.facts import Fact, pack_fact, unpack_fact


class RunCopy(NamedTuple):
    """What the store has of one run. It stands in for the store in a worker, which must not open that."""

    saved: Saved | None
    every_chunk: list[Chunk]
    generation: int = 0

    @classmethod
    def of(cls, store: Store, run_id: str) -> "RunCopy":
        return cls(store.load(run_id), store.chunks(run_id))

    def load(self, run_id: str) -> Saved | None:
        return self.saved

    def chunks(self, run_id: str, agent: str | None = None) -> list[Chunk]:
        return [chunk for chunk in self.every_chunk if agent in (None, chunk.agent)]


class RunRows:
    def __init__(
        self, run_id: str, store: Store | RunCopy | None, stored: Iterable[tuple[str, int]] = ()
    ) -> None:
        """`stored` has the agent and the revision of each chunk in the store."""
        self._id, self._store = run_id, store
        self.unsaved: list[Chunk] = []
        self.rewritten: set[str] = set()  # the agents whose stored chunks no longer count
        self.older = {agent for agent, revision in stored if revision != revisions.REVISION}

    @property
    def changed(self) -> set[str]:
        return self.rewritten.union(chunk.agent for chunk in self.unsaved)

    def mark_saved(self) -> None:
        self.unsaved, self.rewritten = [], set()

    def chunks(self, agent: str | None = None) -> list[Chunk]:
        """Of one agent, or of all with the facts."""
        stored = self._store.chunks(self._id, agent) if self._store else []
        unsaved = [chunk for chunk in self.unsaved if agent in (None, chunk.agent)]
        return [chunk for chunk in stored if chunk.agent not in self.rewritten] + unsaved

    def events(self, agent: str | None = None) -> dict[str, list[Event]]:
        return rows_in(chunk for chunk in self.chunks(agent) if chunk.agent != FACTS)

    def by_revision(self, agent: str) -> dict[int, list[Any]]:
        rows: dict[int, list[Any]] = {}
        for chunk in self.chunks(agent):
            rows.setdefault(chunk.revision, []).extend(chunk.rows())
        return rows

    def facts_by_revision(self) -> dict[int, list[Fact]]:
        return {revision: list(map(unpack_fact, rows)) for revision, rows in self.by_revision(FACTS).items()}

    def add(self, agent: str, revision: int, rows: Sequence[Any]) -> None:
        if rows:
            self.unsaved.append(Chunk.of(agent, revision, rows))
            if revision != revisions.REVISION:
                self.older.add(agent)

    def add_facts(self, revision: int, facts: Iterable[Fact]) -> None:
        self.add(FACTS, revision, list(map(pack_fact, facts)))

    def clear(self, agent: str) -> None:
        """Drop all of an agent's rows, or all facts, to add them anew."""
        self.rewritten.add(agent)
        self.older.discard(agent)
        self.unsaved = [chunk for chunk in self.unsaved if chunk.agent != agent]
