"""The answer of `estimate`. Its Markdown is also the saved `estimate.md`, which `audit` reads back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from agenttime_tui.estimates.answers import Briefing
from agenttime_tui.estimates.backtest import EstimateScore
from agenttime_tui.estimates.estimate import RANGE_SHARE, Estimate, Range, Releases, Stops
from agenttime_tui.estimates.scope import BUILD, CHECK, PARTS, RELEASE, Scope, ScopedRun
from agenttime_tui.estimates.scope_view import SCOPE_HEADINGS, scope_cells
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.views.formats import hours
from agenttime_tui.views.lines import cut
from agenttime_tui.views.report import SHORT_RUN_S
from agenttime_tui.views.tables import Result, Table

WORKING = "working time before release"
SIMULATED = "These logs are simulated."
_USABLE_RUNS = 5

Length = Callable[[float], str]


def length_for(working_s: float) -> Length:
    return partial(hours, exact=working_s < SHORT_RUN_S)


def between(low: float, high: float, length: Length) -> str:
    return length(low) if length(low) == length(high) else f"{length(low)} to {length(high)}"


def range_object(figure: Range | None) -> dict[str, float] | None:
    return figure and {f"{name}_s": round(value, 3) for name, value in figure._asdict().items()}


def score_object(score: EstimateScore | None) -> dict[str, float] | None:
    return score and {name: round(value, 4) for name, value in score._asdict().items()}


def estimate_result(briefing: Briefing) -> Result:
    answer, title = briefing.answer, f"Estimate for {briefing.title}"
    closing = [*briefing.notes, *[SIMULATED] * briefing.simulated]
    if not isinstance(answer, Estimate):
        return Result(_refusal(briefing, answer.why, closing), _document(briefing), [])
    length = length_for(answer.working.middle)
    figures = _figures(answer)
    rows = [
        [name.capitalize(), length(f.middle), between(f.low, f.high, length)] for name, f in figures.items()
    ]
    notes = [
        _levers(answer, length),
        _stops(answer.stops, length),
        _release(briefing.releases, RELEASE in answer.parts),
        _sureness(briefing, answer, length),
    ]
    stage_rows = [
        [stage.name, length(stage.estimate_s)]
        + (
            [length(stage.past.middle), between(stage.past.low, stage.past.high, length)]
            if stage.past
            else ["–"] * 2
        )
        for stage in answer.stages
    ]
    tables = [
        Table(title, ["part", "estimate", "range"], rows, [*filter(None, notes)]),
        _scope_table(briefing, answer.signals),
        _closest_table(briefing, answer, length),
        Table("", ["stage", "estimate", "median", "in the closest runs"], stage_rows, closing),
    ]
    records = [{"kind": "part", "name": name, **(range_object(f) or {})} for name, f in figures.items()]
    records += [{"kind": "stage", "name": s.name, "middle_s": round(s.estimate_s, 3)} for s in answer.stages]
    return Result([table for table in tables if table.rows], _document(briefing), records)


def _figures(answer: Estimate) -> dict[str, Range]:
    figures = {name: answer.parts[name] for name in (BUILD, CHECK) if name in answer.parts}
    figures[WORKING] = answer.working
    if RELEASE in answer.parts:
        figures |= {RELEASE: answer.parts[RELEASE], "total working time": answer.total}
    return figures | {"elapsed, with stops": answer.elapsed}


def _refusal(briefing: Briefing, why: str, closing: list[str]) -> list[Table]:
    rows = [
        [run.summary.id, cut(run.title, 20), length_for(run.working_s)(run.working_s), _shape(run.scope)]
        for run in briefing.past[-_USABLE_RUNS:]
    ]
    release = [_release(briefing.releases, True)] if briefing.releases else []
    advice = [] if rows else ["To see an estimate, try: agenttime estimate --demo"]
    return [
        Table(f"No estimate for {briefing.title}", notes=[why, *release, *advice, *closing]),
        *[Table("", ["past run", "work", "took", "scope"], rows)] * bool(rows),
    ]


def _levers(answer: Estimate, length: Length) -> str:
    said = []
    for lever in answer.levers:
        what = (
            "a second wave" if lever.what == "wave" and answer.scope.waves == 1 else f"another {lever.what}"
        )
        past = (
            lever.past
            and f"{between(lever.past.low, lever.past.high, length)} in {counted(lever.seen, 'case')}"
        )
        said.append(f"{what} adds about {length(lever.adds_s)} ({past or 'none seen at this size'})")
    return f"What moves it most: {'; '.join(said)}." if said else ""


def _stops(stops: Stops, length: Length) -> str:
    if not stops.length:
        return f"Stops: usage limits stopped 0 of {counted(stops.runs, 'similar run')}."
    return (
        f"Stops: usage limits stopped {stops.limited_runs} of {counted(stops.runs, 'similar run')}, for "
        f"{between(stops.length.low, stops.length.high, length)} a time. "
        f"In this much work, expect {stops.expected:.1f} on average."
    )


def _release(releases: Releases | None, known: bool) -> str:
    if not releases:
        return "" if known else "Release time is unknown and left out; work/releases.csv would add it."
    low, middle, high = releases.time
    seen = counted(releases.seen, "release")
    text = f"Release: median {rough(middle)} ({between(low, high, rough)}) over {seen}."
    slowest = listed([f"{name} ({rough(seconds)})" for name, seconds in releases.slowest])
    return f"{text} Slowest checkpoints: {slowest}." if slowest else text


def _sureness(briefing: Briefing, answer: Estimate, length: Length) -> str:
    text = f"How sure: the range is meant to hold {RANGE_SHARE * 10:.0f} runs in 10. "
    if score := briefing.score:
        text += (
            f"In the backtest it held {score.held} of {score.estimates}, and estimates were off by "
            f"{score.error:.0%} on average (the median of all past runs: {score.baseline_error:.0%}). "
        )
    if len(briefing.past) < _USABLE_RUNS or not score:
        text += f"With only {counted(len(briefing.past), 'past run')}, treat it as a first guess. "
    if answer.envelope == (answer.working.low, answer.working.high):
        return f"{text}The min-to-max envelope of so few runs is no wider than the range."
    return f"{text}The min-to-max envelope before release is {between(*answer.envelope, length)}."


def _scope_table(briefing: Briefing, used: Sequence[str]) -> Table:
    rows = []
    for name in Scope._fields:
        if signal := briefing.signals.get(name):
            source = (
                signal.source
                if signal.source == "given"
                else f"{signal.source} from {cut(signal.origin, 20)}"
            )
            idle = name in ("spec_lines", "files", "proofs") and name not in used
            rows.append([name.replace("_", " "), str(signal.value), source + "; past runs lack it" * idle])
    return Table("", ["scope", "value", "source"], rows)


def _closest_table(briefing: Briefing, answer: Estimate, length: Length) -> Table:
    shown = ["builders", "waves", "fix_rounds", *{"spec_lines"} & set(answer.signals)]
    rows = [
        [
            run.summary.id,
            cut(run.title, 15),
            length(run.working_s),
            length(sum(scaled)),
            *scope_cells(run.scope, shown),
        ]
        for run, _, scaled in answer.closest
    ]
    compared = [name.replace("_", " ") for name in _compared(briefing, answer)]
    why = f"by {listed(compared, most=6)}" if compared else "to the middle run"
    note = (
        f"These are the closest {len(rows)} of {counted(len(briefing.past), 'finished run')}, {why}. "
        "“scaled” is what each would have taken at this scope."
    )
    header = ["closest run", "work", "took", "scaled", *(SCOPE_HEADINGS[name] for name in shown)]
    return Table("", header, rows, [note])


def _compared(briefing: Briefing, answer: Estimate) -> list[str]:
    stated = [name for name in ("waves", "fix_rounds") if briefing.signals[name].source != "assumed"]
    return [*answer.signals, *stated]


def _shape(scope: Scope, names: Sequence[str] = ("builders", "waves", "fix_rounds")) -> str:
    values = ((getattr(scope, name), name.replace("_", " ").removesuffix("s")) for name in names)
    return ", ".join(counted(value, noun) for value, noun in values if value is not None)


def _run_object(run: ScopedRun) -> dict[str, Any]:
    return {
        "run": run.summary.id,
        "title": run.title,
        "working_s": round(run.working_s, 3),
        "scope": run.scope._asdict(),
    }


def _document(briefing: Briefing) -> dict[str, Any]:
    answer, releases = briefing.answer, briefing.releases
    document: dict[str, Any] = {
        "title": briefing.title,
        "simulated": briefing.simulated,
        "history_runs": len(briefing.past),
        "scope": {
            name: signal._asdict() if (signal := briefing.signals.get(name)) else None
            for name in Scope._fields
        },
        "releases": releases
        and {
            "count": releases.seen,
            **_extent_object(releases.time),
            "slowest": [{"name": name, "median_s": round(seconds, 3)} for name, seconds in releases.slowest],
        },
        "notes": list(briefing.notes),
    }
    if not isinstance(answer, Estimate):
        unknown = dict.fromkeys(("working", "total", "elapsed", "envelope"))
        return document | unknown | {"no_estimate": answer.why, "past": [*map(_run_object, briefing.past)]}
    stops = answer.stops
    return document | {
        "no_estimate": None,
        "working": range_object(answer.working),
        "total": range_object(answer.total),
        "elapsed": range_object(answer.elapsed),
        "range_share": RANGE_SHARE,
        "envelope": {"min_s": round(answer.envelope[0], 3), "max_s": round(answer.envelope[1], 3)},
        "parts": {name.replace(" ", "_"): range_object(answer.parts.get(name)) for name in PARTS},
        "stages": [
            {
                "name": stage.name,
                "part": stage.part.replace(" ", "_"),
                "estimate_s": round(stage.estimate_s, 3),
            }
            | _extent_object(stage.past)
            for stage in answer.stages
        ],
        "closest": [
            _run_object(run)
            | {"scaled_s": round(sum(scaled), 3), "likeness": round(likeness, 3)}
            | {"why": _shape(run.scope, _compared(briefing, answer) or ["builders"])}
            for run, likeness, scaled in answer.closest
        ],
        "stops": {
            "runs": stops.runs,
            "limited_runs": stops.limited_runs,
            "expected": round(stops.expected, 2),
        }
        | _extent_object(stops.length),
        "moves_it_most": [
            {"what": lever.what, "adds_s": round(lever.adds_s, 3), "seen": lever.seen}
            | _extent_object(lever.past)
            for lever in answer.levers
        ],
        "backtest": score_object(briefing.score),
    }


def _extent_object(extent: Range | None) -> dict[str, float | None]:
    return {
        name: extent and round(extent[index], 3) for index, name in enumerate(("min_s", "median_s", "max_s"))
    }
