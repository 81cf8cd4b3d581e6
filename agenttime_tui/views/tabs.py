"""Names the panels that have no room, in another panel's border."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agenttime_tui.views.lines import Line, cells, plain


class Tab(NamedTuple):
    digit: int
    title: str


def tabs_within(tabs: Sequence[Tab], width: int) -> Line:
    """The first are named as far as there is room, and the others give only their digits."""
    for named in range(len(tabs), -1, -1):
        line = _line(tabs[:named], tabs[named:])
        if cells(plain(line)) <= width:
            return line
    return []


def _line(named: Collection[Tab], others: Collection[Tab]) -> Line:
    line: Line = []
    for tab in sorted(named):
        line += [("  ", ""), (f"{tab.digit} ", "accent"), (tab.title, "dim")]
    if others:
        line += [("  +", "dim"), (" ".join(str(tab.digit) for tab in sorted(others)), "accent")]
    return line
