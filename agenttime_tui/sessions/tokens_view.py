"""Tokens and cost by their source: the answer of `sessions --tokens`."""

from collections.abc import Sequence
from functools import reduce

from agenttime_tui.sessions.model import Session, usage_of
from agenttime_tui.sessions.records import (
    for_csv,
    token_fields,
)
from agenttime_tui.timing.model import ModelUse, Tokens
from agenttime_tui.timing.prices import Prices, total_cost
from agenttime_tui.views.money import cost_fields, cost_notes, cost_text
from agenttime_tui.views.tables import Result, Table


def token_result(
    sessions: Sequence[Session], inner: list[ModelUse], workflows: list[ModelUse] | None, prices: Prices
) -> Result:
    claude, codex = (usage_of(s for s in sessions if s.harness == name) for name in ("claude", "codex"))
    sources = {"Claude Code sessions": claude}
    if inner:
        sources["Claude Code subagents with no transcript"] = inner
    if workflows is not None:
        sources |= {"Claude Code workflows": workflows, "Claude Code": [*claude, *inner, *workflows]}
    sources["Codex"] = codex
    rows, records, costs = [], [], []
    for name, usage in sources.items():
        tokens, cost = reduce(Tokens.plus, (use.tokens for use in usage), Tokens()), prices.cost(usage)
        rows.append((name, *(f"{number:,}" for number in tokens), cost_text(cost)))
        records.append({"source": name, **token_fields(tokens), **cost_fields(cost)})
        costs.append(cost)
    header = ("Source", "Input", "Output", "Cache writes", "Cache reads", "Cost")
    table = Table("Tokens, each message once", header, rows, cost_notes(total_cost(costs)))
    return Result([table], records, [for_csv(record) for record in records])
