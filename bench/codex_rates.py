"""Checks the rate of a usage window against real readings: `python -m bench.codex_rates CODEX_HOME`.

Each rise is predicted from the readings before it and the cost since the rise before.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from statistics import median
from tempfile import TemporaryDirectory

from agenttime_tui.forecast.gauges import rate_of
from agenttime_tui.history.store import Store
from agenttime_tui.library.account_use import AccountUse
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account
from agenttime_tui.project.settings import Settings
from agenttime_tui.text import rough
from agenttime_tui.views.formats import written


def rises(library: Library, account: Account) -> Iterator[tuple[str, float | None]]:
    """A row for each, and by how many points it was missed."""
    library.catch_up("session")
    known = AccountUse(library, account, is_past=True)
    known.take_in(0.0)
    use, seen = known.local_use(), set()
    for session in sorted(library.summaries("session"), key=lambda session: session.end):
        for window_s, periods in known.periods((), session.end).items():
            for before, after in pairwise(periods[0].rises):
                if after in seen:
                    continue
                seen.add(after)
                rate = rate_of(known.periods((), before.at)[window_s], use)
                usd, points = use.between(before.at, after.at), after.percent - before.percent
                figures = [
                    written(after.at, "%F %H:%M"),
                    rough(window_s),
                    f"{before.percent:g} to {after.percent:g}",
                    f"${usd:.2f}",
                    f"{rate.per_usd * usd:.1f}" if rate else "no rate yet",
                ]
                yield f"| {' | '.join(figures)} |", abs(rate.per_usd * usd - points) if rate else None


def main() -> None:
    account = Account("codex", os.path.realpath(sys.argv[1]))
    with TemporaryDirectory() as folder, closing(Store(folder)) as store:
        found = list(rises(Library(account.roots, store, Settings()), account))
    print("| time | window | percent | cost | predicted rise |\n|---|---|---|---|---|")
    print("\n".join(row for row, _ in found))
    if misses := [miss for _, miss in found if miss is not None]:
        print(f"\n{len(misses)} of {len(found)} were predicted, with a median miss of {median(misses):.1f}.")


if __name__ == "__main__":
    main()
