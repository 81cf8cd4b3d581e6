"""The colours behind the style names that views use. Their values are in styles/app.toml."""

from typing import NamedTuple


class Ink(NamedTuple):
    colour: str
    background: str
    bold: bool


InkedLine = list[tuple[str, Ink]]


class Palette(NamedTuple):
    background: str
    text: str
    dim: str
    faint: str
    selection: str
    accent: str
    good: str
    warn: str
    bad: str
    tool: str

    def ink(self, style: str) -> Ink:
        """Of a style such as `warn bold selected`."""
        words = style.split()
        colour = next((word for word in words if word in self._fields), "text")
        background = self.selection if "selected" in words else self.background
        return Ink(getattr(self, colour), background, "bold" in words)
