"""Reads runs that the store has never seen, on every core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from agenttime_tui.history.tables import Update
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs.find import LogFile, Source
from agenttime_tui.timing.model import Rules

_MAX_WORKERS = 8
_BATCH_BYTES = 8 << 20  # small runs travel together

Job = tuple[Source, list[LogFile]]


def index(jobs: list[Job], rules: Rules, now: float) -> Iterator[list[Update]]:
    batches: list[list[Job]] = []
    filled = _BATCH_BYTES
    for job in sorted(jobs, key=_size, reverse=True):
        if filled >= _BATCH_BYTES:
            batches.append([])
            filled = 0
        batches[-1].append(job)
        filled += _size(job)
    # Forking saves each worker's imports. It is safe here, before any thread has started.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
    # A pipe each, and no pool: a pool's shared pipe hangs for good if Ctrl-C ends a worker in mid-message.
    workers: dict[Connection, BaseProcess] = {}
    try:
        for _ in range(min(os.cpu_count() or 1, len(batches), _MAX_WORKERS)):
            ours, theirs = context.Pipe()
            with theirs:
                worker = context.Process(target=_serve, args=(theirs, batches, rules, now), daemon=True)
                worker.start()
            workers[ours] = worker
        yield from _deal(list(workers), len(batches))
    finally:
        for pipe, own in workers.items():
            own.kill()
            own.join()
            pipe.close()


def _deal(pipes: list[Connection], batches: int) -> Iterator[list[Update]]:
    """A worker always has its next batch in hand. Those of one that dies are left to the caller."""
    numbers, owed = iter(range(batches)), dict.fromkeys(pipes, 0)

    def give(pipe: Connection) -> None:
        if (number := next(numbers, None)) is not None:
            pipe.send(number)
            owed[pipe] += 1

    for pipe in pipes * 2:
        give(pipe)
    while busy := [pipe for pipe in owed if owed[pipe]]:
        for pipe in filter(wait(busy).__contains__, busy):
            try:
                updates = pipe.recv()
                owed[pipe] -= 1
                give(pipe)
            except (EOFError, OSError):
                del owed[pipe]
            else:
                yield updates


def _size(job: Job) -> int:
    return sum(file.size for file in job[1])


def _serve(pipe: Connection, batches: list[list[Job]], rules: Rules, now: float) -> None:
    _follow_parent()
    gc.disable()  # reading makes no cycles
    with suppress(Exception):  # the parent will meet the same fault, and report it with no text of a log
        while True:
            pipe.send(_read(batches[pipe.recv()], rules, now))


def _follow_parent() -> None:
    """A worker ends at once on Ctrl-C, and when its parent does, however that comes about."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent

    def wait_and_exit() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()


def _read(batch: list[Job], rules: Rules, now: float) -> list[Update]:
    updates = []
    for source, files in batch:
        reader = RunReader(source, rules, None)
        reader.read(now, files)
        if update := reader.update(now):
            updates.append(update)
    return updates
