"""Reads a release script's log of checkpoints, a JSON object a line."""

import json
from typing import NamedTuple

from agenttime_tui.project.files import fault, json_cause
from agenttime_tui.project.moments import moments, unreadable_time
from agenttime_tui.project.outcomes import is_status, outcome_of
from agenttime_tui.project.spelling import field
from agenttime_tui.text import clean

_NEW_RELEASE_S = 4 * 3600  # a silence this long lies between two releases
_NEARLY_ALL = 0.8  # of the time of the fullest release; what comes later may be optional
_NAME_KEYS = ("name", "checkpoint", "step", "stage", "phase", "label", "event")
_TIME_KEYS = ("time", "at", "timestamp", "ts", "t", "date", "datetime", "when")


class Checkpoint(NamedTuple):
    line: int
    name: str
    at: float
    failed: bool


def logged_releases(path: str, lines: list[str]) -> tuple[list[list[Checkpoint]], list[list[Checkpoint]]]:
    """Those that went through, and those that failed or stopped short."""
    checkpoints = [_checkpoint(path, number, line) for number, line in enumerate(lines, 1) if line.strip()]
    distinct = {(one.name, one.at): one for one in checkpoints}.values()
    releases: list[list[Checkpoint]] = []
    for one in sorted(distinct, key=lambda one: one.at):
        if not releases or one.name == releases[-1][0].name or one.at - releases[-1][-1].at > _NEW_RELEASE_S:
            releases.append([])
        releases[-1].append(one)
    endings = _endings([release for release in releases if not release[-1].failed])
    whole, short = [], []
    for release in releases:
        if not release[-1].failed and any(one.name in endings for one in release[1:]):
            whole.append(release)
        else:
            short.append(release)
    return whole, short


def _endings(releases: list[list[Checkpoint]]) -> set[str]:
    """The last checkpoints of the release that got furthest. Most releases may have failed before them."""
    fullest = max(reversed(releases), key=lambda release: len({one.name for one in release}), default=[])
    if not fullest:
        return set()
    late = fullest[0].at + _NEARLY_ALL * (fullest[-1].at - fullest[0].at)
    return {one.name for one in fullest if one.at >= late}


def _checkpoint(path: str, number: int, line: str) -> Checkpoint:
    try:
        entry = json.loads(line.strip().lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise fault(path, number, f"expected one JSON object a line: {json_cause(error)}") from None
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise fault(path, number, 'expected one JSON object a line, with a "name" and a "time"')
    name, at = field(entry, _NAME_KEYS), field(entry, _TIME_KEYS)
    if name is None or at is None:
        raise fault(path, number, f'the checkpoint has no "{"time" if name else "name"}"')
    times = moments(at)
    if len(times) != 1:
        raise fault(path, number, unreadable_time(at))
    outcomes = [outcome_of(key, value) for key, value in entry.items() if is_status(key)]
    failed = "failed" in outcomes or outcome_of("status", name) == "failed"
    return Checkpoint(number, clean(str(name), 60), times[0], failed)
