"""Reads and saves `estimate.md`. One reader serves saved and hand-written files, so an edit counts."""

import html
import os
import re
from typing import NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.project.amounts import DURATION, NUMBER, UNIT, duration_s
from agenttime_tui.project.files import fault, read_lines
from agenttime_tui.project.spelling import plain
from agenttime_tui.project.work import RunFile

ESTIMATE_FILE = "estimate.md"

Figure = tuple[float, float, float]  # low, middle and high seconds; all the same where no range is given

_SPAN = re.compile(rf"(?<![\w:.,])({DURATION}|{NUMBER}) ?(?:-|–|—|to|and|\.\.) ?({DURATION})")
_SINGLE = re.compile(rf"(?<![\w:.,/+-]){DURATION}")
_BARE_SPAN = re.compile(rf"\((?:[a-z ]*)({NUMBER}) ?(?:-|–|—|to) ?({NUMBER})\)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d)?)?")
_NOT_WORKING_TIME = re.compile(r"elapsed|envelope|agent time|wall|calendar|actual")
# Labels of the total, the surest first.
_TOTALS = (
    "before release",
    "total working",
    "^working time",
    r"\b(?:total|overall)\b",
    r"^(?:time )?estimate(?:d time)?$",
)
_QUALIFIER = re.compile(r"(before|without|excluding) (?:the )?release|in total|of working time")
_COUNTS = (rf"@s? ?[:|=] ?(\d{{1,3}})\b(?![:.,–-]\d| ?{UNIT})", r"(?<![\w:.–-])(\d{1,3}) @")  # @ is the noun
_LONGEST_LINE = 400


class Written(NamedTuple):
    path: str
    total: Figure  # working time before release
    rows: dict[str, Figure]  # every labelled duration, by its label in lower case
    counts: dict[str, int]  # builders, waves and fix_rounds, where it states them


def estimate_path(run_file: RunFile) -> str | None:
    """Beside the `run.json`, else beside its spec."""
    beside = (
        os.path.join(os.path.dirname(path), ESTIMATE_FILE) for path in (run_file.path, run_file.spec) if path
    )
    return next(filter(os.path.isfile, beside), None)


def saved_estimate(run_file: RunFile) -> Figure | None:
    """Working seconds before release; None if there is no estimate or no total can be read from it."""
    path = estimate_path(run_file)
    try:
        return read_estimate(path).total if path else None
    except Problem:
        return None


def read_estimate(path: str) -> Written:
    lines = [_DATE.sub("", plain(_unmarked(line[:_LONGEST_LINE]))) for line in read_lines(path)]
    rows: dict[str, Figure] = {}
    disputed: dict[str, int] = {}
    heading = ""
    for number, line in enumerate(lines, 1):
        if row := _row(line):
            label, figure = row[0] or heading, row[1]
            if rows.setdefault(label, figure)[1] != figure[1]:
                disputed[label] = number
        if line:
            heading = line.strip("#: ") if line.startswith("#") else ""
    working = sorted((label for label in rows if not _NOT_WORKING_TIME.search(label)), key=len)
    label = next((label for pattern in _TOTALS for label in working if re.search(pattern, label)), "")
    if not label or rows[label][1] <= 0:
        raise fault(path, None, "no total found; add a line such as “Total working time: 12h (10h to 14h)”")
    if label in disputed:
        raise fault(path, disputed[label], "a second total differs from the first; keep one")
    low, middle, high = rows[label]
    release = rows["release"][1] if "release" in rows and "before release" not in label else 0.0
    if release >= low:
        release = 0.0
    counts = {}
    for name in ("builder", "wave", "fix round"):
        matches = (re.search(pattern.replace("@", name), "\n".join(lines)) for pattern in _COUNTS)
        if match := next(filter(None, matches), None):
            counts[f"{name.replace(' ', '_')}s"] = int(match[1])
    return Written(path, (low - release, middle - release, high - release), rows, counts)


def save_estimate(path: str, markdown: str, *, replace: bool) -> str | None:
    """Returns where the earlier estimate was moved to, if there was one."""
    kept = None
    try:
        if replace and os.path.lexists(path):
            names = (f"{path.removesuffix('.md')}.{count}.md" for count in range(1, 10_000))
            kept = next(name for name in names if not os.path.lexists(name))
            os.rename(path, kept)
        with open(path, "x", encoding="utf-8") as file:
            file.write(markdown)
    except FileExistsError:
        raise fault(path, None, "already exists; add --replace to set it aside and save a new one") from None
    except OSError as error:
        raise fault(path, None, error.strerror or "cannot be written") from None
    return kept


def _unmarked(line: str) -> str:
    return html.unescape(re.sub(r"[*_`~≈]", " ", line.replace("\\|", " ").replace("\\", "")))


def _row(line: str) -> tuple[str, Figure] | None:
    """`label: 12h (10h to 14h)`, `| label | 10-14 hours |` and the like."""
    cell = re.match(r"\|([^|]*)\|", line)
    line = line[cell.end() - 1 :] if cell else line
    span = _SPAN.search(line)
    rest = line.replace(span[0], " " * len(span[0]), 1) if span else line
    single = _SINGLE.search(rest)
    starts = [match.start() for match in (span, single) if match]
    if not starts:
        return None
    lead = line[: min(starts)]
    label = cell[1] if cell else re.split("[|:=]", lead.lstrip("#>-+.0123456789"))[0]
    label = label.strip(" -–—(")
    # "Total: 12h before release", or a sentence such as "It should take 12h in total".
    if (qualifier := _QUALIFIER.search(line)) and ("total" in label or not re.search("[|:=]", lead)):
        label = f"{label} {'before release' if qualifier[1] else 'total'}"
    singles = [duration_s(text) or 0.0 for text in _SINGLE.findall(rest)]
    middle = singles[0] if singles else None
    ends = None
    if span:
        ends = _seconds(span[1], like=span[2]), _seconds(span[2], like=span[2])
    elif single and (bare := _BARE_SPAN.search(line, single.end())):
        ends = _seconds(bare[1], like=single[0]), _seconds(bare[2], like=single[0])
    elif len(singles) == 2 and re.search(r"±|\+/-", line):
        ends = max(singles[0] - singles[1], 0.0), singles[0] + singles[1]
    elif len(singles) == 3 and singles[0] < singles[1] < singles[2]:  # columns for low, likely and high
        ends, middle = (singles[0], singles[2]), singles[1]
    if ends and middle is not None and ends[0] <= middle <= ends[1]:
        return label, (ends[0], middle, ends[1])
    if ends and span and span.start() == min(starts):
        return label, (min(ends), sum(ends) / 2, max(ends))
    return None if middle is None else (label, (middle, middle, middle))


def _seconds(text: str, like: str) -> float:
    """In `10-14 hours`, the 10 takes its unit from the 14."""
    unit = re.search(UNIT, like)
    return duration_s(text) or duration_s(f"{text} {unit[0] if unit else 'h'}") or 0.0
