"""Reads many runs at once, in workers: those that are new to the store, or that an older release read."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from agenttime_tui.history.tables import Update
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.library.run_rows import RunCopy
from agenttime_tui.library.workers import spread
from agenttime_tui.logs import skimming
from agenttime_tui.logs.find import LogFile, Source
from agenttime_tui.timing.model import Rules


class Job(NamedTuple):
    source: Source
    files: list[LogFile] | None  # None where the stored run may know of further folders
    stored: RunCopy | None
    size: int


def read_backlog(jobs: Sequence[Job], rules: Rules, now: float) -> Iterator[tuple[Job, Update | None]]:
    sizes = [job.size for job in jobs]
    return spread(partial(_read, rules, now, sum(sizes)), jobs, sizes)


def _read(rules: Rules, now: float, backlog_bytes: int, job: Job) -> Update | None:
    skimming.expect(backlog_bytes)
    reader = RunReader(job.source, rules, job.stored)
    reader.read(now, job.files)
    return reader.update(now)
