"""One session with its tasks: the answer of `sessions ID`."""

from agenttime_tui.sessions.figures import clock_notes, titled
from agenttime_tui.sessions.model import Measures, Session, Spent, Task
from agenttime_tui.sessions.records import Json, session_record, spent_fields
from agenttime_tui.text import counted, span
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.prices import Cost
from agenttime_tui.views.formats import compact, iso, written
from agenttime_tui.views.money import cost_notes
from agenttime_tui.views.tables import Result, Table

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
_LONG_CALLS_NAMED = 8


def session_result(session: Session, main: Spent, measures: Measures, cost: Cost, simulated: bool) -> Result:
    setup = (project_name(session.project), session.id, session.harness, session.model, session.effort)
    title = titled(" · ".join(filter(None, setup)), simulated)
    table = Table(
        title, _TASK_HEADER, list(map(_task_row, session.tasks)), _session_notes(session, measures, cost)
    )
    records = [_task_record(task) for task in session.tasks]
    document = session_record(session, cost) | {
        "shares_lines_with": session.copied.holders if session.copied else [],
        "main_agent": spent_fields(main),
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


def _session_notes(session: Session, measures: Measures, cost: Cost) -> list[str]:
    notes = clock_notes(session.spent, cost)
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


def _failed_calls(measures: Measures) -> int:
    return sum(failed for _, failed in measures.ran.values())
