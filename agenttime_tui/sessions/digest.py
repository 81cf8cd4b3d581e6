"""Works out a session's tasks and totals from its events."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import inf

from agenttime_tui.sessions.clocks import SessionClock
from agenttime_tui.sessions.model import LONG_CALL_S, Counts, Measures, Quota, Session, Spent, Task
from agenttime_tui.timing.calls import Call, CallLog
from agenttime_tui.timing.events import (
    CALL,
    COMMAND,
    COMPACTION,
    ERROR,
    FIRST_ACTIVITY,
    FIRST_HALT,
    HARNESS,
    HUMAN,
    INTERRUPT,
    LIMIT,
    MODEL,
    PLACE,
    PROMPT,
    QUOTA,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    Event,
    in_order,
)
from agenttime_tui.timing.facts import Origin
from agenttime_tui.timing.intervals import Interval, union, without, working_clock
from agenttime_tui.timing.model import MAIN
from agenttime_tui.timing.tools import DELEGATING_TOOLS, HUMAN_TOOLS, QUICK_TOOLS

# A task has the first type of which it called a tool; else `read`, or `answer` with no call at all.
_TYPE_TOOLS = {
    "delegate": {"Agent", "Task", "Workflow", "spawn_agent"},
    "edit": {"Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"},
    "run": {"Bash", "PowerShell", "shell", "shell_command", "exec", "exec_command", "write_stdin"},
}
_WORDS = (REPLY, RESULT, RETRY, ERROR, LIMIT, INTERRUPT)  # a task lasts to the last of these
_CLOCK_SLACK_S = 2.0  # between a call's line and the hook's or telemetry's own time


class Digest:
    def __init__(self, events: Mapping[str, list[Event]], measures: Measures, gap_s: float) -> None:
        """`events` has at least one, and no agent without any."""
        self._measures = measures
        self._agents = {agent: in_order(own) for agent, own in events.items()}
        self._main = self._agents.get(MAIN, [])
        self._kinds: dict[int, list[Event]] = defaultdict(list)
        for own in self._agents.values():
            for event in own:
                self._kinds[event[1]].append(event)
        self._messages = list({event[2]: event for event in self._kinds[REPLY]}.values())
        self._calls = {agent: CallLog(own, gap_s).detail(0.0).calls for agent, own in self._agents.items()}
        self._waits = dict(self._permission_waits())
        self._clock = SessionClock(self._agents, self._waits.values(), gap_s)

    def session(self, origin: Origin, copy_of: Sequence[str] = (), copied: Interval | None = None) -> Session:
        kinds, clock = self._kinds, self._clock
        authors = Counter(event[3] for event in self._main if event[1] == PROMPT)
        logged_retries = sum(_api_retries(own, origin.harness) for own in self._agents.values())
        setups = [event for event in self._main if event[1] == MODEL]
        counts = Counts(
            human_turns=authors[HUMAN],
            commands=authors[COMMAND],
            subagents=len(self._agents.keys() - {MAIN}),
            model_calls=len(self._messages),
            failed_steps=sum(event[3] != 0 for event in kinds[RESULT]),
            interrupts=sum(event[1] == INTERRUPT for event in self._main),
            compactions=len(kinds[COMPACTION]) or len(self._measures.compactions),
            api_errors=len(kinds[ERROR]),
            api_retries=max(logged_retries, sum(self._measures.retries.values())),
            limits=len(kinds[LIMIT]),
        )
        return Session(
            id=origin.session,
            harness=origin.harness,
            parent=origin.parent,
            project=next((event[2] for event in (*self._main, *kinds[PLACE]) if event[1] == PLACE), ""),
            model=setups[-1][2] if setups else "",
            effort=setups[-1][3] if setups else "",
            start=clock.start,
            end=clock.end,
            permission_s=round(sum(end - start for start, end in union(self._waits.values())), 3),
            copy_of=copy_of,
            copied=copied,
            spent=self._spent(clock.start, clock.end),
            repeated=self._repeated(*copied) if copied else Spent(),
            counts=counts,
            quota=self._quota(),
            tasks=list(self._tasks(origin.session, setups)),
        )

    def _permission_waits(self) -> Iterator[tuple[int, Interval]]:
        calls = {call.key: call for own in self._calls.values() for call in own}
        for key, call in calls.items():
            # No file is read or edited for a minute: that call was waiting for a yes.
            slow = call.tool in QUICK_TOOLS and call.end - call.start > LONG_CALL_S
            if slow and call.outcome != "cut" and str(key) not in self._measures.ran:
                yield key, (call.start, call.end)
        for name, (start, end) in self._measures.waits.items():
            if asking := calls.get(int(name)):
                if start and start < asking.start - _CLOCK_SLACK_S:
                    continue  # an earlier call asked, and was refused
                start = max(start, asking.start)
            if 0 < start < end:
                yield int(name), (start, end)

    def _spent(self, start: float, end: float) -> Spent:
        return Spent(*self._clock.between(start, end), len(self._kinds[CALL]), *_usage(self._messages))

    def _repeated(self, start: float, end: float) -> Spent:
        """A fork copies the main transcript alone."""
        copied = [event for event in self._main if start <= event[0] <= end]
        messages = {event[2]: event for event in copied if event[1] == REPLY}
        steps = sum(event[1] == CALL for event in copied)
        return Spent(*self._clock.between(start, end), steps, *_usage(list(messages.values())))

    def _quota(self) -> Quota | None:
        said = [Quota(event[0], event[2], event[3]) for event in self._kinds[QUOTA]]
        replied = max((event[0] for event in self._messages), default=0.0)
        said += [Quota(e[0], 100, e[2]) for e in self._kinds[LIMIT] if e[3] and e[0] >= replied]
        return max(said, key=lambda quota: quota[:2], default=None)

    def _tasks(self, session: str, setups: list[Event]) -> Iterator[Task]:
        turns = [event for event in self._main if event[1] == PROMPT and event[3] != HARNESS]
        starts = [turn[0] for turn in turns]
        events: list[list[Event]] = [[] for _ in range(len(turns) + 1)]  # the last is for those before any
        for kind in (*_WORDS, COMPACTION):
            for event in self._kinds[kind]:
                events[bisect_right(starts, event[0]) - 1].append(event)
        calls: list[list[Call]] = [[] for _ in events]
        loops: list[list[int]] = [[] for _ in events]
        for own in self._calls.values():
            failed: dict[tuple[int, str], tuple[int, float]] = {}
            for position, call in enumerate(own):
                index = bisect_right(starts, call.start) - 1
                calls[index].append(call)
                # A call made before the failure was known is no answer to it.
                if failed and failed.get((index, call.tool), (0, inf))[1] <= call.start:
                    loops[index].append(position - failed.pop((index, call.tool))[0])
                if call.outcome == "failed":
                    failed[index, call.tool] = (position, call.end)
        long_calls = [list(self._long_calls(own)) for own in calls]
        slow = [(call.start, call.end) for own in long_calls for call in own]
        slow += [(start, end) for start, end in self._clock.background if end - start > LONG_CALL_S]
        quick_before = working_clock(without(self._clock.tool, union(slow)))
        clock, set_at, number = self._clock, [setup[0] for setup in setups], 0
        last_act = next((event[1] for event in reversed(self._main) if event[1] >= FIRST_ACTIVITY), 0)
        for index, (start, _, _, author) in enumerate(turns):
            own_events, following = events[index], starts[index + 1] if index + 1 < len(turns) else None
            words = [event[0] for event in own_events if event[1] != COMPACTION]
            if author == COMMAND and not words:
                continue  # such as /model: the agent had nothing to do
            end, number = max([start, *words, *(call.start for call in calls[index])]), number + 1
            setup = setups[max(0, bisect_right(set_at, end) - 1)][2:] if setups else ("", "")
            messages = {event[2]: event for event in own_events if event[1] == REPLY}
            tool_s = clock.tool_before(end) - clock.tool_before(start)
            yield Task(
                session=session,
                number=number,
                start=start,
                end=end,
                type=_task_type({call.tool for call in calls[index]}),
                model=setup[0],
                effort=setup[1],
                model_s=round(clock.model_before(end) - clock.model_before(start), 3),
                tool_s=round(tool_s, 3),
                fixed_s=max(0.0, round(tool_s - quick_before(end) + quick_before(start), 3)),
                steps=len(calls[index]),
                tokens=sum([event[3] + event[4] + event[5] for event in messages.values()]),
                compactions=sum(event[1] == COMPACTION and event[0] < end for event in own_events),
                open=following is None and last_act < FIRST_HALT and last_act != REPLY,
                gap_s=None if following is None else round(following - end, 3),
                loops=loops[index],
                long_calls=[(call.tool, round(call.end - call.start, 3)) for call in long_calls[index]],
                permissions=[round(b - a, 3) for a, b in self._waits.values() if start <= a <= end],
                throttles=[e[3] for e in own_events if e[1] == RETRY and e[2] == 429 and e[0] + e[3] <= end],
            )

    def _long_calls(self, calls: list[Call]) -> Iterator[Call]:
        """Each for as long as it really ran. A subagent's work is counted in its own steps."""
        for call in calls:
            if call.end - call.start <= LONG_CALL_S or call.outcome == "cut" or call.tool in HUMAN_TOOLS:
                continue
            start = self._waits[call.key][1] if call.key in self._waits else call.start
            if ran := self._measures.ran.get(str(call.key)):
                start = max(call.start, call.end - ran[0])
            delegated = call.tool in DELEGATING_TOOLS and len(self._agents) > 1
            if call.end - start > LONG_CALL_S and not delegated:
                yield call._replace(start=start)


def _usage(messages: list[Event]) -> tuple[int, int, int, int, int]:
    fresh, output, written, read, reasoning = (
        sum([message[column] for message in messages if len(message) > column]) for column in range(3, 8)
    )
    return fresh, output, written, read, reasoning


def _task_type(tools: set[str]) -> str:
    named = (name for name, own in _TYPE_TOOLS.items() if not own.isdisjoint(tools))
    return next(named, "read" if tools else "answer")


def _api_retries(events: list[Event], harness: str) -> int:
    """A client logs the error, or the next request, or both. In Codex a request is a whole turn."""
    total = errors = requests = 0
    for event in events:
        if event[1] == RETRY:
            errors += 1
        elif event[1] == REQUEST:
            requests += harness == "claude"
        elif event[1] >= FIRST_ACTIVITY and (errors or requests):
            total += max(errors, requests - 1)
            errors = requests = 0
    return total + max(errors, requests - 1)
