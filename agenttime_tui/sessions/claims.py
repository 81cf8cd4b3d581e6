"""Estimates and accounts recorded against tasks. Only their figures are kept."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.sessions.model import Session, Task
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.stats import median
from agenttime_tui.text import clean, did_you_mean

# An estimate is made before a task, and the agent's own account of it afterwards.
ClaimKind = Literal["estimate", "account"]
CLAIM_KINDS: tuple[ClaimKind, ...] = ("estimate", "account")

THIS, NEXT, LAST = "this", "next", "last"
_FROM_THE_LATEST = {THIS: 0, NEXT: 1, LAST: -1}
_RECENT_CLAIMS = 20


class Said(NamedTuple):
    """The store keeps these in this order."""

    p50_s: float | None  # of machine time; an account may give only its steps
    p90_s: float | None = None
    score: int | None = None
    steps: int | None = None


class Claim(NamedTuple):
    task: Task
    kind: ClaimKind
    said: Said

    @property
    def ratio(self) -> float | None:
        """Actual ÷ said, once the task is over."""
        return self.task.machine_s / self.said.p50_s if self.said.p50_s and not self.task.open else None

    @property
    def steps_ratio(self) -> float | None:
        return self.task.steps / self.said.steps if self.said.steps and not self.task.open else None


class Bias(NamedTuple):
    ratio: float
    tasks: int


def bias_of(ratios: Sequence[float | None]) -> Bias | None:
    """They come with the latest last."""
    recent = [ratio for ratio in ratios if ratio][-_RECENT_CLAIMS:]
    return Bias(round(median(recent), 3), len(recent)) if recent else None


def claims_of(sessions: Sessions) -> list[Claim]:
    """The latest last. One made for a task that has not begun is left out."""
    notes = sessions.library.notes.claims.all()
    claims = []
    for session in (session for session in sessions.all if session.id in notes):
        for task in session.tasks:
            own = notes[session.id].get(str(task.number), {})
            claims += [Claim(task, kind, Said(*own[kind])) for kind in CLAIM_KINDS if kind in own]
    return sorted(claims, key=lambda claim: claim.task.start)


def task_named(sessions: Sessions, name: str, project: str | None = None) -> tuple[Session, int]:
    """`SESSION:N`, a session's latest task, or a word for one of the present session."""
    if name in _FROM_THE_LATEST:
        session = sessions.current(sessions.project(project))
        if not session:
            raise Problem(
                "This project has no session yet. Name a task as SESSION:N; see: agenttime sessions"
            )
        number = len(session.tasks) + _FROM_THE_LATEST[name]
    elif nearest := did_you_mean(name, _FROM_THE_LATEST):
        raise Problem(f"{clean(name)} is not a task.{nearest}")
    else:
        prefix, _, digits = name.partition(":")
        session, number = sessions.named(prefix), 0
        if not digits:
            number = len(session.tasks)
        elif digits.isdecimal() and len(digits) < 9:
            number = int(digits)
    if not 1 <= number <= len(session.tasks) + 1:
        raise Problem(f"{clean(name)} is not a task. To list them: agenttime sessions {session.id}")
    return session, number


def record(sessions: Sessions, session: Session, number: int, kind: ClaimKind, said: Said) -> bool:
    """Returns whether it took the place of an earlier one."""
    if sessions.library.simulated:
        raise Problem("Nothing is recorded in the demo's simulated history.")
    if said.p50_s == 0:
        raise Problem("A time of zero cannot be recorded.")
    claims = sessions.library.notes.claims
    tasks = claims.get(session.id) or {}
    earlier = tasks.setdefault(str(number), {}).get(kind)
    tasks[str(number)][kind] = (said.p50_s, said.p90_s, said.score, said.steps)
    claims.set(tasks, session.id)
    if not sessions.library.saving:
        raise Problem(f"The {kind} was not recorded.")
    return earlier is not None
