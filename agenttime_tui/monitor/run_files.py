"""Adds what the user's `run.json` and `estimate.md` say of a run."""

import time
from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import ProjectWork
from agenttime_tui.project.run_file import RunFile
from agenttime_tui.stats import Range
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.run_summary import summary_of

_FRESH_S = 60.0  # a watch looks through the project this often


class _Found(NamedTuple):
    work: str = ""
    run_file: RunFile | None = None
    estimate: Range | None = None
    warnings: tuple[str, ...] = ()


class RunFiles:
    def __init__(self, library: Library, named: dict[str, str]) -> None:
        """`named` holds the run.json paths that the user gave, by run id."""
        self._library, self._named = library, named
        self._found: dict[str, tuple[float, _Found]] = {}

    def explain(self, snapshot: Snapshot) -> Snapshot:
        run = snapshot.run
        if run.kind != "workflow":
            return snapshot
        if run.id not in self._found or time.monotonic() - self._found[run.id][0] > _FRESH_S:
            self._found[run.id] = time.monotonic(), self._look(run)
        work, run_file, estimate, warnings = self._found[run.id][1]
        snapshot = snapshot._replace(warnings=snapshot.warnings + warnings, work=work, estimate=estimate)
        if run_file:
            return snapshot._replace(notes=run_file.history, resume_note=run_file.resume)
        return snapshot

    def _look(self, run: Run) -> _Found:
        runs = [summary_of(run), *(other for other in self._library.summaries() if other.id != run.id)]
        try:
            project = ProjectWork(run.project, runs, self._named)
        except Problem as problem:
            return _Found(warnings=(str(problem),))
        work = project.work(run.id)
        if work is None:  # one of the bad files may be this run's
            return _Found(warnings=tuple(project.notices))
        found = _Found(work.name, work.run_file, None, work.run_file.skipped if work.run_file else ())
        if not work.estimate:
            return found
        from agenttime_tui.project.estimate_file import read_estimate  # slow to import

        try:
            return found._replace(estimate=read_estimate(work.estimate).for_run(run))
        except Problem as problem:
            return found._replace(warnings=(*found.warnings, str(problem)))
