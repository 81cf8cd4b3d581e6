"""The `[prices]` of `config.toml`."""

from collections.abc import Iterator
from typing import Any

from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing import price_table
from agenttime_tui.timing.prices import OwnPrice, Rates, price_key
from agenttime_tui.timing.stage_titles import stage_key

_NAMES = (*Rates._fields, "fast", "like")
_FIELDS = {stage_key(name): name for name in _NAMES} | {stage_key("cache_write_5m"): "cache_write"}
_EXAMPLE = 'a table for each model, such as [prices."my-model"] with input = 3 and output = 15'
_LEAST, _MOST = 0.0005, 100_000.0  # a price below the least is surely that of one token


def own_prices(table: object) -> tuple[OwnPrice, ...]:
    """Raises ValueError, with words that follow the setting's name."""
    if not isinstance(table, dict) or not all(isinstance(entry, dict) for entry in table.values()):
        raise ValueError(f"must hold {_EXAMPLE}")
    return tuple(_own_price(model, entry) for model, entry in _models(table, ""))


def _models(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without quotes, TOML takes gpt-5.4 for a table inside a table."""
    for name, entry in table.items():
        inner = {key: value for key, value in entry.items() if isinstance(value, dict)}
        if own := {key: value for key, value in entry.items() if key not in inner}:
            yield clean(prefix + name), own
        if len(prefix) < 200:
            yield from _models(inner, f"{prefix}{name}.")


def _own_price(model: str, entry: dict[str, Any]) -> OwnPrice:
    given: dict[str, Any] = {}
    for key, value in entry.items():
        name = _FIELDS.get(stage_key(key))
        if not name:
            raise ValueError(
                f"of {model}: {clean(key)} is none of {', '.join(_NAMES)}. Other settings go above [prices]"
            )
        if name in given:
            raise ValueError(f"of {model}: {name} is set twice")
        given[name] = _listed_model(model, value) if name == "like" else _number(model, name, value)
    like, fast = given.pop("like", ""), given.pop("fast", None)
    if not (like or price_key(model) in price_table.USUAL or {"input", "output"} <= given.keys()):
        raise ValueError(f"of {model}: it has no list price, so it needs input and output, or like")
    return OwnPrice(model, Rates(**given), fast, like)


def _listed_model(model: str, value: object) -> str:
    name = clean(value)
    if price_key(name) not in price_table.USUAL:
        hint = did_you_mean(name, price_table.USUAL)
        raise ValueError(f'of {model}: like must name a model with a list price, not "{name}".{hint}')
    return name


def _number(model: str, name: str, value: object) -> float:
    meaning = "how many times as much fast mode costs" if name == "fast" else "dollars for a million tokens"
    try:
        number = float(str(value).strip().removeprefix("$"))
    except ValueError:
        number = -1.0
    if not (number == 0 or _LEAST <= number <= _MOST):
        raise ValueError(f"of {model}: {name} must be {meaning}, such as 2.5, not {clean(str(value), 40)}")
    return number
