"""The same work for each of many stored runs, on every core."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from agenttime_tui.library.library import Library

_Result = TypeVar("_Result")
Prepare = Callable[[Library], Callable[[str], _Result]]  # gives the work for one run, by its id


def for_each_run(
    library: Library, prepare: Prepare[_Result], run_ids: Sequence[str], workers_from: int
) -> list[_Result]:
    """In the order of `run_ids`. Fewer runs than `workers_from` are done sooner than workers start.

    `prepare` and the results must suit `pickle`.
    """
    if len(run_ids) < workers_from or not library.saving:
        return list(map(prepare(library), run_ids))
    from agenttime_tui.library.workers import spread

    results = dict(spread(_Work(library.opener(), prepare), run_ids, [1] * len(run_ids)))
    return [results[run_id] for run_id in run_ids]


class _Work(Generic[_Result]):
    """Each process opens the store for itself, as any other command would."""

    def __init__(self, open_library: Callable[[], Library], prepare: Prepare[_Result]) -> None:
        self._open_library, self._prepare = open_library, prepare

    @cached_property
    def _work(self) -> Callable[[str], _Result]:
        return self._prepare(self._open_library())

    def __call__(self, run_id: str) -> _Result:
        return self._work(run_id)
