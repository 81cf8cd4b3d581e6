"""Names in a column that is too narrow for them. Each keeps the part that tells it from the others."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from agenttime_tui.views.lines import cells, cut, left

_WORD = re.compile(r"[^\W_]+")
_TELLING = 3  # signs to keep from the place where a name first differs


class Labels:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))
        self.widest = max(map(cells, self._names), default=0)

    def padded(self, name: str, width: int, ending: str = "") -> str:
        """Exactly `width` columns, with all of `ending`."""
        return left(self._short(name, width - cells(ending)) + ending, width)

    def _short(self, name: str, width: int) -> str:
        if cells(name) <= width:
            return name
        differs = self._differs_at(name)
        if cells(name[: differs + _TELLING]) < width:
            return cut(name, width)
        opening = cut(name, width // 3 + 1)
        room = width - cells(opening)
        return opening + cut(name[_resumes_at(name, differs, room) :], room)

    def _differs_at(self, name: str) -> int:
        """The names most like it are its neighbours in the alphabet."""
        place = bisect_left(self._names, name)
        neighbours = self._names[max(0, place - 1) : place + 2]
        return max((_shared(name, other) for other in neighbours if other != name), default=0)


def _resumes_at(name: str, differs: int, room: int) -> int:
    """At the earliest word from which the rest fits; else at the word that differs, or as near as fits."""
    words = [word.start() for word in _WORD.finditer(name, 0, differs + 1)]
    if whole := [start for start in words if cells(name[start:]) <= room]:
        return whole[0]
    start = words[-1] if words else differs
    while start < differs and cells(name[start : differs + 1]) >= room:
        start += 1
    return start


def _shared(name: str, other: str) -> int:
    """How many signs both begin with."""
    pairs = enumerate(zip(name, other, strict=False))
    return next((index for index, (one, two) in pairs if one != two), min(len(name), len(other)))


@lru_cache(maxsize=16)
def labels_of(names: tuple[str, ...]) -> Labels:
    """A screen draws the same names every second."""
    return Labels(names)
