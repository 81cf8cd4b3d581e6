"""The warning that a usage window will be full while a run still works."""

from collections.abc import Iterator

from agenttime_tui.alerts.alert import ACT, LOOK, Alert
from agenttime_tui.forecast.outlook import THIS_RUN, LimitAhead, Outlook
from agenttime_tui.text import listed, rough
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.readings import FIVE_HOURS, WEEK

_WHY_IT_FAILS = {
    "headless": "This run is headless: it will fail there, not wait.",
    "old_client": "This run's client is too old to wait: the run will fail there.",
}


def limits_ahead(run: Run, outlook: Outlook) -> Iterator[Alert]:
    """Its subject is the window, which all runs of the account share."""
    usage = outlook.usage
    if not usage or run.limit:  # that has an alert of its own
        return
    for ahead in usage.ahead:
        window = ahead.window
        sentences = [
            _what(ahead, run),
            _WHY_IT_FAILS.get(ahead.at_limit, ""),
            f"{listed(list(ahead.failing))} will fail there, not wait." if ahead.failing else "",
            f"It resets in {rough(window.resets_at - run.now)}.",
        ]
        yield Alert(
            kind="limit_ahead",
            severity=LOOK if ahead.at_limit == "waits" else ACT,
            rings=usage.settled,
            since=ahead.since,
            message=" ".join(filter(None, sentences)),
            advice=_advice(ahead, run),
            resets_at=window.resets_at,
            full_at=ahead.full_at,
            subject=f"{usage.client} {usage.account} {window.window_s}",
        )


def _what(ahead: LimitAhead, run: Run) -> str:
    window = ahead.window
    length = {FIVE_HOURS: "5-hour", WEEK: "weekly"}.get(window.window_s, rough(window.window_s))
    name = f"The {length} usage window"
    if window.estimated:
        name = f"By a rough estimate, the {length} usage window"
    if ahead.full_at is None:
        return f"{name} is {window.percent:.0f}% used, and how fast it fills is not known yet."
    left_s = ahead.full_at - run.now
    if window.percent >= 100:
        when = "is full"
    elif left_s < 5:
        when = "is about to be full"
    else:
        shown_s = round(left_s / 60) * 60 if left_s > 120 else round(left_s / 5) * 5
        when = f"{'will' if ahead.likely else 'may'} be full in about {rough(shown_s)}"
    if ahead.at_limit != "waits":
        return f"{name} {when}."
    return f"{name} {when}: a wait of {rough(window.resets_at - max(ahead.full_at, run.now))}."


def _advice(ahead: LimitAhead, run: Run) -> str:
    if ahead.pause == THIS_RUN:
        return "Pausing this run until then would spare the others."
    if ahead.pause:
        return f"Pausing {ahead.pause} until then would avoid it."
    avoiding = f"About {ahead.cut:.0%} less use until then would avoid it. " if ahead.cut else ""
    if run.kind != "workflow":
        return avoiding.strip()
    if ahead.at_limit == "waits":
        return f"{avoiding}The run goes on by itself after the reset."
    client = "an interactive session" if ahead.at_limit == "headless" else "a newer client"
    return f"{avoiding}Stop the run and resume it in {client}, which waits."
