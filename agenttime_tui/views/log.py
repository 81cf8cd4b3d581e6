"""The Log panels, with what has happened, and the Alerts panel, with all that are in force."""

from typing import NamedTuple

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.run_log import LogEntry, log_of_run
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, listed
from agenttime_tui.views import briefs
from agenttime_tui.views.columns import Column, figures, table
from agenttime_tui.views.content import Content, Viewing, aside, message, of_lines
from agenttime_tui.views.formats import SHORT_RUN_S, clock
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, left, wrapped

_SIGNS: dict[str, Piece] = {
    "stage": ("✓", "good"),
    "item": ("✓", "good"),
    "rate_limit": ("‖", "warn"),
    "agent_lost": ("✗", "bad"),
    "end": ("■", "dim"),
}
_ROWS_WANTED = 5  # on the overview, before the timeline grows


def log(snapshot: Snapshot, viewing: Viewing) -> Content:
    """The latest first. After a long absence it holds what was missed."""
    run, away_since = snapshot.run, viewing.away_since
    entries = log_of_run(run, snapshot.outlook, snapshot.notes)[::-1]
    if not entries:
        return message("Nothing of note yet.")
    missed = [entry for entry in entries if entry.at > away_since] if away_since else []
    if not (away_since and missed) or away_since < run.start:
        return _entries(entries, snapshot, viewing)
    # The digest names the stages, so the rest comes first.
    missed_most = sorted(missed, key=lambda entry: entry.kind in ("stage", "item"))
    digest = wrapped(_digest(missed[::-1]), viewing.width, 2)
    cramped = viewing.height < len(digest) + len(missed)
    return _entries(missed_most if cramped else missed, snapshot, viewing)._replace(
        title=f"Since your last key, at {clock(away_since, run.now, viewing.utc)}", head=digest
    )


def _digest(missed: list[LogEntry]) -> Line:
    finished = list(dict.fromkeys(entry.stage for entry in missed if entry.kind == "stage"))
    alerts = sum(entry.severity >= LOOK for entry in missed)
    stages = f"{listed(finished, 5)} finished" if finished else "No stage finished"
    return [(f"{stages}; {counted(alerts, 'alert') if alerts else 'no alerts'}.", "bold")]


def _entries(entries: list[LogEntry], snapshot: Snapshot, viewing: Viewing) -> Content:
    run = snapshot.run

    def when(entry: LogEntry) -> Piece:
        return clock(entry.at, run.now, viewing.utc, seconds=run.elapsed_s < SHORT_RUN_S), "dim"

    longest, _ = when(min(entries, key=lambda entry: entry.at))  # the oldest may need its day
    columns = [figures("", when, len(longest)), Column("", _what, 3, viewing.width)]
    return table(columns, entries, viewing.width)


def _what(entry: LogEntry, width: int) -> Line:
    sign, colour = _SIGNS.get(entry.kind, ("▲", "warn") if entry.severity else ("·", "dim"))
    return [(f"{sign} ", colour), (left(entry.text, width - 2), "" if entry.severity else "dim")]


class _OfRun(NamedTuple):
    run_name: str
    entry: LogEntry


def overview_log(overview: Overview, viewing: Viewing) -> Content:
    """Of all runs, the latest first. With little room after an absence, trouble and endings lead."""
    names = briefs.short_names(overview.snapshots, viewing.utc)
    rows = [
        _OfRun(names[own.run.id], entry)
        for own in overview.runs
        for entry in log_of_run(own.run, own.outlook, own.notes)
    ]
    if not rows:
        return message("Nothing of note yet.")
    rows.sort(key=lambda row: row.entry.at)
    rows.reverse()
    labels = labels_of(tuple(names[own.run.id] for own in overview.runs))

    def when(row: _OfRun) -> Piece:
        return clock(row.entry.at, overview.now, viewing.utc), "dim"

    columns: list[Column[_OfRun]] = [
        figures("", when, len(when(rows[-1])[0])),
        Column(
            "",
            lambda row, width: [(labels.padded(row.run_name, width), "")],
            min(labels.widest, viewing.width // 4 + 2),
        ),
        Column("", lambda row, width: _what(row.entry, width), 3, viewing.width),
    ]
    notes = []
    if (since := overview.missed_since) and sum(row.entry.at > since for row in rows) > viewing.height:
        rows.sort(
            key=lambda row: row.entry.at <= since or not (row.entry.severity or row.entry.kind == "end")
        )
        notes = [aside("trouble and endings first")]
    return table(columns, rows, viewing.width)._replace(
        notes=notes, stretch=(min(len(rows), _ROWS_WANTED), len(rows))
    )


def alerts_in_force(snapshot: Snapshot, viewing: Viewing) -> Content:
    lines: list[Line] = []
    for alert in snapshot.alerts:
        sign: Piece = ("▲ ", "warn") if alert.severity else ("· ", "dim")
        first, *rest = wrapped([(f"{alert.message} ", ""), (alert.advice, "dim")], viewing.width - 2, 8)
        lines += [[sign, *first], *([("  ", ""), *line] for line in rest)]
    return of_lines(lines)
