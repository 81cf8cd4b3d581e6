"""A lane an agent, on a shared time axis."""

from collections.abc import Mapping

from agenttime_tui.alerts.alert import doing
from agenttime_tui.alerts.rules import critical_agent
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import rough, span
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.model import Agent, Stage
from agenttime_tui.views import timeline
from agenttime_tui.views.lines import Line, cells, left, right
from agenttime_tui.views.page import Sheet, Viewing, heading, shown_of, window
from agenttime_tui.views.panels import agent_sign

_ROOMY = 130  # columns, from which an agent's state is a whole phrase


def lanes(
    snapshot: Snapshot, stage: Stage, shown: range, details: Mapping[str, Detail], viewing: Viewing
) -> list[Line]:
    """A line for each agent shown, without the cursor's column, and then the axis."""
    now, critical = snapshot.run.now, critical_agent(stage)
    agents = stage.agents[shown.start : shown.stop]
    titles = [_title(stage, index, critical) for index in shown]
    name = min(max(map(cells, titles)), max(12, viewing.width // 4)) + 1
    state = (
        0
        if viewing.width < 60 or not (stage.clocks.in_flight or stage.clocks.lost)
        else 44
        if viewing.width >= _ROOMY
        else 17
    )
    end = now if stage.clocks.in_flight else stage.clocks.end
    axis = timeline.axis_over(stage.clocks.start, end, viewing.width - name - state - 13, viewing)
    lines = []
    for agent, title in zip(agents, titles, strict=True):
        sign, colour = agent_sign(agent)
        words = doing(agent, now) if viewing.width >= _ROOMY else _in_brief(agent, now)
        line: Line = [(f"{sign} ", colour), (left(title, name - 1) + " ", "bold" * (agent is critical))]
        line += [(right(span(agent.work_s), 6) + "  ", "")]
        line += timeline.lane(axis, agent, details.get(agent.id, Detail()).slices)
        lines.append([*line, (" " + left(words, state), colour if colour in ("warn", "bad") else "dim")])
    return [*lines, [(" " * (name + 10), ""), *timeline.axis_labels(axis, viewing.utc)]]


def preview(
    sheet: Sheet, snapshot: Snapshot, stage: Stage, details: Mapping[str, Detail], room: int
) -> tuple[str, ...]:
    """Adds the stage's latest lanes to a page, and returns their agents."""
    count, viewing = len(stage.agents), sheet.viewing._replace(zoom=1.0)
    shown = window(count, count - 1, room - 4, 0)
    sheet.add(heading(stage.name, viewing.width, shown_of(shown, count)))
    sheet.add(*([(" ", ""), *line] for line in lanes(snapshot, stage, shown, details, viewing)))
    sheet.add(legend(viewing.width), [])
    return tuple(agent.id for agent in stage.agents[shown.start :])


def legend(width: int) -> Line:
    line: Line = [("  ", "")]
    for what, name in (("model", "model"), ("tool", "tool"), ("idle", "waiting"), ("limit", "limit")):
        line += [(" ", ""), timeline.LANE_SIGNS[what], (f" {name} ", "dim")]
    return line + [(" ★ critical path  # attempt", "dim")] * (width >= 70)


def _in_brief(agent: Agent, now: float) -> str:
    if not agent.in_flight:
        return agent.activity
    return f"{agent.tool[:10] if agent.activity == 'tool' else agent.activity} {rough(now - agent.since)}"


def _title(stage: Stage, index: int, critical: Agent) -> str:
    agent = stage.agents[index]
    round_number = f"{stage.round_of[index] + 1}· " if len(stage.rounds) > 1 else ""
    attempt = f" #{agent.attempt}" if agent.attempt > 1 or agent.replaced else ""
    return f"{round_number}{'★ ' * (agent is critical and len(stage.agents) > 1)}{agent.name}{attempt}"
