"""What a run's own times show: its critical path, where its time went, and what more slots would do."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.forecast.simulation import Graph, Node
from agenttime_tui.timing.critical_path import critical_path
from agenttime_tui.timing.intervals import length
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.job_graph import JobGraph
from agenttime_tui.timing.jobs import MOST_SLOTS
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.time_split import TimeSplit, time_split

_MOST_MISS = 0.15  # by which the simulation may miss the run as it was, and still be trusted
_AS_GOOD = 1.01


class WithSlots(NamedTuple):
    slots: int
    elapsed_s: float


class Queue(NamedTuple):
    slots: int
    agents: int  # that waited for one
    by_plan: bool  # if not, the script may have held them back itself
    with_more: tuple[WithSlots, ...]  # twice as many, and as many as help; empty if that cannot be told


class Hindsight(NamedTuple):
    path: tuple[str, ...] = ()  # the ids of the agents on the critical path; so far, if the run is live
    split: TimeSplit | None = None
    queue: Queue | None = None


def hindsight(run: Run, plan: Plan | None, items: Sequence[Item]) -> Hindsight:
    """`run` is grouped by stage."""
    if run.kind != "workflow" or not run.stages:
        return Hindsight()
    graph = JobGraph(run, plan, items)
    path = critical_path(graph)
    agents = tuple(graph.jobs[place].agent.id for place in path)
    if run.live or run.clocks.recorded or run.incomplete:
        return Hindsight(agents)
    queue = None
    if graph.queued:
        # More slots would not have brought a stop any sooner.
        with_more = () if run.state == "stopped" else _with_more_slots(run, graph)
        queue = Queue(graph.slots, len(graph.queued), graph.by_plan, with_more)
    return Hindsight(agents, time_split(run, graph, path, items), queue)


def _with_more_slots(run: Run, jobs: JobGraph) -> tuple[WithSlots, ...]:
    """Only the kept work gets shorter, in the ratio of two simulations, so that their faults cancel."""
    stages: list[str | None] = [own.job.stage for own in jobs.jobs]
    seconds = [own.end - own.begin for own in jobs.jobs]
    joins = len(jobs.waits_on) - len(stages)
    stages += [None] * joins
    seconds += [0.0] * joins
    graph = Graph([Node(stage, 0, waits_on) for stage, waits_on in zip(stages, jobs.waits_on, strict=True)])
    had, kept_s = jobs.slots, length(run.clocks.kept)
    as_it_was_s = graph.length(seconds, had)
    if had >= MOST_SLOTS or abs(as_it_was_s - kept_s) > _MOST_MISS * kept_s:
        return ()
    best_s = graph.length(seconds, MOST_SLOTS)
    more = range(had + 1, MOST_SLOTS + 1)
    enough = more[
        bisect_left(more, True, key=lambda slots: graph.length(seconds, slots) <= _AS_GOOD * best_s)
    ]
    options = []
    for slots in sorted({min(2 * had, enough), enough}):
        saved_s = kept_s * (1 - graph.length(seconds, slots) / as_it_was_s)
        options.append(WithSlots(slots, round(run.elapsed_s - saved_s, 3)))
    return tuple(options)
