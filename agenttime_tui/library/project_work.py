"""A project's work, each piece with its run: the one way from a run to the user's files, and back."""

import os
from collections.abc import Sequence

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find, places
from agenttime_tui.project.folders import is_inside, project_folder
from agenttime_tui.project.matching import Match, match_work
from agenttime_tui.project.run_file import RunFile, read_run_file
from agenttime_tui.project.work import Work, find_work, work_of
from agenttime_tui.text import listed
from agenttime_tui.timing.run_summary import RunSummary


class ProjectWork:
    def __init__(self, folder: str, runs: Sequence[RunSummary], named: dict[str, str] | None = None) -> None:
        """`runs` may be of any project. `named` has the run.json paths that the user gave, by run id."""
        works, self.notices = find_work(folder) if os.path.isabs(folder) else ([], [])
        ids = {run.id for run in runs}
        self.matches = [
            Match(work, (_known_id(work.run_file, ids),), "run_file") for work in works if work.run_file
        ]
        for run_id, path in (named or {}).items():
            self.matches.append(Match(work_of(read_run_file(path), folder), (run_id,), "run_file"))
        taken = {match.runs[0] for match in self.matches}
        free = [run for run in runs if run.id not in taken and is_inside(run.project, folder)]
        saves = [work.stamp.at for work in works if work.stamp and (work.stamp.written or not work.run_file)]
        self.matches += match_work([work for work in works if not work.run_file], free, saves)
        self.by_run = {match.runs[0]: match for match in self.matches if match.by}

    def work(self, run_id: str) -> Work | None:
        return self.by_run[run_id].work if run_id in self.by_run else None

    def called(self, name: str) -> list[Match]:
        return [match for match in self.matches if match.work.name.casefold() == name.casefold()]

    def at(self, path: str) -> list[Match]:
        """The work with this folder, spec or estimate."""
        path = os.path.realpath(path)
        return [match for match in self.matches if path in map(os.path.realpath, _paths(match.work))]

    def in_doubt(self, run_id: str = "") -> list[Match]:
        """Saved estimates that may belong to this run, or to any, but not surely."""
        unsure = [match for match in self.matches if not match.by and match.runs and match.work.estimate]
        return [match for match in unsure if not run_id or run_id in match.runs]


def project_of(library: Library, runs: Sequence[RunSummary], path: str = "", run_id: str = "") -> str:
    """The project that holds `path`; else that of the run, of the working folder, or of the latest run."""
    known = {run.project for run in runs}
    of_run = next((run.project for run in runs if run_id in ("", run.id)), "")
    if library.simulated:
        return of_run
    if path and (folder := project_folder(path, known)):
        return folder
    here = project_folder(os.curdir, known)
    if here and (not run_id or is_inside(of_run, here)):
        return here
    return of_run if os.path.isdir(of_run) else here or os.getcwd()


def read_transcripts(library: Library, run_file: RunFile) -> str:
    """They may lie outside the logs, as after a copy from another machine. Returns the run's id."""
    source = find.source_at(run_file.transcript_dir) if run_file.transcript_dir else None
    return library.read(source).id if source else run_file.run_id


def no_one_run(match: Match) -> Problem:
    name = match.work.name
    if not match.runs and match.work.estimate:
        why = (
            f"No run has been found for {name}: none that fits began in the week after its estimate was saved"
        )
    elif not match.runs:
        why = f"No run has been found for {name}: no workflow is named for it"
    elif match.rivals:
        why = f"{listed(list(match.runs))} may be the run of {name}, or of {listed(list(match.rivals))}"
    else:
        why = f"The run of {name} may be {' or '.join(match.runs[:5])}"
    return Problem(f"{why}. To say which run is its own: agenttime audit {name} --run RUN")


def _known_id(run_file: RunFile, ids: set[str]) -> str:
    return next(
        (spelling for spelling in places.spellings(run_file.run_id) if spelling in ids), run_file.run_id
    )


def _paths(work: Work) -> list[str]:
    files = [path for path in (work.spec, work.estimate) if path]
    above = os.path.dirname(work.folder)
    return [work.folder, *files, *([above] if os.path.basename(above) == work.name else [])]
