"""Shares a screen's rows among its panels, by their content and the rules in styles/app.tcss.

Textual's own layouts would stretch a short list over empty rows, or push a panel off the screen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from textual.css.scalar import Scalar
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from agenttime_tui.tui.panels.panel import Panel

_GAP_CLOSED = 10  # up to this many rows that nothing needs go to a panel, so that the screen looks whole


@dataclass
class _Band:
    """Panels side by side."""

    panels: list[Panel[Any]]
    weight: float
    least: int
    wanted: int
    most: int
    height: int = 0


class PanelLayout(Layout):
    name = "panels"

    def __init__(self, fills: bool) -> None:
        """Unless it `fills` the screen, each panel gets only the rows that it wants."""
        self._fills = fills

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        panels = [child for child in children if isinstance(child, Panel)]
        if parent.screen.maximized:
            return [WidgetPlacement(size.region, NULL_OFFSET, NULL_SPACING, panel) for panel in panels]
        bands = [_band(own) for own in _side_by_side([panel for panel in panels if panel.has_content])]
        placements, y = [], 0
        for band in self._with_heights(bands, size.height):
            shares = [_value(panel.styles.width, 100) for panel in band.panels]
            edges = [round(size.width * share / sum(shares)) for share in accumulate(shares, initial=0.0)]
            for panel, left, right in zip(band.panels, edges, edges[1:], strict=False):
                region = Region(left, y, right - left, band.height)
                placements.append(WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, panel))
            y += band.height
        return placements

    def _with_heights(self, bands: list[_Band], room: int) -> list[_Band]:
        """Those that find room, the heaviest first. The very heaviest takes whatever there is."""
        for place, band in enumerate(sorted(bands, key=lambda band: -band.weight)):
            if band.least <= room or place == 0:
                band.height = min(band.least, room)
                room -= band.height
        shown = [band for band in bands if band.height >= 3]
        room = _share(shown, room, lambda band: band.wanted)
        if self._fills and shown:
            room = _share(shown, room, lambda band: band.most)
            if room <= _GAP_CLOSED:
                shown[-1].height += room
        return shown


def _share(bands: list[_Band], room: int, limit: Callable[[_Band], int]) -> int:
    """A row at a time, to the band that has the least for its weight. Returns the rows that are left."""
    while room and (short := [band for band in bands if band.height < limit(band)]):
        min(short, key=lambda band: band.height / band.weight).height += 1
        room -= 1
    return room


def _side_by_side(panels: Sequence[Panel[Any]]) -> list[list[Panel[Any]]]:
    bands: list[list[Panel[Any]]] = []
    room = 0.0
    for panel in panels:
        share = _value(panel.styles.width, 100)
        if share > room:
            bands.append([])
            room = 100
        bands[-1].append(panel)
        room -= share
    return bands


def _band(panels: list[Panel[Any]]) -> _Band:
    band = _Band(panels, weight=0, least=0, wanted=0, most=0)
    for panel in panels:
        styles = panel.styles
        wanted, most = (min(rows, int(_value(styles.max_height, rows))) for rows in panel.heights)
        band.weight = max(band.weight, _value(styles.height, 1))
        band.least = max(band.least, min(wanted, int(_value(styles.min_height, 0))))
        band.wanted, band.most = max(band.wanted, wanted), max(band.most, most)
    return band


def _value(rule: Scalar | None, default: float) -> float:
    return rule.value if rule else default
