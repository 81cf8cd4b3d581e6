"""The Agents panels: a lane an agent, on one time axis."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.calls import Detail
from agenttime_tui.timing.jobs import last_to_end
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
_MARKS = len("✓  R2 #2 ★")  # around a name
_id_of, _name_of = attrgetter("id"), attrgetter("name")


def run_lanes(snapshot: Snapshot, details: Mapping[str, Detail], viewing: Viewing) -> Content:
    """Every agent of the run, on the timeline's axis. It keeps to the stage under the cursor."""
    run, finish = snapshot.run, snapshot.outlook.finish
    if not (agents := run.agents):
        return NOTHING
    offset = lanes_offset(agents, viewing.width)
    axis = run_axis(run, finish.p50_at if finish else None, viewing.width - offset, viewing)
    chosen = next((stage for stage in run.stages if stage.name == viewing.stage), run.stages[-1])
    content = _lanes(agents, _marks(run.stages, snapshot), axis, offset, details, viewing)
    return content._replace(start=content.keys.index(chosen.agents[-1].id))


def stage_lanes(snapshot: Snapshot, stage: Stage, details: Mapping[str, Detail], viewing: Viewing) -> Content:
    now = snapshot.run.now
    offset = lanes_offset(stage.agents, viewing.width)
    room = viewing.width - offset
    state: list[Column[Agent]] = []
    if room >= 36 and (stage.clocks.in_flight or stage.clocks.lost):
        state_width = 32 if room >= 96 else 14
        state.append(Column("", lambda agent, width: state_cell(agent, now, width), state_width))
        room -= state_width + gap_at(viewing.width)
    axis = axis_over(stage.clocks.start, now if stage.clocks.in_flight else stage.clocks.end, room, viewing)
    content = _lanes(stage.agents, _marks([stage], snapshot), axis, offset, details, viewing, *state)
    return content._replace(start=content.keys.index(last_to_end(stage).id))


def lanes_offset(agents: Sequence[Agent], width: int) -> int:
    """The columns that an agent's name and time take before its lane."""
    most = max(min(width // 2, 26), width // 5)
    return min(_labels(agents).widest + _MARKS, most) + _TIME + 2 * gap_at(width)


def _labels(agents: Sequence[Agent]) -> Labels:
    return labels_of(tuple(map(_name_of, agents)))


def _marks(stages: Sequence[Stage], snapshot: Snapshot) -> Callable[[Agent], str]:
    """What follows an agent's name: its round, its attempt, and a star if it is on the critical path."""
    critical = set(snapshot.hindsight.path if snapshot.hindsight else ())
    rounds: dict[str, int] = {}
    for stage in stages:
        if len(stage.rounds) > 1:
            rounds.update(zip(map(_id_of, stage.agents), stage.round_of, strict=True))

    def marks(agent: Agent) -> str:
        text = f" R{rounds[agent.id] + 1}" if agent.id in rounds else ""
        if agent.attempt > 1 or agent.replaced:
            text += f" #{agent.attempt}"
        return f"{text} ★" if agent.id in critical else text

    return marks


def _lanes(
    agents: Sequence[Agent],
    marks: Callable[[Agent], str],
    axis: Axis,
    offset: int,
    details: Mapping[str, Detail],
    viewing: Viewing,
    *more: Column[Agent],
) -> Content:
    labels = _labels(agents)

    def name(agent: Agent, width: int) -> Line:
        sign, colour = agent_sign(agent)
        return [(f"{sign} ", colour), (labels.padded(agent.name, width - 2, marks(agent)), "")]

    columns: list[Column[Agent]] = [
        Column("", name, offset - _TIME - 2 * gap_at(viewing.width)),
        figures("", lambda agent: (span(agent.work_s), ""), _TIME),
        Column("", lambda agent, _: lane(axis, agent, details.get(agent.id, Detail()).slices), axis.width),
        *more,
    ]
    return table(columns, agents, viewing.width)._replace(
        keys=list(map(_id_of, agents)),
        notes=[*lane_legend(), aside("★ critical path")],
        bottom=axis_border(axis, offset, viewing),
    )
