"""Reads history again after an upgrade in a process of its own, for `status` and the hook."""

import sys

from agenttime_tui.library.background import own_library, start_module
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots

_BUSY_FILE = "upgrading"


def start_if_behind(library: Library) -> None:
    """The hook knows no log folders, and so its process takes the client's own."""
    if library.catching_up.is_behind:
        start_module(library, __name__, library.where.claude, _BUSY_FILE)


def _main(folders: list[str]) -> None:
    with own_library(roots(folders), _BUSY_FILE) as library:
        if library:
            library.catch_up()


if __name__ == "__main__":
    _main(sys.argv[1:])
