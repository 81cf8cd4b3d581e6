"""How to resume a run: what to do first, what to paste and where."""

import sys
from typing import Any, NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.timing.model import RESUMED_BY_HAND, LossCause, Run
from agenttime_tui.timing.resume_point import ResumePoint
from agenttime_tui.views.content import Content, Viewing, of_lines
from agenttime_tui.views.formats import clock, zone
from agenttime_tui.views.lines import Line, folded, wrapped
from agenttime_tui.views.shell import posix_command, powershell_command
from agenttime_tui.views.tables import Table

TITLE = "How to resume"
_FIRST: dict[LossCause, str] = {
    "credit": "Buy API credit first.",
    "login": "Log in again first, with /login in Claude Code.",
}
_PATH_SIGNS = 4000
_STEP_LINES = 12


class Paste(NamedTuple):
    where: str  # a sentence that leads to it
    text: str
    what: str


class Resume(NamedTuple):
    first: list[str]  # what to know or do before pasting
    pastes: list[Paste]  # in order; none if the run cannot be resumed
    command: str = ""
    request: str = ""


def resume_of(snapshot: Snapshot, utc: bool = True) -> Resume:
    run, point = snapshot.run, snapshot.resume_point
    if obstacle := _obstacle(run, point):
        return Resume([obstacle], [])
    assert point
    request = _request(run, point)
    first = _first(run, point, utc)
    if snapshot.resume_note:
        first.append(f"Its run.json says: {snapshot.resume_note}")
    asking = Paste("Paste this into its Claude Code session, which is still open:", request, "the request")
    if point.client == "open" or (run.live and run.client == "alive" and point.client == "closed"):
        return Resume(first, [asking], "", request)
    if point.client == "background":
        command = _command("", point, ["claude", "attach", point.job])
        opening = Paste("Its session is in the background. Open it from a shell:", command, "the command")
        return Resume(first, [opening, asking._replace(where="Then paste this into it:")], command, request)
    command = _command(point.folder, point, ["claude", "--resume", point.session, request])
    where = "Paste this into a shell. It opens the session again and asks for the resume:"
    return Resume(first, [Paste(where, command, "the command")], command, request)


def _obstacle(run: Run, point: ResumePoint | None) -> str:
    if run.kind != "workflow":
        return "Only a workflow's run can be resumed from here."
    if not run.has_work_left:
        return "The run completed, and has nothing left to resume."
    if not point:
        return "Looking for its session…"
    if not point.session:
        return "Its journal is not among the logs, so there is nothing to resume from."
    paths = (point.folder, point.config, point.script, point.transcript, run.id)
    if not all(path.isprintable() and len(path) < _PATH_SIGNS for path in paths):
        return (
            f"One of its paths is not safe to paste. Open the session {point.session}, and ask for a resume."
        )
    return ""


def _first(run: Run, point: ResumePoint, utc: bool) -> list[str]:
    causes = {agent.cause for agent in run.lost if not agent.replaced}
    steps = [step for cause, step in _FIRST.items() if cause in causes]
    reset = max((limit.resets_at or 0.0 for limit in run.limits), default=0.0)
    if reset > run.now and (run.limit or "limit" in causes):
        steps.append(f"Wait until the limit resets, at {clock(reset, run.now, utc)} {zone(reset, utc)}.")
    if run.state == "paused":
        steps.append("In its session, /workflows and then p resumes it. The request below does the same.")
    elif run.live:
        steps.append("The run has not ended. A resume stops it first, and its agents in flight start again.")
    elif _threw(run):
        steps.append("Its script threw an error, so the request asks for that to be fixed first.")
    if point.client == "closed" and not point.folder_exists:
        steps.append("Its folder is not on this machine. If it was a worktree, make that again first.")
    if point.script and not point.script_exists:
        steps.append("Its script is no longer at its path: put it back first.")
    return steps


def _threw(run: Run) -> bool:
    return run.state == "failed" and run.record is not None and run.record.status == "failed"


def _request(run: Run, point: ResumePoint) -> str:
    """The text of `args` is never ours to show, so the model is told where to find it."""
    sentences = [f"Resume the workflow run {run.id}."]
    if run.live and run.state != "paused":
        sentences.append("If it is still running, stop it first.")
    if _threw(run):
        sentences.append("Its script threw an error: find the cause and fix it first.")
    script = f"scriptPath {point.script}" if point.script else "the scriptPath of its last launch"
    call = f"Call Workflow with {script} and resumeFromRunId {run.id}"
    if point.has_args is False:
        sentences.append(f"{call}, and no args.")
    else:
        sentences.append(f"{call}, and exactly the args of its last launch, which a resume does not inherit.")
    if point.has_args and point.call:
        sentences.append(f"If you no longer have them, read the call {point.call} in {point.transcript}")
    return " ".join(sentences)


def _command(folder: str, point: ResumePoint, words: list[str]) -> str:
    variables = {"CLAUDE_CONFIG_DIR": point.config} if point.config else {}
    return (powershell_command if sys.platform == "win32" else posix_command)(folder, variables, words)


def _parts(run: Run, point: ResumePoint) -> dict[str, str]:
    return {"folder": point.folder, "session": point.session, "script": point.script, "run": run.id}


def resume_panel(snapshot: Snapshot, viewing: Viewing) -> Content:
    resume, width = resume_of(snapshot, viewing.utc), viewing.width
    lines: list[Line] = []
    for step in resume.first:
        lines += wrapped([(step, "warn" if resume.pastes else "")], width, _STEP_LINES)
    for paste in resume.pastes:
        lines += wrapped([(paste.where, "bold")], width, _STEP_LINES)
        lines += [*([(part, "accent")] for part in folded(paste.text, width)), []]
    if not resume.pastes or not snapshot.resume_point:
        return of_lines(lines)
    for name, value in _parts(snapshot.run, snapshot.resume_point).items():
        for number, part in enumerate(folded(value, width - len("session "))):
            lines.append([(f"{'' if number else name:8}", "dim"), (part, "")])
    if snapshot.run.state in RESUMED_BY_HAND:
        hint = f"To select it by hand, on one line: agenttime report {snapshot.run.id}"
        lines += [[], *wrapped([(hint, "dim")], width, _STEP_LINES)]
    return of_lines(lines)


def resume_tables(snapshot: Snapshot) -> list[Table]:
    if snapshot.run.state not in RESUMED_BY_HAND or not snapshot.resume_point:
        return []
    resume = resume_of(snapshot)
    pastes = [line for paste in resume.pastes for line in (paste.where, paste.text)]
    return [Table(TITLE, notes=[*resume.first, *pastes])]


def resume_fields(snapshot: Snapshot) -> dict[str, Any]:
    """For the run object."""
    run, point = snapshot.run, snapshot.resume_point
    if run.state == "completed":
        return {"resume": None, "resume_with": None}
    resume = resume_of(snapshot)
    if not resume.pastes or not point:
        return {"resume": snapshot.resume_note or None, "resume_with": None}
    parts = {name: value or None for name, value in _parts(run, point).items()}
    how = {"command": resume.command or None, "request": resume.request, "first": resume.first}
    return {"resume": snapshot.resume_note or resume.request, "resume_with": parts | how}
