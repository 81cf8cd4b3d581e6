"""Cuts a session's span into model, tool and human time, across all of its agents."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile
from typing import get_args

from agenttime_tui.sessions.model import HUMAN_CAP_S, Measures, Spent
from agenttime_tui.timing.calls import CallLog, Use
from agenttime_tui.timing.events import (
    CALL,
    FIRST_ACTIVITY,
    HARNESS,
    INNER_REPLY,
    LIMIT,
    PROMPT,
    RESULT,
    CallEnd,
    CallStart,
    Event,
    LimitHit,
    Prompt,
    kind_of,
    of_kind,
    time_of,
)
from agenttime_tui.timing.intervals import Interval, union, without, working_clock
from agenttime_tui.timing.model import MAIN
from agenttime_tui.timing.tools import HUMAN_TOOLS, SUBAGENT_TOOLS

_LONGEST_CALL_S = 4 * 3600.0  # with nothing to show that it ran, a longer one stood at a permission prompt
_CLOCK_SLACK_S = 2.0  # between a call's line and the hook's or telemetry's own time
_USES = get_args(Use)


def _is_bookkeeping(event: Event) -> bool:
    return bool(kind_of(event) < FIRST_ACTIVITY)


class AgentTime:
    """One agent's calls, and its stretches by what they went on."""

    def __init__(self, events: list[Event], gap_s: float, stops: Sequence[float]) -> None:
        # Bookkeeping before its first activity and after its last is no work.
        working = list(dropwhile(_is_bookkeeping, events))
        while working and _is_bookkeeping(working[-1]):
            working.pop()
        detail = CallLog(working, gap_s, stops, max(gap_s, _LONGEST_CALL_S)).detail(0.0)
        self.events, self.calls = events, list(detail.calls)
        self.on: dict[Use, list[Interval]] = {use: [] for use in _USES}
        for start, end, use in detail.slices:
            self.on[use].append((start, end))

    def under_limits(self) -> Iterator[Interval]:
        """What follows a reset, or a plain 429, is waiting for the person."""
        hits = {time_of(event): LimitHit(*event) for event in of_kind(self.events, LIMIT)}
        for start, end in self.on["limit"]:
            hit = hits.get(start)
            if hit and hit.resets_at:
                yield start, max(start, min(end, hit.resets_at))
            elif not hit or hit.usage:
                yield start, end

    def held(self) -> list[Interval]:
        """The stretches in which it had work to do, and could not."""
        return [*self.on["idle"], *self.on["limit"], *(call.wait for call in self.calls if call.wait)]


class SessionClock:
    """A moment is the model's if any agent waits for it, else a tool's if any runs, else the person's."""

    def __init__(
        self, events: Mapping[str, list[Event]], measures: Measures, stops: Sequence[float], gap_s: float
    ) -> None:
        """Events come in order. At each of `stops` the client left the session."""
        self.start = min(time_of(own[0]) for own in events.values())
        self.end = max(time_of(own[-1]) for own in events.values())
        self._agents = {
            agent: AgentTime(_with_measures(own, measures), gap_s, stops if agent == MAIN else ())
            for agent, own in events.items()
        }
        for agent in self._agents:
            self._follow_subagents(agent, gap_s)
        self.calls = {agent: own.calls for agent, own in self._agents.items()}
        self.permissions = self._permission_waits(measures)
        model, tool = self._all("model"), self._all("tool")
        self.background = self._background_waits(gap_s)
        if self.background:
            self.background = without(self.background, union(model + tool))
            tool = union(tool + self.background)
        self.tool = without(tool, model) if len(events) > 1 else tool
        limited = union(
            part for own in self._agents.values() if own.on["limit"] for part in own.under_limits()
        )
        self._long_waits = self._long_human_waits(model)
        self.model_before, self.tool_before = working_clock(model), working_clock(self.tool)
        self._limit_before = working_clock(without(limited, union(model + self.tool)) if limited else [])

    def between(self, start: float, end: float) -> Spent:
        """Only its times are filled in."""
        clocks = (self.model_before, self.tool_before, self._limit_before)
        model, tool, limit = (round(before(end) - before(start), 3) for before in clocks)
        human = max(0.0, round(end - start - model - tool, 3))
        over = sum(max(0.0, min(to, end) - max(since, start) - HUMAN_CAP_S) for since, to in self._long_waits)
        return Spent(
            model_s=model, tool_s=tool, human_s=human, capped_s=round(human - over, 3), limit_s=limit
        )

    def _all(self, use: Use) -> list[Interval]:
        parts = [part for own in self._agents.values() for part in own.on[use]]
        return union(parts) if len(self._agents) > 1 else parts

    def _long_human_waits(self, model: list[Interval]) -> list[Interval]:
        if self.end - self.start <= HUMAN_CAP_S:
            return []
        waits = without([(self.start, self.end)], union(model + self.tool))
        return [(start, end) for start, end in waits if end - start > HUMAN_CAP_S]

    def _background_waits(self, gap_s: float) -> list[Interval]:
        """A wait that a notification ends was one for work in the background."""
        if not (main := self._agents.get(MAIN)):
            return []
        prompts = (Prompt(*event) for event in of_kind(main.events, PROMPT))
        notified = {prompt.at for prompt in prompts if prompt.author == HARNESS}
        return [(start, end) for start, end in main.on["human"] if end in notified and end - start <= gap_s]

    def _permission_waits(self, measures: Measures) -> list[Interval]:
        calls = [call for own in self.calls.values() for call in own]
        waits = [wait for call in calls if (wait := call.wait) and call.tool not in HUMAN_TOOLS]
        if measures.waits:  # those of a workflow's agents are measured in its session
            own = {str(call.key) for call in calls}
            waits += [
                (start, end) for key, (start, end) in measures.waits.items() if key not in own and start
            ]
        return [(start, end) for start, end in waits if start < end]

    def _follow_subagents(self, agent: str, gap_s: float) -> None:
        """A call that waits for a subagent is no tool time while that one is held up, or dead."""
        own = self._agents[agent]
        places = [place for place, call in enumerate(own.calls) if call.tool in SUBAGENT_TOOLS]
        if not places:
            return
        others = [other for name, other in self._agents.items() if name not in (agent, MAIN)]
        signs = [(time_of(event), time_of(event)) for event in of_kind(own.events, INNER_REPLY)]
        at_work = union(
            [*signs, *(part for other in others for part in other.on["model"] + other.on["tool"])]
        )
        unheld = without([(self.start, self.end)], union(part for other in others for part in other.held()))
        dead: list[Interval] = []
        for place in places:
            call = own.calls[place]
            span = [(call.start, call.end)]
            quiet = without(span, at_work)
            if quiet == span and call.outcome == "ok":
                continue  # its subagent left no lines, so its result is all there is to go by
            silences = [(start, end) for start, end in quiet if end - start > gap_s]
            dead += silences + without(quiet, unheld)
            if call.outcome != "ok" and silences and silences[-1][1] == call.end:
                own.calls[place] = call._replace(end=silences[-1][0], outcome="cut")
        own.on["tool"] = without(own.on["tool"], union(dead))


def _with_measures(events: list[Event], measures: Measures) -> list[Event]:
    """Each result is told how long its call ran, where only the hook or telemetry knows."""
    if not (measures.ran or measures.waits):
        return events
    starts = {CallStart(*event).key: time_of(event) for event in of_kind(events, CALL)}
    return [
        _measured(CallEnd(*event), starts, measures) if kind_of(event) == RESULT else event
        for event in events
    ]


def _measured(end: CallEnd, starts: Mapping[int, float], measures: Measures) -> CallEnd:
    if wait := measures.waits.get(str(end.key)):
        asked, answered = wait
        # A request from before the call was an earlier call's, which was refused.
        if not asked or asked >= starts.get(end.key, 0.0) - _CLOCK_SLACK_S:
            return end._replace(allowed=True, ran_s=max(0.0, round(end.at - answered, 3)))
    if end.ran_s is None and (ran := measures.ran.get(str(end.key))):
        ran_s, _ = ran
        return end._replace(ran_s=ran_s)
    return end
