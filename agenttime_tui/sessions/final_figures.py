"""The machine time and the steps that an answer comes to. Between several it does not guess."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.sessions.answer_text import TIME, Passage
from agenttime_tui.sessions.statements import Share, Statement, is_only_a_part, statements

_ROUNDED = 0.05  # two figures this close are one
_STEP_COUNT = r"(?<![\w.⟨-])(\d{1,6}) (?:tool[ -])?(?:calls|steps|uses)\b"
_OTHER_COUNTS = re.compile(r"(?:\bretr|\bloop|\bp90\W*\d).*|\bi (?:had )?(?:expected|estimated|said)[^,;]*")
_STEP_TOTALS = (
    rf"= ?{_STEP_COUNT}",
    r"^(?:total (?:tool )?(?:calls|steps)|steps(?: at|,) p50)[ :|]+(\d{1,6})\b",
    rf"(?:total of|task of) {_STEP_COUNT}|{_STEP_COUNT} in (?:total|all)",
    rf"{_STEP_COUNT}|^(?:tool calls|steps)[ :|]+(\d{{1,6}})(?=$|[.,]\D| ?[×(|])",
)


class Figure(NamedTuple):
    seconds: float
    passage: Passage


class FinalFigures(NamedTuple):
    p50: Figure | None = None  # also an answer's one machine time, where it names no percentile
    p90: Figure | None = None
    steps: int | None = None
    rivals: Sequence[Figure] = ()  # the machine times between which there was no telling


def final_figures(passages: Sequence[Passage]) -> FinalFigures:
    said = statements(passages)
    p90s = _best(said, "p90")
    p50s = _best(said, "p50")
    if len(p50s) == 1:
        p50s += _later_totals(said, p50s[0], p90s)
    elif not p50s and not _names_a_clock(said):
        p50s = _distinct(_only_durations(passages))
    steps = _steps(passages)
    if len(p50s) != 1:
        return FinalFigures(steps=steps, rivals=p50s)
    is_sound = len(p90s) == 1 and p90s[0].seconds >= p50s[0].seconds
    return FinalFigures(p50s[0], p90s[0] if is_sound else None, steps)


def _names_a_clock(said: Sequence[Statement]) -> bool:
    return any(one.share or one.subject == "elapsed" for one in said)


def _best(said: Sequence[Statement], share: Share) -> list[Figure]:
    """Those that are most plainly the machine's whole time."""

    def rank(one: Statement) -> tuple[bool, ...]:
        is_named = one.subject == "machine" and one.share is not None
        return one.final and one.share is not None, one.complete, is_named, one.subject is not None, one.final

    own = [
        one
        for one in said
        if one.subject not in ("part", "elapsed") and (one.share or (one.subject and "p50")) == share
    ]
    best = max(map(rank, own), default=())
    return _distinct([Figure(one.seconds, one.passage) for one in own if rank(one) == best])


def _later_totals(said: Sequence[Statement], p50: Figure, p90s: Sequence[Figure]) -> list[Figure]:
    """A larger total further down may be the real answer, unless it is the p90 or the elapsed time."""
    known = [
        p50.seconds,
        *(one.seconds for one in p90s),
        *(one.seconds for one in said if one.subject == "elapsed"),
    ]
    return [
        Figure(one.seconds, one.passage)
        for one in said
        if one.subject in ("total", "machine") and one.share != "p90"
        if one.passage.line > p50.passage.line and one.seconds > p50.seconds
        if not any(_is_same(one.seconds, seconds) for seconds in known)
    ]


def _only_durations(passages: Sequence[Passage]) -> list[Figure]:
    found = [Figure(float(seconds), one) for one in passages for seconds in re.findall(TIME, one.marked)]
    return [] if any(is_only_a_part(figure.passage) for figure in found) else found


def _distinct(figures: Sequence[Figure]) -> list[Figure]:
    """Of two that differ only by rounding, the first: it is seldom the rounder."""
    kept: list[Figure] = []
    for figure in figures:
        if not any(_is_same(figure.seconds, other.seconds) for other in kept):
            kept.append(figure)
    return kept


def _is_same(one: float, other: float) -> bool:
    return abs(one - other) <= _ROUNDED * max(one, other)


def _steps(passages: Sequence[Passage]) -> int | None:
    texts = [_OTHER_COUNTS.sub("", one.marked) for one in passages]
    for pattern in _STEP_TOTALS:
        counts = {int(match[match.lastindex or 0]) for text in texts for match in re.finditer(pattern, text)}
        if counts:
            return counts.pop() if len(counts) == 1 else None
    return None
