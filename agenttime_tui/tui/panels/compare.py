"""The panels that set a run beside another."""

from typing import NamedTuple

from agenttime_tui.monitor.feed import Frame
from agenttime_tui.timing.prices import Prices
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.compare import compare_stages, compare_totals
from agenttime_tui.views.content import Content, Viewing


class TwoRuns(NamedTuple):
    run: RunSummary
    other: RunSummary
    prices: Prices


class CompareStagesPanel(Panel[TwoRuns]):
    TITLE = "Working time"

    def view(self, subject: TwoRuns, frame: Frame, viewing: Viewing) -> Content:
        return compare_stages(subject.run, subject.other, viewing)


class CompareTotalsPanel(Panel[TwoRuns]):
    TITLE = "Whole run"

    def view(self, subject: TwoRuns, frame: Frame, viewing: Viewing) -> Content:
        return compare_totals(subject.run, subject.other, subject.prices, viewing)
