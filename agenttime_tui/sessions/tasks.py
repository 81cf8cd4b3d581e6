"""Cuts a session into tasks, and finds the retries and fixed costs of each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from agenttime_tui.sessions.clocks import SessionClock
from agenttime_tui.sessions.model import LONG_CALL_S, Task, TaskType
from agenttime_tui.sessions.tokens import Messages
from agenttime_tui.timing.calls import Call
from agenttime_tui.timing.events import (
    COMMAND,
    COMPACTION,
    ERROR,
    FIRST_ACTIVITY,
    FIRST_HALT,
    HARNESS,
    INTERRUPT,
    LIMIT,
    MODEL,
    PROMPT,
    REPLY,
    RESULT,
    RETRY,
    Event,
    ModelChange,
    Prompt,
    Retry,
    kind_of,
    of_kind,
    time_of,
)
from agenttime_tui.timing.intervals import Interval, length, union, without, working_clock
from agenttime_tui.timing.model import MAIN
from agenttime_tui.timing.tools import COMMAND_TOOLS, DELEGATING_TOOLS, EDITING_TOOLS, SPAWNING_TOOLS

# A task has the first type of which it called a tool; else `read`, or `answer` with no call at all.
_TYPE_TOOLS: dict[TaskType, frozenset[str]] = {
    "delegate": SPAWNING_TOOLS,
    "edit": EDITING_TOOLS,
    "run": COMMAND_TOOLS,
}
_WORDS = frozenset({REPLY, RESULT, RETRY, ERROR, LIMIT, INTERRUPT})  # a task lasts to the last of these
_NOTED = frozenset({COMPACTION, RETRY})
_TOO_MANY_REQUESTS = 429
_NO_SETUP = ModelChange(0.0, MODEL, "", "")


class _FixedCost(NamedTuple):
    tool: str
    parts: list[Interval]  # a call, and those that polled its command


class _Turn:
    """What lies between one of the person's turns and the next."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.last_word = 0.0
        self.noted: list[Event] = []  # its compactions and retries of requests
        self.calls: dict[str, list[Call]] = defaultdict(list)  # by agent
        self.tokens = 0
        self.permissions: list[float] = []
        self.fixed: list[_FixedCost] = []


def tasks_in(
    session: str, events: Mapping[str, list[Event]], messages: Sequence[Messages], clock: SessionClock
) -> list[Task]:
    main = events.get(MAIN, [])
    turns = _turns(events, messages, clock)
    for turn in turns:
        turn.fixed = [cost for own in turn.calls.values() for cost in _fixed_costs(own, len(events) > 1)]
    fixed_before = _fixed_clock(turns, clock)
    setups = [ModelChange(*event) for event in of_kind(main, MODEL)] or [_NO_SETUP]
    tasks: list[Task] = []
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        if turn.prompt.author == COMMAND and not turn.last_word:
            continue  # such as /model, which gives the agent nothing to do
        start, calls = turn.prompt.at, [call for own in turn.calls.values() for call in own]
        end = max([start, turn.last_word, *[own[-1].start for own in turn.calls.values()]])
        setup = setups[max(0, bisect_right(setups, end, key=time_of) - 1)]
        task = Task(
            session=session,
            number=len(tasks) + 1,
            start=start,
            end=end,
            type=_task_type({call.tool for call in calls}),
            model=setup.model,
            effort=setup.effort,
            model_s=round(clock.model_before(end) - clock.model_before(start), 3),
            tool_s=round(clock.tool_before(end) - clock.tool_before(start), 3),
            fixed_s=round(fixed_before(end) - fixed_before(start), 3),
            steps=len(calls),
            tokens=turn.tokens,
            gap_s=round(following.prompt.at - end, 3) if following else None,
            compactions=len([own for own in turn.noted if kind_of(own) == COMPACTION and time_of(own) < end]),
            open=not following and _is_under_way(main),
            loops=tuple(loop for own in turn.calls.values() for loop in _loops(own)),
            long_calls=tuple((cost.tool, length(cost.parts)) for cost in turn.fixed),
            permissions=tuple(turn.permissions),
            throttles=tuple(_throttles(turn.noted, end)) if turn.noted else (),
        )
        tasks.append(task)
    return tasks


def _turns(
    events: Mapping[str, list[Event]], messages: Sequence[Messages], clock: SessionClock
) -> list[_Turn]:
    prompts = (Prompt(*event) for event in of_kind(events.get(MAIN, ()), PROMPT))
    turns = [_Turn(prompt) for prompt in prompts if prompt.author != HARNESS]
    starts = [turn.prompt.at for turn in turns]
    by_place = [_Turn(Prompt(0.0, PROMPT, 0, HARNESS)), *turns]  # the first takes what lies before any turn
    for own in events.values():
        edges = [bisect_left(own, start, key=time_of) for start in starts]
        for turn, (first, after) in zip(turns, pairwise([*edges, len(own)]), strict=True):
            turn.last_word = max(turn.last_word, _last_word(own[first:after]))
        for event in [event for event in own if kind_of(event) in _NOTED]:
            by_place[bisect_right(starts, time_of(event))].noted.append(event)
    for agent, calls in clock.calls.items():
        for call in calls:
            by_place[bisect_right(starts, call.start)].calls[agent].append(call)
    for group in messages:
        for reply in group.replies:
            by_place[bisect_right(starts, reply.at)].tokens += reply.input + reply.output + reply.cache_write
    for start, end in clock.permissions:
        by_place[bisect_right(starts, start)].permissions.append(round(end - start, 3))
    return turns


def _fixed_clock(turns: list[_Turn], clock: SessionClock) -> Callable[[float], float]:
    """The tool time before a moment that went on long calls, or on long waits for background work."""
    slow = [part for turn in turns for cost in turn.fixed for part in cost.parts]
    slow += [(start, end) for start, end in clock.background if end - start > LONG_CALL_S]
    return working_clock(without(clock.tool, without(clock.tool, union(slow))) if slow else [])


def _last_word(events: list[Event]) -> float:
    for event in reversed(events):
        if kind_of(event) in _WORDS:
            return float(time_of(event))
    return 0.0


def _is_under_way(main: list[Event]) -> bool:
    last = next(kind_of(event) for event in reversed(main) if kind_of(event) >= FIRST_ACTIVITY)
    return bool(last < FIRST_HALT and last != REPLY)


def _task_type(tools: set[str]) -> TaskType:
    for task_type, own in _TYPE_TOOLS.items():
        if not own.isdisjoint(tools):
            return task_type
    return "read" if tools else "answer"


def _loops(calls: Sequence[Call]) -> Iterator[int]:
    """For each retry of one agent, the calls from the failed one to the next of that tool."""
    failed: dict[str, int] = {}  # by tool, the place of its latest failure that is not answered yet
    for place, call in enumerate(calls):
        # A call made before the failure was known is no answer to it.
        if call.tool in failed and not call.polls and calls[failed[call.tool]].end <= call.start:
            yield place - failed.pop(call.tool)
        if call.outcome == "failed":
            failed[_command_tool(call, calls)] = place


def _command_tool(call: Call, calls: Sequence[Call]) -> str:
    """A poll stands for the call that began its command."""
    if not call.polls:
        return call.tool
    return next((other.tool for other in calls if other.key == call.polls), call.tool)


def _fixed_costs(calls: Sequence[Call], has_subagents: bool) -> list[_FixedCost]:
    """Each for as long as it really ran. A subagent's work is counted in its own steps."""
    polled = {call.polls for call in calls} - {0}
    commands: dict[int, _FixedCost] = {}
    for call in calls:
        if call.end - call.start <= LONG_CALL_S and (call.polls or call.key) not in polled:
            continue
        if not call.waited and not (has_subagents and call.tool in DELEGATING_TOOLS):
            command = commands.setdefault(call.polls or call.key, _FixedCost(call.tool, []))
            command.parts.append((call.start, call.end))
    return [cost for cost in commands.values() if length(cost.parts) > LONG_CALL_S]


def _throttles(events: list[Event], end: float) -> Iterator[float]:
    for event in of_kind(events, RETRY):
        retry = Retry(*event)
        if retry.status == _TOO_MANY_REQUESTS and retry.at + retry.wait_s <= end:
            yield retry.wait_s
