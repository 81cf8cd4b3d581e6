"""The answer of `estimate` for programs: its JSON, and its rows of CSV."""

from typing import Any

from agenttime_tui.estimates.estimate import Estimate
from agenttime_tui.estimates.estimate_answer import EstimateAnswer
from agenttime_tui.estimates.figures import figures_of, range_object, score_object, shape
from agenttime_tui.estimates.ranges import RANGE_SHARE
from agenttime_tui.estimates.release_times import ReleaseTimes
from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.project.estimate_parts import BUILD, CHECK, RELEASE
from agenttime_tui.stats import Range

Json = dict[str, Any]


def estimate_object(answer: EstimateAnswer) -> Json:
    signals = {name: signal._asdict() for name, signal in answer.signals.items()}
    document = {
        "title": answer.title,
        "simulated": answer.simulated,
        "history_runs": len(answer.past),
        "scope": {name: signals.get(name) for name in Scope._fields},
        "releases": _releases_object(answer.releases) if answer.releases else None,
        "notes": [*answer.notes, *answer.asks],
    }
    if isinstance(answer.estimate, Estimate):
        return document | _figures_object(answer, answer.estimate)
    unknown = dict.fromkeys(("working", "total", "elapsed", "envelope"))
    return document | unknown | {"no_estimate": answer.estimate.why, "past": [*map(_run_object, answer.past)]}


def estimate_records(estimate: Estimate) -> list[Json]:
    parts = [
        {"kind": "part", "name": name, **range_object(one)} for name, one in figures_of(estimate).items()
    ]
    stages = [
        {"kind": "stage", "name": one.name, "middle_s": round(one.estimate_s, 3)} for one in estimate.stages
    ]
    return [*parts, *stages]


def compared_signals(answer: EstimateAnswer, estimate: Estimate) -> list[str]:
    stated = [name for name in ("waves", "fix_rounds") if answer.signals[name].source != "assumed"]
    return [*estimate.signals, *stated]


def _figures_object(answer: EstimateAnswer, estimate: Estimate) -> Json:
    parts = {name: range_object(part) for name, part in estimate.parts.items()}
    compared = compared_signals(answer, estimate) or ["builders"]
    stops, (least, most) = estimate.stops, estimate.envelope
    return {
        "no_estimate": None,
        "working": range_object(estimate.working),
        "total": range_object(estimate.total),
        "elapsed": range_object(estimate.elapsed),
        "range_share": RANGE_SHARE,
        "set_aside": list(estimate.set_aside),
        "envelope": {"min_s": round(least, 3), "max_s": round(most, 3)},
        "parts": {name.replace(" ", "_"): parts.get(name) for name in (BUILD, CHECK, RELEASE)},
        "stages": [
            {
                "name": name,
                "part": part.replace(" ", "_"),
                "estimate_s": round(seconds, 3),
                **_extent_object(past),
            }
            for name, part, seconds, past in estimate.stages
        ],
        "closest": [
            _run_object(run)
            | {
                "scaled_s": round(sum(scaled), 3),
                "likeness": round(likeness, 3),
                "why": shape(run.scope, compared),
            }
            for run, likeness, scaled in estimate.closest
        ],
        "stops": {
            "runs": stops.runs,
            "limited_runs": stops.limited_runs,
            "expected": round(stops.expected, 2),
            **_extent_object(stops.length),
        },
        "moves_it_most": [
            {"what": one.what, "adds_s": round(one.adds_s, 3), "seen": one.seen, **_extent_object(one.past)}
            for one in estimate.one_more
        ],
        "backtest": score_object(answer.score) if answer.score else None,
    }


def _run_object(run: ScopedRun) -> Json:
    return {
        "run": run.summary.id,
        "title": run.title,
        "working_s": round(run.working_s, 3),
        "scope": run.scope._asdict(),
    }


def _releases_object(releases: ReleaseTimes) -> Json:
    slowest = [{"name": name, "median_s": round(seconds, 3)} for name, seconds in releases.slowest]
    return {"count": releases.seen, **_extent_object(releases.time), "slowest": slowest}


def _extent_object(extent: Range | None) -> Json:
    names = ("min_s", "median_s", "max_s")
    if extent is None:
        return dict.fromkeys(names)
    return {name: round(seconds, 3) for name, seconds in zip(names, extent, strict=True)}
