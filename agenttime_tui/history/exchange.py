"""History as a file of JSON lines, for another machine. What comes in is checked as any outside input is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any, BinaryIO, Literal, NamedTuple, get_args, get_origin, is_typeddict

import orjson

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import FACTS, Chunk, as_json
from agenttime_tui.history.migration import FORMAT_1_REVISION
from agenttime_tui.history.notes import by_name
from agenttime_tui.text import clean
from agenttime_tui.timing.events import EVENT_TYPES, PLACE, Event, Place, kind_of
from agenttime_tui.timing.facts import FACT_TYPES, Fact, Origin, Process, pack_fact, unpack_fact
from agenttime_tui.timing.model import RunKind, project_name

FORMAT = 2
MAX_FILE_BYTES = 1 << 30
MAX_LINE_BYTES = 16 << 20
_ROWS_A_LINE = 5000
_TIMES = ("at", "start", "end", "resets_at")  # fields
_MALFORMED = (ValueError, TypeError, KeyError, IndexError, AttributeError)


class Copy(NamedTuple):
    """What a file has of one run. Facts and events go by the revision of the readers that made them."""

    id: str
    kind: RunKind
    facts: dict[int, list[Fact]]
    events: dict[int, dict[str, list[Event]]]  # and then by agent
    notes: dict[str, Any]  # by topic
    may_be_cut: bool = False  # it is the last in a file of format 1, which does not say where it ends


def shared_fact(fact: Fact) -> Fact:
    """Paths stay behind."""
    return fact._replace(folder="") if isinstance(fact, Origin) else fact


def shared_event(event: Event) -> Event:
    """Of a working folder, only its name is given."""
    if kind_of(event) != PLACE:
        return event
    place = Place(*event)
    return place._replace(folder=project_name(place.folder))[: len(event)]  # with no field added


# Writing.


def file_lines(run_lines: Iterable[bytes]) -> Iterator[bytes]:
    """The last line counts those between it and the first."""
    yield _line({"agenttime_history": FORMAT})
    count = 0
    for line in run_lines:
        count += 1
        yield line
    yield _line({"end": count})


def run_lines(run: str, kind: RunKind, chunks: Iterable[Chunk], notes: Mapping[str, Any]) -> Iterator[bytes]:
    grouped: dict[tuple[str, int], list[Any]] = {}
    for chunk in chunks:
        grouped.setdefault((chunk.agent, chunk.revision), []).extend(chunk.rows())
    for (agent, revision), rows in grouped.items():
        opening = {"run": run, "kind": kind, "revision": revision}
        for start in range(0, len(rows), _ROWS_A_LINE):
            some = rows[start : start + _ROWS_A_LINE]
            if agent == FACTS:
                facts = (
                    shared_fact(fact) for fact in map(unpack_fact, some) if not isinstance(fact, Process)
                )
                yield _line(opening | {"facts": list(map(pack_fact, facts))})
            else:
                yield _line(opening | {"agent": agent, "events": list(map(shared_event, some))})
    for topic, value in notes.items():
        yield _line({"run": run, "kind": kind, "notes": {topic: value}})


def _line(value: object) -> bytes:
    return as_json(value) + b"\n"


# Reading.


def copies_in(path: str, note_shapes: Mapping[str, Any]) -> Iterator[Copy]:
    """A fault anywhere raises a Problem, so read to the end once before using any."""
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise Problem(f"{path}: larger than the limit of 1 GB. Export fewer runs at a time.")
    if not os.path.isfile(path):
        raise Problem(f"{path}: not a file, and an import must read it twice.")
    with open(path, "rb") as file:
        has_end = _format_of(path, file.readline(200).removeprefix(b"\xef\xbb\xbf")) > 1
        copy = None
        for number, line in _run_lines_in(path, file, has_end):
            try:
                if not copy or copy.id != line["run"]:
                    yield from filter(None, [copy])
                    copy = Copy(_checked(str, line["run"]), _checked(RunKind, line["kind"]), {}, {}, {})
                _add(copy, line, note_shapes)
            except _MALFORMED:
                raise _refusal(path, number, "damaged") from None
        if copy:
            yield copy._replace(may_be_cut=not has_end)


def _refusal(path: str, number: int, cause: str) -> Problem:
    return Problem(f"{path}, line {number}: {cause}. Nothing was imported.")


def _format_of(path: str, line: bytes) -> int:
    try:
        found: int = _checked(int, orjson.loads(line)["agenttime_history"])
    except _MALFORMED:
        raise _refusal(path, 1, "not a file from `agenttime history export`, or not in UTF-8") from None
    if found > FORMAT:
        raise Problem(f"{path} was exported by a newer release: upgrade agenttime.")
    return found


def _run_lines_in(path: str, file: BinaryIO, has_end: bool) -> Iterator[tuple[int, Any]]:
    number, count, ended = 1, 0, False
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 2):
        if len(text) == MAX_LINE_BYTES:
            raise _refusal(path, number, "longer than the limit of 16 MB")
        if not text.strip():
            continue
        if ended:
            raise _refusal(path, number, "it goes on past the export's end; give each export as its own file")
        try:
            line = orjson.loads(text)
        except ValueError:
            raise _refusal(path, number, "damaged or cut short") from None
        if type(line) is not dict or "end" not in line:
            count += 1
            yield number, line
        elif line["end"] != count:
            raise _refusal(path, number, "lines before it were removed or added")
        else:
            ended = True
    if has_end and not ended:
        raise _refusal(path, number, "cut short here, before the export's end")


def _add(copy: Copy, line: dict[str, Any], note_shapes: Mapping[str, Any]) -> None:
    revision = _checked(int, line.get("revision", FORMAT_1_REVISION))
    if not copy.id or line.get("agent") == FACTS:
        raise ValueError
    for row in line.get("facts", ()):
        _require(FACT_TYPES[row[0]], row[1:])
        fact = unpack_fact(row)
        if fact != shared_fact(fact) or isinstance(fact, Process):
            raise ValueError
        copy.facts.setdefault(revision, []).append(fact)
    if events := line.get("events"):
        for event in events:
            _require(EVENT_TYPES[kind_of(event)], event)
        by_agent = copy.events.setdefault(revision, {})
        by_agent.setdefault(_checked(str, line["agent"]), []).extend(map(tuple, events))
    for topic, value in line.get("notes", {}).items():
        copy.notes[topic] = _checked(note_shapes[topic], by_name(note_shapes[topic], value))


def _require(row_type: Any, values: list[Any]) -> None:
    for name, value in zip(row_type._fields, row_type(*values), strict=True):
        _checked(row_type.__annotations__[name], value)
        if name in _TIMES and value is not None and not 1e9 < value < 2e10:
            raise ValueError


def _checked(annotation: Any, value: Any) -> Any:
    if not _fits(annotation, value):
        raise ValueError
    return value


def _fits(annotation: Any, value: Any) -> bool:
    if annotation is str:
        return type(value) is str and len(value) <= 1000 and clean(value, 1000) == value.strip(" ")
    if annotation in (int, float):
        return type(value) in (int, annotation) and 0 <= value < 1 << 40
    if annotation in (bool, NoneType):
        return type(value) is annotation
    if is_typeddict(annotation):
        fields = annotation.__annotations__
        named = type(value) is dict and value.keys() == fields.keys()
        return named and all(_fits(fields[name], value[name]) for name in fields)
    container, parts = get_origin(annotation), get_args(annotation)
    if container is Literal:
        return value in parts
    if container is dict:
        return type(value) is dict and all(_fits(str, key) and _fits(parts[1], value[key]) for key in value)
    if container is tuple and parts[-1] is Ellipsis:
        return type(value) in (list, tuple) and all(_fits(parts[0], item) for item in value)
    if container is tuple:
        return type(value) in (list, tuple) and len(value) == len(parts) and all(map(_fits, parts, value))
    return any(_fits(choice, value) for choice in parts)
