"""One agent's events, folded into a small state that can be stored and taken up again."""

from typing import Any

from agenttime_tui.timing.events import (
    CALL,
    ERROR,
    FIRST_ACTIVITY,
    FIRST_HALT,
    LIMIT,
    MODEL,
    PLACE,
    PROMPT,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    TURN_END,
    Event,
    in_order,
)
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Episode, Limit, project_name

LONG_WAIT_S = 240.0  # no shorter wait is ever called a stall
LOOP_FAILURES = 5  # of one tool with no success of any tool between them
SLOW_LOOP_FAILURES = 10  # of one tool; editing and testing in turn fails a few times when healthy
_MOVED_ON_CALLS = 8  # successes of other tools that end a loop
_RETRY_EPISODE = 3  # requests with no reply
_AFTERMATH_S = 1.0  # bookkeeping lines this soon after a halt are part of it
_MESSAGES_KEPT = 8  # the lines of one message lie close together


class AgentState:
    """The result always equals a fold of all events in time order, however they were delivered."""

    def __init__(self) -> None:
        self.first = self.last = 0.0
        self.stretches: list[Interval] = []  # of work, closed
        self.stretch = self.edge = 0.0  # the open stretch
        self.acted = 0.0  # when the latest activity was logged
        self.action = PROMPT
        self.latest: list[Event] = []  # the activity of that moment, to tell repeats
        self.halt = 0
        self.parked: Limit | None = None  # the limit that is its last word
        self.error: int | None = None  # the HTTP status that is its last word
        self.asked = 0.0  # when the present wait for the model began
        self.served = 0.0  # when the latest answered wait began
        self.requests = 0
        self.calls: dict[int, tuple[float, str]] = {}
        self.usage: dict[int, Event] = {}
        self.tokens = [0, 0, 0, 0]
        self.replies = self.steps = self.failed_steps = 0
        self.tool_s = self.reply_s = 0.0
        self.longest: dict[str, float] = {}
        # tool: [since, failures, how many of them unbroken or, below zero, other tools' successes since]
        self.failures: dict[str, list[Any]] = {}
        self.failing: Episode | None = None
        self.episodes: list[Episode] = []
        self.limits: list[Limit] = []
        self.model = self.effort = self.folder = self.version = ""

    def extend(self, events: list[Event], gap_s: float) -> bool:
        """Take in new events. False, with nothing changed, if they reach too far into the past."""
        batch = in_order(events)
        if self.first:
            batch = [event for event in batch if event not in self.latest]
            if not self._follows(batch):
                return False
        elif batch:
            self.first = self.last = self.stretch = self.edge = self.acted = self.asked = batch[0][0]
        if batch:
            self._fold(batch, gap_s)
        return True

    def _follows(self, batch: list[Event]) -> bool:
        for at, kind, *_ in batch:
            if at >= self.last:
                break
            late_activity = kind >= FIRST_ACTIVITY and (at < self.acted or self.halt or kind >= FIRST_HALT)
            if at < self.stretch or late_activity:
                return False
        return True

    def _fold(self, batch: list[Event], gap_s: float) -> None:
        # The hottest loop of an index: state lives in locals, and rare kinds are handled out of line.
        edge, acted, action, halt, asked = self.edge, self.acted, self.action, self.halt, self.asked
        calls, usage, longest = self.calls, self.usage, self.longest
        known, tool_s = list(usage.values()), self.tool_s
        for event in batch:
            at, kind = event[0], event[1]
            if at > edge:
                if halt:
                    if kind < FIRST_ACTIVITY and (halt == TURN_END or at - edge < _AFTERMATH_S):
                        self._note(event)
                        continue
                    if kind == TURN_END:
                        halt = TURN_END
                        continue
                    self.stretches.append((self.stretch, edge))
                    self.stretch = acted = asked = at
                    halt, self.parked, self.error = 0, None, None
                elif at - edge > gap_s:
                    self.stretches.append((self.stretch, edge))
                    self.stretch = at
                edge = at
            if kind < FIRST_ACTIVITY:
                if kind:
                    self._note(event)
                continue
            if calls and at - acted <= gap_s:
                tool_s += at - acted
            if kind == REPLY:
                if event[2] not in usage:
                    if action != REPLY and action != CALL:
                        self.reply_s += min(at - asked, LONG_WAIT_S)
                        self.served = asked
                        if action == RESULT:
                            calls.clear()  # their results were lost, or the model would not speak
                    if self.requests >= _RETRY_EPISODE:
                        self.episodes.append(Episode(asked, at, "retries", "", self.requests))
                    self.requests, self.error = 0, None
                if at - asked > LONG_WAIT_S and not calls:
                    self.episodes.append(Episode(asked, at, "model"))
                usage[event[2]] = event
                asked = at
            elif kind == CALL:
                calls[event[2]] = (at, event[3])
                self.steps += 1
            elif kind == RESULT:
                if call := calls.pop(event[2], None):
                    took, tool = at - call[0], call[1]
                    if took > longest.get(tool, 0.0):
                        longest[tool] = took
                    if took > LONG_WAIT_S:
                        self.episodes.append(Episode(call[0], at, "tool", tool))
                    if event[3] or self.failures:
                        self._count_failures(at, tool, event[3])
                asked = at
            elif kind == REQUEST:
                calls.clear()
                self.requests += 1
            elif kind == RETRY:
                self.requests = max(self.requests, 1) + 1
            else:
                self._turn(event)
                # Two files give the lines of one moment in no order, so only a later line ends a limit.
                halt = kind if kind >= FIRST_HALT else 0 if halt == TURN_END else halt
                asked = at
            acted, action = at, kind
        self.edge, self.action, self.halt, self.asked, self.tool_s = edge, action, halt, asked, tool_s
        self._close_batch(batch, acted, known)

    def _note(self, event: Event) -> None:
        if event[1] == MODEL:
            self.model, self.effort = event[2], event[3] or self.effort
        elif event[1] == PLACE:
            if self.folder in ("", project_name(event[2])):  # an export keeps only the folder's name
                self.folder = event[2]
            self.version = event[3]

    def _turn(self, event: Event) -> None:
        """A prompt, an error or a halt: whatever was under way is over."""
        at, kind = event[0], event[1]
        self.calls.clear()
        self.requests = 0
        if kind == LIMIT:
            self.parked = Limit(at, event[2], event[3])
            self.limits.append(self.parked)
        elif kind == ERROR:
            self.error = event[2]
        elif kind == PROMPT:
            self.error = None

    def _count_failures(self, at: float, tool: str, failed: bool) -> None:
        if not failed:
            self.failures.pop(tool, None)
            for name, streak in list(self.failures.items()):
                streak[2] = min(streak[2], 0) - 1
                if -streak[2] >= _MOVED_ON_CALLS:
                    del self.failures[name]
            if self.failing and self.failing.tool not in self.failures:
                self.episodes.append(self.failing)
                self.failing = None
            return
        self.failed_steps += 1
        streak = self.failures.setdefault(tool, [at, 0, 0])
        streak[1] += 1
        streak[2] = max(streak[2], 0) + 1
        ongoing = self.failing is not None and self.failing.tool == tool
        if ongoing or streak[2] >= LOOP_FAILURES or streak[1] >= SLOW_LOOP_FAILURES:
            self.failing = Episode(streak[0], at, "loop", tool, streak[1])

    def _close_batch(self, batch: list[Event], acted: float, known: list[Event]) -> None:
        self.last = max(self.last, batch[-1][0])
        if acted > self.acted:
            self.acted, self.latest = acted, []
        for event in reversed(batch):
            if event[0] < acted:
                break
            if event[1] >= FIRST_ACTIVITY and event[0] == acted:
                self.latest.append(event)
        messages = list(self.usage.values())
        self.replies += len(messages) - len(known)
        for index in range(4):
            column = index + 3
            self.tokens[index] += sum([m[column] for m in messages]) - sum([m[column] for m in known])
        self.usage = {message[2]: message for message in messages[-_MESSAGES_KEPT:]}

    def work(self, until: float = 0.0) -> tuple[Interval, ...]:
        """Its stretches of work, with the open one drawn out to `until`."""
        return (*self.stretches, (self.stretch, max(self.edge, until)))

    def pack(self) -> list[Any]:
        packed = vars(self) | {"calls": list(self.calls.items()), "usage": list(self.usage.values())}
        return list(packed.values())

    @classmethod
    def unpack(cls, values: list[Any]) -> "AgentState":
        track = cls()
        state = vars(track)
        state.update(zip(list(state), values, strict=True))
        track.stretches = [tuple(stretch) for stretch in state["stretches"]]
        track.latest = [tuple(event) for event in state["latest"]]
        track.calls = {key: tuple(call) for key, call in state["calls"]}
        track.usage = {event[2]: tuple(event) for event in state["usage"]}
        track.episodes = [Episode(*episode) for episode in state["episodes"]]
        track.limits = [Limit(*limit) for limit in state["limits"]]
        track.parked = state["parked"] and Limit(*state["parked"])
        track.failing = state["failing"] and Episode(*state["failing"])
        return track
