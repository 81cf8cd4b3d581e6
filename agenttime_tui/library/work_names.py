"""The name of a piece of work, such as `phase258`, as the name of its run."""

import os
from collections.abc import Iterable, Sequence

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import ProjectWork, no_one_run, project_of
from agenttime_tui.logs import places
from agenttime_tui.project.matching import Match
from agenttime_tui.project.work import Work
from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing.run_summary import RunSummary


def names_by_run(runs: Sequence[RunSummary], projects: Iterable[str]) -> dict[str, str]:
    matches = (pair for folder in sorted(projects) for pair in ProjectWork(folder, runs).by_run.items())
    return {run_id: match.work.name for run_id, match in matches}


def work_here(library: Library, name: str) -> list[Match]:
    """By its path, else by its name in the project that we are in."""
    library.catch_up()
    runs, path = library.summaries(), os.path.expanduser(name)
    project = ProjectWork(project_of(library, runs, path if os.path.exists(path) else ""), runs)
    return project.at(path) or project.called(name)


def work_anywhere(library: Library, name: str) -> list[Match]:
    """It is the last place to look, so it refuses a name that it does not find."""
    runs = library.summaries()
    folders = {project_of(library, runs), *(run.project for run in runs)}
    projects = [ProjectWork(folder, runs) for folder in sorted(folders)]
    if found := {match.work.folder: match for project in projects for match in project.called(name)}:
        return list(found.values())
    for notice in (notice for project in projects for notice in project.notices):
        if f"{os.sep}{name}{os.sep}" in notice:  # its run.json could not be read
            raise Problem(notice)
    raise unknown_run(library, name, (match.work.name for project in projects for match in project.matches))


def one_work(library: Library, name: str) -> Work:
    matches = work_here(library, name) or work_anywhere(library, name)
    if len(matches) > 1:
        raise Problem(f"{clean(name)} could be the work in {len(matches)} folders; give the path of one.")
    return matches[0].work


def one_match(name: str, matches: Sequence[Match]) -> Match:
    sure = [match for match in matches if match.by]
    if not sure:
        raise no_one_run(matches[0])
    if len(run_ids := sorted({match.runs[0] for match in sure})) > 1:
        raise Problem(f"{clean(name)} could be {len(run_ids)} runs: {', '.join(run_ids[:5])}")
    return sure[0]


def unknown_run(library: Library, name: str, work_names: Iterable[str] = ()) -> Problem:
    """The nearest id is looked for among beginnings of the length that was typed."""
    typed = name if places.is_run_id(name) else places.spellings(name)[1]
    beginnings = {run_id[: len(typed)] for run_id in library.heads("workflow")}
    nearest = did_you_mean(name, work_names) or did_you_mean(typed, beginnings, cutoff=0.8)
    return Problem(f"{clean(name)} is not a run in the history or in {library.looked_in}.{nearest}")
