"""Cost as the views write it: so far, and expected at the end."""

from typing import Any, NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import CostLeft
from agenttime_tui.text import listed
from agenttime_tui.timing import price_table
from agenttime_tui.timing.model import Agent, Stage
from agenttime_tui.timing.prices import Cost, total_cost
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.lines import Line, cells, figure

NO_BILL = f"Cost is at list prices of {price_table.DATE}; on a subscription it is a measure, and no bill."


def dollars(usd: float) -> str:
    """With cents only while they matter: $0.42, $9.10, $58, $1,240."""
    if 0 < usd < 0.005:
        return "<$0.01"
    return f"${usd:.2f}" if usd < 9.995 else f"${usd:,.0f}"


def about(usd: float) -> str:
    """A forecast, to two figures, so that it claims no more and does not flicker: ~$0.42, ~$9.10, ~$130."""
    return f"~{dollars(_two_figures(usd))}"


def _two_figures(usd: float) -> float:
    return max(float(f"{usd:.2g}"), 0.01)


def cost_text(cost: Cost) -> str:
    """A sum that leaves something out is only a lower bound: ≥$41, or ? where nothing is known."""
    if cost.whole:
        return dollars(cost.priced_usd)
    return f"≥{dollars(cost.priced_usd)}" if cost.priced_usd >= 0.005 else "?"


def unpriced_note(cost: Cost) -> str:
    if not cost.unpriced:
        return ""
    return f"No price for {listed(list(cost.unpriced), 6)}; set one under [prices] in config.toml."


def cost_notes(cost: Cost) -> list[str]:
    """What follows a table that shows cost."""
    return [NO_BILL, unpriced_note(cost)] if cost.unpriced else [NO_BILL]


def rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 6)


def cost_fields(cost: Cost) -> dict[str, Any]:
    """For JSON. A partial sum never stands in `cost_usd`."""
    return {
        "cost_usd": rounded(cost.usd),
        "cost_at_least_usd": rounded(cost.priced_usd or cost.usd),
        "unpriced_models": list(cost.unpriced),
    }


class Costing(NamedTuple):
    """Of a run or a part of it."""

    so_far: Cost
    left_usd: float | None = None  # expected; None where it has ended, or there is no telling

    @property
    def expected_usd(self) -> float | None:
        """At its end."""
        if self.left_usd is None or self.so_far.usd is None:
            return None
        return self.so_far.usd + self.left_usd

    def expected_text(self) -> str:
        if self.expected_usd is None:
            return ""
        if _two_figures(self.expected_usd) < self.so_far.priced_usd:  # it must not fall below what is spent
            return f"~{dollars(self.expected_usd)}"
        return about(self.expected_usd)

    def text(self) -> str:
        """$41, or $41 of ~$58."""
        return " of ".join(filter(None, [cost_text(self.so_far), self.expected_text()]))

    def figure(self) -> Line:
        return figure("list cost", self.text(), "text")

    def fields(self) -> dict[str, Any]:
        return {"cost_usd": rounded(self.so_far.usd), "expected_cost_usd": rounded(self.expected_usd)}


def _left(snapshot: Snapshot) -> CostLeft:
    finish = snapshot.outlook.finish
    return (finish and finish.cost_left) or CostLeft(0.0, {}, {}, {})


def run_cost(snapshot: Snapshot) -> Costing:
    finish = snapshot.outlook.finish
    return Costing(snapshot.cost, finish.cost_left.usd if finish and finish.cost_left else None)


def cost_line(snapshot: Snapshot, width: int) -> Line:
    """The run's cost, and as much of what that means as there is room for."""
    line = figure("cost", run_cost(snapshot).text(), "text")
    for meaning in (" at list price; no bill on a subscription", " at list price"):
        if sum(cells(text) for text, _ in line) + len(meaning) <= width:
            return [*line, (meaning, "dim")]
    return line


def stage_cost(snapshot: Snapshot, stage: Stage) -> Costing:
    return Costing(snapshot.prices.cost_of(stage.clocks), stage_cost_left(snapshot, stage.name))


def stage_cost_left(snapshot: Snapshot, name: str) -> float | None:
    """Also of a stage that has not started."""
    return _left(snapshot).by_stage.get(stage_key(name)) if snapshot.by == "stage" else None


def agent_cost(snapshot: Snapshot, agent: Agent) -> Costing:
    return Costing(snapshot.prices.cost_of(agent), _left(snapshot).by_agent.get(agent.id))


def item_costs(snapshot: Snapshot) -> dict[str, Costing]:
    """By name. An item's cost includes the attempts that were lost."""
    items, left = snapshot.outlook.items, _left(snapshot).by_item
    job_of: dict[str, int | str] = {}
    attempts: dict[int | str, list[Agent]] = {}
    for agent in snapshot.run.agents if items else ():
        job_of[agent.id] = agent.job
        attempts.setdefault(agent.job, []).append(agent)
    costs = {}
    for item in items:
        agents = [agent for latest in item.agents for agent in attempts[job_of[latest]]]
        costs[item.name] = Costing(total_cost(map(snapshot.prices.cost_of, agents)), left.get(item.name))
    return costs
