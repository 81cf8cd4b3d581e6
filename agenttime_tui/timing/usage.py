"""Adds up an agent's tokens by model. A message takes several lines, and counts once, as in its last."""

from collections.abc import Sequence
from operator import add, sub

from agenttime_tui.timing.events import Advice, Event, Reply
from agenttime_tui.timing.model import ModelUse


def with_replies(use: ModelUse, added: Sequence[Event], taken: Sequence[Event]) -> ModelUse:
    """`taken` are lines that were counted before."""
    return ModelUse(use.model, *map(sub, map(add, use[1:], _sums(added)), _sums(taken)))


def _sums(replies: Sequence[Event]) -> tuple[int, ...]:
    fresh = output = written = read = for_an_hour = 0
    for event in replies:  # once for each message of an index, so without making a `Reply` of each
        fresh += event[3]
        output += event[4]
        written += event[5]
        read += event[6]
        if len(event) > 8:
            for_an_hour += event[8]
    return fresh, output, written, read, for_an_hour


def as_reply(advice: Advice) -> Event:
    return Reply(
        advice.at, advice.kind, advice.key, advice.input, advice.output, advice.cache_write, advice.cache_read
    )
