"""Tells an agent that goes in circles from one that fails now and then."""

from typing import NamedTuple

from agenttime_tui.timing.model import Episode

_UNBROKEN = 5  # failures of one tool with no success of any tool between them
_BROKEN = 10  # editing and testing in turn fails a few times when healthy
_MOVED_ON = 8  # successes of other tools that end a streak


class Streak(NamedTuple):
    """One tool's failures since it last succeeded."""

    since: float
    failures: int = 0
    unbroken: int = 0
    successes: int = 0  # of other tools, since its last failure


def after_success(streaks: dict[str, Streak], tool: str) -> dict[str, Streak]:
    return {
        name: Streak(streak.since, streak.failures, unbroken=0, successes=streak.successes + 1)
        for name, streak in streaks.items()
        if name != tool and streak.successes + 1 < _MOVED_ON
    }


def after_failure(streak: Streak) -> Streak:
    return Streak(streak.since, streak.failures + 1, streak.unbroken + 1)


def loop_of(streak: Streak, tool: str, at: float, loop: Episode | None) -> Episode | None:
    """The loop that the agent is in after a failure, given the one that it was in."""
    if (loop and loop.tool == tool) or streak.unbroken >= _UNBROKEN or streak.failures >= _BROKEN:
        return Episode(streak.since, at, "loop", tool, streak.failures)
    return loop
