"""The panels of a stage's screen."""

from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.timing.model import Stage
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.content import Content, Viewing
from agenttime_tui.views.lanes import stage_lanes
from agenttime_tui.views.stage import past_values


class OneStage(NamedTuple):
    snapshot: Snapshot
    stage: Stage


class StageLanesPanel(Panel[OneStage]):
    TITLE, OPENS, HAS_LANES = "Agents", "agent", True
    FOLLOWS = False  # the cursor stays put when the critical path moves

    def view(self, subject: OneStage, frame: Frame, viewing: Viewing) -> Content:
        return stage_lanes(subject.snapshot, subject.stage, frame.details, viewing)


class PastValuesPanel(Panel[OneStage]):
    TITLE, OPENS = "Past runs", "run"

    def view(self, subject: OneStage, frame: Frame, viewing: Viewing) -> Content:
        return past_values(subject.snapshot, subject.stage, frame.runs, viewing)
