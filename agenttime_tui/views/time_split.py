"""Where a finished run's time went and what to change: in words, for a panel, the report and JSON."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import counted, rough, span
from agenttime_tui.timing.jobs import SLOTS_VARIABLE
from agenttime_tui.timing.time_split import CLOCK_KINDS, Share, ShareKind, TimeSplit, WaitedFor
from agenttime_tui.views.columns import Column, figures, table, words
from agenttime_tui.views.content import NOTHING, Content, Viewing
from agenttime_tui.views.formats import SHORT_RUN_S
from agenttime_tui.views.lines import Line, bar, cells, folded, plain, wrapped
from agenttime_tui.views.tables import Table

if TYPE_CHECKING:
    from agenttime_tui.forecast.hindsight import Queue

TITLE = "Where the time went"
_NAMES: dict[ShareKind, str] = {
    "model": "model",
    "tools": "tools",
    "slot": "waiting for a slot",
    "slowest": "a stage's slowest",
    "rounds": "extra rounds",
    "redone": "redone work",
    "limits": "lost to limits",
    "waiting": "other waiting",
}
_WAITS: dict[WaitedFor, str] = {
    "permission": "for a permission",
    "resume": "after a limit had reset",
    "stop": "in a stop or a silence",
    "handovers": "between agents",
}
_COLOURS: dict[ShareKind, str] = {"model": "accent", "tools": "tool"}
_LARGE_PERCENT = 15  # from which a share is worth changing something for
_LONG_STOP_S = 600.0
_STANDS_OUT = 0.5  # over its like, from which the slowest agent is worth changing
_WORTH_SLOTS = 0.05  # of the run's length, that more slots must save
_NAMED_PART = 0.1  # of a share, that a further agent must have to be named
_CHANGE_LINES = 12
_CAUSES_IN_JSON = 10
_ONE_LINE = 72  # columns, from which a share and who is behind it fit side by side


class _Row(NamedTuple):
    share: Share
    seconds: int  # rounded
    length: str
    percent: int
    behind: str


class _Words:
    """Names are looked up in the snapshot, so an anonymous one gives none away."""

    def __init__(self, snapshot: Snapshot, split: TimeSplit, queue: "Queue | None") -> None:
        self._run, self._split, self._queue = snapshot.run, split, queue
        self.agents = {agent.id: agent for agent in snapshot.run.agents}
        self.items = {agent: item for item in snapshot.outlook.items for agent in item.agents}
        self._unit_s = 1 if self._run.elapsed_s < SHORT_RUN_S else 60

    def length(self, seconds: float) -> str:
        rounded = self._rounded(seconds)
        return rough(rounded) if rounded and self._unit_s > 1 else span(seconds)

    def _rounded(self, seconds: float) -> int:
        return int(seconds / self._unit_s + 0.5) * self._unit_s

    def rows(self) -> list[_Row]:
        """The largest first. They add up as they are shown, and the run's clocks are rounded as elsewhere."""
        shares, elapsed_s = self._split.shares, self._run.elapsed_s
        clocks = {share.kind: self._rounded(share.seconds) for share in shares if share.kind in CLOCK_KINDS}
        others = {share.kind: share.seconds / self._unit_s for share in shares if share.kind not in clocks}
        units = _apportioned(others, (self._rounded(elapsed_s) - sum(clocks.values())) // self._unit_s)
        seconds = clocks | {kind: own * self._unit_s for kind, own in units.items()}
        shown = sorted((share for share in shares if seconds[share.kind]), key=lambda share: -share.seconds)
        shown_s = sum(share.seconds for share in shown) or 1.0
        percents = _apportioned({share.kind: 100 * share.seconds / shown_s for share in shown}, 100)
        return [
            _Row(own, seconds[own.kind], self.length(seconds[own.kind]), percents[own.kind], self.behind(own))
            for own in shown
        ]

    def behind(self, share: Share) -> str:
        if not share.causes:
            return ""
        first = share.causes[0]
        name = self.agents[first.agent].name
        if share.kind == "slot" and self._queue:
            queue = f"{self._queue.agents:,} queued for {counted(self._queue.slots, 'slot')}"
            return f"{queue}; {name} for {self.length(first.seconds)}"
        if share.kind == "slowest":
            took, like = self.length(first.seconds + first.like_s), self.length(first.like_s)
            others = self._largest(share, skip=1)
            return "; also ".join(filter(None, [f"{name} took {took}, a usual one {like}", others]))
        if share.kind == "limits":
            return f"it held up {name}"
        if share.kind == "waiting":
            wait = f"mostly {_WAITS[self._split.waited_for]}"
            return wait if self._split.waited_for == "handovers" else f"{wait}, which held up {name}"
        return self._largest(share)

    def _largest(self, share: Share, skip: int = 0) -> str:
        by_name: Counter[str] = Counter()
        for cause in share.causes[skip:]:
            by_name[self._name(share.kind, cause.agent)] += round(1000 * cause.seconds)
        ranked = [(name, ms / 1000) for name, ms in by_name.most_common()]
        named = [pair for pair in ranked[:3] if pair[1] >= max(0.5, _NAMED_PART * share.seconds)]
        if len(ranked) == 1 and not skip:
            return ranked[0][0]
        if not named and not skip:
            return f"{ranked[0][0]} {self.length(ranked[0][1])}, and {len(ranked) - 1:,} more"
        return ", ".join(f"{name} {self.length(seconds)}" for name, seconds in named)

    def _name(self, kind: ShareKind, agent: str) -> str:
        if kind == "rounds" and agent in self.items:
            return f"{self.items[agent].name} ({counted(self.items[agent].rounds, 'round')})"
        return self.agents[agent].name

    def changes(self, rows: list[_Row]) -> dict[ShareKind, str]:
        """What to change, for the largest share first."""
        changes = {row.share.kind: self._change(row) for row in rows}
        changes["slot"] = self._more_slots()
        return {kind: change for kind, change in changes.items() if change}

    def _change(self, row: _Row) -> str:
        share = row.share
        if row.percent < _LARGE_PERCENT or not share.causes:
            return ""
        cause = share.causes[0]
        agent = self.agents[cause.agent]
        if share.kind == "slowest" and cause.seconds >= _STANDS_OUT * cause.like_s:
            return f"{agent.stage} waited for {agent.name}: split its work among more agents."
        if share.kind == "rounds":
            work = self.items[agent.id].name if agent.id in self.items else "the work"
            return f"See what sent {work} round again, and ask for that in the first round."
        if share.kind == "waiting" and self._split.waited_for == "permission":
            return "Allow the tools that the agents need before the launch."
        if share.kind == "waiting" and cause.seconds >= _LONG_STOP_S:
            return "To hear of a stop while you are away, give the watch --on-alert."
        return ""

    def _more_slots(self) -> str:
        if not (queue := self._queue) or not queue.with_more:
            return ""
        if not self.slots_in_brief():
            return "More slots would have saved next to nothing."
        first, *further = queue.with_more
        lengths = [f"With {first.slots} slots it would have taken about {self.length(first.elapsed_s)}"]
        lengths += [f"with {own.slots}, about {self.length(own.elapsed_s)}" for own in further]
        proviso = "" if queue.by_plan else ", unless the script itself holds agents back"
        limits = " More slots also reach a limit sooner." if self._run.limits else ""
        return (
            f"{'; '.join(lengths)}{proviso}. Start Claude Code with {SLOTS_VARIABLE}={first.slots}.{limits}"
        )

    def slots_in_brief(self) -> str:
        options = self._queue.with_more if self._queue else ()
        if not options or options[-1].elapsed_s > (1 - _WORTH_SLOTS) * self._run.elapsed_s:
            return ""
        return f"{self.length(options[0].elapsed_s)} with {options[0].slots} slots"


def _apportioned(parts: Mapping[ShareKind, float], total: int) -> dict[ShareKind, int]:
    """Whole numbers near the parts, that add up to `total` where they can."""
    whole = {kind: int(part) for kind, part in parts.items()}
    kinds = [kind for kind, part in parts.items() if part > 0]
    for _ in range(total - sum(whole.values()) if kinds else 0):
        whole[max(kinds, key=lambda kind: parts[kind] - whole[kind])] += 1
    while sum(whole.values()) > max(total, 0):
        whole[max(whole, key=whole.__getitem__)] -= 1
    return whole


def _words_of(snapshot: Snapshot) -> _Words | None:
    hindsight = snapshot.hindsight
    return _Words(snapshot, hindsight.split, hindsight.queue) if hindsight and hindsight.split else None


def time_split_panel(snapshot: Snapshot, viewing: Viewing) -> Content:
    if not (own := _words_of(snapshot)) or not (rows := own.rows()):
        return NOTHING
    side_by_side = viewing.width >= _ONE_LINE
    shares = table(_columns(rows, viewing.width, side_by_side), rows, viewing.width)
    changes = own.changes(rows)
    lines: list[Line] = []
    keys: dict[int, str] = {}
    for index, row in enumerate(rows):
        keys[len(lines)] = row.share.causes[0].agent if row.share.causes else ""
        lines.append(shares.row(index))
        if not side_by_side:  # the list is then long, and its end out of sight
            behind = wrapped([(row.behind, "dim")], viewing.width - 2, 2) if row.behind else []
            lines += [[("  ", ""), *line] for line in behind]
            lines += _change_lines(changes.pop(row.share.kind, ""), viewing.width)
    for change in changes.values():
        lines += _change_lines(change, viewing.width)
    length = own.length(snapshot.run.elapsed_s)
    note = "; ".join(filter(None, [length, own.slots_in_brief()]))
    opens = [keys.get(number, "") for number in range(len(lines))]
    return Content(len(lines), lines.__getitem__, keys=opens, notes=[[(note, "dim")]])


def _change_lines(change: str, width: int) -> list[Line]:
    """The variable's name is too long for the narrowest screens, and is of no use if it is cut."""
    lines = wrapped([("→ ", "accent bold"), (change, "")], width, _CHANGE_LINES) if change else []
    fitting: list[Line] = []
    for line in lines:
        text = plain(line)
        fitting += [line] if cells(text) <= width else [[(part, "")] for part in folded(text, width)]
    return fitting


def _columns(rows: list[_Row], width: int, with_names: bool) -> list[Column[_Row]]:
    def share_bar(row: _Row, room: int) -> Line:
        return bar(row.seconds / rows[0].seconds, room, _COLOURS.get(row.share.kind, "warn"))

    columns: list[Column[_Row]] = [
        words("", lambda row: (_NAMES[row.share.kind], ""), max(len(_NAMES[row.share.kind]) for row in rows)),
        figures("", lambda row: (row.length, "bold"), max(len(row.length) for row in rows)),
        figures("", lambda row: (f"{row.percent}%", "dim"), 4),
    ]
    if not with_names:
        return [*columns, Column("", share_bar, 4, most=width, rank=1)]
    widest = max(len(row.behind) for row in rows)
    room = width - sum(column.width + 2 for column in columns)
    columns.append(Column("", share_bar, max(6, min(30, room - widest - 2)), rank=1))
    return [*columns, words("", lambda row: (row.behind, ""), min(widest, room), most=width)]


def time_split_tables(snapshot: Snapshot, length: Callable[[float], str]) -> list[Table]:
    """As notes, so that a program that reads the report's Markdown table finds no rows but its own."""
    if not (own := _words_of(snapshot)) or not (rows := own.rows()):
        return []
    width = len(length(rows[0].seconds))
    notes = []
    for row in rows:
        about = ": ".join(filter(None, [_NAMES[row.share.kind], row.behind]))
        notes.append(f"{length(row.seconds):>{width}}  {row.percent:3}%  {about}")
    return [Table(TITLE, notes=[*notes, *own.changes(rows).values()])]


def time_split_object(snapshot: Snapshot) -> dict[str, Any] | None:
    hindsight = snapshot.hindsight
    if not hindsight or not hindsight.split:
        return None
    own, queue = _Words(snapshot, hindsight.split, hindsight.queue), hindsight.queue

    def named(agent: str) -> dict[str, Any]:
        item = own.items.get(agent)
        return {"agent": own.agents[agent].name, "agent_id": agent, "item": item and item.name}

    return {
        **{f"{share.kind}_s": share.seconds for share in hindsight.split.shares},
        "behind": {
            share.kind: [
                named(cause.agent) | {"time_s": cause.seconds} for cause in share.causes[:_CAUSES_IN_JSON]
            ]
            for share in hindsight.split.shares
        },
        "critical_path": list(hindsight.path),
        "slots": queue and queue.slots,
        "queued": queue.agents if queue else 0,
        "more_slots": [option._asdict() for option in queue.with_more] if queue else [],
        "changes": list(own.changes(own.rows()).values()),
    }
