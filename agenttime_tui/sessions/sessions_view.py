"""Plain sessions: one with its tasks, or all of history."""

from collections.abc import Callable, Sequence
from typing import Any

from agenttime_tui.sessions.model import Measures, Session, Spent, Task, tasks_of, total_of
from agenttime_tui.sessions.task_figures import TaskFigures, figures_of
from agenttime_tui.stats import Spread
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import Tokens, project_name
from agenttime_tui.views.formats import compact, iso, written
from agenttime_tui.views.tables import Result, Table

GROUPINGS = ("project", "harness", "model", "effort", "type")
SIMULATED = " (simulated)"

Json = dict[str, Any]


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


def _session_record(session: Session) -> Json:
    names = {name: getattr(session, name) or None for name in Session._fields[:6]}
    times = {"start": iso(session.start), "end": iso(session.end), **_spent_fields(session.spent)}
    work = {"tasks": len(session.tasks), "retries": _retries(session), "permission_s": session.permission_s}
    return names | times | work | session.counts._asdict()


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


def _split(spent: Spent) -> list[str]:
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
    return [*lines, f"{counted(spent.steps, 'step')}, {tokens}."]


def session_result(session: Session, main: Spent, measures: Measures, simulated: bool) -> Result:
    header = (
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
    rows = [
        (
            str(task.number),
            written(task.start, "%b %d %H:%M"),
            task.type,
            *map(span, (task.model_s, task.tool_s, _human_s(task))),
            str(task.steps),
            str(len(task.loops)),
            compact(task.tokens),
            "" if task.gap_s is None else span(task.gap_s),
            "unfinished" if task.open else "compacted" if task.compactions else "",
        )
        for task in session.tasks
    ]
    counts = [
        f"{name.replace('_', ' ').replace('api', 'API')} {n:,}"
        for name, n in session.counts._asdict().items()
        if n
    ]
    notes = [*_split(session.spent), *([f"Counts: {', '.join(counts)}."] if counts else [])]
    if session.permission_s:
        notes.append(f"Permission prompts waited {span(session.permission_s)}.")
    if calls := [f"{tool} {span(seconds)}" for task in session.tasks for tool, seconds in task.long_calls]:
        notes.append(f"Calls over a minute: {', '.join(calls[:8])}{', …' * (len(calls) > 8)}.")
    failed = sum(failed for _, failed in measures.ran.values())
    if measures.ran:
        notes.append(f"The hook or telemetry timed {counted(len(measures.ran), 'call')}; {failed} failed.")
    if session.copy_of:
        notes.append(f"It shares lines with {', '.join(session.copy_of)}; history counts them once.")
    if session.parent:
        notes.append(f"A subagent of {session.parent}.")
    setup = (project_name(session.project), session.id, session.harness, session.model, session.effort)
    records = [_task_record(task) for task in session.tasks]
    document = _session_record(session) | {
        "shares_lines_with": session.copy_of,
        "main_agent": _spent_fields(main),
        "measured": {"calls": len(measures.ran), "failed": failed, "compactions": len(measures.compactions)},
        "tasks": [
            record | {"long_calls": [{"tool": tool, "seconds": seconds} for tool, seconds in task.long_calls]}
            for record, task in zip(records, session.tasks, strict=True)
        ],
    }
    title = " · ".join(filter(None, setup)) + SIMULATED * simulated
    return Result([Table(title, header, rows, notes)], document, records)


def _groups(sessions: Sequence[Session], tasks: list[Task], by: Sequence[str]) -> dict[Any, TaskFigures]:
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


def _group_table(by: Sequence[str], groups: dict[Any, TaskFigures]) -> Table:
    header = (
        *map(str.title, by),
        "Tasks",
        "Steps",
        "Cost a step",
        "Retries",
        "Machine",
        "Turn gap",
        "Compacted",
    )
    rows = [
        (
            *((project_name(v) if name == "project" else v) or "–" for name, v in zip(by, key, strict=True)),
            str(figures.tasks),
            pair(figures.steps),
            pair(figures.step_s, step_cost),
            pair(figures.retries, high="p75"),
            pair(figures.machine_s, rough),
            pair(figures.turn_gap_s, rough),
            f"{figures.compacted}, p50 {rough(figures.compacted_s.p50)}" if figures.compacted_s else "–",
        )
        for key, figures in groups.items()
    ]
    return Table(f"Tasks by {' and '.join(by)}: p50 / p90, and for retries p50 / p75", header, rows)


def _group_record(by: Sequence[str], key: tuple[str, ...], figures: TaskFigures) -> Json:
    record: Json = dict(zip(by, key, strict=True)) | {"tasks": figures.tasks, "compacted": figures.compacted}
    for name in ("steps", "step_s", "retries", "machine_s", "fixed_s", "turn_gap_s", "tokens"):
        record |= {f"{name}_{p}": getattr(getattr(figures, name), p, None) for p in Spread._fields[1:]}
    return record


def _session_table(sessions: Sequence[Session], listed: int | None, simulated: bool) -> Table:
    size = short_ids([session.id for session in sessions])
    header = (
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
    )
    rows = [
        (
            session.id[:size],
            project_name(session.project),
            session.harness + " sub" * bool(session.parent),
            written(session.start, "%F %H:%M"),
            *map(span, session.spent[:3]),
            str(len(session.tasks)),
            str(session.spent.steps),
            compact(session.spent.tokens.total),
        )
        for session in sessions[:listed]
    ]
    some = f", the latest {len(rows)} listed" * (len(rows) < len(sessions))
    title = f"{counted(len(sessions), 'session')}{some}{SIMULATED * simulated}"
    return Table(title, header, rows, _split(total_of(sessions)))


def history_result(
    sessions: Sequence[Session], by: Sequence[str], listed: int | None, for_people: bool, simulated: bool
) -> Result:
    """Only the tables, or only the data, as history can be long."""
    tasks, by = tasks_of(sessions), list(dict.fromkeys(by))
    groupings = [by] if by else [[name] for name in (("project", "type") if for_people else GROUPINGS)]
    grouped = [(names, _groups(sessions, tasks, names)) for names in groupings]
    overall = figures_of(tasks)
    if for_people:
        tables = [_session_table(sessions, listed, simulated)]
        tables += [_group_table(names, groups) for names, groups in grouped if groups]
        rows = [(c.tool, str(c.seconds.samples), str(c.tasks), pair(c.seconds, span)) for c in overall.fixed]
        fixed = Table("Fixed costs: calls over a minute", ("Tool", "Calls", "Tasks", "p50 / p90"), rows)
        return Result([*tables, fixed] if rows else tables, None, [])
    records = [_session_record(session) for session in sessions[:listed]]
    document = {
        "simulated": simulated,
        "totals": {"sessions": len(sessions), "tasks": len(tasks), **_spent_fields(total_of(sessions))},
        "overall": figures_object(overall),
        "by": {
            ",".join(names): [
                dict(zip(names, key, strict=True)) | figures_object(h) for key, h in groups.items()
            ]
            for names, groups in grouped
        },
        "sessions": records,
    }
    return Result(
        [], document, [_group_record(by, *group) for group in grouped[0][1].items()] if by else records
    )


def token_result(sessions: Sequence[Session], inner: Tokens, workflows: Tokens | None) -> Result:
    claude, codex = (
        total_of(s for s in sessions if s.harness == name).tokens for name in ("claude", "codex")
    )
    totals = {"Claude Code sessions": claude}
    if any(inner):
        totals["Claude Code subagents with no transcript"] = inner
    if workflows is not None:
        totals |= {"Claude Code workflows": workflows, "Claude Code": claude.plus(inner).plus(workflows)}
    totals["Codex"] = codex
    header = ("Source", "Input", "Output", "Cache writes", "Cache reads")
    rows = [(name, *(f"{number:,}" for number in tokens)) for name, tokens in totals.items()]
    records = [{"source": name, **_token_fields(tokens)} for name, tokens in totals.items()]
    return Result([Table("Tokens, each message once", header, rows)], records, records)
