"""What a workflow's script has asked for and will ask for. It holds no prompt, argument or result."""

from typing import Literal, NamedTuple

CallState = Literal["queued", "running", "done"]
Trouble = Literal["", "missing", "invalid", "threw", "disagrees", "too_slow", "too_large", "no_engine"]


class AgentCall(NamedTuple):
    """One `agent()` call that the script has made. It is done once it has returned, even with nothing."""

    stage: str  # as the journal names it; empty if it has none
    label: str  # only if the script gave one
    agent: str  # the id of its latest attempt; empty while it is queued
    state: CallState
    branch: int  # shared by the calls for one item of a `pipeline` or `parallel`; 0 outside any
    verdict: str
    passed: bool | None  # whether the verdict lets its item stop going round; None if that is not at stake
    waits_on: tuple[int, ...] | None = (
        None  # places in the plan's calls, followed by its joins; None if unknown
    )


class Step(NamedTuple):
    """A call still to be made or, with no stage, a point at which the script waits for several."""

    stage: str | None
    waits_on: tuple[int, ...]  # places in the plan's calls, followed by the future's earlier steps

    @property
    def follows_one(self) -> bool:
        return self.stage is not None and len(self.waits_on) == 1


class Future(NamedTuple):
    """One way in which the run may go on."""

    weight: float  # those of a plan add up to 1
    steps: tuple[Step, ...]
    whole: bool  # it reached the script's end; if not, there is at least this much to come


class Plan(NamedTuple):
    after: str  # the agent whose end it last took in; empty at launch
    calls: tuple[AgentCall, ...]  # in the order in which they were made
    futures: tuple[Future, ...]
    guessed: tuple[str, ...]  # the stages whose count a result still to come can change
    trouble: Trouble  # why the script could not be followed; there are then no calls or futures
    # The calls to come by stage, if nothing goes round. Of a branch's, only the first counts.
    if_all_pass: tuple[tuple[str, int], ...] | None = None
    joins: tuple[tuple[int, ...], ...] = ()  # where the script waited for several calls or earlier joins
