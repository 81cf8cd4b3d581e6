"""A session's messages, each once, and their tokens."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agenttime_tui.sessions.model import Spent
from agenttime_tui.timing.events import (
    ADVICE,
    MODEL,
    REPLY,
    Advice,
    Event,
    ModelChange,
    Reply,
    key_in,
    kind_of,
)
from agenttime_tui.timing.model import ModelUse
from agenttime_tui.timing.usage import as_reply, total_usage, usage_of


class Messages(NamedTuple):
    """Those of one agent and one model. What an advisor used is a `Reply` of the kind ADVICE."""

    agent: str
    model: str
    replies: list[Reply]


def messages_in(events: Mapping[str, list[Event]]) -> list[Messages]:
    """A message takes several lines, and counts as in its last."""
    found, counted = [], set[int]()
    for agent, own in events.items():
        model = ""
        by_model: dict[str, dict[int, Event]] = {model: {}}
        for event in own:
            kind = kind_of(event)
            if kind == REPLY:
                by_model[model][key_in(event)] = event
            elif kind == MODEL:
                model = ModelChange(*event).model
                by_model.setdefault(model, {})
            elif kind == ADVICE:
                advice = Advice(*event)
                by_model.setdefault(advice.model, {})[~advice.key] = as_reply(
                    advice
                )  # apart from replies' keys
        for model, lines in by_model.items():
            if replies := [Reply(*event) for key, event in lines.items() if key not in counted]:
                found.append(Messages(agent, model, replies))
                counted.update(lines)
    return found


def with_tokens(spent: Spent, messages: Iterable[Messages]) -> Spent:
    replies = [reply for group in messages for reply in group.replies]
    return spent._replace(
        input=sum([reply.input for reply in replies]),
        output=sum([reply.output for reply in replies]),
        cache_write=sum([reply.cache_write for reply in replies]),
        cache_read=sum([reply.cache_read for reply in replies]),
        reasoning=sum([reply.reasoning for reply in replies]),
    )


def usage_by_model(messages: Iterable[Messages]) -> tuple[ModelUse, ...]:
    return total_usage(use for group in messages for use in usage_of(group.model, group.replies))
