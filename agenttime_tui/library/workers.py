"""Spreads a backlog of work over every core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, TypeVar

_MAX_WORKERS = 8
_BATCHES_A_WORKER = 64  # small jobs travel together, and no worker is left with much when the others end
_IN_HAND = 2  # batches

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_Pipe = Any  # its class depends on the system


class _Batch(NamedTuple):
    jobs: list[int]  # by their places in the list
    is_large: bool


def spread(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], sizes: Sequence[int]
) -> Iterator[tuple[_Job, _Result]]:
    """Each job with its result, the larger first. `work`, jobs and results must suit `pickle`.

    What a worker could not do is done in this process, which thereby meets any fault itself.
    """
    return ((jobs[place], result) for place, result in _by_place(work, jobs, sizes))


def spread_in_order(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], sizes: Sequence[int]
) -> list[_Result]:
    """As `spread`, but only the results, and in the order of the jobs."""
    results = dict(_by_place(work, jobs, sizes))
    return [results[place] for place in range(len(jobs))]


def _by_place(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], sizes: Sequence[int]
) -> Iterator[tuple[int, _Result]]:
    cores = min(os.cpu_count() or 1, _MAX_WORKERS)
    batches = _batches(sizes, cores * _BATCHES_A_WORKER)
    left = dict(enumerate(jobs))
    if len(batches) > 1:
        with suppress(OSError), _workers(min(cores, len(batches)), work, jobs) as pipes:
            for place, result in _deal(pipes, deque(batches)):
                del left[place]
                yield place, result
    for place, job in left.items():
        yield place, work(job)


def _batches(sizes: Sequence[int], wanted: int) -> list[_Batch]:
    usual = sum(sizes) / wanted
    batches: list[_Batch] = []
    filled = 0
    for place in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if not batches or filled >= usual:
            batches.append(_Batch([], is_large=sizes[place] > 4 * usual))
            filled = 0
        batches[-1].jobs.append(place)
        filled += sizes[place]
    return batches


@contextmanager
def _workers(count: int, work: Callable[[_Job], object], jobs: Sequence[_Job]) -> Iterator[list[_Pipe]]:
    """A pipe each, and no pool: a shared pipe hangs for good if Ctrl-C ends a worker in mid-message."""
    context: Any = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    workers: dict[_Pipe, BaseProcess] = {}
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            with theirs:
                worker = context.Process(target=_serve, args=(theirs, work, jobs), daemon=True)
                worker.start()
            workers[ours] = worker
        yield list(workers)
    finally:
        for worker in workers.values():
            worker.kill()
        for pipe, worker in workers.items():
            worker.join()
            pipe.close()


def _can_fork() -> bool:
    """Forking saves each worker's imports. It is safe before any thread has started."""
    return sys.platform == "linux" and threading.active_count() == 1


def _deal(pipes: list[_Pipe], batches: deque[_Batch]) -> Iterator[tuple[int, Any]]:
    """A worker has its next batch in hand, unless that would wait long behind a large one."""
    held: dict[_Pipe, deque[_Batch]] = {pipe: deque() for pipe in pipes}

    def give(pipe: _Pipe) -> None:
        if batches and not any(batch.is_large for batch in held[pipe]):
            pipe.send(batches[0].jobs)
            held[pipe].append(batches.popleft())

    for pipe in pipes * _IN_HAND:
        give(pipe)
    while busy := [pipe for pipe in held if held[pipe]]:
        ready: list[_Pipe] = wait(busy)
        for pipe in ready:
            try:
                results = pipe.recv()
                done = held[pipe].popleft()
                for _ in range(_IN_HAND - len(held[pipe])):
                    give(pipe)
            except (EOFError, OSError):
                del held[pipe]
            else:
                yield from zip(done.jobs, results, strict=True)


def _serve(pipe: _Pipe, work: Callable[[_Job], object], jobs: Sequence[_Job]) -> None:
    _follow_parent()
    gc.disable()  # the work makes no cycles
    with suppress(Exception):  # the parent will meet the same fault, and report it with no text of a log
        while True:
            pipe.send([work(jobs[place]) for place in pipe.recv()])


def _follow_parent() -> None:
    """A worker ends at once on Ctrl-C, and when its parent does, however that comes about."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent

    def wait_and_exit() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
