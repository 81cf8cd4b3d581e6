"""What a spec says about the size of its work. Only counts leave this module."""

import re
from typing import NamedTuple

from agenttime_tui.project.files import read_lines
from agenttime_tui.project.spelling import plain

_COUNT_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNT_WORDS)}"
_LEAD = r"^[#>|+\d.) -]*"  # a heading, list item or table row
_BUILDER = re.compile(rf"{_LEAD}(?:builder[ -]?b?(\d{{1,3}}|[a-z])|b(\d{{1,2}}))\b")
_WAVE = re.compile(r"\bwave[ -]?(\d)\b")
_PROOF = re.compile(rf"{_LEAD}(?:proof[ -]?p?|p)(\d{{1,3}})\b")
_PROOF_HEADING = re.compile(r"proofs?\b|acceptance|done when")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_PATH = re.compile(r"(?:[\w.@-]+[/\\])+[\w.-]+\.[a-z][a-z0-9]{0,5}")
# With no folder, only the ending tells `cart.py` from `cart.total`.
_FILE = re.compile(
    r"[\w.-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|"
    r"swift|[ch](?:pp)?|cs|php|sh|sql|s?css|html|vue|md|json|toml|ya?ml)"
)
_NO_MARKUP = str.maketrans("", "", "*_`")
_LONGEST_LINE = 2000


class SpecSignals(NamedTuple):
    spec_lines: int | None
    builders: int | None
    waves: int | None
    files: int | None
    proofs: int | None


def read_spec(path: str) -> SpecSignals:
    raw = [line[:_LONGEST_LINE] for line in read_lines(path) if line.strip()]
    lines = [plain(line.translate(_NO_MARKUP)) for line in dict.fromkeys(raw)]
    builders = {hit[1] or hit[2] for line in lines if (hit := _BUILDER.match(line))}
    waves = {number for line in lines for number in _WAVE.findall(line)} - {"0"}
    proofs = {hit[1] for line in lines if (hit := _PROOF.match(line))}
    return SpecSignals(
        spec_lines=len(raw) or None,
        builders=_field(lines, "builder") or len(builders) or _in_prose(lines, "builder"),
        waves=_field(lines, "wave") or int(max(waves, default=0)) or _in_prose(lines, "wave"),
        files=_field(lines, "file") or len({path for line in set(raw) for path in _paths(line)}) or None,
        proofs=_field(lines, "proof") or len(proofs) or _proof_items(raw) or _in_prose(lines, "proof"),
    )


def _field(lines: list[str], noun: str) -> int | None:
    """`Builders: 7`"""
    return _first_count(lines, noun, rf"{_LEAD}{noun}s ?[:=|] ?({_COUNT})(?![\w./-])")


def _in_prose(lines: list[str], noun: str) -> int | None:
    """`… split between 7 builders …`"""
    return _first_count(lines, noun, rf"\b({_COUNT}) {noun}s?\b(?!')")


def _first_count(lines: list[str], noun: str, pattern: str) -> int | None:
    hit = next(filter(None, (re.search(pattern, line) for line in lines if noun in line)), None)
    if hit is None:
        return None
    return (int(hit[1]) if hit[1].isdecimal() else _COUNT_WORDS.index(hit[1]) + 1) or None


def _paths(line: str) -> list[str]:
    found = []
    for word in re.split(r"[\s,;|()\[\]]+", line) if "." in line else ():
        name = word.strip("`*\"':").rstrip(".`")
        if len(name) < 200 and (_PATH.fullmatch(name) or _FILE.fullmatch(name)):
            found.append(name)
    return found


def _proof_items(lines: list[str]) -> int:
    count, inside = 0, False
    for line in lines:
        if line.startswith("#"):
            inside = bool(_PROOF_HEADING.search(line.casefold()))
        elif inside and _ITEM.match(line):
            count += 1
    return count
