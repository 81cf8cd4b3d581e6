"""The Agents panels: a lane an agent, on one time axis."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from agenttime_tui.alerts.rules import critical_agent
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.model import Agent, Stage
from agenttime_tui.views.agent_lane import lane, lane_legend
from agenttime_tui.views.axis import Axis, axis_border, axis_over, run_axis
from agenttime_tui.views.columns import Column, figures, gap_at, table
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside
from agenttime_tui.views.in_flight import state_cell
from agenttime_tui.views.labels import Labels, labels_of
from agenttime_tui.views.lines import Line
from agenttime_tui.views.signs import agent_sign

_TIME = 6  # columns
_MARKS = len("✓ ") + len(" #2") + len(" ★")
_id_of, _name_of = attrgetter("id"), attrgetter("name")


def run_lanes(snapshot: Snapshot, details: Mapping[str, Detail], viewing: Viewing) -> Content:
    """Every agent of the run, on the timeline's axis. It keeps to the stage under the cursor."""
    run, finish = snapshot.run, snapshot.outlook.finish
    if not (agents := run.agents):
        return NOTHING
    offset = lanes_offset(agents, viewing.width)
    axis = run_axis(run, finish.p50_at if finish else None, viewing.width - offset, viewing)
    chosen = next((stage for stage in run.stages if stage.name == viewing.stage), run.stages[-1])
    columns = _columns(agents, critical_agent(chosen), offset, axis, details, viewing.width)
    content = _lanes(columns, agents, offset, axis, viewing)
    return content._replace(start=content.keys.index(chosen.agents[-1].id))


def stage_lanes(stage: Stage, now: float, details: Mapping[str, Detail], viewing: Viewing) -> Content:
    agents, critical, width = stage.agents, critical_agent(stage), viewing.width
    rounds = dict(zip(map(_id_of, agents), stage.round_of, strict=True)) if len(stage.rounds) > 1 else {}
    round_width = len(f"R{len(stage.rounds)}")
    offset = lanes_offset(agents, width)
    before: list[Column[Agent]] = []
    after: list[Column[Agent]] = []
    if rounds and width >= 56:
        before.append(figures("", lambda agent: (f"R{rounds[agent.id] + 1}", "dim"), round_width))
    if width >= 56 and (stage.clocks.in_flight or stage.clocks.lost):
        after.append(Column("", lambda agent, own: state_cell(agent, now, own), 32 if width >= 126 else 16))
    taken = [sum(column.width + gap_at(width) for column in part) for part in (before, after)]
    end = now if stage.clocks.in_flight else stage.clocks.end
    axis = axis_over(stage.clocks.start, end, width - offset - sum(taken), viewing)
    name, time, drawing = _columns(agents, critical, offset, axis, details, width)
    content = _lanes([name, *before, time, drawing, *after], agents, offset + taken[0], axis, viewing)
    return content._replace(start=content.keys.index(critical.id))


def lanes_offset(agents: Sequence[Agent], width: int) -> int:
    """The columns that an agent's name and time take before its lane."""
    name = min(_labels(agents).widest + _MARKS, max(16, min(width // 2 - 2, 26), width // 5))
    return name + _TIME + 2 * gap_at(width)


def _labels(agents: Sequence[Agent]) -> Labels:
    return labels_of(tuple(map(_name_of, agents)))


def _columns(
    agents: Sequence[Agent],
    critical: Agent,
    offset: int,
    axis: Axis,
    details: Mapping[str, Detail],
    table_width: int,
) -> list[Column[Agent]]:
    labels = _labels(agents)

    def name(agent: Agent, width: int) -> Line:
        sign, colour = agent_sign(agent)
        ending = f" #{agent.attempt}" if agent.attempt > 1 or agent.replaced else ""
        if agent is critical and len(agents) > 1:
            return [(f"{sign} ", colour), (labels.padded(agent.name, width - 2, f"{ending} ★"), "bold")]
        return [(f"{sign} ", colour), (labels.padded(agent.name, width - 2, ending), "")]

    return [
        Column("", name, offset - _TIME - 2 * gap_at(table_width)),
        figures("", lambda agent: (span(agent.work_s), ""), _TIME),
        Column("", lambda agent, _: lane(axis, agent, details.get(agent.id, Detail()).slices), axis.width),
    ]


def _lanes(
    columns: list[Column[Agent]], agents: Sequence[Agent], offset: int, axis: Axis, viewing: Viewing
) -> Content:
    legend = [*lane_legend(), aside("★ critical path")]
    return table(columns, agents, viewing.width)._replace(
        keys=list(map(_id_of, agents)), notes=legend, bottom=axis_border(axis, offset, viewing)
    )
