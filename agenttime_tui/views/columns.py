"""A panel's table. Each column is declared once, for the header and the rows alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from agenttime_tui.views.content import Content
from agenttime_tui.views.lines import Line, Piece, left, right

Row = TypeVar("Row")


@dataclass(slots=True)
class Column(Generic[Row]):
    title: str
    cell: Callable[[Row, int], Line]  # exactly as wide as it is told
    width: int  # the least
    most: int = 0  # it grows to this with the room that is left
    rank: int = 0  # 0 always shows; then 1, 2 and so on, each if it still fits
    align: Callable[[str, int], str] = left
    title_style: str = "dim"


def words(title: str, piece: Callable[[Row], Piece], width: int, most: int = 0, rank: int = 0) -> Column[Row]:
    """A column of text, set to the left."""
    return Column(title, _aligned(piece, left), width, most, rank)


def figures(title: str, piece: Callable[[Row], Piece], width: int, rank: int = 0) -> Column[Row]:
    """A column of figures, set to the right."""
    return Column(title, _aligned(piece, right), width, rank=rank, align=right)


def _aligned(piece: Callable[[Row], Piece], align: Callable[[str, int], str]) -> Callable[[Row, int], Line]:
    def cell(row: Row, width: int) -> Line:
        text, style = piece(row)
        return [(align(text, width), style)]

    return cell


def gap_at(width: int) -> int:
    """The least between two columns."""
    return 2 if width >= 84 else 1


def table(columns: Sequence[Column[Row]], rows: Sequence[Row], width: int) -> Content:
    """It has a header if any column has a title."""
    fitting = _fitting(columns, width)
    spare = width - sum(own_width for _, own_width in fitting)
    gap = ("  " if spare >= 2 * (len(fitting) - 1) else " ", "")

    def row(index: int) -> Line:
        line: Line = []
        for column, own_width in fitting:
            line += column.cell(rows[index], own_width)
            line.append(gap)
        return line[:-1]

    if not any(column.title for column in columns):
        return Content(len(rows), row)
    header: Line = []
    for column, own_width in fitting:
        header += [(column.align(column.title, own_width), column.title_style), gap]
    return Content(len(rows), row, head=[header[:-1]])


def _fitting(columns: Sequence[Column[Row]], width: int) -> list[tuple[Column[Row], int]]:
    gap = gap_at(width)
    room, kept = width + gap, []
    for index, column in sorted(enumerate(columns), key=lambda pair: pair[1].rank):
        if column.rank == 0 or column.width + gap <= room:
            kept.append(index)
            room -= column.width + gap
    fitting = []
    for index in sorted(kept):
        column = columns[index]
        growth = max(0, min(room, column.most - column.width))
        fitting.append((column, column.width + growth))
        room -= growth
    return fitting
