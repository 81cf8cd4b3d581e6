"""Writes agenttime_tui/timing/price_table.py. docs/cost.md says how to run it.

Prices are those of genai-prices. LiteLLM gives the surcharges, which that lacks, and a second opinion.
"""

import json
import re
import sys
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from genai_prices.data import providers

from agenttime_tui.timing.prices import Rates, price_key
from agenttime_tui.timing.usage import REQUEST_SIZES

TABLE = Path(__file__).parents[1] / "agenttime_tui/timing/price_table.py"
WANTED = re.compile(r"claude-(3|[a-z]{4,})|gpt-(4-1\b|[5-9])|codex|o[3-9]")
NOT_FOR_CODE = re.compile("image|search|audio|realtime|chat|healthcare|law|instant")
FIELDS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
# What Claude Code 2.1.358 charged in its own `cost-state` for a fast reply, where LiteLLM has no figure.
FAST_IN_THE_CLIENT = {
    "claude-opus-4-6": 6.0,
    "claude-opus-4-7": 6.0,
    "claude-opus-4-8": 2.0,
    "claude-opus-5-6": 2.0,
}
HEAD = '''"""List prices in US dollars. Written by tools/make_prices.py: do not edit.

From genai-prices {genai} (Pydantic) and LiteLLM {litellm} (BerriAI), both under the MIT licence.
"""

DATE = "{date}"

# For a million tokens: input, output, cache read, 5-minute cache write, 1-hour cache write.
_Rates = tuple[float, float, float, float, float]

'''


def rates_of(price, request_size):
    """A model with no price for a use of the cache charges for it as for the input that it is."""
    values = []
    for field in FIELDS:
        value = getattr(price, field, None)
        if hasattr(value, "tiers"):
            value = [value.base, *(tier.price for tier in value.tiers if request_size > tier.start)][-1]
        values.append(None if value is None else float(value))
    fresh, output, read, write, write_1h = values
    write = write or fresh
    return Rates(fresh, output, read or fresh, write, write_1h or write)


def long_from(name, price):
    starts = {tier.start for field in FIELDS for tier in getattr(getattr(price, field, None), "tiers", ())}
    if len(starts) > 1 or not starts <= set(REQUEST_SIZES):
        sys.exit(f"{name} changes its price at {starts}, which timing/usage.py does not count apart")
    return max(starts, default=0)


def fast_factor(entry):
    """Anthropic calls it fast mode, and OpenAI the priority tier."""
    if priority := entry.get("input_cost_per_token_priority"):
        return round(priority / entry["input_cost_per_token"], 3)
    return entry.get("provider_specific_entry", {}).get("fast")


def compare(name, rates, entry):
    theirs = ("input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost")
    for ours, field in zip(rates, theirs, strict=False):
        if field in entry and abs(entry[field] * 1e6 - ours) > 1e-6:
            print(f"{name}: {field} is {ours:g} here, and {entry[field] * 1e6:g} in LiteLLM", file=sys.stderr)


def main():
    now = datetime.now(UTC)
    source = metadata.distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    litellm = json.loads(Path(source).read_text(encoding="utf-8"))
    usual, long, fast, searches = {}, {}, dict(FAST_IN_THE_CLIENT), set()
    for provider in [own for own in providers if own.id in ("anthropic", "openai")]:
        names = [name for name, entry in litellm.items() if entry.get("litellm_provider") == provider.id]
        for name in [*(model.id for model in provider.models), *names]:
            key, model = price_key(name), provider.find_model(name)
            if not WANTED.match(key) or NOT_FOR_CODE.search(key) or not model or key in usual:
                continue
            price = model.get_prices(now)
            usual[key] = tuple(rates_of(price, 0))
            compare(name, usual[key], litellm.get(name, {}))
            if start := long_from(name, price):
                long[key] = (start, tuple(rates_of(price, start + 1)))
            if factor := fast_factor(litellm.get(name, {})):
                fast[key] = float(factor)
            if provider.id == "anthropic" and (thousand := getattr(price, "web_searches_kcount", None)):
                searches.add(float(thousand) / 1000)
    anthropic = [entry for entry in litellm.values() if entry.get("litellm_provider") == "anthropic"]
    us_only = {entry.get("provider_specific_entry", {}).get("us") for entry in anthropic} - {None}
    if len(searches) != 1 or len(us_only) != 1:
        sys.exit("a web search, or serving in the US alone, no longer costs the same with every model")
    tables = (
        ("", "USUAL: dict[str, _Rates]", usual),
        (
            "# For all tokens of a request with more input than this.\n",
            "LONG: dict[str, tuple[int, _Rates]]",
            long,
        ),
        ("# How many times as much fast mode costs.\n", "FAST: dict[str, float]", fast),
    )
    text = HEAD.format(
        genai=metadata.version("genai-prices"), litellm=metadata.version("litellm"), date=now.date()
    )
    for comment, name, table in tables:
        rows = "".join(f'    "{key}": {value},\n' for key, value in sorted(table.items()))
        text += f"{comment}{name} = {{\n{rows}}}\n\n"
    text += f"US_ONLY = {us_only.pop()}  # times as much, for a request that must be served there\n"
    TABLE.write_text(f"{text}WEB_SEARCH = {searches.pop()}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
