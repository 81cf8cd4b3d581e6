"""A screenful of lines, and the parts that every page has."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.views import wording
from agenttime_tui.views.formats import written
from agenttime_tui.views.lines import Line, cells, fitted, plain, spread

UNBOUNDED = 100_000  # the height of a page that is sized to its content


class Viewing(NamedTuple):
    width: int
    height: int = UNBOUNDED
    cursor: str | None = None  # None shows none; empty lets the page choose
    top: int = 0  # the first visible row of the page's list
    utc: bool = False
    zoom: float = 1.0
    pan: float = 1.0  # where the visible part of a zoomed time axis lies, from 0 to 1
    alert: int = 0  # which alert leads
    away_since: float | None = None  # the last key press, if that was long ago


class Page(NamedTuple):
    lines: list[Line]
    targets: Sequence[str] = ()  # what the cursor can rest on, in order
    rows: Sequence[tuple[int, str]] = ()  # the line on which each visible target is
    cursor: str | None = None
    top: int = 0
    agents: tuple[str, ...] = ()  # whose calls it would show


class Sheet:
    """Collects a page's lines."""

    def __init__(self, viewing: Viewing) -> None:
        self.viewing = viewing
        self.lines: list[Line] = []
        self.rows: list[tuple[int, str]] = []

    @property
    def room(self) -> int:
        return self.viewing.height - len(self.lines)

    def add(self, *lines: Line) -> None:
        self.lines += lines

    def row(self, target: str, cursor: str | None, line: Line) -> None:
        """A line that the cursor can rest on. Its mark does not depend on colour."""
        self.rows.append((len(self.lines), target))
        if target == cursor:
            marked = fitted([("›", "accent bold"), *line], self.viewing.width)
            self.add([(text, f"{style} selected") for text, style in marked])
        else:
            self.add([(" ", ""), *line])

    def page(self, targets: Sequence[str] = (), cursor: str | None = None, top: int = 0) -> Page:
        return Page(self.lines[: self.viewing.height], targets, self.rows, cursor, top)

    def scrolled(self, fixed: int) -> Page:
        """A page with no cursor, whose lines after the first `fixed` scroll."""
        top = max(0, min(self.viewing.top, -self.room))
        del self.lines[fixed : fixed + top]
        return self.page(top=top)


def cursor_on(targets: Sequence[str], viewing: Viewing, default: str) -> str | None:
    return viewing.cursor if viewing.cursor is None or viewing.cursor in targets else default


def window(count: int, focus: int, room: int, top: int) -> range:
    """The rows to show: as few moved as keeps `focus` in sight."""
    room = max(1, room)
    top = max(0, min(max(top, focus - room + 1), focus, count - room))
    return range(top, min(count, top + room))


def shown_of(shown: range, count: int) -> str:
    return f"{shown.start + 1}–{shown.stop} of {count:,}" if len(shown) < count else ""


def heading(text: str, width: int, note: str = "") -> Line:
    ending = f" {note}" if note else ""
    rule = "─" * max(0, width - cells(text) - cells(ending) - 3)
    return [(f" {text} ", "dim bold"), (rule, "faint"), (ending, "dim")]


def beside(columns: Sequence[list[Line]], widths: Sequence[int]) -> list[Line]:
    return [
        [piece for line, width in zip(row, widths, strict=True) for piece in fitted(line or [], width)]
        for row in zip_longest(*columns)
    ]


def title_bar(snapshot: Snapshot, viewing: Viewing, *crumbs: str) -> Line:
    run = snapshot.run
    health, colour = wording.health(snapshot)
    end: Line = [(f" {health} ", f"{colour} bold")]
    if viewing.width >= 60:
        end.append((f"  {written(run.now, '%H:%M:%S', viewing.utc)}{' UTC' * viewing.utc} ", "dim"))
    path = [wording.title(run) if viewing.width >= 60 else run.name, *crumbs]
    label: Line = [("  simulated", "tool")] if snapshot.simulated else []
    while len(path) > 1 and cells(" › ".join(path) + plain(end + label)) >= viewing.width:
        del path[0]
    start: Line = [(" " + "".join(f"{step} › " for step in path[:-1]), "dim"), (path[-1], "bold")]
    return spread(start, [*label, ("  " * bool(label) * (viewing.width >= 60), ""), *end], viewing.width)
