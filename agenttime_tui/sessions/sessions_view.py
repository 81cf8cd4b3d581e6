"""Plain sessions: one with its tasks, or all of history."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from agenttime_tui.sessions.model import Measures, Session, Spent, Task, tasks_of, total_of
from agenttime_tui.sessions.task_figures import TaskFigures, figures_of
from agenttime_tui.stats import Spread
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import ModelUse, Tokens, project_name
from agenttime_tui.timing.prices import Cost, Prices, total_cost
from agenttime_tui.views.formats import compact, iso, written
from agenttime_tui.views.money import cost_fields, cost_notes, cost_text
from agenttime_tui.views.tables import Result, Table

GROUPINGS = ("project", "harness", "model", "effort", "type")
SIMULATED = " (simulated)"

_NAMING_FIELDS = ("id", "harness", "parent", "project", "model", "effort")
_TASK_HEADER = (
    "Task",
    "Start (UTC)",
    "Type",
    "Model",
    "Tool",
    "Human",
    "Steps",
    "Retries",
    "Tokens",
    "Gap",
    "",
)
_GROUP_HEADER = ("Tasks", "Steps", "Cost a step", "Retries", "Machine", "Turn gap", "Compacted")
_SESSION_HEADER = (
    "Session",
    "Project",
    "Harness",
    "Start (UTC)",
    "Model",
    "Tool",
    "Human",
    "Tasks",
    "Steps",
    "Tokens",
    "Cost",
)
_LONG_CALLS_NAMED = 8

Json = dict[str, Any]
Groups = dict[tuple[str, ...], TaskFigures]


def figure(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def step_cost(seconds: float) -> str:
    return f"{figure(seconds)}s"


def short_ids(ids: Sequence[str]) -> int:
    """The length at which these differ. Codex's ids begin with their time, and so alike."""
    return next((size for size in (8, 13, 18) if len({name[:size] for name in ids}) == len(set(ids))), 60)


def spread_object(usual: Spread | None) -> Json | None:
    return usual._asdict() if usual else None


def figures_object(figures: TaskFigures) -> Json:
    fields = {k: spread_object(v) if isinstance(v, Spread) else v for k, v in figures._asdict().items()}
    fixed = [
        {"tool": cost.tool, "tasks": cost.tasks, "seconds": cost.seconds._asdict()} for cost in figures.fixed
    ]
    return fields | {"fixed": fixed}


def _token_fields(tokens: Tokens) -> Json:
    return {"tokens": tokens.total} | {f"{name}_tokens": value for name, value in tokens._asdict().items()}


def _spent_fields(spent: Spent) -> Json:
    return {
        "elapsed_s": round(spent.machine_s + spent.human_s, 3),
        "model_s": spent.model_s,
        "tool_s": spent.tool_s,
        "human_s": spent.human_s,
        "human_capped_s": spent.capped_s,
        "limit_s": spent.limit_s,
        "steps": spent.steps,
        **_token_fields(spent.tokens),
        "reasoning_tokens": spent.reasoning,
    }


def _session_record(session: Session, cost: Cost) -> Json:
    names = {name: getattr(session, name) or None for name in _NAMING_FIELDS}
    times = {"start": iso(session.start), "end": iso(session.end), **_spent_fields(session.spent)}
    work = {"tasks": len(session.tasks), "retries": _retries(session), "permission_s": session.permission_s}
    return names | times | work | session.counts._asdict() | cost_fields(cost)


def _task_record(task: Task) -> Json:
    return {
        "id": task.id,
        "start": iso(task.start),
        "end": iso(task.end),
        "type": task.type,
        "model": task.model or None,
        "effort": task.effort or None,
        "elapsed_s": round(task.end - task.start, 3),
        "model_s": task.model_s,
        "tool_s": task.tool_s,
        "human_s": _human_s(task),
        "fixed_s": task.fixed_s,
        "steps": task.steps,
        "step_s": round(task.step_s, 3) if task.steps else None,
        "retries": len(task.loops),
        "tokens": task.tokens,
        "compactions": task.compactions,
        "turn_gap_s": task.gap_s,
        "open": task.open,
    }


def _human_s(task: Task) -> float:
    return max(0.0, round(task.end - task.start - task.machine_s, 3))


def _retries(session: Session) -> int:
    return sum([len(task.loops) for task in session.tasks])


def _split(spent: Spent, cost: Cost) -> list[str]:
    def shares(human_s: float) -> str:
        whole = spent.machine_s + human_s or 1.0
        parts = (("model", spent.model_s), ("tool", spent.tool_s), ("human", human_s))
        return ", ".join(f"{name} {span(seconds)} ({seconds / whole:.0%})" for name, seconds in parts)

    lines = [f"Elapsed {span(spent.machine_s + spent.human_s)}: {shares(spent.human_s)}."]
    if spent.capped_s < spent.human_s:
        lines.append(f"With each human gap capped at an hour: {shares(spent.capped_s)}.")
    if spent.limit_s:
        lines.append(f"Limits held for {span(spent.limit_s)} of the human time.")
    tokens = f"{compact(spent.tokens.total)} tokens and {compact(spent.cache_read)} of cache reads"
    return [*lines, f"{counted(spent.steps, 'step')}, {tokens}; cost {cost_text(cost)}."]


def _titled(title: str, simulated: bool) -> str:
    return title + SIMULATED if simulated else title


def _task_row(task: Task) -> tuple[str, ...]:
    remark = ""
    if task.open:
        remark = "unfinished"
    elif task.compactions:
        remark = "compacted"
    return (
        str(task.number),
        written(task.start, "%b %d %H:%M"),
        task.type,
        *map(span, (task.model_s, task.tool_s, _human_s(task))),
        str(task.steps),
        str(len(task.loops)),
        compact(task.tokens),
        "" if task.gap_s is None else span(task.gap_s),
        remark,
    )


def _failed_calls(measures: Measures) -> int:
    return sum(failed for _, failed in measures.ran.values())


def _session_notes(session: Session, measures: Measures, cost: Cost) -> list[str]:
    notes = _split(session.spent, cost)
    counts = [f"{name} {times:,}" for name, times in session.counts._asdict().items() if times]
    if counts:
        notes.append(f"Counts: {', '.join(counts).replace('_', ' ').replace('api', 'API')}.")
    if session.permission_s:
        notes.append(f"Permission prompts waited {span(session.permission_s)}.")
    calls = [f"{tool} {span(seconds)}" for task in session.tasks for tool, seconds in task.long_calls]
    if len(calls) > _LONG_CALLS_NAMED:
        calls[_LONG_CALLS_NAMED:] = ["…"]
    if calls:
        notes.append(f"Calls over a minute: {', '.join(calls)}.")
    if measures.ran:
        timed = counted(len(measures.ran), "call")
        notes.append(f"The hook or telemetry timed {timed}; {_failed_calls(measures)} failed.")
    if session.copied:
        holders = ", ".join(session.copied.holders)
        notes.append(f"It shares lines with {holders}; history counts them once, and their cost is there.")
    if session.parent:
        notes.append(f"A subagent of {session.parent}.")
    return [*notes, *cost_notes(cost)]


def session_result(session: Session, main: Spent, measures: Measures, cost: Cost, simulated: bool) -> Result:
    setup = (project_name(session.project), session.id, session.harness, session.model, session.effort)
    title = _titled(" · ".join(filter(None, setup)), simulated)
    table = Table(
        title, _TASK_HEADER, list(map(_task_row, session.tasks)), _session_notes(session, measures, cost)
    )
    records = [_task_record(task) for task in session.tasks]
    document = _session_record(session, cost) | {
        "shares_lines_with": session.copied.holders if session.copied else [],
        "main_agent": _spent_fields(main),
        "measured": {
            "calls": len(measures.ran),
            "failed": _failed_calls(measures),
            "compactions": len(measures.compactions),
        },
        "tasks": [
            record | {"long_calls": [{"tool": tool, "seconds": seconds} for tool, seconds in task.long_calls]}
            for record, task in zip(records, session.tasks, strict=True)
        ],
    }
    return Result([table], document, records)


def _groups(sessions: Sequence[Session], tasks: list[Task], by: Sequence[str]) -> Groups:
    """The largest first."""
    owners, groups = {session.id: session for session in sessions}, dict[tuple[str, ...], list[Task]]()
    columns = [
        [getattr(owners[task.session] if name in ("project", "harness") else task, name) for task in tasks]
        for name in by
    ]
    for key, task in zip(zip(*columns, strict=True), tasks, strict=True):
        groups.setdefault(key, []).append(task)
    return {key: figures_of(groups[key]) for key in sorted(groups, key=lambda key: (-len(groups[key]), key))}


def pair(usual: Spread | None, shown: Callable[[float], str] = figure, high: str = "p90") -> str:
    return f"{shown(usual.p50)} / {shown(getattr(usual, high))}" if usual else "–"


def _group_table(by: Sequence[str], groups: Groups) -> Table:
    rows = []
    for key, figures in groups.items():
        names = [
            project_name(value) if name == "project" else value for name, value in zip(by, key, strict=True)
        ]
        compacted = figures.compacted_s
        row = (
            *(name or "–" for name in names),
            str(figures.tasks),
            pair(figures.steps),
            pair(figures.step_s, step_cost),
            pair(figures.retries, high="p75"),
            pair(figures.machine_s, rough),
            pair(figures.turn_gap_s, rough),
            f"{figures.compacted}, p50 {rough(compacted.p50)}" if compacted else "–",
        )
        rows.append(row)
    title = f"Tasks by {' and '.join(by)}: p50 / p90, and for retries p50 / p75"
    return Table(title, (*map(str.title, by), *_GROUP_HEADER), rows)


def _group_record(by: Sequence[str], key: tuple[str, ...], figures: TaskFigures) -> Json:
    record: Json = dict(zip(by, key, strict=True)) | {"tasks": figures.tasks, "compacted": figures.compacted}
    for name in ("steps", "step_s", "retries", "machine_s", "fixed_s", "turn_gap_s", "tokens"):
        record |= {
            f"{name}_{p}": getattr(getattr(figures, name), p, None) for p in ("p50", "p75", "p90", "p99")
        }
    return record


def _session_table(sessions: Sequence[Session], listed: int | None, prices: Prices, simulated: bool) -> Table:
    size = short_ids([session.id for session in sessions])
    rows = [
        (
            session.id[:size],
            project_name(session.project),
            f"{session.harness} sub" if session.parent else session.harness,
            written(session.start, "%F %H:%M"),
            *map(span, (session.spent.model_s, session.spent.tool_s, session.spent.human_s)),
            str(len(session.tasks)),
            str(session.spent.steps),
            compact(session.spent.tokens.total),
            cost_text(prices.cost(session.usage)),
        )
        for session in sessions[:listed]
    ]
    title = counted(len(sessions), "session")
    if len(rows) < len(sessions):
        title += f", the latest {len(rows)} listed"
    cost = prices.cost(_usage(sessions))
    return Table(
        _titled(title, simulated), _SESSION_HEADER, rows, _split(total_of(sessions), cost) + cost_notes(cost)
    )


def _groupings(by: Sequence[str], by_default: Sequence[str]) -> list[list[str]]:
    """The names that were given make one grouping together. With none, each default is one."""
    return [list(dict.fromkeys(by))] if by else [[name] for name in by_default]


def history_tables(
    sessions: Sequence[Session], by: Sequence[str], listed: int | None, prices: Prices, simulated: bool
) -> Result:
    """For people. History can be long, so the tables and the data are made apart."""
    tasks, tables = tasks_of(sessions), [_session_table(sessions, listed, prices, simulated)]
    for names in _groupings(by, ("project", "type")):
        if groups := _groups(sessions, tasks, names):
            tables.append(_group_table(names, groups))
    if costs := figures_of(tasks).fixed:
        rows = [
            (own.tool, str(own.seconds.samples), str(own.tasks), pair(own.seconds, span)) for own in costs
        ]
        tables.append(
            Table("Fixed costs: calls over a minute", ("Tool", "Calls", "Tasks", "p50 / p90"), rows)
        )
    return Result(tables, None, [])


def history_data(
    sessions: Sequence[Session], by: Sequence[str], listed: int | None, prices: Prices, simulated: bool
) -> Result:
    tasks, by_name, group_records = tasks_of(sessions), {}, []
    for names in _groupings(by, GROUPINGS):
        groups = _groups(sessions, tasks, names).items()
        by_name[",".join(names)] = [
            dict(zip(names, key, strict=True)) | figures_object(own) for key, own in groups
        ]
        if by:
            group_records = [_group_record(names, key, own) for key, own in groups]
    records = [_session_record(session, prices.cost(session.usage)) for session in sessions[:listed]]
    document = {
        "simulated": simulated,
        "totals": {
            "sessions": len(sessions),
            "tasks": len(tasks),
            **_spent_fields(total_of(sessions)),
            **cost_fields(prices.cost(_usage(sessions))),
        },
        "overall": figures_object(figures_of(tasks)),
        "by": by_name,
        "sessions": records,
    }
    return Result([], document, group_records if by else [_flat(record) for record in records])


def token_result(
    sessions: Sequence[Session], inner: list[ModelUse], workflows: list[ModelUse] | None, prices: Prices
) -> Result:
    claude, codex = (_usage(s for s in sessions if s.harness == name) for name in ("claude", "codex"))
    sources = {"Claude Code sessions": claude}
    if inner:
        sources["Claude Code subagents with no transcript"] = inner
    if workflows is not None:
        sources |= {"Claude Code workflows": workflows, "Claude Code": [*claude, *inner, *workflows]}
    sources["Codex"] = codex
    rows, records, costs = [], [], []
    for name, usage in sources.items():
        tokens, cost = reduce(Tokens.plus, (use.tokens for use in usage), Tokens()), prices.cost(usage)
        rows.append((name, *(f"{number:,}" for number in tokens), cost_text(cost)))
        records.append({"source": name, **_token_fields(tokens), **cost_fields(cost)})
        costs.append(cost)
    header = ("Source", "Input", "Output", "Cache writes", "Cache reads", "Cost")
    table = Table("Tokens, each message once", header, rows, cost_notes(total_cost(costs)))
    return Result([table], records, [_flat(record) for record in records])


def _usage(sessions: Iterable[Session]) -> list[ModelUse]:
    return [use for session in sessions for use in session.usage]


def _flat(record: Json) -> Json:
    """For CSV."""
    return record | {"unpriced_models": ", ".join(record["unpriced_models"])}
