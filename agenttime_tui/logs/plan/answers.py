"""Checks what the sandbox says. A script shares the harness's built-ins, and so can make it say anything.

A wrong shape raises one of `MALFORMED`.
"""

from collections.abc import Collection
from functools import cache
from math import inf
from typing import Any, get_args

from agenttime_tui.logs.tail import Json
from agenttime_tui.text import clean
from agenttime_tui.timing.plan import AgentCall, CallState, Future, Plan, Step, Trouble

MAX_CALLS = 1000  # the client's own limit
_MAX_FUTURES = 12
_MAX_STEPS = 8 * MAX_CALLS
_MAX_EDGES = 100 * MAX_CALLS
_VERDICT_SIGNS = 60


def checked_trouble(trouble: Any) -> Trouble:
    return _one_of(trouble, get_args(Trouble)) or "invalid"


def checked_plan(answer: Json, agents: Collection[str], sources: list[str]) -> Plan:
    @cache
    def verdict_of(text: str) -> str:
        """Only the script's own words: a schema can be built from `args` or from a result."""
        spelled_out = any(text.removeprefix("not ") in source for source in sources)
        return clean(text, _VERDICT_SIGNS) if spelled_out else ""

    made = _at_most(MAX_CALLS, answer["calls"])
    joins = _joins(answer["joins"], len(made))
    calls = []
    for stage, label, agent, state, branch, verdict, passed, waits_on in made:
        calls.append(
            AgentCall(
                stage=clean(stage),
                label=clean(label),
                agent=_one_of(agent, agents),
                state=_one_of(state, get_args(CallState)),
                branch=range(MAX_CALLS + 1).index(branch),
                verdict=verdict_of(verdict),
                passed=passed if isinstance(passed, bool) and verdict_of(verdict) else None,
                waits_on=None if waits_on is None else _places(_at_most(1, waits_on), len(made) + len(joins)),
            )
        )
    futures = [_future(future, len(calls)) for future in _at_most(_MAX_FUTURES, answer["futures"])]
    total = sum(future.weight for future in futures)
    if not 0 < total < inf:
        raise ValueError
    return Plan(
        after=_one_of(answer["after"], agents),
        calls=tuple(calls),
        futures=tuple(future._replace(weight=future.weight / total) for future in futures),
        guessed=tuple(dict.fromkeys(map(clean, _at_most(_MAX_STEPS, answer["guessed"])))),
        trouble="",
        if_all_pass=_counts(answer["ifAllPass"]) if "ifAllPass" in answer else None,
        joins=joins,
    )


def _counts(counts: Any) -> tuple[tuple[str, int], ...]:
    allowed = range(MAX_CALLS + 1)
    return tuple((clean(stage), allowed.index(count)) for stage, count in _at_most(MAX_CALLS, counts))


def _joins(joins: Any, calls: int) -> tuple[tuple[int, ...], ...]:
    if sum(map(len, _at_most(_MAX_EDGES, joins))) > _MAX_EDGES:
        raise ValueError
    return tuple(_places(parts, place) for place, parts in enumerate(joins, calls))


def _places(places: Any, before: int) -> tuple[int, ...]:
    if not all(type(place) is int and 0 <= place < before for place in places):
        raise ValueError
    return tuple(places)


def _future(future: Json, calls: int) -> Future:
    steps, edges = [], 0
    for place, (stage, waits_on) in enumerate(_at_most(_MAX_STEPS, future["steps"]), calls):
        edges += len(waits_on)
        if edges > _MAX_EDGES:
            raise ValueError
        steps.append(Step(None if stage is None else clean(stage), _places(waits_on, place)))
    if not future["weight"] > 0:
        raise ValueError
    return Future(float(future["weight"]), tuple(steps), future["whole"] is True)


def _at_most(most: int, values: Any) -> list[Any]:
    if not isinstance(values, list) or len(values) > most:
        raise ValueError
    return values


def _one_of(value: Any, allowed: Collection[Any]) -> Any:
    if value not in allowed:
        raise ValueError
    return value
