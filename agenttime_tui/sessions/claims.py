"""Estimates and accounts recorded against tasks. Only their figures are kept."""

from agenttime_tui.errors import Problem
from agenttime_tui.sessions.basis import Basis, Claim, basis_of
from agenttime_tui.sessions.model import Session
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.text import clean

THIS, NEXT, LAST = "this", "next", "last"


def claims_of(sessions: Sessions) -> list[Claim]:
    """The latest last. One made for a task that has not begun is left out."""
    notes = sessions.library.notes.claims.all()
    claims = [
        Claim(task, kind, *figures)
        for session in sessions.all
        if session.id in notes
        for task in session.tasks
        for kind, figures in notes[session.id].get(str(task.number), {}).items()
    ]
    return sorted(claims, key=lambda claim: claim.task.start)


def task_named(sessions: Sessions, name: str, project: str | None = None) -> tuple[Session, int]:
    """`SESSION:N`, a session's latest task, or a word for one of the present session."""
    if name in (THIS, NEXT, LAST):
        session = sessions.current(sessions.project(project))
        if not session:
            raise Problem(
                "This project has no session yet. Name a task as SESSION:N; see: agenttime sessions"
            )
        number = len(session.tasks) + {THIS: 0, NEXT: 1, LAST: -1}[name]
    else:
        prefix, _, digits = name.partition(":")
        session = sessions.named(prefix)
        number = (
            int(digits) if digits.isdecimal() and len(digits) < 9 else 0 if digits else len(session.tasks)
        )
    if not 1 <= number <= len(session.tasks) + 1:
        raise Problem(f"{clean(name)} is not a task. To list them: agenttime sessions {session.id}")
    return session, number


def record(
    sessions: Sessions,
    task: str,
    kind: str,
    figures: tuple[float, float | None, int | None],
    project: str | None,
) -> str:
    """Returns what to tell the user."""
    claims = sessions.library.notes.claims
    if sessions.library.simulated:
        raise Problem("Nothing is recorded in the demo's simulated history.")
    if figures[0] <= 0:
        raise Problem("A time of zero cannot be recorded.")
    session, number = task_named(sessions, task, project)
    tasks = claims.get(session.id) or {}
    earlier = tasks.setdefault(str(number), {}).get(kind)
    tasks[str(number)][kind] = figures
    claims.set(tasks, session.id)
    if not sessions.library.saving:
        raise Problem(f"The {kind} was not recorded.")
    return (
        f"Recorded the {kind} for task {session.id}:{number}{', in place of an earlier one' * bool(earlier)}."
    )


def basis(sessions: Sessions, project: str | None, task_type: str) -> Basis:
    library, folder = sessions.library, sessions.project(project)
    current, claims = sessions.current(folder), claims_of(sessions)
    return basis_of(sessions.all, folder, current, task_type, claims, library.clock(), library.simulated)
