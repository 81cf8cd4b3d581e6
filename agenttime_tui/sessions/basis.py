"""The history that an estimate of a task rests on, and how earlier estimates did."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.sessions.model import TASK_TYPES, Quota, Session, Task, tasks_of, tightest_quota
from agenttime_tui.sessions.task_figures import MIN_TASKS, TaskFigures, figures_of
from agenttime_tui.stats import median

RECENT_TASKS = 200
RECENT_CLAIMS = 20


class Claim(NamedTuple):
    """What was said of a task's machine time: an estimate before it, or the agent's account after."""

    task: Task
    kind: str  # estimate or account
    p50_s: float
    p90_s: float | None
    score: int | None

    @property
    def ratio(self) -> float | None:
        """Actual ÷ said, once the task is over."""
        return None if self.task.open else self.task.machine_s / self.p50_s


class Bias(NamedTuple):
    ratio: float
    tasks: int


class Basis(NamedTuple):
    now: float
    project: str
    session: Session | None  # the present one
    rests_on: str
    type: str  # empty for every type
    overall: TaskFigures
    by_type: dict[str, TaskFigures]
    quota: Quota | None
    bias: Bias | None
    simulated: bool

    @property
    def typical(self) -> TaskFigures:
        """Of the type asked for, if enough tasks had it."""
        own = self.by_type.get(self.type)
        return own if own and own.steps else self.overall


def bias_of(claims: Sequence[Claim], kind: str = "estimate") -> Bias | None:
    """Claims come with the latest last."""
    ratios = [claim.ratio for claim in claims if claim.kind == kind and claim.ratio][-RECENT_CLAIMS:]
    return Bias(round(median(ratios), 3), len(ratios)) if ratios else None


def basis_of(
    sessions: Sequence[Session],
    project: str,
    current: Session | None,
    task_type: str,
    claims: Sequence[Claim],
    now: float,
    simulated: bool,
) -> Basis:
    """The project's recent tasks: those of the present model and effort, if there are enough."""
    own = [session for session in sessions if session.project == project]
    tasks, rests_on = tasks_of(own), "this project, any model"
    if current and current.model:
        same_model = [task for task in tasks if task.model == current.model]
        same_effort = [task for task in same_model if task.effort == current.effort]
        for narrower, name in ((same_model, "model"), (same_effort, "model and effort")):
            if sum(bool(t.steps) and not (t.open or t.compactions) for t in narrower) >= MIN_TASKS:
                tasks, rests_on = narrower, f"this project, {name}"
    tasks = tasks[-RECENT_TASKS:]
    typed = {name: [task for task in tasks if task.type == name] for name in TASK_TYPES}
    # A limit is the account's, whatever the project.
    same_account = [session for session in sessions if not current or session.harness == current.harness]
    ids = {session.id for session in own}
    return Basis(
        now=now,
        project=project,
        session=current,
        rests_on=rests_on,
        type=task_type,
        overall=figures_of(tasks, MIN_TASKS),
        by_type={name: figures_of(some, MIN_TASKS) for name, some in typed.items() if some},
        quota=tightest_quota(same_account, now),
        bias=bias_of([claim for claim in claims if claim.task.session in ids]),
        simulated=simulated,
    )
