"""One agent's events, folded into a small state that can be stored and taken up again."""

from math import inf
from typing import Any, NamedTuple

from agenttime_tui.timing import failures, usage
from agenttime_tui.timing.events import (
    ADVICE,
    CALL,
    CUT_OFF,
    ERROR,
    FAILED,
    FIRST_ACTIVITY,
    FIRST_HALT,
    INTERRUPT,
    LIMIT,
    MODEL,
    OK,
    PLACE,
    PROMPT,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    STOPPED,
    TURN_END,
    Advice,
    ApiError,
    CallEnd,
    Event,
    LimitHit,
    ModelChange,
    Place,
    in_order,
    kind_of,
    time_of,
)
from agenttime_tui.timing.failures import Streak
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import Episode, Limit, ModelUse, project_name
from agenttime_tui.timing.stalls import (
    AT_ONCE_S,
    HUNG_REPLY_S,
    LONG_WAIT_S,
    SETUP_S,
    WINDING_DOWN_S,
    WRITE_LAG_S,
)
from agenttime_tui.timing.tools import HUMAN_TOOLS, QUICK_S, use_of_call, wait_before

_RETRY_EPISODE = 3  # requests with no reply
_MESSAGES_KEPT = 8  # the lines of one message lie close together


class OutsideMark(NamedTuple):
    """Something that befell the whole run, which an agent's own lines do not show."""

    at: float
    stops: bool  # a launch began or ended; else the client asked for a permission


class PromptedCall(NamedTuple):
    """A call that was open when the client asked for a permission, perhaps for another."""

    prompt_at: float
    start: float
    end: float
    tool: str


class AgentState:
    """The result always equals a fold of all events in time order, however they were delivered."""

    def __init__(self) -> None:
        self.first = self.last = 0.0
        self.stretches: list[Interval] = []  # closed; work, but for `waits` and `outages`
        self.stretch = self.edge = 0.0  # the open stretch
        self.waits: list[Interval] = []  # for a person
        self.outages: list[Interval] = []
        self.marks: list[OutsideMark] = []  # those that it has been folded with
        self.prompted: list[PromptedCall] = []
        self.acted = 0.0  # when the latest activity was logged
        self.action: int = PROMPT
        self.latest: list[Event] = []  # the activity of that moment, to tell repeats
        self.halt = 0
        self.limit: Limit | None = None  # if that is its last word
        self.error: ApiError | None = None  # likewise
        self.quiet_s = 0.0  # before its latest interruption
        self.stopped_by_person = False  # in a call
        self.failed_call: Interval = (0.0, 0.0)  # the latest
        self.asked = 0.0  # when the present wait for the model began
        self.served = 0.0  # when the latest answered wait began
        self.requests = 0
        self.requested = 0.0
        self.calls: dict[int, tuple[float, str]] = {}  # the open ones' starts and tools
        self.messages: dict[int, Event] = {}  # the latest ones' last lines
        self.counted: list[Event] = []  # those of them that are in `usage`
        self.advice: dict[int, Event] = {}
        self.usage: list[ModelUse] = []
        self.replies = self.steps = self.failed_steps = 0
        self.tool_s = self.reply_s = 0.0
        self.longest: dict[str, float] = {}  # of the calls that really ran, by tool
        self.streaks: dict[str, Streak] = {}
        self.failing: Episode | None = None
        self.episodes: list[Episode] = []
        self.limits: list[Limit] = []
        self.model = self.effort = self.folder = self.version = ""
        self.headless = False

    @property
    def last_work(self) -> float:
        """Lines that only wind an agent down do not show that its run goes on."""
        return self.edge - WINDING_DOWN_S if self.halt == INTERRUPT else self.edge

    def extend(self, events: list[Event], gap_s: float, marks: list[OutsideMark]) -> bool:
        """Take in new events. False, with nothing changed, if they reach too far into the past."""
        batch = in_order(events)
        if self.first:
            batch = [event for event in batch if event not in self.latest]
            if not self._follows(batch):
                return False
        elif batch:
            self.first = self.last = self.stretch = self.edge = self.acted = self.asked = time_of(batch[0])
        if batch:
            self._fold(batch, gap_s, [mark for mark in reversed(marks) if mark.at >= self.last])
            self._close_batch(batch)
        return True

    def agrees_with(self, marks: list[OutsideMark]) -> bool:
        """If not, a mark was learnt after the lines around it, and all must be folded again."""
        return self.marks == [mark for mark in marks if self.first <= mark.at < self.last]

    def _follows(self, batch: list[Event]) -> bool:
        for event in batch:
            at, kind = time_of(event), kind_of(event)
            if at >= self.last:
                break
            if at < self.stretch or self.halt or self.marks or kind >= FIRST_HALT:
                return False
            if kind >= FIRST_ACTIVITY and (at < self.acted or kind not in (REPLY, CALL)):
                return False
        return True

    def _fold(self, batch: list[Event], gap_s: float, marks: list[OutsideMark]) -> None:
        # The hottest loop of an index: events are read by position, and rare kinds are handled out of line.
        calls, longest = self.calls, self.longest
        next_mark = marks[-1].at if marks else inf
        for event in batch:
            at, kind = event[0], event[1]
            if at > next_mark:
                next_mark = self._pass_marks(marks, at)
            if at > self.edge:
                if self.halt:
                    if kind < FIRST_ACTIVITY or kind == TURN_END:  # bookkeeping is no return to work
                        self._note(event)
                        continue
                    self._start_again(at)
                elif (
                    at - self.edge > gap_s
                    or (kind == RESULT and event[3] == CUT_OFF)
                    or (kind == PROMPT and at - self.edge > AT_ONCE_S)
                    or (kind == REQUEST and at - self.edge > SETUP_S and self.action not in (REQUEST, RETRY))
                ):
                    self._skip_silence(at)
                self.edge = at
            if kind < FIRST_ACTIVITY:
                if kind:
                    self._note(event)
                continue
            if calls and self.acted >= self.stretch:
                self.tool_s += at - self.acted
            if kind == REPLY:
                if event[2] not in self.messages:
                    if self.requests > 1:
                        self._end_retries(at)
                    if self.action != REPLY and self.action != CALL:
                        waited = at - self.asked
                        self.reply_s += waited if waited < LONG_WAIT_S else LONG_WAIT_S
                        self.served = self.asked
                        if self.action == RESULT:
                            calls.clear()  # their results were lost, or the model would not speak
                    self.requests, self.error = 0, None
                if at - self.asked > LONG_WAIT_S and not calls:
                    self.episodes.append(Episode(self.asked, at, "model"))
                self.messages[event[2]] = event
                self.asked = at
            elif kind == CALL:
                calls[event[2]] = (at, event[3])
                self.steps += 1
            elif kind == RESULT:
                if call := calls.pop(event[2], None):
                    took, tool = at - call[0], call[1]
                    if (
                        took > QUICK_S
                        or event[3]
                        or len(event) > 4
                        or self.streaks
                        or self.marks
                        or tool in HUMAN_TOOLS
                    ):
                        self._end_call(call[0], tool, CallEnd(*event), gap_s)
                    elif took > longest.get(tool, 0.0):
                        longest[tool] = took
                self.asked = at
            elif kind == REQUEST:
                calls.clear()
                self.requests, self.requested = self.requests + 1, at
            elif kind == RETRY:
                self.requests, self.requested = max(self.requests, 1) + 1, at
            else:
                self._end_turn(event)
            self.acted, self.action = at, kind

    def _pass_marks(self, marks: list[OutsideMark], at: float) -> float:
        """Apply those that lie before `at`, and return the time of the next. The latest comes first."""
        while marks and marks[-1].at < at:
            self.marks.append(mark := marks.pop())
            if mark.stops and not self.halt and at - mark.at > WRITE_LAG_S:
                self.calls.clear()
                self._start_again(at)
        return marks[-1].at if marks else inf

    def _skip_silence(self, at: float) -> None:
        self.stretches.append((self.stretch, self.edge))
        self.stretch = self.edge = at

    def _start_again(self, at: float) -> None:
        self._skip_silence(at)
        self.acted = self.asked = at
        self.halt, self.limit, self.error, self.requests = 0, None, None, 0

    def _note(self, event: Event) -> None:
        kind = kind_of(event)
        if kind == MODEL:
            change = ModelChange(*event)
            self._count_usage()
            self.model, self.effort = change.model, change.effort or self.effort
        elif kind == PLACE:
            place = Place(*event)
            if self.folder in ("", project_name(place.folder)):  # an export keeps only the folder's name
                self.folder = place.folder
            self.version, self.headless = place.version, place.headless
        elif kind == ADVICE:
            advice = Advice(*event)
            earlier = self.advice.get(advice.key)
            self.advice[advice.key] = usage.as_reply(advice)
            self._add_usage(advice.model, [self.advice[advice.key]], [earlier] if earlier else [])
        elif kind == TURN_END:
            self.halt = TURN_END

    def _end_retries(self, at: float) -> None:
        if self.requests >= _RETRY_EPISODE:
            self.episodes.append(Episode(self.asked, at, "retries", "", self.requests))
        self.outages += self.open_outage()

    def open_outage(self, until: float = 0.0) -> list[Interval]:
        """Requests that go unanswered for longer than any reply takes are no work."""
        if self.requests > 1 and self.requested - self.asked > HUNG_REPLY_S:
            return [(self.asked, max(self.requested, until))]
        return []

    def _end_call(self, start: float, tool: str, end: CallEnd, gap_s: float) -> None:
        asked = max(start, self.acted)  # a call waits for its turn behind the others of its message
        if wait_s := wait_before(end.at - asked, end):
            self.waits.append((asked, asked + wait_s))
            start = asked + wait_s
        took = end.at - start
        prompts = [mark.at for mark in self.marks if not mark.stops and start <= mark.at]
        self.prompted += [PromptedCall(at, start, end.at, tool) for at in prompts]
        use = use_of_call(tool, took, end, gap_s)
        if use == "human":
            self.waits.append((start, end.at))
        elif use == "tool" and not prompts:
            self.longest[tool] = max(took, self.longest.get(tool, 0.0))
            if took > LONG_WAIT_S:
                self.episodes.append(Episode(start, end.at, "tool", tool))
        self.stopped_by_person = end.outcome == STOPPED
        if end.outcome == FAILED:
            self.failed_steps += 1
            self.failed_call = (start, end.at)
            streak = self.streaks[tool] = failures.after_failure(self.streaks.get(tool) or Streak(end.at))
            self.failing = failures.loop_of(streak, tool, end.at, self.failing)
        elif end.outcome == OK and self.streaks:
            self.streaks = failures.after_success(self.streaks, tool)
            if self.failing and self.failing.tool not in self.streaks:
                self.episodes.append(self.failing)
                self.failing = None

    def _end_turn(self, event: Event) -> None:
        """A prompt, an error or a halt: whatever was under way is over."""
        at, kind = time_of(event), kind_of(event)
        self.outages += self.open_outage(at)
        self.calls.clear()
        self.requests, self.asked = 0, at
        if kind == LIMIT:
            hit = LimitHit(*event)
            self.limit = Limit(at, hit.resets_at, hit.usage)
            self.limits.append(self.limit)
        elif kind == ERROR:
            self.error = ApiError(*event)
        elif kind == INTERRUPT:
            # An interruption fails the open call first, which is no sign of life.
            started, failed_at = self.failed_call
            self.quiet_s = at - (started if at - failed_at < WRITE_LAG_S else self.acted)
        elif kind == PROMPT:
            self.error = None
        # Two files give the lines of one moment in no order, so only a later line ends a limit.
        if kind >= FIRST_HALT:
            self.halt = kind
        elif self.halt == TURN_END:
            self.halt = 0

    def _close_batch(self, batch: list[Event]) -> None:
        self.last = max(self.last, time_of(batch[-1]))
        self.latest = [event for event in self.latest if time_of(event) == self.acted]
        for event in reversed(batch):
            if time_of(event) < self.acted:
                break
            if kind_of(event) >= FIRST_ACTIVITY and time_of(event) == self.acted:
                self.latest.append(event)
        self._count_usage()

    def _count_usage(self) -> None:
        messages = list(self.messages.values())
        if messages != self.counted:
            self.replies += len(messages) - len(self.counted)
            self._add_usage(self.model, messages, self.counted)
            self.messages = dict(list(self.messages.items())[-_MESSAGES_KEPT:])
            self.counted = messages[-_MESSAGES_KEPT:]

    def _add_usage(self, model: str, added: list[Event], taken: list[Event]) -> None:
        """`taken` are lines that were counted before."""
        with_added = [*self.usage, *usage.usage_of(model, added)]
        self.usage = list(usage.total_usage(with_added, less=usage.usage_of(model, taken)))

    def pack(self) -> dict[str, Any]:
        """By field name, without the fields that still have their first value."""
        packed = {name: value for name, value in vars(self).items() if value != _FRESH[name]}
        packed.pop("counted", None)
        for name in packed.keys() & _KEYED_BY_NUMBER:
            packed[name] = list(packed[name].items())
        return packed

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> "AgentState":
        state = cls()
        for name, value in packed.items():
            if name in _KEYED_BY_NUMBER:
                value = {key: tuple(item) for key, item in value}
            elif make := _MAKERS.get(name):
                value = _remade(make, value, _FRESH[name])
            setattr(state, name, value)
        state.counted = list(state.messages.values())
        return state


_FRESH = vars(AgentState())
_KEYED_BY_NUMBER = {"calls", "messages", "advice"}  # JSON has only texts as keys
# What JSON turns into lists, by the field that holds one or many.
_MAKERS: dict[str, Any] = {
    "stretches": tuple,
    "waits": tuple,
    "outages": tuple,
    "latest": tuple,
    "failed_call": tuple,
    "marks": OutsideMark._make,
    "prompted": PromptedCall._make,
    "limit": Limit._make,
    "limits": Limit._make,
    "error": ApiError._make,
    "usage": ModelUse._make,
    "streaks": Streak._make,
    "failing": Episode._make,
    "episodes": Episode._make,
}


def _remade(make: Any, value: Any, fresh: object) -> object:
    if isinstance(fresh, dict):
        return {key: make(item) for key, item in value.items()}
    if isinstance(fresh, list):
        return [make(item) for item in value]
    return make(value)
