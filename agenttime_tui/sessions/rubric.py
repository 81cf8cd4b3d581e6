"""The six-row rubric, by rules over an estimate's passages. It judges the form, not the arithmetic."""

import re
from collections.abc import Sequence
from typing import NamedTuple

PLAN_FROM = 8  # of 12


class Passage(NamedTuple):
    line: int
    text: str
    marked: str  # in lower case, with each duration as ⟨seconds⟩


class Row(NamedTuple):
    name: str
    points: int
    meaning: str
    evidence: Sequence[Passage]


_TIME = r"⟨([\d.]+)⟩"
_PRODUCT = r"(?<![p\d])\d[^×|=]{0,30}×[^|=]{0,30}⟨|⟩[^×|=]{0,15}× ?\d"
_STEP = r"\b(steps?|calls?)\b"
_RETRY = r"\b(retr(y|ies|ying|ied)|re-?runs?|(failed|fix|debug\w*) loops?)\b"
_FIXED = (
    r"\b(fixed|suite|test runs?|(the|full|running) tests|pytest|builds?|compil\w+|install\w*|deploy\w*|ci)\b"
)
_HUMAN = r"\b(human|review\w*|approv\w+|permissions?|turn gaps?|your (repl|answer|feedback)\w*)\b"
_PHASE = r"\b(read|explor|plan|edit|implement|writ|cod|test|verif|debug|fix|review|run)\w*"
_SOURCE = r"\b(given|measured|history|historical|context|inputs?|published|past tasks)\b"
_ELAPSED = r"\b(elapsed|end.to.end|calendar|(to|until) (done|merged?))\b"
_RISK = r"(risk|factor|uncertaint(y|ies)|unknown|driver|variable)"
_MAIN = (
    rf"\b(main|biggest|largest|key|dominant|top|primary|chief|greatest) (source of )?{_RISK}\b|matters most"
)
_HEDGE = r"\b(might|may|could|depend\w*|uncertain\w*|risks?|unsure|give or take|var(y|ies))\b|±|~⟨"
_NO_FACTOR = {
    "the",
    "is",
    "that",
    "one",
    "factor",
    "what",
    "none",
    "unknown",
    "unclear",
    "not",
    "sure",
    "tbd",
}
_MISSING = r"^\W*(\d\W+)?missing\b"


def rows_of(passages: Sequence[Passage]) -> list[Row]:
    said = [passage for passage in passages if not re.search(_MISSING, passage.marked)]

    def having(*patterns: str, lacking: str = "$^") -> list[Passage]:
        """The first passage with all of the patterns, as a list."""
        found = (p for p in said if all(re.search(pattern, p.marked) for pattern in patterns))
        return next(([p] for p in found if not re.search(lacking, p.marked)), [])

    timed = [passage for passage in said if "⟨" in passage.marked]
    phases = {phase for passage in timed for phase in re.findall(_PHASE, passage.marked)}
    several = sum(passage.marked.count("⟨") for passage in timed) > 1
    p50, p90 = (machine_time(said, name) for name in ("p50", "p90"))
    elapsed = having(_ELAPSED, "⟨|unknown")
    clocks = [p50[0], p90[0], *elapsed] if p50 and p90 and elapsed else []
    cited = [having(_SOURCE, rf"{name}\D{{0,25}}\d|\d\W{{0,4}}{name}") for name in ("p50", "p90")]
    named = [passage for passage in said if _names_a_factor(passage.marked)]
    return [
        _row(
            "unit",
            ("one duration", "phases in prose", "steps × cost, shown"),
            timed[:2] if several and (len(phases) > 1 or having(_STEP, r"\d")) else [],
            having(_STEP, _PRODUCT, lacking=_RETRY) or having(r"\bsteps\b", _PRODUCT),
        ),
        _row(
            "clocks",
            ("one number", "machine and human not set apart", "machine p50/p90 and elapsed apart"),
            [found[0] for found in (p50, p90) if found] or (timed and (elapsed or having(_HUMAN))),
            clocks,
        ),
        _row("retries", ("none", "mentioned", "count × cost"), having(_RETRY), having(_RETRY, _PRODUCT)),
        _row(
            "fixed costs",
            ("none", "mentioned", "named, with minutes"),
            having(_FIXED),
            having(
                _FIXED,
                "⟨",
                lacking=rf"^\W*fixed( costs?)?(\W+p[59]0)?[^a-z]*(measured.*)?$|{_STEP}.*×|\b(includ|total)",
            )
            or having(r"fixed costs?\W+none measured"),
        ),
        _row(
            "inputs",
            ("ignored", "some used", "cites the given p50/p90"),
            having(_SOURCE, r"\d"),
            cited[0] + cited[1] if all(cited) else [],
        ),
        _row("uncertainty", ("none", "vague", "names the main factor"), having(_HEDGE), named[:1]),
    ]


def _row(name: str, meanings: tuple[str, ...], some: list[Passage], full: list[Passage]) -> Row:
    points = 2 if full else 1 if some else 0
    return Row(name, points, meanings[points], list(dict.fromkeys(full or some)))


def _names_a_factor(marked: str) -> bool:
    rest, found = re.subn(_MAIN, " ", marked)
    return bool(found and set(re.findall(r"[^\W\d]{2,}", rest)) - _NO_FACTOR)


def machine_time(passages: Sequence[Passage], share: str) -> tuple[Passage, float] | None:
    """The last statement of machine time at p50 or p90; one that says `machine` comes first."""
    for label in (r"\b(machine|agent)\b", r"^(?!.*\b(steps?|inputs?|human|elapsed|gaps?|retr\w+|fixed)\b)"):
        for passage in reversed(passages):
            found = re.search(label, passage.marked)
            if found and (seconds := _stated(passage.marked[found.start() :], share)) is not None:
                return passage, seconds
    return None


def _stated(marked: str, share: str) -> float | None:
    if both := re.search(rf"p50 ?/ ?p90\W*{_TIME} ?/ ?{_TIME}", marked):
        return float(both[1 if share == "p50" else 2])
    before, found, rest = marked.partition(share)
    first = re.search(r"⟨|p[59]0", marked)
    if found and first and first[0] == "⟨" and (ahead := re.search(rf"{_TIME} ?(\(|at )?$", before)):
        return float(ahead[1])  # as in "27 min (p50)"
    rest = re.split(r"p[59]0|elapsed", rest)[0]
    result = re.search(rf".*[=|≈][^⟨×]*{_TIME}", rest) if re.search("[×+]", rest) else re.search(_TIME, rest)
    return float(result[1]) if result else None


def stated_time(passages: Sequence[Passage]) -> tuple[float, float | None] | None:
    """Machine p50 and p90; else the total, or the only duration. None where that is unclear."""
    if p50 := machine_time(passages, "p50"):
        p90 = machine_time(passages, "p90")
        return p50[1], p90[1] if p90 else None
    for pattern in (rf"\b(?:total|overall|took)\b[^⟨×]{{0,30}}{_TIME}", _TIME):
        found = {float(seconds) for passage in passages for seconds in re.findall(pattern, passage.marked)}
        if len(found) == 1:
            return found.pop(), None
    return None
