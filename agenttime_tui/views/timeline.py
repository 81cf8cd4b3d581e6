"""The Timeline panel: a graph of all agents at work, and below it a line a stage."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.views import wording
from agenttime_tui.views.axis import axis_border, run_axis
from agenttime_tui.views.columns import gap_at
from agenttime_tui.views.content import NOTHING, Content, Viewing
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lanes import lanes_offset
from agenttime_tui.views.lines import Line, left
from agenttime_tui.views.load import load_graph
from agenttime_tui.views.signs import stage_sign

_GRAPH_MOST = 8  # lines
_SCROLLS_FROM = 7  # with fewer lines than this and than stages, only the graph is drawn


def timeline(snapshot: Snapshot, viewing: Viewing) -> Content:
    run, finish = snapshot.run, snapshot.outlook.finish
    if not run.stages:
        return NOTHING
    finish_at = finish.p50_at if finish else None
    names = tuple(stage.name for stage in run.stages)
    labels, gap = labels_of(names), gap_at(viewing.width)
    if viewing.with_lanes:
        offset = lanes_offset(run.agents, viewing.width)
    else:
        offset = min(max(6, labels.widest), max(9, viewing.width // 5)) + gap
    axis = run_axis(run, finish_at, viewing.width - offset, viewing)
    alone = len(names) == 1  # then the graph is that stage's
    stages = () if alone or viewing.height < min(len(names), _SCROLLS_FROM) else run.stages
    current = wording.current_stage(run)

    graph: list[Line] = []
    if (height := viewing.height - len(stages)) > 0:
        colour = stage_sign(snapshot, current)[1] if alone else "accent"
        drawn = load_graph(axis, run.agents, run, colour, None if stages else finish_at, height)
        titles = [labels.padded(current.name, offset - gap) if alone else "all"]
        if height > 1:
            titles = [f"max {round(drawn.peak)}", *[""] * (height - 2), *titles]
        graph = [
            [(left(title, offset), "dim"), *line] for title, line in zip(titles, drawn.lines, strict=True)
        ]

    def row(index: int) -> Line:
        if index < len(graph):
            return graph[index]
        stage = stages[index - len(graph)]
        _, colour = stage_sign(snapshot, stage)
        own = load_graph(axis, stage.agents, run, colour, finish_at if stage is current else None)
        return [(labels.padded(stage.name, offset - gap) + " " * gap, "dim"), *own.lines[0]]

    chosen = names.index(viewing.stage) if stages and viewing.stage in names else 0
    return Content(
        len(graph) + len(stages),
        row,
        start=len(graph) + chosen,
        notes=timeline_legend(run.limit_s >= 1, finish is not None),
        bottom=axis_border(axis, offset, viewing),
        stretch=(len(names), len(names) + _graph_most(snapshot)),
    )


def _graph_most(snapshot: Snapshot) -> int:
    """Few agents make few steps, which need few lines."""
    return min(_GRAPH_MOST, 2 * max(stage.clocks.agents for stage in snapshot.run.stages))


def timeline_legend(has_limit: bool, has_finish: bool) -> list[Line]:
    legend: list[Line] = []
    if has_limit:
        legend.append([("░", "warn"), (" limit", "dim")])
    if has_finish:
        legend.append([("┄ to the finish", "dim")])
    return legend
