"""Totals over a group of agents: a round, a stage or a run."""

from collections.abc import Iterable, Sequence
from math import inf

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.intervals import length, union
from agenttime_tui.timing.model import Agent, Clocks, Limit
from agenttime_tui.timing.usage import total_usage

NO_CLOCKS = Clocks(start=inf, end=-inf)


def clocks_of(agents: Sequence[Agent], base: Clocks = NO_CLOCKS) -> Clocks:
    """Of `agents` together with those that `base` counts."""
    if not agents:
        return base
    spans = union([*base.spans, *[(agent.start, agent.end) for agent in agents]])
    work = union([*base.work, *[part for agent in agents for part in agent.work]])
    kept = union([*base.kept, *[part for agent in agents for part in agent.kept]])
    working_s, tokens = length(work), base.tokens
    for agent in agents:
        tokens = tokens.plus(agent.tokens)
    lost = [agent for agent in agents if agent.lost]
    for_good = [agent for agent in lost if not agent.replaced]
    abandoned = [agent for agent in for_good if agent.cause not in ("", "request") and not agent.followed]
    return Clocks(
        start=spans[0][0],
        end=spans[-1][1],
        spans=tuple(spans),
        work=tuple(work),
        kept=tuple(kept),
        wall_s=length(spans),
        working_s=working_s,
        redone_s=max(0.0, round(working_s - length(kept), 3)),
        agent_s=round(base.agent_s + sum([agent.work_s for agent in agents]), 3),
        agents=base.agents + len(agents),
        lost=base.lost + len(lost),
        lost_for_good=base.lost_for_good + len(for_good),
        skipped=base.skipped + sum([agent.activity == "skipped" for agent in agents]),
        replaced=base.replaced + sum([agent.replaced for agent in agents]),
        abandoned=base.abandoned + len(abandoned),
        in_flight=base.in_flight + sum([agent.in_flight for agent in agents]),
        steps=base.steps + sum([agent.steps for agent in agents]),
        longest_call_s=max(base.longest_call_s, *[agent.longest_call[0] for agent in agents]),
        tokens=tokens,
        recorded=base.recorded + sum([agent.recorded for agent in agents]),
        usage=total_usage([*base.usage, *[use for agent in agents for use in agent.usage]]),
    )


class LogTotals:
    """What the lines of a run's agents say together, by which any one of them is judged."""

    def __init__(self, states: Iterable[AgentState], base: "LogTotals | None" = None) -> None:
        self.last_line: float = base.last_line if base else 0.0
        self.last_work: float = base.last_work if base else 0.0
        self.served: float = base.served if base else 0.0  # when the latest answered request began
        self.reply_s: float = base.reply_s if base else 0.0
        self.replies: int = base.replies if base else 0
        self.longest: dict[str, float] = dict(base.longest) if base else {}
        self.limits: list[Limit] = list(base.limits) if base else []
        self.replies_by_setup: dict[tuple[str, str], int] = dict(base.replies_by_setup) if base else {}
        for state in states:
            self._add(state)

    def _add(self, state: AgentState) -> None:
        self.last_line = max(self.last_line, state.last)
        self.last_work = max(self.last_work, state.last_work)
        self.served = max(self.served, state.served)
        self.reply_s += state.reply_s
        self.replies += state.replies
        self.limits += state.limits
        for tool, took in state.longest.items():
            if took > self.longest.get(tool, 0.0):
                self.longest[tool] = took
        if state.model:
            setup = (state.model, state.effort)
            self.replies_by_setup[setup] = self.replies_by_setup.get(setup, 0) + state.replies

    @property
    def usual_reply_s(self) -> float:
        return round(self.reply_s / self.replies, 3) if self.replies else 0.0

    @property
    def main_setup(self) -> tuple[str, str]:
        """The model and effort that gave the most replies."""
        return max(sorted(self.replies_by_setup), key=self.replies_by_setup.__getitem__, default=("", ""))
