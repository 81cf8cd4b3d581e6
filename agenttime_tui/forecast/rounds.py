"""A run's rounds as forecasts see them: by stage key, without wait stages."""

from functools import cached_property
from itertools import takewhile
from math import sqrt

from agenttime_tui.timing.intervals import length, union
from agenttime_tui.timing.run_summary import AgentTimes, Round, RunSummary
from agenttime_tui.timing.stage_titles import is_wait_stage, not_started, stage_key

HANDOVER_S = 1.0  # rounds that overlap by no more than this came one after the other
_EARLY_ROUNDS = 6


class Rounds:
    """Where a run has items, they go round and its stages do not: each stage then has one round."""

    def __init__(self, run: RunSummary, waits: frozenset[str]) -> None:
        self.run = run
        self.titles = {stage_key(title): title for title in run.titles if not is_wait_stage(title, waits)}
        self.by_stage: dict[str, list[Round]] = {}
        for round_ in run.rounds:
            if not is_wait_stage(round_.stage, waits):
                self.by_stage.setdefault(stage_key(round_.stage), []).append(round_)
        if run.items and run.rounds:
            slots = max(round_.at_once for round_ in run.rounds)  # its stages share them
            self.by_stage = {stage: [_joined(own, slots)] for stage, own in self.by_stage.items()}
        # Each with its stage's key and its number within that stage, by start.
        self.all = [(stage, *pair) for stage, own in self.by_stage.items() for pair in enumerate(own)]
        self.all.sort(key=lambda row: row[2].begin)

    @cached_property
    def finished(self) -> dict[str, list[Round]]:
        """Each stage's rounds before the first that was cut short."""
        return {
            stage: list(takewhile(lambda round_: round_.state == "done", own))
            for stage, own in self.by_stage.items()
        }

    @cached_property
    def early_times(self) -> dict[str, float]:
        """The log of an agent's usual time in the first round of each early stage."""
        return {
            stage: round_.times.log_mean
            for stage, number, round_ in self.all[:_EARLY_ROUNDS]
            if not number and round_.state == "done"
        }

    @property
    def length_s(self) -> float:
        """Its working time, without wait stages or work that was done again."""
        own = [round_ for _, _, round_ in self.all]
        covered_s = length(union((round_.begin, round_.end) for round_ in own))
        return max(0.0, covered_s - sum([round_.redone_s for round_ in own]))

    @property
    def to_come(self) -> list[str]:
        started = [own[0].stage for own in self.by_stage.values()]
        return [stage_key(title) for title in not_started(list(self.titles.values()), started)]

    def knows(self, stage: str) -> bool:
        return stage in self.by_stage or stage in self.titles

    def agents_in(self, stage: str) -> int:
        return sum([round_.agents for round_ in self.by_stage.get(stage, ())])


def _joined(rounds: list[Round], slots: int) -> Round:
    unfinished = [round_.state for round_ in rounds if round_.state != "done"]
    return rounds[0]._replace(
        end=max(round_.end for round_ in rounds),
        work_s=sum(round_.work_s for round_ in rounds),
        redone_s=sum(round_.redone_s for round_ in rounds),
        agents=sum(round_.agents for round_ in rounds),
        steps=sum(round_.steps for round_ in rounds),
        agent_s=sum(round_.agent_s for round_ in rounds),
        state=unfinished[-1] if unfinished else "done",
        at_once=slots,
        times=_pooled([round_.times for round_ in rounds]),
        repeat_times=_pooled([round_.repeat_times for round_ in rounds]),
    )


def _pooled(parts: list[AgentTimes]) -> AgentTimes:
    agents = sum(part.agents for part in parts)
    mean = sum(part.log_mean * part.agents for part in parts) / max(agents, 1)
    within = sum((part.agents - 1) * part.log_sd**2 for part in parts if part.agents)
    between = sum(part.agents * (part.log_mean - mean) ** 2 for part in parts)
    return AgentTimes(agents, mean, sqrt((within + between) / max(agents - 1, 1)))
