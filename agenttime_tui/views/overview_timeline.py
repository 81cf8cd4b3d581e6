"""The overview's Timeline panel: each run's agents at work, on one axis."""

from functools import cache

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.views import briefs, wording
from agenttime_tui.views.axis import axis_border, axis_over
from agenttime_tui.views.columns import gap_at
from agenttime_tui.views.content import NOTHING, Content, Viewing
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, Piece, left
from agenttime_tui.views.load import Graph, load_graph
from agenttime_tui.views.timeline import timeline_legend

_MOST_LINES = 4  # for each run


def overview_timeline(overview: Overview, viewing: Viewing) -> Content:
    entries = [entry for entry in overview.entries if entry.snapshot.run.kind == "workflow"]
    if not entries:
        return NOTHING
    runs = [entry.snapshot for entry in entries]
    names = briefs.short_names(overview.snapshots, viewing.utc)
    labels, gap = labels_of(tuple(names[own.run.id] for own in runs)), gap_at(viewing.width)
    offset = min(max(6, labels.widest), max(9, viewing.width // 3)) + gap
    finishes = {
        own.run.id: own.outlook.finish.p50_at
        for own in runs
        if own.outlook.finish and not wording.is_held(own)
    }
    start, end = min(own.run.start for own in runs), max(own.run.end for own in runs)
    end = max(end, min(max(finishes.values(), default=0.0), start + 2 * (end - start)))
    axis = axis_over(start, end, viewing.width - offset - 1, viewing)
    axis = axis._replace(width=axis.width + 1)  # for the mark of now
    height = max(1, min(_MOST_LINES, viewing.height // len(runs)))

    @cache
    def graph_of(place: int) -> Graph:
        run, colour = runs[place].run, briefs.verdict(entries[place])[1]
        return load_graph(axis, run.agents, run, colour, finishes.get(run.id), height)

    def row(index: int) -> Line:
        place, line = divmod(index, height)
        run, graph = runs[place].run, graph_of(place)
        title: Piece = left("", offset), ""
        if line == 0:
            title = labels.padded(names[run.id], offset - gap) + " " * gap, ""
        elif line == 1:
            title = left(f"max {round(graph.peak)}", offset), "dim"
        return [title, *graph.lines[line]]

    return Content(
        len(runs) * height,
        row,
        notes=timeline_legend(any(own.run.limits for own in runs), bool(finishes)),
        bottom=axis_border(axis, offset, viewing),
        stretch=(len(runs), len(runs) * _MOST_LINES),
        step=len(runs),
    )
