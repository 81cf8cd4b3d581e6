"""How long a project's releases take."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.project.releases import Release
from agenttime_tui.stats import Range, extent, median

_LATEST = 30
_SLOWEST_CHECKPOINTS = 3


class ReleaseTimes(NamedTuple):
    seen: int
    time: Range  # least, median and most
    slowest: tuple[tuple[str, float], ...]  # checkpoints, with their medians


def release_times(releases: Sequence[Release]) -> ReleaseTimes | None:
    """A table and a checkpoint log tell of the same releases, so the log then only adds its checkpoints."""
    logged = [release for release in releases if release.checkpoints][-_LATEST:]
    counted = [release for release in releases if not release.checkpoints][-_LATEST:] or logged
    if not counted:
        return None
    times: dict[str, list[float]] = {}
    for release in logged:
        for name, seconds in release.checkpoints:
            times.setdefault(name, []).append(seconds)
    slowest = sorted(((name, median(values)) for name, values in times.items()), key=lambda pair: -pair[1])
    lengths = [release.seconds for release in counted]
    return ReleaseTimes(len(counted), extent(lengths), tuple(slowest[:_SLOWEST_CHECKPOINTS]))
