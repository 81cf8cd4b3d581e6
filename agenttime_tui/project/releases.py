"""How long releases took, from `releases.csv` or from a release script's checkpoint log."""

import re
from itertools import pairwise
from typing import NamedTuple

from agenttime_tui.project.checkpoints import logged_releases
from agenttime_tui.project.files import fault, read_lines
from agenttime_tui.project.release_table import table_rows
from agenttime_tui.text import counted

RELEASE_FILES = ("releases.csv", "releases.jsonl")


class Release(NamedTuple):
    seconds: float
    checkpoints: tuple[tuple[str, float], ...] = ()  # each with the time since the one before


def read_releases(path: str) -> tuple[list[Release], list[str]]:
    """Those that went through, and a message for each kind that is left out or in doubt."""
    lines = read_lines(path)
    if not any(map(str.strip, lines)):
        raise fault(path, 1, "the file is empty")
    if re.match(r"\s*\[\s*\{", "".join(lines[:3])):
        raise fault(path, 1, "a JSON list; write one object a line instead, as `jq -c '.[]'` does")
    is_log = any(line.lstrip().startswith("{") for line in lines[:3])
    releases, remarks = _from_log(path, lines) if is_log else _from_table(path, lines)
    return releases, [_message(path, numbers, remark) for remark, numbers in remarks.items() if numbers]


def _from_table(path: str, lines: list[str]) -> tuple[list[Release], dict[str, list[int]]]:
    rows = list(table_rows(path, lines))
    # Beside rows that plainly went through, one that says something else may not have.
    counts_unclear = not any(row.outcome == "succeeded" for row in rows)
    releases: list[Release] = []
    remarks: dict[str, list[int]] = {}
    for row in rows:
        remark = ""
        if row.outcome == "failed":
            remark = "a release that did not go through, so left out"
        elif row.seconds is None:
            remark = "no end or duration, so left out"
        elif row.outcome == "unclear" and not counts_unclear:
            remark = "its status is not one such as “ok” or “failed”, so left out"
        else:
            releases.append(Release(row.seconds))
            if row.outcome == "unclear":
                remark = "its status is not one such as “ok” or “failed”, so it is counted, failed or not"
        if remark:
            remarks.setdefault(remark, []).append(row.line)
    return releases, remarks


def _from_log(path: str, lines: list[str]) -> tuple[list[Release], dict[str, list[int]]]:
    whole, short = logged_releases(path, lines)
    releases = [
        Release(
            own[-1].at - own[0].at, tuple((one.name, one.at - before.at) for before, one in pairwise(own))
        )
        for own in whole
    ]
    return releases, {"a release that failed or stopped short, so left out": [own[0].line for own in short]}


def _message(path: str, lines: list[int], remark: str) -> str:
    others = f" (and {counted(len(lines) - 1, 'other')} like it)" if len(lines) > 1 else ""
    return str(fault(path, lines[0], remark + others))
