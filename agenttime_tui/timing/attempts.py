"""Names a run's agents, works out which are attempts at one job, and splits stages into rounds."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Literal

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.events import INTERRUPT
from agenttime_tui.timing.facts import JournalWord
from agenttime_tui.timing.model import MAIN, NO_LABEL, GroupBy, RunKind, label_prefix, stage_name
from agenttime_tui.timing.run_facts import RunFacts, Standing
from agenttime_tui.timing.stalls import HUNG_TOOL_S, WINDING_DOWN_S

_HANDOVER_S = 0.5  # one agent's last line can follow the next one's first by a moment


class Attempt:
    """What is known of an agent before its clocks are read."""

    def __init__(self, agent: str, start: float, end: float, label: str, title: str) -> None:
        self.agent, self.start, self.end = agent, start, end
        self.label, self.title = label, title
        self.job: int | str = agent
        self.number = 1
        self.word: JournalWord | Literal[""] = ""  # the journal's last
        self.next: Attempt | None = None  # at its job
        self.repeats = False  # its job had already returned a result
        self.started_again = False  # and that result was its own
        self.followed = False
        self.at_work = False

    @property
    def closed(self) -> bool:
        return self.word in ("result", "failed") or self.next is not None

    @property
    def stage(self) -> str:
        return stage_name(self.title, self.label)

    def group(self, by: GroupBy) -> str:
        return self.stage if by == "stage" else label_prefix(self.label) or NO_LABEL


def attempts_of(
    facts: RunFacts, states: Mapping[str, AgentState], kind: RunKind, gap_s: float
) -> list[Attempt]:
    """By start."""
    standings = facts.standings()
    attempts = _named(facts, states, kind)
    for attempt in attempts:
        attempt.word = _word(standings.get(attempt.agent), states.get(attempt.agent), facts, attempt.agent)
    _join_by_key(attempts, standings)
    if kind == "workflow":
        _join_by_name(attempts, standings, facts, states, gap_s)
    for attempt in attempts:
        if later := attempt.next:
            later.job, later.number = attempt.job, attempt.number + 1
            later.repeats = attempt.repeats or attempt.word == "result"
    # Old journals name nobody, and the record names only a job's last attempt; all share that name.
    names = {
        attempt.job: (attempt.label, attempt.title) for attempt in attempts if attempt.label or attempt.title
    }
    for attempt in attempts:
        if not (attempt.label or attempt.title):
            attempt.label, attempt.title = names.get(attempt.job, ("", ""))
        state = states.get(attempt.agent)
        attempt.at_work = state is not None and not state.halt and not attempt.closed
    return attempts


def _named(facts: RunFacts, states: Mapping[str, AgentState], kind: RunKind) -> list[Attempt]:
    spans = [(state.first, agent, state.last) for agent, state in states.items()]
    for agent, row in facts.rows.items():
        if agent not in states and row.start is not None:
            spans.append((row.start, agent, max(row.start, row.end or 0.0)))
    attempts = []
    for start, agent, end in sorted(spans):
        label, title = facts.naming(agent)
        if kind == "session":
            label, title = (MAIN, "Main") if agent == MAIN else (label, "Subagents")
        attempts.append(Attempt(agent, start, end, label, title))
    return attempts


def _word(
    standing: Standing | None, state: AgentState | None, facts: RunFacts, agent: str
) -> JournalWord | Literal[""]:
    row = facts.rows.get(agent)
    if not standing:
        return "result" if row and row.done else ""
    if standing.word == "started" and row and row.done and (not state or state.last <= row.at):
        return "result"  # the journal's line is missing or damaged
    if standing.word == "either":
        return "failed" if not state or state.limit or state.error else "started"
    return standing.word


def _join_by_key(attempts: Sequence[Attempt], standings: Mapping[str, Standing]) -> None:
    latest: dict[int, Attempt] = {}
    for attempt in attempts:
        if standing := standings.get(attempt.agent):
            attempt.repeats = attempt.started_again = standing.again
            earlier, latest[standing.job] = latest.get(standing.job), attempt
            if not earlier:
                attempt.job = standing.job
            elif earlier.end <= attempt.start + WINDING_DOWN_S:
                earlier.next = attempt


def _join_by_name(
    attempts: Sequence[Attempt],
    standings: Mapping[str, Standing],
    facts: RunFacts,
    states: Mapping[str, AgentState],
    gap_s: float,
) -> None:
    """An edited script gives the same work a new key. But scripts also give one label to many items."""
    unfinished: dict[tuple[str, str], list[Attempt]] = {}
    shared, joined = _shared_names(attempts), {attempt.next for attempt in attempts}
    all_ended = -inf
    for later in attempts:
        name = later.label, later.title
        for earlier in unfinished.get(name, ()) if later not in joined else ():
            if earlier.next or earlier.end > later.start + 2 * _HANDOVER_S:
                continue
            resumed = facts.stopped_between(earlier.end, later.start) or later.start - all_ended > gap_s
            replaced = _was_replaced(earlier, states[earlier.agent], later, standings.get(later.agent), gap_s)
            if resumed or (replaced and name not in shared):
                earlier.next = later
                break
            if name not in shared and not later.label.isalpha() and later.word != "failed":
                earlier.followed = earlier.word == "failed"  # the script may have tried it again
        if later.label and later.word != "result" and later.agent in states:
            unfinished.setdefault(name, []).append(later)
        all_ended = max(all_ended, later.end)


def _shared_names(attempts: Sequence[Attempt]) -> set[tuple[str, str]]:
    """The labels and titles of agents that worked at the same time."""
    ends: dict[tuple[str, str], float] = {}
    shared = set()
    for attempt in attempts:
        name = attempt.label, attempt.title
        if ends.get(name, -inf) > attempt.start + 2 * _HANDOVER_S:
            shared.add(name)
        ends[name] = max(ends.get(name, -inf), attempt.end)
    return shared


def _was_replaced(
    earlier: Attempt, state: AgentState, later: Attempt, standing: Standing | None, gap_s: float
) -> bool:
    """Whether the client put `later` in the place of an agent that the journal never closed."""
    if earlier.word == "failed":
        return False
    if state.halt == INTERRUPT or later.start - earlier.end > gap_s:
        return True
    if later.word != "result" or later.start - earlier.end > WINDING_DOWN_S or state.halt:
        return False
    return (standing is not None and not standing.started) or later.end - earlier.end > HUNG_TOOL_S


def round_numbers(attempts: Sequence[Attempt], by: GroupBy) -> list[int]:
    """Each attempt's round within its group, from 0. Attempts come by start.

    A round begins once the group's earlier agents have all ended, if another group has come and
    gone since, or if the labels or titles count up (`build1:…`, `build2:…`). A pipeline's stages
    interleave without doing either. Another attempt at a job belongs to the round of the first.
    """
    numbers: list[int] = []
    current: dict[str, int] = {}
    busy_until: dict[str, float] = {}
    latest: dict[str, Attempt] = {}  # to begin a job
    of_job: dict[tuple[str, int | str], int] = {}

    def another_came_and_went(group: str, before: float) -> bool:
        since = max(busy_until[group] - _HANDOVER_S, latest[group].start)
        return any(
            other != group
            and own.start >= since
            and own.start > latest[group].start
            and busy_until[other] <= before + _HANDOVER_S
            for other, own in latest.items()
        )

    for attempt in attempts:
        group = attempt.group(by)
        if (group, attempt.job) not in of_job:
            all_ended = attempt.start >= busy_until.get(group, inf) - _HANDOVER_S
            if all_ended and (
                _counts_up(latest[group], attempt, by) or another_came_and_went(group, attempt.start)
            ):
                current[group] += 1
            of_job[group, attempt.job] = current.setdefault(group, 0)
            latest[group] = attempt
        busy_until[group] = max(busy_until.get(group, -inf), inf if attempt.at_work else attempt.end)
        numbers.append(of_job[group, attempt.job])
    return numbers


def _counts_up(before: Attempt, after: Attempt, by: GroupBy) -> bool:
    if by == "stage" and before.title != after.title and before.title and after.title:
        return True
    if ":" not in before.label or ":" not in after.label:
        return False
    one, other = label_prefix(before.label), label_prefix(after.label)
    return one != other and one.rstrip("0123456789") == other.rstrip("0123456789") != ""
