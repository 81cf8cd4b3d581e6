"""Running totals over a group of agents: a round, a stage or a run."""

from collections.abc import Iterable
from math import inf

from agenttime_tui.timing.intervals import Cover
from agenttime_tui.timing.model import Agent, Clocks, Tokens


class Tally:
    def __init__(self) -> None:
        self.wall, self.work, self.kept = Cover(), Cover(), Cover()
        self.start, self.end = inf, -inf
        self.agent_s = self.longest_call_s = 0.0
        self.agents = self.lost = self.replaced = self.abandoned = self.in_flight = 0
        self.steps = self.recorded = 0
        self.tokens = Tokens()

    def add(self, agent: Agent) -> None:
        self.wall.add(agent.start, agent.end)
        redone = agent.replaced and agent.lost
        for start, end in agent.work:
            self.work.add(start, end)
            if not redone:
                self.kept.add(start, end)
        self.start, self.end = min(self.start, agent.start), max(self.end, agent.end)
        self.agent_s += agent.work_s
        self.longest_call_s = max(self.longest_call_s, agent.longest_call[0])
        self.agents += 1
        if agent.lost:
            self.lost += 1
            self.abandoned += not agent.replaced and agent.cause in ("limit", "api", "stop", "watchdog")
        elif agent.activity != "done":
            self.in_flight += 1
        self.replaced += agent.replaced
        self.steps += agent.steps
        self.recorded += agent.recorded
        self.tokens = self.tokens.plus(agent.tokens)

    def with_agents(self, agents: Iterable[Agent]) -> "Tally":
        """A tally that also counts `agents`; this one stays as it is."""
        twin = Tally()
        vars(twin).update(vars(self), wall=self.wall.copy(), work=self.work.copy(), kept=self.kept.copy())
        for agent in agents:
            twin.add(agent)
        return twin

    def clocks(self) -> Clocks:
        # Logs have milliseconds; rounding to them makes the sums the same in any order of adding.
        return Clocks(
            start=self.start,
            end=self.end,
            wall_s=round(self.wall.total, 3),
            working_s=round(self.work.total, 3),
            agent_s=round(self.agent_s, 3),
            redone_s=max(0.0, round(self.work.total - self.kept.total, 3)),
            work=self.work.intervals(),
            agents=self.agents,
            lost=self.lost,
            replaced=self.replaced,
            abandoned=self.abandoned,
            in_flight=self.in_flight,
            steps=self.steps,
            longest_call_s=self.longest_call_s,
            tokens=self.tokens,
            recorded=self.recorded,
        )
