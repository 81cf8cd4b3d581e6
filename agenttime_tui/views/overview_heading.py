"""What is said of all runs at once: the overview's top lines, and the one line on a run's own screen."""

from collections import Counter
from collections.abc import Sequence

from agenttime_tui.alerts.overview import Entry, Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import listed, rough
from agenttime_tui.timing.prices import total_cost
from agenttime_tui.views import briefs
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.formats import clock, written
from agenttime_tui.views.lines import Line, Piece, cells, fitted, flowed, plain, spread, wrapped
from agenttime_tui.views.money import cost_text
from agenttime_tui.views.title_bar import NARROW

_NAMED = 3  # runs that ended in one way; more are only counted


def overall_health(overview: Overview) -> Piece:
    standings = Counter(entry.standing for entry in overview.entries)
    if needy := standings["failed"] + standings["needs_you"]:
        return f"▲ {needy} need{'s' if needy == 1 else ''} you", "bad"
    if doubtful := standings["needs_a_look"]:
        return f"▲ {doubtful} need{'s' if doubtful == 1 else ''} a look", "warn"
    if any(own.run.state == "running" for own in overview.runs):
        return "● all healthy", "good"
    return ("‖ none at work", "accent") if standings["going"] else ("✓ all ended", "good")


def overview_heading(
    overview: Overview, simulated: bool, warnings: Sequence[str], viewing: Viewing
) -> list[Line]:
    lines = [_title(overview, simulated, viewing)]
    if missed := _missed(overview, viewing):
        lines += wrapped(missed, viewing.width, 2 if viewing.screen == "tiny" else 4)
    if not viewing.picture:  # they may name a path
        lines += [[(warning, "warn")] for warning in warnings[:2]]
    return lines


def _title(overview: Overview, simulated: bool, viewing: Viewing) -> Line:
    roomy, runs = viewing.width >= NARROW, overview.runs
    gap = "   " if roomy else " "
    health, colour = overall_health(overview)
    end: Line = [(f"{gap}simulated", "tool")] if simulated else []
    end.append((f"{gap}{health}", f"{colour} bold"))
    if roomy:
        pattern = "%a %H:%M UTC" if viewing.utc else "%a %H:%M"
        end.append((gap + written(overview.now, pattern, viewing.utc), "dim"))
    live = sum(own.run.live for own in runs)
    parts = [f"{number} {word}" for number, word in ((live, "live"), (len(runs) - live, "ended")) if number]
    if runs:
        parts.append(f"{cost_text(total_cost(own.cost for own in runs))} at list price")
    pieces: list[Line] = [[("All runs", "bold")], *([(part, "dim")] for part in parts)]
    start = flowed(pieces, " · ", viewing.width - cells(plain(end)), 1)[0]
    return spread(start, end, viewing.width)


def _missed(overview: Overview, viewing: Viewing) -> Line:
    """What ended while the user was away, and what limits took."""
    if (since := overview.missed_since) is None:
        return []
    names = briefs.short_names(overview.snapshots, viewing.utc)
    ended = [own for own in overview.runs if not own.run.live and own.run.end > since]
    news: list[Line] = []
    for state, colour in (("failed", "bad"), ("stopped", "warn"), ("completed", "good")):
        runs = [own.run for own in ended if own.run.state == state]
        if len(runs) == 1:
            when = clock(runs[0].end, overview.now, viewing.utc)
            news.append([(f"{names[runs[0].id]} {state}", colour), (f" at {when}", "")])
        elif len(runs) > _NAMED:
            news.append([(f"{len(runs)} runs {state}", colour)])
        elif runs:
            news.append([(f"{listed([names[run.id] for run in runs])} {state}", colour)])
    if limited := _limits(overview, since, names, viewing.utc):
        news.append([(limited, "")])
    if not news:
        return []
    line: Line = [(f"Since {clock(since, overview.now, viewing.utc)}: ", "bold")]
    for part in news:
        line += [*part, ("; ", "")]
    return [*line[:-1], (".", "")]


def _limits(overview: Overview, since: float, names: dict[str, str], utc: bool) -> str:
    hits = [
        (limit.at, own.run)
        for own in overview.runs
        for limit in own.run.limits
        if limit.usage and limit.at > since
    ]
    if not hits:
        return ""
    runs = list({run.id: run for _, run in hits}.values())
    whom = listed([names[run.id] for run in runs]) if len(runs) <= 2 else f"{len(runs)} runs"
    first = clock(min(at for at, _ in hits), overview.now, utc)
    waits = [gap for run in runs for gap in run.gaps if gap.cause == "usage_limit" and gap.end > since]
    longest_s = max((gap.end - gap.start for gap in waits if not gap.open), default=0.0)
    held = f" and held work for {rough(longest_s)}" if longest_s else ""
    return f"a usage limit hit {whom} at {first}{held}"


def other_runs(overview: Overview, shown: Snapshot, viewing: Viewing) -> list[Line]:
    """One line, or none. It names as many as fit, the worst first."""
    others = overview.besides(shown.run.id)
    if not others or viewing.picture:
        return []
    names = briefs.short_names(overview.snapshots, viewing.utc)
    parts = [_in_a_word(entry, names[entry.snapshot.run.id], overview.now, viewing.utc) for entry in others]
    start: Line = [("also ", "dim")] if viewing.width >= NARROW else []
    for named in range(len(parts), 0, -1):
        line = [*start, *parts[0]]
        for part in parts[1:named]:
            line += [("   ", ""), *part]
        end: Line = [(f" +{len(parts) - named}", "dim")] if named < len(parts) else []
        if cells(plain(line + end)) <= viewing.width:
            return [line + end]
    return [fitted(line, viewing.width - cells(plain(end))) + end]


def _in_a_word(entry: Entry, name: str, now: float, utc: bool) -> Line:
    snapshot = entry.snapshot
    health, colour = briefs.verdict(entry)
    if trouble := briefs.trouble(snapshot):
        return [(f"{health[0]} ", colour), (f"{name}: ", ""), (trouble, colour)]
    return [(f"{health[0]} ", colour), (name, ""), (f" {briefs.ends(snapshot, now, utc)}".rstrip(), "dim")]
