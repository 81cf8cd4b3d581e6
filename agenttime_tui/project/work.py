"""A project's pieces of work: the folders that hold a `spec.md`, an `estimate.md` or a `run.json`."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.project.files import fault
from agenttime_tui.project.folders import WORK_FOLDER
from agenttime_tui.project.run_file import RUN_FILE, ForeignFile, RunFile, read_run_file
from agenttime_tui.project.saving import Stamp, read_stamp
from agenttime_tui.text import clean, did_you_mean
from agenttime_tui.timing.stage_titles import role

SPEC_FILE = "spec.md"
ESTIMATE_FILE = "estimate.md"

_MAX_DEPTH = 5
_MAX_ENTRIES = 20_000
_NOT_THE_USERS = frozenset({"node_modules", "site-packages", "__pycache__", "target", "vendor", "Library"})


class Work(NamedTuple):
    name: str
    folder: str
    spec: str = ""  # paths, where it has these
    estimate: str = ""
    run_file: RunFile | None = None
    stamp: Stamp | None = None  # of its estimate


def find_work(project: str) -> tuple[list[Work], list[str]]:
    """With a message for each fault in a file."""
    found: list[Work] = []
    messages: list[str] = []
    for folder, files in sorted(_walk(project)):
        try:
            if work := _work_in(folder, files, project):
                found.append(work)
                messages += work.run_file.skipped if work.run_file else ()
        except Problem as problem:
            messages.append(str(problem))
    # The files of `phase2/` belong to `phase2/build/run.json`.
    taken = {path for work in found if work.run_file for path in (work.spec, work.estimate) if path}
    return [work for work in found if work.run_file or taken.isdisjoint((work.spec, work.estimate))], messages


def work_of(run_file: RunFile, project: str = "") -> Work:
    folder = os.path.dirname(os.path.abspath(run_file.path))
    above = os.path.dirname(folder)
    has_parent = above != project and os.path.basename(above) != WORK_FOLDER
    spec = _named_spec(folder, run_file.spec) or _file(folder, SPEC_FILE)
    if not spec and os.path.basename(above) != WORK_FOLDER:
        spec = _file(above, SPEC_FILE)
    estimate = _file(folder, ESTIMATE_FILE) or (spec and _file(os.path.dirname(spec), ESTIMATE_FILE))
    name = os.path.basename(folder)
    if has_parent and (
        spec == os.path.join(above, SPEC_FILE) or (not spec and name.isalpha() and role(name))
    ):
        name = os.path.basename(above)
    return Work(clean(name, 60), folder, spec, estimate, run_file, _stamp_if_readable(estimate))


def find_spec(name: str, project: str) -> str:
    """`name` is a file, a folder with a `spec.md`, or the name of a piece of work."""
    path = os.path.expanduser(name)
    for place in (path, os.path.join(project, WORK_FOLDER, name)):
        if os.path.exists(spec := os.path.join(place, SPEC_FILE) if os.path.isdir(place) else place):
            return spec
    specs = {work.name: work.spec for work in find_work(project)[0] if work.spec}
    if name in specs:
        return specs[name]
    if os.path.isdir(path):
        raise fault(os.path.join(path, SPEC_FILE), None, "no such file")
    raise fault(
        name, None, f"no such file, and no work with a spec has that name.{did_you_mean(name, specs)}"
    )


def folder_for_script(script: str, workflow: str, project: str) -> str:
    """Where a script's estimate goes: beside it, if it lies in a piece of work, else in one named for it."""
    folder = os.path.dirname(os.path.abspath(script))
    if os.path.basename(os.path.dirname(folder)) == WORK_FOLDER and folder != project:
        return folder
    name = re.sub(r"[^\w-]+", "-", workflow).strip("-")[:60]
    return os.path.join(project, WORK_FOLDER, name or "workflow")


def name_of_spec(path: str) -> str:
    """`work/refunds/spec.md` is called refunds, and `docs/refunds.md` too."""
    folder, file = os.path.split(os.path.abspath(path))
    stem = os.path.splitext(file)[0]
    return clean(os.path.basename(folder) if stem.lower() == "spec" else stem, 60)


def _work_in(folder: str, files: dict[str, str], project: str) -> Work | None:
    if RUN_FILE in files:
        try:
            return work_of(read_run_file(files[RUN_FILE]), project)
        except ForeignFile:
            if len(files) > 1:  # beside a spec or an estimate, it was meant for us
                raise
    spec, estimate = files.get(SPEC_FILE, ""), files.get(ESTIMATE_FILE, "")
    stamp = _stamp_if_readable(estimate)
    if stamp and stamp.spec:
        spec = _file(folder, stamp.spec) or spec
    is_under_work = os.path.basename(os.path.dirname(folder)) == WORK_FOLDER
    if (is_under_work and (spec or estimate)) or (stamp and (spec or stamp.written)):
        name = name_of_spec(spec) if spec else clean(os.path.basename(folder), 60)
        return Work(name, folder, spec, estimate, None, stamp)
    return None


def _stamp_if_readable(estimate: str) -> Stamp | None:
    """What is wrong with the file is told when its figures are read."""
    try:
        return read_stamp(estimate) if estimate else None
    except (Problem, OSError):
        return None


def _file(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    return path if os.path.isfile(path) else ""


def _named_spec(folder: str, name: str) -> str:
    """Its path may start from the run.json's folder, or from any above."""
    for _ in range(_MAX_DEPTH + 1 if name else 0):
        if path := _file(folder, os.path.expanduser(name)):
            return os.path.normpath(path)
        folder = os.path.dirname(folder)
    return ""


def _walk(project: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Shallow folders first, and all of `work/` before the rest, so that the bound cuts the least likely."""
    queue = deque([(project, 0, False)])
    seen = 0
    while queue and seen < _MAX_ENTRIES:
        folder, depth, in_work = queue.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name.lower(): entry for entry in listing}
        except OSError:
            continue
        seen += len(entries)
        if "pyvenv.cfg" in entries:
            continue
        if files := {
            name: entries[name].path for name in (RUN_FILE, SPEC_FILE, ESTIMATE_FILE) if name in entries
        }:
            yield folder, files
        for entry in entries.values() if depth < _MAX_DEPTH else ():
            is_work = depth == 0 and entry.name == WORK_FOLDER
            if (
                entry.name[0] == "."
                or entry.name in _NOT_THE_USERS
                or not entry.is_dir(follow_symlinks=is_work)
            ):
                continue
            if in_work or is_work:
                queue.appendleft((entry.path, depth + 1, True))
            else:
                queue.append((entry.path, depth + 1, False))
