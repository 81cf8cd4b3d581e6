"""How the answers about sessions write their figures, for people."""

from collections.abc import Callable, Sequence

from agenttime_tui.sessions.model import Spent
from agenttime_tui.stats import Spread
from agenttime_tui.text import counted, span
from agenttime_tui.timing.prices import Cost
from agenttime_tui.views.formats import compact
from agenttime_tui.views.money import cost_text


def figure(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def step_cost(seconds: float) -> str:
    return f"{figure(seconds)}s"


def pair(usual: Spread | None, shown: Callable[[float], str] = figure, high: str = "p90") -> str:
    return f"{shown(usual.p50)} / {shown(getattr(usual, high))}" if usual else "–"


def short_ids(ids: Sequence[str]) -> int:
    """The length at which these differ. Codex's ids begin with their time, and so alike."""
    return next((size for size in (8, 13, 18) if len({name[:size] for name in ids}) == len(set(ids))), 60)


def titled(title: str, simulated: bool) -> str:
    return f"{title} (simulated)" if simulated else title


def clock_notes(spent: Spent, cost: Cost) -> list[str]:
    def shares(human_s: float) -> str:
        whole = spent.machine_s + human_s or 1.0
        parts = (("model", spent.model_s), ("tool", spent.tool_s), ("human", human_s))
        return ", ".join(f"{name} {span(seconds)} ({seconds / whole:.0%})" for name, seconds in parts)

    lines = [f"Elapsed {span(spent.machine_s + spent.human_s)}: {shares(spent.human_s)}."]
    if spent.capped_s < spent.human_s:
        lines.append(f"With each human gap capped at an hour: {shares(spent.capped_s)}.")
    if spent.limit_s:
        lines.append(f"Limits held for {span(spent.limit_s)} of the human time.")
    tokens = f"{compact(spent.tokens.total)} tokens and {compact(spent.cache_read)} of cache reads"
    return [*lines, f"{counted(spent.steps, 'step')}, {tokens}; cost {cost_text(cost)}."]
