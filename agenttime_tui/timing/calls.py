"""An agent's time in detail: each tool call, and its span cut into model, tool and waiting time."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.timing.events import (
    CALL,
    FIRST_ACTIVITY,
    FIRST_HALT,
    HARNESS,
    LIMIT,
    PROMPT,
    REPLY,
    REQUEST,
    RESULT,
    TURN_END,
    Event,
)
from agenttime_tui.timing.stalls import HUMAN_TOOLS


class Call(NamedTuple):
    start: float
    end: float
    tool: str
    key: int
    outcome: str  # ok, failed, open, or cut (no result ever came)


class Slice(NamedTuple):
    start: float
    end: float
    what: str  # model, tool, or a wait: human, limit or idle


class _Calls:
    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._unanswered: dict[int, int] = {}

    def extend(self, events: Sequence[Event]) -> "_Calls":
        calls, unanswered = self._calls, self._unanswered
        for event in events:
            at, kind = event[0], event[1]
            if kind == CALL:
                unanswered[event[2]] = len(calls)
                calls.append(Call(at, at, event[3], event[2], "open"))
            elif kind == RESULT and event[2] in unanswered:
                index = unanswered.pop(event[2])
                start, _, tool, key, _ = calls[index]
                calls[index] = Call(start, at, tool, key, "failed" if event[3] else "ok")
            elif kind in (REQUEST, PROMPT) or kind >= FIRST_HALT:
                for index in unanswered.values():
                    calls[index] = calls[index]._replace(end=at, outcome="cut")
                unanswered.clear()
        return self

    def until(self, moment: float) -> list[Call]:
        calls = self._calls[:]
        for index in self._unanswered.values():
            calls[index] = calls[index]._replace(end=max(calls[index].start, moment))
        return calls


class _Slices:
    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._slices: list[Slice] = []
        self._calls: dict[int, str] = {}
        self._edge: float | None = None
        self._last, self._doing, self._previous = 0.0, "model", TURN_END

    def extend(self, events: Sequence[Event]) -> "_Slices":
        if not events:
            return self
        edge = events[0][0] if self._edge is None else self._edge
        calls, doing, previous = self._calls, self._doing, self._previous
        for event in events:
            at, kind = event[0], event[1]
            if kind < FIRST_ACTIVITY:
                continue
            if at > edge:
                # Old clients do not log the end of a turn: a person's prompt after a reply shows it.
                answering = (
                    kind == PROMPT and event[3] != HARNESS and previous in (REPLY, TURN_END) and not calls
                )
                self._advance(self._slices, edge, at, "human" if answering and doing != "limit" else doing)
                edge = at
            if kind == CALL:
                calls[event[2]] = event[3]
            elif kind == RESULT:
                calls.pop(event[2], None)
            elif kind in (REQUEST, PROMPT) or kind >= FIRST_HALT:
                calls.clear()
            if kind == TURN_END:
                doing = "limit" if doing == "limit" else "human"
            elif kind >= FIRST_HALT:
                doing = "limit" if kind == LIMIT else "idle"
            elif calls:
                doing = "human" if HUMAN_TOOLS.issuperset(calls.values()) else "tool"
            else:
                doing = "model"
            previous = kind
        self._edge, self._last, self._doing, self._previous = edge, events[-1][0], doing, previous
        return self

    def _advance(self, slices: list[Slice], edge: float, to: float, what: str) -> None:
        if what == "model" and to - edge > self._gap_s:
            what = "idle"
        if slices and slices[-1].what == what:
            slices[-1] = Slice(slices[-1].start, to, what)
        else:
            slices.append(Slice(edge, to, what))

    def until(self, moment: float) -> list[Slice]:
        slices, end = self._slices[:], max(moment, self._last)
        if self._edge is not None and end > self._edge:
            self._advance(slices, self._edge, end, self._doing)
        return slices


def calls_of(events: Sequence[Event], until: float) -> list[Call]:
    """By start. Events come in order; a call with no result yet lasts to `until`."""
    return _Calls().extend(events).until(until)


def slices_of(events: Sequence[Event], until: float, gap_s: float) -> list[Slice]:
    """From the first event to `until` with no hole or overlap, so parallel calls count once."""
    return _Slices(gap_s).extend(events).until(until)


class Detail(NamedTuple):
    """One agent, close up."""

    calls: Sequence[Call] = ()
    slices: Sequence[Slice] = ()
    transcript: str = ""  # its path, while it is still there


class CallLog:
    """The calls and slices of an agent that may still write."""

    def __init__(self, events: Sequence[Event], gap_s: float) -> None:
        self._calls, self._slices = _Calls(), _Slices(gap_s)
        self._latest: list[Event] = []  # of the latest moment, to tell repeats
        self.extend(events)

    def extend(self, events: Sequence[Event]) -> bool:
        """Take in events that are in order. False, with nothing changed, if they do not follow the others."""
        if self._latest and events and events[0][0] < self._latest[0][0]:
            return False
        if fresh := [event for event in events if event not in self._latest]:
            self._calls.extend(fresh)
            self._slices.extend(fresh)
            self._latest = [event for event in (*self._latest, *fresh) if event[0] == fresh[-1][0]]
        return True

    def detail(self, until: float, transcript: str) -> Detail:
        return Detail(self._calls.until(until), self._slices.until(until), transcript)
