"""The stage table of `report`: UTC, and H:MM."""

from collections.abc import Sequence
from functools import partial

from agenttime_tui.alerts.run_log import explanation
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted
from agenttime_tui.timing.model import Run
from agenttime_tui.views import wording
from agenttime_tui.views.formats import hours, written
from agenttime_tui.views.run_object import run_object
from agenttime_tui.views.tables import Result, Table

SHORT_RUN_S = 900.0  # under this, minutes would hide everything
_CSV = ("agents", "lost", "start", "end", "wall_s", "working_s", "agent_s", "p50_s", "p90_s", "history_runs")


def report(snapshot: Snapshot, parts: Sequence[Run]) -> Result:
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
    table = Table(
        title, header + ["p50", "p90", "past runs"] * compared, rows, _footer(snapshot, parts, exact)
    )
    document = run_object(snapshot, parts)
    records = [{"stage": stage["name"]} | {key: stage[key] for key in _CSV} for stage in document["stages"]]
    return Result([table], document, records)


def _footer(snapshot: Snapshot, parts: Sequence[Run], exact: bool) -> list[str]:
    run, clocks = snapshot.run, snapshot.run.clocks
    length = partial(hours, exact=exact)
    working = "unknown" if clocks.recorded else length(clocks.working_s)
    limited = f", lost to limits {length(run.limit_s)}" if run.limit_s >= (0.5 if exact else 30) else ""
    notes = [
        f"Elapsed {length(run.elapsed_s)}, working {working}, agent time {length(clocks.agent_s)}{limited}."
    ]
    notes.append(f"{counted(len(run.gaps), 'gap')}:" if run.gaps else "No gaps.")
    for gap in run.gaps:
        end = written(
            gap.end, "%H:%M" if written(gap.end, "%F") == written(gap.start, "%F") else "%m-%d %H:%M"
        )
        cause = (
            "usage limit"
            if gap.cause == "usage_limit"
            else f"idle, inside one {gap.tool} call"
            if gap.tool
            else "idle"
        )
        told = explanation(gap, snapshot.notes)
        when = f"{written(gap.start, '%m-%d %H:%M')} to {'now' if gap.open else end}"
        notes.append(
            f"  {when} ({length(gap.end - gap.start)}), {cause}{f' (run.json: {told})' if told else ''}"
        )
    if clocks.recorded:
        notes.append(
            f"The transcripts of {counted(clocks.recorded, 'agent')} are gone; their times are the record's."
        )
    if clocks.recorded < clocks.agents:
        notes.append(
            f"Tokens: {clocks.tokens.total:,}, and {clocks.tokens.cache_read:,} read from the cache."
        )
    for part in parts:
        if record := part.record:
            partial_record = record.at - record.duration_s > part.start + 2 or part.ended_by != "record"
            whose = f" of {part.id}" if len(parts) > 1 else ""
            figures = (
                f"{length(record.duration_s)}, {counted(record.agents, 'agent')}, {record.tokens:,} tokens"
            )
            launch = (
                ", of the last launch only" if part.ended_by == "record" else ", of an earlier launch"
            ) * partial_record
            notes.append(f"The client's record{whose}{launch}: {figures}.")
    for stage in run.stages:
        if stage.clocks.redone_s >= (1 if exact else 30) and snapshot.by == "stage":
            notes.append(
                f"{stage.name} includes {length(stage.clocks.redone_s)} of work that had to be redone."
            )
    if run.state != "completed" or run.to_come:
        notes.append(wording.headline(snapshot))
    if run.live and (finish := wording.finish_time(snapshot, utc=True, with_zone=True)):
        notes.append(" · ".join([finish, *wording.finish_basis(snapshot)]))
    notes += [f"{alert.kind}: {alert.message} {alert.advice}".strip() for alert in snapshot.alerts]
    notes += filter(None, [wording.skipped_note(snapshot), *snapshot.warnings])
    return notes + ["These logs are simulated."] * snapshot.simulated
