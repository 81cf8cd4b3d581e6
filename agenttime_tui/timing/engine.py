"""The engine: takes in a run's facts and events, and gives the run as it stands at any `now`."""

from collections.abc import Iterable
from typing import Literal

from agenttime_tui.timing import endings
from agenttime_tui.timing.activity import Moment, open_agent
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.events import Event
from agenttime_tui.timing.facts import Fact
from agenttime_tui.timing.gaps import idle_time
from agenttime_tui.timing.grouping import Grouping, episodes_of
from agenttime_tui.timing.intervals import union
from agenttime_tui.timing.model import MAIN, Clocks, Ending, GroupBy, Rules, Run, RunKind
from agenttime_tui.timing.permissions import prompts_seen
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.totals import LogTotals, clocks_of


class Engine:
    def __init__(self, run_id: str, kind: RunKind, rules: Rules) -> None:
        self.id, self.kind, self.rules = run_id, kind, rules
        self.facts = RunFacts()
        self.states: dict[str, AgentState] = {}
        self._groupings: dict[GroupBy, Grouping] = {}

    def learn(self, facts: Iterable[Fact]) -> list[Fact]:
        """Take in facts, and return those that were new. Then `refold` each of `outdated`."""
        fresh = self.facts.learn(facts)
        if fresh:
            self._groupings.clear()
        return fresh

    def outdated(self) -> list[str]:
        """The agents that were folded before a stop or a prompt in their past was known."""
        return [agent for agent, state in self.states.items() if not state.agrees_with(self.facts.marks)]

    def extend(self, agent: str, events: list[Event]) -> bool:
        """Take in an agent's next events. If they lie far in its past: False, and call `refold`."""
        if not events:
            return True
        if agent not in self.states:
            self.states[agent] = AgentState()
        state = self.states[agent]
        halt = state.halt
        taken = state.extend(events, self.rules.gap_s, self.facts.marks)
        if halt != state.halt or any(agent not in grouping.open for grouping in self._groupings.values()):
            self._groupings.clear()
        return taken

    def refold(self, agent: str, all_events: list[Event]) -> None:
        self.states.pop(agent, None)
        self._groupings.clear()
        self.extend(agent, all_events)

    def snapshot(self, now: float, alive: bool = False, by: GroupBy = "stage") -> Run | None:
        """None until an agent or the record has been written. `alive`: the client is known to run."""
        grouping, facts = self._grouping(by), self.facts
        if not grouping.first and not facts.record:
            return None

        # The grouping has the totals of the closed agents, so only the open ones are looked at.
        states = [self.states[agent] for agent in grouping.open]
        totals = LogTotals(states, grouping.totals)
        now = max(round(now, 3), totals.last_line)
        ending = endings.ending_of(self.kind, facts, self.states.values(), totals, now, alive)
        over = ending not in ("", "pause")
        moment = Moment(now, self.rules, over, ending == "pause", facts.last_stop, totals)
        waits = prompts_seen(facts, self.states).waits
        agents = {
            agent: open_agent(attempt, self.states[agent], moment, waits.get(agent, ()))
            for agent, attempt in grouping.open.items()
        }

        clocks = clocks_of(list(agents.values()), grouping.clocks) if grouping.first else self._no_clocks()
        end = clocks.end if over else now
        flight = tuple(agent for agent in agents.values() if agent.in_flight)
        lost = (*grouping.lost, *(agent for agent in agents.values() if agent.lost))
        episodes = (*grouping.episodes, *(pair for agent in agents.values() for pair in episodes_of(agent)))

        limits = tuple(sorted(totals.limits, key=lambda limit: limit.at))
        limit = endings.limit_in_force(grouping.limited, states, totals.served, now)
        long_calls = [(call.start, call.end, call.tool) for _, call in episodes if call.what == "tool"]
        open_calls = [(agent.since, now, agent.tool) for agent in flight if agent.activity == "tool"]
        gaps, limit_s = idle_time(clocks.work, end, limits, long_calls + open_calls, self.rules.gap_s)

        if ending:
            any_done = grouping.any_done or any(agent.activity == "done" for agent in agents.values())
            state = endings.end_state(self.kind, ending, facts, lost, any_done)
        else:
            state = endings.live_state(flight, limit)

        permissions = [*grouping.waits, *(wait for own in states for wait in own.waits)]
        permissions += [(start, min(answered, end)) for own in waits.values() for start, answered in own]
        lead = self.states.get(MAIN) or self.states.get(grouping.first)
        newest = max(states, key=lambda state: state.first, default=lead)
        model, effort = totals.main_setup
        return Run(
            id=self.id,
            kind=self.kind,
            name=facts.name or (self.id if self.kind == "workflow" else f"session {self.id[:8]}"),
            project=lead.folder if lead else "",
            state=state,
            now=now,
            clocks=clocks,
            stages=grouping.stages(agents),
            titles=facts.titles,
            flight=flight,
            lost=lost,
            episodes=episodes,
            gaps=gaps,
            limit_s=limit_s,
            limits=limits,
            limit=limit,
            permissions=tuple(union(permissions)),
            client=_client(alive, ending),
            record=facts.record,
            ended_by=ending,
            last_line=totals.last_line or clocks.end,
            usual_reply_s=totals.usual_reply_s,
            model=model,
            effort=effort,
            origins=tuple(sorted(facts.origins)),
            gap_s=self.rules.gap_s,
            incomplete=facts.damage is not None,
            headless=bool(newest and newest.headless),
            client_version=newest.version if newest else "",
        )

    def _grouping(self, by: GroupBy) -> Grouping:
        if by not in self._groupings:
            self._groupings[by] = Grouping(self.facts, self.states, self.rules, self.kind, by)
        return self._groupings[by]

    def _no_clocks(self) -> Clocks:
        """Of a run that ended before any agent began."""
        record = self.facts.record
        assert record
        return Clocks(start=record.at - record.duration_s, end=record.at)


def _client(alive: bool, ending: Ending) -> Literal["alive", "gone", "unknown"]:
    if alive:
        return "alive"
    return "gone" if ending in ("client", "exit") else "unknown"
