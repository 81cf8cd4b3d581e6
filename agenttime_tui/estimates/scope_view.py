"""Scope signals as columns."""

from collections.abc import Sequence

from agenttime_tui.estimates.scope import Scope
from agenttime_tui.views.tables import Result

SCOPE_HEADINGS = {name: name for name in Scope._fields} | {"spec_lines": "lines", "fix_rounds": "rounds"}


def scope_cells(scope: Scope, names: Sequence[str] = Scope._fields) -> list[str]:
    return ["–" if getattr(scope, name) is None else str(getattr(scope, name)) for name in names]


def with_scope(runs: Result, scopes: dict[str, Scope]) -> Result:
    """The result of `runs`, with each run's signals after its stages."""

    def scope(run_id: str) -> Scope:
        return scopes.get(run_id, Scope())

    tables = [
        table._replace(
            header=[*table.header, *SCOPE_HEADINGS.values()],
            rows=[[*row, *scope_cells(scope(row[0]))] for row in table.rows],
        )
        for table in runs.tables
    ]
    objects = runs.document if isinstance(runs.document, list) else []
    return Result(
        tables,
        [run | {"scope": scope(run["runs"][0])._asdict()} for run in objects],
        [record | scope(record["run"])._asdict() for record in runs.records],
    )
