"""A run at one moment, frozen. Times are epoch seconds."""

from typing import NamedTuple

from agenttime_tui.timing.facts import Origin, Record
from agenttime_tui.timing.intervals import Interval

NO_STAGE = "(no stage)"
NO_LABEL = "(no label)"
MAIN = "main"  # the id of a plain session's own agent
DEFAULT_GAP_S = 1200.0

WORKING = frozenset({"model", "tool", "retrying", "permission"})  # activities whose clocks run on
LOST = frozenset({"failed", "lost"})
OVER = frozenset({"completed", "failed", "stopped"})


def stage_key(title: str) -> str:
    """Titles match whatever their case and spacing."""
    return "".join(title.casefold().replace("_", " ").replace("-", " ").split())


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
        return Tokens(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])


class Limit(NamedTuple):
    at: float
    resets_at: float | None
    usage: bool  # a usage limit, as against a plain 429


class Episode(NamedTuple):
    """Something out of the ordinary in an agent's past."""

    start: float
    end: float
    what: str  # model or tool (a long wait), retries (of a request), loop (of failed calls)
    tool: str = ""
    times: int = 0


class Agent(NamedTuple):
    id: str
    label: str
    stage: str
    job: int | str
    attempt: int
    start: float
    end: float
    work: tuple[Interval, ...]
    work_s: float
    # model, tool, retrying, permission, limited, interrupted, waiting (for you), done, failed or lost
    activity: str
    since: float = 0.0
    tool: str = ""
    cause: str = ""  # of its loss: limit, api, request, watchdog, stop, or empty when unknown
    replaced: bool = False  # a later attempt took over its job
    stalled: bool = False
    last_line: float = 0.0
    requests: int = 0  # since the last reply
    failing: Episode | None = None  # the loop of failed calls that it is in
    episodes: tuple[Episode, ...] = ()
    model: str = ""
    effort: str = ""
    tokens: Tokens = Tokens()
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
        return self.activity != "done" and self.activity not in LOST


class Clocks(NamedTuple):
    """The figures of any group of agents."""

    start: float
    end: float
    wall_s: float
    working_s: float
    agent_s: float
    redone_s: float  # working time in which only attempts that were later replaced worked
    work: tuple[Interval, ...]
    agents: int
    lost: int
    replaced: int
    abandoned: int  # lost to a limit, the API or a stop, and not done again
    in_flight: int
    steps: int
    longest_call_s: float
    tokens: Tokens
    recorded: int  # agents whose times are the record's, which makes working time unknown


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
    cause: str  # usage_limit or idle
    tool: str = ""  # of the one call that it lies in
    open: bool = False


class Run(NamedTuple):
    id: str
    kind: str  # workflow or session
    name: str
    project: str  # the working folder
    state: str  # running, limited, stalled, waiting (for you), stopped, completed or failed
    now: float
    clocks: Clocks
    stages: tuple[Stage, ...]  # those that have started, by first start
    titles: tuple[str, ...]  # of the stages that its script lists
    flight: tuple[Agent, ...]
    lost: tuple[Agent, ...]
    episodes: tuple[tuple[Agent, Episode], ...]
    queued: int
    gaps: tuple[Gap, ...]
    limit_s: float
    limits: tuple[Limit, ...]
    limit: Limit | None  # the one after which work has not gone on
    permissions: tuple[Interval, ...]  # waits for a permission that a watch saw
    client: str  # alive, gone or unknown
    record: Record | None  # the latest, even one of an earlier launch
    ended_by: str  # record, client or silence; empty while live
    last_line: float
    usual_reply_s: float
    model: str
    effort: str
    origins: tuple[Origin, ...]
    gap_s: float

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
    def to_come(self) -> tuple[str, ...]:
        started = {stage_key(agent_stage.agents[0].stage) for agent_stage in self.stages}
        return tuple(title for title in self.titles if stage_key(title) not in started)

    @property
    def wait_titles(self) -> set[str]:
        """Of its wait stages, however it is grouped."""
        return {stage.agents[0].stage for stage in self.stages if stage.waits}

    @property
    def agents(self) -> list[Agent]:
        return [agent for stage in self.stages for agent in stage.agents]


def project_name(folder: str) -> str:
    """The last part of a working folder, whichever system wrote it."""
    return folder.replace("\\", "/").rstrip("/").rpartition("/")[2]
