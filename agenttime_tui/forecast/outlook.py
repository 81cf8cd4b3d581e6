"""What the script and history say about a run: the types that the views show."""

from typing import Literal, NamedTuple

from agenttime_tui.timing.items import Item
from agenttime_tui.timing.plan import Trouble
from agenttime_tui.timing.readings import ReadingSource

THIS_RUN = "this run"
AtLimit = Literal["waits", "headless", "old_client"]  # the last two fail


class StageOutlook(NamedTuple):
    """One stage, started or still to come, against what a stage of its size should take."""

    name: str
    spent_s: float  # the working time that is compared: redone work is left out
    p50_s: float | None
    p90_s: float | None
    past: tuple[tuple[str, float], ...]  # the runs that these rest on, each with its time as it was
    chance: float | None  # that a stage still to come will run; None if started or unknown
    outlier: bool  # past its p90
    far_out: bool  # so far past it as to ring the bell
    usual_steps: float | None  # an agent's, in those runs
    usual_step_s: float | None
    rounds: int = 1  # that p50 and p90 are for: those it has had, or the usual number if it is to come
    usual_rounds: float | None = None
    scaled: str = ""  # how p50 and p90 were fitted to this stage's size, if they were
    agent_s: float | None = None  # what its agents' like took, here or before
    agent_sd: float = 0.0  # of the log of that


class StageProgress(NamedTuple):
    """Counts of `agent()` calls, not of attempts."""

    name: str
    done: int
    running: int
    queued: int | None  # None where the script cannot be followed
    total: int | None  # and where the look ahead fails
    exact: bool  # no result still to come can change the total
    at_least: int


class Progress(NamedTuple):
    run: StageProgress  # all stages together
    stages: tuple[StageProgress, ...]  # with those that have not started
    trouble: Trouble  # why there is no plan, if one was tried
    items: int | None = None  # how many the run has in all, where it has any and the script says

    def of(self, stage: str) -> StageProgress | None:
        return next((own for own in self.stages if own.name == stage), None)


class CostLeft(NamedTuple):
    """Dollars that are expected to be spent still."""

    usd: float
    by_stage: dict[str, float]  # by its key
    by_agent: dict[str, float]  # of those at work, by id
    by_item: dict[str, float]  # by name; empty where the plan does not say whose the agents to come are


class Finish(NamedTuple):
    p50_at: float  # clock times, rounded to their uncertainty
    p90_at: float
    p50_left_s: float  # working time
    p90_left_s: float
    basis: str = ""  # what it rests on, in a few words
    agent_s_left: tuple[tuple[str, float], ...] = ()  # expected, by stage key
    cost_left: CostLeft | None = None
    cost_usd: float | None = None  # of the whole run, expected at its end
    slots: int = 1  # how many agents are taken to work at once
    step_s: int = 1  # that the clock times are rounded to
    limit_wait_s: float | None = None  # for usage limits to reset; it is part of `p50_at`


class UsageWindow(NamedTuple):
    """One usage window, as it stands and as the live runs will spend it."""

    window_s: int
    percent: float  # the latest reading, carried forward by the use since
    resets_at: float
    full_at: float | None  # None if it resets first, the work ends first, or the rate is not known
    read_at: float
    source: ReadingSource
    estimated: bool  # the reading is of an earlier window, and this one is known only from the logs
    has_rate: bool
    goes_on: bool  # it is full and still gets replies, as with paid extra usage
    spenders: tuple[tuple[str, float], ...]  # the points that each live run took, the most first
    other_local: float  # and those that sessions and ended runs did

    @property
    def unseen(self) -> float:
        """The points that the logs do not explain."""
        return max(0.0, self.percent - self.other_local - sum([points for _, points in self.spenders]))


class LimitAhead(NamedTuple):
    """A limit that is near enough to warn of."""

    window: UsageWindow
    full_at: float | None  # None if the window is nearly full and the rate is not known
    likely: bool  # else it is met only if the work goes somewhat longer or faster than expected
    since: float
    at_limit: AtLimit
    pause: str = ""  # the name of a run, or THIS_RUN, without which no window fills
    cut: float = 0.0  # the share by which all use would have to fall
    failing: tuple[str, ...] = ()  # the other runs that will fail at it


class Usage(NamedTuple):
    """The usage limits of a run's account."""

    account: str  # its config folder
    client: str
    windows: tuple[UsageWindow, ...]
    ahead: tuple[LimitAhead, ...] = ()
    live_runs: int = 0
    fails_at: float | None = None  # when a limit is expected to end this run, if it does not wait
    connected: bool = True  # readings are being kept
    settled: bool = True  # all logs that count have been read


class Outlook(NamedTuple):
    stages: dict[str, StageOutlook]  # by the title that this run gives the stage; no wait stages
    similar: tuple[tuple[str, float], ...]  # run id and likeness from 0 to 1, the closest first
    widened: str  # how the choice of those had to be widened, in a few words; empty if it was not
    finish: Finish | None
    unknown: str  # why a live run has no finish time, in a few words
    track_record: str = ""  # how past forecasts of such runs did, in a few words
    progress: Progress | None = None
    items: tuple[Item, ...] = ()
    slip: str = ""  # how far the finish has moved since launch and why, if it has moved much
    usage: Usage | None = None
    loop: Item | None = None  # in a run with no items, the work that goes round


NO_OUTLOOK = Outlook({}, (), "", None, "")
