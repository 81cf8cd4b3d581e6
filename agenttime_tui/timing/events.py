"""What one transcript line says, free of its text.

An event is a plain tuple, `(time, kind, ...)`, because a gigabyte of logs makes half a million of
them. The decoders' and the fold's inner loops use them so; all other code names their fields, as in
`Reply(*event).output`. Equal tuples are the same event, so reading a line twice changes nothing.
The store keeps events as they are: never renumber a kind, and add only fields with a default.
"""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, Final, Literal, NamedTuple

Event = tuple[Any, ...]

time_of = itemgetter(0)
kind_of = itemgetter(1)
key_in = itemgetter(2)  # of the kinds that have a key

# Signs of life. They count for the clocks and leave the agent's activity as it is.
TICK: Final = 0
MODEL: Final = 1
PLACE: Final = 2
COMPACTION: Final = 3
QUOTA: Final = 4
INNER_REPLY: Final = 5  # of a subagent that is logged inside this transcript
ADVICE: Final = 6

# Activity.
FIRST_ACTIVITY: Final = 10
REPLY: Final = 10
CALL: Final = 11
RESULT: Final = 12
REQUEST: Final = 13  # two with no reply between them are a retry
PROMPT: Final = 14
RETRY: Final = 15

# Halts. The silence that follows one is not work.
FIRST_HALT: Final = 20
LIMIT: Final = 20
INTERRUPT: Final = 21
TURN_END: Final = 22  # sessions only, as the journal ends a workflow's agents
ERROR: Final = 23

Author = Literal[0, 1, 2]
HUMAN: Final = 0
COMMAND: Final = 1  # a slash command
HARNESS: Final = 2  # a task handed to an agent, or a notification

Outcome = Literal[0, 1, 2, 3, 4]
OK: Final = 0
FAILED: Final = 1
CUT_OFF: Final = 2  # the client died in the call, and a resume wrote this result
REFUSED: Final = 3  # by a person, at a permission prompt
STOPPED: Final = 4  # by a person, while it ran


class Mark(NamedTuple):
    """Any kind with no fields of its own."""

    at: float
    kind: int


class ModelChange(NamedTuple):
    at: float
    kind: int
    model: str
    effort: str


class Place(NamedTuple):
    at: float
    kind: int
    folder: str
    version: str  # of the client
    headless: bool = False  # it was started with -p, or by a program


class QuotaUse(NamedTuple):
    """A reading of one usage window."""

    at: float
    kind: int
    percent: float
    resets_at: float | None
    window_s: int = 0  # its length, where that is known


class Reply(NamedTuple):
    """A message takes several lines, and the usage in its last one counts."""

    at: float
    kind: int
    key: int
    input: int
    output: int
    cache_write: int
    cache_read: int
    reasoning: int = 0  # part of the output; only Codex gives it
    cache_write_1h: int = 0  # part of the cache writes
    message: int = 0  # in a session: as `key`, but the same in a copy under a new request id
    fast: bool = False
    web_searches: int = 0
    us_only: bool = False  # it had to be served in the United States
    model: str = ""  # only of an inner reply, which no `ModelChange` comes before


class Advice(NamedTuple):
    """What another model used within a message."""

    at: float
    kind: int
    key: int
    model: str
    input: int
    output: int
    cache_write: int
    cache_read: int


class CallStart(NamedTuple):
    at: float
    kind: int
    key: int
    tool: str
    polls: int = 0  # the key of the call that began the command for which this one only waits


class CallEnd(NamedTuple):
    at: float
    kind: int
    key: int
    outcome: Outcome
    allowed: bool = False  # by a person, at a permission prompt
    ran_s: float | None = None  # without any wait before it, where the client says so and it may matter


class Prompt(NamedTuple):
    at: float
    kind: int
    key: int
    author: Author


class Retry(NamedTuple):
    at: float
    kind: int
    status: int  # of HTTP, or 0
    wait_s: float  # until the next attempt


class LimitHit(NamedTuple):
    at: float
    kind: int
    resets_at: float | None
    usage: bool  # a usage limit, as against a plain 429


class ApiError(NamedTuple):
    """The client gave up on a request."""

    at: float
    kind: int
    status: int  # of HTTP, or 0
    account: Literal["", "credit", "login"] = ""  # what the account lacks, if that was the cause


EVENT_TYPES: dict[int, type[Any]] = {
    TICK: Mark,
    MODEL: ModelChange,
    PLACE: Place,
    COMPACTION: Mark,
    QUOTA: QuotaUse,
    INNER_REPLY: Reply,
    ADVICE: Advice,
    REPLY: Reply,
    CALL: CallStart,
    RESULT: CallEnd,
    REQUEST: Mark,
    PROMPT: Prompt,
    RETRY: Retry,
    LIMIT: LimitHit,
    INTERRUPT: Mark,
    TURN_END: Mark,
    ERROR: ApiError,
}


def of_kind(events: Iterable[Event], kind: int) -> list[Event]:
    return [event for event in events if event[1] == kind]


def in_order(events: Iterable[Event]) -> list[Event]:
    """Each event once, by time; events of one moment keep the order of their lines."""
    return sorted(dict.fromkeys(events), key=time_of)
