"""How long releases took, from `releases.csv` or from a release script's checkpoint log."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from agenttime_tui.project.amounts import UNIT, UNIT_S, duration_s, number
from agenttime_tui.project.files import fault, json_cause, read_lines
from agenttime_tui.project.moments import clock_s, moments, unreadable_time
from agenttime_tui.project.spelling import field, plain, words
from agenttime_tui.text import clean

RELEASE_FILES = ("releases.csv", "releases.jsonl")

_DAY_S = 86400
_NEW_RELEASE_S = 4 * 3600  # a silence this long in a checkpoint log lies between two releases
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
_NO_RELEASE = re.compile(r"#(?!\d)|(?:grand )?(?:totals?|sum|average|mean|median)\b")
_NAME_KEYS = ("name", "checkpoint", "step", "stage", "phase", "label", "event")
_TIME_KEYS = ("time", "at", "timestamp", "ts", "t", "date", "datetime", "when")


class Release(NamedTuple):
    seconds: float
    checkpoints: tuple[tuple[str, float], ...] = ()  # each with the time since the one before


class _Columns(NamedTuple):
    start: list[int]  # a date and a time may have a column each
    end: list[int]
    length: int | None
    unit_s: float | None


def read_releases(path: str) -> tuple[list[Release], list[str]]:
    """The releases in a table or a checkpoint log, and a message if some rows give no time."""
    lines = read_lines(path)
    if not any(map(str.strip, lines)):
        raise fault(path, 1, "the file is empty")
    if re.match(r"\s*\[\s*\{", "".join(lines[:3])):
        raise fault(path, 1, "a JSON list; write one object a line instead, as `jq -c '.[]'` does")
    if any(line.lstrip().startswith("{") for line in lines[:3]):
        return _from_checkpoints(path, lines), []
    rows = list(_table_rows(path, lines))
    releases = [Release(seconds) for _, seconds in rows if seconds is not None]
    blank = [line for line, seconds in rows if seconds is None]
    cause = f"no end or duration, so left out{f' with {len(blank) - 1} more rows' if blank[1:] else ''}"
    return releases, [str(fault(path, line, cause)) for line in blank[:1]]


def _table_rows(path: str, lines: list[str]) -> Iterator[tuple[int, float | None]]:
    """Each release's line and length."""
    header_line, delimiter, header, columns = _find_header(path, lines)
    body = (f"{line}\n" for line in lines[header_line:])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    line = header_line + 1
    try:
        for row in reader:
            if row and row[-1].endswith("\n") and header_line + reader.line_num == len(lines):
                raise ValueError("a quotation mark is never closed")
            cells = [plain(cell).lstrip("'") for cell in row]
            if any(cells[len(header) :]):
                raise ValueError(f"more cells than headings; quote any cell that holds “{delimiter}”")
            if not _NO_RELEASE.match(next(filter(None, cells), "#")) and cells != header:
                yield line, _row_seconds(cells + [""] * len(header), columns)
            line = header_line + reader.line_num + 1
    except (ValueError, csv.Error) as error:
        raise fault(path, line, clean(str(error))) from None


def _find_header(path: str, lines: list[str]) -> tuple[int, str, list[str], _Columns]:
    """The line that names a start and an end, or a duration. A title above it may too, in fewer cells."""
    found: list[tuple[int, str, list[str], _Columns]] = []
    for index, line in enumerate(lines[:30], 1):
        if line.startswith("#") and not re.match("#[,;\t]", line):
            continue
        delimiter = max(",;\t|", key=line.count)
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        columns = _columns(cells)
        if found and any(re.match(r"\s*\d", cell) for cell in cells):
            break
        if (columns.start and columns.end) or columns.length is not None:
            found.append((index, delimiter, [plain(cell) for cell in cells], columns))
    if not found:
        raise fault(path, 1, "no heading names a start and an end, or a duration (such as “minutes”)")
    return max(found, key=lambda header: sum(map(bool, header[2])))


def _columns(header: list[str]) -> _Columns:
    names = [[] if _NO_TIME & set(name) else name for name in map(words, header)]
    start, end = ([index for index, name in enumerate(names) if kind & set(name)] for kind in (_START, _END))
    units = [next((word for word in name if re.fullmatch(f"(?!d){UNIT}|ms", word)), None) for name in names]
    lengths = [index for index, name in enumerate(names) if _LENGTH & set(name) or units[index]]
    lengths = sorted(
        set(lengths) - {*start, *end},
        key=lambda index: (not units[index], not _LENGTH & set(names[index]), index),
    )
    if not lengths:
        return _Columns(start, end, None, None)
    unit = units[lengths[0]]
    return _Columns(start, end, lengths[0], 0.001 if unit == "ms" else UNIT_S[unit[0]] if unit else None)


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


def _from_checkpoints(path: str, lines: list[str]) -> list[Release]:
    """A release ends where its first checkpoint comes again, or at a long silence."""
    entries = (_checkpoint(path, index, line) for index, line in enumerate(lines, 1) if line.strip())
    groups: list[list[tuple[str, float]]] = []
    for name, at in sorted(dict.fromkeys(entries), key=lambda entry: entry[1]):
        if not groups or name == groups[-1][0][0] or at - groups[-1][-1][1] > _NEW_RELEASE_S:
            groups.append([])
        groups[-1].append((name, at))
    # One that stopped short of the checkpoint that releases usually end on was abandoned.
    endings = Counter(group[-1][0] for group in groups if len(group) > 1)
    lengths = {group[-1][0]: len(group) for group in groups}
    usual_end = max(endings, key=lambda name: (endings[name], lengths[name]), default="")
    return [
        Release(
            group[-1][1] - group[0][1],
            tuple((name, at - before) for (_, before), (name, at) in pairwise(group)),
        )
        for group in groups
        if len(group) > 1 and usual_end in dict(group)
    ]


def _checkpoint(path: str, index: int, line: str) -> tuple[str, float]:
    try:
        entry = json.loads(line.strip().lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise fault(path, index, f"expected one JSON object a line: {json_cause(error)}") from None
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise fault(path, index, 'expected one JSON object a line, with a "name" and a "time"')
    name, at = field(entry, _NAME_KEYS), field(entry, _TIME_KEYS)
    if name is None or at is None:
        raise fault(path, index, f'the checkpoint has no "{"time" if name else "name"}"')
    times = moments(at)
    if len(times) != 1:
        raise fault(path, index, unreadable_time(at))
    return clean(str(name), 60), times[0]
