"""An agent's time in detail: each tool call, and its span cut into model, tool and waiting time."""

from collections.abc import Sequence
from itertools import takewhile
from math import inf
from typing import Literal, NamedTuple

from agenttime_tui.timing.events import (
    CALL,
    COMPACTION,
    CUT_OFF,
    FIRST_ACTIVITY,
    FIRST_HALT,
    HARNESS,
    LIMIT,
    OK,
    PROMPT,
    REFUSED,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    STOPPED,
    TURN_END,
    CallEnd,
    CallStart,
    Event,
    Prompt,
    time_of,
)
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.stalls import AT_ONCE_S, HUNG_REPLY_S, SETUP_S, WRITE_LAG_S
from agenttime_tui.timing.tools import DELEGATING_TOOLS, HUMAN_TOOLS, QUICK_TOOLS, use_of_call, wait_before

Use = Literal["model", "tool", "human", "limit", "idle"]
CallOutcome = Literal["ok", "failed", "refused", "open", "cut"]

_ASKING = (REQUEST, RETRY)
_OUTCOMES: dict[int, CallOutcome] = {OK: "ok", REFUSED: "refused", CUT_OFF: "cut", STOPPED: "cut"}


class Call(NamedTuple):
    """One that is not known to have run, such as one that a kill left open, has no length."""

    start: float
    end: float
    tool: str
    key: int
    outcome: CallOutcome
    waited: bool = False  # its time was a wait for a person
    asked: float = 0.0  # when a wait for a person began that is known to have ended at its start
    polls: int = 0  # the key of the call that began the command for which it only waits

    @property
    def wait(self) -> Interval | None:
        """For a person."""
        if self.waited:
            return self.asked or self.start, self.end
        return (self.asked, self.start) if self.asked else None


class Slice(NamedTuple):
    start: float
    end: float
    what: Use


class Detail(NamedTuple):
    """One agent, close up."""

    calls: Sequence[Call] = ()  # in the order of their making
    slices: Sequence[Slice] = ()  # with no hole or overlap, so parallel calls count once
    transcript: str = ""  # its path, while it is still there


class CallLog:
    """The calls and slices of an agent, which may still write."""

    def __init__(
        self, events: Sequence[Event], gap_s: float, stops: Sequence[float] = (), longest_s: float = inf
    ) -> None:
        """At each of `stops` its client ended. A call that outlasts `longest_s` is taken for a wait."""
        self._gap_s, self._longest_s = gap_s, longest_s
        self._stops = sorted(stops, reverse=True)  # those still to come
        self._calls: list[Call] = []
        self._open: dict[int, int] = {}  # each open call's place, by its key
        self._slices: list[Slice] = []  # but for the latest, which may still grow:
        self._since = self._edge = 0.0
        self._use: Use = "model"
        self._last = 0.0
        self._doing: Use = "model"
        self._previous: int = TURN_END
        self._asked = 0.0  # when the present wait for the model began
        self._ended = 0.0  # when the latest call did
        self._answered = 0.0  # when the latest wait for a permission ended
        self._compacted = 0.0
        self._latest: list[Event] = []  # of the latest moment, to tell repeats
        self.extend(events)

    def extend(self, events: Sequence[Event]) -> bool:
        """Take in events that are in order. False, with nothing changed, if they do not follow the others."""
        if self._latest and events:
            if time_of(events[0]) < self._last:
                return False
            events = [event for event in events if event not in self._latest]
        if not events:
            return True
        if not self._edge:
            self._since = self._edge = self._asked = time_of(events[0])
        self._fold(events)
        self._last = time_of(events[-1])
        latest = takewhile(lambda event: time_of(event) == self._last, reversed([*self._latest, *events]))
        self._latest = list(latest)
        return True

    def _fold(self, events: Sequence[Event]) -> None:
        # A first index of sessions passes every event through here, so the plainest take a short way.
        calls, open_calls, stops = self._calls, self._open, self._stops
        for event in events:
            at, kind = event[0], event[1]
            if kind < FIRST_ACTIVITY:
                if kind == COMPACTION:
                    self._compacted = at
                continue
            if stops and stops[-1] < at - WRITE_LAG_S:
                self._pass_stops(at)
            use = self._doing
            if kind == RESULT:
                use = self._end_call(CallEnd(*event))
            elif kind == CALL:
                start = CallStart(*event)
                open_calls[start.key] = len(calls)
                calls.append(Call(at, at, start.tool, start.key, "open", False, 0.0, start.polls))
            elif kind != REPLY and (open_calls or kind != REQUEST or at > self._asked):
                use = self._use_before(event, at, kind)
            if use == self._use and at - self._edge <= self._gap_s:
                self._edge = at
            elif at > self._edge:
                self._advance(at, use)
            self._doing = self._doing_after(kind) if open_calls or kind >= FIRST_HALT else "model"
            self._previous = kind
            if kind not in _ASKING:
                self._asked = at

    def _pass_stops(self, at: float) -> None:
        """Nothing ran from the last line before a stop to the first after it."""
        stop = self._stops.pop()
        while self._stops and self._stops[-1] < at - WRITE_LAG_S:
            stop = self._stops.pop()
        if stop >= self._edge - WRITE_LAG_S and self._doing != "limit":
            self._cut_calls(at, ran=False)
            self._advance(at, "idle")
            self._asked = at

    def _use_before(self, event: Event, at: float, kind: int) -> Use:
        """What the silence before a request, a prompt or a halt went on."""
        quiet_s = at - self._edge
        if self._open and kind != RETRY:
            # A halt ends calls that were running. A prompt or a request finds them left over from a kill.
            ran = kind >= FIRST_HALT and quiet_s <= self._gap_s
            self._cut_calls(at, ran)
            return self._doing if ran else "idle"
        if kind == PROMPT:
            return self._use_before_prompt(Prompt(*event), quiet_s)
        if kind in _ASKING and self._previous in _ASKING:
            if at - self._asked > HUNG_REPLY_S:
                self._blank_from(self._asked)  # an outage
                return "idle"
        elif kind == REQUEST and self._doing == "model" and self._unexplained(quiet_s) > SETUP_S:
            return "idle"  # a client asks at once, so it was not running
        return self._doing

    def _use_before_prompt(self, prompt: Prompt, quiet_s: float) -> Use:
        if self._doing == "limit":
            return "limit"
        # Old clients do not log the end of a turn: a prompt after a reply shows it.
        if self._previous == REPLY or (self._previous == TURN_END and prompt.author != HARNESS):
            return "human"
        allowed_s = SETUP_S if self._previous == REQUEST else AT_ONCE_S
        if self._previous != TURN_END and self._unexplained(quiet_s) > allowed_s:
            return "idle"
        return self._doing

    def _unexplained(self, quiet_s: float) -> float:
        """A compaction is the model's work, and is logged only once it is done."""
        return quiet_s - max(0.0, self._compacted - self._edge)

    def _end_call(self, end: CallEnd) -> Use:
        if end.key not in self._open:
            return self._doing
        index = self._open.pop(end.key)
        call = self._calls[index]
        start, asked = call.start, 0.0
        if end.ran_s is not None and end.outcome != REFUSED:
            if wait_s := wait_before(end.at - self._edge, end):
                asked, self._answered = self._edge, self._edge + wait_s
                self._advance(self._answered, "human")
            start = max(start, end.at - end.ran_s)
        elif start < self._ended and call.tool not in DELEGATING_TOOLS:
            # The calls of one message wait behind a prompt, and quick ones behind any other.
            start = max(start, self._ended if call.tool in QUICK_TOOLS else self._answered)
        use = use_of_call(call.tool, end.at - start, end, self._gap_s)
        if use == "idle":
            self._calls[index] = call._replace(outcome="cut")
            return use
        if end.at - start > self._longest_s and end.ran_s is None and call.tool not in DELEGATING_TOOLS:
            use = "human"
        outcome, waited = _OUTCOMES.get(end.outcome, "failed"), use == "human"
        self._calls[index] = Call(start, end.at, call.tool, call.key, outcome, waited, asked, call.polls)
        self._ended = end.at
        if use != "human":
            return use
        if self._open and call.tool in HUMAN_TOOLS:
            return self._doing
        self._answered = end.at
        return use

    def _cut_calls(self, at: float, ran: bool) -> None:
        for index in self._open.values():
            call = self._calls[index]
            self._calls[index] = call._replace(end=at if ran else call.start, outcome="cut")
        self._open.clear()

    def _doing_after(self, kind: int) -> Use:
        if kind == TURN_END:
            return "limit" if self._doing == "limit" else "human"
        if kind >= FIRST_HALT:
            return "limit" if kind == LIMIT else "idle"
        for index in self._open.values():
            if self._calls[index].tool not in HUMAN_TOOLS:
                return "tool"
        return "human"

    def _blank_from(self, moment: float) -> None:
        """Take back what was made of the time after `moment`."""
        while self._since >= moment and self._slices:
            self._since, _, self._use = self._slices.pop()
        self._edge = moment

    def _advance(self, to: float, use: Use) -> None:
        if use == "model" and to - self._edge > self._gap_s:
            use = "idle"
        if use != self._use:
            if self._edge > self._since:
                self._slices.append(Slice(self._since, self._edge, self._use))
            self._since, self._use = self._edge, use
        self._edge = to

    def detail(self, until: float, transcript: str = "") -> Detail:
        """A call with no result yet lasts to `until`."""
        calls, slices = self._calls[:], self._slices[:]
        for index in self._open.values():
            calls[index] = calls[index]._replace(end=max(calls[index].start, until))
        if self._edge > self._since:
            slices.append(Slice(self._since, self._edge, self._use))
        if self._edge and (end := max(until, self._last)) > self._edge:
            is_silent = self._doing == "model" and end - self._edge > self._gap_s
            use = "idle" if is_silent else self._doing
            start = slices.pop().start if slices and slices[-1].what == use else self._edge
            slices.append(Slice(start, end, use))
        return Detail(calls, slices, transcript)
