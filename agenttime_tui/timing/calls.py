"""An agent's time in detail: each tool call, and its span cut into model, tool and waiting time."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.timing.events import (
    CALL,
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
    kind_of,
    time_of,
)
from agenttime_tui.timing.stalls import AT_ONCE_S, HUNG_REPLY_S
from agenttime_tui.timing.tools import HUMAN_TOOLS, use_of_call

Use = Literal["model", "tool", "human", "limit", "idle"]
CallOutcome = Literal["ok", "failed", "refused", "open", "cut"]

_TURN_SETUP_S = 60.0  # Codex logs the start of a turn before its prompt
_OUTCOMES: dict[int, CallOutcome] = {OK: "ok", REFUSED: "refused", CUT_OFF: "cut", STOPPED: "cut"}


class Call(NamedTuple):
    """One that is not known to have run, such as one that a kill left open, has no length."""

    start: float
    end: float
    tool: str
    key: int
    outcome: CallOutcome
    waited: bool = False  # its time was a wait for a person


class Slice(NamedTuple):
    start: float
    end: float
    what: Use


class Detail(NamedTuple):
    """One agent, close up."""

    calls: Sequence[Call] = ()  # by start
    slices: Sequence[Slice] = ()  # with no hole or overlap, so parallel calls count once
    transcript: str = ""  # its path, while it is still there


class CallLog:
    """The calls and slices of an agent, which may still write."""

    def __init__(self, events: Sequence[Event], gap_s: float) -> None:
        self._gap_s = gap_s
        self._calls: list[Call] = []
        self._open: dict[int, int] = {}  # each open call's place, by its key
        self._slices: list[Slice] = []
        self._edge: float | None = None  # where the slices end
        self._last = 0.0
        self._doing: Use = "model"
        self._previous: int = TURN_END
        self._asked = 0.0  # when the present wait for the model began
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
        if self._edge is None:
            self._edge = self._asked = time_of(events[0])
        for event in events:
            if kind_of(event) >= FIRST_ACTIVITY:
                self._take(event)
        self._last = time_of(events[-1])
        self._latest = [event for event in (*self._latest, *events) if time_of(event) == self._last]
        return True

    def _take(self, event: Event) -> None:
        at, kind = time_of(event), kind_of(event)
        use = self._doing
        if kind == RESULT:
            use = self._end_call(CallEnd(*event))
        elif kind == CALL:
            start = CallStart(*event)
            self._open[start.key] = len(self._calls)
            self._calls.append(Call(at, at, start.tool, start.key, "open"))
        elif kind not in (REPLY, RETRY) and self._open:
            use = self._cut_calls(at, kind)
        elif kind == PROMPT and use != "limit" and Prompt(*event).author != HARNESS:
            # Old clients do not log the end of a turn: a person's prompt after a reply shows it.
            if self._previous in (REPLY, TURN_END):
                use = "human"
            elif at - (self._edge or at) > (_TURN_SETUP_S if self._previous == REQUEST else AT_ONCE_S):
                use = "idle"
        elif (
            kind in (REQUEST, RETRY)
            and self._previous in (REQUEST, RETRY)
            and at - self._asked > HUNG_REPLY_S
        ):
            self._blank_from(self._asked)  # an outage
            use = "idle"
        self._advance(at, use)
        self._doing, self._previous = self._doing_after(kind), kind
        if kind not in (REQUEST, RETRY):
            self._asked = at

    def _end_call(self, end: CallEnd) -> Use:
        if end.key not in self._open:
            return self._doing
        index = self._open.pop(end.key)
        start, _, tool, key, _, _ = self._calls[index]
        use = use_of_call(tool, end.at - start, end, self._gap_s)
        outcome = _OUTCOMES.get(end.outcome, "failed")
        if use == "idle":
            self._calls[index] = Call(start, start, tool, key, "cut")
            return use
        self._calls[index] = Call(start, end.at, tool, key, outcome, use == "human")
        return self._doing if self._open and use == "human" and tool in HUMAN_TOOLS else use

    def _cut_calls(self, at: float, kind: int) -> Use:
        """A halt ends calls that were running. A prompt or a request finds them left over from a kill."""
        ran = kind >= FIRST_HALT and at - (self._edge or at) <= self._gap_s
        for index in self._open.values():
            call = self._calls[index]
            self._calls[index] = call._replace(end=at if ran else call.start, outcome="cut")
        self._open.clear()
        return self._doing if ran else "idle"

    def _doing_after(self, kind: int) -> Use:
        if kind == TURN_END:
            return "limit" if self._doing == "limit" else "human"
        if kind >= FIRST_HALT:
            return "limit" if kind == LIMIT else "idle"
        if not self._open:
            return "model"
        asks = all(self._calls[index].tool in HUMAN_TOOLS for index in self._open.values())
        return "human" if asks else "tool"

    def _blank_from(self, moment: float) -> None:
        while self._slices and self._slices[-1].start >= moment:
            self._slices.pop()
        if self._slices:
            self._slices[-1] = self._slices[-1]._replace(end=min(moment, self._slices[-1].end))
        self._edge = moment

    def _advance(self, to: float, use: Use) -> None:
        if self._edge is not None and to > self._edge:
            self._append(self._slices, self._edge, to, use)
            self._edge = to

    def _append(self, slices: list[Slice], start: float, end: float, use: Use) -> None:
        if use == "model" and end - start > self._gap_s:
            use = "idle"
        if slices and slices[-1].what == use:
            slices[-1] = Slice(slices[-1].start, end, use)
        else:
            slices.append(Slice(start, end, use))

    def detail(self, until: float, transcript: str = "") -> Detail:
        """A call with no result yet lasts to `until`."""
        calls, slices = self._calls[:], self._slices[:]
        for index in self._open.values():
            calls[index] = calls[index]._replace(end=max(calls[index].start, until))
        if self._edge is not None and (end := max(until, self._last)) > self._edge:
            self._append(slices, self._edge, end, self._doing)
        return Detail(calls, slices, transcript)
