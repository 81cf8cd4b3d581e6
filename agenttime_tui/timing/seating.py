"""Groups a run's agents, and keeps the totals of those that have ended.

It is worked out when an agent starts or ends. A line appended by an agent in flight leaves it
standing, so the cost of that line does not grow with the run.
"""

from collections.abc import Mapping

from agenttime_tui.timing.activity import ended_agent, recorded_agent
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.attempts import Attempt, seats_of
from agenttime_tui.timing.model import Agent, Episode, Rules, Stage, stage_key
from agenttime_tui.timing.rounds import rounds
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.stalls import Pulse
from agenttime_tui.timing.tally import Tally


class _Group:
    def __init__(self, name: str, waits: bool) -> None:
        self.name, self.waits = name, waits
        self.tally = Tally()
        self.rounds: dict[int, Tally] = {}
        self.agents: list[Agent | None] = []  # None holds the place of one that has not ended
        self.round_of: list[int] = []
        self.places: dict[str, int] = {}
        self.frozen: Stage | None = None

    def seat(self, agent_id: str, number: int, ended: Agent | None) -> None:
        if number and not self.rounds:
            self.rounds[0] = self.tally.with_agents(())  # until now the group was its only round
        if self.rounds and number not in self.rounds:
            self.rounds[number] = Tally()
        if ended:
            self.tally.add(ended)
            if self.rounds:
                self.rounds[number].add(ended)
        else:
            self.places[agent_id] = len(self.agents)
        self.agents.append(ended)
        self.round_of.append(number)

    def stage(self, open_agents: Mapping[str, Agent]) -> Stage:
        if self.frozen:
            return self.frozen
        agents = self.agents[:]
        joining: dict[int, list[Agent]] = {}
        for agent_id, place in self.places.items():
            agents[place] = open_agents[agent_id]
            joining.setdefault(self.round_of[place], []).append(open_agents[agent_id])
        clocks = self.tally.with_agents(open_agents[agent_id] for agent_id in self.places).clocks()
        visits = [
            tally.with_agents(joining.get(number, ())).clocks() for number, tally in self.rounds.items()
        ]
        everyone = tuple(filter(None, agents))
        stage = Stage(
            self.name, clocks, tuple(visits or [clocks]), everyone, tuple(self.round_of), self.waits
        )
        if not self.places:
            self.frozen = stage
        return stage


class Seating:
    def __init__(
        self, facts: RunFacts, states: Mapping[str, AgentState], rules: Rules, kind: str, by: str
    ) -> None:
        jobs, words = facts.standing()
        seats = seats_of(facts, states, jobs, words, rules.gap_s, kind == "session", by)
        self.queued = sum(word == "started" and agent not in states for agent, word in words.items())
        self.tally = Tally()
        self.open: dict[str, Attempt] = {}
        self.lost: list[Agent] = []
        self.episodes: list[tuple[Agent, Episode]] = []
        self.parked: list[AgentState] = []  # failed on a limit, and not tried again
        self.first = seats[0] if seats else None
        self._groups: dict[str, _Group] = {}
        for seat, number in zip(seats, rounds(seats), strict=True):
            if seat.group not in self._groups:
                self._groups[seat.group] = _Group(seat.group, stage_key(seat.stage) in rules.wait_stages)
            self._groups[seat.group].seat(seat.agent, number, self._settle(seat, facts, states))
        self.pulse = Pulse().with_tracks(state for agent, state in states.items() if agent not in self.open)

    def _settle(self, seat: Attempt, facts: RunFacts, states: Mapping[str, AgentState]) -> Agent | None:
        state = states.get(seat.agent)
        if state is None:
            agent = recorded_agent(seat, facts.rows[seat.agent])
        elif seat.word in ("result", "failed") or seat.replaced:
            agent = ended_agent(seat, state)
            if state.parked and agent.lost and not seat.replaced:
                self.parked.append(state)
        else:
            self.open[seat.agent] = seat
            return None
        self.tally.add(agent)
        if agent.lost:
            self.lost.append(agent)
        self.episodes += episodes_of(agent)
        return agent

    def stages(self, open_agents: Mapping[str, Agent]) -> tuple[Stage, ...]:
        return tuple(group.stage(open_agents) for group in self._groups.values())


def episodes_of(agent: Agent) -> list[tuple[Agent, Episode]]:
    return [(agent, episode) for episode in (*agent.episodes, agent.failing) if episode]
