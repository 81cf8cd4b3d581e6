"""A plain session in brief: its three clocks and its tasks, small enough to load by the thousand."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, get_args

from agenttime_tui.timing.facts import Harness
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import ModelUse, Tokens

TaskType = Literal["answer", "read", "run", "edit", "delegate"]
TASK_TYPES: tuple[TaskType, ...] = get_args(TaskType)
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

    def without_time(self) -> "Spent":
        return self._replace(model_s=0.0, tool_s=0.0, human_s=0.0, capped_s=0.0, limit_s=0.0)


class Task(NamedTuple):
    """From a person's turn to the agent's last word before the next."""

    session: str
    number: int
    start: float
    end: float
    type: TaskType
    model: str
    effort: str
    model_s: float
    tool_s: float
    fixed_s: float  # the part of tool time spent in long calls
    steps: int
    tokens: int
    gap_s: float | None = None  # until the person's next turn
    compactions: int = 0
    open: bool = False  # the log ends in the middle of it
    loops: Sequence[int] = ()  # for each retry, the calls from the failed one to the next of that tool
    long_calls: Sequence[tuple[str, float]] = ()
    permissions: Sequence[float] = ()
    throttles: Sequence[float] = ()  # the delay after each 429

    @property
    def id(self) -> str:
        return f"{self.session}:{self.number}"

    @property
    def machine_s(self) -> float:
        return self.model_s + self.tool_s

    @property
    def step_s(self) -> float:
        return max(0.0, self.model_s + self.tool_s - self.fixed_s - sum(self.throttles)) / self.steps


class Counts(NamedTuple):
    human_turns: int = 0
    commands: int = 0
    subagents: int = 0
    model_calls: int = 0
    failed_steps: int = 0
    interrupts: int = 0
    compactions: int = 0
    api_errors: int = 0
    api_retries: int = 0
    limits: int = 0


class Quota(NamedTuple):
    """A reading of one usage window."""

    at: float
    percent: float  # used; 100 where the limit was hit
    resets_at: float | None
    window_s: int  # its length, or 0 where the log does not say, as at a hit


class Measures(NamedTuple):
    """What the hook and telemetry add to the logs. Calls and requests go by their keys."""

    ran: dict[str, tuple[float, bool]]  # how long a call really ran, and whether it failed
    waits: dict[str, tuple[float, float]]  # for a permission; a start of 0 stands for the call's
    retries: dict[str, int]
    compactions: dict[str, float]


class Copied(NamedTuple):
    """The lines that a fork shares with other sessions, which count them in history."""

    holders: Sequence[str]
    spans: dict[str, Interval]  # when they were written, by agent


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
    spent: Spent
    copied: Copied | None
    repeated: Spent  # what those lines add to `spent`
    usage: tuple[ModelUse, ...]  # without those lines, so that it can be summed over sessions
    counts: Counts
    quotas: tuple[Quota, ...]  # the latest reading of each window, and a hit that no reply has followed
    tasks: list[Task]


def pack_session(session: Session) -> dict[str, Any]:
    """By field name."""
    return session._asdict() | {
        "spent": _packed(session.spent),
        "copied": session.copied and session.copied._asdict(),
        "repeated": _packed(session.repeated),
        "usage": [_packed(use) for use in session.usage],
        "counts": _packed(session.counts),
        "quotas": [quota._asdict() for quota in session.quotas],
        "tasks": [_packed(task) for task in session.tasks],
    }


def _packed(record: Spent | ModelUse | Counts | Task) -> dict[str, Any]:
    """Without the fields that have their default, which saves time in loading."""
    defaults = record._field_defaults
    fields = record._asdict().items()
    return {name: value for name, value in fields if name not in defaults or value != defaults[name]}


def unpack_session(packed: dict[str, Any]) -> Session:
    parts: dict[str, Any] = {
        "spent": Spent(**packed["spent"]),
        "copied": packed["copied"] and Copied(**packed["copied"]),
        "repeated": Spent(**packed["repeated"]),
        "usage": tuple([ModelUse(**use) for use in packed["usage"]]),
        "counts": Counts(**packed["counts"]),
        "quotas": tuple([Quota(**quota) for quota in packed["quotas"]]),
        "tasks": [Task(**task) for task in packed["tasks"]],
    }
    return Session(**packed | parts)


def total_of(sessions: Iterable[Session]) -> Spent:
    """A fork's copied lines count once. A Codex subagent's time lies within its parent's."""
    added, taken = [Spent()], [Spent()]
    for session in sessions:
        added.append(session.spent.without_time() if session.parent else session.spent)
        if session.copied:
            taken.append(session.repeated)
    columns = zip(zip(*added, strict=True), zip(*taken, strict=True), strict=True)
    return Spent._make(round(sum(more) - sum(less), 3) for more, less in columns)


def tasks_of(sessions: Sequence[Session]) -> list[Task]:
    """The latest last. Of a task that a fork repeats, the fullest copy counts, or else the original."""
    related: set[str] = set()
    for session in sessions:
        if session.copied:
            related.update([session.id, *session.copied.holders])
    tasks = [task for session in sessions if session.id not in related for task in session.tasks]
    forks_first = sorted((own for own in sessions if own.id in related), key=lambda own: not own.copied)
    copies = [task for session in forks_first for task in session.tasks]
    tasks += {task.start: task for task in sorted(copies, key=lambda task: (task.steps, task.end))}.values()
    return sorted(tasks, key=lambda task: task.start)


def tightest_quota(quotas: Iterable[Quota], now: float) -> Quota | None:
    """Of the latest reading of each window, the fullest that has not reset since."""
    readings = sorted(quotas, key=lambda quota: quota.at)
    latest = {quota.window_s: quota for quota in readings}
    if readings and readings[-1].window_s:
        latest.pop(0, None)  # a later reading came with a reply, so that hit is over
    in_force = [quota for quota in latest.values() if (quota.resets_at or now) >= now]
    return max(in_force, key=lambda quota: (quota.percent, quota.at), default=None)


def usage_of(sessions: Iterable[Session]) -> list[ModelUse]:
    return [use for session in sessions for use in session.usage]
