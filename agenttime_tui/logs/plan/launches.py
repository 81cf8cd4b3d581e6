"""What each launch of a run was given: the script as it then stood, and its `args`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import orjson

from agenttime_tui.logs import find
from agenttime_tui.logs.claude import project_folder
from agenttime_tui.logs.plan.journal import MAX_JOURNAL_BYTES, Journal
from agenttime_tui.logs.plan.main_transcript import LaunchingCall, launching_calls
from agenttime_tui.logs.plan.scripts import config_folders, read_script, sessions_of
from agenttime_tui.logs.tail import MALFORMED, Json, parse
from agenttime_tui.logs.values import count, epoch, moment_of

_SLACK_S = 2.0  # files' times can be this coarse


class Launch(NamedTuple):
    at: float
    script: str | None
    args: object = None
    project: str = ""
    # What may differ from what the client ran: the file was edited since, or the call is not in the logs.
    unsure_of: Literal["", "script", "args"] = ""
    status: Literal["", "completed", "failed"] = ""  # empty while it may go on


def launches_of(folders: Sequence[str], run_id: str, journal: Journal) -> list[Launch]:
    """Oldest first, and at least one."""
    sessions = list(sessions_of(folders))
    found = (call for session in sessions for call in launching_calls(f"{session}.jsonl", run_id))
    calls = sorted({call.id or call.at: call for call in found}.values(), key=lambda call: call.at)
    records = sorted(filter(None, (_record(session, run_id) for session in sessions)), key=_ended_at)
    copies = script_copies(sessions, run_id)
    if calls:
        launches = [_called(call, calls, records, copies, folders) for call in calls]
    elif records:
        launches = _recorded(records[-1], journal)
    else:
        launches = [Launch(0.0, read_script(copies[-1]) if copies else None, unsure_of="args")]
    if launches[0].unsure_of and _input_hash(launches[0]) == journal.input_hash:
        launches[0] = launches[0]._replace(unsure_of="")
    return launches


def _called(
    call: LaunchingCall,
    calls: list[LaunchingCall],
    records: list[Json],
    copies: list[str],
    folders: Sequence[str],
) -> Launch:
    given = call.input or {}
    launch = Launch(call.at, None, given.get("args"), project_folder(call.cwd))
    if record := next((record for record in reversed(records) if _written_by(record, calls) is call), None):
        launch = launch._replace(script=_script_in(record), status=_status(record))
        if call.input is None:
            launch = launch._replace(args=record.get("args"))
    elif call.input is None:
        launch = launch._replace(unsure_of="args")
    if script := launch.script or (None if given.get("scriptPath") else _script_in(given)):
        return launch._replace(script=script)
    named = call.answer.get("scriptPath") or given.get("scriptPath")
    paths = [os.path.join(launch.project, named)] if isinstance(named, str) else []
    # Where the logs were moved, the client's copy is no longer at the path that they name.
    for path in [*paths, *copies]:
        if script := read_script(path, config_folders(folders)):
            edited = _edited_since(path, call.at, folders)
            return launch._replace(script=script, unsure_of="script" if edited else launch.unsure_of)
    return launch


def _written_by(record: Json, calls: list[LaunchingCall]) -> LaunchingCall | None:
    for call in calls:
        if record.get("taskId") and record["taskId"] == call.answer.get("taskId"):
            return call
    return next((call for call in reversed(calls) if call.at <= _ended_at(record)), None)


def _recorded(record: Json, journal: Journal) -> list[Launch]:
    """The record is of one launch. The agents' times show whether there were others."""
    began = epoch(record.get("startTime"), 1000) or 0.0
    launch = Launch(began, _script_in(record), record.get("args"), status=_status(record))
    other = launch._replace(unsure_of="script", status="")
    launches = [launch]
    starts = [entry.agent for entry in journal.entries if entry.type == "started"]
    first = journal.transcripts.opening(starts[0]) if starts else None
    last = journal.transcripts.opening(starts[-1]) if starts else None
    if first and first.at < began - _SLACK_S:
        launches.insert(0, other._replace(at=first.at))
    if last and last.at > _ended_at(record) + _SLACK_S:
        launches.append(other._replace(at=_ended_at(record) + _SLACK_S))
    return launches


def _record(session: str, run_id: str) -> Json | None:
    path = os.path.join(session, "workflows", f"{run_id}.json")
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return parse(file.read(min(os.path.getsize(path), MAX_JOURNAL_BYTES)))
    return None


def _ended_at(record: Json) -> float:
    try:
        return moment_of(record["timestamp"])
    except MALFORMED:
        return (epoch(record.get("startTime"), 1000) or 0.0) + count(record.get("durationMs")) / 1000


def _status(record: Json) -> Literal["", "completed", "failed"]:
    if record.get("status") == "completed":
        return "completed"
    return "failed" if record.get("status") == "failed" else ""


def _script_in(fields: Json) -> str | None:
    script = fields.get("script")
    return script if isinstance(script, str) else None


def script_copies(sessions: list[str], run_id: str) -> list[str]:
    folders = [os.path.join(session, "workflows", "scripts") for session in sessions]
    return [
        os.path.join(folder, name)
        for folder in folders
        for name in sorted(find.names(folder))
        if name.endswith(f"{run_id}.js")
    ]


def _edited_since(path: str, launched_at: float, folders: Sequence[str]) -> bool:
    """Logs that were copied have new times throughout, so the file must also be newer than one of them."""
    try:
        written = os.path.getmtime(path) - _SLACK_S
        logs = (os.path.join(folder, name) for folder in folders for name in find.names(folder))
        return written > launched_at and any(os.path.getmtime(log) < written for log in logs)
    except OSError:
        return True


def _input_hash(launch: Launch) -> str | None:
    """As the client makes the journal's `inputSha256`."""
    from hashlib import sha256  # slow to import, and seldom needed

    try:
        return sha256(orjson.dumps([launch.script, launch.args])).hexdigest()
    except TypeError:
        return None
