"""Reads an agent's answer, in prose, Markdown, CSV or JSON, as passages with their durations marked."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agenttime_tui.project.amounts import (
    COUNT,
    DURATION,
    NUMBER,
    UNIT,
    count,
    duration_s,
    unit_s_of,
    with_unit,
)
from agenttime_tui.project.files import fault, parse_json, read_lines
from agenttime_tui.project.markdown import Line, bare, outline
from agenttime_tui.project.spelling import words

MAX_SIGNS = 100_000
TIME = r"⟨([\d.]+)⟩"  # a duration in a marked text, in seconds

_LONGEST_PASSAGE = 600
_LENGTH = re.compile(rf"(?<![\w:.,])(?:({DURATION}|{NUMBER})(?: ?[-–] ?| to ))?({DURATION})")
_IN_WORDS = {"half an hour": "30 min", "an hour and a half": "90 min", "an hour": "1 h", "a minute": "1 min"}
_SPOKEN = re.compile(rf"(?<!over )\b(?:{'|'.join(_IN_WORDS)})\b")
_COUNT_IN_WORDS = re.compile(rf"(?=[a-z])({COUNT})(?= (?:hours?|minutes?|seconds?|tool|calls?|steps?|retr))")
_SHARED_UNIT = re.compile(rf"(?<![\w.])({NUMBER})(?=(?: ?/ ?| and )~?{NUMBER} ?({UNIT}))")  # 14 / 21 min
_UNIT_IN_KEY = re.compile(rf" \(?({UNIT})\)?\"?: \"?({NUMBER})(?=$|[,\"])")  # machine_p50_min: 14
_BETWEEN = re.compile(rf"between ({DURATION}|{NUMBER}) and ")
_MULTIPLIED = re.compile(r"(?<=[\w)]) (?:x|times|at|@) (?=(?:about |roughly |[~(])?\d)|(?<=[\ds])x(?=\d)|✕")
_PLACEHOLDER = re.compile(r"<[a-z][^<>]{0,60}>")
_KEY_UNITS = ("s", "sec", "seconds", "min", "mins", "minutes", "h", "hours")


class Passage(NamedTuple):
    """A sentence, a list's item, a table's row or a JSON field. Only `text` is as it was written."""

    line: int  # 0 in JSON
    text: str
    marked: str
    titles: tuple[str, ...] = ()  # what it stands under, the nearest last
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()


def read_answer(path: str) -> list[Passage]:
    if path == "-":
        path, text = "standard input", sys.stdin.buffer.read(4 * MAX_SIGNS + 1).decode("utf-8-sig", "replace")
    else:
        text = "\n".join(read_lines(path))
    if len(text) > MAX_SIGNS:
        raise fault(path, None, f"longer than the limit of {MAX_SIGNS:,} characters; give the estimate alone")
    if not text.strip():
        raise fault(path, None, "empty")
    unfenced = re.sub(r"\A\s*```\w*|```\s*\Z", "", text)
    if re.match(r"\s*(//.*\n\s*)*{", unfenced):
        try:
            return _json_passages(parse_json(path, unfenced))
        except RecursionError:
            raise fault(path, None, "nested too deeply") from None
    rows = text.splitlines()
    if re.fullmatch(r"\w+(,\w+){2,}", rows[0]):
        rows = [f"|{'|'.join(cells)}|" for cells in csv.reader(row[:_LONGEST_PASSAGE] for row in rows)]
    return [passage for line in outline(rows, aligned_rows=True) for passage in _passages(line)]


def _json_passages(value: dict[str, object]) -> list[Passage]:
    while len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        value = inner
    texts = []
    for key, item in value.items():
        entries = item if isinstance(item, list) and item else [item]
        texts += [_flat({key: entry}) for entry in entries]
    return [Passage(0, text, _marked(bare(text))) for text in texts]


def _flat(value: object, unit: str = "") -> str:
    """`{"machine_p50_min": 27}` reads as `machine p50: 27 min`."""
    if isinstance(value, dict):
        parts = []
        for key, item in sorted(value.items(), key=lambda pair: pair[0] != "name"):
            name = words(key)
            own = name.pop() if name and name[-1] in _KEY_UNITS else unit
            parts.append(f"{' '.join(name)}: {_flat(item, own)}")
        return ", ".join(parts)
    if isinstance(value, list):
        return "; ".join(_flat(item, unit) for item in value)
    if value is None:
        return "unknown"
    return f"{value} {unit}".strip() if re.fullmatch(NUMBER, str(value)) else str(value)


def _passages(line: Line) -> Iterator[Passage]:
    titles = tuple(_marked(parent.text) for parent in line.under if parent.kind != "text")
    if line.kind == "row":
        header = line.header if len(line.header) == len(line.cells) else ()
        cells = tuple(map(_marked, _with_units(line.cells, header)))
        yield Passage(line.number, line.written, " | ".join(cells), titles, cells, header)
    elif line.kind in ("heading", "label", "code"):
        yield Passage(line.number, line.written, _marked(line.text or bare(line.written)), titles)
    else:
        written = re.sub(r"^(?:[-*+•]|\d+[.)])\s+", "", line.written)
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z*])", written):
            yield Passage(line.number, sentence, _marked(bare(sentence)), titles)


def _with_units(cells: Sequence[str], header: Sequence[str]) -> Sequence[str]:
    """From the column's heading, else from the row's label."""
    return [
        with_unit(with_unit(cell, heading), cells[0] if "(" in cells[0] else "")
        for cell, heading in zip(cells, header or [""] * len(cells), strict=True)
    ]


def _marked(text: str) -> str:
    text = _PLACEHOLDER.sub("", re.sub("[⟨⟩]", " ", text[:_LONGEST_PASSAGE]))
    text = _SPOKEN.sub(lambda match: _IN_WORDS[match[0]], text)
    text = _COUNT_IN_WORDS.sub(lambda match: str(count(match[1])), text)
    text = _UNIT_IN_KEY.sub(r": \2 \1", _BETWEEN.sub(r"\1 to ", text))
    text = _SHARED_UNIT.sub(r"\1 \2", _MULTIPLIED.sub(" × ", text))
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)-(?=[a-z])", "", text)  # 1,638 s; a 3-minute suite
    return _LENGTH.sub(_mark, text)


def _mark(match: re.Match[str]) -> str:
    """A range stands for its midpoint."""
    seconds = duration_s(match[2]) or 0.0
    if not match[1]:
        return f"⟨{seconds:.1f}⟩"
    low = duration_s(match[1], unit_s_of(match[2]))
    if low is None or low >= seconds:
        return f"{_LENGTH.sub(_mark, match[1])} - ⟨{seconds:.1f}⟩"
    return f"~⟨{(low + seconds) / 2:.1f}⟩"
