"""Reads an agent's estimate, in prose, Markdown or JSON, as passages with their durations marked."""

import json
import re
import sys
from collections.abc import Iterator

from agenttime_tui.project.amounts import DURATION, NUMBER, UNIT, duration_s
from agenttime_tui.project.files import fault, json_cause, read_lines
from agenttime_tui.project.spelling import plain, words

MAX_SIGNS = 100_000
_LONGEST_PASSAGE = 600
_LENGTH = re.compile(rf"(?<![\w:.,])(?:({NUMBER})(?:[-–]| to ))?({DURATION})")
_IN_WORDS = {"half an hour": "30 min", "an hour and a half": "90 min", "an hour": "1 h", "a minute": "1 min"}
_SPOKEN = re.compile(rf"(?<!over )\b(?:{'|'.join(_IN_WORDS)})\b")
_TIMES = re.compile(r"(?<=[\w)]) (?:x|\*|times|at|@) (?=[~(]?\d)|(?<=[\ds])[x*](?=\d)|[·✕]")
_OWN_LINE = re.compile(r"\s*(?:[-*+•|#>]|\d+[.)] |[^.:]{1,30}:)")
_COLUMNS = re.compile(r"[|\t]|[^.!?\s]  ")
_KEY_UNITS = ("s", "seconds", "min", "minutes", "h", "hours")


def read_answer(path: str) -> list[tuple[int, str, str]]:
    """Each passage's line (0 in JSON), its text, and that in lower case with durations as ⟨seconds⟩."""
    if path == "-":
        path, text = "standard input", sys.stdin.buffer.read(4 * MAX_SIGNS + 1).decode("utf-8-sig", "replace")
    else:
        text = "\n".join(read_lines(path))
    if len(text) > MAX_SIGNS:
        raise fault(path, None, f"longer than the limit of {MAX_SIGNS:,} characters; give the estimate alone")
    if not text.strip():
        raise fault(path, None, "empty")
    passages = _json_passages(path, text) or _passages(text.splitlines())
    return [(line, passage, _marked(passage[:_LONGEST_PASSAGE])) for line, passage in passages]


def _json_passages(path: str, text: str) -> list[tuple[int, str]]:
    """Empty for prose."""
    text = re.sub(r"\A\s*```\w*|```\s*\Z", "", text)
    if not re.match(r"\s*(//.*\n\s*)*{", text):
        return []
    try:
        value = json.loads(text)
        while [type(item) for item in value.values()] == [dict]:
            (value,) = value.values()
        return [(0, _flat({key: item})) for key, item in value.items()]
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"not valid JSON: {json_cause(error)}") from None
    except (ValueError, RecursionError):
        raise fault(path, None, "nested too deeply, or holds a number that is too long") from None


def _flat(value: object, unit: str = "") -> str:
    """`{"machine_p50_min": 27}` reads as `machine p50: 27 min`."""
    if isinstance(value, dict):
        parts = []
        for key, item in value.items():
            name = words(key)
            own = name.pop() if name and name[-1] in _KEY_UNITS else unit
            parts.append(f"{' '.join(name)}: {_flat(item, own)}")
        return ", ".join(parts)
    if isinstance(value, list):
        return "; ".join(_flat(item, unit) for item in value)
    return (
        "unknown" if value is None else f"{value} {unit if re.fullmatch(NUMBER, str(value)) else ''}".strip()
    )


def _passages(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Sentences, rows and list items. A wrapped line joins the one before, and a heading what follows."""
    blocks: list[tuple[int, list[str]]] = []
    heading = wrapped = False
    for number, line in enumerate(lines, 1):
        line = re.sub(r"\*\*|__|`|\\|<[^<>]{1,40}>", "", line).strip()
        row = bool(_COLUMNS.search(line))
        if line and (heading or (wrapped and not row and not _OWN_LINE.match(line))):
            blocks[-1][1].append(line)
        elif line:
            blocks.append((number, [line]))
        heading = line.startswith("#") or line.endswith(":") if line else heading
        heading &= number == len(lines) or not re.match(r"\s*(#|[^.:]{1,30}:)", lines[number])
        wrapped = len(line) > 40 and not row
    for number, parts in blocks:
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])", " ".join(parts)):
            yield number, sentence


def _marked(passage: str) -> str:
    def mark(match: re.Match[str]) -> str:
        seconds, unit = duration_s(match[2]) or 0.0, re.search(UNIT, match[2])
        low = duration_s(f"{match[1]} {unit[0]}") if match[1] and unit else None
        return f"~⟨{(low + seconds) / 2:.1f}⟩" if low else f"⟨{seconds:.1f}⟩"

    text = plain(re.sub(r"[⟨⟩_]", " ", passage))
    text = _SPOKEN.sub(lambda match: _IN_WORDS[match[0]], _TIMES.sub(" × ", text))
    return _LENGTH.sub(mark, re.sub(r"(?<=\d)-(?=[a-z])", " ", text))
