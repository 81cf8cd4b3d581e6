"""Each duration that an answer gives as a result, with what it is said to be."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agenttime_tui.sessions.answer_text import TIME, Passage

Share = Literal["p50", "p90"]
# A part is a line of the arithmetic, or an input. A total is one that does not say of which clock.
Subject = Literal["machine", "total", "elapsed", "part"]

ELAPSED = r"\b(?:elapsed|end.to.end|calendar|(?:to|until|till).(?:done|merged?)|human.in.the.loop)\b"
HUMAN = r"\b(?:human|review|approv|permission|turn gap|wait|your (?:repl|answer|feedback))\w*"

_SHARE = re.compile(r"\b(?:p50|median|p90)\b")
_PART = (
    rf"{HUMAN}|\b(?:steps?|calls?|costs?|retr\w+|loops?|fixed|inputs?|gaps?|suite|tests?|limits?|given|measured|"
    r"history|published|expert|horizon|bias)\b"
)
_TOOK = r"(?:^|\b(?:it|that|this|(?:this|the) (?:task|work)|i|thing) (?:\w+ly )?)(?:took|spent)\b"
_MACHINE = rf"\b(?:machine|agent)\b|{_TOOK}"
# With any other word, a bare "p50" is the p50 of that thing.
_NAMES_NOTHING = re.compile(
    r"(?:\W|\b(?:p[59]0|median|estimated?|expect(?:ed)?|time|duration|likely|result|answer|revised|updated|about|"
    r"around|roughly|at|of|is|the|my|a|i|it|so|and|or|should|will|take|takes|if|goes|badly|min|h)\b)*"
)
_TOTAL = r"\b(?:total|overall|final|altogether|all in|bottom line)\b"
_SUBTOTAL = re.compile(
    r"\b(?:sub.?total|so far|base(?:line)?|raw|(?:steps|calls) (?:only|alone)|"
    r"(?:before|without|excluding|excl\.?) (?:the |any )?(?:retr|fixed|test|buffer|allowance|rate))"
)
_WITH_ALL_PARTS = re.compile(
    r"\b(?:with|including|incl\.?|after|adding|plus) (?:the )?(?:retr|fixed|test|buffer|allowance|"
    r"rate)[a-z ,+]*?(?=$|[:=()]| p[59]0|,? (?:the )?(?:machine|total))"
)
_FINAL = re.compile(r"\b(?:final|revised|updated|adjusted|corrected|summary|bottom line|answer|results?)\b")
# A percentile of an input, inside a sum.
_OF_AN_INPUT = re.compile(
    r"\bp[59]0 (?=calls|steps?|per|costs?|retr|inputs?)|(?<=× )p[59]0 |(?<=\d) p[59]0(?= ×)"
)
_A_RATE = re.compile(r" ?(?:/|per |an? |each\b)(?: ?(?:tool )?(?:step|call)|(?<=each))")
_EQUALS = (
    r"[=→]|->|≈(?= ?~?⟨)|\b(?:so|giving|gives|makes|making|totall?ing|for a total of)\b(?=[a-z ~]{0,9}⟨)"
)
_MORE_TO_COME = re.compile(
    r"[^⟨]*?(?:[×+]|\bplus\b)(.*)|,? or (?:about )?~?⟨| (?:for|of) (?:the )?(?:steps|calls)"
)
_LIST_JOINT = r"(?: ?/ ?|,? and |, )"
_RESULT_COLUMN = re.compile(r"result|total|time|minutes|estimate|value")


class Statement(NamedTuple):
    passage: Passage
    seconds: float
    share: Share | None
    subject: Subject | None
    final: bool  # it is called final, or stands under such a title
    complete: bool  # it says that the retries or fixed costs are in it


def statements(passages: Sequence[Passage]) -> list[Statement]:
    found = []
    for passage in passages:
        subject = None
        for label, value in _pairs(passage):
            subject = _subject(label) or subject
            if (seconds := _result(value)) is not None:
                own = "part" if _SUBTOTAL.search(f"{label} {_remark(value)}") else subject
                found.append(_statement(passage, label, seconds, own))
    return found


def is_only_a_part(passage: Passage) -> bool:
    """It gives a subtotal, or the cost of a step."""
    rates = (_A_RATE.match(passage.marked, time.end()) for time in re.finditer(TIME, passage.marked))
    return bool(_SUBTOTAL.search(passage.marked)) or any(rates)


def _statement(passage: Passage, label: str, seconds: float, subject: Subject | None) -> Statement:
    title = passage.titles[-1] if passage.titles else ""
    shares = _SHARE.findall(label)
    if not shares and subject in (None, "total") and len(_SHARE.findall(title)) == 1:
        shares = _SHARE.findall(title)
    share: Share | None = None
    if shares:
        share = "p90" if shares[-1] == "p90" else "p50"
    if subject is None and not _NAMES_NOTHING.fullmatch(label):
        subject = "part"
    subject = _under_title(title, subject, share)
    final = bool(_FINAL.search(" ".join([*passage.titles[-2:], passage.marked.partition("⟨")[0]])))
    return Statement(passage, seconds, share, subject, final, bool(_WITH_ALL_PARTS.search(label)))


def _under_title(title: str, subject: Subject | None, share: Share | None) -> Subject | None:
    """A bare "p50" or "total" is of whatever its title names. The last title may be long past, though."""
    of_title = _subject(title)
    if subject is None:
        return of_title if share or of_title == "total" else None
    is_grand_total = share and of_title == "part" and not re.search(HUMAN, title)
    return of_title if subject == "total" and of_title and not is_grand_total else subject


def _subject(label: str) -> Subject | None:
    """The last word that tells decides: "30 calls give a machine time of"."""
    if re.search(ELAPSED, label):
        return "elapsed"
    is_total = re.search(_TOTAL, label) or _WITH_ALL_PARTS.search(label)
    label = re.sub(r"\((?:[^()]*[+,][^()]*|(?:no|without|excl)[^()]*)\)", "", _WITH_ALL_PARTS.sub("", label))
    label = re.sub(rf"(?:without|excluding) (?:{HUMAN} ?)+", "", label)
    found = list(re.finditer(rf"(?P<part>{_PART})|{_MACHINE}", label))
    if found:
        return "part" if found[-1]["part"] else "machine"
    return "total" if is_total else None


def _remark(value: str) -> str:
    """What directly follows the first duration, as in "8 min before retries"."""
    match = re.match(rf"[^⟨]*{TIME},? \(?([a-z. ]*)", value)
    return match[2] if match else ""


def _pairs(passage: Passage) -> Iterator[tuple[str, str]]:
    """Each label, with the text that holds its figure."""
    cells, header = passage.cells, passage.header
    if cells and any(_SHARE.search(heading) or re.search(ELAPSED, heading) for heading in header):
        label = "" if "⟨" in cells[0] else cells[0]
        yield from ((f"{label} {heading}", cell) for heading, cell in zip(header, cells, strict=True))
    elif (
        cells
        and not _SHARE.search(cells[0])
        and any(re.match(rf"p[59]0:? ~?{TIME}$", cell) for cell in cells)
    ):
        yield from _pairs_in_text(", ".join(cells))
    elif cells:
        first = next((index for index, cell in enumerate(cells) if re.search(r"⟨|\d [+×]", cell)), 0)
        if first:
            yield from _pairs_in_text(
                f"{' '.join(cells[:first])}: {_result_cell(cells[first:], header[first:])}"
            )
        else:
            yield from _pairs_in_text(" ; ".join(cells))
    else:
        yield from _pairs_in_text(passage.marked)


def _result_cell(cells: Sequence[str], header: Sequence[str]) -> str:
    timed = [cell for cell in cells if "⟨" in cell]
    named = [cell for cell, heading in zip(cells, header, strict=False) if _RESULT_COLUMN.search(heading)]
    alone = [cell for cell in timed if re.fullmatch(rf"[^⟨\d]{{0,9}}{TIME}(?: \(.*)?", cell)]
    return next(reversed([cell for cell in named if cell in timed] or alone or timed), "")


def _pairs_in_text(text: str) -> Iterator[tuple[str, str]]:
    if listed := _paired_lists(text):
        yield from listed
        return
    # A bracket that holds a percentile of its own, as in "14 min (p90 21 min)", is a clause like any other.
    text = re.sub(rf" ?\((p90\W{{0,4}}(?:is |about )?{TIME})\)", r", \1", text)
    first = _SHARE.search(text)
    if first:
        text = text[: first.end()] + _OF_AN_INPUT.sub("", text[first.end() :])
    for clause in _clauses(text):
        start = re.search(
            r"⟨|(?<![p\d])\d[^⟨]*[×+]", re.sub(r"\([^()]*\)", lambda match: " " * len(match[0]), clause)
        )
        if not start:
            yield clause, ""
            continue
        label, value = clause[: start.start()], clause[start.start() :]
        # "27 min of machine time (p50)": the label follows.
        after = re.match(rf"{TIME}([a-z ]*?\(?(?:p[59]0|median)\)?|[a-z ]*)", value)
        if (
            after
            and not _SHARE.search(label)
            and not re.match(r" (?:for|before|without|with|plus|and) ", after[2])
        ):
            label += after[2]
        yield label, value


def _clauses(text: str) -> list[str]:
    """A clause ends where a figure has been given and a new label begins."""
    pieces = re.split(r"([,;·] |,? (?:and|but|or) (?![^()]*\))| / |(?<=⟩) (?=p90\W{1,3}⟨))(?![^()]*\))", text)
    clauses = [pieces[0]]
    for joint, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        outside_brackets = re.sub(r"\((?!p[59]0\))[^()]*\)", "", piece)
        is_label = _SHARE.search(outside_brackets) or re.search(
            f"{ELAPSED}|{_MACHINE}|{_TOTAL}", outside_brackets
        )
        if "⟨" in clauses[-1] and is_label and not piece.startswith(("+", "plus")):
            clauses.append(piece)
        else:
            clauses[-1] += joint + piece
    return clauses


def _paired_lists(text: str) -> list[tuple[str, str]]:
    """`Machine p50 / p90: 14 min / 21 min`, `14 / 21 min (p50 / p90)`, or the same with commas."""
    value = rf"(?:~|about |at least )?(?:{TIME}|unknown)"
    values = re.search(rf"{value}(?:{_LIST_JOINT}{value})+", text)
    if not values:
        return []
    before, after = text[: values.start()], text[values.end() :]
    if not _SHARE.search(before):
        before += "".join(re.findall(r"^ \(([^()]*)\)", after))
    labels, figures = re.split(_LIST_JOINT, before), re.split(_LIST_JOINT, values[0])
    if len(labels) != len(figures) or not _SHARE.search(labels[0]) or "⟨" in before:
        return []
    return list(zip(labels, figures, strict=True))


def _result(value: str) -> float | None:
    """The figure that a text comes to. A sum that is left unfinished has none."""
    value = re.sub(r"\([^()]*\)", "", value)
    first, *later = re.split(_EQUALS, value)
    if later and re.search(r"[×+]|\bplus\b|⟩.*⟨", first):
        first = later[-1]
    match = re.search(TIME, first)
    if not match or re.search("[×+]", first[: match.start()]) or _A_RATE.match(first, match.end()):
        return None
    more = _MORE_TO_COME.match(first, match.end())
    if more and not re.search(HUMAN, more[1] or ""):
        return None
    return float(match[1])
