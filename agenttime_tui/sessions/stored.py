"""Works out sessions' summaries from their stored events, on every core if there are many."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agenttime_tui.history.chunks import FACTS, Chunk, rows_in
from agenttime_tui.library.library import Library
from agenttime_tui.sessions.forks import reply_times
from agenttime_tui.sessions.measures import measures_of
from agenttime_tui.sessions.model import Copied, Measures, Session, Spent
from agenttime_tui.sessions.summary import summarize
from agenttime_tui.timing.facts import unpack_fact
from agenttime_tui.timing.model import MAIN

_LARGE_BYTES = 400_000  # of chunks; fewer are done before workers would have started

Summarized = tuple[Session, set[float]]  # with the times of its replies


class _Job(NamedTuple):
    name: str
    chunks: list[Chunk]
    measures: Measures
    gap_s: float
    copied: Copied | None


def summaries_of(
    library: Library, names: Sequence[str], copies: Mapping[str, Copied | None]
) -> Iterator[Summarized]:
    """In their order, but for those with no events. `copies` has what each fork copied."""
    jobs = [_job(library, name, copies.get(name)) for name in names]
    sizes = [sum(len(chunk.body) for chunk in job.chunks) for job in jobs]
    if sum(sizes) < _LARGE_BYTES:
        return filter(None, map(_summarized, jobs))
    from agenttime_tui.library.workers import spread_in_order

    return filter(None, spread_in_order(_summarized, jobs, sizes))


def main_agent_alone(library: Library, name: str) -> Spent:
    job = _job(library, name, None)
    own = [chunk for chunk in job.chunks if chunk.agent in (MAIN, FACTS)]
    found = _summarized(job._replace(chunks=own))
    return found[0].spent if found else Spent()


def _job(library: Library, name: str, copied: Copied | None) -> _Job:
    return _Job(name, library.chunks(name), measures_of(library, name), library.rules.gap_s, copied)


def _summarized(job: _Job) -> Summarized | None:
    events = rows_in(job.chunks)
    facts = list(map(unpack_fact, events.pop(FACTS, ())))
    if not events:
        return None
    return summarize(job.name, events, facts, job.measures, job.gap_s, job.copied), reply_times(events)
