"""Groups a run's agents, and keeps the totals of those that are closed.

It is worked out when an agent starts or ends. A line appended by an agent in flight leaves it
standing, so the cost of that line does not grow with the run.
"""

from collections.abc import Mapping

from agenttime_tui.timing.activity import closed_agent, recorded_agent
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.attempts import Attempt, attempts_of, round_numbers
from agenttime_tui.timing.model import Agent, Episode, GroupBy, Rules, RunKind, Stage
from agenttime_tui.timing.permissions import prompts_seen
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.stage_titles import is_wait_stage
from agenttime_tui.timing.totals import LogTotals, clocks_of


class _Group:
    def __init__(
        self, name: str, members: list[tuple[str, int]], closed: Mapping[str, Agent], waits: bool
    ) -> None:
        """`members` are its agents' ids, each with its round."""
        self._agents = [closed.get(agent) for agent, _ in members]
        self._open = [(place, *member) for place, member in enumerate(members) if member[0] not in closed]
        by_round: list[list[Agent]] = [[] for _ in range(max(number for _, number in members) + 1)]
        for agent, number in members:
            if agent in closed:
                by_round[number].append(closed[agent])
        agents = tuple(filter(None, self._agents))
        clocks = clocks_of(agents)
        rounds = tuple(map(clocks_of, by_round)) if len(by_round) > 1 else (clocks,)
        self._closed = Stage(name, clocks, rounds, agents, tuple(number for _, number in members), waits)

    def stage(self, open_agents: Mapping[str, Agent]) -> Stage:
        if not self._open:
            return self._closed
        agents, rounds = self._agents[:], list(self._closed.rounds)
        joining: dict[int, list[Agent]] = {}
        for place, agent, number in self._open:
            agents[place] = open_agents[agent]
            joining.setdefault(number, []).append(open_agents[agent])
        clocks = clocks_of([agent for own in joining.values() for agent in own], self._closed.clocks)
        for number, own in joining.items():
            rounds[number] = clocks_of(own, rounds[number]) if len(rounds) > 1 else clocks
        return self._closed._replace(clocks=clocks, rounds=tuple(rounds), agents=tuple(filter(None, agents)))


class Grouping:
    def __init__(
        self, facts: RunFacts, states: Mapping[str, AgentState], rules: Rules, kind: RunKind, by: GroupBy
    ) -> None:
        attempts = attempts_of(facts, states, kind, rules.gap_s)
        waits = prompts_seen(facts, states).waits
        self.first = attempts[0].agent if attempts else ""
        self.open: dict[str, Attempt] = {}
        closed: dict[str, Agent] = {}
        members: dict[str, list[tuple[str, int]]] = {}
        wait_groups = set()
        for attempt, number in zip(attempts, round_numbers(attempts, by), strict=True):
            agent, group = attempt.agent, attempt.group(by)
            if group not in members and is_wait_stage(attempt.stage, rules.wait_stages):
                wait_groups.add(group)
            members.setdefault(group, []).append((agent, number))
            if agent not in states:
                closed[agent] = recorded_agent(attempt, facts.rows[agent])
            elif attempt.closed:
                closed[agent] = closed_agent(attempt, states[agent], facts, waits.get(agent, ()))
            else:
                self.open[agent] = attempt
        self._groups = [_Group(name, own, closed, name in wait_groups) for name, own in members.items()]
        self.clocks = clocks_of(list(closed.values()))
        self.lost = [agent for agent in closed.values() if agent.lost]
        self.any_done = any(agent.activity == "done" for agent in closed.values())
        self.episodes = [pair for agent in closed.values() for pair in episodes_of(agent)]
        self.limited = [states[a.id] for a in self.lost if a.cause == "limit" and not a.replaced]
        self.waits = [wait for agent in closed if agent in states for wait in states[agent].waits]
        self.totals = LogTotals(state for agent, state in states.items() if agent not in self.open)

    def stages(self, open_agents: Mapping[str, Agent]) -> tuple[Stage, ...]:
        return tuple(group.stage(open_agents) for group in self._groups)


def episodes_of(agent: Agent) -> list[tuple[Agent, Episode]]:
    return [(agent, episode) for episode in (*agent.episodes, agent.failing) if episode]
