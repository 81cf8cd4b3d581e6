"""The users' `run.json` files, each of which ties a run to its spec and its saved estimate.

`saved_estimate(run_file)` is in `estimate_file.py`.
"""

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.project.files import fault, json_cause, read_bytes
from agenttime_tui.project.moments import moments, unreadable_time
from agenttime_tui.project.spelling import field, words
from agenttime_tui.text import clean

RUN_FILE = "run.json"
SPEC_FILE = "spec.md"
WORK_FOLDER = "work"

_MAX_DEPTH = 5
_MAX_ENTRIES = 20_000
_NOT_THE_USERS = frozenset({"node_modules", "site-packages", "__pycache__", "target", "vendor", "Library"})
_RUN_ID = ("runid", "workflowrunid", "workflowid")
_TRANSCRIPTS = ("transcriptdir", "transcriptsdir", "transcriptdirectory", "transcripts")
_SPEC = ("spec", "specfile", "specpath")
_RESUME = ("resume", "resumecommand", "resumewith")
_HISTORY = ("history", "events")
_AT = ("at", "time", "timestamp", "ts", "when")
_EVENT = ("event", "what", "note", "message", "text")


class RunFile(NamedTuple):
    path: str
    run_id: str
    transcript_dir: str = ""
    resume: str = ""
    history: tuple[tuple[float, str], ...] = ()  # by time
    spec: str = ""  # the path of its spec, if it has one
    skipped: tuple[str, ...] = ()  # a message for each part that could not be read


class _Foreign(Problem):
    """Some other program's `run.json`."""


def read_run_file(path: str) -> RunFile:
    data = read_bytes(path)
    text = data.decode(json.detect_encoding(data), "replace")
    try:
        top = json.loads(text, strict=False, object_pairs_hook=_merged)
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"not valid JSON: {json_cause(error)}") from None
    except (ValueError, RecursionError):
        raise fault(path, 1, "not valid JSON: too deep or too long a value") from None
    if not isinstance(top, dict):
        problem = fault(path, 1, 'expected an object such as {"run_id": "wf_…"}')
        raise problem if _spec_of(path, "") else _Foreign(*problem.args)

    spec = _spec_of(path, clean(field(top, _SPEC), 4096))
    transcripts = os.path.expanduser(clean(field(top, _TRANSCRIPTS), 4096))
    elsewhere = re.search(r"\bwf_[\w-]+", f"{transcripts} {clean(field(top, ('id', 'run')))}")
    run_id = clean(field(top, _RUN_ID)) or (elsewhere[0] if elsewhere else "")
    if not run_id:
        problem = fault(path, 1, 'no "run_id", and no "transcript_dir" that holds one')
        ours = {*_RUN_ID, *_TRANSCRIPTS, "launchedat", "argsfile"} & {"".join(words(key)) for key in top}
        raise problem if ours or spec else _Foreign(*problem.args)

    history, skipped = [], []
    entries = field(top, _HISTORY) or []
    for entry in entries if isinstance(entries, list) else [entries]:
        at = field(entry, _AT) if isinstance(entry, dict) else None
        times = moments(at)
        if len(times) == 1:
            history.append((times[0], clean(field(entry, _EVENT))))
            continue
        cause = unreadable_time(at) if at else 'it has no "at"'
        skipped.append(str(fault(path, _line_of(text, at), f"a history entry is skipped: {cause}")))
        if len(skipped) == 10:  # finding each line costs a pass over the file
            raise Problem(skipped[0])
    return RunFile(
        path=path,
        run_id=run_id,
        transcript_dir=transcripts,
        resume=clean(field(top, _RESUME), 500),
        history=tuple(sorted(history)),
        spec=spec,
        skipped=tuple(skipped),
    )


def find_run_files(project_folder: str) -> tuple[list[RunFile], list[str]]:
    """The project's readable `run.json` files, and a message for each fault in the others."""
    found: list[RunFile] = []
    messages: list[str] = []
    for path in sorted(_walk(project_folder)):
        try:
            found.append(read_run_file(path))
            messages += found[-1].skipped
        except _Foreign:
            continue
        except Problem as problem:
            messages.append(str(problem))
    return found, messages


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An agent that extends the file may write a second "history"; plain JSON would drop the first."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(value, list) and isinstance(fields.get(key), list):
            fields[key] += value
        else:
            fields[key] = value
    return fields


def _line_of(text: str, value: object) -> int:
    return text.count("\n", 0, max(text.find(str(value or "history")), 0)) + 1


def _spec_of(path: str, named: str) -> str:
    """The spec that it names, else the one in its folder or the folder above (`phase2/build/run.json`)."""
    folders = [os.path.dirname(os.path.abspath(path))]
    for _ in range(_MAX_DEPTH):
        folders.append(os.path.dirname(folders[-1]))
    candidates = [os.path.join(folder, os.path.expanduser(named)) for folder in folders if named]
    candidates.append(os.path.join(folders[0], SPEC_FILE))
    if os.path.basename(folders[1]) != WORK_FOLDER:
        candidates.append(os.path.join(folders[1], SPEC_FILE))
    return next(filter(os.path.isfile, candidates), "")


def _walk(project_folder: str) -> Iterator[str]:
    """Shallow folders first, and all of `work/` before the rest, so that the bound cuts the least likely."""
    queue = deque([(project_folder, 0, False)])
    seen = 0
    while queue and seen < _MAX_ENTRIES:
        folder, depth, in_work = queue.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError:
            continue
        seen += len(entries)
        if any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if entry.name.lower() == RUN_FILE:
                yield entry.path
            elif depth < _MAX_DEPTH and entry.name[0] != "." and entry.name not in _NOT_THE_USERS:
                is_work = depth == 0 and entry.name == WORK_FOLDER
                if entry.is_dir(follow_symlinks=is_work):
                    first = in_work or is_work
                    (queue.appendleft if first else queue.append)((entry.path, depth + 1, first))
