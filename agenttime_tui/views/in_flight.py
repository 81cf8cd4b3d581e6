"""The In flight panel: what each agent is doing, those in trouble first."""

from agenttime_tui.alerts.alert import doing, work_at_risk_s
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import Agent, Run
from agenttime_tui.views.columns import Column, figures, gap_at, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside, message
from agenttime_tui.views.formats import compact
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, cells, left
from agenttime_tui.views.signs import agent_sign

_STATE = 32  # columns, which hold most states as a whole phrase
_BRIEF_STATE = 12


def in_flight(snapshot: Snapshot, viewing: Viewing) -> Content:
    run, progress = snapshot.run, snapshot.outlook.progress
    if not run.live:
        return NOTHING
    queued = f"{progress.run.queued} queued" if progress and progress.run.queued else ""
    if not run.flight:
        return message("No agent is in flight.")._replace(notes=[aside(queued)])
    agents = sorted(run.flight, key=lambda agent: (agent_sign(agent)[1] != "warn", agent.start))
    at_risk_s = work_at_risk_s(run)
    risk = f"a stop now could lose {rough(at_risk_s)}" if at_risk_s >= 60 else ""
    if risk and viewing.width >= 48:
        risk += " of agent time"
    return table(_columns(run, viewing.width), agents, viewing.width)._replace(
        keys=[agent.id for agent in agents], notes=[aside(queued)], bottom=aside(risk)
    )


def _columns(run: Run, table_width: int) -> list[Column[Agent]]:
    labels = labels_of(tuple(agent.name for agent in run.flight))
    stages = labels_of(tuple(agent.stage for agent in run.flight))

    def name(agent: Agent, width: int) -> Line:
        sign, colour = agent_sign(agent)
        return [(f"{sign} ", colour), (labels.padded(agent.name, width - 2), "")]

    room = table_width - gap_at(table_width)
    name_width = min(2 + labels.widest, room - _BRIEF_STATE, max(28, room // 2))
    return [
        Column("", name, name_width, 2 + labels.widest),
        Column(
            "", lambda agent, width: state_cell(agent, run.now, width), min(_STATE, room - name_width), 46
        ),
        words("", lambda agent: (agent.stage, "dim"), min(20, stages.widest), rank=3),
        figures("", lambda agent: (f"worked {span(agent.work_s):>6}", "dim"), 13, rank=1),
        figures("", lambda agent: (counted(agent.steps, "step"), "dim"), 10, rank=2),
        figures("", lambda agent: (f"{compact(agent.tokens.total)} tokens", "dim"), 13, rank=4),
        words("", lambda agent: (f" {agent.model} {agent.effort}", "dim"), 26, 40, rank=5),
    ]


def state_cell(agent: Agent, now: float, width: int) -> Line:
    """A whole phrase where it fits, and else a word and a time."""
    _, colour = agent_sign(agent)
    state = doing(agent, now)
    if cells(state) > width and agent.in_flight:
        time = f" {rough(now - agent.since)}"
        what = agent.tool if agent.activity == "tool" else agent.activity
        state = left(what, width - len(time)).rstrip() + time
    elif cells(state) > width:
        state = agent.activity
    return [(left(state, width), colour if colour in ("warn", "bad") else "dim")]
