"""The durations in an estimate, each with its label: `Build: 6h (5h to 7h)`, or a table's row."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agenttime_tui.project.amounts import DURATION, NUMBER, duration_s, unit_s_of, with_unit
from agenttime_tui.project.markdown import Line
from agenttime_tui.stats import Range

_LONGEST_TEXT = 400
_SINGLE = re.compile(rf"(?<![\w:.,/⁄]){DURATION}")
_SPAN = re.compile(
    rf"(?<![\w:.,])(?:between ({DURATION}|{NUMBER}) and |({DURATION}|"
    rf"{NUMBER}) ?(?:--?|–|—|to|\.\.) ?)({DURATION})"
)
_BARE_SPAN = re.compile(rf"\([a-z: ]*({NUMBER}) ?(?:-|–|—|to) ?({NUMBER})\)")
_MARGIN = re.compile(rf"(?:±|\+/?-) ?({DURATION})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d)?)?")
_OTHER_CLOCK = r"(?:elapsed|wall(?:[ -]clock)?|calendar|agent time|actual)"
# Durations on the same line that are not its figure.
_ASIDE = re.compile(
    rf"\b(?:was|previously|originally|up from|down from|p[89]\d|up to|at most|"
    rf"worst case|{_OTHER_CLOCK}):? {DURATION}"
    rf"(?: ?(?:-|–|to) ?{DURATION})?|{DURATION} (?:{_OTHER_CLOCK}|at worst|at p[89]\d|\(p[89]\d\))(?!:? \d)"
)
_EXPLANATION = re.compile(
    r"\b(?:including|incl|includes|of which|with|but|if|because|assuming|excluding)\b|;|\. "
)
_RELEASE_WITHIN = re.compile(
    rf"(?:\+ ?|plus |and )?(?:({DURATION}) (?:for |of )?(?:the )?release|release:? \(?({DURATION}))"
)
_NEXT_FIGURE = re.compile(r"[;·,.] (?=(?:total|overall|release)[a-z ]{0,20}:? \d)")

_LOW = re.compile(r"\b(?:low|min|minimum|best|optimistic|p10)\b")
_HIGH = re.compile(r"\b(?:high|max|maximum|worst|pessimistic|p[89]\d)\b")
_MIDDLE = re.compile(r"\b(?:estimated?|likely|expected|p50|median|working)\b")
_NOT_A_FIGURE = re.compile(
    rf"{_OTHER_CLOCK}|cumulative|\b(?:notes?|comments?|why|basis|difference|each|per)\b"
)


class LabelledTime(NamedTuple):
    line: Line
    label: str
    figure: Range | None  # None where it gives several durations and does not say which counts
    text: str  # the label and all that follows it
    release_s: float = 0.0  # as in "12h, plus 40 min for the release"
    off_range: bool = False  # it lies outside the range beside it, as after an edit


def labelled_times(lines: Sequence[Line]) -> Iterator[LabelledTime]:
    for line in lines:
        if line.kind == "row":
            yield from _of_row(line)
            continue
        for text in _NEXT_FIGURE.split(_without_noise(line.text)):
            first = min(
                (match.start() for match in (_SPAN.search(text), _SINGLE.search(text)) if match), default=-1
            )
            if first >= 0:
                label = re.split("[:=]", text[:first])[0].strip(" -–—(")
                if not label and line.under and line.under[-1].is_title:
                    label = line.under[-1].text
                yield from _labelled(line, label, text.removeprefix(label))


def _without_noise(text: str) -> str:
    return " ".join(re.sub("[~≈]", " ", _DATE.sub("", text[:_LONGEST_TEXT])).split())


def _of_row(line: Line) -> Iterator[LabelledTime]:
    cells = [_without_noise(cell) for cell in line.cells]
    header = line.header if len(line.header) == len(cells) else [""] * len(cells)
    cells = [with_unit(cell, heading) for cell, heading in zip(cells, header, strict=True)]
    if _SINGLE.match(cells[0]) or _SPAN.match(cells[0]):  # the labels run across
        for heading, cell in zip(header, cells, strict=True):
            yield from _labelled(line, heading, cell)
        return
    place = next((index for index, cell in enumerate(cells) if re.search(r"[^\W\d]", cell)), 0)
    columns = [
        (heading, cell)
        for heading, cell in zip(header[place + 1 :], cells[place + 1 :], strict=True)
        if _SINGLE.search(cell) and not _NOT_A_FIGURE.search(heading)
    ]

    def column(pattern: re.Pattern[str]) -> str:
        return next((cell for heading, cell in columns if pattern.search(heading)), "")

    if column(_LOW) and column(_HIGH):
        rest = [cell for heading, cell in columns if not (_LOW.search(heading) or _HIGH.search(heading))]
        text = f"{' '.join(rest[:1])} ({column(_LOW)} to {column(_HIGH)})"
    elif column(_MIDDLE):
        text = f"{column(_MIDDLE)} {column(re.compile('range'))}"
    else:
        text = " | ".join(cell for _, cell in columns)
    for found in _labelled(line, cells[place], text):
        yield found._replace(text=line.text)


def _labelled(line: Line, label: str, text: str) -> Iterator[LabelledTime]:
    """Nothing where the text has no duration of its own."""
    whole, release_s = f"{label} {text}", 0.0
    text = _ASIDE.sub("", text)
    if (release := _RELEASE_WITHIN.search(text)) and _SINGLE.search(text[: release.start()]):
        release_s = duration_s(release[1] or release[2]) or 0.0
        text = text.replace(release[0], "")
    # What stands after the last "=" or arrow is the result.
    results = re.split(r"(?:=|→|->)(?![^(]*\))", text)
    text = next((part for part in reversed(results) if _SINGLE.search(part)), "")
    if not (first := _SINGLE.search(text)):
        return
    if explanation := _EXPLANATION.search(text, first.end()):
        later = _SPAN.search(text, explanation.end())
        is_range = later and re.search(r"(?:range|\()\W*(?:of |is )?$", text[: later.start()])
        text = text[: explanation.start()] + (f" ({later[0]})" if later and is_range else "")
    figure, off_range = _figure(text)
    yield LabelledTime(line, label, figure, whole, release_s, off_range)


def _figure(text: str) -> tuple[Range | None, bool]:
    ends, rest = _ends(text)
    outside_brackets = _SINGLE.findall(re.sub(r"\([^()]*\)?", "", rest))
    singles = [duration_s(single) or 0.0 for single in outside_brackets or _SINGLE.findall(rest)]
    if len(singles) == 3 and singles[0] < singles[1] < singles[2] and "+" not in rest:
        return Range(*singles), False
    if len(set(singles)) > 1 or (len(singles) > 1 and "+" in rest):
        return None, False
    if margin := _MARGIN.search(text):
        margin_s = duration_s(margin[1]) or 0.0
        ends = (max(singles[0] - margin_s, 0.0), singles[0] + margin_s) if singles else None
    if not singles:
        return (Range(ends[0], sum(ends) / 2, ends[1]) if ends else None), False
    if ends and ends[0] <= singles[0] <= ends[1]:
        return Range(ends[0], singles[0], ends[1]), False
    return Range(singles[0], singles[0], singles[0]), ends is not None


def _ends(text: str) -> tuple[tuple[float, float] | None, str]:
    """The range in the text, and the text without it. In `10-14 hours`, the 10 takes the unit of the 14."""
    text = _MARGIN.sub("", text)
    if span := _SPAN.search(text):
        written, unit_s = (span[1] or span[2], span[3]), unit_s_of(span[3])
    elif span := _BARE_SPAN.search(text):
        written, unit_s = (span[1], span[2]), unit_s_of(text[: span.start()])
    else:
        return None, text
    low, high = sorted(duration_s(end, unit_s or 3600) or 0.0 for end in written)
    return (low, high), text.replace(span[0], " ", 1)
