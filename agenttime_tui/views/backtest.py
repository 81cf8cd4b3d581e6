"""The tables of `backtest`. Each section is a `Result` of its own, and `joined` makes them one."""

from collections import Counter
from collections.abc import Sequence

from agenttime_tui.alerts.false_alarms import ReplayedRun
from agenttime_tui.forecast.backtest import TICKS, Trial, score
from agenttime_tui.text import counted
from agenttime_tui.views.tables import Result, Table

_FEW_RUNS = 10


def joined(sections: dict[str, Result], simulated: bool) -> Result:
    """A section's name is its key in JSON, and the first column of its rows in CSV."""
    tables = [table for section in sections.values() for table in section.tables]
    if simulated:
        tables.append(Table(notes=["These logs are simulated."]))
    return Result(
        tables,
        {"simulated": simulated} | {name: section.document for name, section in sections.items()},
        [{"section": name} | record for name, section in sections.items() for record in section.records],
    )


def finish_section(trials: Sequence[Trial], baseline: Sequence[Trial], runs: int) -> Result:
    """`baseline` holds its forecasts for the same runs and ticks, and `runs` counts those that were tried."""
    moments = {f"{tick:.0%}" if tick else "launch": (tick,) for tick in TICKS}
    rows, records = [], []
    for name, ticks in (*moments.items(), ("all", TICKS)):
        ours, theirs = (score([trial for trial in own if trial.tick in ticks]) for own in (trials, baseline))
        held = f"{ours.held} of {ours.bounded}" if ours.bounded else "–"
        rows.append([name, str(ours.forecasts), _percent(ours.error), _percent(theirs.error), held])
        records.append(
            {
                "at": name,
                "forecasts": ours.forecasts,
                "error": _rounded(ours.error),
                "baseline_error": _rounded(theirs.error),
                "p90_held": ours.held,
                "p90_given": ours.bounded,
            }
        )
    scored = len({trial.run for trial in trials})
    each = [
        {
            "run": ours.run,
            "tick": ours.tick,
            "similar_runs": ours.similar,
            "actual_s": _rounded(ours.actual_s),
            "p50_s": _rounded(ours.p50_s),
            "p90_s": _rounded(ours.p90_s),
            "baseline_s": _rounded(theirs.p50_s),
        }
        for ours, theirs in zip(trials, baseline, strict=True)
    ]
    document = {"runs": runs, "runs_forecast": scored, "scores": records, "forecasts": each}
    if not trials:
        note = "Nothing to score yet: that takes a completed run."
        return Result([Table("Finish times", notes=[note])], document, records)
    notes = [
        "Each run is forecast only from runs that had ended when it began.",
        "Error is the mean distance of p50 from the run's working time, as a share of that time.",
        "The baseline is the sum of stage medians over all earlier runs, less the time spent.",
        "A p90 should hold 9 times in 10.",
    ]
    if scored < _FEW_RUNS:
        notes.append(f"With only {counted(scored, 'run')}, these figures are rough.")
    title = f"Finish times, for {scored} of {counted(runs, 'completed run')}"
    header = ["at", "forecasts", "error", "baseline's error", "p90 held"]
    return Result([Table(title, header, rows, notes)], document, records)


def alarm_section(replays: Sequence[ReplayedRun]) -> Result:
    healthy = {run.id: bells for run, _, bells in replays if bells is not None}
    kinds = Counter(kind for bells in healthy.values() for kind in bells)
    rate = kinds.total() / len(healthy) if healthy else None
    record = {"healthy_runs": len(healthy), "bells": kinds.total(), "per_run": _rounded(rate)}
    document = record | {"by_run": {run: bells for run, bells in healthy.items() if bells}}
    if rate is None:
        return Result([Table("False alarms", notes=["No healthy run to judge by yet."])], document, [record])
    rows = [
        [kind, str(count), [run for run, bells in healthy.items() if kind in bells][-1]]
        for kind, count in kinds.most_common()
    ]
    title = f"False alarms: {rate:.2f} a run, {kinds.total()} in {counted(len(healthy), 'healthy run')}"
    notes = [
        "A run counts as healthy if it completed with no lost agent, limit, gap or permission prompt.",
        "Every alert that would have rung in one is counted, even if you would have wanted it.",
    ]
    return Result([Table(title, ["alert", "rang", "last in"], rows, notes)], document, [record])


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
