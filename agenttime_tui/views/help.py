"""The help: the keys that work now, and what our signs mean. And the list of commands."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from agenttime_tui.views.columns import Column, table, words
from agenttime_tui.views.content import Content, Listing, Viewing, message
from agenttime_tui.views.lines import Line, cells, fitted, left
from agenttime_tui.views.signs import meanings

_COLUMN = 38
_KEYS = 10  # columns


class KeyGroup(NamedTuple):
    title: str
    keys: Sequence[tuple[str, str]]  # each with what it does


def help_lines(groups: Sequence[KeyGroup], width: int) -> list[Line]:
    """The screen's own keys come first. The signs get the last column, or follow the keys in it."""
    blocks = [[[(group.title, "bold")], *(_key_line(*key) for key in group.keys), []] for group in groups]
    blocks.append([[("Signs", "bold")], *meanings(), []])
    columns: list[list[Line]] = [[] for _ in range(max(1, min(len(blocks), width // _COLUMN)))]
    for block in blocks:
        min(columns, key=len).extend(block)
    rows = zip_longest(*columns, fillvalue=[])
    return [
        [piece for line in row for piece in fitted([(" ", ""), *line], min(width, _COLUMN))] for row in rows
    ][:-1]


def _key_line(keys: str, does: str) -> Line:
    return [(left(keys, max(_KEYS, cells(keys) + 1)), "accent"), (does, "")]


def command_list(commands: Sequence[tuple[str, str]], listing: Listing, viewing: Viewing) -> Content:
    """Each is a title and a key."""
    key_of = dict(commands)
    titles = [title for title in key_of if listing.matches(title.casefold())]
    if not titles:
        return message("Nothing matches.")
    columns: list[Column[str]] = [
        words("", lambda title: (key_of[title], "accent"), 5),
        words("", lambda title: (title, ""), 10, viewing.width),
    ]
    return table(columns, titles, viewing.width)._replace(keys=titles)
