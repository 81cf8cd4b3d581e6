"""A run in a few words, for where it stands among others: its name, progress, finish and trouble."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.overview import Entry
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.model import project_name
from agenttime_tui.views import wording
from agenttime_tui.views.formats import clock, written
from agenttime_tui.views.lines import Piece


class Done(NamedTuple):
    """How far a run has come, in the unit that says most."""

    done: int
    total: int
    unit: str
    exact: bool = True

    @property
    def fraction(self) -> str:
        return f"{self.done}/{'' if self.exact else '~'}{self.total}"

    @property
    def words(self) -> str:
        return f"{self.done:,} of {'' if self.exact else 'about '}{counted(self.total, self.unit)}"


def titles(snapshots: Sequence[Snapshot], utc: bool) -> dict[str, str]:
    """By id: project, name and worktree, with the start where those are the same."""
    return _told_apart(snapshots, [lambda own: wording.title(own.run, own.worktree)], utc)


def short_names(snapshots: Sequence[Snapshot], utc: bool) -> dict[str, str]:
    """By id: as little as tells each from the others."""

    def name(own: Snapshot) -> str:
        if own.run.kind == "session":
            return f"{project_name(own.run.project)} session".lstrip()
        return own.run.name

    def with_place(own: Snapshot) -> str:
        if own.run.kind == "session":
            return wording.title(own.run, own.worktree)
        return f"{own.run.name} ({own.worktree or project_name(own.run.project)})"

    return _told_apart(snapshots, [name, with_place, lambda own: wording.title(own.run, own.worktree)], utc)


def _told_apart(
    snapshots: Sequence[Snapshot], ways: Sequence[Callable[[Snapshot], str]], utc: bool
) -> dict[str, str]:
    """Each takes the first way that gives it a name of its own."""

    def with_start(own: Snapshot) -> str:
        return f"{ways[0](own)} of {written(own.run.start, '%a %H:%M', utc)}"

    names: dict[str, str] = {}
    for way in (*ways, with_start):
        texts = list(map(way, snapshots))
        uses = Counter(texts)
        for own, text in zip(snapshots, texts, strict=True):
            if uses[text] == 1:
                names.setdefault(own.run.id, text)
    return {own.run.id: names.get(own.run.id, f"{ways[0](own)} {own.run.id}") for own in snapshots}


def items_done(snapshot: Snapshot) -> Done | None:
    items, progress = snapshot.outlook.items, snapshot.outlook.progress
    if not items or (progress and progress.run.queued is None):  # only the script says that one is through
        return None
    known = progress.items if progress else None
    exact = bool(known) or not snapshot.run.live
    return Done(sum(item.state == "done" for item in items), known or len(items), "item", exact)


def done_of(snapshot: Snapshot) -> Done | None:
    run, progress = snapshot.run, snapshot.outlook.progress
    if run.kind != "workflow":
        return None
    if run.live and progress and progress.run.total:
        return Done(progress.run.done, progress.run.total, "agent", progress.run.exact)
    if items := items_done(snapshot):
        return items
    if not run.stages or (run.live and not run.titles):
        return None
    if run.state == "completed":
        return Done(len(run.stages), len(run.stages), "stage")
    through = [stage for stage in run.stages if not (stage.clocks.in_flight or stage.clocks.abandoned)]
    return Done(len(through), len(run.stages) + len(run.to_come), "stage")


def ends(snapshot: Snapshot, now: float, utc: bool) -> str:
    run, finish = snapshot.run, snapshot.outlook.finish
    if not run.live:
        return f"ended {clock(run.end, now, utc)}"
    if not finish:
        return ""
    if (usage := snapshot.outlook.usage) and usage.fails_at:
        return f"fails ~{clock(usage.fails_at, now, utc)}"
    if wording.is_held(snapshot):
        return f"{wording.work_left(finish)} left"
    waits = wording.current_stage(run).waits
    return f"ends ~{clock(finish.p50_at, now, utc)}{' + the wait' if waits else ''}"


def verdict(entry: Entry) -> Piece:
    """Its sign and its health. What needs nothing more is dim."""
    health, colour = wording.health(entry.snapshot)
    return health, "dim" if entry.standing in ("relaunched", "idle") else colour


def trouble(snapshot: Snapshot) -> str:
    """In two or three words; empty for a healthy run."""
    run, alert = snapshot.run, wording.worst(snapshot)
    if not run.live or run.state == "stalled":
        return wording.health(snapshot)[0][2:]
    if alert:
        return wording.in_brief(alert, run.now)
    return "" if run.state == "running" else wording.STATES[run.state][0][2:]


def troubles(snapshot: Snapshot, utc: bool) -> list[tuple[str, str]]:
    """What is wrong, in sentences, each with the next step. Why a run ended badly comes first."""
    run = snapshot.run
    alerts = [alert for alert in snapshot.alerts if alert.severity >= LOOK]
    if run.state not in ("failed", "stopped"):
        return [(wording.with_reset_time(alert, run.now, utc), alert.advice) for alert in alerts]
    # Its ending already counts the agents that it lost, and tells of a client that is gone.
    advice = next((alert.advice for alert in alerts if alert.advice), "")
    further = [alert for alert in alerts if alert.kind not in ("agent_lost", "client_gone", "needs_resume")]
    ending = wording.why_it_ended(run)
    if run.limit and (reset := run.limit.resets_at):
        ending += f" The limit {'resets' if reset > run.now else 'reset'} at {clock(reset, run.now, utc)}."
    return [(ending, advice), *((alert.message, "") for alert in further if alert.kind != "rate_limit")]


def at_work(snapshot: Snapshot) -> str:
    """What a run with no trouble is doing, or what it took."""
    run, progress = snapshot.run, snapshot.outlook.progress
    if run.state == "waiting":
        return f"its last answer came {rough(run.now - run.last_line)} ago."
    if run.kind == "session" or run.state == "paused":
        return wording.headline(snapshot)
    if run.live:
        parts = [f"{counted(len(run.flight), 'agent')} at work" if run.flight else "no agent is in flight"]
        if items := items_done(snapshot):
            parts.insert(0, f"{items.words} done")
        if progress and progress.run.queued:
            parts.append(f"{progress.run.queued:,} queued")
        parts.append(f"{rough(run.elapsed_s)} so far")
    else:
        parts = [f"{counted(run.clocks.agents, 'agent')} in {rough(run.elapsed_s)}"]
    if run.limit_s >= 60:
        parts[-1] += f" ({rough(run.limit_s)} lost to limits)"
    return f"{', '.join(parts)}."
