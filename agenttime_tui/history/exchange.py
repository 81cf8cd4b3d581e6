"""History as a file of JSON lines, for another machine. What comes in is checked as any outside input is."""

import os
from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any, NamedTuple

import orjson

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import as_json
from agenttime_tui.text import clean
from agenttime_tui.timing import events as kinds
from agenttime_tui.timing.events import Event
from agenttime_tui.timing.facts import Fact, Origin, pack_fact, unpack_fact
from agenttime_tui.timing.model import project_name

FORMAT = 1
HEADER = as_json({"agenttime_history": FORMAT}) + b"\n"
MAX_FILE_BYTES = 1 << 30
MAX_LINE_BYTES = 16 << 20
_ROWS_A_LINE = 5000

# What follows an event's time and kind, or a fact's name. t: time, n: number, i: whole number, b: yes or no,
# s: text, S: list of texts. A capital T may be null.
_SHAPES: dict[int | str, tuple[str, ...]] = {
    kinds.TICK: ("",),
    kinds.MODEL: ("ss",),
    kinds.PLACE: ("ss",),
    kinds.COMPACTION: ("",),
    kinds.QUOTA: ("iT",),
    kinds.INNER_REPLY: ("iiiii",),
    kinds.REPLY: ("iiiii", "iiiiii"),
    kinds.CALL: ("is",),
    kinds.RESULT: ("ii",),
    kinds.REQUEST: ("",),
    kinds.PROMPT: ("ii",),
    kinds.RETRY: ("in",),
    kinds.ERROR: ("i",),
    kinds.LIMIT: ("Tb",),
    kinds.INTERRUPT: ("",),
    kinds.TURN_END: ("",),
    "Entry": ("iisiss",),
    "Naming": ("sss",),
    "Plan": ("sS",),
    "Record": ("tssSnii",),
    "Recorded": ("tsssbTTs",),
    "Client": ("tsi",),
    "Origin": ("ssss",),
}
_WORDS = {"Entry": (3, ("started", "result", "failed")), "Record": (2, ("completed", "failed", "stopped"))}


class Part(NamedTuple):
    """One line: some of a run's facts, or some of one agent's events."""

    run: str
    kind: str
    facts: list[Fact]
    agent: str
    events: list[Event]


def shared_fact(fact: Fact) -> Fact:
    """Paths stay behind."""
    return fact._replace(folder="") if isinstance(fact, Origin) else fact


def shared_event(event: Event) -> Event:
    """Of a working folder, only its name is given."""
    return (*event[:2], project_name(event[2]), event[3]) if event[1] == kinds.PLACE else event


def lines_of(
    run: str, kind: str, facts: Iterable[Fact], events: Mapping[str, list[Event]]
) -> Iterator[bytes]:
    rows = [pack_fact(shared_fact(fact)) for fact in facts]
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
    _require([line["run"], agent], ("ss",))
    if not line["run"] or line["kind"] not in ("workflow", "session") or (events and not agent):
        raise ValueError
    for row in facts:
        _require(row[1:], _SHAPES[str(row[0])])
        place, words = _WORDS.get(row[0], (0, (row[0],)))
        if row[place] not in words or (row[0] == "Origin" and row[3]):
            raise ValueError
    for event in events:
        _require(event[:2], ("ti",))
        _require(event[2:], _SHAPES[event[1]])
    return Part(line["run"], line["kind"], list(map(unpack_fact, facts)), agent, list(map(tuple, events)))


def _require(values: list[Any], shapes: tuple[str, ...]) -> None:
    if not any(len(shape) == len(values) and all(map(_fits, shape, values)) for shape in shapes):
        raise ValueError


def _fits(form: str, value: Any) -> bool:
    if form == "s":
        return type(value) is str and clean(value, 1000) == value
    if form == "S":
        return type(value) is list and all(_fits("s", item) for item in value)
    if form in "tT":
        return (form == "T" and type(value) is NoneType) or (
            type(value) in (int, float) and 1e9 < value < 2e10
        )
    types = {"b": (bool,), "i": (int,), "n": (int, float)}[form]
    return type(value) in types and 0 <= value < 1 << 40
