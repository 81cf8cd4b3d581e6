"""A command's result in each of the four formats."""

import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from agenttime_tui.views.lines import cells, left, right

_MARKDOWN = str.maketrans(
    {sign: f"\\{sign}" for sign in "\\`*_[]|~#$"} | {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
)


class Table(NamedTuple):
    """For people. Any part may be empty."""

    title: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


class Result(NamedTuple):
    tables: Sequence[Table]  # for table and markdown
    document: object  # for json
    records: Sequence[dict[str, Any]]  # for csv


def formatted(result: Result, form: str, bold: bool = False) -> str:
    if form == "json":
        return orjson.dumps(result.document, option=orjson.OPT_INDENT_2).decode() + "\n"
    if form == "csv":
        return as_csv(result.records)
    return "\n".join(
        as_markdown(table) if form == "markdown" else as_text(table, bold) for table in result.tables
    )


def show(result: Result, form: str) -> None:
    sys.stdout.write(formatted(result, form, bold=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def markdown(text: str) -> str:
    """Text that stays text."""
    return text.translate(_MARKDOWN)


def _numeric(table: Table) -> list[bool]:
    """Columns of figures are set to the right."""
    return [
        index > 0
        and all(row[index][:1] in "0123456789-+–?$≥<~" and cells(row[index]) < 20 for row in table.rows)
        for index in range(len(table.header))
    ]


def as_text(table: Table, bold: bool = False) -> str:
    strong = "\x1b[1m{}\x1b[0m" if bold else "{}"
    blocks = [[strong.format(table.title)]] if table.title else []
    if table.rows:
        widths = [max(map(cells, column)) for column in zip(table.header, *table.rows, strict=True)]
        aligners = [right if numeric else left for numeric in _numeric(table)]
        header, *rows = (
            "  ".join([align(text, n) for align, text, n in zip(aligners, row, widths, strict=True)]).rstrip()
            for row in (table.header, *table.rows)
        )
        blocks.append([strong.format(header), *rows])
    if table.notes:
        blocks.append(list(table.notes))
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def as_markdown(table: Table) -> str:
    blocks = [f"**{markdown(table.title)}**"] if table.title else []
    if table.rows:
        rule = "|" + "".join("---:|" if numeric else "---|" for numeric in _numeric(table))
        header, *rows = (f"| {' | '.join(map(markdown, row))} |" for row in (table.header, *table.rows))
        blocks.append("\n".join([header, rule, *rows]))
    if table.notes:
        blocks.append("\n".join(f"- {markdown(note.strip())}" for note in table.notes if note))
    return "\n\n".join(blocks) + "\n"


def as_csv(records: Sequence[dict[str, Any]]) -> str:
    import csv
    import io

    def inert(value: object) -> object:
        """A spreadsheet would take these for formulas."""
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value

    columns = list(dict.fromkeys(key for record in records for key in record))
    out = io.StringIO()
    rows: list[Sequence[object]] = [columns] if records else []
    rows += [[record.get(column) for column in columns] for record in records]
    csv.writer(out, lineterminator="\n").writerows([inert(value) for value in row] for row in rows)
    return out.getvalue()
