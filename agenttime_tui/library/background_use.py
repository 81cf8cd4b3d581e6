"""Reads an account's sessions and sums up its use in a process of its own, for `status` to load."""

import os
import sys
import time

from agenttime_tui.library.account_use import AccountUse
from agenttime_tui.library.background import own_library, start_module
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account
from agenttime_tui.timing.readings import LOOK_BACK_S

_BUSY_FILE = "summing"
_EVERY_S = (120.0, 900.0)  # the least and the most
_REST = 100  # times the CPU time that it took


def start(library: Library, account: Account) -> None:
    start_module(library, __name__, [account.folder], _BUSY_FILE)


def _main(account: Account) -> None:
    if sys.platform != "win32":
        os.nice(10)
    with own_library(account.roots, _BUSY_FILE) as library:
        if library:
            use, since = AccountUse(library, account), library.clock() - LOOK_BACK_S
            library.catching_up.with_sessions_since(account.roots, since)
            use.take_in(since)
            least_s, most_s = _EVERY_S
            use.save_summary(library.clock() + min(max(_REST * time.process_time(), least_s), most_s))


if __name__ == "__main__":
    _main(Account("claude", sys.argv[1]))
