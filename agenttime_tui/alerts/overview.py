"""All runs at a glance: which belong there, and the worst first."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from agenttime_tui.alerts.alert import ACT, LOOK, NOTE
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.timing.endings import NEWLY_ENDED_S

# The worst first. `relaunched` ended badly, but its workflow has been started again since.
Standing = Literal["failed", "needs_you", "needs_a_look", "going", "ended", "relaunched", "idle"]
_STANDINGS: tuple[Standing, ...] = get_args(Standing)


class Entry(NamedTuple):
    snapshot: Snapshot
    standing: Standing

    @property
    def is_troubled(self) -> bool:
        return self.standing in ("failed", "needs_you", "needs_a_look")


class Overview(NamedTuple):
    """The runs that are live or newly ended, and the sessions that wait for the user."""

    now: float = 0.0
    entries: tuple[Entry, ...] = ()  # the worst first
    missed_since: float | None = None  # the start of an absence that goes on, or has just ended

    @property
    def snapshots(self) -> list[Snapshot]:
        return [entry.snapshot for entry in self.entries]

    @property
    def runs(self) -> list[Snapshot]:
        return [entry.snapshot for entry in self.entries if entry.snapshot.run.kind == "workflow"]

    @property
    def has_several(self) -> bool:
        """Whether one run's screen would hide another that matters."""
        runs = [entry for entry in self.entries if entry.snapshot.run.kind == "workflow"]
        return sum(entry.standing != "relaunched" for entry in runs) > 1

    def of(self, run_id: str) -> Snapshot | None:
        return next((entry.snapshot for entry in self.entries if entry.snapshot.run.id == run_id), None)

    def besides(self, run_id: str) -> list[Entry]:
        """Those worth a word on that run's own screen."""
        others = [entry for entry in self.entries if entry.snapshot.run.id != run_id]
        return [entry for entry in others if entry.standing not in ("relaunched", "idle")]


def overview_of(snapshots: Iterable[Snapshot], now: float, missed_since: float | None = None) -> Overview:
    """Of the plain sessions among them, it keeps those that wait for the user."""
    every = list(snapshots)
    runs = [own for own in every if own.run.kind == "workflow"]
    entries = [Entry(own, _standing(own, runs)) for own in runs]
    for session in every:
        if session.run.kind == "session" and (standing := _session_standing(session, runs, now)):
            entries.append(Entry(session, standing))
    return Overview(now, tuple(sorted(entries, key=_place)), missed_since)


def _place(entry: Entry) -> tuple[int, bool, float, str]:
    """Among equals the live ones, and then the latest."""
    run = entry.snapshot.run
    return _STANDINGS.index(entry.standing), not run.live, -(run.start if run.live else run.end), run.id


def _standing(snapshot: Snapshot, runs: Sequence[Snapshot]) -> Standing:
    run = snapshot.run
    severity = snapshot.alerts[0].severity if snapshot.alerts else NOTE
    if run.state in ("failed", "stopped") and any(_follows(other, snapshot) for other in runs):
        return "relaunched"
    if run.state == "failed":
        return "failed"
    if severity == ACT:
        return "needs_you"
    if severity == LOOK and run.state != "stopped":  # whoever stops a run knows that it loses agents
        return "needs_a_look"
    return "going" if run.live else "ended"


def _follows(later: Snapshot, earlier: Snapshot) -> bool:
    same_place = later.run.project == earlier.run.project and later.worktree == earlier.worktree
    return same_place and later.run.name == earlier.run.name and later.run.start > earlier.run.end


def _session_standing(session: Snapshot, runs: Sequence[Snapshot], now: float) -> Standing | None:
    """A session that launched a run shares its client's prompts, and is idle while the run works."""
    launched = [own for own in runs if any(origin.session == session.run.id for origin in own.run.origins)]
    if _asks(session):
        return None if any(map(_asks, launched)) else "needs_you"
    if session.run.state == "waiting" and not launched and now - session.run.last_line < NEWLY_ENDED_S:
        return "idle"
    return None


def _asks(snapshot: Snapshot) -> bool:
    return any(alert.kind == "needs_permission" for alert in snapshot.alerts)
