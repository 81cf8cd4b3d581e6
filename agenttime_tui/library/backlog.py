"""Reads many runs at once, in workers: those that are new to the store, or that an older release read."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from agenttime_tui.history.chunks import FACTS
from agenttime_tui.history.tables import UNREAD, Update
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.library.run_rows import RunCopy
from agenttime_tui.library.workers import spread
from agenttime_tui.logs import skimming
from agenttime_tui.logs.find import LogFile, Source
from agenttime_tui.logs.reader import MAX_FILES
from agenttime_tui.timing.model import Rules

_PART_BYTES = 16 << 20
_LARGE_SHARE = 1 / 16  # of the backlog; a larger run would keep one worker busy while others are idle


class Job(NamedTuple):
    source: Source
    files: list[LogFile] | None  # None where the stored run may know of further folders
    stored: RunCopy | None
    size: int
    parts: int = 1  # into which its run is split


def read_backlog(jobs: Sequence[Job], rules: Rules, now: float) -> Iterator[tuple[Job, Update | None]]:
    """The update of a run that was split comes with its last part. It is `UNREAD`, as it lacks the facts."""
    total = sum(job.size for job in jobs)
    jobs = [part for job in jobs for part in _parts(job, total)]
    read: dict[str, list[Update]] = {}
    for job, update in spread(partial(_read, rules, now, total), jobs, [job.size for job in jobs]):
        if job.parts > 1 and update:
            parts = read.setdefault(job.source.id, [])
            parts.append(update)
            update = _joined(read.pop(job.source.id)) if len(parts) == job.parts else None
        yield job, update


def _parts(job: Job, backlog_bytes: int) -> list[Job]:
    """A large new workflow run is split by agents. A session's cannot be read apart: they copy lines."""
    is_large = job.size > max(2 * _PART_BYTES, _LARGE_SHARE * backlog_bytes)
    if not (is_large and job.source.kind == "workflow" and job.files and len(job.files) <= MAX_FILES):
        return [job]
    by_agent: dict[str, list[LogFile]] = {}
    for file in job.files:
        if file.role == "agent":
            by_agent.setdefault(file.agent, []).append(file)
    parts: list[list[LogFile]] = []
    filled = _PART_BYTES
    for files in by_agent.values():
        if filled >= _PART_BYTES:
            parts.append([])
            filled = 0
        parts[-1] += files
        filled += _size(files)
    if len(parts) < 2:
        return [job]
    return [job._replace(files=files, size=_size(files), parts=len(parts)) for files in parts]


def _size(files: list[LogFile]) -> int:
    return sum(file.size for file in files)


def _read(rules: Rules, now: float, backlog_bytes: int, job: Job) -> Update | None:
    skimming.expect(backlog_bytes)
    reader = RunReader(job.source, rules, job.stored)
    if job.parts > 1:
        reader.read_transcripts(job.files or [], now)
    else:
        reader.read(now, job.files)
    return reader.update(now)


def _joined(parts: list[Update]) -> Update:
    """Each part has the same facts: where the run's logs are."""
    first, *others = parts
    return first._replace(
        head=first.head._replace(signature=UNREAD, live=False),
        summary=None,
        chunks=[*first.chunks, *(chunk for part in others for chunk in part.chunks if chunk.agent != FACTS)],
        states=[state for part in parts for state in part.states],
        cursors=[cursor for part in parts for cursor in part.cursors],
    )
