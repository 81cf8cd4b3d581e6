"""Adds what the user's `run.json` and `estimate.md` say of a run."""

import os
import time

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.errors import Problem
from agenttime_tui.logs import places
from agenttime_tui.project.work import RunFile, find_run_files, read_run_file

_FRESH_S = 60.0  # a watch looks through the project this often

_Found = tuple[RunFile | None, tuple[float, float, float] | None, tuple[str, ...]]


class RunFiles:
    def __init__(self, named: dict[str, str]) -> None:
        """`named` holds the run.json paths that the user gave, by run id."""
        self._named = named
        self._found: dict[str, tuple[float, _Found]] = {}

    def explain(self, snapshot: Snapshot) -> Snapshot:
        run = snapshot.run
        if run.kind != "workflow":
            return snapshot
        if run.id not in self._found or time.monotonic() - self._found[run.id][0] > _FRESH_S:
            self._found[run.id] = time.monotonic(), self._look(run.id, run.project)
        launch, estimate, problems = self._found[run.id][1]
        snapshot = snapshot._replace(warnings=snapshot.warnings + problems)
        if not launch:
            return snapshot
        return snapshot._replace(
            notes=launch.history, resume=launch.resume or snapshot.resume, estimate=estimate
        )

    def _look(self, run_id: str, project: str) -> _Found:
        launch = None
        try:
            if run_id in self._named:
                launch = read_run_file(self._named[run_id])
            else:
                launches, problems = find_run_files(project) if os.path.isabs(project) else ([], [])
                launch = next(
                    (launch for launch in launches if run_id in places.spellings(launch.run_id)), None
                )
                if not launch:  # one of the bad files may be this run's
                    return None, None, tuple(problems)
            from agenttime_tui.project.estimate_file import saved_estimate  # slow to import

            return launch, saved_estimate(launch), launch.skipped
        except Problem as problem:
            return launch, None, (str(problem),)
