"""All that the views show of one run at one moment."""

from typing import TYPE_CHECKING, NamedTuple

from agenttime_tui.alerts.alert import Alert
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.timing.model import GroupBy, Run
from agenttime_tui.timing.prices import LIST_PRICES, Cost, Prices

if TYPE_CHECKING:
    from agenttime_tui.forecast.hindsight import Hindsight
    from agenttime_tui.timing.resume_point import ResumePoint


class Snapshot(NamedTuple):
    run: Run
    outlook: Outlook
    alerts: tuple[Alert, ...]
    skipped: tuple[tuple[str, int], ...] = ()  # what could not be read, by reason
    notes: tuple[tuple[float, str], ...] = ()  # the history in its run.json
    resume_note: str = ""  # what its run.json says of how to resume it
    worktree: str = ""  # the one that its session works in
    work: str = ""  # the name of the piece of work that it does
    estimate: tuple[float, float, float] | None = None  # saved before launch: low, middle, high
    warnings: tuple[str, ...] = ()
    simulated: bool = False
    by: GroupBy = "stage"
    prices: Prices = LIST_PRICES  # `prices.cost_of` takes an agent, or a stage's clocks
    hindsight: "Hindsight | None" = None  # only for a full screen or a report
    resume_point: "ResumePoint | None" = None  # likewise

    @property
    def cost(self) -> Cost:
        """So far."""
        return self.prices.cost_of_run(self.run)

    def grouped(self, by_label: Run | None) -> "Snapshot":
        """With the run grouped by label, if given. History is kept by stage, so no row is compared."""
        if not by_label:
            return self
        run = by_label._replace(titles=self.run.to_come)
        return self._replace(run=run, outlook=self.outlook._replace(stages={}), by="label")
