"""What is known of a run apart from its transcripts. Like events, facts can be learnt twice."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

JournalWord = Literal["started", "result", "failed"]
RecordStatus = Literal["completed", "failed", "stopped"]
BreakCause = Literal["launch", "exit", "pause", "background", "stop", "copy"]
Harness = Literal["claude", "codex"]


class Entry(NamedTuple):
    """A journal line. It has no time, so its place in its journal orders it."""

    journal: int
    offset: int
    what: JournalWord
    job: int  # the same for every attempt at one piece of work
    agent: str
    stage: str


class Naming(NamedTuple):
    """An agent's label and stage, either of which may be empty."""

    agent: str
    label: str
    stage: str


class Outline(NamedTuple):
    """What a script says of itself: its name and the titles of its stages."""

    name: str
    stages: tuple[str, ...]


class Record(NamedTuple):
    """The client's own account of one launch."""

    at: float
    status: RecordStatus
    name: str
    stages: tuple[str, ...]
    duration_s: float
    agents: int
    tokens: int


class Recorded(NamedTuple):
    """One agent in a record. A cached agent has no times."""

    at: float
    agent: str
    label: str
    stage: str
    done: bool
    start: float | None
    end: float | None
    model: str
    by_user: Literal["", "skipped", "restarted"] = ""  # the latter is said of the attempt before this one


class Client(NamedTuple):
    """A change in the client's process, as it was seen."""

    at: float
    state: Literal["permission", "busy", "gone"]
    pid: int


class Process(NamedTuple):
    """A client that was seen at work on the run. One that exits leaves no file to say so."""

    pid: int
    born: str  # its start as the system gives it; a pid alone gets used again
    domain: str  # where its pid means something
    started_at: float


class Break(NamedTuple):
    """A moment at which, by its session's transcript, a launch began or ended, or the session did."""

    at: float
    cause: BreakCause


class Damage(NamedTuple):
    """Part of the run was lost from the history. It is withdrawn once the run is whole again."""

    last_line: float  # of the run when it was whole, or 0


class Origin(NamedTuple):
    """A session that holds logs of the run."""

    harness: Harness
    session: str
    folder: str
    parent: str = ""  # the session that spawned this one


Fact = Entry | Naming | Outline | Record | Recorded | Client | Process | Break | Damage | Origin

# By the name under which each is stored, which never changes.
FACT_TYPES: dict[str, Any] = {
    "Entry": Entry,
    "Naming": Naming,
    "Plan": Outline,
    "Record": Record,
    "Recorded": Recorded,
    "Client": Client,
    "Process": Process,
    "Break": Break,
    "Damage": Damage,
    "Origin": Origin,
}
_STORED_NAMES = {kind: name for name, kind in FACT_TYPES.items()}


def pack_fact(fact: Fact) -> list[Any]:
    return [_STORED_NAMES[type(fact)], *fact]


def unpack_fact(row: Sequence[Any]) -> Fact:
    fact: Fact = FACT_TYPES[row[0]](*[tuple(value) if type(value) is list else value for value in row[1:]])
    return fact
