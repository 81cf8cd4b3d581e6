"""Which run a command is about: the one that its RUN argument names, or the one to prefer."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find, places
from agenttime_tui.project.folders import is_inside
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
    if os.sep in name or os.path.exists(path):
        named = _at_path(library, path)
        return named._replace(id=_whole_id(library, named.id))
    return NamedRun(_whole_id(library, name))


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
    raise Problem(f"{clean(name)} is not a run in the history or in {library.looked_in}.")


def _at_path(library: Library, path: str) -> NamedRun:
    if source := find.source_at(path):
        return NamedRun(library.read(source).id)
    run_file = os.path.join(path, "run.json") if os.path.isdir(path) else path
    name = os.path.basename(os.path.normpath(path)).removesuffix(".json")
    if os.path.isfile(run_file) and run_file.lower().endswith(".json") and not places.is_run_id(name):
        from agenttime_tui.project.work import read_run_file

        launch = read_run_file(run_file)
        source = find.source_at(launch.transcript_dir) if launch.transcript_dir else None
        return NamedRun(library.read(source).id if source else launch.run_id, run_file)
    if library.head(name):  # its record, or its folder after the client's cleanup
        return NamedRun(name)
    problem = "holds no run" if os.path.exists(path) else "does not exist"
    raise Problem(f"{clean(path, 1000)} {problem}: give a run's id, its folder or its run.json.")


def preferred(runs: Iterable[RunSummary | Run], at: float | None = None, folder: str = "") -> str:
    """The live run, this project's first; else the latest. Empty if there is none."""
    try:
        folder = folder or os.getcwd()
    except OSError:
        folder = ""

    def rank(run: RunSummary | Run) -> tuple[bool, bool, float]:
        live = run.state not in OVER if at is None else run.end > at
        if not live:
            return False, False, run.end
        return True, is_inside(folder, run.project), run.start

    best = max(runs, key=rank, default=None)
    return best.id if best else ""
