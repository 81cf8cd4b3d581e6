"""Adds up tokens by the price that they have."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from agenttime_tui.timing.events import Advice, Event, Reply
from agenttime_tui.timing.model import ModelUse

# Some model costs more for a request with more input than each of these. Stored totals rest on them.
REQUEST_SIZES = (100_000, 200_000, 272_000)
_SIZES = (0, *REQUEST_SIZES)


def usage_of(model: str, replies: Iterable[Event]) -> list[ModelUse]:
    """`replies` has one line for each message."""
    groups: dict[tuple[int, bool, bool], list[Event]] = defaultdict(list)
    for event in replies:  # once for each message of an index, so without making a `Reply` of each
        size = _SIZES[bisect_left(REQUEST_SIZES, event[3] + event[5] + event[6])]
        is_whole = len(event) > 12
        groups[size, is_whole and event[10], is_whole and event[12]].append(event)
    return [ModelUse(model, *_sums(own), *price_class) for price_class, own in groups.items()]


def _sums(replies: Sequence[Event]) -> tuple[int, int, int, int, int, int]:
    fresh = output = written = read = for_an_hour = searches = 0
    for event in replies:
        fresh += event[3]
        output += event[4]
        written += event[5]
        read += event[6]
        if len(event) > 8:
            for_an_hour += event[8]
            if len(event) > 11:
                searches += event[11]
    return fresh, output, written, read, for_an_hour, searches


def total_usage(usage: Iterable[ModelUse], less: Iterable[ModelUse] = ()) -> tuple[ModelUse, ...]:
    """One entry for each price, in a fixed order."""
    totals: dict[tuple[str, int, bool, bool], ModelUse] = {}
    for use in usage:
        key = use.price_class
        totals[key] = totals[key].plus(use) if key in totals else use
    for use in less:
        nothing = use.plus(use, times=-1)
        totals[use.price_class] = totals.get(use.price_class, nothing).plus(use, times=-1)
    return tuple([use for _, use in sorted(totals.items()) if any(use.tokens) or use.web_searches])


def as_reply(advice: Advice) -> Event:
    return Reply(
        advice.at, advice.kind, advice.key, advice.input, advice.output, advice.cache_write, advice.cache_read
    )
