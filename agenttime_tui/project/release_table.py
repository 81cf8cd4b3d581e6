"""Reads a table of releases, whatever its columns are called."""

import csv
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from agenttime_tui.project.amounts import UNIT, UNIT_S, duration_s, number
from agenttime_tui.project.files import fault
from agenttime_tui.project.moments import clock_s, moments, unreadable_time
from agenttime_tui.project.outcomes import Outcome, is_status, outcome_of, tells_of_failure
from agenttime_tui.project.spelling import plain, words
from agenttime_tui.text import clean

_DAY_S = 86400
_HEADER_WITHIN = 30  # lines
_START = {"start", "started", "begin", "began", "begun", "from", "launched", "starttime", "startedat"}
_END = {
    "end",
    "ended",
    "finish",
    "finished",
    "stop",
    "stopped",
    "done",
    "completed",
    "to",
    "endtime",
    "endedat",
}
_LENGTH = {"duration", "elapsed", "took", "taken", "length", "total", "runtime", "wall"}
_NO_TIME = {"by", "version", "commit", "sha", "tag", "branch"}  # as in started_by and from_version
_NO_VALUE = {"", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan", "?", "tbd"}
_NO_RELEASE = re.compile(r"#(?!\d)|:?-{3,}|(?:grand )?(?:totals?|sum|average|mean|median)\b")


class Row(NamedTuple):
    line: int
    seconds: float | None  # None for one that failed or has not ended
    outcome: Outcome | None  # None where the table does not say


class _Columns(NamedTuple):
    start: list[int]  # a date and a time may have a column each
    end: list[int]
    length: int | None
    unit_s: float | None


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]  # as they are written
    columns: _Columns


def table_rows(path: str, lines: list[str]) -> Iterator[Row]:
    header = _find_header(path, lines)
    headings = [plain(cell) for cell in header.cells]
    body = (f"{line}\n" for line in lines[header.line :])
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True)
    line = header.line + 1
    try:
        for row in reader:
            if row and row[-1].endswith("\n") and header.line + reader.line_num == len(lines):
                raise ValueError("a quotation mark is never closed")
            cells = [plain(cell).lstrip("'") for cell in row]
            if any(cells[len(headings) :]):
                raise ValueError(f"more cells than headings; quote any cell that holds “{header.delimiter}”")
            if not _NO_RELEASE.match(next(filter(None, cells), "#")) and cells != headings:
                cells += [""] * (len(headings) - len(cells))
                outcome = _outcome(header.cells, cells)
                yield Row(line, None if outcome == "failed" else _row_seconds(cells, header.columns), outcome)
            line = header.line + reader.line_num + 1
    except (ValueError, csv.Error) as error:
        raise fault(path, line, clean(str(error))) from None


def _outcome(headings: list[str], cells: list[str]) -> Outcome | None:
    """By its status columns, else by what its other cells say."""
    said = {outcome_of(name, cell) for name, cell in zip(headings, cells, strict=False) if is_status(name)}
    for outcome in ("failed", "succeeded"):
        if outcome in said:
            return outcome
    if any(map(tells_of_failure, cells)):
        return "failed"
    return "unclear" if "unclear" in said else None


def _find_header(path: str, lines: list[str]) -> _Header:
    """The line that names a start and an end, or a duration. A title above it may too, in fewer cells."""
    found: list[_Header] = []
    for index, line in enumerate(lines[:_HEADER_WITHIN], 1):
        if line.startswith("#") and not re.match("#[,;\t]", line):
            continue
        delimiter = max(",;\t|", key=line.count)
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        columns = _columns(cells)
        if found and any(re.match(r"\s*\d", cell) for cell in cells):
            break
        if (columns.start and columns.end) or columns.length is not None:
            found.append(_Header(index, delimiter, cells, columns))
    if not found:
        raise fault(path, 1, "no heading names a start and an end, or a duration (such as “minutes”)")
    return max(found, key=lambda header: sum(bool(cell.strip()) for cell in header.cells))


def _columns(header: list[str]) -> _Columns:
    names = [[] if _NO_TIME & set(name) else name for name in map(words, header)]
    start, end = ([index for index, name in enumerate(names) if kind & set(name)] for kind in (_START, _END))
    units = [_unit_s(name) for name in names]
    lengths = {index for index, name in enumerate(names) if _LENGTH & set(name) or units[index]} - {
        *start,
        *end,
    }
    if not lengths:
        return _Columns(start, end, None, None)
    length = min(lengths, key=lambda index: (not units[index], not _LENGTH & set(names[index]), index))
    return _Columns(start, end, length, units[length])


def _unit_s(name: list[str]) -> float | None:
    for word in name:
        if word == "ms":
            return 0.001
        if re.fullmatch(f"(?!d){UNIT}", word):  # "day" heads a date
            return UNIT_S[word[0]]
    return None


def _row_seconds(cells: list[str], columns: _Columns) -> float | None:
    """None for a release that has not ended."""
    start, end = (
        [cells[index] for index in indexes if cells[index] not in _NO_VALUE]
        for indexes in (columns.start, columns.end)
    )
    length = "" if columns.length is None else cells[columns.length]
    if start and end:
        try:
            return _between(start, end)
        except ValueError:
            if length in _NO_VALUE:
                raise
    return None if length in _NO_VALUE else _length_s(length, columns.unit_s)


def _between(start: list[str], end: list[str]) -> float:
    first, last = (clock_s(cells[-1]) for cells in (start, end))
    if first is not None and last is not None:
        return (last - first) % _DAY_S
    readings = []
    for cells in (start, end):
        readings.append(next(filter(None, map(moments, cells)), []))
        if not readings[-1]:
            raise ValueError(unreadable_time(cells[0]))
    # Day and month may be either way round, but only one way makes a release of under a day.
    spans = [ended - began for began, ended in product(*readings) if 0 <= ended - began < _DAY_S]
    if not spans:
        raise ValueError(f"the end “{end[0][:40]}” is not within a day after the start “{start[0][:40]}”")
    return spans[0]


def _length_s(text: str, unit_s: float | None) -> float:
    count = float(text) if re.fullmatch(r"[\d]\.?\d*e[+-]?\d\d?", text) else number(text.replace(" ", ""))
    if count is not None and unit_s is None:
        raise ValueError(f"“{text}” has no unit; write “{text} min”, or put the unit in the heading")
    if unit_s in (1, 0.001) and re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
        raise ValueError(f"“{text}” is ambiguous; write it with no thousands separator")
    seconds = duration_s(text) if count is None or unit_s is None else count * unit_s
    if seconds is None:
        raise ValueError(f"“{text[:40]}” is not a duration; write it as 41 min or 0:41:00")
    if text.count(":") == 1 and unit_s != 3600 and int(text.partition(":")[0]):
        if unit_s is None:
            raise ValueError(
                f"“{text}” may be hours or minutes; write it as h:mm:ss, or name the unit in the heading"
            )
        seconds /= 60
    if seconds >= _DAY_S:
        raise ValueError(f"“{text}” makes a release of a day or more; check its unit")
    return seconds
