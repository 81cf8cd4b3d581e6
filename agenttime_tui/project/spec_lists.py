"""The builders and waves that a spec lists one by one: in headings, lists, tables or JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

from agenttime_tui.project.amounts import COUNT, count
from agenttime_tui.project.markdown import Line
from agenttime_tui.project.spelling import field, plain
from agenttime_tui.project.stated_counts import DOUBTFUL

Form = Literal["headings", "table", "list", "lines", "JSON"]


class Builder(NamedTuple):
    name: str  # "3" for Builder 3, B3 and Builder C
    wave: int | None
    form: Form
    line: int
    doubtful: bool = False  # "optional", "if needed"
    level: int = 0  # in the outline


class Wave(NamedTuple):
    number: int
    line: int
    doubtful: bool = False


class Listing(NamedTuple):
    builders: list[Builder]
    waves: list[Wave]
    wave_of: dict[int, int]  # by line


_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_LONGEST_RANGE = 100
_MOST_MENTIONS = 50_000  # of builders; each line may name a range of them
_FORMS: dict[str, Form] = {"heading": "headings", "label": "headings", "row": "table", "item": "list"}

_APART = r"(?: ?$| ?[:(|=,→—–]|\.(?: |$)| - )"  # what sets a name apart from the rest of its line
_WAVE_NUMBER = r"(\d\d?|[a-f]|one|two|three|four|five)"
_WAVE = re.compile(rf"(?:build )?(?:wave[ #-]*{_WAVE_NUMBER}|({'|'.join(_ORDINALS)}) wave)\b(?!')")
_OWN_WAVE = re.compile(rf"(?:[(|,;—–-] ?|^)(?:in )?wave:? ?{_WAVE_NUMBER} ?(?:$|[)|,;:])")
_NUMBERED = re.compile(
    rf"(?:builder[ #-]*b?|b-?)(\d{{1,3}}[a-z]?)\b(?!'|\.\d)|builder[ -]([a-z]|[a-z]{{3,5}}){_APART}"
)
_SEVERAL = re.compile(
    r"(?:builders?[ -]?b?|b)\d+(?:(?:, and |, ?| and | ?[&+/–-] ?| to |\.\.)(?:builder[ -]?|b)?\d+)+\b"
)
_NAMED = re.compile(r"builder: ([\w./ -]{1,40})")
_LIST_TITLE = re.compile(
    r"(?:the |parallel )?builders(?: \(.*\)| and (?:their )?files)?|builder (?:list|assignments)"
)
_COLUMN = re.compile(r"builders?(?: (?:id|name|no\.?|#))?")
_ENTRY = re.compile(rf"((?:name: |id: )?[\w./&-]+(?: [\w./&-]+){{0,2}}){_APART}")
_RULE_FOR_ALL = re.compile(
    r"(?:each|every|all|no|never|do|don't|builders?|keep|use|run|see|notes?|rules?|total)\b"
)
_OTHER_B = re.compile(r"\b(?:bugs?|blockers?|benchmarks?|behaviou?rs?|issues?|risks?|questions?|options?)\b")


def listing(lines: Sequence[Line]) -> Listing:
    found = Listing([], [], {})
    opened: tuple[Line, int] | None = None
    for line in lines:
        if opened and line.level <= opened[0].level and not _NUMBERED.match(line.text):
            opened = None
        wave = _wave_opened_by(line)
        if wave is not None:
            opened = line, wave
        else:
            wave = _own_wave(line)
        if wave is not None:
            found.waves.append(Wave(wave, line.number, _is_doubtful(line)))
        elif opened:
            wave = opened[1]
        if wave is not None:
            found.wave_of[line.number] = wave
        form = _FORMS.get(line.kind, "lines")
        if len(found.builders) > _MOST_MENTIONS:
            break
        found.builders.extend(
            Builder(name, wave, form, line.number, _is_doubtful(line), line.level) for name in _names(line)
        )
    _wave_from_details(found, lines)
    return found


def json_blocks(lines: Sequence[Line]) -> Iterator[tuple[int, Any]]:
    """Each fenced block that is JSON, with its line. A list under a Builders heading is one of builders."""
    for is_code, group in groupby(lines, lambda line: line.kind == "code"):
        block = list(group)
        try:
            value = json.loads("\n".join(line.written for line in block)) if is_code else None
        except (ValueError, RecursionError):
            continue
        titled = any(_LIST_TITLE.fullmatch(parent.text) for parent in block[0].under)
        if value is not None:
            yield block[0].number, {"builders": value} if titled and isinstance(value, list) else value


def json_builders(value: Any, line: int, wave: int | None = None, depth: int = 0) -> list[Builder]:
    """`{"builders": […]}`, `{"waves": [[…], […]]}`, or a list of objects that each name a builder."""
    if isinstance(value, list):
        entries = [entry for entry in value if isinstance(entry, dict) and field(entry, ("builder",))]
        return [_json_builder(str(field(entry, ("builder",))), entry, line, wave) for entry in entries]
    if not isinstance(value, dict) or depth > 3:
        return []
    builders, waves = field(value, ("builders",)), field(value, ("waves",))
    if isinstance(builders, dict) and all(isinstance(entry, dict | list) for entry in builders.values()):
        builders = list(builders.values())
    if isinstance(builders, list):
        return [_json_builder(f"#{wave}.{place}", entry, line, wave) for place, entry in enumerate(builders)]
    if isinstance(waves, list):
        groups = ({"builders": own} if isinstance(own, list) else own for own in waves)
        return [
            one for number, own in enumerate(groups, 1) for one in json_builders(own, line, number, depth + 1)
        ]
    return next(filter(None, (json_builders(inner, line, wave, depth + 1) for inner in value.values())), [])


def _json_builder(name: str, entry: Any, line: int, wave: int | None) -> Builder:
    own = field(entry, ("wave",)) if isinstance(entry, dict) else None
    return Builder(name, wave if own is None else _wave_number(plain(str(own))), "JSON", line)


def _wave_number(text: str) -> int | None:
    text = re.sub(r"^w(?:ave)?[ -]?| wave$| ?[:(].*", "", text)
    if text in _ORDINALS:
        return _ORDINALS.index(text) + 1
    if len(text) == 1 and text in ascii_lowercase:
        return ascii_lowercase.index(text) + 1
    return count(text)


def _wave_opened_by(line: Line) -> int | None:
    match = _WAVE.match(line.text)
    if match and (line.is_title or re.match(rf"{_APART}| of \d", line.text[match.end() :])):
        return _wave_number(match[1] or match[2])
    return None


def _own_wave(line: Line) -> int | None:
    """From a table's Wave column, from `Builder 5 (wave 2)`, or from a line `Wave: 2`."""
    if "wave" in line.header[: len(line.cells)]:
        return _wave_number(line.cells[line.header.index("wave")])
    match = _OWN_WAVE.search(line.text) if "wave" in line.text else None
    if match and (match.start() == 0 or _names(line)):
        return _wave_number(match[1])
    return None


def _wave_from_details(found: Listing, lines: Sequence[Line]) -> None:
    """A line `Wave: 2` under a builder gives that builder's wave."""
    waves = {
        parent.number: found.wave_of[line.number]
        for line in lines
        if line.text.startswith("wave:") and line.number in found.wave_of
        for parent in line.under
    }
    found.builders[:] = [one._replace(wave=waves.get(one.line, one.wave)) for one in found.builders]


def _is_doubtful(line: Line) -> bool:
    remarks = re.findall(r"\(([^()]*)\)", line.text) if "(" in line.text else []
    return any(DOUBTFUL.match(remark) or re.search(r"\bif (?:needed|time)", remark) for remark in remarks)


def _names(line: Line) -> list[str]:
    """The builders that a line introduces."""
    text = line.text
    if line.kind == "row" and (cell := _builder_cell(line)) is not None:
        return _names_in_cell(line, cell)
    if wave := _WAVE.match(text):  # Wave 1: B1, B2
        rest = re.sub(r"^ ?(?:\([^()]*\))?[ :(|—–-]*", "", text[wave.end() :])
        return _numbers(rest) if not re.match(rf"{COUNT} ", rest) else []
    if (numbers := _numbers(text)) and _introduces(line):
        return numbers
    if named := _NAMED.match(text):
        return _numbers(f"b{named[1].removeprefix('b')}") or [named[1].strip()]
    if text.startswith("builders: "):
        return _comma_list(text.removeprefix("builders: "))
    if line.under and _LIST_TITLE.fullmatch(line.under[-1].text):
        return _entry_of_a_list(line)
    return []


def _introduces(line: Line) -> bool:
    """`B1` may as well number bugs, or begin a sentence."""
    if line.text.startswith("builder"):
        return True
    if line.under and _OTHER_B.search(line.under[-1].text):
        return False
    return line.kind != "text" or bool(re.match(rf"b-?\d+{_APART}", line.text))


def _numbers(text: str) -> list[str]:
    """From `Builder 3`, `B1, B2` or `Builders 1-4` at the start of the text."""
    if several := _SEVERAL.match(text):
        names = []
        for first, last in re.findall(r"(\d{1,3})(?:(?:[–-]| [–-] (?=b)| to |\.\.)b?(\d{1,3}))?", several[0]):
            names += [str(number) for number in range(int(first), int(last or first) + 1)][:_LONGEST_RANGE]
        return names
    match = _NUMBERED.match(text)
    if not match:
        return []
    if match[1]:  # B1 (api), B2 (cart)
        more = re.findall(r"\)(?:,| and|, and) (?:builder[ -]?|b)(\d{1,3})\b", text)
        return [name.lstrip("0") or "0" for name in (match[1], *more)]
    number = _wave_number(match[2])
    return [] if number is None else [str(number)]


def _builder_cell(row: Line) -> str | None:
    for heading, cell in zip(row.header, row.cells, strict=False):
        if _COLUMN.fullmatch(heading) and not re.fullmatch(COUNT, row.header[-1]):
            return cell
    return None


def _names_in_cell(row: Line, cell: str) -> list[str]:
    if not re.search(r"\w", cell) or any(
        re.match(r"total|all\b|none|n/a", own) for own in (cell, row.cells[0])
    ):
        return []
    if "builders" in row.header and re.match(COUNT, cell):  # a count of them, which `in_fields` reads
        return []
    if re.fullmatch(r"\d{1,3}", cell):
        return [str(int(cell))]
    return _numbers(cell) or (_comma_list(cell) if "builders" in row.header else []) or [cell]


def _comma_list(text: str) -> list[str]:
    names = re.split(r",? and |, ", re.sub("[\"']", "", text).strip(". "))
    if len(names) > 1 and all(
        re.fullmatch(r"[^\W\d][\w./-]*", name) and count(name) is None for name in names
    ):
        return [number for name in names for number in _numbers(name) or [name]]
    return _numbers(text)


def _entry_of_a_list(line: Line) -> list[str]:
    """A subheading, a row, or an item that starts with a name. Rules for all builders stand there too."""
    if line.kind == "row":
        return _names_in_cell(line, line.cells[0]) if line.header else []
    entry = _ENTRY.match(line.text)
    if line.kind not in ("heading", "item") or _RULE_FOR_ALL.match(line.text):
        return []
    if line.kind == "heading" or (entry and not line.text[entry.end(1) - 1 :].startswith(".")):
        return [line.text]
    return ["?"]
