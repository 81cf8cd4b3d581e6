"""Sessions and their figures for programs: objects of JSON, and rows of CSV."""

from typing import Any

from agenttime_tui.sessions.model import Session, Spent
from agenttime_tui.sessions.task_figures import TaskFigures
from agenttime_tui.stats import Spread
from agenttime_tui.timing.model import Tokens
from agenttime_tui.timing.prices import Cost
from agenttime_tui.views.formats import iso
from agenttime_tui.views.money import cost_fields

_NAMING_FIELDS = ("id", "harness", "parent", "project", "model", "effort")

Json = dict[str, Any]


def figures_object(figures: TaskFigures) -> Json:
    fields = {k: v._asdict() if isinstance(v, Spread) else v for k, v in figures._asdict().items()}
    fixed = [
        {"tool": cost.tool, "tasks": cost.tasks, "seconds": cost.seconds._asdict()} for cost in figures.fixed
    ]
    return fields | {"fixed": fixed}


def token_fields(tokens: Tokens) -> Json:
    return {"tokens": tokens.total} | {f"{name}_tokens": value for name, value in tokens._asdict().items()}


def spent_fields(spent: Spent) -> Json:
    return {
        "elapsed_s": round(spent.machine_s + spent.human_s, 3),
        "model_s": spent.model_s,
        "tool_s": spent.tool_s,
        "human_s": spent.human_s,
        "human_capped_s": spent.capped_s,
        "limit_s": spent.limit_s,
        "steps": spent.steps,
        **token_fields(spent.tokens),
        "reasoning_tokens": spent.reasoning,
    }


def session_record(session: Session, cost: Cost) -> Json:
    names = {name: getattr(session, name) or None for name in _NAMING_FIELDS}
    times = {"start": iso(session.start), "end": iso(session.end), **spent_fields(session.spent)}
    retries = sum([len(task.loops) for task in session.tasks])
    work = {"tasks": len(session.tasks), "retries": retries, "permission_s": session.permission_s}
    return names | times | work | session.counts._asdict() | cost_fields(cost)


def for_csv(record: Json) -> Json:
    return record | {"unpriced_models": ", ".join(record["unpriced_models"])}
