"""One project's runs, joined with what its own files say about them."""

import os
from functools import cached_property
from pathlib import Path

from agenttime_tui.errors import Problem
from agenttime_tui.estimates.estimate import comparable
from agenttime_tui.estimates.scope import Scope, ScopedRun, scoped_run, usable
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find, places
from agenttime_tui.project.commits import Commit, commits_since
from agenttime_tui.project.spec import read_spec
from agenttime_tui.project.work import SPEC_FILE, WORK_FOLDER, RunFile, find_run_files, read_run_file
from agenttime_tui.text import clean
from agenttime_tui.timing.run_summary import RunSummary

_LATEST = 200  # runs of the project, and as many of all projects
_COMMIT_SLACK_S = 120.0


class ProjectRuns:
    def __init__(
        self,
        library: Library,
        folder: str,
        past: list[RunSummary] | None = None,
        named: dict[str, str] | None = None,
    ) -> None:
        """`past` saves reading the history again. `named` has the run.json paths given as RUN, by run id."""
        self.library, self.folder = library, folder
        run_files, self.notices = find_run_files(folder)
        self.run_files = {self._id_of(run_file): run_file for run_file in run_files}
        self.run_files |= {
            run_id: read_run_file(os.path.abspath(path)) for run_id, path in (named or {}).items()
        }
        self._summaries = library.past() if past is None else past
        self._runs: dict[str, ScopedRun | None] = {}

    @cached_property
    def own(self) -> list[ScopedRun]:
        """The project's runs that an estimate may rest on, oldest first."""
        return self._usable([summary for summary in self._summaries if self.holds(summary)])

    def comparable(self, kind: str = "", workflow: str = "", without: str = "") -> list[ScopedRun]:
        everyone, own = (
            [run for run in runs if run.summary.id != without and workflow in ("", run.summary.name)]
            for runs in (self._usable(self._summaries), self.own)
        )
        return comparable(everyone, own, kind)

    def run(self, summary: RunSummary) -> ScopedRun | None:
        if summary.id not in self._runs:
            run_file = self.run_files.get(summary.id)
            signals = self._spec_signals(run_file.spec) if run_file and run_file.spec else Scope()
            if signals.files is None and self.holds(summary):
                signals = signals._replace(files=self._files_committed(summary))
            title = title_of(run_file.spec or run_file.path) if run_file else ""
            self._runs[summary.id] = scoped_run(summary, self.library.rules.wait_stages, title, signals)
        return self._runs[summary.id]

    def _usable(self, summaries: list[RunSummary]) -> list[ScopedRun]:
        return usable(filter(None, map(self.run, summaries[:_LATEST])))

    def holds(self, summary: RunSummary) -> bool:
        return _inside(summary.project, self.folder) or summary.id in self.run_files

    def _id_of(self, run_file: RunFile) -> str:
        """Its transcripts may lie outside the logs, as after a copy from another machine."""
        for run_id in places.spellings(run_file.run_id):
            if self.library.head(run_id) or run_id in self.library.forgotten():
                return run_id
        source = find.source_at(run_file.transcript_dir) if run_file.transcript_dir else None
        return self.library.read(source).id if source else run_file.run_id

    def _spec_signals(self, path: str) -> Scope:
        try:
            return spec_scope(path)
        except Problem as problem:
            self.notices.append(str(problem))
            return Scope()

    @cached_property
    def _commits(self) -> list[Commit]:
        if not os.path.isdir(self.folder):
            return []
        return commits_since(self.folder, min((summary.start for summary in self._summaries), default=0.0))

    def _files_committed(self, summary: RunSummary) -> int | None:
        """During its last stage. Earlier commits may as well be those of a person, or of another run."""
        began = summary.end - (summary.working_s - summary.rounds[-1].begin)
        own = (commit for commit in self._commits if began - 1 <= commit.at <= summary.end + _COMMIT_SLACK_S)
        return len({file for commit in own for file in commit.files}) or None


def spec_scope(path: str) -> Scope:
    return Scope(**read_spec(path)._asdict())


def title_of(path: str) -> str:
    """`work/refunds/spec.md` is called refunds, and `docs/refunds.md` too."""
    file = Path(path).absolute()
    return clean(file.parent.name if file.stem.lower() in ("spec", "run") else file.stem, 60)


def spec_path(library: Library, name: str) -> str:
    """SPEC is a file, a folder with a `spec.md`, or the name of such a folder under `work/`."""
    path = os.path.expanduser(name)
    places = [path, os.path.join(project_folder(library), WORK_FOLDER, name)]
    found = next(filter(os.path.exists, places), path)
    return os.path.join(found, SPEC_FILE) if os.path.isdir(found) else found


def project_folder(library: Library, path: str = "", run_id: str = "") -> str:
    """The project that holds `path`; else that of the run, of the working folder, or of the latest run."""
    summaries = library.summaries()
    projects = {summary.project for summary in summaries}
    named = next((summary.project for summary in summaries if run_id in ("", summary.id)), "")
    start = Path(os.path.abspath(path))
    if library.simulated:
        return named
    for folder in (start, *start.parents[:-1]):  # not the root: some systems have a /work
        if str(folder) in projects or os.path.exists(folder / ".git") or os.path.isdir(folder / WORK_FOLDER):
            elsewhere = run_id and not path and not _inside(named, str(folder)) and os.path.isdir(named)
            return named if elsewhere else str(folder)
    if path:
        return project_folder(library, run_id=run_id)
    return named if os.path.isdir(named) else str(start)


def _inside(path: str, folder: str) -> bool:
    return path == folder or (bool(folder) and path.startswith(folder + os.sep))
