"""What styles/ holds: the style sheet, the breakpoints, and our colours as Textual themes."""

import tomllib
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.theme import Theme

from agenttime_tui.views.content import ScreenHeight
from agenttime_tui.views.lines import Line, fitted
from agenttime_tui.views.palette import Palette

_FOLDER = Path(import_module("agenttime_tui.styles").__path__[0])  # importlib.resources is slow to import
_STYLE = tomllib.loads((_FOLDER / "app.toml").read_text("utf-8"))
_COLUMNS: dict[str, int] = _STYLE["columns"]
_ROWS: dict[ScreenHeight, int] = _STYLE["rows"]

STYLE_SHEET = str(_FOLDER / "app.tcss")
DARK, LIGHT = "agenttime-dark", "agenttime-light"
_PALETTES = {DARK: Palette(**_STYLE["colours"]["dark"]), LIGHT: Palette(**_STYLE["colours"]["light"])}


def screen_height(rows: int) -> ScreenHeight:
    return max((least, name) for name, least in _ROWS.items() if least <= rows)[1]


def size_classes(size: Size) -> dict[str, bool]:
    """Textual's own breakpoints apply only after a screen has been drawn once without them."""
    _, width = max((least, name) for name, least in _COLUMNS.items() if least <= size.width)
    reached = (width, screen_height(size.height))
    return {f"-{name}": name in reached for name in (*_COLUMNS, *_ROWS)}


def own_themes() -> list[Theme]:
    return [
        Theme(
            name=name,
            primary=palette.accent,
            secondary=palette.tool,
            success=palette.good,
            warning=palette.warn,
            error=palette.bad,
            foreground=palette.text,
            background=palette.background,
            surface=palette.background,
            panel=palette.selection,
            dark=name == DARK,
        )
        for name, palette in _PALETTES.items()
    ]


def palette_of(theme: Theme) -> Palette:
    """The theme gives the paper and the ink. Good, warn and bad stay ours: they must be told apart."""
    palette = _PALETTES[DARK if theme.dark else LIGHT]
    background, foreground = theme.background or "", theme.foreground or ""
    if theme.name in _PALETTES or not background.startswith("#"):
        return palette
    paper = Color.parse(background)
    ink = Color.parse(foreground if foreground.startswith("#") else palette.text)
    dim, faint, selection = (paper.blend(ink, share).hex6 for share in (0.68, 0.32, 0.12))
    return palette._replace(background=paper.hex6, text=ink.hex6, dim=dim, faint=faint, selection=selection)


def strip_of(line: Line, width: int, palette: Palette) -> Strip:
    pieces = fitted(line, width)
    return Strip([Segment(text, _rich_style(style, palette)) for text, style in pieces if text], width)


@lru_cache(maxsize=512)
def _rich_style(style: str, palette: Palette) -> Style:
    ink = palette.ink(style)
    return Style(color=ink.colour, bgcolor=ink.background, bold=ink.bold)


def text_of(line: Line, palette: Palette) -> Content:
    """For Textual's own parts, which parse a string as markup. A piece with no style takes the part's."""
    pieces = []
    for text, style in line:
        ink = palette.ink(style)
        weight = "bold" if ink.bold else "not bold"
        pieces.append((text, f"{ink.colour} {weight}" if style else ""))
    return Content.assemble(*pieces)
