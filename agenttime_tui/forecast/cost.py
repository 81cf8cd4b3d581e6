"""What the rest of a run will cost: the agent time left in each stage, at that stage's cost a second."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from agenttime_tui.forecast.finish import TimeLeft
from agenttime_tui.forecast.outlook import CostLeft
from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.similar_runs import Similar
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.prices import Cost, Prices, total_cost
from agenttime_tui.timing.stage_titles import stage_key

# What was known before counts for as much as this much agent time in the run itself. An agent's first reply
# writes its whole prompt to the cache, so its first seconds are far dearer than the rest.
_PRIOR_S = 600.0
_RUNS_KEPT = 256


class Spending(NamedTuple):
    cost: Cost
    agent_s: float


_NOTHING = Spending(Cost(), 0.0)


def spending_of(run: Run, prices: Prices) -> dict[str, Spending]:
    """By stage key."""
    spending: dict[str, Spending] = {}
    for stage in run.stages:
        cost, agent_s = spending.get(stage_key(stage.name), _NOTHING)
        cost = total_cost([cost, prices.cost_of(stage.clocks)])
        spending[stage_key(stage.name)] = Spending(cost, agent_s + stage.clocks.agent_s)
    return spending


class UsualRates:
    """Dollars for a second of agent time, before the run's own agents are looked at."""

    def __init__(
        self, similar: Sequence[Similar], others: Sequence[Rounds], model: str, prices: Prices
    ) -> None:
        """`others` are the user's latest runs of any workflow. `model` is the run's main one."""
        by_stage: dict[str, list[tuple[Spending, float]]] = {}
        for other, weight in similar:
            for stage, spent in _past_spending(other, model, prices).items():
                by_stage.setdefault(stage, []).append((spent, weight))
        self.by_stage = {stage: _rate(own) for stage, own in by_stage.items()}
        self.overall = _rate([pair for own in by_stage.values() for pair in own])
        if self.overall is None:
            every = [spent for other in others for spent in _past_spending(other, model, prices).values()]
            self.overall = _rate([(spent, 1.0) for spent in every])


@lru_cache(_RUNS_KEPT)
def _past_spending(past: Rounds, model: str, prices: Prices) -> dict[str, Spending]:
    """A run that never used `model` is priced as if that had been its main one."""
    run = past.run
    swapped = (
        run.model if model and model not in {use.model for stage in run.usage for use in stage} else None
    )
    spending = {}
    for (title, _), usage in zip(run.stages, run.usage, strict=False):
        if rounds := past.by_stage.get(stage_key(title)):
            cost = prices.cost([use._replace(model=model) if use.model == swapped else use for use in usage])
            spending[stage_key(title)] = Spending(cost, sum([round_.agent_s for round_ in rounds]))
    return spending


def _tells(spent: Spending) -> bool:
    return spent.cost.whole and spent.cost.priced_usd > 0 and spent.agent_s > 0


def _rate(weighted: Iterable[tuple[Spending, float]]) -> float | None:
    telling = [(spent, weight) for spent, weight in weighted if spent.cost.whole and spent.agent_s > 0]
    seconds = sum([spent.agent_s * weight for spent, weight in telling])
    return sum([spent.cost.priced_usd * weight for spent, weight in telling]) / seconds if seconds else None


def _learnt(prior: float | None, seen: Iterable[Spending]) -> float | None:
    telling = [spent for spent in seen if _tells(spent)]
    if prior is None:
        return _rate([(spent, 1.0) for spent in telling])
    usd = sum([spent.cost.priced_usd for spent in telling])
    return (usd + prior * _PRIOR_S) / (sum([spent.agent_s for spent in telling]) + _PRIOR_S)


def cost_left(left: TimeLeft, spending: Mapping[str, Spending], usual: UsualRates) -> CostLeft | None:
    """None if nothing tells the rate, or if a stage that has work left uses a model with no price."""
    rates = {}
    for stage in left.agent_s:
        own = spending.get(stage, _NOTHING)
        prior = usual.by_stage.get(stage)
        if prior is None:
            prior = _learnt(usual.overall, [spent for key, spent in spending.items() if key != stage])
        rate = _learnt(prior, [own])
        if rate is None or own.cost.unpriced:
            return None
        rates[stage] = rate
    by_stage = {stage: seconds * rates[stage] for stage, seconds in left.agent_s.items()}
    by_agent = {agent: seconds * rates[stage] for (agent, stage), seconds in left.by_agent.items()}
    by_item: dict[str, float] = {}
    for (item, stage), seconds in left.by_item.items():
        by_item[item] = by_item.get(item, 0.0) + seconds * rates[stage]
    return CostLeft(sum(by_stage.values()), by_stage, by_agent, by_item)
