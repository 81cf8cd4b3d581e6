"""A plain session in brief: its three clocks and its tasks, small enough to load by the thousand."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agenttime_tui.timing.facts import Harness
from agenttime_tui.timing.model import Tokens

TASK_TYPES = ("answer", "read", "run", "edit", "delegate")
LONG_CALL_S = 60.0  # a longer call is a fixed cost
HUMAN_CAP_S = 3600.0


class Spent(NamedTuple):
    """What a stretch of a session took. Model, tool and human time add up to its length."""

    model_s: float = 0.0
    tool_s: float = 0.0
    human_s: float = 0.0
    capped_s: float = 0.0  # human time, with each wait cut to an hour
    limit_s: float = 0.0  # the part of human time in which a limit held
    steps: int = 0
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    reasoning: int = 0  # part of the output; only Codex gives it

    @property
    def machine_s(self) -> float:
        return self.model_s + self.tool_s

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cache_write, self.cache_read)


class Task(NamedTuple):
    """From a person's turn to the agent's last word before the next."""

    session: str
    number: int
    start: float
    end: float
    type: str
    model: str
    effort: str
    model_s: float
    tool_s: float
    fixed_s: float  # the part of tool time spent in long calls
    steps: int
    tokens: int
    compactions: int
    open: bool  # the log ends in the middle of it
    gap_s: float | None  # until the person's next turn
    loops: Sequence[int]  # for each retry, the calls from the failed one to the next of that tool
    long_calls: Sequence[tuple[str, float]]
    permissions: Sequence[float]
    throttles: Sequence[float]  # the delay after each 429

    @property
    def id(self) -> str:
        return f"{self.session}:{self.number}"

    @property
    def machine_s(self) -> float:
        return self.model_s + self.tool_s

    @property
    def step_s(self) -> float:
        return (self.model_s + self.tool_s - self.fixed_s - sum(self.throttles)) / self.steps


class Counts(NamedTuple):
    human_turns: int
    commands: int
    subagents: int
    model_calls: int
    failed_steps: int
    interrupts: int
    compactions: int
    api_errors: int
    api_retries: int
    limits: int


class Quota(NamedTuple):
    """The latest that a session's logs say of usage limits."""

    at: float
    percent: int  # used; 100 where the limit was hit
    resets_at: float | None


class Measures(NamedTuple):
    """What the hook and telemetry add to the logs. Calls and requests go by their keys."""

    ran: dict[str, tuple[float, bool]]  # how long a call really ran, and whether it failed
    waits: dict[str, tuple[float, float]]  # for a permission; a start of 0 stands for the call's
    retries: dict[str, int]
    compactions: dict[str, float]

    @classmethod
    def none(cls) -> "Measures":
        return cls({}, {}, {}, {})


class Session(NamedTuple):
    id: str
    harness: Harness
    parent: str  # the Codex session that spawned it
    project: str
    model: str
    effort: str
    start: float
    end: float
    permission_s: float  # the waits that are known
    copy_of: Sequence[str]  # sessions that hold some of its lines, and count them in history
    copied: tuple[float, float] | None  # when those lines were written
    spent: Spent
    repeated: Spent  # what those lines add to `spent`
    counts: Counts
    quota: Quota | None
    tasks: list[Task]


def unpack_session(row: list[Any]) -> Session:
    *head, spent, repeated, counts, quota, tasks = row
    parts = Spent._make(spent), Spent._make(repeated), Counts._make(counts), quota and Quota._make(quota)
    return Session._make((*head, *parts, list(map(Task._make, tasks))))


def total_of(sessions: Iterable[Session]) -> Spent:
    """A fork's copied lines count once. A Codex subagent's time lies within its parent's."""
    added, taken = [Spent()], [Spent()]
    for session in sessions:
        added.append(Spent(0, 0, 0, 0, 0, *session.spent[5:]) if session.parent else session.spent)
        if session.copied:
            taken.append(session.repeated)
    columns = zip(zip(*added, strict=True), zip(*taken, strict=True), strict=True)
    return Spent._make(round(sum(more) - sum(less), 3) for more, less in columns)


def tasks_of(sessions: Sequence[Session]) -> list[Task]:
    """The latest last. Of a task that a fork repeats, the fullest copy counts."""
    related = {name for session in sessions if session.copied for name in (session.id, *session.copy_of)}
    tasks = [task for session in sessions if session.id not in related for task in session.tasks]
    copies = [task for session in sessions if session.id in related for task in session.tasks]
    tasks += {task.start: task for task in sorted(copies, key=lambda task: (task.steps, task.end))}.values()
    return sorted(tasks, key=lambda task: task.start)
