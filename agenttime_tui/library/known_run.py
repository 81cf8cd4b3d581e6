"""A run's engine and rows, which take in events and facts whichever revision of the readers made them."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from agenttime_tui.history.chunks import FACTS, rows_in
from agenttime_tui.library import revisions
from agenttime_tui.library.revisions import LabelCheck
from agenttime_tui.library.run_rows import RunRows
from agenttime_tui.timing.engine import Engine
from agenttime_tui.timing.events import Event, in_order
from agenttime_tui.timing.facts import Damage, Fact, Outline

if TYPE_CHECKING:
    from agenttime_tui.timing.calls import CallLog

_CALL_LOGS_KEPT = 20  # 16 agents work at once


def _as_it_is(agent: str, label: str) -> str:
    return label


class Extent(NamedTuple):
    """How much of a run some logs, or a copy of it, have in full."""

    agents: Collection[str]
    sessions: Collection[str]
    end: float


class KnownRun:
    """The engine always holds a fold of exactly the rows."""

    def __init__(self, engine: Engine, rows: RunRows) -> None:
        self.engine, self.rows = engine, rows
        self.refolded: set[str] = set()  # the agents whose states changed with no new row
        self._call_logs: dict[str, CallLog] = {}

    def events(self, agent: str) -> list[Event]:
        return in_order(self.rows.events(agent).get(agent, ()))

    def call_log(self, agent: str) -> "CallLog":
        """The latest few are kept up to date, so that a new line does not cost as much as all before it."""
        from agenttime_tui.timing.calls import CallLog

        kept = self._call_logs
        kept[agent] = (
            kept.pop(agent) if agent in kept else CallLog(self.events(agent), self.engine.rules.gap_s)
        )
        if len(kept) > _CALL_LOGS_KEPT:
            del kept[next(iter(kept))]
        return kept[agent]

    def refold(self, agent: str, events: list[Event]) -> None:
        self.engine.refold(agent, events)
        self.refolded.add(agent)
        self._call_logs.pop(agent, None)

    # What today's readers made.

    def add_events(self, agent: str, events: list[Event], line_times: Collection[float] = ()) -> None:
        """`line_times` are those of the lines that were read for them."""
        if agent in self.rows.older and (events or line_times):
            self._replace_older_events(agent, events, line_times)
        if events and not self.engine.extend(agent, events):
            known = self.events(agent)
            seen = set(known)
            events = [event for event in events if event not in seen]  # a file read again adds nothing
            if events:
                self.refold(agent, known + events)
        self.rows.add(agent, revisions.REVISION, events)
        if events and agent in self._call_logs and not self._call_logs[agent].extend(in_order(events)):
            del self._call_logs[agent]

    def _replace_older_events(self, agent: str, new: list[Event], line_times: Collection[float]) -> None:
        stored = self.rows.by_revision(agent)
        kept = {
            revision: own
            if revision == revisions.REVISION
            else revisions.not_read_again(own, new, line_times)
            for revision, own in stored.items()
        }
        if kept != stored:
            self.rows.clear(agent)
            for revision, own in kept.items():
                self.rows.add(agent, revision, own)
            self.refold(agent, [event for own in kept.values() for event in own])

    def learn(self, facts: Iterable[Fact], check: LabelCheck = _as_it_is) -> bool:
        """Whether any was new."""
        facts, outline = list(facts), self.engine.facts.outline
        if outline and outline.stages:  # a launch names a script that is gone, but not its stages
            facts = [fact for fact in facts if not isinstance(fact, Outline) or fact.stages]
        if FACTS in self.rows.older and facts:
            stored = self.rows.facts_by_revision()
            kept = {
                revision: own
                if revision == revisions.REVISION
                else revisions.still_standing(own, facts, check)
                for revision, own in stored.items()
            }
            if kept != stored:
                self._rewrite_facts(kept)
        return self._learn(revisions.REVISION, facts)

    def _learn(self, revision: int, facts: Iterable[Fact]) -> bool:
        marks = self.engine.facts.marks
        fresh = self.engine.learn(facts)
        self.rows.add_facts(revision, fresh)
        if self.engine.facts.marks != marks:
            self._refold_outdated()
        return bool(fresh)

    def _rewrite_facts(self, facts: Mapping[int, list[Fact]]) -> None:
        """An engine cannot unlearn, so a new one takes over the agents' states."""
        before, self.engine = self.engine, Engine(self.engine.id, self.engine.kind, self.engine.rules)
        self.engine.states.update(before.states)
        self.rows.clear(FACTS)
        for revision, own in sorted(facts.items()):
            self.rows.add_facts(revision, self.engine.learn(own))
        self._refold_outdated()

    def _refold_outdated(self) -> None:
        for agent in self.engine.outdated():
            self.refold(agent, self.events(agent))

    # What the readers of another release made. It only fills in what is missing here.

    def add_older_events(self, revision: int, events: Mapping[str, list[Event]]) -> None:
        others = rows_in(own for own in self.rows.chunks() if own.agent != FACTS and own.revision != revision)
        for agent, offered in events.items():
            known = self.events(agent)
            seen = set(known)
            missing = revisions.outside(offered, agent, others, has_holes=bool(self.engine.facts.damage))
            if missing := [event for event in missing if event not in seen]:
                self.rows.add(agent, revision, missing)
                self.refold(agent, known + missing)

    def add_older_facts(self, revision: int, facts: Iterable[Fact]) -> None:
        """Call it before `add_older_events`. An agent that today's reader left with no label gets none."""
        checked = self.engine.states.keys() - self.rows.older if not self.engine.facts.damage else set()
        others = [
            fact for other, own in self.rows.facts_by_revision().items() if other != revision for fact in own
        ]
        self._learn(
            revision,
            revisions.still_standing(facts, others, lambda agent, label: "" if agent in checked else label),
        )

    # Damage.

    def extent(self) -> Extent:
        facts, states = self.engine.facts, self.engine.states
        ends = [state.last for state in states.values()] + [facts.record.at if facts.record else 0.0]
        return Extent(set(states), {origin.session for origin in facts.origins}, max(ends))

    def lies_within(self, extent: Extent, damage: Damage) -> bool:
        """Whether every agent and session that the run is known to have had is in it."""
        own, facts = self.extent(), self.engine.facts
        journalled = {entry.agent for entry in facts.entries if entry.agent} - facts.rows.keys()
        return (
            {*own.agents, *journalled}.issubset(extent.agents)
            and set(own.sessions).issubset(extent.sessions)
            and extent.end >= max(damage.last_line, 1.0)
        )

    def mend_with(self, extent: Extent) -> None:
        """What was just read, from the logs or an export, may make a damaged run whole again."""
        if (damage := self.engine.facts.damage) and self.lies_within(extent, damage):
            stored = self.rows.facts_by_revision().items()
            self._rewrite_facts({key: [f for f in own if not isinstance(f, Damage)] for key, own in stored})
