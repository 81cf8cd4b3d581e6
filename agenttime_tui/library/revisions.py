"""Readers of two revisions make different rows of one log line. These rules keep it from counting twice."""

from collections.abc import Callable, Collection, Iterable, Mapping

from agenttime_tui.timing.events import CALL, REPLY, RESULT, Event, kind_of, time_of
from agenttime_tui.timing.facts import Entry, Fact, Naming, Origin, Outline, Record, Recorded

# Raise it when a reader, an AgentState or a RunSummary changes: stored events are then folded again, and the
# logs that survive are read again.
REVISION = 8

LabelCheck = Callable[[str, str], str]  # from an agent and its label, to what may be kept of the label


def _key(event: Event) -> tuple[int, int] | None:
    """Which call or message it belongs to."""
    kind = kind_of(event)
    return (kind, event[2]) if kind in (CALL, RESULT, REPLY) else None


def not_read_again(older: Iterable[Event], new: list[Event], line_times: Collection[float]) -> list[Event]:
    """Those of an agent's older events that only the store has.

    They go by the times of the lines, and not by the first and last, since a file may have lost its
    middle, and a line that once gave an event may now give none.
    """
    times, keys = {*line_times, *map(time_of, new)}, set(map(_key, new)) - {None}
    return [event for event in older if time_of(event) not in times and _key(event) not in keys]


def outside(older: list[Event], agent: str, here: Mapping[str, list[Event]], has_holes: bool) -> list[Event]:
    """Those of an agent's older events that add to what readers of other revisions made."""
    if not (own := here.get(agent)):
        return older
    if has_holes:
        return not_read_again(older, own, ())
    first, last = min(map(time_of, own)), max(map(time_of, own))
    earlier = [event for event in older if time_of(event) < first]
    if earlier:  # a subagent's file can open with copies of its parent's lines
        taken = {time_of(event) for events in here.values() for event in events}
        earlier = [event for event in earlier if time_of(event) not in taken]
    return not_read_again([*earlier, *(event for event in older if time_of(event) > last)], own, ())


def subject(fact: Fact) -> object:
    """Two facts with one subject come from the same place in the logs."""
    if isinstance(fact, Entry):
        return Entry, fact.journal, fact.offset, fact.what, fact.agent
    if isinstance(fact, Naming):
        return Naming, fact.agent
    if isinstance(fact, Recorded):
        return Recorded, fact.at, fact.agent
    if isinstance(fact, Record):
        return Record, fact.at
    if isinstance(fact, Origin) and fact.parent:
        return Origin, fact.session
    return Outline if isinstance(fact, Outline) else (type(fact), fact)


def still_standing(older: Iterable[Fact], new: Iterable[Fact], check: LabelCheck) -> list[Fact]:
    """The older facts that no new one replaces, without the labels that today's reader would drop."""
    replaced = set(map(subject, new))
    standing = []
    for fact in older:
        if subject(fact) in replaced:
            continue
        if isinstance(fact, Naming | Recorded) and fact.label:
            fact = fact._replace(label=check(fact.agent, fact.label))
        standing.append(fact)
    return standing
