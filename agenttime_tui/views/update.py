"""A status update: a few plain lines of Markdown to post, on one run or on all."""

from collections.abc import Sequence

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.timing.prices import Cost, total_cost
from agenttime_tui.views import briefs, wording
from agenttime_tui.views.formats import clock, written, zone
from agenttime_tui.views.money import Costing, dollars, run_cost
from agenttime_tui.views.tables import markdown

_TROUBLES_SHOWN = 3
_STAGES_NAMED = 6


def status_update(snapshot: Snapshot, utc: bool) -> str:
    run = snapshot.run
    title = markdown(wording.title(run, snapshot.worktree))
    points = [
        ("Progress", markdown(_progress(snapshot))),
        ("Finish" if run.live else "Ended", markdown(_finish(snapshot, run.now, utc))),
        *(("Trouble", markdown(what)) for what in _troubles(snapshot, utc, _TROUBLES_SHOWN)),
        ("Cost", _cost([snapshot])),
    ]
    lines = [f"**{title}**: {_health(snapshot)} ({_when(run.now, snapshot.simulated, utc)})"]
    lines += [f"- {name}: {text}" for name, text in points if text]
    return "\n".join(lines) + "\n"


def overview_update(overview: Overview, utc: bool) -> str:
    """A line a run, the worst first. Plain sessions are nobody else's business."""
    runs = overview.runs
    if len(runs) == 1:
        return status_update(runs[0], utc)
    when = _when(overview.now, any(own.simulated for own in runs), utc)
    if not runs:
        return f"No run is live or newly ended ({when}).\n"
    titles = briefs.titles(runs, utc)
    lines = [f"**{counted(len(runs), 'run')}** ({when})"]
    for own in runs:
        finish = _finish(own, overview.now, utc)
        sentences = [
            f"{_health(own)}.",
            *_troubles(own, utc, 1),
            _progress(own),
            f"{'Finish' if own.run.live else 'Ended'} {finish}",
        ]
        cost = f" {amount}." if (amount := _amount(own.cost)) else ""
        text = markdown(" ".join(filter(None, sentences)))
        lines.append(f"- **{markdown(titles[own.run.id])}**: {text}{cost}")
    if cost := _cost(runs):
        lines.append(f"- Cost of all: {cost}")
    return "\n".join(lines) + "\n"


def _when(now: float, simulated: bool, utc: bool) -> str:
    when = f"{written(now, '%b %d %H:%M', utc)} {zone(now, utc)}"
    return f"{when}, simulated" if simulated else when


def _health(snapshot: Snapshot) -> str:
    """The reader is not the one whom the run needs."""
    return wording.health(snapshot)[0].replace("needs you", "needs its owner")


def _progress(snapshot: Snapshot) -> str:
    run, done = snapshot.run, briefs.done_of(snapshot)
    if not run.stages:
        return "No agent started."
    stages = listed([stage.name for stage in run.stages if stage.clocks.in_flight], _STAGES_NAMED)
    now_in = f"; now in {stages}" if stages else ""
    if run.kind == "session":
        text, now_in = f"{counted(run.clocks.steps, 'step')} in", ""
    elif done and done.unit == "stage" and stages:
        text, now_in = f"In {stages}, stage {done.done + 1} of {done.total}, after", ""
    elif done:
        items = briefs.items_done(snapshot)
        text = (
            f"{items.words} and {done.words} done in" if items and items != done else f"{done.words} done in"
        )
    else:
        finished = sum(agent.activity == "done" for agent in run.agents)
        text = f"{counted(finished, 'agent')} done in" if finished else "No agent is done after"
    lost = f" ({rough(run.limit_s)} of it lost to limits)" if run.limit_s >= 60 else ""
    return f"{text} {rough(run.elapsed_s)}{lost}{now_in}."


def _finish(snapshot: Snapshot, now: float, utc: bool) -> str:
    run, finish = snapshot.run, snapshot.outlook.finish
    if not run.live:
        return f"{clock(run.end, now, utc)}."
    if not finish:
        return f"not known, as {snapshot.outlook.unknown}." if snapshot.outlook.unknown else "not known."
    if wording.is_held(snapshot):
        return f"about {wording.work_left(finish)} after it goes on."
    likely, latest = clock(finish.p50_at, now, utc), clock(finish.p90_at, now, utc)
    text = f"about {likely}" if likely == latest else f"about {likely}, very likely by {latest}"
    stage, usage = wording.current_stage(run), snapshot.outlook.usage
    if usage and usage.fails_at:
        return f"{text}, but a limit ends it about {clock(usage.fails_at, now, utc)}."
    return f"{text}, if {stage.name} ends now." if stage.waits and stage.clocks.in_flight else f"{text}."


def _troubles(snapshot: Snapshot, utc: bool, most: int) -> list[str]:
    every = [what for what, _ in briefs.troubles(snapshot, utc)]
    if len(every) > most:
        every[most - 1] += f" (And {len(every) - most} more.)"
    return every[:most]


def _amount(cost: Cost) -> str:
    """Its dollar sign is ours and needs no escape, which would show where Markdown is not read."""
    if cost.priced_usd < 0.005:
        return ""
    return dollars(cost.priced_usd) if cost.whole else f"{dollars(cost.priced_usd)} or more"


def _cost(snapshots: Sequence[Snapshot]) -> str:
    so_far = total_cost(own.cost for own in snapshots)
    if not (amount := _amount(so_far)):
        return ""
    live = [own for own in snapshots if own.run.live]
    if not live:
        return f"{amount} at list price."
    left = [run_cost(own).left_usd for own in live]
    at_end = "" if None in left else Costing(so_far, sum(filter(None, left))).expected_text()
    if not at_end:
        return f"{amount} so far, at list price."
    return f"{amount} so far and about {at_end.removeprefix('~')} by the end, at list price."
