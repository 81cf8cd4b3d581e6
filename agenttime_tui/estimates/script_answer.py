"""Gathers what an estimate from a script needs: the script, its arguments, the slots and the history."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.estimates.script_estimate import ScriptEstimate, as_launched, estimate_run
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.gauges import Gauge
from agenttime_tui.forecast.outlook import Finish
from agenttime_tui.forecast.windows import NewRun, new_run
from agenttime_tui.library.library import Library
from agenttime_tui.logs.places import Account
from agenttime_tui.logs.plan import plan_before_launch
from agenttime_tui.logs.script import outline_in, reads_args
from agenttime_tui.logs.slot_setting import default_slots, slots_set
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.monitor.still_usage import meter_now
from agenttime_tui.project.files import fault, parse_json, read_lines
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.run_summary import RunSummary

SlotsFrom = Literal["option", "setting", "history", "machine"]

_LATEST_RUNS = 12


class Limits(NamedTuple):
    """What the run would meet in the usage windows, beside the runs that are live."""

    windows: Sequence[Gauge]
    live_runs: int
    at_p50: NewRun
    at_p90: NewRun


class ScriptAnswer(NamedTuple):
    name: str  # of the workflow
    path: str
    now: float
    slots: int
    slots_from: SlotsFrom
    estimate: ScriptEstimate
    limits: Limits | None  # None with no reading
    was_run: bool  # false if the user has turned the reading of scripts off
    simulated: bool

    @property
    def finish(self) -> Finish:
        """With the waits for a reset."""
        finish = self.estimate.finish
        if not self.limits:
            return finish
        p50_at = finish.p50_at + self.limits.at_p50.wait_s
        p90_at = max(finish.p90_at + self.limits.at_p90.wait_s, p50_at)
        return finish._replace(p50_at=p50_at, p90_at=p90_at, limit_wait_s=self.limits.at_p50.wait_s)


def answer_script(library: Library, path: str, args_path: str, slots: int, project: str) -> ScriptAnswer:
    script = "\n".join(read_lines(path))
    outline = outline_in(script)
    if not outline or not outline.name:
        raise fault(path, None, "not a workflow: it must begin with `export const meta = { name: … }`")
    args = _read_args(args_path) if args_path else None
    plan = plan_before_launch(path, args, project) if library.settings.read_ahead else None
    if plan:
        _check(plan, path, lacks_args=args is None and reads_args(script))
    maker = SnapshotMaker(library)
    past, now = maker.past, library.clock()
    slots_from: SlotsFrom = "option"
    if not slots:
        slots, slots_from = _slots(library, project, past)
    forecaster = Forecaster(past, library.rules.wait_stages, library.prices)
    estimate = estimate_run(forecaster, as_launched(outline, plan, project, slots, now, past), plan, slots)
    limits = _limits(library, maker, estimate, now)
    return ScriptAnswer(
        outline.name, path, now, slots, slots_from, estimate, limits, bool(plan), library.simulated
    )


def _limits(library: Library, maker: SnapshotMaker, estimate: ScriptEstimate, now: float) -> Limits | None:
    if not library.where.claude:
        return None
    meter = meter_now(library, maker.snapshot)
    windows, live = meter.standing(Account("claude", library.where.claude[0]))
    if not windows:
        return None
    _, p50_s, p90_s = estimate.working
    usd_per_s = estimate.cost_usd / max(p50_s, 1.0)
    at_p50, at_p90 = (new_run(windows, live, usd_per_s * own, own, now) for own in (p50_s, p90_s))
    return Limits(windows, len(live), at_p50, at_p90)


def _read_args(path: str) -> object:
    """JSON, or plain text for a script that takes a string."""
    text = "\n".join(read_lines(path)).strip()
    if path.lower().endswith(".json") or not text or text.startswith(("{", "[", '"', "```")):
        return parse_json(path, text)
    return text


def _check(plan: Plan, path: str, lacks_args: bool) -> None:
    """Refuse where an estimate from the stages' titles would be of a run that cannot happen."""
    if plan.trouble == "invalid":
        raise fault(path, None, "not a valid workflow: it has a syntax error, an import or a second export")
    has_no_agents = not plan.trouble and not plan.calls
    if lacks_args and (has_no_agents or plan.trouble == "threw"):
        raise fault(path, None, "it stops at once without its `args`; give them with --args FILE")
    if has_no_agents:
        raise fault(path, None, "it ends without asking for any agent")


def _slots(library: Library, project: str, past: Sequence[RunSummary]) -> tuple[int, SlotsFrom]:
    if slots := slots_set(project, library.where.claude):
        return slots, "setting"
    most = 0
    for run in past[:_LATEST_RUNS]:
        if run.slots and run.slots >= most:
            return run.slots, "history"
        most = max([most, *(round_.at_once for round_ in run.rounds)])
    return (most, "history") if most > default_slots() else (default_slots(), "machine")
