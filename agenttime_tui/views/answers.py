"""The top of a run's screen: is it healthy, if not why, and when will it end."""

from agenttime_tui.alerts.alert import ACT, LOOK, Alert
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.text import span
from agenttime_tui.timing.model import RESUMED_BY_HAND, Run
from agenttime_tui.views import wording
from agenttime_tui.views.content import Viewing
from agenttime_tui.views.formats import compact
from agenttime_tui.views.lines import Line, cells, figure, flowed, wrapped
from agenttime_tui.views.money import unpriced_note
from agenttime_tui.views.title_bar import NARROW, title_bar

_WIDE = 128  # columns, from which the model and the cache reads are named


def answers(snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    lines = [title_bar(snapshot, viewing), *_why(snapshot, viewing), *_finish(snapshot, viewing)]
    if viewing.screen != "tiny":  # there they are in the stages' lower border
        lines.append(run_clocks(snapshot.run, viewing.width))
    if (no_plan := wording.plan_note(snapshot)) and viewing.screen not in ("tiny", "short"):
        lines.append([(no_plan, "dim")])
    warnings = [wording.skipped_note(snapshot), unpriced_note(snapshot.cost)]
    if not viewing.picture:  # these may name a path
        warnings += snapshot.warnings[:2]
    return lines + [[(warning, "warn")] for warning in warnings if warning]


def _why(snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    pressing = [alert for alert in snapshot.alerts if alert.severity >= LOOK or viewing.alert]
    lines = []
    progress = snapshot.outlook.progress
    has_plan = snapshot.run.live and progress is not None and progress.run.queued is not None
    if not (pressing and snapshot.run.live) and not (has_plan and snapshot.run.state == "running"):
        line: Line = [(wording.headline(snapshot), "")]
        alert_says_so = bool(pressing) and "resume" in pressing[0].advice.lower()
        if snapshot.run.state in RESUMED_BY_HAND and not (viewing.picture or alert_says_so):
            line.append((" Press r for how to resume.", "dim"))
        lines += wrapped(line, viewing.width, 2)
    first = (viewing.alert - 1) % len(pressing) if pressing and viewing.alert else 0
    most = 1 if viewing.screen in ("tiny", "short") else 3
    shown = (pressing[first:] + pressing[:first])[:most]
    for alert in shown:
        line = _alert_line(alert, snapshot.run.now, viewing)
        if alert is shown[-1] and len(pressing) > len(shown):
            line.append((f" (+{len(pressing) - len(shown)} more)", "dim"))
        lines += wrapped(line, viewing.width, _alert_rows(viewing, leads=alert is shown[0]))
    if has_plan and viewing.screen != "tiny":
        lines += wrapped([(f"{', '.join(wording.progress_parts(snapshot))}.", "")], viewing.width, 2)
    elif has_plan and not lines:
        lines = flowed([[(part, "")] for part in wording.progress_parts(snapshot)], ", ", viewing.width, 1)
    return lines


def _alert_rows(viewing: Viewing, leads: bool) -> int:
    """The advice comes last, and the leading alert's must not be cut off."""
    rows = 2 if viewing.width >= NARROW else 3
    return 2 * rows + 1 if leads and viewing.screen != "tiny" else rows


def _alert_line(alert: Alert, now: float, viewing: Viewing) -> Line:
    colour = {ACT: "bad", LOOK: "warn"}.get(alert.severity, "")
    line: Line = [(wording.with_reset_time(alert, now, viewing.utc), colour)]
    if viewing.screen != "tiny":
        line.append((f" {alert.advice}", "dim"))
        if not viewing.picture and "resume" in alert.advice.lower():
            line.append((" Press r for how.", "dim"))
    return line


def _finish(snapshot: Snapshot, viewing: Viewing) -> list[Line]:
    finish = wording.finish_time(snapshot, viewing.utc, with_zone=viewing.picture)
    if not finish:
        return []
    if viewing.screen == "tiny" and cells(finish) > viewing.width:
        finish = wording.finish_time(snapshot, viewing.utc, with_p90=False)
    line: Line = [(finish, "bold" if snapshot.outlook.finish else "dim")]
    if viewing.width < NARROW:
        return wrapped(line, viewing.width, 2)
    basis: list[Line] = [[(part, "dim")] for part in wording.finish_basis(snapshot)]
    return flowed([line, *basis], " · ", viewing.width, 1 if viewing.screen in ("tiny", "short") else 3)


def run_clocks(run: Run, width: int) -> Line:
    clocks = run.clocks
    figures = [figure("elapsed", span(run.elapsed_s), "text")]
    if clocks.recorded:
        figures += [figure("working", "?", "text"), figure("agent", span(clocks.agent_s), "text")]
        figures.append(figure("times from", "the record", "text"))
    else:
        for name, seconds in wording.elapsed_parts(run):
            figures.append(figure(name, span(seconds), "warn" if name == "lost to limits" else "text"))
        figures.append(figure("agent", span(clocks.agent_s), "text"))
        figures.append(figure("tokens", compact(clocks.tokens.total), "text"))
        if width >= _WIDE:
            figures.append(figure("cache reads", compact(clocks.tokens.cache_read)))
            figures.append(figure(run.model, run.effort))
    return flowed(figures, "   ", width, 1)[0]


def no_runs(looked_in: str, busy: bool, viewing: Viewing) -> list[Line]:
    lines: list[Line] = [[("agenttime", "bold")]]
    if busy:
        return [*lines, [], [("Reading the logs…", "")]]
    where: Line = [] if viewing.picture else [(" Looked in ", ""), (looked_in, "accent")]
    paragraphs: list[Line] = [
        [("No workflow runs yet.", ""), *where],
        [("A run appears here as soon as it starts. For logs elsewhere, give --logs DIR.", "dim")],
        [("To see the screen at work: ", ""), ("agenttime demo", "accent bold")],
    ]
    for paragraph in paragraphs:
        lines += [[], *wrapped(paragraph, viewing.width, 4)]
    return lines
