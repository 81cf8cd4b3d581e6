"""Lines as a PNG or an SVG. Neither needs a font or the network from its viewer."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from html import escape

from PIL import Image, ImageDraw

from agenttime_tui.views.glyphs import (
    CELL_HEIGHT,
    CELL_WIDTH,
    FONT_SIZES,
    RADIUS,
    STROKE,
    Box,
    Corner,
    Glyph,
    font,
    font_path,
    lay_out,
    size_of,
)
from agenttime_tui.views.palette import InkedLine

_REACH = RADIUS + STROKE // 2  # from the centre of a corner's circle to its outer edge


def png(lines: Sequence[InkedLine], width: int, paper: str) -> bytes:
    image = Image.new("RGB", size_of(lines, width), paper)
    drawing = lay_out(lines, paper)
    for box in (*drawing.blocks, *drawing.rules):
        image.paste(box.colour, (box.x, box.y, box.x + box.width, box.y + box.height))
    for corner in drawing.corners:
        x = corner.x + RADIUS - _REACH if corner.across > 0 else corner.x - RADIUS
        y = corner.y + RADIUS - _REACH if corner.down > 0 else corner.y - RADIUS
        image.paste(corner.colour, (x, y), _corner_mask(corner.across, corner.down))
    for glyph in drawing.glyphs:
        image.paste(glyph.colour, (glyph.x, glyph.y - CELL_HEIGHT), _mask(glyph.text, glyph.font))
    out = io.BytesIO()
    image.save(out, "PNG", compress_level=3, dpi=(144, 144))
    return out.getvalue()


@cache
def _mask(text: str, name: str) -> Image.Image:
    mask = Image.new("L", (2 * CELL_WIDTH + 2, CELL_HEIGHT + 12))
    ImageDraw.Draw(mask).text((0, CELL_HEIGHT), text, 255, font(name), anchor="ls")
    return mask


@cache
def _corner_mask(across: int, down: int) -> Image.Image:
    """A quarter of a ring, which is drawn large and then shrunk to smooth it."""
    scale = 8
    size = 2 * _REACH * scale
    ring = Image.new("L", (size, size))
    ImageDraw.Draw(ring).ellipse((0, 0, size - 1, size - 1), outline=255, width=STROKE * scale)
    x, y = (0 if way > 0 else _REACH for way in (across, down))
    return ring.reduce(scale).crop((x, y, x + _REACH, y + _REACH))


def svg(lines: Sequence[InkedLine], width: int, paper: str) -> bytes:
    across, down = size_of(lines, width)
    drawing = lay_out(lines, paper)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {across} {down}"',
        f' width="{across // 2}" height="{down // 2}" xml:space="preserve"><style>',
    ]
    for name in dict.fromkeys(glyph.font for glyph in drawing.glyphs):
        with open(font_path(name), "rb") as file:
            data = base64.b64encode(file.read()).decode()
        parts.append(f'@font-face{{font-family:"{name}";src:url(data:font/woff2;base64,{data})}}')
        parts.append(f'.{name}{{font:{FONT_SIZES[name]}px "{name}",monospace;white-space:pre}}')
    parts.append(f'</style><rect width="100%" height="100%" fill="{paper}"/>')
    # Only blocks snap to the viewer's pixels. A rule that did would miss the arc that it meets.
    parts += ['<g shape-rendering="crispEdges">', *map(_rectangle, drawing.blocks), "</g>"]
    parts += map(_rectangle, drawing.rules)
    parts += map(_arc, drawing.corners)
    parts += map(_text, _phrases(drawing.glyphs))
    return "\n".join([*parts, "</svg>\n"]).encode()


def _rectangle(box: Box) -> str:
    return f'<rect x="{box.x}" y="{box.y}" width="{box.width}" height="{box.height}" fill="{box.colour}"/>'


def _arc(corner: Corner) -> str:
    """Its square ends overlap the rules."""
    x, y, across, down, colour = corner
    clockwise = int(across == down)
    path = f"M{x} {y + down * RADIUS}A{RADIUS} {RADIUS} 0 0 {clockwise} {x + across * RADIUS} {y}"
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{STROKE}" stroke-linecap="square"/>'


def _text(phrase: list[Glyph]) -> str:
    first = phrase[0]
    places = " ".join(str(glyph.x) for glyph in phrase)
    text = escape("".join(glyph.text for glyph in phrase), quote=False)
    return f'<text class="{first.font}" fill="{first.colour}" y="{first.y}" x="{places}">{text}</text>'


def _phrases(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Neighbours of one style, with the spaces between them, so that the text can be searched."""
    phrases: list[list[Glyph]] = []
    for glyph in glyphs:
        if not phrases or not _continues(phrases[-1][-1], glyph):
            phrases.append([glyph])
            continue
        last = phrases[-1][-1]
        if glyph.x - last.x > CELL_WIDTH * (2 if last.font == "unifont" else 1):
            phrases[-1].append(last._replace(x=last.x + CELL_WIDTH, text=" "))
        phrases[-1].append(glyph)
    return phrases


def _continues(last: Glyph, glyph: Glyph) -> bool:
    """Viewers count the places of a longer sign in different ways, so it ends its phrase."""
    alike = (last.y, last.font, last.colour) == (glyph.y, glyph.font, glyph.colour)
    return alike and len(last.text) == 1 and ord(last.text) <= 0xFFFF
