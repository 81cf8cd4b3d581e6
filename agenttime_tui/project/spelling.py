"""Words and names, whatever their case, spacing and style."""

import re
import unicodedata
from typing import Any

_FRACTIONS = {"¼": ".25", "½": ".5", "¾": ".75"}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_HYPHENS = dict.fromkeys(map(ord, "‐−"), "-")


def plain(text: str) -> str:
    """Lower case, with ordinary digits, hyphens and apostrophes, and single spaces."""
    if "\x1b" in text:  # pasted from a terminal
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
    if not text.isascii():
        text = re.sub(r"(?:(?<=\d)\s)?([¼½¾])", lambda match: _FRACTIONS[match[1]], text)
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE | _HYPHENS).replace("’", "'")
    return " ".join(text.casefold().split())


def words(name: str) -> list[str]:
    """The words of a field's name, in any of the usual styles: `runId`, `run_id`, `Run ID`."""
    return re.findall(r"[^\W_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def field(fields: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    """The value under the first of these names, given in lower case with no spaces; else None."""
    spelt = {"".join(words(key)): value for key, value in fields.items() if value not in (None, "")}
    return next((spelt[spelling] for spelling in spellings if spelling in spelt), None)
