"""Cost as the views write it."""

from agenttime_tui.timing.prices import Cost


def dollars(usd: float) -> str:
    """With cents only while they matter: $0.42, $9.10, $58, $1,240."""
    if 0 < usd < 0.005:
        return "<$0.01"
    return f"${usd:.2f}" if usd < 9.995 else f"${usd:,.0f}"


def cost_text(cost: Cost) -> str:
    """A sum that leaves something out is only a lower bound: ≥$41, or ? where nothing is known."""
    if cost.whole:
        return dollars(cost.priced_usd)
    return f"≥{dollars(cost.priced_usd)}" if cost.priced_usd >= 0.005 else "?"
