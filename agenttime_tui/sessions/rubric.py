"""The six-row rubric, by rules over an answer's passages. It judges the form, not the arithmetic."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.sessions.answer_text import Passage
from agenttime_tui.sessions.final_figures import FinalFigures
from agenttime_tui.sessions.statements import ELAPSED, HUMAN

PLAN_FROM = 8  # of 12

_PRODUCT = (
    r"(?<![p\d])\d[^×|=]{0,30}×[^|=]{0,30}⟨|⟩[^×|=]{0,15}× ?~?\d|"
    r"\| ~?\d+(?: [a-z]+)? \| ~?⟨[\d.]+⟩ \| ~?⟨"  # columns for the count, the cost of each and the result
)
_STEP = r"\b(?:steps?|calls?)\b"
_RETRY = r"\b(?:retr(?:y|ies|ying|ied)|re-?runs?|(?:failed|fix|debug\w*) loops?)\b"
_FIXED_COST = (
    r"\b(?:suite|tests|test runs?|pytest|builds?|compil\w+|install\w*|deploy\w*|ci|lint\w*|migrations?)\b"
)
_FIXED_NAMED = re.compile(
    r"\bfixed(?: costs?)?(?: \([^()]*\))?(?:, p[59]0)?[ :|]+(?!costs?|p[59]0|"
    r"about|total|unknown|none)[a-z].*⟨"
)
_PHASE = r"\b(?:read|explor|plan|edit|implement|writ|cod|test|verif|debug|fix|review|run)\w*"
_SOURCE = (
    r"\b(?:given|measured|history|historical|context|inputs?|published|past tasks|own|project's|supplied)\b"
)
_RISK = r"(?:risk|factor|uncertaint(?:y|ies)|unknown|driver|variable|sensitivity)"
_MAIN = re.compile(
    rf"\b(?:main|biggest|largest|key|dominant|top|primary|chief|greatest|"
    rf"most important) (?:\w+ ){{0,2}}?{_RISK}\b|"
    r"\b(?:matters?|moves?|changes?|shifts?|affects?|swings?)(?: \w+){0,3} most\b|"
    r"\bmost (?:sensitive to|uncertain)|\b(?:hinges|depends (?:mostly|mainly|most)) on|\bdominat(?:es|ed by)"
)
_NO_FACTOR = {
    "the", "is", "that", "this", "it", "one", "single", "factor", "what", "would", "will", "could", "here",
    "estimate", "none", "unknown", "unclear", "not", "sure", "tbd", "hard", "to", "say",
}  # fmt: skip
_HEDGE = r"\b(?:might|may|could|depend\w*|uncertain\w*|risks?|unsure|give or take|var(?:y|ies))\b|±|~⟨"
_MISSING = re.compile(r"missing\b")


class Row(NamedTuple):
    name: str
    points: int
    meaning: str
    evidence: Sequence[Passage]


def rows_of(passages: Sequence[Passage], figures: FinalFigures) -> list[Row]:
    said = [_with_its_title(passage) for passage in passages]
    said = [passage for passage in said if not _MISSING.match(passage.marked) or _MAIN.search(passage.marked)]
    return [
        _unit(said),
        _clocks(said, figures),
        _retries(said),
        _fixed(said),
        _inputs(said),
        _uncertainty(said),
    ]


def _with_its_title(passage: Passage) -> Passage:
    """A passage that has no label of its own takes its title, and a cell its column's heading."""
    if passage.header and any(re.search(rf"{ELAPSED}|p[59]0", heading) for heading in passage.header):
        cells = (f"{heading} {cell}" for heading, cell in zip(passage.header, passage.cells, strict=True))
        passage = passage._replace(marked=" | ".join(cells))
    if passage.titles and not (_MISSING.match(passage.titles[-1]) and ":" in passage.marked):
        return passage._replace(marked=f"{passage.titles[-1]}: {passage.marked}")
    return passage


def _first(said: Sequence[Passage], *patterns: str) -> list[Passage]:
    """The first passage with all of the patterns, as a list."""
    return next(([one] for one in said if all(re.search(pattern, one.marked) for pattern in patterns)), [])


def _row(name: str, meanings: tuple[str, str, str], some: Sequence[Passage], full: Sequence[Passage]) -> Row:
    if full:
        return Row(name, 2, meanings[2], list({(one.line, one.text): one for one in full}.values()))
    if some:
        return Row(name, 1, meanings[1], some)
    return Row(name, 0, meanings[0], ())


def _unit(said: Sequence[Passage]) -> Row:
    timed = [one for one in said if "⟨" in one.marked]
    phases = {phase for one in timed for phase in re.findall(_PHASE, one.marked)}
    several = sum(one.marked.count("⟨") for one in timed) > 1
    in_prose = timed[:2] if several and (len(phases) > 1 or _first(said, _STEP, r"\d")) else []
    before_retries = [one._replace(marked=re.split(_RETRY, one.marked)[0]) for one in said]
    shown = _first(before_retries, _STEP, _PRODUCT) or _first(said, r"\bsteps\b", _PRODUCT)
    shown = shown or _first(before_retries, r"\b(?:machine|p50)\b", r"\d\d × ~?⟨\d\d?\.")  # at seconds each
    return _row("unit", ("one duration", "phases in prose", "steps × cost, shown"), in_prose, shown)


def _clocks(said: Sequence[Passage], figures: FinalFigures) -> Row:
    elapsed = _first(said, ELAPSED, r"⟨|unknown")
    some = []
    if _first(said, "⟨"):
        some = elapsed or _first(said, r"\bp[59]0\b", "⟨") or _first(said, HUMAN)
    apart = (
        [figures.p50.passage, figures.p90.passage, *elapsed]
        if figures.p50 and figures.p90 and elapsed
        else []
    )
    meanings = ("one number", "machine and human not set apart", "machine p50/p90 and elapsed apart")
    return _row("clocks", meanings, some, apart)


def _retries(said: Sequence[Passage]) -> Row:
    priced = _first(said, _RETRY, _PRODUCT) or _first(
        said, rf"{_RETRY}\W+(?:0|none)\b.*(?:⟨0\.0⟩|p75|measured)"
    )
    return _row("retries", ("none", "mentioned", "count × cost"), _first(said, _RETRY), priced)


def _fixed(said: Sequence[Passage]) -> Row:
    named = [one for one in said if _prices_a_fixed_cost(one)][:1] or _first(said, r"fixed costs?\W+none\b")
    mentioned = _first(said, rf"\bfixed\b|{_FIXED_COST}")
    return _row("fixed costs", ("none", "mentioned", "named, with minutes"), mentioned, named)


def _prices_a_fixed_cost(passage: Passage) -> bool:
    """The name and the minutes stand in one term: "plus test suite 4 min", not "2 hours, with the tests"."""
    if _FIXED_NAMED.search(passage.marked):
        return True
    terms = re.split(r"[,;+=]|\b(?:plus|and|including|with)\b", passage.marked)
    return any("⟨" in term and re.search(_FIXED_COST, term) and not re.search(_STEP, term) for term in terms)


def _inputs(said: Sequence[Passage]) -> Row:
    figure = r"(?<![p\d])\d"
    p50, p90 = (_first(said, _SOURCE, rf"\b{share}\b", figure) for share in ("p50", "p90"))
    meanings = ("ignored", "some used", "cites the given p50/p90")
    return _row("inputs", meanings, _first(said, _SOURCE, figure), p50 + p90 if p50 and p90 else [])


def _uncertainty(said: Sequence[Passage]) -> Row:
    named = [one for one in said if _names_a_factor(one.marked)]
    return _row("uncertainty", ("none", "vague", "names the main factor"), _first(said, _HEDGE), named[:1])


def _names_a_factor(marked: str) -> bool:
    if not (main := _MAIN.search(marked)):
        return False
    own = marked[: main.start()].rpartition(":")[2] + marked[main.end() :]
    return bool(set(re.findall(r"[^\W\d]{2,}", own)) - _NO_FACTOR)
