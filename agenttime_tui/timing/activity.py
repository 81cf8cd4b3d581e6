"""Freezes one agent: its clocks, what it is doing, or how it ended."""

from typing import NamedTuple

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.attempts import Attempt
from agenttime_tui.timing.events import INTERRUPT, REPLY, TURN_END
from agenttime_tui.timing.facts import Recorded
from agenttime_tui.timing.model import MAIN, WORKING, Agent, Rules, Tokens, stage_key
from agenttime_tui.timing.stalls import HUMAN_TOOLS, Pulse, last_work, reply_patience, tool_patience

_BAD_REQUESTS = frozenset({400, 404, 413, 422})  # the agent's own fault, not the service's
_LEFT_BEHIND_S = 600.0  # paused agents go on together; one that has not by now was ended by the limit
_WATCHDOG_S = 10.0  # the watchdog starts the next attempt at once; a person takes longer


class Moment(NamedTuple):
    """What an agent that has not ended is judged against."""

    now: float
    rules: Rules
    run_over: bool
    broke_at: float  # when a launch last ended; an agent that has not written since ended with it
    pulse: Pulse
    asking: str  # the agent that waits for a permission


def ended_agent(seat: Attempt, state: AgentState) -> Agent:
    if seat.word == "result":
        return _agent(seat, state, "done")
    return _agent(seat, state, "failed" if seat.word == "failed" else "lost")


def recorded_agent(seat: Attempt, row: Recorded) -> Agent:
    done = row.done or seat.word == "result"
    return Agent(
        *_identity(seat),
        start=seat.start,
        end=seat.end,
        work=((seat.start, seat.end),),
        work_s=seat.end - seat.start,
        activity="done" if done else "lost",
        cause="" if done or seat.word == "failed" else "stop",
        since=seat.end,
        replaced=seat.replaced,
        last_line=seat.end,
        model=row.model,
        recorded=True,
    )


def open_agent(seat: Attempt, state: AgentState, moment: Moment) -> Agent:
    """An agent that the journal has not closed."""
    if state.halt == TURN_END and not state.parked:
        return _agent(seat, state, "waiting" if seat.agent == MAIN and not moment.run_over else "done")
    if moment.run_over or (seat.word and last_work(state) <= moment.broke_at):
        answered = not seat.word and state.action == REPLY  # no journal knows of it
        return _agent(seat, state, "done" if seat.agent == MAIN or answered else "lost")
    if limit := state.parked:
        left_behind = moment.pulse.served > max(limit.at, limit.resets_at or 0.0) + _LEFT_BEHIND_S
        return _agent(seat, state, "lost" if left_behind and seat.agent != MAIN else "limited")
    if state.halt:
        return _agent(seat, state, "interrupted")
    if state.calls:
        since, tool = min(state.calls.values())
        if seat.agent == moment.asking or tool in HUMAN_TOOLS:
            since, tool = max(state.calls.values())
            return _agent(seat, state, "permission", moment, since, tool)
        patience = max(
            tool_patience(name, moment.pulse.longest.get(name, 0.0)) for _, name in state.calls.values()
        )
        return _agent(seat, state, "tool", moment, since, tool, moment.now - state.last > patience)
    stalled = moment.now - state.asked > reply_patience(moment.pulse.usual_reply_s)
    return _agent(
        seat, state, "retrying" if state.requests > 1 else "model", moment, state.asked, "", stalled
    )


def _identity(seat: Attempt) -> tuple[str, str, str, int | str, int]:
    return seat.agent, seat.label, seat.stage, seat.job, seat.attempt


def _agent(
    seat: Attempt,
    state: AgentState,
    activity: str,
    moment: Moment | None = None,
    since: float = 0.0,
    tool: str = "",
    stalled: bool = False,
) -> Agent:
    end, work = state.last, state.work()
    if moment and activity in WORKING:
        end = moment.now
        if moment.now - state.edge <= moment.rules.gap_s:  # an open silence is work until it proves a gap
            work = state.work(moment.now)
    longest = max(((took, name) for name, took in state.longest.items()), default=(0.0, ""))
    return Agent(
        *_identity(seat),
        start=state.first,
        end=end,
        work=work,
        work_s=sum([finish - start for start, finish in work]),
        activity=activity,
        since=since or state.edge,
        tool=tool,
        cause=_cause(seat, state) if activity in ("failed", "lost") else "",
        replaced=seat.replaced,
        stalled=stalled and moment is not None and stage_key(seat.stage) not in moment.rules.wait_stages,
        last_line=state.last,
        requests=state.requests,
        failing=state.failing,
        episodes=tuple(state.episodes),
        model=state.model,
        effort=state.effort,
        tokens=Tokens(*state.tokens),
        replies=state.replies,
        steps=state.steps,
        failed_steps=state.failed_steps,
        tool_s=state.tool_s,
        longest_call=longest,
    )


def _cause(seat: Attempt, state: AgentState) -> str:
    if state.parked:
        return "limit"
    if state.error is not None:
        return "request" if state.error in _BAD_REQUESTS else "api"
    if state.halt == INTERRUPT and seat.retried_at - state.last < _WATCHDOG_S:
        return "watchdog"
    return "" if seat.word == "failed" else "stop"
