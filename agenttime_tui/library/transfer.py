"""Moves history between stores."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from agenttime_tui.history import exchange
from agenttime_tui.library.library import Library
from agenttime_tui.timing.run_summary import RunSummary


class Imported(NamedTuple):
    changed: int
    unchanged: int
    forgotten: int


def export_lines(library: Library, runs: Iterable[RunSummary]) -> Iterator[bytes]:
    yield exchange.HEADER
    for run in runs:
        reader = library.stored(run.id, run.kind)
        yield from exchange.lines_of(run.id, run.kind, reader.engine.facts.all(), reader.all_events())


def import_file(library: Library, path: str) -> Imported:
    """The whole file is checked first. Events are a set, so what the store already has adds nothing."""
    for _ in exchange.parts_in(path):
        pass
    forgotten, outcomes = library.forgotten(), []
    for (run_id, kind), parts in groupby(exchange.parts_in(path), key=lambda part: part[:2]):
        if run_id in forgotten:
            outcomes.append("forgotten")
            continue
        head = library.head(run_id)
        reader = library.stored(run_id, head.kind if head else kind)
        known = {agent: set(map(exchange.shared_event, own)) for agent, own in reader.all_events().items()}
        facts = set(map(exchange.shared_fact, reader.engine.facts.all()))
        for part in parts:
            reader.learn(fact for fact in part.facts if fact not in facts)
            reader.add_events(part.agent, [e for e in part.events if e not in known.get(part.agent, ())])
        outcomes.append("changed" if reader.has_unsaved else "unchanged")
        reader.save(library.clock())
    return Imported(*map(outcomes.count, Imported._fields))
