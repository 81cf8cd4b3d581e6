"""Freezes one agent: its clocks, what it is doing, or how it ended."""

from collections.abc import Sequence
from functools import reduce
from math import inf
from typing import NamedTuple

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.attempts import Attempt
from agenttime_tui.timing.events import INTERRUPT, REPLY, TURN_END
from agenttime_tui.timing.facts import Recorded
from agenttime_tui.timing.intervals import Interval, length, union, without
from agenttime_tui.timing.model import BUSY, LOST, MAIN, Activity, Agent, LossCause, Rules, Tokens
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.stage_titles import is_wait_stage
from agenttime_tui.timing.stalls import reply_patience, tool_patience
from agenttime_tui.timing.tools import HUMAN_TOOLS
from agenttime_tui.timing.totals import LogTotals

_BAD_REQUESTS = frozenset({400, 404, 413, 422})  # the agent's own fault, not the service's
_UNAUTHORISED, _PAYMENT_REQUIRED = 401, 402
_LEFT_BEHIND_S = 600.0  # paused agents go on together; one that has not by now was ended by the limit
_WATCHDOG_QUIET_S = 170.0  # the watchdog of older clients waits for 180 s of silence
_NEXT_ATTEMPT_S = 10.0  # a restart begins the next attempt at once; a resume takes longer


class Moment(NamedTuple):
    """What an agent that has not ended is judged against."""

    now: float
    rules: Rules
    run_over: bool
    paused: bool
    last_stop: float
    totals: LogTotals


class _Doing(NamedTuple):
    activity: Activity
    since: float = 0.0
    tool: str = ""
    stalled: bool = False


def closed_agent(attempt: Attempt, state: AgentState, facts: RunFacts, waits: Sequence[Interval]) -> Agent:
    """One that the journal has closed, or whose job another has taken over."""
    return _agent(attempt, state, _Doing(_ending(attempt, state, facts)), waits)


def _ending(attempt: Attempt, state: AgentState, facts: RunFacts) -> Activity:
    if attempt.word == "result":
        return "done"
    if attempt.next:
        row = facts.rows.get(attempt.next.agent)
        if (row and row.by_user == "restarted") or (state.stopped_by_person and _restarted(attempt, state)):
            return "restarted"
    else:
        row = facts.rows.get(attempt.agent)
        # The journal calls a skip a failure. It leaves the line that a watchdog does, but after no silence.
        interrupted = state.halt == INTERRUPT and state.quiet_s < _WATCHDOG_QUIET_S
        run_stopped = (
            facts.record and facts.record.status == "stopped" and abs(facts.record.at - state.last) < 2
        )
        if (row and row.by_user == "skipped") or (interrupted and not run_stopped):
            return "skipped"
    return "failed" if attempt.word == "failed" else "lost"


def recorded_agent(attempt: Attempt, row: Recorded) -> Agent:
    activity: Activity = "lost"
    if row.done or attempt.word == "result":
        activity = "done"
    elif row.by_user == "skipped":
        activity = "skipped"
    work = ((attempt.start, attempt.end),)
    return Agent(
        *_identity(attempt),
        start=attempt.start,
        end=attempt.end,
        work=work,
        kept=() if attempt.next else work,
        work_s=attempt.end - attempt.start,
        activity=activity,
        cause="stop" if activity == "lost" and attempt.word != "failed" else "",
        since=attempt.end,
        replaced=attempt.next is not None,
        last_line=attempt.end,
        model=row.model,
        recorded=True,
    )


def open_agent(attempt: Attempt, state: AgentState, moment: Moment, waits: Sequence[Interval]) -> Agent:
    """One that the journal has not closed."""
    doing = _doing(attempt, state, moment, waits)
    if doing.activity not in BUSY:
        return _agent(attempt, state, doing, waits)
    if is_wait_stage(attempt.stage, moment.rules.wait_stages):
        doing = doing._replace(stalled=False)
    if doing.activity == "permission":
        waits = [*waits, (doing.since, inf)]
    # An open silence is work until it proves a gap.
    works_until = moment.now if moment.now - state.edge <= moment.rules.gap_s else 0.0
    return _agent(attempt, state, doing, waits, works_until)._replace(end=moment.now)


def _doing(attempt: Attempt, state: AgentState, moment: Moment, waits: Sequence[Interval]) -> _Doing:
    is_main = attempt.agent == MAIN
    if state.halt == TURN_END and not state.limit:
        return _Doing("waiting" if is_main and not moment.run_over else "done")
    if moment.paused:
        return _Doing("interrupted")
    if moment.run_over or (attempt.word and state.last_work <= moment.last_stop):
        answered = not attempt.word and state.action == REPLY  # no journal knows of it
        return _Doing("done" if is_main or answered else "lost")
    if limit := state.limit:
        left_behind = moment.totals.served > max(limit.at, limit.resets_at or 0.0) + _LEFT_BEHIND_S
        return _Doing("lost" if left_behind and not is_main else "limited")
    if state.halt:
        return _Doing("interrupted")
    if not state.calls:
        stalled = moment.now - state.asked > reply_patience(moment.totals.usual_reply_s)
        return _Doing("retrying" if state.requests > 1 else "model", state.asked, "", stalled)
    asked = {start for start, end in waits if end == inf}
    for start, tool in state.calls.values():
        if start in asked or tool in HUMAN_TOOLS:
            return _Doing("permission", start, tool)
    since, tool = min(state.calls.values())
    patience = max(
        tool_patience(name, moment.totals.longest.get(name, 0.0)) for _, name in state.calls.values()
    )
    quiet_since = max([state.last, *(end for _, end in waits)])
    return _Doing("tool", since, tool, moment.now - quiet_since > patience)


def _identity(attempt: Attempt) -> tuple[str, str, str, int | str, int]:
    return attempt.agent, attempt.label, attempt.stage, attempt.job, attempt.number


def _agent(
    attempt: Attempt, state: AgentState, doing: _Doing, waits: Sequence[Interval], works_until: float = 0.0
) -> Agent:
    stretches = [*state.stretches, (state.stretch, max(state.edge, works_until))]
    holes = union([*state.waits, *state.outages, *state.open_outage(works_until), *waits])
    # An agent that has written one line has still worked, for no time.
    work = tuple((without(stretches, holes) if holes else stretches) or [(state.first, state.first)])
    usage = tuple(state.usage)
    waited_s = length(stretches) - length(without(stretches, union([*state.waits, *waits]))) if holes else 0.0
    return Agent(
        *_identity(attempt),
        start=state.first,
        end=state.last,
        work=work,
        kept=_kept(attempt, state, work),
        work_s=length(work),
        activity=doing.activity,
        since=doing.since or state.edge,
        tool=doing.tool,
        cause=_cause(attempt, state) if doing.activity in LOST else "",
        replaced=attempt.next is not None,
        repeats=attempt.repeats,
        followed=attempt.followed,
        stalled=doing.stalled,
        last_line=state.last,
        requests=state.requests,
        failing=state.failing,
        episodes=tuple(state.episodes),
        model=state.model,
        effort=state.effort,
        tokens=reduce(Tokens.plus, (use.tokens for use in usage), Tokens()),
        usage=usage,
        replies=state.replies,
        steps=state.steps,
        failed_steps=state.failed_steps,
        tool_s=max(0.0, round(state.tool_s - waited_s, 3)),
        longest_call=max(((took, name) for name, took in state.longest.items()), default=(0.0, "")),
    )


def _kept(attempt: Attempt, state: AgentState, work: tuple[Interval, ...]) -> tuple[Interval, ...]:
    if attempt.next:
        return ()
    if attempt.started_again:  # in the same transcript, so its last stretch is the last pass
        return tuple(part for part in work if part[0] >= state.stretch)
    return work


def _cause(attempt: Attempt, state: AgentState) -> LossCause:
    if state.limit:
        return "limit"
    if error := state.error:
        if error.account == "login" or error.status == _UNAUTHORISED:
            return "login"
        if error.account == "credit" or error.status == _PAYMENT_REQUIRED:
            return "credit"
        return "request" if error.status in _BAD_REQUESTS else "api"
    if state.halt == INTERRUPT:
        if state.quiet_s >= _WATCHDOG_QUIET_S and (attempt.word == "failed" or _restarted(attempt, state)):
            return "watchdog"
        return "restart" if _restarted(attempt, state) else "stop"
    return "" if attempt.word == "failed" else "stop"


def _restarted(attempt: Attempt, state: AgentState) -> bool:
    return attempt.next is not None and attempt.next.start - state.last < _NEXT_ATTEMPT_S
