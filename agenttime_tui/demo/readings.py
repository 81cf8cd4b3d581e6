"""Simulated readings of the usage windows, such as a status line would be handed during the demo's night."""

from collections import deque
from collections.abc import Iterator, Sequence

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.forecast.cost_curve import CostCurve, weight_of
from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.timing.intervals import Interval
from agenttime_tui.timing.prices import LIST_PRICES
from agenttime_tui.timing.readings import FIVE_HOURS, WEEK, Reading

_EVERY_S = 240.0
_WEEK_BEFORE = 31.0  # percent, as the night begins
_WINDOWS_A_WEEK = 9
_WEEK_LEFT_S = 3.3 * 86400


class SimulatedStatusLine:
    def __init__(self, files: ReadingFiles, logs: Sequence[RunLog], limit: Interval) -> None:
        """The short window is of such a size that the logs' use fills it as the `limit` begins."""
        self._files, self._due = files, deque(_readings(logs, limit))

    def write(self, until: float) -> None:
        while self._due and self._due[0][0].at <= until:
            readings = self._due.popleft()
            self._files.keep(readings, "demo", int(readings[0].at), lambda: until)


def _readings(logs: Sequence[RunLog], limit: Interval) -> Iterator[list[Reading]]:
    curve = CostCurve()
    for at, use in sorted(reply for log in logs for agent in log.agents for reply in agent.replies):
        curve.reach(at, curve.total + weight_of([use], LIST_PRICES))
    hit, resets_at = limit
    size, week_resets_at = curve.by(hit), resets_at + _WEEK_LEFT_S
    at = curve.times[0]
    while at < curve.times[-1]:
        if at >= resets_at:
            resets_at += FIVE_HOURS
        short = 100 * (curve.by(at) - curve.by(resets_at - FIVE_HOURS)) / size
        week = _WEEK_BEFORE + 100 * curve.by(at) / size / _WINDOWS_A_WEEK
        yield [
            Reading(at, round(min(short, 100.0), 1), resets_at, FIVE_HOURS, "status_line"),
            Reading(at, round(week, 1), week_resets_at, WEEK, "status_line"),
        ]
        at += _EVERY_S
