"""Which run a command is about: the one that its RUN argument names, or the one to prefer."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find, places
from agenttime_tui.project.folders import is_inside, working_folder
from agenttime_tui.text import clean
from agenttime_tui.timing.model import OVER, Run, RunKind
from agenttime_tui.timing.run_summary import RunSummary

_KINDS: tuple[RunKind, ...] = ("workflow", "session")


class NamedRun(NamedTuple):
    id: str = ""
    run_file: str = ""  # the run.json, if that is how the user named it

    @property
    def run_files(self) -> dict[str, str]:
        return {self.id: self.run_file} if self.run_file else {}


def resolve(library: Library, name: str | None, at: float | None = None) -> NamedRun:
    """With no name, call `Library.catch_up` first."""
    if name is None:
        started = [run for run in library.summaries() if at is None or run.start <= at]
        if run_id := preferred(started, at):
            return NamedRun(run_id)
        raise Problem(f"No workflow runs found in {library.looked_in}. To see one, try: agenttime demo")
    path = os.path.expanduser(name)
    is_path = os.sep in name or os.path.exists(path)
    if is_path and (named := _at_path(library, path)):
        return named._replace(id=_known_id(library, named.id))
    if (
        not is_path
        and (library.head(name) or places.is_run_id(name))
        and (run_id := _whole_id(library, name))
    ):
        return NamedRun(run_id)
    return _by_work(library, name, is_path)


def begun_with(name: str, run_ids: Iterable[str]) -> list[str]:
    return [run_id for run_id in run_ids if name and run_id.startswith(places.spellings(name))]


def _whole_id(library: Library, name: str) -> str:
    if library.head(name):
        return name
    for kind in _KINDS:
        known = library.heads(kind)
        unread = {source.id: source for source in find.all_sources(library.where, kind)}
        library.read_due([unread[run_id] for run_id in begun_with(name, unread.keys() - known.keys())])
        found = begun_with(name, library.heads(kind))
        if name in found:
            return name
        if len(found) > 1:
            raise Problem(f"{clean(name)} could be {len(found)} runs: {', '.join(sorted(found)[:5])}")
        if found:
            return found[0]
    if name in library.forgotten():
        undo = f"agenttime history forget --undo {name}"
        raise Problem(f"{clean(name)} was forgotten. To read it again: {undo}")
    return ""


def _known_id(library: Library, name: str) -> str:
    if run_id := _whole_id(library, name):
        return run_id
    from agenttime_tui.library.work_names import unknown_run

    raise unknown_run(library, name)


def _by_work(library: Library, name: str, is_path: bool) -> NamedRun:
    """Work in this project comes before the beginning of an id, and that before work elsewhere."""
    from agenttime_tui.library import project_work, work_names  # `status` needs them only with such a name

    matches = work_names.work_here(library, name)
    if not matches and is_path:
        problem = "holds no run" if os.path.exists(os.path.expanduser(name)) else "does not exist"
        raise Problem(f"{clean(name, 1000)} {problem}: give a run's id, its work's name or its run.json.")
    if not matches and (run_id := _whole_id(library, name)):
        return NamedRun(run_id)
    match = work_names.one_match(name, matches or work_names.work_anywhere(library, name))
    if run_file := match.work.run_file:
        return NamedRun(_known_id(library, project_work.read_transcripts(library, run_file)), run_file.path)
    return NamedRun(match.runs[0])


def _at_path(library: Library, path: str) -> NamedRun | None:
    if source := find.source_at(path):
        return NamedRun(library.read(source).id)
    from agenttime_tui.library.project_work import read_transcripts
    from agenttime_tui.project.run_file import RUN_FILE, read_run_file

    run_file = os.path.join(path, RUN_FILE) if os.path.isdir(path) else path
    name = os.path.basename(os.path.normpath(path)).removesuffix(".json")
    if os.path.isfile(run_file) and run_file.lower().endswith(".json") and not places.is_run_id(name):
        return NamedRun(read_transcripts(library, read_run_file(run_file)), run_file)
    if library.head(name):  # its record, or its folder after the client's cleanup
        return NamedRun(name)
    return None


def preferred(runs: Iterable[RunSummary | Run], at: float | None = None, folder: str = "") -> str:
    """The live run, this project's first; else the latest. Empty if there is none."""
    folder = folder or working_folder()

    def rank(run: RunSummary | Run) -> tuple[bool, bool, float]:
        live = run.state not in OVER if at is None else run.end > at
        if not live:
            return False, False, run.end
        return True, is_inside(folder, run.project), run.start

    best = max(runs, key=rank, default=None)
    return best.id if best else ""
