"""Names a run's agents, and works out which are attempts at one job."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.model import MAIN, NO_LABEL, NO_STAGE
from agenttime_tui.timing.run_facts import RunFacts
from agenttime_tui.timing.stalls import WINDING_DOWN_S


class Attempt(NamedTuple):
    """What is known of an agent before its clocks are read."""

    agent: str
    label: str
    stage: str
    group: str  # its stage or its label's prefix, whichever the run is grouped by
    job: int | str
    attempt: int
    retried_at: float  # when the next attempt at its job began; infinite if none has
    word: str  # the journal's last: started, result, failed, or empty
    start: float
    end: float  # infinite while it is at work

    @property
    def replaced(self) -> bool:
        return self.retried_at < inf


def seats_of(
    facts: RunFacts,
    states: Mapping[str, AgentState],
    jobs: dict[str, int],
    words: dict[str, str],
    gap_s: float,
    session: bool,
    by: str,
) -> list[Attempt]:
    """By start."""
    spans = [(state.first, agent, state.last) for agent, state in states.items()]
    for agent, row in facts.rows.items():
        if agent not in states and row.start is not None:
            spans.append((row.start, agent, max(row.start, row.end or 0.0)))
    seats: list[Attempt] = []
    by_key: dict[int | str, int] = {}  # the place of the latest seat
    by_name: dict[tuple[str, str], int | None] = {}  # None once two of that name have worked at once
    for start, agent, end in sorted(spans):
        key = jobs.get(agent, agent)
        label, title = facts.naming(agent)
        if session:
            label, title = (MAIN, "Main") if agent == MAIN else (label, "Subagents")
        earlier, namesake = by_key.get(key), by_name.get((label, title), -1)
        if namesake is not None and namesake >= 0 and label and not session:
            if seats[namesake].end > start + 1.0:
                namesake = None
            elif earlier is None and _given_up(seats[namesake], states, start, facts, gap_s):
                earlier = namesake  # an edited script, or its own retry, gives the same work a new key
        job, attempt = key if earlier is None else agent, 1
        if earlier is not None and seats[earlier].end <= start + WINDING_DOWN_S:
            seats[earlier] = seats[earlier]._replace(retried_at=start)
            job, attempt = seats[earlier].job, seats[earlier].attempt + 1
        by_key[key], by_name[label, title] = len(seats), None if namesake is None else len(seats)
        word = _word(words.get(agent, ""), states.get(agent), facts, agent)
        seats.append(Attempt(agent, label, title, "", job, attempt, inf, word, start, end))
    names = {seat.job: (seat.label, seat.stage) for seat in seats if seat.label or seat.stage}
    return [_finished(seat, states.get(seat.agent), names, by) for seat in seats]


def _given_up(
    seat: Attempt, states: Mapping[str, AgentState], by: float, facts: RunFacts, gap_s: float
) -> bool:
    """Whether an agent had ended with no result `by` then."""
    if seat.word == "result" or seat.agent not in states:
        return False
    ended = seat.word == "failed" or bool(states[seat.agent].halt)
    return ended or by - seat.end > gap_s or any(seat.end <= at <= by for at in facts.breaks)


def _word(word: str, state: AgentState | None, facts: RunFacts, agent: str) -> str:
    row = facts.rows.get(agent)
    if row and row.done and word in ("", "started") and (not word or not state or state.last <= row.at):
        return "result"  # the journal's line is missing or damaged
    if word == "either":
        return "failed" if not state or state.parked or state.error is not None else "started"
    return word


def _finished(
    seat: Attempt, state: AgentState | None, names: Mapping[int | str, tuple[str, str]], by: str
) -> Attempt:
    """Old journals name nobody, and the record names only a job's last attempt; all share that name."""
    label, title = (seat.label, seat.stage) if seat.label or seat.stage else names.get(seat.job, ("", ""))
    prefix = label.partition(":")[0].strip()
    stage = title or prefix or NO_STAGE
    group = (prefix or NO_LABEL) if by == "label" else stage
    at_work = state and not state.halt and not seat.replaced and seat.word not in ("result", "failed")
    return Attempt(seat.agent, label, stage, group, *seat[4:-1], inf if at_work else seat.end)
