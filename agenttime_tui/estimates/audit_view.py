"""The answer of `audit`."""

from typing import Any

from agenttime_tui.estimates.answers import Review
from agenttime_tui.estimates.audit import Audit, Cause, Line, Record
from agenttime_tui.estimates.estimate_view import (
    SIMULATED,
    WORKING,
    Length,
    between,
    length_for,
    range_object,
)
from agenttime_tui.text import clean, counted, listed
from agenttime_tui.timing.model import OVER
from agenttime_tui.views.formats import iso, written
from agenttime_tui.views.lines import cut
from agenttime_tui.views.tables import Result, Table

_LISTED_RUNS = 12
_LISTED_EVENTS = 8


def audit_result(review: Review) -> Result:
    audit, run = review.audit, review.audit.run
    length = length_for(run.working_s)
    total = Line(WORKING, audit.promise.working.middle, run.working_s)
    lines = [*audit.stages, *(line._replace(name=line.name.capitalize()) for line in (*audit.parts, total))]
    rows = [
        [line.name, "–", length(line.actual_s), "–"]
        if line.estimated_s is None
        else [
            line.name,
            length(line.estimated_s),
            length(line.actual_s),
            _signed(line.actual_s - line.estimated_s, length) if audit.final else "–",
        ]
        for line in lines
    ]
    notes = [_verdict(audit, length), _explanation(audit, length), _elapsed(audit, length)]
    notes += [
        f"run.json, {written(at, '%m-%d %H:%M')} UTC: {text}" for at, text in review.events[-_LISTED_EVENTS:]
    ]
    if not audit.promise.path:
        notes.append(
            "No estimate.md was saved for this run. This is what the runs before it would have given; "
            "it does not count towards the bias."
        )
    header = ["stage", "estimated", "actual" if audit.final else "so far", "difference"]
    tables = [Table(f"Audit of {run.title} ({run.summary.id})", header, rows, [*filter(None, notes)])]
    closing = [*filter(None, [_bias(review.record)]), *[SIMULATED] * review.simulated]
    if closing:
        past = [_past_row(one) for one in review.audited[-_LISTED_RUNS:]]
        tables.append(
            Table("", ["audited run", "work", "estimated", "actual", "ratio", "in range"], past, closing)
        )
    kinds = (("stage", audit.stages), ("part", audit.parts), ("total", [total]))
    records = [
        {"run": run.summary.id, "kind": kind, **_line_object(line)} for kind, own in kinds for line in own
    ]
    return Result(tables, _document(review), records)


def _signed(seconds: float, length: Length) -> str:
    size = length(abs(seconds))
    return size if size == length(0) else f"{'+' if seconds > 0 else '-'}{size}"


def _verdict(audit: Audit, length: Length) -> str:
    low, _, high = audit.promise.working
    summary, bounds = audit.run.summary, between(low, high, length)
    if not audit.final:
        state = "is not over" if summary.state not in OVER else "did not reach its end"
        why = "Its transcripts were gone" if summary.recorded and summary.whole else f"The run {state}"
        against = f" The estimate's range is {bounds}." if audit.promise.has_range else ""
        return f"{why}, so these times are not final and do not count towards the bias.{against}"
    took = f"It took {audit.ratio:.2f} times the estimate"
    if audit.held is None:
        return f"{took}, which gave no range."
    side = "inside" if audit.held else "above" if audit.ratio > 1 else "below"
    return f"{took}, {side} the range of {bounds}."


def _cause_text(audit: Audit, cause: Cause) -> str:
    if cause.what == "stage":
        line = next(line for line in (*audit.stages, *audit.parts) if line.name == cause.stage)
        how = "slower" if cause.seconds > 0 else "quicker" if line.actual_s else "skipped"
        return f"{cause.stage} was {'not in the estimate' if line.estimated_s is None else how}"
    had, planned = (getattr(scope, cause.what) for scope in (audit.run.scope, audit.promise.scope))
    return f"{counted(had, cause.what.replace('_', ' ')[:-1])}, not {planned}"


def _explanation(audit: Audit, length: Length) -> str:
    said = [
        _cause_text(audit, cause) + f" ({_signed(cause.seconds, length)})" * bool(cause.seconds)
        for cause in audit.causes
    ]
    had, planned = audit.run.scope.builders, audit.promise.scope.builders
    if audit.final and had and planned and had != planned:
        said.append(f"it had {counted(had, 'builder')}, not {planned}")
    return f"Why: {'; '.join(said)}." if said else ""


def _outside_work(audit: Audit) -> dict[str, float]:
    run, summary = audit.run, audit.run.summary
    redone_s = sum(visit.redone_s for visit in summary.rounds)
    return {
        "usage limits": sum(seconds for seconds, cause in summary.stops if cause == "usage_limit"),
        "other gaps": sum(seconds for seconds, cause in summary.stops if cause != "usage_limit"),
        "work redone": redone_s,
        "wait stages": max(summary.working_s - run.working_s - run.seconds(run.release) - redone_s, 0.0),
    }


def _elapsed(audit: Audit, length: Length) -> str:
    summary = audit.run.summary
    outside = [f"{length(s)} of {name}" for name, s in _outside_work(audit).items() if length(s) != length(0)]
    return f"Elapsed: {length(summary.end - summary.start)}{f', with {listed(outside)}' if outside else ''}."


def _past_row(audit: Audit) -> list[str]:
    run, length = audit.run, length_for(audit.run.working_s)
    held = {True: "yes", False: "no", None: "no range"}[audit.held]
    figures = [length(audit.promise.working.middle), length(run.working_s), f"{audit.ratio:.2f}"]
    return [run.summary.id, cut(run.title, 24), *figures, held]


def _bias(record: Record) -> str:
    if record.bias is None:
        return ""
    held = f" The range held in {record.held} of {record.ranged}." if record.ranged else ""
    runs = counted(record.runs, "audited run")
    return f"Bias over {runs}: {record.bias:.2f} (the median of actual ÷ estimated).{held}"


def _line_object(line: Line) -> dict[str, Any]:
    estimated_s = None if line.estimated_s is None else round(line.estimated_s, 3)
    return {"name": line.name, "estimated_s": estimated_s, "actual_s": round(line.actual_s, 3)}


def _summary_object(audit: Audit) -> dict[str, Any]:
    return {
        "run": audit.run.summary.id,
        "title": audit.run.title,
        "estimate_file": clean(audit.promise.path, 4096) or None,
        "estimated": range_object(audit.promise.working),
        "actual_s": round(audit.run.working_s, 3),
        "ratio": round(audit.ratio, 4),
        "held": audit.held,
    }


def _document(review: Review) -> dict[str, Any]:
    audit, summary, record = review.audit, review.audit.run.summary, review.record
    return _summary_object(audit) | {
        "simulated": review.simulated,
        "final": audit.final,
        "scope": {"estimated": audit.promise.scope._asdict(), "actual": audit.run.scope._asdict()},
        "stages": [*map(_line_object, audit.stages)],
        "parts": [*map(_line_object, audit.parts)],
        "causes": [
            {
                "what": c.what,
                "stage": c.stage or None,
                "added_s": round(c.seconds, 3),
                "text": _cause_text(audit, c),
            }
            for c in audit.causes
        ],
        "elapsed_s": round(summary.end - summary.start, 3),
        **{f"{name.replace(' ', '_')}_s": round(s, 3) for name, s in _outside_work(audit).items()},
        "history": [{"at": iso(at), "event": text} for at, text in review.events],
        "bias": record.bias and round(record.bias, 4),
        "range_held": record.held,
        "range_given": record.ranged,
        "audited": [*map(_summary_object, review.audited)],
    }
