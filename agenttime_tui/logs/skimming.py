"""Parses only the fields of a line that its reader needs, which takes half as long as parsing all of it.

The rest is still checked to be JSON. Whatever does not fit the declared shape is parsed whole (see `tail`),
so a reader gives the same events whether or not its lines were skimmed.
"""

from functools import cache
from typing import Literal

from agenttime_tui.logs.tail import WHOLE, Skim

_WORTH_BYTES = 24 << 20  # importing msgspec takes as long as it saves on these; `status` seldom reads as much

Format = Literal["claude", "codex"]

_expected_bytes = 0  # in the life of this process


def expect(size: int) -> None:
    global _expected_bytes
    _expected_bytes += max(0, size)


def skim_for(format: Format, size: int) -> Skim:
    """`size` is how much is about to be read."""
    expect(size)
    return _typed(format) if _expected_bytes >= _WORTH_BYTES else WHOLE


@cache
def _typed(format: Format) -> Skim:
    from msgspec.json import Decoder

    from agenttime_tui.logs import claude_lines, codex_lines

    return Decoder(claude_lines.Line if format == "claude" else codex_lines.Line).decode
