"""Tells the lines that one transcript copies from another, so that they count once."""

from collections.abc import Mapping, Sequence

from agenttime_tui.timing.events import (
    CALL,
    MODEL,
    PLACE,
    PROMPT,
    REPLY,
    RESULT,
    Event,
    Reply,
    key_in,
    kind_of,
    of_kind,
    time_of,
)
from agenttime_tui.timing.model import MAIN

_KEYED = frozenset({REPLY, CALL, RESULT, PROMPT})
_MESSAGE = Reply._fields.index("message")


def keys_in(events: Sequence[Event]) -> set[int]:
    """A line and its copy share one, though the copy may have a new time and a new request id."""
    keys = {key_in(event) for event in events if kind_of(event) in _KEYED}
    keys.update(reply[_MESSAGE] for reply in of_kind(events, REPLY) if len(reply) > _MESSAGE)
    return keys - {0}


def dated_keys(events: Sequence[Event]) -> set[tuple[float, int]]:
    """Those of replies and results. Among all sessions keys alone would collide; a fork keeps the times."""
    replies = of_kind(events, REPLY)
    keys = {(time_of(event), key_in(event)) for event in (*replies, *of_kind(events, RESULT))}
    keys.update((time_of(reply), reply[_MESSAGE]) for reply in replies if len(reply) > _MESSAGE)
    return keys


def without_copies(events: Mapping[str, list[Event]]) -> dict[str, list[Event]]:
    """A session's events, less the lines of another agent with which a subagent's transcript opens.

    Each agent's come in the order of their lines. An agent with none of its own is left out.
    """
    agents = [agent for agent, own in events.items() if own]
    agents.sort(
        key=lambda agent: (agent != MAIN, time_of(events[agent][0]), time_of(events[agent][-1]), agent)
    )
    kept: dict[str, list[Event]] = {}
    seen: set[int] = set()
    for agent in agents:
        if own := _own_events(events[agent], seen):
            kept[agent] = own
        if agent != agents[-1]:
            seen |= keys_in(own)
    return kept


def _own_events(events: list[Event], seen: set[int]) -> list[Event]:
    copied = _copied_length(events, seen) if seen else 0
    if not copied:
        return events
    if not (own := events[copied:]):
        return []
    # A transcript names its model and its folder only once, which may be among the copied lines.
    latest = {kind_of(event): event for event in events[:copied] if kind_of(event) in (MODEL, PLACE)}
    return [(time_of(own[0]), *fields) for _, *fields in latest.values()] + own


def _copied_length(events: list[Event], seen: set[int]) -> int:
    """Up to the last copied line before the agent's own first reply."""
    length, in_copy = 0, False
    for index, event in enumerate(events):
        if kind_of(event) in _KEYED:
            in_copy = not seen.isdisjoint(keys_in([event]))
            if not in_copy and kind_of(event) == REPLY:
                break
        elif in_copy:  # one line gives several events, such as a reply and the end of its turn
            in_copy = time_of(event) == time_of(events[index - 1])
        if in_copy:
            length = index + 1
    return length
