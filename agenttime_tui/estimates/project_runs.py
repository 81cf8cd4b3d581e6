"""One project's runs, each with the scope that its logs, its spec and its commits give."""

import os
from collections.abc import Sequence
from functools import cached_property

from agenttime_tui.errors import Problem
from agenttime_tui.estimates.estimate import comparable
from agenttime_tui.estimates.scope import Scope, ScopedRun, scoped_run, usable
from agenttime_tui.estimates.spec_scopes import SpecScopes
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import ProjectWork, read_transcripts
from agenttime_tui.project.commits import Commit, commits_since
from agenttime_tui.project.folders import is_inside
from agenttime_tui.text import clean, did_you_mean, listed
from agenttime_tui.timing.run_summary import RunSummary

_LATEST = 200  # runs of the project, and as many of all projects
_COMMIT_SLACK_S = 120.0


class ProjectRuns:
    def __init__(
        self, library: Library, folder: str, summaries: list[RunSummary], named: dict[str, str] | None = None
    ) -> None:
        """`summaries` are all of the history's. `named` has the run.json paths given as RUN, by run id."""
        self.library, self.folder = library, folder
        self.work = ProjectWork(folder, summaries, named)
        if self._read_runs_outside_the_logs():
            summaries = library.summaries()
            self.work = ProjectWork(folder, summaries, named)
        self.notices = self.work.notices
        self._summaries, self._past = summaries, library.past(summaries)
        self._runs: dict[str, ScopedRun | None] = {}
        self._specs = SpecScopes(library)

    @cached_property
    def own(self) -> list[ScopedRun]:
        """The project's runs that an estimate may rest on, oldest first."""
        return self._usable([summary for summary in self._past if self.holds(summary)])

    def comparable(self, kind: str = "", workflow: str = "", without: str = "") -> list[ScopedRun]:
        names = sorted({summary.name for summary in self._summaries})
        if workflow and workflow not in names:
            others = f" There are runs of {listed(names, 6)}." if names else ""
            raise Problem(
                f"No run is of a workflow {clean(workflow)}.{did_you_mean(workflow, names) or others}"
            )

        def chosen(runs: list[ScopedRun]) -> list[ScopedRun]:
            return [run for run in runs if run.summary.id != without and workflow in ("", run.summary.name)]

        return comparable(chosen(self._usable(self._past)), chosen(self.own), kind)

    def named(self, run_id: str) -> ScopedRun:
        summary = next((summary for summary in self._summaries if summary.id == run_id), None)
        if summary and (run := self.run(summary)):
            return run
        raise Problem(f"{clean(run_id)} is not a workflow run that has done any work outside wait stages.")

    def runs(self, summaries: Sequence[RunSummary]) -> list[ScopedRun]:
        runs = list(filter(None, map(self.run, summaries)))
        self._specs.save()
        return runs

    def run(self, summary: RunSummary) -> ScopedRun | None:
        if summary.id not in self._runs:
            work = self.work.work(summary.id)
            signals = self._spec_signals(summary.id, work.spec) if work and work.spec else Scope()
            if signals.files is None and self.holds(summary):
                signals = signals._replace(files=self._files_committed(summary))
            title = work.name if work else ""
            self._runs[summary.id] = scoped_run(summary, self.library.rules.wait_stages, title, signals)
        return self._runs[summary.id]

    def holds(self, summary: RunSummary) -> bool:
        return is_inside(summary.project, self.folder) or summary.id in self.work.by_run

    def _usable(self, summaries: list[RunSummary]) -> list[ScopedRun]:
        return usable(self.runs(summaries[:_LATEST]))

    def _read_runs_outside_the_logs(self) -> bool:
        """Whether there were any."""
        known = self.library.heads("workflow").keys() | self.library.forgotten()
        unknown = [match.work.run_file for run_id, match in self.work.by_run.items() if run_id not in known]
        read = [read_transcripts(self.library, run_file) for run_file in unknown if run_file]
        return any(map(self.library.head, read))

    def _spec_signals(self, run_id: str, path: str) -> Scope:
        try:
            return self._specs.of(run_id, path)
        except Problem as problem:
            self.notices.append(str(problem))
            return Scope()

    @cached_property
    def _commits(self) -> list[Commit]:
        if not os.path.isdir(self.folder):
            return []
        return commits_since(self.folder, min((summary.start for summary in self._past), default=0.0))

    def _files_committed(self, summary: RunSummary) -> int | None:
        """During its last stage. Earlier commits may as well be those of a person, or of another run."""
        if not summary.rounds:
            return None
        began = summary.end - (summary.working_s - summary.rounds[-1].begin)
        own = (commit for commit in self._commits if began - 1 <= commit.at <= summary.end + _COMMIT_SLACK_S)
        return len({file for commit in own for file in commit.files}) or None
