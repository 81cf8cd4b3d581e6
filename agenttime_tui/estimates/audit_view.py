"""The answer of `audit`."""

from typing import Any

from agenttime_tui.estimates.audit import Accuracy, Audit, Cause, Line
from agenttime_tui.estimates.audit_answer import AuditAnswer
from agenttime_tui.estimates.figures import SIMULATED, TOTAL, WORKING, between, noun_of, range_object
from agenttime_tui.text import clean, counted, listed, rough
from agenttime_tui.timing.model import OVER
from agenttime_tui.views.formats import iso, without_home, written
from agenttime_tui.views.lines import cut
from agenttime_tui.views.tables import Result, Table

Json = dict[str, Any]

_LISTED_RUNS = 12
_LISTED_EVENTS = 8


def audit_result(answer: AuditAnswer) -> Result:
    audit, run = answer.audit, answer.audit.run
    total = Line(TOTAL if run.release else WORKING, audit.estimated.middle, audit.actual_s)
    by_stage_only = any(line.estimated_s for line in audit.stages) and not any(
        line.estimated_s for line in audit.parts
    )
    parts = () if by_stage_only else audit.parts
    sums = [line._replace(name=line.name.capitalize()) for line in (*parts, total)]
    header = ["stage", "estimated", "actual" if run.scorable else "so far", "difference"]
    rows = [_row(line, run.scorable) for line in (*audit.stages, *sums)]
    notes = [_elapsed(audit), _how_matched(answer), *audit.saved.remarks]
    notes += [
        f"run.json, {written(at, '%m-%d %H:%M')} UTC: {text}"
        for at, text in _events(answer)[-_LISTED_EVENTS:]
    ]
    lead = [*filter(None, [_verdict(audit), _explanation(audit)])]
    tables = [Table(f"Audit of {run.title} ({run.summary.id})", notes=lead), Table("", header, rows, notes)]
    closing = [*filter(None, [_bias(answer.accuracy), SIMULATED if answer.simulated else ""])]
    if closing:
        past = [_past_row(one) for one in answer.audited[-_LISTED_RUNS:]]
        tables.append(
            Table("", ["audited run", "work", "estimated", "actual", "ratio", "in range"], past, closing)
        )
    kinds = {"stage": audit.stages, "part": audit.parts, "total": (total,)}
    records = [
        {"run": run.summary.id, "kind": kind, **_line_object(line)} for kind in kinds for line in kinds[kind]
    ]
    return Result(tables, _document(answer), records)


def _row(line: Line, final: bool) -> list[str]:
    if line.estimated_s is None:
        return [line.name, "–", rough(line.actual_s), "–"]
    difference = _signed(line.actual_s - line.estimated_s, line.estimated_s) if final else "–"
    return [line.name, rough(line.estimated_s), rough(line.actual_s), difference]


def _signed(seconds: float, beside_s: float) -> str:
    """To the minute, unless it stands beside a time of a few minutes."""
    whole = round(seconds / 60) * 60 if beside_s >= 300 else round(seconds)
    if not whole:
        return "0"
    return f"{'+' if whole > 0 else '-'}{rough(abs(whole))}"


def _verdict(audit: Audit) -> str:
    estimated, summary = audit.estimated, audit.run.summary
    bounds = between(estimated.low, estimated.high)
    if not audit.run.scorable:
        why = "The run did not reach its end" if summary.state in OVER else "The run is not over"
        if summary.recorded:
            why = "Some of its transcripts were gone"
        with_range = f" ({bounds})" if audit.has_range else ""
        return (
            f"It has worked {rough(audit.actual_s)} of an estimated {rough(estimated.middle)}{with_range}. "
            f"{why}, so these times are not final and do not count towards the bias."
        )
    times = f"{audit.ratio:.2f} times the estimate of {rough(estimated.middle)}"
    took = f"It took {rough(audit.actual_s)} of work, {times}"
    if audit.held is None:
        return f"{took}, which gave no range."
    if audit.held:
        return f"{took}, and inside its range of {bounds}."
    return f"{took}, and {'above' if audit.ratio > 1 else 'below'} its range of {bounds}."


def _cause_text(audit: Audit, cause: Cause) -> str:
    if cause.what != "stage":
        had, expected = getattr(audit.run.scope, cause.what), getattr(audit.scope, cause.what)
        return f"{counted(had, noun_of(cause.what))}, not {expected}"
    line = next(line for line in (*audit.stages, *audit.parts) if line.name == cause.stage)
    if line.estimated_s is None:
        return f"{cause.stage} was not in the estimate"
    if not line.actual_s:
        return f"{cause.stage} was skipped"
    return f"{cause.stage} was {'slower' if cause.seconds > 0 else 'quicker'}"


def _explanation(audit: Audit) -> str:
    said = []
    for cause in audit.causes:
        size = f" ({_signed(cause.seconds, audit.actual_s)})" if cause.seconds else ""
        said.append(_cause_text(audit, cause) + size)
    had, expected = audit.run.scope.builders, audit.scope.builders
    if audit.run.scorable and had and expected and had != expected:
        said.append(f"it had {counted(had, 'builder')}, not {expected}")
    return f"Why: {'; '.join(said)}." if said else ""


def _how_matched(answer: AuditAnswer) -> str:
    match, summary = answer.match, answer.audit.run.summary
    if not (match and answer.audit.saved.path):
        return (
            "No saved estimate was found for this run. This is what would have been said at its launch; "
            "it does not count towards the bias."
        )
    work, estimate = match.work, without_home(clean(match.work.estimate, 500))
    if match.by == "run_file":
        return f"The estimate is {estimate}, matched by its run.json, which names this run."
    if match.by == "time" and work.stamp:
        saved = "saved" if work.stamp.written else "last changed"
        kind = f"run of {summary.name}" if work.stamp.workflow else "run like it"
        after = rough(summary.start - work.stamp.at)
        how = f"matched by time: this run began {after} after it was {saved}, and no other {kind} as soon"
    else:
        how = f"matched by name: the workflow is called {summary.name}"
    return f"The estimate is {estimate}, {how}. If that is wrong: agenttime audit {work.name} --run RUN"


def _outside_work(audit: Audit) -> dict[str, float]:
    summary = audit.run.summary
    redone_s = sum(round_.redone_s for round_ in summary.rounds)
    return {
        "usage limits": sum(seconds for seconds, cause in summary.stops if cause == "usage_limit"),
        "other gaps": sum(seconds for seconds, cause in summary.stops if cause != "usage_limit"),
        "work redone": redone_s,
        "wait stages": max(summary.working_s - audit.actual_s - redone_s, 0.0),
    }


def _elapsed(audit: Audit) -> str:
    elapsed_s = audit.run.summary.end - audit.run.summary.start
    least_s = min(30.0, elapsed_s / 100)
    outside = [
        f"{rough(seconds)} of {name}" for name, seconds in _outside_work(audit).items() if seconds > least_s
    ]
    with_them = f", with {listed(outside, most=4)}" if outside else ""
    return f"From its launch it took {rough(elapsed_s)}{with_them}."


def _events(answer: AuditAnswer) -> tuple[tuple[float, str], ...]:
    run_file = answer.match.work.run_file if answer.match else None
    return run_file.history if run_file else ()


def _past_row(audit: Audit) -> list[str]:
    held = {True: "yes", False: "no", None: "no range"}[audit.held]
    figures = [rough(audit.estimated.middle), rough(audit.actual_s), f"{audit.ratio:.2f}"]
    return [audit.run.summary.id, cut(audit.run.title, 24), *figures, held]


def _bias(accuracy: Accuracy) -> str:
    if accuracy.bias is None:
        return ""
    held = f" The range held in {accuracy.held} of {accuracy.ranged}." if accuracy.ranged else ""
    runs = counted(accuracy.runs, "audited run")
    return f"Bias: over {runs}, the work took a median of {accuracy.bias:.2f} times its estimate.{held}"


def _line_object(line: Line) -> Json:
    estimated_s = None if line.estimated_s is None else round(line.estimated_s, 3)
    return {"name": line.name, "estimated_s": estimated_s, "actual_s": round(line.actual_s, 3)}


def _summary_object(audit: Audit) -> Json:
    return {
        "run": audit.run.summary.id,
        "title": audit.run.title,
        "estimate_file": clean(audit.saved.path, 4096) or None,
        "estimated": range_object(audit.estimated),
        "actual_s": round(audit.actual_s, 3),
        "ratio": round(audit.ratio, 4),
        "held": audit.held,
    }


def _cause_object(audit: Audit, cause: Cause) -> Json:
    return {
        "what": cause.what,
        "stage": cause.stage or None,
        "added_s": round(cause.seconds, 3),
        "text": _cause_text(audit, cause),
    }


def _document(answer: AuditAnswer) -> Json:
    audit, summary, accuracy = answer.audit, answer.audit.run.summary, answer.accuracy
    return _summary_object(audit) | {
        "simulated": answer.simulated,
        "matched_by": answer.match.by if answer.match and audit.saved.path else None,
        "final": audit.run.scorable,
        "scope": {"estimated": audit.scope._asdict(), "actual": audit.run.scope._asdict()},
        "stages": [*map(_line_object, audit.stages)],
        "parts": [*map(_line_object, audit.parts)],
        "causes": [_cause_object(audit, cause) for cause in audit.causes],
        "notes": list(audit.saved.remarks),
        "elapsed_s": round(summary.end - summary.start, 3),
        **{
            f"{name.replace(' ', '_')}_s": round(seconds, 3) for name, seconds in _outside_work(audit).items()
        },
        "history": [{"at": iso(at), "event": text} for at, text in _events(answer)],
        "bias": None if accuracy.bias is None else round(accuracy.bias, 4),
        "range_held": accuracy.held,
        "range_given": accuracy.ranged,
        "audited": [*map(_summary_object, answer.audited)],
    }
