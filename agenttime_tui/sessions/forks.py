"""Finds the lines that a fork has copied from other sessions."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from agenttime_tui.sessions.model import Copied, Session
from agenttime_tui.timing.copies import dated_keys
from agenttime_tui.timing.events import REPLY, Event, of_kind, time_of
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.model import MAIN

Events = Mapping[str, list[Event]]  # by agent
DatedKey = tuple[float, int]


def reply_times(events: Events) -> set[float]:
    """Only sessions that share one can share a line, which rules out nearly all."""
    return set().union(*(map(time_of, of_kind(own, REPLY)) for own in events.values()))


def forks_among(
    sessions: Mapping[str, Session], new: Mapping[str, set[float]], events_of: Callable[[str], Events]
) -> Iterator[tuple[str, Copied]]:
    """Those of the `new` that share lines with another session. Each comes with its `reply_times`.

    The lines belong to the session that was known first, or else ended first.
    """
    fresh = sorted((sessions[name] for name in new), key=lambda own: (own.start, own.end, own.id))
    old = [own for own in sessions.values() if own.id not in new and _overlaps(own, fresh)]
    times = {own.id: reply_times(events_of(own.id)) for own in old} | dict(new)
    uses: Counter[float] = Counter()
    for own in times.values():
        uses.update(own)
    repeated = {at for at, used in uses.items() if used > 1}
    holders: dict[DatedKey, str] = {}
    for session in (*old, *fresh):
        if repeated.isdisjoint(times[session.id]):
            continue
        keys = {agent: dated_keys(own) for agent, own in events_of(session.id).items()}
        if session.id in new and (copied := _copied(session, keys, holders)):
            yield session.id, copied
        for own_keys in keys.values():
            holders.update({key: session.id for key in own_keys if key not in holders})


def _overlaps(session: Session, others: Sequence[Session]) -> bool:
    return any(session.start <= other.end and other.start <= session.end for other in others)


def _copied(
    session: Session, keys: Mapping[str, set[DatedKey]], holders: dict[DatedKey, str]
) -> Copied | None:
    shared = {agent: holders.keys() & own for agent, own in keys.items()}
    spans = {agent: _span(own) for agent, own in shared.items() if own}
    if not spans:
        return None
    if MAIN in spans and min(keys[MAIN])[0] == min(spans[MAIN]):
        spans[MAIN] = (session.start, max(spans[MAIN]))  # with the prompt before the first reply
    return Copied(sorted({holders[key] for own in shared.values() for key in own}), spans)


def _span(keys: set[DatedKey]) -> Interval:
    times = [at for at, _ in keys]
    return min(times), max(times)
