"""The Usage panel: how full each window is, who is spending it, and when it fills and resets."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Literal

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.outlook import Usage, UsageWindow
from agenttime_tui.text import clean, rough
from agenttime_tui.timing.readings import FIVE_HOURS, WEEK
from agenttime_tui.views.content import NOTHING, Content, Viewing, aside, message, of_lines
from agenttime_tui.views.formats import clock
from agenttime_tui.views.lines import Line, cells, left, plain, spread

_OLD_S = 600.0  # a reading that still holds is renewed twice as often
_HIGH = 90.0
_NAMED_RUNS = 3
_NOT_CONNECTED = (
    "`agenttime setup` adds your 5-hour and weekly use here, and a warning before a limit.",
    "`agenttime setup` adds your usage here, and a warning before a limit.",
)


def usage_panel(snapshots: Iterable[Snapshot], now: float, viewing: Viewing) -> Content:
    """A row for each window of each of the runs' accounts."""
    by_account: dict[tuple[str, str], list[Usage]] = {}
    is_live = False
    # An account's first snapshot speaks for it, and a live run's has the runs' forecast.
    for snapshot in sorted(snapshots, key=lambda own: (not own.run.live, own.run.kind != "workflow")):
        if usage := snapshot.outlook.usage:
            by_account.setdefault((usage.client, usage.account), []).append(usage)
            is_live = is_live or snapshot.run.live
    accounts = [own for _, own in sorted(by_account.items()) if own[0].windows]
    if not accounts:
        lacks_setup = any(not own[0].connected for own in by_account.values())
        return _not_connected(viewing) if lacks_setup and is_live else NOTHING
    rows = [(own, window) for own in accounts for window in own[0].windows]
    everyone = [own[0] for own in accounts]
    names = [_name(_whose(own[0], everyone), window) for own, window in rows]
    name_width = min(max(map(cells, names)), viewing.width // 3)
    lines = [
        _row(left(name, name_width), window, own, now, viewing)
        for name, (own, window) in zip(names, rows, strict=True)
    ]
    notes = [aside(_age(own[0], now, _whose(own[0], everyone))) for own in accounts]
    spenders = [_spenders(window) for _, window in rows]
    widest = max(cells(plain(line) + own) for line, own in zip(lines, spenders, strict=True))
    bottom = None
    if widest + 3 <= viewing.width:
        lines = [spread(line, aside(own), viewing.width) for line, own in zip(lines, spenders, strict=True)]
    else:
        tightest = min(range(len(rows)), key=lambda row: (rows[row][1].full_at is None, row))
        bottom = aside(f"{names[tightest]}: {spenders[tightest]}" if spenders[tightest] else "")
    return of_lines(lines)._replace(notes=list(filter(None, notes)), bottom=bottom)


def usage_notes(snapshot: Snapshot) -> list[str]:
    """For a live run's report: a line for each window, in UTC."""
    usage, now = snapshot.outlook.usage, snapshot.run.now
    if not usage or not snapshot.run.live:
        return []
    notes = []
    for window in usage.windows:
        outlook, *_ = _outlook(window, usage.live_runs, bool(usage.fails_at), now, utc=True)
        spent_by = f" ({spenders})" if (spenders := _spenders(window)) else ""
        notes.append(f"  {_name('', window)}: {_share(window, now)}{spent_by}; {outlook}")
    if not notes:
        return []
    age = f" ({words})" if (words := _age(usage, now, "")) else ""
    return [f"Usage, with times in UTC{age}:", *notes]


def urgency(snapshots: Iterable[Snapshot]) -> Literal["unread", "calm", "pressing"]:
    """How much the panel deserves the room of others."""
    windows = [window for own in snapshots if own.outlook.usage for window in own.outlook.usage.windows]
    if any(window.full_at and not window.goes_on for window in windows):
        return "pressing"
    return "calm" if windows else "unread"


def _not_connected(viewing: Viewing) -> Content:
    fitting = [text for text in _NOT_CONNECTED if len(text) <= viewing.width]
    if viewing.picture:
        return NOTHING
    return message(fitting[0] if fitting else "`agenttime setup` adds usage.")


def _name(account: str, window: UsageWindow) -> str:
    length = {FIVE_HOURS: "5 hours", WEEK: "week"}.get(window.window_s, rough(window.window_s))
    return f"{account} {length}" if account else length


def _row(name: str, window: UsageWindow, usages: Sequence[Usage], now: float, viewing: Viewing) -> Line:
    fails = any(usage.fails_at for usage in usages)
    colour = "good"
    if window.full_at and not window.goes_on:
        colour = "bad" if fails else "warn"
    elif window.percent >= _HIGH:
        colour = "warn"
    bar_width = min(20, max(0, viewing.width - 54 - cells(name)))
    line: Line = [(f"{name} ", "")]
    if bar_width >= 5:
        filled = int(window.percent * bar_width / 100)
        line += [(" " + "━" * filled, colour), ("─" * (bar_width - filled) + " ", "faint")]
    line.append((f"{_share(window, now):>4}  ", f"{colour} bold"))
    room = viewing.width - cells(plain(line))
    style = colour if window.full_at else "dim"
    phrasings = _outlook(window, usages[0].live_runs, fails, now, viewing.utc)
    line.append((next((text for text in phrasings if len(text) <= room), phrasings[-1]), style))
    return line


def _share(window: UsageWindow, now: float) -> str:
    if window.percent >= 100:
        return "100%"
    share = f"{min(round(window.percent), 99)}%"
    if not window.estimated and now - window.read_at <= _OLD_S:
        return share
    # With no rate, the use since an old reading cannot be added to it.
    return f"~{share}" if window.has_rate else f"≥{share}"


def _outlook(window: UsageWindow, live_runs: int, fails: bool, now: float, utc: bool) -> list[str]:
    """Ways to say it, the longest first."""
    resets = f"resets {'about ' if window.estimated else ''}{clock(window.resets_at, now, utc)}"
    if window.goes_on:
        return [f"full, but replies still come; {resets}", resets]
    if window.percent >= 100:
        return [f"full, {resets}: in {rough(window.resets_at - now)}", f"full, {resets}", resets]
    if window.full_at:
        at = clock(window.full_at, now, utc)
        effect = "a run fails then" if fails else f"a wait of {rough(window.resets_at - window.full_at)}"
        brief = f"full ~{at}"
        return [
            f"full about {at}, {resets}: {effect}",
            f"{brief}, {resets}: {effect}",
            f"{brief}, {resets}",
            brief,
        ]
    if not live_runs:
        return [resets]
    if not window.has_rate:
        return [f"{resets}; no rate yet", resets]
    whom = {1: "this run", 2: "both runs"}.get(live_runs, f"all {live_runs} runs")
    return [f"enough for {whom}, {resets}", resets]


def _spenders(window: UsageWindow) -> str:
    if not window.has_rate:
        return ""
    named, more = window.spenders[:_NAMED_RUNS], window.spenders[_NAMED_RUNS:]
    parts = [
        *named,
        (f"{len(more)} more", sum(points for _, points in more)),
        ("sessions and past runs", window.other_local),
    ]
    shares = [f"{name} {points:.0f}%" for name, points in parts if points >= 0.5]
    # Less than this is within the error of the rate.
    if window.unseen >= max(3.0, window.percent / 5):
        shares.append(f"not in the logs {window.unseen:.0f}%")
    return ", ".join(shares)


def _age(usage: Usage, now: float, account: str) -> str:
    latest = max(usage.windows, key=lambda window: window.read_at)
    if now - latest.read_at <= _OLD_S:
        return ""
    whose = f"{account}: " if account else ""
    age = rough((now - latest.read_at) // 60 * 60)
    if latest.source != "limit_hit":
        return f"{whose}last reading {age} ago"
    return f"{whose}rough, from a limit {age} ago" if latest.estimated else ""


def _whose(usage: Usage, everyone: Sequence[Usage]) -> str:
    """No more of the config folder's path than it takes to tell the account from the others."""
    others = [other for other in everyone if other is not usage]
    if not others:
        return ""
    if usage.client == "Codex" and all(other.client != "Codex" for other in others):
        return "Codex"
    own, other_paths = PurePath(usage.account).parts, [PurePath(other.account).parts for other in others]
    for depth in range(1, len(own)):
        if all(path[-depth:] != own[-depth:] for path in other_paths):
            return clean(str(PurePath(*own[-depth:])))
    return clean(usage.account)
