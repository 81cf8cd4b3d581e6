"""Work in a process of its own, for `status` and the hook, which never wait for it."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from agenttime_tui.history.database import FILE_NAME
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import Roots
from agenttime_tui.project.settings import config_path, data_folder, read_settings

_GIVEN_UP_S = 60.0


def start_module(library: Library, module: str, arguments: Sequence[str], busy_file: str) -> None:
    """One at a time: `busy_file` is in the data folder while such a process works."""
    busy = os.path.join(library.data_folder, busy_file)
    if library.simulated or not library.saving:
        return
    with suppress(OSError):
        if os.path.exists(busy) and abs(time.time() - os.path.getmtime(busy)) < _GIVEN_UP_S:
            return
        import subprocess

        with open(busy, "wb"):
            pass
        quiet = subprocess.DEVNULL
        # -P: a module in the working folder, which may be anyone's checkout, must not be imported.
        words = [sys.executable, "-P", "-m", module, *arguments]
        process = subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        process.returncode = 0  # nobody waits for it


@contextmanager
def own_library(where: Roots, busy_file: str) -> Iterator[Library | None]:
    """For such a process. None if the store has been deleted meanwhile."""
    folder = data_folder()
    try:
        if os.path.exists(os.path.join(folder, FILE_NAME)):
            with closing(Library(where, Store(folder), read_settings(config_path()))) as library:
                yield library
        else:
            yield None
    finally:
        with suppress(OSError):
            os.remove(os.path.join(folder, busy_file))
