"""Whether a run is over, what says so, and the state that it is in."""

from collections.abc import Iterable, Sequence

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.events import TURN_END
from agenttime_tui.timing.model import BUSY, SERVICE_CAUSES, Agent, Ending, Limit, RunKind, RunState
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.totals import LogTotals

ABANDONED_S = 6 * 3600.0  # silence after which a run with no known client counts as stopped
_SESSION_LEFT_S = 3600.0  # the same for a session that only waits for its user
NEWLY_ENDED_S = 16 * 3600.0  # from an evening to the next morning
_LAG_S = 2.0  # an agent's last line can be stamped a moment after its launch has ended


def ending_of(
    kind: RunKind, facts: RunFacts, states: Iterable[AgentState], totals: LogTotals, now: float, alive: bool
) -> Ending:
    """`alive` says that the client's process is known to run."""
    launched = max((own.at for own in facts.breaks if own.cause == "launch"), default=0.0)
    since = max(totals.last_work, launched) - _LAG_S
    causes = {own.cause for own in facts.breaks if own.at >= since}
    gone = any(
        change.state == "gone" and change.at >= max(totals.last_line, launched) for change in facts.client
    )
    exited = "exit" in causes and not alive  # a client that clears its session writes the same lines
    record = facts.record if facts.record and facts.record.at >= since else None
    silent_s = now - max([totals.last_line, launched, *(limit.resets_at or 0.0 for limit in totals.limits)])
    abandoned = silent_s > ABANDONED_S and not alive
    ran_to_an_end = record is not None and record.status != "stopped"
    client_left = gone or exited or abandoned

    if "pause" in causes and not client_left and not ran_to_an_end:
        return "pause"
    if record:
        return "record"
    if "background" in causes:
        return "background"
    if exited:
        return "exit"
    if "copy" in causes and not alive:  # a client that still has the session has only been forked from
        return "copy"
    if gone:
        return "client"
    if "stop" in causes:
        return "stop"
    if kind == "session" and not alive and all(s.halt == TURN_END and not s.limit for s in states):
        return "silence" if now - totals.last_line > _SESSION_LEFT_S else ""
    return "silence" if abandoned else ""


def end_state(
    kind: RunKind, ending: Ending, facts: RunFacts, lost: Sequence[Agent], any_done: bool
) -> RunState:
    if kind == "session":
        return "completed"
    if ending == "pause":
        return "paused"
    if ending != "record" or not facts.record:
        return "stopped"
    if facts.record.status != "completed":
        return facts.record.status
    # The client calls a run completed whenever its script returns, even if no agent did.
    for_good = [agent for agent in lost if not agent.replaced]
    if any(agent.cause in SERVICE_CAUSES and not agent.followed for agent in for_good):
        return "failed"
    return "failed" if for_good and not any_done else "completed"


def live_state(flight: Sequence[Agent], limit: Limit | None) -> RunState:
    busy = [agent for agent in flight if agent.activity in BUSY]
    if not busy and limit:
        return "limited"
    if busy and all(agent.stalled for agent in busy):
        return "stalled"
    if not busy and any(agent.activity == "waiting" for agent in flight):
        return "waiting"
    return "running"


def limit_in_force(
    ended: Sequence[AgentState], unended: Sequence[AgentState], served: float, now: float
) -> Limit | None:
    """A limit holds until the model answers a later request, or to its reset for an agent it paused."""
    holding = [state.limit for state in (*ended, *unended) if state.limit and state.limit.at >= served]
    holding += [state.limit for state in unended if state.limit and (state.limit.resets_at or 0.0) > now]
    if not holding:
        return None
    resets = [limit.resets_at for limit in holding if limit.resets_at]
    return Limit(min(limit.at for limit in holding), max(resets, default=None), any(x.usage for x in holding))
