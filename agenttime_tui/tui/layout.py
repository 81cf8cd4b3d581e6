"""Shares a screen's rows among its panels, by their content and the rules in styles/app.tcss.

Textual's own layouts would stretch a short list over empty rows, or push a panel off the screen.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from textual.css.scalar import Scalar
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from agenttime_tui.tui.panels.panel import Panel

_LEAST_PANEL = 3  # a row between two borders


class _Claim(NamedTuple):
    """One panel's, in rows."""

    weight: float
    least: int
    wanted: int
    most: int
    step: int


class _Band:
    """Panels side by side, which get the same height."""

    def __init__(self, panels: list[Panel[Any]]) -> None:
        self.panels, self.height = panels, 0
        self.claims = [_claim(panel) for panel in panels]
        self.weight = max(claim.weight for claim in self.claims)
        self.least = max(claim.least for claim in self.claims)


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
        bands = [_Band(own) for own in _side_by_side([panel for panel in panels if panel.has_content])]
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
        shown = [band for band in bands if band.height >= _LEAST_PANEL]
        room = _share(shown, room, lambda claim: claim.wanted)
        if self._fills and shown:
            room = _share(shown, room, lambda claim: claim.most)
            growing = [band for band in shown if any(panel.GROWS for panel in band.panels)]
            (growing or shown)[-1].height += room  # so that the screen looks whole
        return shown


def _share(bands: list[_Band], room: int, limit: Callable[[_Claim], int]) -> int:
    """A step at a time, for the panel that has the least for its weight. Returns the rows that are left."""
    claims = [(band, claim) for band in bands for claim in band.claims]

    def step(band: _Band, claim: _Claim) -> int:
        return 1 if band.height < claim.wanted else claim.step

    while short := [
        (band, claim) for band, claim in claims if band.height < limit(claim) and step(band, claim) <= room
    ]:
        band, claim = min(short, key=lambda pair: pair[0].height / pair[1].weight)
        rows = step(band, claim)
        band.height += rows
        room -= rows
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


def _claim(panel: Panel[Any]) -> _Claim:
    styles = panel.styles
    wanted, most = (min(rows, int(_value(styles.max_height, rows))) for rows in panel.heights)
    least = min(wanted, int(_value(styles.min_height, 0)))
    return _Claim(weight_of(panel), least, wanted, most, panel.step)


def weight_of(panel: Panel[Any]) -> float:
    return _value(panel.styles.height, 1)


def _value(rule: Scalar | None, default: float) -> float:
    return rule.value if rule else default
