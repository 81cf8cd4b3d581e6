"""A `run.json`: it names a piece of work's run, and may tell how to resume it and what stopped it."""

import json
import os
import re
from typing import Any, NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.project.files import fault, parse_json, read_bytes
from agenttime_tui.project.moments import moments, unreadable_time
from agenttime_tui.project.spelling import field, words
from agenttime_tui.text import clean

RUN_FILE = "run.json"

_MOST_SKIPPED = 10  # finding the line of each costs a pass over the file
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
    spec: str = ""  # the path that it gives for its spec
    skipped: tuple[str, ...] = ()  # a message for each part that could not be read


class ForeignFile(Problem):
    """It has nothing of ours, and may be some other program's `run.json`."""


def read_run_file(path: str) -> RunFile:
    data = read_bytes(path)
    text = data.decode(json.detect_encoding(data), "replace")
    top = parse_json(path, text, strict=False, object_pairs_hook=_merged)
    if not isinstance(top, dict):
        raise ForeignFile(*fault(path, 1, 'expected an object such as {"run_id": "wf_…"}').args)
    transcripts = os.path.expanduser(clean(field(top, _TRANSCRIPTS), 4096))
    elsewhere = re.search(r"\bwf_[\w-]+", f"{transcripts} {clean(field(top, ('id', 'run')))}")
    run_id = clean(field(top, _RUN_ID)) or (elsewhere[0] if elsewhere else "")
    if not run_id:
        problem = fault(path, 1, 'no "run_id", and no "transcript_dir" that holds one')
        ours = {*_RUN_ID, *_TRANSCRIPTS, "launchedat", "argsfile"} & {"".join(words(key)) for key in top}
        raise problem if ours else ForeignFile(*problem.args)
    history, skipped = _history(path, text, field(top, _HISTORY) or [])
    return RunFile(
        path=path,
        run_id=run_id,
        transcript_dir=transcripts,
        resume=clean(field(top, _RESUME), 500),
        history=tuple(sorted(history)),
        spec=clean(field(top, _SPEC), 4096),
        skipped=tuple(skipped),
    )


def write_run_file(folder: str, run_id: str) -> str:
    """Returns its path."""
    path = os.path.join(folder, RUN_FILE)
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(json.dumps({"run_id": run_id}) + "\n")
    except FileExistsError:
        raise fault(path, None, 'already exists; to name another run, change its "run_id"') from None
    return path


def _history(path: str, text: str, entries: object) -> tuple[list[tuple[float, str]], list[str]]:
    history, skipped = [], []
    for entry in entries if isinstance(entries, list) else [entries]:
        fields = entry if isinstance(entry, dict) else {}
        at = field(fields, _AT)
        times = moments(at)
        if len(times) == 1:
            history.append((times[0], clean(field(fields, _EVENT))))
            continue
        cause = unreadable_time(at) if at else 'it has no "at"'
        skipped.append(str(fault(path, _line_of(text, at), f"a history entry is skipped: {cause}")))
        if len(skipped) == _MOST_SKIPPED:
            raise Problem(skipped[0])
    return history, skipped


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
