"""What `runs` and `backtest` ask of the runs of every project."""

from collections.abc import Iterator, Sequence

from agenttime_tui.estimates.backtest import EstimateScore, EstimateTrial, score_estimates, try_estimate
from agenttime_tui.estimates.project_runs import ProjectRuns
from agenttime_tui.estimates.scope import Scope, ScopedRun, usable
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import project_of
from agenttime_tui.timing.run_summary import RunSummary

_WORKERS_FROM = 40  # runs


def scopes(library: Library, chosen: Sequence[RunSummary]) -> dict[str, Scope]:
    """By run id. An unfinished run's signals are those seen so far."""
    return {run.summary.id: run.scope for _, runs in _by_project(library, chosen) for run in runs}


def backtest_estimates(library: Library, chosen: Sequence[RunSummary]) -> EstimateScore | None:
    """Each of these runs, from its project's earlier runs of the same kind."""
    jobs = [
        ([other for other in project.own if other.kind == run.kind], run)
        for project, runs in _by_project(library, chosen)
        for run in usable(runs)
    ]
    if len(jobs) < _WORKERS_FROM:
        return score_estimates([*filter(None, map(_tried, jobs))])
    from agenttime_tui.library.workers import spread_in_order

    return score_estimates([*filter(None, spread_in_order(_tried, jobs, [1] * len(jobs)))])


def _tried(job: tuple[list[ScopedRun], ScopedRun]) -> EstimateTrial | None:
    return try_estimate(*job)


def _by_project(
    library: Library, chosen: Sequence[RunSummary]
) -> Iterator[tuple[ProjectRuns, list[ScopedRun]]]:
    summaries = library.summaries()
    here = ProjectRuns(library, project_of(library, summaries), summaries)
    groups: dict[str, list[RunSummary]] = {}
    for summary in chosen:
        groups.setdefault(here.folder if here.holds(summary) else summary.project, []).append(summary)
    for folder, own in groups.items():
        project = here if folder == here.folder else ProjectRuns(library, folder, summaries)
        yield project, project.runs(own)
