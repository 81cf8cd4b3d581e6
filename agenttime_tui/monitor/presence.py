"""When the user was last at the watch. It is kept, so that a watch opened in the morning knows too."""

from typing import NamedTuple

from agenttime_tui.timing.endings import NEWLY_ENDED_S

AWAY_S = 900.0  # with no key for this long, the user has been away
_CATCHING_UP_S = 900.0  # what they missed stays on the overview this long after their return
_LONGEST_S = 4 * 86400.0  # a long weekend; what ended before that is history


class Presence(NamedTuple):
    key_at: float
    left_at: float  # the start of the last absence that is over
    back_at: float

    def away_since(self, now: float) -> float | None:
        return self.key_at if now - self.key_at > AWAY_S else None

    def missed_since(self, now: float) -> float | None:
        since = self.away_since(now)
        if since is None and now - self.back_at < _CATCHING_UP_S:
            since = self.left_at
        return None if since is None else max(since, now - now % 3600 - _LONGEST_S)

    def after_key(self, now: float) -> "Presence":
        if self.away_since(now) is None:
            return self._replace(key_at=now)
        return Presence(now, self.key_at, now)


def presence_at_opening(kept: list[float] | None, now: float) -> Presence:
    """A first watch has missed the night before it."""
    if kept and Presence(*kept).key_at <= now:
        return Presence(*kept)
    return Presence(now, now - NEWLY_ENDED_S, now)
