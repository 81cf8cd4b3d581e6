"""A run at one moment, frozen. Times are epoch seconds."""

from typing import Literal, NamedTuple

from agenttime_tui.timing.facts import Origin, Record
from agenttime_tui.timing.intervals import Interval, length, union
from agenttime_tui.timing.stage_titles import not_started, stage_of

NO_STAGE = "(no stage)"
NO_LABEL = "(no label)"
MAIN = "main"  # the id of a plain session's own agent
DEFAULT_GAP_S = 1200.0

RunKind = Literal["workflow", "session"]
GroupBy = Literal["stage", "label"]
RunState = Literal["running", "limited", "stalled", "waiting", "paused", "stopped", "completed", "failed"]
# What says that a run is over or paused: its record, its client's death, its session's transcript, or time.
Ending = Literal["", "record", "client", "exit", "pause", "background", "copy", "stop", "silence"]
Activity = Literal[
    "model", "tool", "retrying", "permission", "limited", "interrupted", "waiting",
    "done", "skipped", "restarted", "failed", "lost",
]  # fmt: skip
LossCause = Literal["", "limit", "credit", "login", "api", "request", "watchdog", "restart", "stop"]
GapCause = Literal["usage_limit", "idle"]

BUSY: frozenset[Activity] = frozenset({"model", "tool", "retrying", "permission"})  # their spans run on
LOST: frozenset[Activity] = frozenset({"failed", "lost"})
ENDED: frozenset[Activity] = frozenset({"done", "skipped", "restarted", *LOST})
OVER: frozenset[RunState] = frozenset({"completed", "failed", "stopped"})
RESUMED_BY_HAND: frozenset[RunState] = frozenset({"stopped", "failed", "paused"})
SERVICE_CAUSES: frozenset[LossCause] = frozenset({"limit", "credit", "login", "api"})  # a resume can mend


class Rules(NamedTuple):
    gap_s: float = DEFAULT_GAP_S
    wait_stages: frozenset[str] = frozenset()  # as stage keys


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def total(self) -> int:
        """Cache reads would dwarf the rest, so they are given apart."""
        return self.input + self.output + self.cache_write

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_write + other.cache_write,
            self.cache_read + other.cache_read,
        )


class ModelUse(NamedTuple):
    """One model's tokens, by the price that they have."""

    model: str
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    cache_write_1h: int = 0  # part of the cache writes
    web_searches: int = 0
    request_size: int = 0  # each of the requests had more input than this, cached or not
    fast: bool = False
    us_only: bool = False

    @property
    def price_class(self) -> tuple[str, int, bool, bool]:
        return self.model, self.request_size, self.fast, self.us_only

    @property
    def tokens(self) -> Tokens:
        return Tokens(self.input, self.output, self.cache_write, self.cache_read)

    def plus(self, other: "ModelUse", times: int = 1) -> "ModelUse":
        return ModelUse(
            self.model,
            self.input + times * other.input,
            self.output + times * other.output,
            self.cache_write + times * other.cache_write,
            self.cache_read + times * other.cache_read,
            self.cache_write_1h + times * other.cache_write_1h,
            self.web_searches + times * other.web_searches,
            self.request_size,
            self.fast,
            self.us_only,
        )


class Limit(NamedTuple):
    at: float
    resets_at: float | None
    usage: bool  # a usage limit, as against a plain 429


class Episode(NamedTuple):
    """Something out of the ordinary in an agent's past."""

    start: float
    end: float
    what: Literal["model", "tool", "retries", "loop"]  # a long wait, repeated requests, or failing calls
    tool: str = ""
    times: int = 0


class Agent(NamedTuple):
    """One attempt at one job."""

    id: str
    label: str
    stage: str
    job: int | str
    attempt: int
    start: float
    end: float
    work: tuple[Interval, ...]
    kept: tuple[Interval, ...]  # the work that was not done again
    work_s: float
    activity: Activity
    since: float = 0.0
    tool: str = ""
    cause: LossCause = ""  # empty when it is not lost, or the logs do not say
    replaced: bool = False  # a later attempt took over its job
    repeats: bool = False  # its job had already returned a result
    followed: bool = False  # a later agent has its name, and may or may not have had its job
    stalled: bool = False
    last_line: float = 0.0
    requests: int = 0  # since the last reply
    failing: Episode | None = None  # the loop of failed calls that it is in
    episodes: tuple[Episode, ...] = ()
    model: str = ""
    effort: str = ""
    tokens: Tokens = Tokens()
    usage: tuple[ModelUse, ...] = ()
    replies: int = 0
    steps: int = 0
    failed_steps: int = 0
    tool_s: float = 0.0
    longest_call: tuple[float, str] = (0.0, "")
    recorded: bool = False  # its transcript was gone; the times are the record's

    @property
    def name(self) -> str:
        return self.label or f"agent {self.id[:7]}"

    @property
    def lost(self) -> bool:
        return self.activity in LOST

    @property
    def in_flight(self) -> bool:
        return self.activity not in ENDED


class Clocks(NamedTuple):
    """The figures of any group of agents."""

    start: float
    end: float
    spans: tuple[Interval, ...] = ()
    work: tuple[Interval, ...] = ()
    kept: tuple[Interval, ...] = ()
    wall_s: float = 0.0
    working_s: float = 0.0
    redone_s: float = 0.0  # working time in which only work that was later done again went on
    agent_s: float = 0.0
    agents: int = 0
    lost: int = 0
    lost_for_good: int = 0
    skipped: int = 0
    replaced: int = 0
    abandoned: int = 0  # lost to the service or a stop, and not done again
    in_flight: int = 0
    steps: int = 0
    longest_call_s: float = 0.0
    tokens: Tokens = Tokens()
    recorded: int = 0  # agents whose times are the record's, which makes working time unknown
    usage: tuple[ModelUse, ...] = ()


class Stage(NamedTuple):
    name: str
    clocks: Clocks
    rounds: tuple[Clocks, ...]
    agents: tuple[Agent, ...]  # by start
    round_of: tuple[int, ...]  # each agent's round, from 0
    waits: bool


class Gap(NamedTuple):
    start: float
    end: float
    cause: GapCause
    tool: str = ""  # of the one call that it lies in
    open: bool = False
    limit_s: float = 0.0  # the part that was lost to a limit


class Run(NamedTuple):
    id: str
    kind: RunKind
    name: str
    project: str  # the working folder
    state: RunState
    now: float
    clocks: Clocks
    stages: tuple[Stage, ...]  # those that have started, by first start; none if it ended before any agent
    titles: tuple[str, ...]  # of the stages that its script lists
    flight: tuple[Agent, ...]
    lost: tuple[Agent, ...]
    episodes: tuple[tuple[Agent, Episode], ...]
    gaps: tuple[Gap, ...]
    limit_s: float
    limits: tuple[Limit, ...]
    limit: Limit | None  # the one after which work has not gone on
    permissions: tuple[Interval, ...]  # the waits for one that are known
    client: Literal["alive", "gone", "unknown"]
    record: Record | None  # the latest, even one of an earlier launch
    ended_by: Ending
    last_line: float
    usual_reply_s: float
    model: str
    effort: str
    origins: tuple[Origin, ...]
    gap_s: float
    incomplete: bool = False  # part of it was lost from the history
    headless: bool = False  # these two are of the client that runs its latest agents
    client_version: str = ""

    @property
    def live(self) -> bool:
        return self.state not in OVER

    @property
    def start(self) -> float:
        return self.clocks.start

    @property
    def end(self) -> float:
        return self.now if self.live else self.clocks.end

    @property
    def elapsed_s(self) -> float:
        return self.end - self.start

    @property
    def waiting_s(self) -> float:
        """The rest of its elapsed time, after work and limits: stops, prompts, outages and the like."""
        return max(0.0, round(self.elapsed_s - self.clocks.working_s - self.limit_s, 3))

    @property
    def own_work_s(self) -> float:
        """Its working time as forecasts and estimates count it: no wait stages, and nothing twice."""
        return length(union(part for stage in self.stages if not stage.waits for part in stage.clocks.kept))

    @property
    def resumes_at(self) -> float:
        """The reset that it waits for, or 0."""
        return (self.limit.resets_at or 0.0) if self.limit and self.state == "limited" else 0.0

    @property
    def has_work_left(self) -> bool:
        """Whether a resume would have anything to do."""
        return self.kind == "workflow" and (self.state != "completed" or self.clocks.lost_for_good > 0)

    @property
    def to_come(self) -> tuple[str, ...]:
        return not_started(self.titles, [stage.agents[0].stage for stage in self.stages])

    @property
    def wait_titles(self) -> set[str]:
        """Of its wait stages, however it is grouped."""
        return {stage.agents[0].stage for stage in self.stages if stage.waits}

    @property
    def agents(self) -> list[Agent]:
        return [agent for stage in self.stages for agent in stage.agents]


def stage_name(title: str, label: str = "") -> str:
    """Of an agent with this title and label."""
    return stage_of(title) or label_prefix(label) or NO_STAGE


def label_prefix(label: str) -> str:
    return label.partition(":")[0].strip()


def project_name(folder: str) -> str:
    """The last part of a working folder, whichever system wrote it."""
    return folder.replace("\\", "/").rstrip("/").rpartition("/")[2].strip()
