"""The engine: takes in a run's facts and events, and gives the run as it stands at any `now`."""

from collections.abc import Iterable, Sequence

from agenttime_tui.timing.activity import Moment, open_agent
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.events import TURN_END, Event
from agenttime_tui.timing.facts import Fact
from agenttime_tui.timing.gaps import idle_time
from agenttime_tui.timing.model import MAIN, WORKING, Agent, Limit, Rules, Run
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.seating import Seating, episodes_of
from agenttime_tui.timing.stalls import QUICK_TOOLS, Pulse

ABANDONED_S = 6 * 3600.0  # silence after which a run with no known client counts as stopped
_SESSION_LEFT_S = 3600.0  # the same for a session that only waits for its user
_RECORD_LAG_S = 2.0  # an agent's last line can be stamped a moment after the record
_PROMPT_LAG_S = 2.0  # and a call a moment after its permission prompt
_PROMPT_REACH_S = 300.0  # a command that began earlier is at work, and the prompt is for someone else


class Engine:
    def __init__(self, run_id: str, kind: str, rules: Rules) -> None:
        self.id, self.kind, self.rules = run_id, kind, rules
        self.facts = RunFacts()
        self.states: dict[str, AgentState] = {}
        self._seatings: dict[str, Seating] = {}

    def learn(self, facts: Iterable[Fact]) -> list[Fact]:
        """Take in facts, and return those that were new."""
        fresh = self.facts.learn(facts)
        if fresh:
            self._seatings.clear()
        return fresh

    def extend(self, agent: str, events: list[Event]) -> bool:
        """Take in an agent's next events. If they lie far in its past: False, and call `refold`."""
        if not events:
            return True
        state = self.states.setdefault(agent, AgentState())
        halt = state.halt
        taken = state.extend(events, self.rules.gap_s)
        if halt != state.halt or any(agent not in seating.open for seating in self._seatings.values()):
            self._seatings.clear()
        return taken

    def refold(self, agent: str, all_events: list[Event]) -> None:
        self.states.pop(agent, None)
        self._seatings.clear()
        self.extend(agent, all_events)

    def snapshot(self, now: float, alive: bool = False, by: str = "stage") -> Run | None:
        """None until an agent has written. `alive` says that the client's process is known to run."""
        if by not in self._seatings:
            self._seatings[by] = Seating(self.facts, self.states, self.rules, self.kind, by)
        seating = self._seatings[by]
        if seating.first is None:
            return None
        states = {agent: self.states[agent] for agent in seating.open}
        pulse = seating.pulse.with_tracks(states.values())
        now = max(round(now, 3), pulse.last_line)
        ended_by = self._ended_by(pulse, now, alive)
        broke_at = max(self.facts.breaks, default=0.0)
        moment = Moment(now, self.rules, bool(ended_by), broke_at, pulse, self._asking(states))
        agents = {agent: open_agent(seat, states[agent], moment) for agent, seat in seating.open.items()}
        clocks = seating.tally.with_agents(agents.values()).clocks()
        flight = tuple(agent for agent in agents.values() if agent.in_flight)
        lost = (*seating.lost, *(agent for agent in agents.values() if agent.lost))
        episodes = (*seating.episodes, *(pair for agent in agents.values() for pair in episodes_of(agent)))
        limits = tuple(sorted(pulse.limits, key=lambda limit: limit.at))
        limit = _holding(seating.parked, list(states.values()), pulse, now)
        calls = [(wait.start, wait.end, wait.tool) for _, wait in episodes if wait.what == "tool"]
        calls += [(agent.since, now, agent.tool) for agent in flight if agent.tool]
        gaps, limit_s = idle_time(
            clocks.work, clocks.end if ended_by else now, limits, calls, self.rules.gap_s
        )
        lead = self.states.get(MAIN) or self.states.get(seating.first.agent)
        model, effort = pulse.main_model
        return Run(
            id=self.id,
            kind=self.kind,
            name=self.facts.name or (self.id if self.kind == "workflow" else f"session {self.id[:8]}"),
            project=lead.folder if lead else "",
            state=self._end_state(ended_by, lost) if ended_by else _live_state(flight, limit),
            now=now,
            clocks=clocks,
            stages=seating.stages(agents),
            titles=self.facts.planned,
            flight=flight,
            lost=lost,
            episodes=episodes,
            queued=0 if ended_by else seating.queued,
            gaps=gaps,
            limit_s=limit_s,
            limits=limits,
            limit=limit,
            permissions=self.facts.permissions(clocks.end if ended_by else now),
            client="alive" if alive else "gone" if ended_by == "client" else "unknown",
            record=self.facts.record,
            ended_by=ended_by,
            last_line=pulse.last_line or clocks.end,
            usual_reply_s=pulse.usual_reply_s,
            model=model,
            effort=effort,
            origins=tuple(sorted(self.facts.origins)),
            gap_s=self.rules.gap_s,
        )

    def _ended_by(self, pulse: Pulse, now: float, alive: bool) -> str:
        record, client = self.facts.record, self.facts.client
        if record and pulse.last_work <= record.at + _RECORD_LAG_S:
            return "record"
        if client and client[-1].state == "gone" and pulse.last_line <= client[-1].at:
            return "client"
        if alive:
            return ""
        if self.kind == "session" and all(t.halt == TURN_END and not t.parked for t in self.states.values()):
            return "silence" if now - pulse.last_line > _SESSION_LEFT_S else ""
        last_hope = max([pulse.last_line, *(limit.resets_at or 0.0 for limit in pulse.limits)])
        return "silence" if now - last_hope > ABANDONED_S else ""

    def _end_state(self, ended_by: str, lost: Sequence[Agent]) -> str:
        if self.kind == "session":
            return "completed"
        if ended_by != "record" or not self.facts.record:
            return "stopped"
        ruined = any(agent.cause in ("limit", "api") and not agent.replaced for agent in lost)
        status = self.facts.record.status
        return "failed" if status == "completed" and ruined else status

    def _asking(self, states: dict[str, AgentState]) -> str:
        """The client says only that it waits for a permission. The latest call before that asked."""
        client = self.facts.client
        if not client or client[-1].state != "permission":
            return ""
        asked = client[-1].at
        calls = [
            (at, agent)
            for agent, state in states.items()
            for at, tool in state.calls.values()
            if at <= asked + _PROMPT_LAG_S and (tool in QUICK_TOOLS or asked - at < _PROMPT_REACH_S)
        ]
        return max(calls, default=(0.0, ""))[1]


def _holding(
    ended: Sequence[AgentState], unended: Sequence[AgentState], pulse: Pulse, now: float
) -> Limit | None:
    """A limit holds until the model answers a later request, or to its reset for an agent it paused."""
    holding = [
        state.parked for state in (*ended, *unended) if state.parked and state.parked.at >= pulse.served
    ]
    holding += [state.parked for state in unended if state.parked and (state.parked.resets_at or 0.0) > now]
    if not holding:
        return None
    resets = [limit.resets_at for limit in holding if limit.resets_at]
    return Limit(min(limit.at for limit in holding), max(resets, default=None), any(x.usage for x in holding))


def _live_state(flight: Sequence[Agent], limit: Limit | None) -> str:
    working = [agent for agent in flight if agent.activity in WORKING]
    if not working and limit:
        return "limited"
    if working and all(agent.stalled for agent in working):
        return "stalled"
    if not working and any(agent.activity == "waiting" for agent in flight):
        return "waiting"
    return "running"
