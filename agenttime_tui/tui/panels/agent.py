"""The panels of an agent's screen."""

from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.monitor.feed import Frame
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.model import Agent
from agenttime_tui.tui.panels.panel import Panel
from agenttime_tui.views.agent import agent_timeline, recent_calls, slowest_calls, time_by_tool
from agenttime_tui.views.content import Content, Viewing


class OneAgent(NamedTuple):
    snapshot: Snapshot
    agent: Agent
    detail: Detail


class AgentTimelinePanel(Panel[OneAgent]):
    TITLE = "Timeline"

    def view(self, subject: OneAgent, frame: Frame, viewing: Viewing) -> Content:
        return agent_timeline(subject.agent, subject.snapshot.run.now, subject.detail, viewing)


class ToolsPanel(Panel[OneAgent]):
    TITLE = "Time by tool"

    def view(self, subject: OneAgent, frame: Frame, viewing: Viewing) -> Content:
        return time_by_tool(subject.detail, viewing)


class SlowestCallsPanel(Panel[OneAgent]):
    TITLE = "Slowest calls"

    def view(self, subject: OneAgent, frame: Frame, viewing: Viewing) -> Content:
        return slowest_calls(subject.detail, viewing)


class RecentCallsPanel(Panel[OneAgent]):
    TITLE = "Recent calls"

    def view(self, subject: OneAgent, frame: Frame, viewing: Viewing) -> Content:
        return recent_calls(subject.detail, viewing)
