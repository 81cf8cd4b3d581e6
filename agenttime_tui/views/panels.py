"""The lists under a run's timeline: who is at work, what has happened, and which runs it is set against."""

from collections.abc import Mapping

from agenttime_tui.alerts.alert import LOOK, doing, work_at_risk_s
from agenttime_tui.alerts.run_log import LogEntry, log_of_run
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.timing.model import Agent
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.formats import clock, written
from agenttime_tui.views.lines import Line, Piece, cells, left, right, wrapped
from agenttime_tui.views.page import Page, Sheet, Viewing, heading, title_bar

_SIGNS: dict[str, Piece] = {
    "stage": ("✓", "good"),
    "rate_limit": ("‖", "warn"),
    "agent_lost": ("✗", "bad"),
    "end": ("■", "dim"),
}


def agent_sign(agent: Agent) -> Piece:
    if agent.lost:
        return "✗", "bad"
    if agent.stalled or (agent.in_flight and agent.failing) or agent.activity == "permission":
        return "▲", "warn"
    signs = {
        "done": ("✓", "good"),
        "limited": ("‖", "warn"),
        "interrupted": ("■", "warn"),
        "waiting": ("◆", "accent"),
    }
    return signs.get(agent.activity, ("●", "accent"))


def flight_panel(snapshot: Snapshot, width: int, room: int) -> list[Line]:
    run = snapshot.run
    if not run.flight or room < 2:
        return []
    agents = sorted(run.flight, key=lambda agent: (agent_sign(agent)[1] != "warn", agent.start))[: room - 1]
    notes = [f"{len(agents)} of {len(run.flight)} shown"] * (len(agents) < len(run.flight))
    notes += [f"{run.queued} queued"] * bool(run.queued)
    if (at_risk := work_at_risk_s(run)) >= 60 and width >= 60:
        notes.append(f"a stop now could lose {rough(at_risk)} of agent time")
    name = min(max(cells(agent.name) for agent in agents), width // 3)
    lines = [heading("In flight", width, " · ".join(notes))]
    for agent in agents:
        sign, colour = agent_sign(agent)
        state = (f"  {doing(agent, run.now)}", "warn" if colour == "warn" else "dim")
        lines.append([(f" {sign} ", colour), (left(agent.name, name), ""), state])
    return lines


def log_panel(snapshot: Snapshot, viewing: Viewing, width: int, room: int) -> list[Line]:
    """The latest first. After a long absence it opens with what was missed."""
    entries = log_of_run(snapshot.run, snapshot.outlook, snapshot.notes)
    missed = [entry for entry in entries if entry.at > (viewing.away_since or float("inf"))]
    if not entries or room < 2:
        return []
    if viewing.away_since and missed:
        left_at = clock(viewing.away_since, snapshot.run.now, viewing.utc)
        lines = [heading(f"Since your last key, at {left_at}", width), *wrapped(_digest(missed), width, 2)]
        entries = [entry for entry in missed if entry.kind != "stage"] if room < len(missed) + 3 else missed
    else:
        lines = [heading("Log", width, f"{len(entries) - room + 1} earlier" if len(entries) >= room else "")]
    return [*lines, *_log_lines(entries[::-1][: max(0, room - len(lines))], snapshot, viewing)][:room]


def _digest(missed: list[LogEntry]) -> Line:
    finished = list(dict.fromkeys(entry.stage for entry in missed if entry.kind == "stage"))
    alerts = sum(entry.severity >= LOOK for entry in missed)
    stages = f"{listed(finished, 5)} finished" if finished else "No stage finished"
    return [(f"{stages}; {counted(alerts, 'alert') if alerts else 'no alerts'}.", "bold")]


def _log_lines(entries: list[LogEntry], snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    exact = snapshot.run.elapsed_s < 900
    times = [clock(entry.at, snapshot.run.now, viewing.utc, exact) for entry in entries]
    width = max(map(len, times), default=0)
    lines = []
    for when, entry in zip(times, entries, strict=True):
        sign, colour = _SIGNS.get(entry.kind, ("▲", "warn") if entry.severity else ("·", "dim"))
        text = (entry.text, "" if entry.severity else "dim")
        lines.append([(f" {right(when, width)} ", "dim"), (f"{sign} ", colour), text])
    return lines


def log_page(snapshot: Snapshot, viewing: Viewing) -> Page:
    sheet = Sheet(viewing)
    sheet.add(title_bar(snapshot, viewing, "log"), [])
    for alert in snapshot.alerts:
        line: Line = [
            ("▲ " if alert.severity else "· ", "warn"),
            (f"{alert.message} ", ""),
            (alert.advice, "dim"),
        ]
        sheet.add(*wrapped(line, viewing.width, 4))
    entries = log_of_run(snapshot.run, snapshot.outlook, snapshot.notes)[::-1]
    sheet.add(*[[]] * bool(snapshot.alerts), heading("Log", viewing.width))
    sheet.add(*(_log_lines(entries, snapshot, viewing) or [[(" Nothing has happened yet.", "dim")]]))
    return sheet.scrolled(1)


def similar_panel(
    snapshot: Snapshot, past: Mapping[str, RunSummary], viewing: Viewing, width: int, room: int
) -> list[Line]:
    runs = [(past[run_id], likeness) for run_id, likeness in snapshot.outlook.similar if run_id in past]
    if not runs or room < 3:
        return []
    shown = runs[: room - 1]
    name = min(max(cells(run.name) for run, _ in shown), 24)
    lines = [
        heading("Similar runs", width, f"{len(runs) - len(shown)} more" if len(shown) < len(runs) else "")
    ]
    for run, likeness in shown:
        figures = (
            f"{counted(run.agents, 'agent'):>10}  worked {rough(run.working_s):>6}  {likeness:>4.0%} alike"
        )
        when = written(run.start, "%b %d", viewing.utc)
        lines.append([(f" {when}  ", "dim"), (left(run.name, name), ""), (f" {figures}  {run.id}", "dim")])
    return lines
