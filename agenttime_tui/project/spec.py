"""What a spec states of the size of its work. Only counts and line numbers leave this module."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from agenttime_tui.project.amounts import count
from agenttime_tui.project.files import parse_json, read_lines
from agenttime_tui.project.markdown import Line, outline
from agenttime_tui.project.spec_builders import count_builders, count_waves
from agenttime_tui.project.spec_files import named_files
from agenttime_tui.project.spec_lists import json_blocks, json_builders, listing
from agenttime_tui.project.spelling import field
from agenttime_tui.project.stated_counts import Stated, Unclear, agreed, in_fields, in_prose, with_values

_OTHER_WORK = re.compile(
    r"(?:background|history|roll-?out(?: plan)?|change ?log|references|see also|examples?|non-?goals|"
    r"out of scope|not in scope|later|"
    r"deferred|follow-ups?|(?:future|related|prior|earlier) (?:work|art)|(?:rejected |other )?alternatives.*|"
    r"(?:previous|last|earlier|old|original|rejected) (?:time|run|item|attempt|phase|plan|version)s?\b.*|"
    r"for comparison|lessons\b.*)"
)
_NOT_DONE = (
    r"none|not (?:needed|required|planned|used)|n/a|dropped|cancell?ed|removed|deferred|skipped|out of scope"
)
_CALLED_OFF = re.compile(
    rf"(?:wave|builder|b)[ -]?\w{{1,3}}\b(?:.*\((?:{_NOT_DONE}|merged)\b[^()]*\)|"
    rf" ?[:|—–-] ?(?:{_NOT_DONE})(?:$|[.,;]| [(|]))"
)
_PROOFS_TITLE = re.compile(r"(?:the |required )?(?:proofs?\b(?! of)|acceptance|done when|definition of done)")
_NUMBERED_PROOF = re.compile(r"(?:proof[ -]?p?|p-?)(\d{1,3})\b")
_PRIORITIES = re.compile(r"priorit|severit|\bbugs?\b|\bissues?\b|backlog|latenc|percentile")


class Spec(NamedTuple):
    """Both are by signal: spec_lines, builders, waves, files or proofs. Of the rest it says nothing."""

    stated: dict[str, Stated]
    unclear: dict[str, Unclear]


def read_spec(path: str) -> Spec:
    source = read_lines(path)
    if path.lower().endswith(".json") or re.match(r'\s*(?:\[\s*)?\{\s*"', "\n".join(source[:5])):
        lines, blocks = [], [(1, _whole_json(path, source))]
    else:
        lines = _about_this_work(outline(source))
        blocks = list(json_blocks(lines))
    lines += _json_fields(blocks)
    outside_proofs = [line for line in lines if not _is_in_proofs(line)]
    listed = listing(outside_proofs)
    for number, value in blocks:
        listed.builders.extend(json_builders(value, number))
    waves = count_waves(outside_proofs, listed)
    length = sum(1 for row in source if row.strip())
    found = {
        "spec_lines": Stated(length, "lines that are not blank") if length else None,
        "builders": count_builders(
            outside_proofs, listed, waves.value if isinstance(waves, Stated) else None
        ),
        "waves": waves,
        "files": _count_files(lines, named_files(outside_proofs, [value for _, value in blocks])),
        "proofs": _count_proofs(lines),
    }
    return Spec(
        {name: one for name, one in found.items() if isinstance(one, Stated) and one.value},
        {name: one for name, one in found.items() if isinstance(one, Unclear)},
    )


def _whole_json(path: str, source: Sequence[str]) -> Any:
    value = parse_json(path, "\n".join(source))
    is_plain_list = isinstance(value, list) and not json_builders(value, 1)
    if is_plain_list and all(isinstance(entry, dict) and field(entry, ("files", "owns")) for entry in value):
        return {"builders": value}
    return value


def _json_fields(blocks: Sequence[tuple[int, Any]]) -> list[Line]:
    """`"builders": 7` reads as the line `Builders: 7` would."""
    return [
        Line(number, "text", 0, f"{name}: {field(value, (name,))}", "")
        for number, value in blocks
        for name in ("builders", "waves")
        if isinstance(value, dict) and count(str(field(value, (name,)))) is not None
    ]


def _about_this_work(lines: Sequence[Line]) -> list[Line]:
    """Without sections on other work, and builders or waves that are called off. A title may say anything."""
    skipped = {
        line.number
        for line in lines
        if _CALLED_OFF.match(line.text)
        or (line.is_title and line.level > 1 and _OTHER_WORK.fullmatch(line.text))
    }
    return [line for line in lines if skipped.isdisjoint(one.number for one in (line, *line.under))]


def _count_files(lines: Sequence[Line], names: set[str]) -> Stated | Unclear | None:
    fields = [one for one in in_fields(lines, "file") if one.value is not None]
    in_all = [one for one in fields if not one.line.header and not _is_a_builders(one.line)]
    if in_all:
        return agreed("file", with_values(in_all))
    if names:
        return Stated(len(names), "distinct file names")
    parts = [one.value or 0 for one in fields if not one.line.text.startswith("total")]
    return Stated(sum(parts), f"the sum of its counts, from {fields[0].place}") if fields else None


def _is_a_builders(line: Line) -> bool:
    return any(
        re.match(r"(?:builder|wave|task|b)[ :-]*(?:\d|[a-z]\b)", one.text) for one in (line, *line.under)
    )


def _count_proofs(lines: Sequence[Line]) -> Stated | Unclear | None:
    fields = [one for one in in_fields(lines, "proof") if not _is_a_builders(one.line)]
    if statements := with_values(fields):
        return agreed("proof", statements)
    if listed := _listed_proofs(lines) or _numbered_proofs(lines):
        return Stated(len(listed), f"listed from line {listed[0].number}")
    return agreed("proof", with_values(in_prose(lines, "proof")))


def _opens_proofs(line: Line) -> bool:
    is_short_text = line.kind in ("text", "item") and len(line.text.split()) <= 2
    is_documents_title = line.number == 1 and line.level == 1 and len(line.text.split()) > 2
    return (
        (line.is_title or is_short_text) and not is_documents_title and bool(_PROOFS_TITLE.match(line.text))
    )


def _is_in_proofs(line: Line) -> bool:
    return any(map(_opens_proofs, line.under))


def _listed_proofs(lines: Sequence[Line]) -> list[Line]:
    """The items and rows under a title such as Proofs, without the details that are nested in them."""
    inside = [line for line in lines if _is_in_proofs(line) and not line.under[-1].text.startswith("note")]
    entries = [
        line
        for line in inside
        if (line.kind == "item" or line.header)
        and (line.under[-1].kind != "item" or _opens_proofs(line.under[-1]))
    ]
    numbered = _numbered_proofs(inside)
    return numbered if numbered and numbered[0].kind != "item" else entries


def _numbered_proofs(lines: Sequence[Line]) -> list[Line]:
    """P1, P2 and so on, each once. Priorities have a P0, repeat or are called such."""
    found = [(int(match[1]), line) for line in lines if (match := _NUMBERED_PROOF.match(line.text))]
    if [number for number, _ in found] != list(range(1, len(found) + 1)):
        return []
    titles = (
        text for _, line in found for text in (*line.header, *(parent.text for parent in line.under[-1:]))
    )
    return [] if any(map(_PRIORITIES.search, titles)) else [line for _, line in found]
