"""Replays scripts in a process of its own, for `status` and the hook, which never wait for that."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from agenttime_tui.history.database import FILE_NAME
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import fresh_plans
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import config_path, data_folder, read_settings

_BUSY_FILE = "planning"  # it is there while such a process works
_GIVEN_UP_S = 60.0


def start(library: Library, run_ids: Sequence[str]) -> None:
    busy = os.path.join(library.data_folder, _BUSY_FILE)
    if not run_ids or library.simulated or not library.saving:
        return
    with suppress(OSError):
        if os.path.exists(busy) and abs(time.time() - os.path.getmtime(busy)) < _GIVEN_UP_S:
            return
        import subprocess

        with open(busy, "wb"):
            pass
        quiet = subprocess.DEVNULL
        # -P: a module in the working folder, which may be anyone's checkout, must not be imported.
        words = [sys.executable, "-P", "-m", __name__, *run_ids]
        process = subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        process.returncode = 0  # nobody waits for it


def _main(run_ids: Sequence[str]) -> None:
    folder = data_folder()
    try:
        if os.path.exists(os.path.join(folder, FILE_NAME)):
            with closing(Library(Roots((), ()), Store(folder), read_settings(config_path()))) as library:
                for run_id in filter(library.head, run_ids):
                    fresh_plans(library, library.stored(run_id))
    finally:
        with suppress(OSError):
            os.remove(os.path.join(folder, _BUSY_FILE))


if __name__ == "__main__":
    _main(sys.argv[1:])
