"""The history that an estimate of a task rests on, and how earlier estimates did."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account
from agenttime_tui.sessions.claims import Bias, bias_of, claims_of
from agenttime_tui.sessions.model import TASK_TYPES, Quota, Session, Task, tasks_of, tightest_quota
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.sessions.task_figures import MIN_TASKS, TaskFigures, figures_of

_RECENT_TASKS = 200


class Basis(NamedTuple):
    now: float
    project: str
    session: Session | None  # the present one
    rests_on: str
    type: str  # empty for every type
    overall: TaskFigures
    by_type: dict[str, TaskFigures]
    widened: bool  # some figures come from the project's tasks under other models or efforts
    quota: Quota | None
    bias: Bias | None
    simulated: bool

    @property
    def typical(self) -> TaskFigures:
        """Of the type asked for, if enough tasks had it."""
        own = self.by_type.get(self.type)
        return own if own and own.steps else self.overall


def basis_of(sessions: Sessions, project_name: str | None, task_type: str) -> Basis:
    """Each figure comes from the narrowest set of the project's tasks that has enough for it."""
    project, now = sessions.project(project_name), sessions.library.clock()
    current = sessions.current(project)
    own = [session for session in sessions.all if session.project == project]
    rests_on, sets = _sets_of_tasks(tasks_of(own), current)
    figures = {name: _figures(sets, name) for name in ("", *TASK_TYPES)}
    ids = {session.id for session in own}
    estimates = [one for one in claims_of(sessions) if one.kind == "estimate" and one.task.session in ids]
    return Basis(
        now=now,
        project=project,
        session=current,
        rests_on=rests_on,
        type=task_type,
        overall=figures[""],
        by_type={name: figures[name] for name in TASK_TYPES if any(task.type == name for task in sets[-1])},
        widened=any(figures[name] != _figures(sets[:1], name) for name in figures),
        quota=_quota(sessions, current, now),
        bias=bias_of([claim.ratio for claim in estimates]),
        simulated=sessions.library.simulated,
    )


def _quota(sessions: Sessions, current: Session | None, now: float) -> Quota | None:
    """A limit is the account's, whatever the project."""
    same_client = [one for one in sessions.all if not current or one.harness == current.harness]
    quotas = [quota for session in same_client for quota in session.quotas]
    if not current or current.harness == "claude":
        quotas += _status_line_readings(sessions.library, current, now)
    return tightest_quota(quotas, now)


def _status_line_readings(library: Library, current: Session | None, now: float) -> list[Quota]:
    """Of the open windows of the config folder that holds the session, or else of the first."""
    folders = list(library.where.claude)
    if current and len(folders) > 1:
        folders = [folder for folder in folders if _holds(library, folder, current)] or folders
    if not folders:
        return []
    files = ReadingFiles(library.data_folder, folders[0])
    readings = [own for window in files.sizes(now, now) for own in files.of_window(*window, thinned=True)]
    return [Quota(own.at, own.percent, own.resets_at, own.window_s) for own in readings]


def _holds(library: Library, folder: str, session: Session) -> bool:
    heads = library.active_in(Account("claude", folder).roots, session.start)
    return any(head.id == session.id for head in heads)


def _sets_of_tasks(tasks: list[Task], current: Session | None) -> tuple[str, list[list[Task]]]:
    """The narrowest first, and its name: of the present model and effort, of that model, and all."""
    sets, name = [tasks], "this project, any model"
    if current and current.model:
        same_model = [task for task in tasks if task.model == current.model]
        same_effort = [task for task in same_model if task.effort == current.effort]
        for narrower, which in ((same_model, "model"), (same_effort, "model and effort")):
            if sum(1 for one in narrower if one.steps and not (one.open or one.compactions)) >= MIN_TASKS:
                sets, name = [narrower, *sets], f"this project, {which}"
    return name, sets


def _figures(sets: Sequence[Sequence[Task]], task_type: str) -> TaskFigures:
    narrowest, *wider = (
        figures_of([task for task in tasks[-_RECENT_TASKS:] if task_type in ("", task.type)], MIN_TASKS)
        for tasks in sets
    )
    for figures in wider:
        narrowest = narrowest.filled_from(figures)
    return narrowest
