"""The critical path: the job that ends last, the job whose end it waited for, and so on back to the start."""

from agenttime_tui.timing.job_graph import JobGraph
from agenttime_tui.timing.jobs import ending_order


def critical_path(graph: JobGraph) -> list[int]:
    """Places among the graph's jobs, the first first."""
    path = []
    place = max(range(len(graph.jobs)), key=lambda own: ending_order(graph.jobs[own].agent), default=None)
    while place is not None:
        path.append(place)
        place = graph.before(place)
    return path[::-1]
