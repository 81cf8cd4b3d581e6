"""This run beside a past one, stage by stage."""

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.run_summary import RunSummary, summary_of
from agenttime_tui.timing.stage_titles import stage_key
from agenttime_tui.views.formats import compact, written
from agenttime_tui.views.lines import Line, bar, cells, left, right, wrapped
from agenttime_tui.views.page import Page, Sheet, Viewing, title_bar


def compare_page(snapshot: Snapshot, other: RunSummary | None, viewing: Viewing) -> Page:
    sheet, width = Sheet(viewing), viewing.width
    sheet.add(title_bar(snapshot, viewing, "compare"))
    if not other:
        sheet.add([], [(" There is no other run to compare with.", "dim")])
        return sheet.page()
    this = summary_of(snapshot.run)
    about = f" of {written(other.start, '%b %d %H:%M', viewing.utc)} ({other.id}, {other.state})"
    sheet.add(*wrapped([("Working time beside ", "dim"), (other.name, "tool"), (about, "dim")], width, 2))
    titles = {stage_key(title): title for run in (other, this) for title, _ in run.stages}
    order = dict.fromkeys(stage_key(title) for run in (this, other) for title, _ in run.stages)
    own, theirs = ({stage_key(title): value for title, value in run.stages} for run in (this, other))
    going = {stage_key(visit.stage) for visit in this.rounds if visit.state == "open"}
    name = min(max(7, *map(cells, titles.values())) + 1, max(9, min(width // 4, width - 28)))
    bars = max(0, min(50, (width - name - 32) // 2))
    longest = max(0.001, *own.values(), *theirs.values())

    def row(title: str, ours: float | None, past: float | None, unfinished: bool, drawn: bool) -> Line:
        ours, past = None if this.recorded else ours, None if other.recorded else past
        change: tuple[str, str] = ("so far" if ours is not None and unfinished else "", "dim")
        if ours is not None and past is not None and (ours > past or not unfinished):
            colour = "warn" if ours > past * 1.25 else "good" if ours < past * 0.8 else "dim"
            change = (f"{'+' if ours >= past else '−'}{span(abs(ours - past))}", colour)
        line: Line = [(f" {left(title, name - 1)} ", "")]
        for value, colour in ((ours, "accent"), (past, "tool")):
            line.append((right("–" if value is None else span(value), 8), ""))
            line.append(
                (left(f" {bar((value or 0.0) / longest, bars - 1) * drawn}", bars if bars > 3 else 0), colour)
            )
        return [*line, (right(change[0], 9), change[1])]

    gap = " " * (bars if bars > 3 else 0)
    heads: Line = [
        (f" {left('Stage', name)}", "dim"),
        (right("This", 8) + gap, "accent"),
        (right("That", 8) + gap, "tool"),
    ]
    sheet.add(*[[]] * (viewing.height > 14), [*heads, (right("Change", 9), "dim")])
    fixed, live = len(sheet.lines), snapshot.run.live
    sheet.add(*(row(titles[key], own.get(key), theirs.get(key), key in going, True) for key in order), [])
    sheet.add(row("working", this.working_s, other.working_s, live, False))
    sheet.add(row("elapsed", this.end - this.start, other.end - other.start, live, False))
    sheet.add(row("agent", this.agent_s, other.agent_s, live, False))
    sheet.add(row("limits", this.limit_s, other.limit_s, live, False))
    for title, ours, past in (("agents", this.agents, other.agents), ("tokens", this.tokens, other.tokens)):
        sheet.add([(f" {left(title, name)}{right(compact(ours), 8)}{gap}{right(compact(past), 8)}", "")])
    return sheet.scrolled(fixed)
