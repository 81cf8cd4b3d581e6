"""Who the agents of a run are, and how each launch ended, from facts that arrive in any order."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from agenttime_tui.timing.agent_state import AgentState, OutsideMark
from agenttime_tui.timing.facts import (
    Break,
    Client,
    Damage,
    Entry,
    Fact,
    JournalWord,
    Naming,
    Origin,
    Outline,
    Process,
    Record,
    Recorded,
)

PROMPT_LAG_S = 2.0  # a call's line can be stamped a moment after its permission prompt
_LAUNCH_LEAD_S = 1.0  # and a resumed agent's first line a moment before the launch's


class Standing(NamedTuple):
    """What the journals say of one agent."""

    job: int
    word: JournalWord | Literal["either"]  # its last; two journals can disagree
    started: bool  # a line says so
    again: bool  # it was started again after it had returned


class RunFacts:
    def __init__(self) -> None:
        self._known: dict[tuple[type, Fact], Fact] = {}
        self.entries: list[Entry] = []
        self.labels: dict[str, str] = {}
        self.stages: dict[str, str] = {}
        self.rows: dict[str, Recorded] = {}
        self.outline: Outline | None = None
        self.record: Record | None = None
        self.client: list[Client] = []
        self.processes: list[Process] = []
        self.breaks: list[Break] = []
        self.origins: list[Origin] = []
        self.damage: Damage | None = None
        self.marks: list[OutsideMark] = []

    def learn(self, facts: Iterable[Fact]) -> list[Fact]:
        """Take in facts, and return those that were new."""
        fresh = []
        for fact in facts:
            if (key := (type(fact), fact)) not in self._known:
                self._known[key] = fact
                fresh.append(fact)
                self._apply(fact)
        return fresh

    def __len__(self) -> int:
        return len(self._known)

    def all(self) -> list[Fact]:
        return list(self._known.values())

    def _apply(self, fact: Fact) -> None:
        if isinstance(fact, Entry):
            self.entries.append(fact)
            if fact.stage:
                self.stages[fact.agent] = fact.stage
        elif isinstance(fact, Naming):
            if fact.label:
                self.labels[fact.agent] = fact.label
            if fact.stage:
                self.stages.setdefault(fact.agent, fact.stage)
        elif isinstance(fact, Recorded):
            self.rows[fact.agent] = max(fact, self.rows.get(fact.agent, fact), key=_worth)
        elif isinstance(fact, Record):
            self.record = max(fact, self.record or fact)
            self._mark(fact.at, stops=True)
            self._mark(fact.at - fact.duration_s - _LAUNCH_LEAD_S, stops=True)
        elif isinstance(fact, Outline):
            self.outline = fact
        elif isinstance(fact, Client):
            self.client = sorted([*self.client, fact])
            if fact.state == "gone":
                self._mark(fact.at, stops=True)
            elif fact.state == "permission":
                self._mark(fact.at + PROMPT_LAG_S, stops=False)
        elif isinstance(fact, Process):
            self.processes.append(fact)
        elif isinstance(fact, Break):
            self.breaks = sorted([*self.breaks, fact])
            if fact.cause == "launch":
                self._mark(fact.at - _LAUNCH_LEAD_S, stops=True)
        elif isinstance(fact, Damage):
            self.damage = max(fact, self.damage or fact)
        else:
            self.origins.append(fact)

    def _mark(self, at: float, stops: bool) -> None:
        self.marks = sorted({*self.marks, OutsideMark(round(at, 3), stops)})

    def naming(self, agent: str) -> tuple[str, str]:
        """Label and stage title: the journal's, else the record's."""
        row = self.rows.get(agent)
        return (
            self.labels.get(agent) or (row.label if row else ""),
            self.stages.get(agent) or (row.stage if row else ""),
        )

    def standings(self) -> dict[str, Standing]:
        holder: dict[int, str] = {}
        by_journal: dict[tuple[str, int], Standing] = {}
        # In a journal that was written anew, an end can have the place that its start had.
        for entry in sorted(
            self.entries, key=lambda own: (own.journal, own.offset, own.what != "started", own)
        ):
            if agent := entry.agent or holder.get(entry.job, ""):
                holder[entry.job] = agent
                before = by_journal.get((agent, entry.journal), Standing(entry.job, "either", False, False))
                starts = entry.what == "started"
                again = before.again or (starts and before.word == "result")
                by_journal[agent, entry.journal] = Standing(
                    entry.job, entry.what, before.started or starts, again
                )
        standings: dict[str, Standing] = {}
        for (agent, _), standing in by_journal.items():
            standings[agent] = _reconciled(standing, standings[agent]) if agent in standings else standing
        return standings

    def explain_the_end(self, states: Iterable[AgentState]) -> bool:
        """Whether the run had one launch, which ran to its end, so that its session has nothing to add."""
        if not self.record or self.record.status == "stopped":
            return False
        starts = [entry.job for entry in self.entries if entry.what == "started"]
        return len(starts) == len(set(starts)) and all(
            s.last <= self.record.at + PROMPT_LAG_S for s in states
        )

    def stopped_between(self, start: float, end: float) -> bool:
        return any(mark.stops and start - _LAUNCH_LEAD_S <= mark.at <= end for mark in self.marks)

    @property
    def last_stop(self) -> float:
        """An agent that has not written since ended with its launch."""
        ends = [change.at for change in self.client if change.state == "gone"]
        ends += [own.at - _LAUNCH_LEAD_S for own in self.breaks if own.cause == "launch"]
        return max([*ends, self.record.at if self.record else 0.0])

    @property
    def name(self) -> str:
        return (self.outline and self.outline.name) or (self.record and self.record.name) or ""

    @property
    def titles(self) -> tuple[str, ...]:
        return (self.outline and self.outline.stages) or (self.record and self.record.stages) or ()


def _worth(row: Recorded) -> tuple[bool, float, str]:
    return row.start is not None, row.at, row.by_user


def _reconciled(one: Standing, other: Standing) -> Standing:
    """Journals of different sessions have no order: a start in one may end in another, or follow it."""
    word = one.word
    if other.word != word:
        word = "result" if "result" in (word, other.word) else "either"
    return Standing(one.job, word, one.started or other.started, one.again or other.again)
