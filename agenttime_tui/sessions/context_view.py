"""The block that an agent estimates from: this project's figures, then the form of the answer."""

from collections.abc import Callable
from typing import Literal

from agenttime_tui.sessions.basis import Basis
from agenttime_tui.sessions.claims_view import bias_words
from agenttime_tui.sessions.figures import figure, step_cost, titled
from agenttime_tui.sessions.model import Task
from agenttime_tui.sessions.records import figures_object
from agenttime_tui.sessions.steps import PUBLISHED
from agenttime_tui.sessions.task_figures import MIN_BUDGET, TaskFigures, token_budget
from agenttime_tui.stats import Percentile, Spread
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import project_name
from agenttime_tui.views.formats import iso, written
from agenttime_tui.views.tables import Result, Table

_STALE_S = 5 * 3600.0  # the shortest window of a usage limit
_PRESENT_S = 3600.0  # a task whose log has been silent for longer is not the one in hand
_LISTED_FIXED_COSTS = 5
_UTC = "%F %H:%M:%S UTC"

REQUEST = (
    "Steps: read <n> + edit <n> + run <n> + verify <n> = <n> tool calls",
    "Inputs: cost a step p50 <seconds> s, p90 <seconds> s",
    "Steps at p50: <n> × <seconds> s = <minutes> min",
    "Steps at p90: <n> × <seconds> s = <minutes> min",
    "Retries: <n> × <calls a loop> calls × <seconds> s = <minutes> min",
    "Fixed costs: <each by name, with its minutes; or: none measured>",
    "Human waits: permission <time or unknown>, turn gap <time or unknown>, review <time or unknown>",
    "Machine p50: <minutes> min",
    "Machine p90: <minutes> min",
    "Elapsed to done: <time, or unknown>",
    "Missing inputs: <what you would need to know>",
    "Main factor: <the one that matters most>",
)


def length(seconds: float) -> str:
    """A cost a step keeps its tenths, since it is multiplied."""
    return step_cost(seconds) if seconds < 60 else span(seconds)


def history_words(basis: Basis) -> str:
    words = f"{counted(basis.overall.tasks, 'task')} ({basis.rests_on})"
    return f"{words}, and its other tasks where those are too few" if basis.widened else words


def _limit_state(basis: Basis) -> Literal["unknown", "reached", "open"]:
    quota = basis.quota
    if not quota or basis.now > (quota.resets_at or quota.at + _STALE_S):
        return "unknown"
    return "reached" if quota.percent >= 100 else "open"


def limit_words(basis: Basis) -> str:
    quota, state = basis.quota, _limit_state(basis)
    if not quota or state == "unknown":
        return "none in force in the logs; the share used is unknown"
    reset = f"resets {written(quota.resets_at, _UTC)}" if quota.resets_at else "reset unknown"
    used = "reached" if state == "reached" else f"{quota.percent:g}% used"
    return f"{used} {rough(basis.now - quota.at)} ago, {reset}"


def _shares(usual: Spread | None, shown: Callable[[float], str] = figure, high: Percentile = "p90") -> str:
    return f"p50 {shown(usual.p50)}, {high} {shown(getattr(usual, high))}" if usual else "unknown"


def _published(*names: str) -> str:
    constants = (f"{length(PUBLISHED[name].value)}, {PUBLISHED[name].words}" for name in names)
    return f"unknown ({'; '.join(constants)})"


def _wait(usual: Spread | None, name: str) -> str:
    return f"p50 {length(usual.p50)} over {counted(usual.samples, 'wait')}" if usual else _published(name)


def _steps(figures: TaskFigures) -> str:
    if not figures.steps:
        return "unknown"
    retries = _shares(figures.retries, high="p75")
    return f"{_shares(figures.steps)}; retries {retries} ({counted(figures.steps.samples, 'task')})"


def _task_in_hand(basis: Basis) -> Task | None:
    task = basis.session.tasks[-1] if basis.session and basis.session.tasks else None
    return task if task and task.open and basis.now - task.end < _PRESENT_S else None


def _inputs(basis: Basis) -> dict[str, str]:
    overall, session, task = basis.overall, basis.session, _task_in_hand(basis)
    setup = (session.harness, session.model, session.effort) if session else ("", "", "")
    loop = overall.loop_steps
    return {
        "Now": written(basis.now, _UTC),
        "Task began": f"{written(task.start, _UTC)}, {rough(basis.now - task.start)} ago"
        if task
        else "unknown",
        "Harness, model, effort": ", ".join(part or "unknown" for part in setup),
        "History": f"{history_words(basis)}; {overall.compacted} compacted left out",
        "Cost a step": _shares(overall.step_s, length)
        if overall.step_s
        else _published("step_s", "step_p90_s"),
        **_steps_by_type(basis),
        "One retry loop": f"p50 {figure(loop.p50)} calls" if loop else "unknown",
        "Fixed costs (calls over a minute)": _fixed_costs(overall),
        "Token budget": _budget(basis.typical),
        "Rate limit": limit_words(basis),
        "429s": _throttles(overall),
        "Bias": bias_words(basis.bias) if basis.bias else "unknown",
        "Permission wait": _wait(overall.permission_s, "permission_s"),
        "Turn gap": _wait(overall.turn_gap_s, "turn_gap_s"),
        "Review wait": _published("review_s"),
    }


def _steps_by_type(basis: Basis) -> dict[str, str]:
    steps = {name: _steps(figures) for name, figures in basis.by_type.items() if figures.steps}
    if basis.type:
        steps = {basis.type: steps.get(basis.type, "unknown")}
    return {f"Steps, {name} tasks": text for name, text in (steps | {"all": _steps(basis.overall)}).items()}


def _fixed_costs(figures: TaskFigures) -> str:
    if not figures.fixed:
        return "none measured" if figures.steps else "unknown"
    costs = figures.fixed[:_LISTED_FIXED_COSTS]
    return "; ".join(
        f"{one.tool} {_shares(one.seconds, length)}, in {counted(one.tasks, 'task')}" for one in costs
    )


def _budget(figures: TaskFigures) -> str:
    why = "the floor; the p99 is unknown"
    if figures.tokens:
        why = "p99 of a task" if figures.tokens.p99 >= MIN_BUDGET else "the floor"
    return f"{token_budget(figures):,} ({why})"


def _throttles(figures: TaskFigures) -> str:
    if not figures.retry_after_s:
        return "none measured"
    return f"{figures.throttles:.2f} a task, p90 wait {length(figures.retry_after_s.p90)}"


def context_result(basis: Basis) -> Result:
    inputs, session, task = _inputs(basis).items(), basis.session, _task_in_hand(basis)
    title = titled(f"Inputs for an estimate in {project_name(basis.project)}", basis.simulated)
    ask = "Estimate by arithmetic, in these lines. Do not answer with one round duration."
    quota = basis.quota if _limit_state(basis) != "unknown" else None
    document = {
        "now": iso(basis.now),
        "task": task and task.id,
        "task_start": iso(task.start) if task else None,
        "project": basis.project,
        **{name: getattr(session, name, "") or None for name in ("harness", "model", "effort")},
        "rests_on": basis.rests_on,
        "widened": basis.widened,
        "overall": figures_object(basis.overall),
        "by_type": {name: figures_object(figures) for name, figures in basis.by_type.items()},
        "token_budget": token_budget(basis.typical),
        "rate_limit": {
            "state": _limit_state(basis),
            "used_percent": quota and quota.percent,
            "resets_at": iso(quota.resets_at) if quota else None,
        },
        "bias": basis.bias and basis.bias._asdict(),
        "published": {name: {"value": one.value, "source": one.words} for name, one in PUBLISHED.items()},
        "request": [ask, *REQUEST],
        "simulated": basis.simulated,
    }
    tables = [Table(title, notes=[f"{name}: {value}" for name, value in inputs]), Table(ask, notes=REQUEST)]
    return Result(tables, document, [{"input": name, "value": value} for name, value in inputs])
