"""A task's time by arithmetic: steps at a cost each, fixed costs, retries, rate limits and human waits."""

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple

from agenttime_tui.sessions.basis import Basis
from agenttime_tui.stats import Percentile, Spread
from agenttime_tui.text import listed

Source = Literal["given", "measured", "assumed", "published", "unknown"]
Gate = Literal["in range", "borderline", "out of range", "unknown"]

RELIABLE_HORIZON_H = 16.0
_WELL_UNDER = 0.5  # of the horizon
_MORE_STEPS = 1.5  # at p90, where no count is given


class Input(NamedTuple):
    value: float
    source: Source
    detail: str = ""

    @property
    def known(self) -> bool:
        return self.source != "unknown"

    @property
    def words(self) -> str:
        return f"{self.source}: {self.detail}" if self.detail else self.source


_UNKNOWN = Input(0, "unknown")

# For use only until the user has figures of their own, and always by name.
PUBLISHED = {
    "step_s": Input(14.3, "published", "one Codex user's 41 sessions"),
    "step_p90_s": Input(27.0, "published", "TraceLab's mean"),
    "permission_s": Input(84.0, "published", "TraceLab's median human gap"),
    "turn_gap_s": Input(1512.0, "published", "a Microsoft study's median"),
    "review_s": Input(45_360.0, "published", "median wait for a first review"),
}


class Given(NamedTuple):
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
    times: Input | None  # a fixed cost comes once
    each_s: Input
    calls: Input | None = None  # in each, for a retry loop

    @property
    def inputs(self) -> list[Input]:
        return [*filter(None, [self.times, self.calls]), self.each_s]

    @property
    def seconds(self) -> float:
        return prod(part.value for part in self.inputs)

    @property
    def known(self) -> bool:
        never = self.times is not None and self.times.known and not self.times.value
        return never or all(part.known for part in self.inputs)


class StepEstimate(NamedTuple):
    p50: list[Line]
    p90: list[Line]
    human: list[Line]
    gate: Gate | None  # None if it was not asked for

    @property
    def p50_s(self) -> float:
        return sum(line.seconds for line in self.p50)

    @property
    def p90_s(self) -> float:
        return sum(line.seconds for line in self.p90)

    @property
    def unknown(self) -> list[str]:
        return list(
            dict.fromkeys(line.name for line in (*self.p50, *self.p90, *self.human) if not line.known)
        )

    @property
    def unknown_waits(self) -> list[str]:
        return [line.name for line in self.human if not line.known]

    @property
    def human_s(self) -> float | None:
        """The waits that are known; None where that would make the unknown ones look like none."""
        seconds = sum(line.seconds for line in self.human)
        return None if self.unknown_waits and not seconds else seconds

    @property
    def elapsed_s(self) -> float | None:
        return None if self.human_s is None else self.p50_s + self.human_s

    @property
    def main_factor(self) -> str:
        """The line that grows most from p50 to p90."""
        growth = {low.name: high.seconds - low.seconds for low, high in zip(self.p50, self.p90, strict=True)}
        return max(growth, key=growth.__getitem__)


def by_steps(given: Given, basis: Basis) -> StepEstimate:
    usual, overall = basis.typical, basis.overall
    steps = Input(given.steps, "given")
    more_steps = _input(given.steps_p90, otherwise=Input(round(given.steps * _MORE_STEPS), "assumed"))
    cost = _input(given.step_cost, overall.step_s, "p50", PUBLISHED["step_s"])
    high_cost = _at_least(_input(given.step_cost_p90, overall.step_s, "p90", PUBLISHED["step_p90_s"]), cost)
    retries = _input(given.retries, usual.retries, "p75")
    more_retries = _at_least(_input(given.retries_p90, usual.retries, "p90"), retries)
    loop = _input(given.loop_steps, usual.loop_steps or overall.loop_steps)
    limits = _rate_limits(given, basis)
    return StepEstimate(
        p50=[
            Line("steps", steps, cost),
            Line("retries", retries, cost, loop),
            *_fixed(given, basis, "p50"),
            limits,
        ],
        p90=[
            Line("steps", more_steps, high_cost),
            Line("retries", more_retries, cost, loop),
            *_fixed(given, basis, "p90"),
            limits,
        ],
        human=_waits(given, basis),
        gate=_gate(given.human_hours, given.horizon),
    )


def _fixed(given: Given, basis: Basis, percentile: Percentile) -> list[Line]:
    if given.fixed:
        return [Line(f"fixed: {name}", None, Input(seconds, "given")) for name, seconds in given.fixed]
    tools = listed([cost.tool for cost in basis.typical.fixed])
    return [
        Line(
            f"fixed: {tools}" if tools else "fixed costs",
            None,
            _input(None, basis.typical.fixed_s, percentile),
        )
    ]


def _rate_limits(given: Given, basis: Basis) -> Line:
    seen = Input(round(basis.typical.throttles, 2), "measured") if basis.typical.steps else _UNKNOWN
    delay = _input(given.retry_after, basis.overall.retry_after_s, "p90")
    return Line("rate limits", _input(given.rate_limits, otherwise=seen), delay)


def _waits(given: Given, basis: Basis) -> list[Line]:
    overall = basis.overall
    # Where no wait was ever measured, the logs cannot tell that there were none.
    asked = _input(given.permissions, basis.typical.permissions if overall.permission_s else None)
    return [
        Line(
            "permission prompts",
            asked,
            _input(None, overall.permission_s, otherwise=PUBLISHED["permission_s"]),
        ),
        Line(
            "turn gaps",
            _input(given.turns),
            _input(None, overall.turn_gap_s, otherwise=PUBLISHED["turn_gap_s"]),
        ),
        Line("reviews", _input(given.reviews), PUBLISHED["review_s"]),
    ]


def _input(
    given: float | None,
    usual: Spread | None = None,
    percentile: Percentile = "p50",
    otherwise: Input = _UNKNOWN,
) -> Input:
    if given is not None:
        return Input(given, "given")
    if usual:
        return Input(getattr(usual, percentile), "measured", f"{percentile} of {usual.samples}")
    return otherwise


def _at_least(high: Input, low: Input) -> Input:
    return high if high.known and high.value >= low.value else low


def _gate(human_hours: float | None, horizon: float | None) -> Gate | None:
    if human_hours is None:
        return None
    if horizon is None:
        return "unknown"
    horizon = min(horizon, RELIABLE_HORIZON_H)
    if human_hours <= _WELL_UNDER * horizon:
        return "in range"
    return "borderline" if human_hours <= horizon else "out of range"
