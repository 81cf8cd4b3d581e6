"""The counts that a spec or an estimate states outright: `Builders: 7`, or "split between seven builders"."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from agenttime_tui.project.amounts import COUNT, count
from agenttime_tui.project.markdown import Line


class Stated(NamedTuple):
    value: int
    how: str  # such as "line 3" or "its table, line 12"


class Unclear(NamedTuple):
    why: str


class Mention(NamedTuple):
    line: Line
    value: int | None  # None where it gives no one number
    per_wave: bool = False

    @property
    def place(self) -> str:
        return f"line {self.line.number}"


# A sentence with one of these tells of other work, or of what will not be done.
_ELSEWHERE = re.compile(
    r"\b(?:(?:last|next) (?:item|time|run|week|phase|one|feature|release)|previous(?:ly)?|earlier|prior|"
    r"originally|took|had|was|were|used|needed (?:\w+ )?(?:builders|waves)|ran|considered|follow-up|"
    r"(?:un)?like|similar to|compared|typical(?:ly)?|usual(?:ly)?|normally|"
    r"no|not|never|without|cannot|\w+n't|avoid|than|instead of)\b"
)
# What follows one of these is judged apart: "seven builders, with no shared files".
_NEW_THOUGHT = re.compile(
    r"(?<=[.!?;]) | \| |,? (?:so|but) |, (?=not? )|"
    r",? (?=(?:with|and) no |without |instead of |rather than |(?:that|who|which) (?:do not|don't|never) )"
)
DOUBTFUL = re.compile(
    r"\b(?:if|unless|whether|could|might|may|would|maybe|perhaps|possibly|optional(?:ly)?|or|either|tbd|"
    r"up to|at (?:most|least)|max(?:imum)?|min(?:imum)?)\b|\?"
)
_PART_OF_MORE = re.compile(
    r"\b(?:more|others?|another|extra|further|additional|remaining|then|plus|first|second|same|at a time|"
    r"at once|per|each|every|any|wave \d)\b"
)
_MOST_IN_A_SENTENCE = 5
_PER_WAVE = r"(?:(?:per|a|each|in each|for each|in every) wave|/ ?wave)"
_KIND = r"(?:(?:parallel|primary|independent|separate|sequential|build|total) )?"
_BEFORE_A_TOTAL = re.compile(
    r"(?:^|[,:(]|\b(?:uses?|using|needs?|takes?|requires?|with|(?:split|divided|spread)(?: \w+){0,3} "
    r"(?:between|among|across|over|into)|(?:built|done|implemented) by|there (?:are|is|will be)|has|have|"
    r"spawns?|launch(?:es)?|runs?|for|in|across|over|as|(?<=[sy] )and|total of))"
    r" ?(?:(?:just|only|all|exactly) )?$"
)
_AFTER_A_TOTAL = re.compile(
    r" ?(?:$|[,:;.)(—–-]|(?:in|across|over|of|and|to|for|with|each|total|"
    r"working|running|(?:will )?(?:work|run)s?|"
    r"will (?:complete|build|implement|do)|(?:is|are) (?:enough|needed|planned|required)|suffices?)\b)"
)
# "Seven builders, each with its own files" still gives the total.
_WHAT_EACH_DOES = re.compile(r",? \(?(?:each (?:with|own\w*|in its|on its)|one (?:per|for each))\b.*")
_OF_EACH_WAVE = re.compile(
    r"\b(?:waves? of|waves,? each (?:of|with)|(?:each|every) wave (?:has|uses|runs|gets)) $"
)
_ANOTHER_COUNT = re.compile(rf" and {COUNT}(?! (?:verif|review|check|integrat|test|wave|proof|file|fix))")
_ABOUT_THE_WORK = re.compile(
    rf"\b(?:build|work|run|agent|parts?\b|split|use\b|needs?\b|it\b|this\b)|^(?:{COUNT}|a single)"
)
# "4 (wave 1), 3 (wave 2)", "4 (x 2)", "4, then 3"
_ONLY_A_PART = re.compile(r"\bwave \d|\((?:[x×] ?|\+ ?)\d|\bthen\b|\bmore\b|\beach\b(?! [a-z])")
_COMMENT = (
    r"(?: ?[,;(·|#—–].*|\. .*|\.| [-/] .*| [a-z ]+:.*| (?:in|across|over|total|parallel|agents?|@s?)\b.*)?"
)


def in_fields(lines: Sequence[Line], noun: str) -> list[Mention]:
    """`Builders: 7`, `| Builders | 7 |`, `"builders": 7`, or a table's only row under `Builders`."""
    name = rf"(?:(?:total|parallel|number of|no\. of|num|# ?of|#) )?{noun}(?:s|s? ?count)"
    name += rf"(?: (?:total|in total|needed|to change|changed|touched))?( \(?{_PER_WAVE}\)?)?"
    field = re.compile(rf"(?:^|[,;.·|{{(/] ?|(?<=\d) )\"?{name}\"?(?: ?[:=|] ?| [—–-] (?=\d))\"?(?=([^|]+))")
    found = []
    for line in lines:
        if noun in line.text and not (line.kind == "row" and _names_columns(line)):
            for match in field.finditer(line.text):
                if not _ELSEWHERE.search(line.text[: match.start()]):
                    found.append(_field_value(line, noun, match[2].strip(' "}'), per_wave=bool(match[1])))
        for heading, cell in zip(line.header, line.cells, strict=False):
            if noun in heading and re.fullmatch(name, heading) and not _names_a_value(line.header):
                found.append(_field_value(line, noun, cell, per_wave="wave" in heading.removeprefix(noun)))
    return found


def in_prose(lines: Sequence[Line], noun: str) -> list[Mention]:
    """Those in sentences about this work. One that may count only a part, or hedges, has no value."""
    phrase = re.compile(rf"({COUNT}|a single|\d+ ?[-–] ?\d+) {_KIND}{noun}s?\b(?![-']|: \d)")
    return [
        _prose_value(line, sentence, match)
        for line in lines
        if noun in line.text
        for sentence in sentences(line)
        for match in islice(phrase.finditer(sentence), _MOST_IN_A_SENTENCE)
        if noun != "wave" or _ABOUT_THE_WORK.search(sentence)  # a product may send its mail in waves
    ]


def sentences(line: Line) -> list[str]:
    """Those that tell what this work will be."""
    return [sentence for sentence in _NEW_THOUGHT.split(line.text) if not _ELSEWHERE.search(sentence)]


def agreed(noun: str, statements: Sequence[Stated]) -> Stated | Unclear | None:
    """The first, if no other differs from it."""
    for other in statements[1:]:
        if other.value != (first := statements[0]).value:
            return Unclear(
                f"it gives {noun}s as {first.value} ({first.how}) and as {other.value} ({other.how})"
            )
    return statements[0] if statements else None


def with_values(mentions: Sequence[Mention]) -> list[Stated]:
    return [Stated(mention.value, mention.place) for mention in mentions if mention.value is not None]


def _names_columns(row: Line) -> bool:
    return not row.header and not _names_a_value(row.cells) and not re.search("[:=]", row.text)


def _names_a_value(cells: Sequence[str]) -> bool:
    return any(re.match(COUNT, cell) for cell in cells)


def _field_value(line: Line, noun: str, value: str, per_wave: bool) -> Mention:
    comment = _COMMENT.replace("@", noun)
    if each := re.match(rf"({COUNT})(?: {noun}s)? ?\(?{_PER_WAVE}", value):
        return Mention(line, count(each[1]), per_wave=True)
    if summed := re.fullmatch(rf"(\d{{1,3}}(?: ?\+ ?\d{{1,3}})+)(?: ?= ?\d+)?{comment}", value):
        return Mention(line, sum(map(int, summed[1].split("+"))))
    single = re.fullmatch(rf"(?:~ ?|about )?({COUNT})(?! ?[,–-] ?\d+(?:$|[,.]| [^wfpb])){comment}", value)
    own = re.split(r"[;·]|\. |,? [a-z ]+:", value)[0]
    if not single or DOUBTFUL.search(own):
        return Mention(line, None)
    first = count(single[1])
    others = map(int, re.findall(r"(?<!wave )\b\d{1,4}\b", own[single.end(1) :]))
    if noun == "builder" and _ONLY_A_PART.search(own) and sum(others) != first:  # "7 (4, then 3)" is whole
        return Mention(line, None)
    return Mention(line, first, per_wave)


def _prose_value(line: Line, sentence: str, match: re.Match[str]) -> Mention:
    before = re.sub(r"^(?:wave \w+|\w+ wave)(?= ?[:(—–-])", "", sentence[: match.start()])  # Wave 1: …
    after = _WHAT_EACH_DOES.sub("", sentence[match.end() :])
    per_wave = _OF_EACH_WAVE.search(before) or re.match(rf" {_PER_WAVE}", after)
    if re.search(r"waves with $", before) and after.startswith(" each"):
        per_wave = re.match(" each", after)
    if not per_wave and not (_BEFORE_A_TOTAL.search(before) and _AFTER_A_TOTAL.match(after)):
        return Mention(line, None)
    rest = f"{before} {after}"
    if per_wave or "wave" in match[0]:
        rest = re.sub(rf"{_PER_WAVE}|\beach\b", "", rest)
    if DOUBTFUL.search(rest) or _PART_OF_MORE.search(rest) or _ANOTHER_COUNT.match(after):
        return Mention(line, None)
    return Mention(line, 1 if match[1] == "a single" else count(match[1]), bool(per_wave))
