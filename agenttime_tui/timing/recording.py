"""Everything known of a run, played into the engine up to any moment."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from math import inf

from agenttime_tui.timing.engine import Engine
from agenttime_tui.timing.events import Event, in_order, time_of
from agenttime_tui.timing.facts import Break, Client, Entry, Fact, Naming, Record, Recorded
from agenttime_tui.timing.model import Rules, RunKind


class Recording:
    def __init__(
        self,
        run_id: str,
        kind: RunKind,
        rules: Rules,
        facts: Iterable[Fact],
        events: Mapping[str, list[Event]],
    ) -> None:
        self.events = {agent: in_order(own) for agent, own in events.items() if own}
        self._facts = sorted(self._dated(list(facts)), key=time_of)
        self._engine = Engine(run_id, kind, rules)
        self._played = -inf

    def _dated(self, facts: list[Fact]) -> Iterable[tuple[float, Fact]]:
        """Journal lines have no time: a start is known from its agent's first line, an end from its last."""
        starts: dict[int, list[Entry]] = {}
        for entry in sorted(fact for fact in facts if isinstance(fact, Entry) and fact.what == "started"):
            starts.setdefault(entry.job, []).append(entry)
        recorded_at = min((fact.at for fact in facts if isinstance(fact, Record)), default=inf)
        for fact in facts:
            if isinstance(fact, Record | Recorded | Client | Break):
                yield fact.at, fact
            elif isinstance(fact, Entry | Naming):
                agent = fact.agent
                if not agent and isinstance(fact, Entry):
                    earlier = [start.agent for start in starts.get(fact.job, ()) if start < fact]
                    agent = earlier[-1] if earlier else ""
                own = self.events.get(agent)
                if not own:
                    yield recorded_at, fact
                elif isinstance(fact, Entry) and fact.what != "started":
                    yield time_of(own[-1]), fact
                else:
                    yield time_of(own[0]), fact
            else:
                yield -inf, fact

    def until(self, moment: float) -> Engine:
        """The engine as it stood at `moment`. Going forward costs only the events in between."""
        if moment < self._played:
            self._engine = Engine(self._engine.id, self._engine.kind, self._engine.rules)
            self._played = -inf
        fresh_start = self._played == -inf
        first = 0 if fresh_start else bisect_right(self._facts, self._played, key=time_of)
        after = bisect_right(self._facts, moment, key=time_of)
        self._engine.learn(fact for _, fact in self._facts[first:after])
        for agent, own in self.events.items():
            if time_of(own[-1]) > self._played and time_of(own[0]) <= moment:
                self._engine.extend(agent, self.between(agent, self._played, moment))
        for agent in self._engine.outdated():
            self._engine.refold(agent, self.between(agent, -inf, moment))
        self._played = moment
        return self._engine

    def between(self, agent: str, after: float, until: float) -> list[Event]:
        own = self.events.get(agent, [])
        return own[bisect_right(own, after, key=time_of) : bisect_right(own, until, key=time_of)]
