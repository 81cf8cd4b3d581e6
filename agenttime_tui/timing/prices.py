"""Tokens at their list price, in US dollars. What has no price is named, and never counted as free."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agenttime_tui.timing import price_table
from agenttime_tui.timing.model import Agent, Clocks, ModelUse, Run
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import stage_key

_UNNAMED = "(unnamed model)"


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None  # for 5 minutes
    cache_write_1h: float | None = None


class OwnPrice(NamedTuple):
    """The user's word on one model. What it leaves out stays as in the table."""

    model: str
    rates: Rates = Rates()
    fast: float | None = None  # how many times as much fast mode costs
    like: str = ""  # another model, whose list price it has


class Cost(NamedTuple):
    priced_usd: float = 0.0  # of the tokens that are known and have a price
    unpriced: tuple[str, ...] = ()  # the models of the others
    missing: bool = False  # some tokens are not known, since their logs are gone

    @property
    def whole(self) -> bool:
        return not (self.unpriced or self.missing)

    @property
    def usd(self) -> float | None:
        return self.priced_usd if self.whole else None


def total_cost(costs: Iterable[Cost]) -> Cost:
    usd, unpriced, missing = 0.0, set[str](), False
    for cost in costs:
        usd += cost.priced_usd
        unpriced.update(cost.unpriced)
        missing = missing or cost.missing
    return Cost(usd, tuple(sorted(unpriced)), missing)


def price_key(model: str) -> str:
    """One spelling for a model, whichever cloud serves it. A newer version never takes an older one's key."""
    name = model.strip().lower().partition("[")[0].partition("@")[0].rpartition("/")[2]
    name = name.rpartition("anthropic.")[2].removeprefix("openai.").replace(".", "-")
    if name.startswith("claude-"):
        name = re.sub(r"(-v\d+(:\w+)*)$", "", name)
    name = re.sub(r"-(latest|20\d{6}|20\d\d-\d\d-\d\d)$", "", name)
    return name.removesuffix("-0")


class _Price(NamedTuple):
    usual: Rates
    long: Rates
    long_from: int
    fast: float | None


class Prices:
    def __init__(self, own: Iterable[OwnPrice] = ()) -> None:
        self.own = tuple(own)
        self._by_model: dict[str, _Price] = {}

    def usd(self, use: ModelUse) -> float | None:
        """None if any of its tokens have no price."""
        price = self._by_model.get(use.model) or self._look_up(use.model)
        rates = price.long if use.request_size >= price.long_from else price.usual
        for_5_minutes = use.cache_write - use.cache_write_1h
        counts = (use.input, use.output, use.cache_read, for_5_minutes, use.cache_write_1h)
        usd = 0.0
        for tokens, rate in zip(counts, rates, strict=True):
            if tokens:
                if rate is None:
                    return None
                usd += tokens * rate / 1e6
        if use.fast:
            if price.fast is None:
                return None
            usd *= price.fast
        if use.us_only:
            usd *= price_table.US_ONLY
        return usd + use.web_searches * price_table.WEB_SEARCH

    def cost(self, usage: Iterable[ModelUse], missing: bool = False) -> Cost:
        total, unpriced = 0.0, set()
        for use in usage:
            usd = self.usd(use)
            if usd is None:
                unpriced.add(f"{use.model or _UNNAMED}{' in fast mode' if use.fast else ''}")
            else:
                total += usd
        return Cost(total, tuple(sorted(unpriced)), missing)

    def cost_of(self, what: Agent | Clocks) -> Cost:
        """Of an agent, or by its clocks of a round or a stage."""
        return self.cost(what.usage, bool(what.recorded))

    def cost_of_run(self, run: Run | RunSummary) -> Cost:
        if isinstance(run, Run):
            return self.cost(run.clocks.usage, run.incomplete or bool(run.clocks.recorded))
        return self.cost([use for stage in run.usage for use in stage], run.recorded)

    def cost_of_stage(self, run: RunSummary, title: str) -> Cost:
        stages = zip(run.stages, run.usage, strict=False)
        usage = [use for (name, _), own in stages if stage_key(name) == stage_key(title) for use in own]
        return self.cost(usage, run.recorded)

    def _look_up(self, model: str) -> _Price:
        key = price_key(model)
        # The exact name comes first, so that one cloud's spelling of a model can have a price of its own.
        matches = [own for own in self.own if own.model == model]
        matches += [own for own in self.own if price_key(own.model) == key]
        own = matches[0] if matches else OwnPrice(model)
        if own.like:
            key = price_key(own.like)
        usual = price_table.USUAL.get(key, Rates())
        long_from, long = price_table.LONG.get(key, (0, usual))
        fast = price_table.FAST.get(key) if own.fast is None else own.fast
        price = _Price(_overridden(usual, own.rates), _overridden(long, own.rates), long_from, fast)
        self._by_model[model] = price
        return price


def _overridden(listed: Iterable[float | None], own: Rates) -> Rates:
    return Rates._make(rate if given is None else given for rate, given in zip(listed, own, strict=True))


LIST_PRICES = Prices()
