"""Works out a session's totals and tasks from its events."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from agenttime_tui.sessions.clocks import SessionClock
from agenttime_tui.sessions.model import Copied, Counts, Measures, Quota, Session, Spent
from agenttime_tui.sessions.tasks import tasks_in
from agenttime_tui.sessions.tokens import Messages, messages_in, usage_by_model, with_tokens
from agenttime_tui.timing.copies import without_copies
from agenttime_tui.timing.events import (
    CALL,
    COMMAND,
    COMPACTION,
    ERROR,
    FIRST_ACTIVITY,
    HUMAN,
    INTERRUPT,
    LIMIT,
    MODEL,
    PLACE,
    PROMPT,
    QUOTA,
    REPLY,
    REQUEST,
    RETRY,
    Event,
    LimitHit,
    ModelChange,
    Place,
    Prompt,
    QuotaUse,
    in_order,
    kind_of,
    of_kind,
    time_of,
)
from agenttime_tui.timing.facts import Break, Client, Fact, Harness, Origin
from agenttime_tui.timing.intervals import length, union
from agenttime_tui.timing.model import MAIN

Events = Mapping[str, list[Event]]  # by agent


def summarize(
    name: str, stored: Events, facts: Sequence[Fact], measures: Measures, gap_s: float, copied: Copied | None
) -> Session:
    """`stored` has at least one event."""
    events = {agent: in_order(own) for agent, own in without_copies(stored).items()}
    every = list(chain.from_iterable(events.values()))  # the main agent's first
    origins = [fact for fact in facts if isinstance(fact, Origin)]
    origin = max(origins, key=lambda origin: origin.parent, default=Origin("claude", name, ""))
    clock, messages = SessionClock(events, measures, _stops(facts), gap_s), messages_in(events)
    kinds = Counter(map(kind_of, every))
    setups = of_kind(events.get(MAIN, ()), MODEL)
    setup = ModelChange(*setups[-1]) if setups else None
    return Session(
        id=name,
        harness=origin.harness,
        parent=origin.parent,
        project=next((Place(*event).folder for event in every if kind_of(event) == PLACE), ""),
        model=setup.model if setup else "",
        effort=setup.effort if setup else "",
        start=clock.start,
        end=clock.end,
        permission_s=length(union(clock.permissions)),
        spent=with_tokens(clock.between(clock.start, clock.end), messages)._replace(steps=kinds[CALL]),
        copied=copied,
        repeated=_repeated(copied, events, messages, clock) if copied else Spent(),
        usage=usage_by_model(_part(messages, copied, is_copied=False) if copied else messages),
        counts=_counts(events, kinds, messages, clock, measures, origin.harness),
        quotas=_quotas(every, messages) if kinds[QUOTA] or kinds[LIMIT] else (),
        tasks=tasks_in(name, events, messages, clock),
    )


def _stops(facts: Iterable[Fact]) -> list[float]:
    """When the client left the session, or was seen to be dead. One that was copied may still go on."""
    left = [fact.at for fact in facts if isinstance(fact, Break) and fact.cause != "copy"]
    return sorted(left + [fact.at for fact in facts if isinstance(fact, Client) and fact.state == "gone"])


def _is_copied(copied: Copied, agent: str, at: float) -> bool:
    if agent not in copied.spans:
        return False
    start, end = copied.spans[agent]
    return start <= at <= end


def _part(messages: list[Messages], copied: Copied, is_copied: bool) -> list[Messages]:
    """The copied ones, or the others."""
    return [
        Messages(agent, model, [own for own in replies if _is_copied(copied, agent, own.at) == is_copied])
        for agent, model, replies in messages
    ]


def _repeated(copied: Copied, events: Events, messages: list[Messages], clock: SessionClock) -> Spent:
    times = clock.between(*copied.spans[MAIN]) if MAIN in copied.spans else Spent()
    calls = [(agent, time_of(event)) for agent, own in events.items() for event in of_kind(own, CALL)]
    steps = sum(_is_copied(copied, agent, at) for agent, at in calls)
    return with_tokens(times._replace(steps=steps), _part(messages, copied, is_copied=True))


def _counts(
    events: Events,
    kinds: Counter[int],
    messages: list[Messages],
    clock: SessionClock,
    measures: Measures,
    harness: Harness,
) -> Counts:
    main = events.get(MAIN, [])
    authors = [Prompt(*event).author for event in of_kind(main, PROMPT)]
    retries = kinds[RETRY]
    if harness == "claude":  # in Codex a request is a whole turn
        retries = sum(map(_api_retries, events.values()))
    return Counts(
        human_turns=authors.count(HUMAN),
        commands=authors.count(COMMAND),
        subagents=len(events.keys() - {MAIN}),
        model_calls=sum([own.kind == REPLY for group in messages for own in group.replies]),
        failed_steps=sum([call.outcome == "failed" for own in clock.calls.values() for call in own]),
        interrupts=len(of_kind(main, INTERRUPT)) if kinds[INTERRUPT] else 0,
        compactions=kinds[COMPACTION] or len(measures.compactions),
        api_errors=kinds[ERROR],
        api_retries=max(retries, sum(measures.retries.values())),
        limits=kinds[LIMIT],
    )


def _api_retries(events: list[Event]) -> int:
    """Claude Code logs the error, or the next request, or both."""
    total = errors = requests = 0
    for kind in map(kind_of, events):
        if kind == RETRY:
            errors += 1
        elif kind == REQUEST:
            requests += 1
        elif kind >= FIRST_ACTIVITY and (errors or requests):
            total += max(errors, requests - 1)
            errors = requests = 0
    return total + max(errors, requests - 1)


def _quotas(events: list[Event], messages: list[Messages]) -> tuple[Quota, ...]:
    latest: dict[int, Quota] = {}
    for event in of_kind(events, QUOTA):
        use = QuotaUse(*event)
        latest[use.window_s] = Quota(use.at, use.percent, use.resets_at, use.window_s)
    replied = max((own.at for group in messages for own in group.replies), default=0.0)
    for event in in_order(of_kind(events, LIMIT)):
        hit = LimitHit(*event)
        if hit.usage and hit.at >= replied:
            latest[0] = Quota(hit.at, 100.0, hit.resets_at, window_s=0)
    return tuple(latest.values())
