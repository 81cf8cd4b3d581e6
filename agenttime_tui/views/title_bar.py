"""The first line of a run's screens: where the user is, and the verdict."""

from collections.abc import Sequence

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.views import wording
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.formats import written, zone
from agenttime_tui.views.labels import labels_of
from agenttime_tui.views.lines import Line, cells, plain, spread

NARROW = 58  # columns, below which the top lines leave out their asides


def title_bar(snapshot: Snapshot, viewing: Viewing, *crumbs: str, among: Sequence[str] = ()) -> Line:
    """A last crumb that must be cut keeps what tells it from the names that it is `among`."""
    run, roomy = snapshot.run, viewing.width >= NARROW
    gap = "   " if roomy else " "
    health, colour = wording.health(snapshot)
    end: Line = [(f"{gap}simulated", "tool")] if snapshot.simulated else []
    end.append((f"{gap}{health}", f"{colour} bold"))
    if roomy:
        pattern = "%H:%M:%S UTC" if viewing.utc else "%H:%M:%S"
        end.append((gap + written(run.now, pattern, viewing.utc), "dim"))
    path = [wording.title(run, snapshot.worktree) if roomy else run.name, *crumbs]
    while len(path) > 1 and cells(" › ".join(path) + plain(end)) > viewing.width:
        del path[0]
    if among and cells(path[-1]) > (room := viewing.width - cells(plain(end))):
        path[-1] = labels_of(tuple(among)).padded(path[-1], room)
    start: Line = [("".join(f"{step} › " for step in path[:-1]), "dim"), (path[-1], "bold")]
    return spread(start, end, viewing.width)


def not_started(snapshot: Snapshot | None, what: str, viewing: Viewing) -> list[Line]:
    """A replay can go back to before the thing on the screen began."""
    words: Line = [(f"This {what} has not started.", "dim")]
    return [title_bar(snapshot, viewing), [], words] if snapshot else [words]


def date_line(now: float, viewing: Viewing) -> Line:
    """The last line of a picture."""
    date = f"{written(now, '%a %d %b %Y %H:%M', viewing.utc)} {zone(now, viewing.utc)}"
    return spread([("agenttime", "dim")], [(date, "dim")], viewing.width)
