"""Replays scripts in a process of its own, for `status` and the hook, which never wait for that."""

import sys
from collections.abc import Sequence

from agenttime_tui.library.background import own_library, start_module
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import Plans, fresh_plans, request_for
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs.find import Roots

_BUSY_FILE = "planning"


def start_if_behind(library: Library, runs: Sequence[tuple[RunReader, Plans | None]]) -> None:
    """Each run comes with its stored plans."""
    if run_ids := [reader.id for reader, plans in runs if request_for(library, reader, plans)]:
        start_module(library, __name__, run_ids, _BUSY_FILE)


def _main(run_ids: Sequence[str]) -> None:
    with own_library(Roots((), ()), _BUSY_FILE) as library:
        if library:
            for run_id in filter(library.head, run_ids):
                fresh_plans(library, library.stored(run_id))


if __name__ == "__main__":
    _main(sys.argv[1:])
