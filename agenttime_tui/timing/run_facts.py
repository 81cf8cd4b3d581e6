"""Who the agents of a run are, and how each ended, from facts that arrive in any order."""

from collections.abc import Iterable

from agenttime_tui.timing.facts import Client, Entry, Fact, Naming, Origin, Outline, Record, Recorded
from agenttime_tui.timing.intervals import Interval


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
        self.origins: list[Origin] = []
        self.breaks: list[float] = []  # when a launch was known to have ended

    def learn(self, facts: Iterable[Fact]) -> list[Fact]:
        """Take in facts, and return those that were new."""
        fresh = []
        for fact in facts:
            if (key := (type(fact), fact)) not in self._known:
                self._known[key] = fact
                fresh.append(fact)
                self._apply(fact)
        return fresh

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
            known = self.rows.get(fact.agent)
            if not known or (fact.start is not None, fact.at) > (known.start is not None, known.at):
                self.rows[fact.agent] = fact
        elif isinstance(fact, Record):
            self.record = max(fact, self.record or fact)
            self.breaks.append(fact.at)
        elif isinstance(fact, Outline):
            self.outline = fact
        elif isinstance(fact, Client):
            self.client = sorted([*self.client, fact])
            self.breaks += [fact.at] * (fact.state == "gone")
        else:
            self.origins.append(fact)

    def naming(self, agent: str) -> tuple[str, str]:
        """Label and stage title: the journal's, else the record's."""
        row = self.rows.get(agent)
        return (
            self.labels.get(agent) or (row.label if row else ""),
            self.stages.get(agent) or (row.stage if row else ""),
        )

    def standing(self) -> tuple[dict[str, int], dict[str, str]]:
        """Each agent's job, and the journal's last word on it: started, result, failed, or either."""
        jobs: dict[str, int] = {}
        holder: dict[int, str] = {}
        last_words: dict[tuple[str, int], str] = {}
        for entry in sorted(self.entries):
            agent = entry.agent or holder.get(entry.job, "")
            if agent:
                jobs[agent], holder[entry.job] = entry.job, agent
                last_words[agent, entry.journal] = entry.what
        words: dict[str, str] = {}
        for (agent, _), word in last_words.items():
            # Journals of different sessions have no order: a start in one may end in another, or follow it.
            other = words.get(agent, word)
            words[agent] = word if word == other else "result" if "result" in (word, other) else "either"
        return jobs, words

    @property
    def name(self) -> str:
        return (self.outline and self.outline.name) or (self.record and self.record.name) or ""

    @property
    def planned(self) -> tuple[str, ...]:
        return (self.outline and self.outline.stages) or (self.record and self.record.stages) or ()

    def permissions(self, now: float) -> tuple[Interval, ...]:
        ends = [change.at for change in self.client[1:]] + [now]
        changes = zip(self.client, ends, strict=False)
        return tuple((change.at, end) for change, end in changes if change.state == "permission")
