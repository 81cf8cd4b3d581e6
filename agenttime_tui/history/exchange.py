"""History as a file of JSON lines, for another machine. What comes in is checked as any outside input is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

import orjson

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import as_json
from agenttime_tui.text import clean
from agenttime_tui.timing.events import EVENT_TYPES, PLACE, Event, Place, kind_of
from agenttime_tui.timing.facts import FACT_TYPES, Fact, Origin, Process, pack_fact, unpack_fact
from agenttime_tui.timing.model import RunKind, project_name

FORMAT = 1
HEADER = as_json({"agenttime_history": FORMAT}) + b"\n"
MAX_FILE_BYTES = 1 << 30
MAX_LINE_BYTES = 16 << 20
_ROWS_A_LINE = 5000
_TIMES = ("at", "start", "end", "resets_at")  # fields


class Part(NamedTuple):
    """One line: some of a run's facts, or some of one agent's events."""

    run: str
    kind: RunKind
    facts: list[Fact]
    agent: str
    events: list[Event]


def shared_fact(fact: Fact) -> Fact:
    """Paths stay behind."""
    return fact._replace(folder="") if isinstance(fact, Origin) else fact


def shared_event(event: Event) -> Event:
    """Of a working folder, only its name is given."""
    if kind_of(event) != PLACE:
        return event
    place = Place(*event)
    return place._replace(folder=project_name(place.folder))


def lines_of(
    run: str, kind: RunKind, facts: Iterable[Fact], events: Mapping[str, list[Event]]
) -> Iterator[bytes]:
    rows = [pack_fact(shared_fact(fact)) for fact in facts if not isinstance(fact, Process)]
    for start in range(0, len(rows), _ROWS_A_LINE):
        yield as_json({"run": run, "kind": kind, "facts": rows[start : start + _ROWS_A_LINE]}) + b"\n"
    for agent, own in events.items():
        for start in range(0, len(own), _ROWS_A_LINE):
            part = list(map(shared_event, own[start : start + _ROWS_A_LINE]))
            yield as_json({"run": run, "kind": kind, "agent": agent, "events": part}) + b"\n"


def parts_in(path: str) -> Iterator[Part]:
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise Problem(f"{path}: larger than the limit of 1 GB. Export fewer runs at a time.")
    with open(path, "rb") as file:
        _check_header(path, file.readline(200).removeprefix(b"\xef\xbb\xbf"))
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 2):
            if len(line) == MAX_LINE_BYTES:
                raise Problem(f"{path}, line {number}: longer than the limit of 16 MB. Nothing was imported.")
            try:
                part = _part(orjson.loads(line)) if line.strip() else None
            except (ValueError, TypeError, KeyError, IndexError, AttributeError):
                raise Problem(f"{path}, line {number}: damaged or cut short. Nothing was imported.") from None
            if part:
                yield part


def _check_header(path: str, line: bytes) -> None:
    try:
        newer = orjson.loads(line)["agenttime_history"] > FORMAT
    except (ValueError, TypeError, KeyError):
        raise Problem(f"{path}, line 1: not a file from `agenttime history export`.") from None
    if newer:
        raise Problem(f"{path} was exported by a newer release: upgrade agenttime.")


def _part(line: dict[str, Any]) -> Part:
    agent, facts, events = line.get("agent", ""), line.get("facts", []), line.get("events", [])
    if not (_fits(str, line["run"]) and line["run"] and _fits(str, agent) and _fits(RunKind, line["kind"])):
        raise ValueError
    if events and not agent:
        raise ValueError
    for row in facts:
        _require(FACT_TYPES[row[0]], row[1:])
    for event in events:
        _require(EVENT_TYPES[kind_of(event)], event)
    part = Part(line["run"], line["kind"], list(map(unpack_fact, facts)), agent, list(map(tuple, events)))
    if any(fact != shared_fact(fact) for fact in part.facts):
        raise ValueError
    return part


def _require(row_type: Any, values: list[Any]) -> None:
    for name, value in zip(row_type._fields, row_type(*values), strict=True):
        is_time = name in _TIMES and value is not None
        if not _fits(row_type.__annotations__[name], value) or (is_time and not 1e9 < value < 2e10):
            raise ValueError


def _fits(annotation: Any, value: Any) -> bool:
    if annotation is str:
        return type(value) is str and clean(value, 1000) == value
    if annotation in (int, float):
        return type(value) in (int, annotation) and 0 <= value < 1 << 40
    if annotation in (bool, NoneType):
        return type(value) is annotation
    if get_origin(annotation) is Literal:
        return value in get_args(annotation)
    if get_origin(annotation) is tuple:
        return type(value) is list and all(_fits(get_args(annotation)[0], item) for item in value)
    return any(_fits(choice, value) for choice in get_args(annotation))
