"""The answer of `estimate SCRIPT.js`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from agenttime_tui.estimates.figures import SIMULATED, TOTAL, between, range_object
from agenttime_tui.estimates.ranges import RANGE_SHARE
from agenttime_tui.estimates.script_answer import Limits, ScriptAnswer, SlotsFrom
from agenttime_tui.estimates.script_estimate import TYPICAL_USD_AN_HOUR, StageEstimate
from agenttime_tui.forecast.outlook import StageProgress
from agenttime_tui.text import clean, counted, rough
from agenttime_tui.timing.readings import WEEK, window_key
from agenttime_tui.views.formats import clock, hours, iso
from agenttime_tui.views.money import NO_BILL, about, dollars, rounded
from agenttime_tui.views.tables import Result, Table, as_markdown
from agenttime_tui.views.wording import TROUBLES

Json = dict[str, Any]

_TO_THE_SECOND_S = 600.0
_SLOTS_FROM: dict[SlotsFrom, str] = {
    "option": "",
    "setting": ", as your client is set; --slots changes that",
    "history": ", as in your latest runs; --slots changes that",
    "machine": ", the client's default on this machine; --slots changes that",
}


def script_result(answer: ScriptAnswer) -> Result:
    tables = [Table(f"Estimate for {answer.name}", notes=_lead(answer)), _stage_table(answer, rough)]
    return Result(tables, _document(answer), [_stage_object(stage) for stage in answer.estimate.stages])


def script_file_text(answer: ScriptAnswer) -> str:
    """The total stands once, so that an edit to it leaves no other copy behind."""
    working = answer.estimate.working
    length = partial(hours, exact=working.middle < _TO_THE_SECOND_S)
    row = [TOTAL.capitalize(), length(working.middle), between(working.low, working.high, length)]
    note = "Times are H:MM. You may edit the total, and the audit will use it."
    total = Table(f"Estimate for {answer.name}", ["part", "estimate", "range"], [row], [note])
    return "\n".join(map(as_markdown, [total, _stage_table(answer, length)]))


def _lead(answer: ScriptAnswer) -> list[str]:
    estimate, finish = answer.estimate, answer.finish
    working = estimate.working
    ends, by = (clock(moment, answer.now) for moment in (finish.p50_at, finish.p90_at))
    agents = _agents(estimate.progress.run, "about ", "at least {}")
    waits = (
        f" That includes {rough(finish.limit_wait_s)} of waiting for usage limits."
        if finish.limit_wait_s
        else ""
    )
    return [
        f"About {rough(working.middle)} of work, most likely {between(working.low, working.high)}.",
        f"Launched now, it would end about {ends}, and by {by} at p90.{waits}",
        f"Agents: {agents}. Cost: about {about(estimate.cost_usd).removeprefix('~')}.",
        *_usage(answer.limits, answer.now),
    ]


def _usage(limits: Limits | None, now: float) -> list[str]:
    if not limits:
        return ["Its share of your usage limits is not known. `agenttime setup` connects the readings."]
    lines = []
    for window in limits.windows:
        name = "week" if window.window_s == WEEK else f"{window.window_s // 3600}-hour window"
        used = f"{int(window.percent)}% is used, and it resets {clock(window.resets_at, now)}"
        share, full_at = limits.at_p50.percents[window.window_s], limits.at_p50.full_at.get(window.window_s)
        takes = "an unknown share" if share is None else f"about {max(share, 1):.0f}%"
        line = f"It takes {takes} of the {name}; {used}."
        if full_at and window.percent < 100:
            beside = f", with {counted(limits.live_runs, 'live run')}" if limits.live_runs else ""
            line += f" It would be full about {clock(full_at, now)}{beside}."
        lines.append(line)
    if limits.at_p50.wait_s:
        lines.append("A headless run does not wait for a reset: it would fail at the limit.")
    return lines


def _quota(limits: Limits) -> list[Json]:
    shares = limits.at_p50.percents
    return [
        {
            "window": window_key(window.window_s),
            "used_percent": round(window.percent, 1),
            "takes_percent": None if (share := shares[window.window_s]) is None else round(share, 1),
            "resets_at": iso(window.resets_at),
            "full_at": iso(limits.at_p50.full_at.get(window.window_s)),
            "from": window.reading.source,
        }
        for window in limits.windows
    ]


def _agents(progress: StageProgress, guessed: str = "~", at_least: str = "{}+") -> str:
    if progress.total is None:
        return at_least.format(progress.at_least) if progress.at_least else "?"
    return str(progress.total) if progress.exact else f"{guessed}{progress.total}"


def _stage_table(answer: ScriptAnswer, length: Callable[[float], str]) -> Table:
    rows = [
        [stage.agents.name, length(stage.working_s), _agents(stage.agents), about(stage.cost_usd)]
        if stage.agent_s
        else [stage.agents.name, "–", _agents(stage.agents), "–"]
        for stage in answer.estimate.stages
    ]
    return Table("", ["stage", "estimate", "agents", "cost"], rows, _notes(answer))


def _notes(answer: ScriptAnswer) -> list[str]:
    estimate, progress = answer.estimate, answer.estimate.progress
    notes = [f"This comes {estimate.finish.basis}. The range is meant to hold 8 runs in 10."]
    if progress.trouble:
        notes.append(f"The agents could not be counted: {TROUBLES[progress.trouble]}.")
    elif not answer.was_run:
        notes.append("The agents were not counted, as read_ahead is off in config.toml.")
    elif not progress.run.exact:
        notes.append("A count with ~ or + depends on results to come.")
    notes.append(f"Agents at once: {answer.slots}{_SLOTS_FROM[answer.slots_from]}.")
    if estimate.cost_is_typical:
        rate = dollars(TYPICAL_USD_AN_HOUR)
        notes.append(f"With no run of yours to go by, the cost is a guess at {rate} for each agent-hour.")
    notes.append(NO_BILL)
    return [*notes, SIMULATED] if answer.simulated else notes


def _counts(progress: StageProgress) -> Json:
    return {"agents": progress.total, "exact": progress.exact, "at_least": progress.at_least}


def _stage_object(stage: StageEstimate) -> Json:
    return {
        "name": stage.agents.name,
        **_counts(stage.agents),
        "working_s": round(stage.working_s, 3),
        "agent_s": round(stage.agent_s, 3),
        "cost_usd": rounded(stage.cost_usd),
    }


def _document(answer: ScriptAnswer) -> Json:
    estimate, finish = answer.estimate, answer.finish
    return {
        "title": answer.name,
        "script": clean(answer.path, 4096),
        "simulated": answer.simulated,
        "slots": answer.slots,
        "slots_from": answer.slots_from,
        **_counts(estimate.progress.run),
        "no_plan": estimate.progress.trouble or None,
        "stages": [_stage_object(stage) for stage in estimate.stages],
        "working": range_object(estimate.working),
        "range_share": RANGE_SHARE,
        "cost_usd": rounded(estimate.cost_usd),
        "cost_from": "typical" if estimate.cost_is_typical else "history",
        "quota": _quota(answer.limits) if answer.limits else [],
        "finish": {
            "p50": iso(finish.p50_at),
            "p90": iso(finish.p90_at),
            "p50_left_s": round(finish.p50_left_s, 3),
            "p90_left_s": round(finish.p90_left_s, 3),
            "limit_wait_s": None if finish.limit_wait_s is None else round(finish.limit_wait_s, 3),
            "basis": finish.basis,
        },
        "similar_runs": list(estimate.similar),
    }
