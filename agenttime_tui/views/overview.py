"""The overview's Runs panel: a row for each run, and below it what is wrong or what it is doing."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from agenttime_tui.alerts.alert import ACT
from agenttime_tui.alerts.overview import Entry, Overview
from agenttime_tui.views import briefs, wording
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import Content, Viewing, message
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, cells, left, right, wrapped
from agenttime_tui.views.money import cost_text, run_cost
from agenttime_tui.views.title_bar import NARROW

_INDENT: Piece = ("  ", "")
_MOST_LINES, _MOST_NARROW_LINES = 3, 6  # below a run's row
_SHARED_LIMIT = "The same usage limit is ahead."

_Troubles = list[tuple[str, str]]  # what is wrong, and the next step


def overview_runs(overview: Overview, viewing: Viewing) -> Content:
    entries = overview.entries
    if not entries:
        return message("No run is live or newly ended.")
    troubles = _troubles(entries, viewing.utc)
    most_lines = _MOST_NARROW_LINES if viewing.width < NARROW else _MOST_LINES
    notes = [_notes(entry, own, viewing, most_lines) for entry, own in zip(entries, troubles, strict=True)]
    wanted = len(entries) + sum(map(len, notes))
    shown = _within(entries, notes, viewing.height - len(entries))
    in_brief = any(
        briefs.trouble(entry.snapshot) and not lines for entry, lines in zip(entries, shown, strict=True)
    )
    rows = table(_columns(overview, viewing, in_brief), entries, viewing.width)
    lines: list[Line] = []
    keys: list[str] = []
    for index, entry in enumerate(entries):
        most = shown[index]
        below = notes[index] if most == len(notes[index]) else _notes(entry, troubles[index], viewing, most)
        lines += [rows.row(index), *([_INDENT, *line] for line in below)]
        keys += [entry.snapshot.run.id, *[""] * len(below)]
    return Content(len(lines), lines.__getitem__, keys=keys, stretch=(wanted, wanted))


def _within(entries: Sequence[Entry], notes: Sequence[Sequence[Line]], room: int) -> list[int]:
    """How many of its lines each run gets. Runs in trouble get two before the others get one."""
    claims = [
        (line if entry.is_troubled else line + 1.5, index)
        for index, entry in enumerate(entries)
        for line in range(len(notes[index]))
    ]
    granted = Counter(index for _, index in sorted(claims)[: max(0, room)])
    return [granted[index] for index in range(len(entries))]


def _troubles(entries: Sequence[Entry], utc: bool) -> list[_Troubles]:
    """Runs share a usage window, so only the first tells of it in full. The others lead with their own."""
    told: set[str] = set()
    troubles = []
    for entry in entries:
        snapshot = entry.snapshot
        ahead = [alert for alert in snapshot.alerts if alert.kind == "limit_ahead"]
        repeated = [alert for alert in ahead if alert.subject in told and alert.severity < ACT]
        own = tuple(alert for alert in snapshot.alerts if alert not in repeated)
        briefly = [(_SHARED_LIMIT, alert.advice) for alert in repeated]
        troubles.append(briefs.troubles(snapshot._replace(alerts=own), utc) + briefly)
        told.update(alert.subject for alert in ahead if alert is wording.worst(snapshot))
    return troubles


def _notes(entry: Entry, troubles: _Troubles, viewing: Viewing, most: int) -> list[Line]:
    if not most:
        return []
    snapshot = entry.snapshot
    health, colour = briefs.verdict(entry)
    roomy = viewing.width >= NARROW  # else its sign and its colour must do for the word
    line: Line = [(f"{health[2:].capitalize()}: ", colour)] if roomy else []
    if entry.standing == "relaunched":
        line.append((f"{troubles[0][0]} Its workflow has been started again.", "dim"))
    elif troubles:
        what, advice = troubles[0]
        line.append((what, "" if roomy else colour))
        if "resume" in advice.lower() and not viewing.picture:
            advice += " Press r for how."
        more = f"(+{len(troubles) - 1} more)" if len(troubles) > 1 else ""
        line += [(f" {words}", "dim") for words in (advice, more) if words]
    else:
        line.append((briefs.at_work(snapshot), "dim"))
    return wrapped(line, viewing.width - len(_INDENT[0]), most)


def _columns(overview: Overview, viewing: Viewing, in_brief: bool) -> list[Column[Entry]]:
    """Where some run has no room for a sentence, trouble takes the place of the stage."""
    stage = _stage_or_trouble if in_brief else _stage
    finish = partial(_finish, now=overview.now, viewing=viewing)
    widest_stage = _widest(overview, stage)
    stage_width = min(widest_stage, max(12, viewing.width // 5))
    columns = [
        _name_column(overview, viewing),
        words("", stage, stage_width, widest_stage, rank=0 if in_brief else 3),
        Column("", _bar, 6, viewing.width, rank=6),
        _progress_column(overview, viewing),
        figures("", finish, _widest(overview, finish), rank=1),
        figures("", _cost, _widest(overview, _cost), rank=4),
        words("", _expected_cost, _widest(overview, _expected_cost), rank=7),
    ]
    return [column for column in columns if column.width]


def _widest(overview: Overview, piece: Callable[[Entry], Piece]) -> int:
    return max(cells(piece(entry)[0]) for entry in overview.entries)


def _name_column(overview: Overview, viewing: Viewing) -> Column[Entry]:
    names_of = briefs.short_names if viewing.width < NARROW else briefs.titles
    names = names_of(overview.snapshots, viewing.utc)
    labels = labels_of(tuple(names.values()))

    def name(entry: Entry, width: int) -> Line:
        health, colour = briefs.verdict(entry)
        weight = "dim" if colour == "dim" else "bold"
        return [(f"{health[0]} ", colour), (labels.padded(names[entry.snapshot.run.id], width - 2), weight)]

    widest = 2 + labels.widest
    return Column("", name, min(widest, max(20, viewing.width * 2 // 5)), widest)


def _progress_column(overview: Overview, viewing: Viewing) -> Column[Entry]:
    def count(entry: Entry) -> Piece:
        done = briefs.done_of(entry.snapshot)
        return done.fraction if done else "", ""

    def unit(entry: Entry) -> Piece:
        done = briefs.done_of(entry.snapshot)
        return f" {done.unit}s" if done and viewing.width >= NARROW else "", "dim"

    count_width, unit_width = _widest(overview, count), _widest(overview, unit)

    def progress(entry: Entry, width: int) -> Line:
        return [(right(count(entry)[0], count_width), ""), (left(unit(entry)[0], unit_width), "dim")]

    return Column("", progress, count_width + unit_width, rank=2)


def _stage(entry: Entry) -> Piece:
    run = entry.snapshot.run
    if run.kind == "session" or run.state == "completed" or not run.stages:
        return "", ""
    return wording.current_stage(run).name, "" if run.live else "dim"


def _stage_or_trouble(entry: Entry) -> Piece:
    trouble = briefs.trouble(entry.snapshot)
    return (trouble, briefs.verdict(entry)[1]) if trouble else _stage(entry)


def _bar(entry: Entry, width: int) -> Line:
    if not (done := briefs.done_of(entry.snapshot)):
        return [(left("", width), "")]
    filled = width * done.done // max(1, done.total, done.done)
    return [("━" * filled, briefs.verdict(entry)[1]), ("─" * (width - filled), "faint")]


def _finish(entry: Entry, now: float, viewing: Viewing) -> Piece:
    text = briefs.ends(entry.snapshot, now, viewing.utc)
    if viewing.width < NARROW:
        text = text.removeprefix("ends ").removeprefix("ended ")
    return text, "" if entry.snapshot.run.live else "dim"


def _cost(entry: Entry) -> Piece:
    return cost_text(entry.snapshot.cost), ""


def _expected_cost(entry: Entry) -> Piece:
    expected = run_cost(entry.snapshot).expected_text()
    return f"of {expected}" if expected else "", "dim"
