"""Lays lines out for a picture.

Blocks, rules and corners are drawn as shapes, which meet with no seams.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from unicodedata import normalize

from PIL import ImageFont
from rich.cells import split_graphemes

from agenttime_tui.views.palette import Ink, InkedLine

# In pixels: twice a screen's size, so that a picture stays crisp when it is scaled.
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, MARGIN = 17, 36, 28, 27, 25
REGULAR, BOLD = "DejaVuSansMono", "DejaVuSansMono-Bold"
FONT_SIZES = {REGULAR: FONT_SIZE, BOLD: FONT_SIZE, "unifont": 32, "unifont_upper": 32}

# The thickness of each rule's left, right, upper and lower arm.
_RULES = {
    "─": (2, 2, 0, 0), "━": (6, 6, 0, 0), "│": (0, 0, 2, 2), "┃": (0, 0, 4, 4), "┼": (2, 2, 2, 2),
    "┿": (6, 6, 2, 2), "╋": (6, 6, 4, 4), "┨": (2, 0, 4, 4), "┤": (2, 0, 2, 2), "┴": (2, 2, 2, 0),
}  # fmt: skip
# The way that each corner's arms point: across, and down.
_CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
RADIUS, STROKE = 8, 2  # of a corner
_CENTRE, _MIDDLE = CELL_WIDTH // 2, CELL_HEIGHT // 2


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    colour: str


class Glyph(NamedTuple):
    x: int
    y: int  # of its baseline
    text: str
    font: str
    colour: str


class Corner(NamedTuple):
    """A quarter of a circle, between arms that point `across` and `down` (1 or -1) from x and y."""

    x: int
    y: int
    across: int
    down: int
    colour: str


class Drawing(NamedTuple):
    """From the back to the front."""

    blocks: list[Box]
    rules: list[Box]
    corners: list[Corner]
    glyphs: list[Glyph]


def font_path(name: str) -> str:
    return str(files("agenttime_tui.styles") / "fonts" / f"{name}.woff2")


@cache
def font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path(name), FONT_SIZES[name], layout_engine=ImageFont.Layout.BASIC)


def size_of(lines: Sequence[InkedLine], width: int) -> tuple[int, int]:
    return width * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN


def lay_out(lines: Sequence[InkedLine], paper: str) -> Drawing:
    backgrounds: list[Box] = []
    drawing = Drawing([], [], [], [])
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, ink in line:
            signs, columns = split_graphemes(text)
            if ink.background != paper and columns:
                backgrounds.append(Box(x, y, columns * CELL_WIDTH, CELL_HEIGHT, ink.background))
            for start, end, size in signs:
                if sign := normalize("NFC", text[start:end]).replace("\ufe0f", "").strip():
                    _draw(drawing, sign, x, y, ink)
                x += size * CELL_WIDTH
    return drawing._replace(
        blocks=_joined(backgrounds) + _joined(drawing.blocks), rules=_joined(drawing.rules)
    )


def _draw(drawing: Drawing, sign: str, x: int, y: int, ink: Ink) -> None:
    if len(sign) == 1 and "▁" <= sign <= "█":
        drawing.blocks.append(_block(x, y, ord(sign) - ord("▀"), ink.colour))
    elif sign == "░":
        drawing.blocks.append(_block(x, y, 8, _mix(ink.colour, ink.background)))
    elif sign == "┄":
        drawing.rules.append(Box(x + 4, y + _MIDDLE - 1, 9, 2, ink.colour))
    elif sign in _RULES:
        drawing.rules.extend(_arms(sign, x, y, ink.colour))
    elif sign in _CORNERS:
        corner = Corner(x + _CENTRE, y + _MIDDLE, *_CORNERS[sign], ink.colour)
        drawing.corners.append(corner)
        drawing.rules.extend(_corner_arms(corner, x, y))
    else:
        drawing.glyphs.append(Glyph(x, y + BASELINE, sign, _font_for(sign[0], ink.bold), ink.colour))


def _block(x: int, y: int, eighths: int, colour: str) -> Box:
    height = CELL_HEIGHT * eighths // 8
    return Box(x, y + CELL_HEIGHT - height, CELL_WIDTH, height, colour)


def _arms(sign: str, x: int, y: int, colour: str) -> Iterator[Box]:
    left, right, up, down = _RULES[sign]
    if left:
        yield Box(x, y + _MIDDLE - left // 2, CELL_WIDTH if right else _CENTRE, left, colour)
    if up:
        yield Box(x + _CENTRE - up // 2, y, up, CELL_HEIGHT if down else _MIDDLE, colour)


def _corner_arms(corner: Corner, x: int, y: int) -> Iterator[Box]:
    """From the ends of its arc to the edges of the cell at x and y."""
    half = STROKE // 2
    if corner.across > 0:  # on the other side the arc itself reaches the edge
        start = corner.x + RADIUS
        yield Box(start, corner.y - half, x + CELL_WIDTH - start, STROKE, corner.colour)
    top = corner.y + RADIUS if corner.down > 0 else y
    yield Box(corner.x - half, top, STROKE, _MIDDLE - RADIUS, corner.colour)


def _joined(boxes: Iterable[Box]) -> list[Box]:
    """Boxes that continue each other, across or down, become one: a scaled picture would show each joint."""
    across: dict[tuple[int, int, int, str], Box] = {}  # by right edge
    for box in boxes:
        if before := across.pop((box.x, box.y, box.height, box.colour), None):
            box = before._replace(width=before.width + box.width)
        across[box.x + box.width, box.y, box.height, box.colour] = box
    down: dict[tuple[int, int, int, str], Box] = {}  # by lower edge
    for box in across.values():
        if above := down.pop((box.x, box.y, box.width, box.colour), None):
            box = above._replace(height=above.height + box.height)
        down[box.x, box.y + box.height, box.width, box.colour] = box
    return list(down.values())


def _mix(colour: str, background: str) -> str:
    pairs = zip(bytes.fromhex(colour[1:7]), bytes.fromhex(background[1:7]), strict=True)
    return "#" + bytes((front + 2 * back) // 3 for front, back in pairs).hex()


@cache
def _font_for(sign: str, bold: bool) -> str:
    """Unifont has what DejaVu lacks, such as Chinese and emoji, and is loaded only then."""
    for name in (BOLD, REGULAR) if bold else (REGULAR,):
        if sign.isascii() or bytes(font(name).getmask(sign)) != bytes(font(name).getmask("\U0010ffff")):
            return name
    return "unifont" if ord(sign) <= 0xFFFF else "unifont_upper"
