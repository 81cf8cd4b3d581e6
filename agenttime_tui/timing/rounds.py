"""Splits each stage's agents into rounds: the separate visits of a loop, or waves."""

from collections.abc import Sequence
from math import inf

from agenttime_tui.timing.attempts import Attempt

_HANDOVER_S = 0.5  # one agent's last line can follow the next one's first by a moment


def rounds(seats: Sequence[Attempt]) -> list[int]:
    """Each seat's round within its group. Seats come by start.

    A round begins once the group's earlier agents have all ended, if another group has come and
    gone since, or if the labels count up (`build1:…`, `build2:…`). A pipeline's stages interleave
    without doing either. Another attempt at a job belongs to the round of the first.
    """
    numbers: list[int] = []
    current: dict[str, int] = {}
    busy_until: dict[str, float] = {}
    last_start: dict[str, float] = {}
    wave: dict[str, str] = {}
    of_job: dict[tuple[str, int | str], int] = {}
    for seat in seats:
        group = seat.group
        if (group, seat.job) not in of_job:
            ended = busy_until.get(group, inf) - _HANDOVER_S
            if seat.start >= ended and (
                _counts_up(wave[group], _wave(seat.label))
                or any(
                    other != group
                    and start > last_start.get(group, inf)
                    and start >= ended
                    and busy_until[other] <= seat.start + _HANDOVER_S
                    for other, start in last_start.items()
                )
            ):
                current[group] += 1
            of_job[group, seat.job] = current.setdefault(group, 0)
            wave[group], last_start[group] = _wave(seat.label), seat.start
        busy_until[group] = max(busy_until.get(group, -inf), seat.end)
        numbers.append(of_job[group, seat.job])
    return numbers


def _wave(label: str) -> str:
    prefix, colon, _ = label.partition(":")
    return prefix if colon else ""


def _counts_up(before: str, after: str) -> bool:
    return before != after and before.rstrip("0123456789") == after.rstrip("0123456789") != ""
