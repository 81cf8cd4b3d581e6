"""The stage table of `report`: UTC, and H:MM."""

from collections.abc import Callable, Sequence
from functools import partial

from agenttime_tui.alerts.alert import doing
from agenttime_tui.alerts.run_log import explanation
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted
from agenttime_tui.timing.facts import Record
from agenttime_tui.timing.model import Gap, Run
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views import wording
from agenttime_tui.views.cost_report import cost_lines
from agenttime_tui.views.formats import SHORT_RUN_S, hours, written
from agenttime_tui.views.money import item_costs
from agenttime_tui.views.resume import resume_tables
from agenttime_tui.views.run_object import run_object
from agenttime_tui.views.tables import Result, Table
from agenttime_tui.views.time_split import time_split_tables
from agenttime_tui.views.usage import usage_notes

_CSV = (
    "agents",
    "lost",
    "start",
    "end",
    "wall_s",
    "working_s",
    "agent_s",
    "p50_s",
    "p90_s",
    "history_runs",
    "cost_usd",
)


def report(snapshot: Snapshot, parts: Sequence[Run], past: Sequence[RunSummary] = ()) -> Result:
    """`past` holds the similar runs, among others."""
    run, usuals = snapshot.run, snapshot.outlook.stages
    exact = run.elapsed_s < SHORT_RUN_S
    length = partial(hours, exact=exact)
    stamp = partial(written, pattern="%m-%d %H:%M:%S" if exact else "%m-%d %H:%M")
    compared = any(usuals[stage.name].past for stage in run.stages if stage.name in usuals)
    header = ["stage", "agents", "lost", "start UTC", "end UTC", "wall", "working", "agent time"]
    rows = []
    for stage in run.stages:
        clocks, usual = stage.clocks, usuals.get(stage.name)
        row = [stage.name, str(clocks.agents), str(clocks.lost), stamp(clocks.start)]
        row += ["–" if clocks.in_flight else stamp(clocks.end), length(clocks.wall_s)]
        row += ["?" if clocks.recorded else length(clocks.working_s), length(clocks.agent_s)]
        if compared:
            bounds = (usual.p50_s, usual.p90_s) if usual else (None, None)
            row += [
                *("–" if bound is None else length(bound) for bound in bounds),
                str(len(usual.past) if usual else 0),
            ]
        rows.append(row)
    title = f"{wording.title(run)} ({', '.join(part.id for part in parts)}): {run.state}"
    if compared:
        header += ["p50", "p90", "past runs"]
    table = Table(title, header, rows, _footer(snapshot, parts, past, exact))
    document = run_object(snapshot, parts)
    records = [{"stage": stage["name"]} | {key: stage[key] for key in _CSV} for stage in document["stages"]]
    more = [*_item_tables(snapshot, length), *time_split_tables(snapshot, length), *resume_tables(snapshot)]
    return Result([table, *more], document, records)


def _item_tables(snapshot: Snapshot, length: Callable[[float], str]) -> list[Table]:
    rows, costs = [], item_costs(snapshot)
    for item in snapshot.outlook.items:
        standing = [item.name, item.state.replace("_", " "), str(item.rounds), item.verdict or "–"]
        rows.append([*standing, length(item.agent_s), costs[item.name].text()])
    return [Table("", ["item", "state", "rounds", "verdict", "agent time", "cost"], rows)] if rows else []


def _footer(snapshot: Snapshot, parts: Sequence[Run], past: Sequence[RunSummary], exact: bool) -> list[str]:
    run, clocks = snapshot.run, snapshot.run.clocks
    length = partial(hours, exact=exact)
    split = [
        f"{name} {length(s)}"
        for name, s in wording.elapsed_parts(run)
        if name == "working" or length(s) != length(0)
    ]
    sum_of_parts = "working unknown" if clocks.recorded else " + ".join(split)
    notes = [f"Elapsed {length(run.elapsed_s)}: {sum_of_parts}. Agent time {length(clocks.agent_s)}."]
    notes.append(f"{counted(len(run.gaps), 'gap')}:" if run.gaps else "No gaps.")
    notes += [_gap_note(gap, snapshot, length) for gap in run.gaps]
    if clocks.recorded:
        notes.append(
            f"The transcripts of {counted(clocks.recorded, 'agent')} are gone; their times are the record's."
        )
    if clocks.recorded < clocks.agents:
        notes.append(
            f"Tokens: {clocks.tokens.total:,}, and {clocks.tokens.cache_read:,} read from the cache."
        )
    notes += cost_lines(snapshot, past)
    notes += [_record_note(part, part.record, len(parts) > 1, length) for part in parts if part.record]
    for stage in run.stages if snapshot.by == "stage" else ():
        if length(stage.clocks.redone_s) != length(0):
            notes.append(
                f"{stage.name} includes {length(stage.clocks.redone_s)} of work that had to be redone."
            )
    notes += [
        f"{a.name} was {doing(a, run.now)}." for a in run.agents if a.activity in ("skipped", "restarted")
    ]
    return notes + _standing(snapshot)


def _standing(snapshot: Snapshot) -> list[str]:
    """Where the run is, when it will end, and what is wrong."""
    run, notes = snapshot.run, []
    if run.state != "completed" or run.to_come:
        notes.append(wording.headline(snapshot))
    notes += filter(None, [", ".join(wording.progress_parts(snapshot)), wording.plan_note(snapshot)])
    if run.live and (finish := wording.finish_time(snapshot, utc=True, with_zone=True)):
        notes.append(" · ".join([finish, *wording.finish_basis(snapshot)]))
    notes += usage_notes(snapshot)
    notes += [f"{alert.kind}: {alert.message} {alert.advice}".strip() for alert in snapshot.alerts]
    notes += filter(None, [wording.skipped_note(snapshot), *snapshot.warnings])
    if snapshot.simulated:
        notes.append("These logs are simulated.")
    return notes


def _gap_note(gap: Gap, snapshot: Snapshot, length: Callable[[float], str]) -> str:
    same_day = written(gap.end, "%F") == written(gap.start, "%F")
    pattern = "%H:%M" if same_day else "%m-%d %H:%M"
    end = "now" if gap.open else written(gap.end, pattern)
    cause = "idle"
    if gap.cause == "usage_limit":
        cause = "usage limit"
    elif gap.tool:
        cause = f"idle, inside one {gap.tool} call"
    if told := explanation(gap, snapshot.notes):
        cause += f" (run.json: {told})"
    return f"  {written(gap.start, '%m-%d %H:%M')} to {end} ({length(gap.end - gap.start)}), {cause}"


def _record_note(run: Run, record: Record, named: bool, length: Callable[[float], str]) -> str:
    whose = f" of {run.id}" if named else ""
    if run.ended_by not in ("record", "pause"):
        whose += ", of an earlier launch"
    elif record.at - record.duration_s > run.start + 2:
        whose += ", of the last launch only"
    figures = f"{length(record.duration_s)}, {counted(record.agents, 'agent')}, {record.tokens:,} tokens"
    why = " (it counts each agent's last context; ours add up every request)" if record.tokens else ""
    return f"The client's record{whose}: {figures}{why}."
