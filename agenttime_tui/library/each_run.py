"""The same work for each of many finished runs: on every core, and only for those whose result may differ."""

import time
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple
from zlib import crc32

import agenttime_tui
from agenttime_tui.history.chunks import as_json
from agenttime_tui.history.saved_results import SavedResults
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find
from agenttime_tui.timing.run_summary import RunSummary

Prepare = Callable[[Library], Callable[[str], Any]]  # gives the work for one run, by its id


class Task(NamedTuple):
    """A result rests on its run, the runs that ended before, and the settings. It must suit JSON."""

    name: str  # of the file that its results are saved in
    prepare: Prepare  # must suit `pickle`
    many: int  # runs; fewer are done sooner than workers start, and are not worth saving
    inputs: Mapping[str, object]  # whatever else a run's result rests on


def for_each_run(library: Library, task: Task, runs: Sequence[RunSummary]) -> dict[str, Any]:
    """By run id."""
    if len(runs) < task.many or not library.saving:
        return _worked_out(library, task, [run.id for run in runs])
    file = SavedResults(library.data_folder)
    marks, saved = _marks(library, task, runs), file.load(task.name)
    results = {run_id: result for run_id, (mark, result) in saved.items() if marks.get(run_id) == mark}
    results |= (new := _worked_out(library, task, [run.id for run in runs if run.id not in results]))
    if to_save := {run_id: (marks[run_id], new[run_id]) for run_id in new if run_id in marks}:
        file.save(task.name, saved | to_save)
    return results


def _marks(library: Library, task: Task, runs: Sequence[RunSummary]) -> dict[str, int]:
    """Of the runs that went well. What is said of others changes with the time, and with their folders."""
    install = find.stamp(agenttime_tui.__file__)
    setting = install, library.settings, library.rules.gap_s, time.tzname, time.timezone
    past, heads = sorted(library.past(), key=lambda run: (run.end, run.id)), library.heads("workflow")
    ends = [run.end for run in past]
    history = list(accumulate(past, _checksum, initial=_checksum(0, setting)))
    return {
        run.id: _checksum(
            history[bisect_right(ends, run.end)], (run, heads.get(run.id), task.inputs.get(run.id))
        )
        for run in runs
        if run.state == "completed" and not run.lost
    }


def _checksum(so_far: int, value: object) -> int:
    return crc32(as_json(value), so_far)


def _worked_out(library: Library, task: Task, run_ids: Sequence[str]) -> dict[str, Any]:
    if len(run_ids) >= task.many and library.saving:
        from agenttime_tui.library.workers import spread

        return dict(spread(_Work(library.opener(), task.prepare), run_ids, [1] * len(run_ids)))
    work = _Work(lambda: library, task.prepare)
    return {run_id: work(run_id) for run_id in run_ids}


class _Work:
    """A worker opens the store for itself, as any other command would."""

    def __init__(self, open_library: Callable[[], Library], prepare: Prepare) -> None:
        self._open_library, self._prepare = open_library, prepare

    @cached_property
    def _work(self) -> Callable[[str], Any]:
        return self._prepare(self._open_library())

    def __call__(self, run_id: str) -> Any:
        return self._work(run_id)
