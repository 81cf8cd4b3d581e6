"""All sessions, and their tasks in groups: the answer of `sessions`."""

from collections.abc import Sequence

from agenttime_tui.sessions.figures import clock_notes, pair, short_ids, step_cost, titled
from agenttime_tui.sessions.model import Session, Task, tasks_of, total_of, usage_of
from agenttime_tui.sessions.records import Json, figures_object, for_csv, session_record, spent_fields
from agenttime_tui.sessions.task_figures import TaskFigures, figures_of
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.prices import Prices
from agenttime_tui.views.formats import compact, written
from agenttime_tui.views.money import cost_fields, cost_notes, cost_text
from agenttime_tui.views.tables import Result, Table

GROUPINGS = ("project", "harness", "model", "effort", "type")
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

Groups = dict[tuple[str, ...], TaskFigures]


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
    records = [session_record(session, prices.cost(session.usage)) for session in sessions[:listed]]
    document = {
        "simulated": simulated,
        "totals": {
            "sessions": len(sessions),
            "tasks": len(tasks),
            **spent_fields(total_of(sessions)),
            **cost_fields(prices.cost(usage_of(sessions))),
        },
        "overall": figures_object(figures_of(tasks)),
        "by": by_name,
        "sessions": records,
    }
    return Result([], document, group_records if by else [for_csv(record) for record in records])


def _groupings(by: Sequence[str], by_default: Sequence[str]) -> list[list[str]]:
    """The names that were given make one grouping together. With none, each default is one."""
    return [list(dict.fromkeys(by))] if by else [[name] for name in by_default]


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
    cost = prices.cost(usage_of(sessions))
    return Table(
        titled(title, simulated),
        _SESSION_HEADER,
        rows,
        clock_notes(total_of(sessions), cost) + cost_notes(cost),
    )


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
