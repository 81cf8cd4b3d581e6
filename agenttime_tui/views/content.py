"""What a panel asks of a view, and what it gets."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from agenttime_tui.views.lines import Line

ScreenHeight = Literal["tiny", "short", "normal", "tall"]  # the breakpoints are in styles/app.toml


class Viewing(NamedTuple):
    """How the user is looking."""

    width: int = 0  # of the panel's text
    height: int = 0
    screen: ScreenHeight = "normal"
    picture: bool = False  # it is to be saved, so it names no key and no path
    utc: bool = False
    zoom: float = 1.0
    pan: float = 1.0  # where the visible part of a zoomed time axis lies, from 0 to 1
    run: str = ""  # the one under the overview's cursor
    stage: str = ""  # the one under the cursor
    with_lanes: bool = False  # the agents' lanes are on the screen, and the timeline lines up with them
    alert: int = 0  # which alert leads
    away_since: float | None = None  # the last key press, if that was long ago


class Listing(NamedTuple):
    """How the user wants a list."""

    order: str
    reverse: bool
    wanted: str  # the filter's words

    def matches(self, folded_text: str) -> bool:
        return all(word in folded_text for word in self.wanted.casefold().split())

    @property
    def filter_note(self) -> str:
        return f"filter: {self.wanted}" if self.wanted else ""


class Content(NamedTuple):
    """A panel's rows. `row` is called only for those in sight."""

    length: int
    row: Callable[[int], Line]
    head: Sequence[Line] = ()  # stays above the rows as they scroll
    keys: Sequence[str] = ()  # what each row opens; the cursor skips a row whose key is empty
    start: int = 0  # the row to keep in sight until the user moves
    title: str = ""  # in place of the panel's own
    notes: Sequence[Line] = ()  # after the title: the first, and as many more as fit
    bottom: Line | None = None  # in the lower border
    stretch: tuple[int, int] | None = None  # for a drawing that fits any height: the wanted and the most
    step: int = 1  # it can use more than the wanted rows only this many at a time

    @property
    def height(self) -> int:
        return len(self.head) + self.length


def of_lines(lines: Sequence[Line]) -> Content:
    return Content(len(lines), lines.__getitem__)


def message(text: str) -> Content:
    return of_lines([[(text, "dim")]])


def aside(*parts: str) -> Line:
    """A note, of the parts that are not empty."""
    text = " · ".join(filter(None, parts))
    return [(text, "dim")] if text else []


NOTHING = of_lines([])  # a panel with this is left off the screen
