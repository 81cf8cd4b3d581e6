"""A task's time by arithmetic: steps at a cost each, fixed costs, retries, rate limits and human waits."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.sessions.basis import Basis
from agenttime_tui.stats import Spread
from agenttime_tui.text import listed

GIVEN, MEASURED, ASSUMED, UNKNOWN = "given", "measured", "assumed", "unknown"
RELIABLE_HORIZON_H = 16.0
_WELL_UNDER = 0.5  # of the horizon
_MORE_STEPS = 1.5  # at p90, where no count is given


class Input(NamedTuple):
    value: float
    source: str


# For use only until the user has figures of their own, and always by name.
PUBLISHED = {
    "step_s": Input(14.3, "published: one Codex user's 41 sessions"),
    "step_p90_s": Input(27.0, "published: TraceLab's mean"),
    "permission_s": Input(84.0, "published: TraceLab's median human gap"),
    "turn_gap_s": Input(1512.0, "published: a Microsoft study's median"),
    "review_s": Input(45_360.0, "published: median wait for a first review"),
}


class Plan(NamedTuple):
    """What the user or the agent knows. The rest comes from history."""

    steps: int
    steps_p90: int | None = None
    step_cost: float | None = None
    step_cost_p90: float | None = None
    retries: int | None = None
    retries_p90: int | None = None
    loop_steps: int | None = None
    fixed: Sequence[tuple[str, float]] = ()
    rate_limits: int | None = None
    retry_after: float | None = None
    permissions: int | None = None
    turns: int | None = None
    reviews: int | None = None
    human_hours: float | None = None
    horizon: float | None = None


class Line(NamedTuple):
    """So many of something, at so many seconds each."""

    name: str
    times: Input
    each_s: Input
    calls: Input | None = None  # in each, for a retry loop

    @property
    def seconds(self) -> float:
        return self.times.value * self.each_s.value * (self.calls.value if self.calls else 1.0)

    @property
    def inputs(self) -> list[Input]:
        return [self.times, *filter(None, [self.calls]), self.each_s]

    @property
    def known(self) -> bool:
        none = self.times.source != UNKNOWN and not self.times.value
        return none or all(part.source != UNKNOWN for part in self.inputs)


class StepEstimate(NamedTuple):
    p50: list[Line]
    p90: list[Line]
    human: list[Line]
    gate: str  # in range, borderline, out of range or unknown; empty if it was not asked for

    @property
    def p50_s(self) -> float:
        return sum(line.seconds for line in self.p50)

    @property
    def p90_s(self) -> float:
        return sum(line.seconds for line in self.p90)

    @property
    def human_s(self) -> float:
        return sum(line.seconds for line in self.human)

    @property
    def elapsed_s(self) -> float:
        return self.p50_s + self.human_s

    @property
    def main_factor(self) -> str:
        """The line that grows most from p50 to p90."""
        pairs = zip(self.p50, self.p90, strict=True)
        return max(pairs, key=lambda pair: pair[1].seconds - pair[0].seconds)[0].name


def by_steps(plan: Plan, basis: Basis) -> StepEstimate:
    usual, overall = basis.typical, basis.overall
    steps = Input(plan.steps, GIVEN)
    more_steps = _input(plan.steps_p90, otherwise=Input(round(plan.steps * _MORE_STEPS), ASSUMED))
    cost = _input(plan.step_cost, overall.step_s, "p50", PUBLISHED["step_s"])
    high_cost = _at_least(_input(plan.step_cost_p90, overall.step_s, "p90", PUBLISHED["step_p90_s"]), cost)
    retries = _input(plan.retries, usual.retries, "p75")
    more_retries = _at_least(_input(plan.retries_p90, usual.retries, "p90"), retries)
    loop = _input(plan.loop_steps, usual.loop_steps or overall.loop_steps)
    once = Input(1, GIVEN)
    fixed = high_fixed = [Line(f"fixed: {name}", once, Input(seconds, GIVEN)) for name, seconds in plan.fixed]
    if not fixed:
        tools = listed([cost.tool for cost in usual.fixed])
        name = f"fixed: {tools}" if tools else "fixed costs"
        fixed, high_fixed = ([Line(name, once, _input(None, usual.fixed_s, p))] for p in ("p50", "p90"))
    seen = Input(round(usual.throttles, 2), MEASURED) if usual.steps else Input(0, UNKNOWN)
    delay = _input(plan.retry_after, overall.retry_after_s, "p90")
    buffer = Line("rate limits", _input(plan.rate_limits, otherwise=seen), delay)
    # Where no wait was ever measured, the logs cannot tell that there were none.
    asked = _input(plan.permissions, usual.permissions if overall.permission_s else None)
    return StepEstimate(
        p50=[Line("steps", steps, cost), Line("retries", retries, cost, loop), *fixed, buffer],
        p90=[
            Line("steps", more_steps, high_cost),
            Line("retries", more_retries, cost, loop),
            *high_fixed,
            buffer,
        ],
        human=[
            Line(
                "permission prompts",
                asked,
                _input(None, overall.permission_s, "p50", PUBLISHED["permission_s"]),
            ),
            Line(
                "turn gaps",
                _input(plan.turns),
                _input(None, overall.turn_gap_s, "p50", PUBLISHED["turn_gap_s"]),
            ),
            Line("reviews", _input(plan.reviews), PUBLISHED["review_s"]),
        ],
        gate=_gate(plan.human_hours, plan.horizon),
    )


def _input(
    given: float | None, usual: Spread | None = None, share: str = "p50", otherwise: Input | None = None
) -> Input:
    if given is not None:
        return Input(given, GIVEN)
    if usual:
        return Input(getattr(usual, share), f"{MEASURED} {share} (n={usual.samples})")
    return otherwise or Input(0, UNKNOWN)


def _at_least(high: Input, low: Input) -> Input:
    return high if high.value >= low.value and high.source != UNKNOWN else low


def _gate(human_hours: float | None, horizon: float | None) -> str:
    if human_hours is None:
        return ""
    if horizon is None:
        return UNKNOWN
    horizon = min(horizon, RELIABLE_HORIZON_H)
    if human_hours <= _WELL_UNDER * horizon:
        return "in range"
    return "borderline" if human_hours <= horizon else "out of range"
