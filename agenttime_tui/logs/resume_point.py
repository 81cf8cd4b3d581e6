"""Finds the session, the folder and the script with which a run is resumed."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from agenttime_tui.logs import find
from agenttime_tui.logs.clients import clients, is_alive
from agenttime_tui.logs.find import Roots
from agenttime_tui.logs.plan.launches import script_copies
from agenttime_tui.logs.plan.main_transcript import LaunchingCall, launching_calls
from agenttime_tui.logs.plan.scripts import config_folders, sessions_of
from agenttime_tui.logs.plan.transcripts import first_lines
from agenttime_tui.timing.facts import Origin
from agenttime_tui.timing.resume_point import ResumePoint

_OPENING_LINES = 50  # of a session, among which one names its folder
_ID = r"\w[\w-]{0,99}"


def resume_point(origins: Sequence[Origin], run_id: str, project: str) -> ResumePoint:
    """`project` is the folder to go by if the session's transcript names none."""
    folders = [own.folder for own in origins if os.path.isfile(os.path.join(own.folder, "journal.jsonl"))]
    sessions = [own for own in sessions_of(folders) if re.fullmatch(_ID, os.path.basename(own))]
    if not sessions:
        return ResumePoint()
    calls = {session: launching_calls(f"{session}.jsonl", run_id) for session in sessions}

    def lateness(session: str) -> tuple[float, bool, float]:
        """A session that moves to the background copies the launch, and links to the run's folder."""
        is_link = os.path.islink(os.path.join(session, "subagents", "workflows", run_id))
        launched = max((call.at for call in calls[session]), default=0.0)
        return launched, is_link, find.touched_at(f"{session}.jsonl")

    session = max(sessions, key=lateness)
    call = max(calls[session], key=lambda own: own.at, default=None)
    folder = _folder_of(session, call) or project
    scripts = [*_named_script(call, folder), *reversed(script_copies(sessions, run_id))]
    script = next(filter(os.path.isfile, scripts), next(iter(scripts), ""))
    return ResumePoint(
        session=os.path.basename(session),
        folder=folder,
        folder_exists=os.path.isabs(folder) and os.path.isdir(folder),
        config=_config_of(os.path.join(session, "subagents", "workflows", run_id)),
        script=script,
        script_exists=os.path.isfile(script),
        has_args=call.input.get("args") is not None if call and call.input else None,
        call=call.id if call and re.fullmatch(_ID, call.id) else "",
        transcript=f"{session}.jsonl",
    )


def with_client(point: ResumePoint, where: Roots) -> ResumePoint:
    """Whether the session is open now. Opening it a second time would give it two writers."""
    for client in clients(where):
        if point.session and client.session == point.session and is_alive(client.process):
            if re.fullmatch(_ID, client.job):
                return point._replace(client="background", job=client.job)
            return point._replace(client="open")
    return point


def _folder_of(session: str, call: LaunchingCall | None) -> str:
    """A session is filed under the folder in which it began, or the worktree to which it moved."""
    named = [own for own in (_first_folder(f"{session}.jsonl"), call and call.cwd) if isinstance(own, str)]
    filed_under = os.path.basename(os.path.dirname(session))
    fitting = [own for own in named if re.sub(r"[^A-Za-z0-9]", "-", own) == filed_under]
    return next(iter([*fitting, *named]), "")


def _first_folder(transcript: str) -> object:
    with suppress(OSError):
        for line in first_lines(transcript, _OPENING_LINES):
            if folder := line.get("cwd"):
                return folder
    return None


def _named_script(call: LaunchingCall | None, folder: str) -> list[str]:
    named = call and (call.answer.get("scriptPath") or (call.input or {}).get("scriptPath"))
    if not call or not isinstance(named, str):
        return []
    return [os.path.join(call.cwd if isinstance(call.cwd, str) else folder, named)]


def _config_of(run_folder: str) -> str:
    """As the user spells it, since macOS keeps the login under that spelling."""
    config = os.path.realpath(config_folders([run_folder])[0])
    given = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR", ""))
    if given and os.path.realpath(given) == config:
        return given if os.path.isabs(given) else config
    return "" if config == os.path.realpath(os.path.expanduser("~/.claude")) else config
