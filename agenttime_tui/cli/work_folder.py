"""What `estimate` and `audit` share: the project's files, and answers with long sentences."""

import os
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from agenttime_tui.errors import Problem
from agenttime_tui.estimates.project_runs import ProjectRuns
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import project_of
from agenttime_tui.library.resolve import NamedRun
from agenttime_tui.project.saving import Stamp, save_estimate
from agenttime_tui.project.work import ESTIMATE_FILE
from agenttime_tui.text import clean
from agenttime_tui.views.tables import Result, show

_WIDEST = 100


@contextmanager
def open_project(library: Library, path: str, named: NamedRun) -> Iterator[ProjectRuns]:
    """Faults in files that the answer can do without are told on the way out."""
    summaries = library.summaries()
    project = ProjectRuns(library, project_of(library, summaries, path, named.id), summaries, named.run_files)
    try:
        yield project
    except Problem as problem:
        project.notices = [notice for notice in project.notices if notice != str(problem)]
        raise
    finally:
        for notice in dict.fromkeys(project.notices):
            print(f"agenttime: {notice}", file=sys.stderr)


def save_and_tell(library: Library, folder: str, markdown: str, stamp: Stamp, replace: bool) -> None:
    if library.simulated:
        raise Problem("An estimate from the demo's simulated history is not saved.")
    path = os.path.join(folder, ESTIMATE_FILE)
    kept = save_estimate(path, markdown, stamp, replace=replace)
    earlier = f"; the earlier one is now {kept}" if kept else ""
    print(clean(f"Saved {path}{earlier}", 2000), file=sys.stderr)


def show_wrapped(result: Result, form: str) -> None:
    """In a terminal, notes break between words. A pipe gets each on one line."""
    if form == "table" and sys.stdout.isatty():
        wrapper = textwrap.TextWrapper(
            min(os.get_terminal_size().columns or 80, _WIDEST), subsequent_indent="  ", break_on_hyphens=False
        )
        result = result._replace(
            tables=[table._replace(notes=[*map(wrapper.fill, table.notes)]) for table in result.tables]
        )
    show(result, form)
