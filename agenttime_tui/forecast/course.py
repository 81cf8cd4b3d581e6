"""The course that a run took, as forecasts see it: rounds by stage key, without waits or redone work."""

from functools import lru_cache

from agenttime_tui.timing.run_summary import Round, RunSummary
from agenttime_tui.timing.stage_titles import is_wait_stage, stage_key

HANDOVER_S = 1.0  # visits that overlap by no more than this came one after the other

key_of = lru_cache(maxsize=4096)(stage_key)


class Leg:
    """One visit, placed in its run."""

    __slots__ = ("adds", "round", "span_s", "stage", "visit")

    def __init__(self, visit: Round, stage: str, round_: int, covered_to: float) -> None:
        length = visit.end - visit.begin
        self.visit, self.stage, self.round = visit, stage, round_
        self.span_s = max(length - visit.redone_s, 0.0)
        # The share of it that made the run longer, which is less than all where stages overlap.
        self.adds = 1.0 if covered_to <= visit.begin else max(visit.end - covered_to, 0.0) / (length or 1.0)


class Course:
    __slots__ = ("legs", "plan", "rounds", "run")

    def __init__(self, run: RunSummary, waits: frozenset[str]) -> None:
        self.run = run
        self.plan: dict[str, str] = {}  # titles by key
        for title in run.titles:
            if not is_wait_stage(title, waits):
                self.plan.setdefault(key_of(title), title)
        self.legs: list[Leg] = []
        self.rounds: dict[str, list[Leg]] = {}
        covered_to = 0.0
        for visit in run.rounds:
            stage = key_of(visit.stage)
            if not is_wait_stage(visit.stage, waits):
                own = self.rounds.setdefault(stage, [])
                leg = Leg(visit, stage, len(own), covered_to)
                own.append(leg)
                self.legs.append(leg)
                if visit.end > covered_to:
                    covered_to = visit.end

    @property
    def length_s(self) -> float:
        return sum([leg.span_s * leg.adds for leg in self.legs])

    @property
    def to_come(self) -> list[str]:
        return [stage for stage in self.plan if stage not in self.rounds]

    def knows(self, stage: str) -> bool:
        return stage in self.rounds or stage in self.plan
