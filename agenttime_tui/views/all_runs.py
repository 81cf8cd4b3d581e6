"""The Runs panel: every run and session, the live ones first."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, span
from agenttime_tui.timing.model import OVER, project_name
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views import briefs, wording
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import Content, Listing, Viewing, aside, message
from agenttime_tui.views.formats import written
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, cells, fitted

ORDERS: dict[str, Callable[[RunSummary], Any]] = {
    "latest": lambda run: -run.start,
    "longest": lambda run: -run.working_s,
    "name": lambda run: (run.name.casefold(), -run.start),
    "project": lambda run: (project_name(run.project).casefold(), -run.start),
}


def all_runs(
    listing: Listing,
    every: Mapping[str, RunSummary],
    live: Mapping[str, Snapshot],
    left_out: frozenset[str],
    viewing: Viewing,
) -> Content:
    runs = _listed(every.values(), listing)
    content = _table(runs, live, left_out, viewing) if runs else message("Nothing matches.")
    order = f"{listing.order} first" if listing.order.endswith("est") else f"by {listing.order}"
    count = f"{len(runs):,}" if content.height <= viewing.height else ""  # else the panel gives it
    order += ", reversed" if listing.reverse else ""
    return content._replace(notes=[aside(count, listing.filter_note, order)])


def _listed(runs: Iterable[RunSummary], listing: Listing) -> list[RunSummary]:
    def matches(run: RunSummary) -> bool:
        return listing.matches(
            f"{project_name(run.project)} {run.name} {run.id} {run.state} {run.kind}".casefold()
        )

    matching = filter(matches, runs) if listing.wanted else runs
    in_order = sorted(matching, key=ORDERS[listing.order], reverse=listing.reverse)
    return sorted(in_order, key=lambda run: (run.state in OVER, run.kind != "workflow"))


def _table(
    runs: Sequence[RunSummary], live: Mapping[str, Snapshot], left_out: frozenset[str], viewing: Viewing
) -> Content:
    names = labels_of(tuple(run.name for run in runs))
    projects = labels_of(tuple(map(project_name, sorted({run.project for run in runs}))))

    def verdict(run: RunSummary) -> Piece:
        return wording.health(live[run.id]) if run.id in live else wording.STATES[run.state]

    def sign(run: RunSummary) -> Piece:
        health, colour = verdict(run)
        return health[0], colour

    def name(run: RunSummary, width: int) -> Line:
        return [(names.padded(run.name, width), _weight(run))]

    def project(run: RunSummary, width: int) -> Line:
        return [(projects.padded(project_name(run.project), width), "dim")]

    def state(run: RunSummary) -> Piece:
        return run.state, "dim" if run.state == "completed" else verdict(run)[1]

    def remark(run: RunSummary, width: int) -> Line:
        if run.id in live:
            return fitted([_live_remark(live[run.id], width, viewing.utc)], width)
        return fitted(_past_remark(run, run.id in left_out, width), width)

    name_width = min(max(4, names.widest), 40)
    columns: list[Column[RunSummary]] = [
        words("", sign, 1),
        Column("Project", project, min(max(7, projects.widest), max(7, viewing.width // 7)), rank=1),
        Column("Name", name, min(name_width, max(13, viewing.width // 4)), name_width),
        words("State", state, 9, rank=3),
        words("Started", lambda run: (written(run.start, "%b %d %H:%M", viewing.utc), "dim"), 12),
        figures("Elapsed", lambda run: (span(run.end - run.start), "dim"), 7, rank=4),
        figures("Working", lambda run: ("?" if run.recorded else span(run.working_s), _weight(run)), 7),
        Column("", remark, 14, viewing.width, rank=2),
    ]
    return table(columns, runs, viewing.width)._replace(keys=[run.id for run in runs])


def _weight(run: RunSummary) -> str:
    return "" if run.state in OVER else "bold"


def _live_remark(snapshot: Snapshot, width: int, utc: bool) -> Piece:
    if alert := wording.worst(snapshot):
        fits = cells(alert.message) <= width
        return alert.message if fits else wording.in_brief(alert, snapshot.run.now), "warn"
    if not snapshot.outlook.finish:
        return wording.headline(snapshot), ""
    in_full, brief = wording.finish_time(snapshot, utc), briefs.ends(snapshot, snapshot.run.now, utc)
    phrasings = (in_full, brief, brief.removeprefix("ends "))
    return next((text for text in phrasings if cells(text) <= width), brief), ""


def _past_remark(run: RunSummary, left_out: bool, width: int) -> Line:
    parts = [counted(run.agents, "agent")]
    if run.lost:
        parts.append(f"{run.lost} lost")
    if width >= 44:
        parts.append(run.id)
    facts = (", ".join(parts), "dim")
    return [("left out  ", "warn"), facts] if left_out else [facts]
