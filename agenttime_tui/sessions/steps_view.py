"""An estimate by steps: the answer, then its arithmetic."""

from collections.abc import Sequence

from agenttime_tui.sessions.basis import Basis
from agenttime_tui.sessions.claims_view import bias_words
from agenttime_tui.sessions.context_view import history_words, length, limit_words
from agenttime_tui.sessions.figures import titled
from agenttime_tui.sessions.records import Json
from agenttime_tui.sessions.steps import RELIABLE_HORIZON_H, Given, Input, Line, StepEstimate
from agenttime_tui.sessions.task_figures import token_budget
from agenttime_tui.text import counted, listed, rough, span
from agenttime_tui.views.tables import Result, Table


def steps_result(given: Given, estimate: StepEstimate, basis: Basis) -> Result:
    waits = "" if estimate.human_s is None else f"{span(estimate.p50_s)} + {span(estimate.human_s)}"
    records = [
        *_records("p50", estimate.p50),
        _total("p50", "machine p50", "", estimate.p50_s),
        *_records("p90", estimate.p90),
        _total("p90", "machine p90", "", estimate.p90_s),
        *_records("human", estimate.human),
        _total("human", "elapsed to done", waits, estimate.elapsed_s),
    ]
    title = titled(f"A task of {counted(given.steps, 'step')}", basis.simulated)
    tables = [
        Table(title, notes=_lead(estimate)),
        Table(
            "",
            ("Line", "Arithmetic", "Result", "From"),
            [*map(_row, records)],
            _notes(given, estimate, basis),
        ),
    ]
    document = {
        "machine_p50_s": round(estimate.p50_s, 3),
        "machine_p90_s": round(estimate.p90_s, 3),
        "human_s": _rounded(estimate.human_s),
        "elapsed_s": _rounded(estimate.elapsed_s),
        "elapsed_is_lower_bound": bool(estimate.unknown_waits) and estimate.elapsed_s is not None,
        "lines": records,
        "unknown": estimate.unknown,
        "main_factor": estimate.main_factor,
        "token_budget": token_budget(basis.typical),
        "bias": basis.bias._asdict() if basis.bias else None,
        "feasibility": estimate.gate,
        "simulated": basis.simulated,
    }
    return Result(tables, document, records)


def _lead(estimate: StepEstimate) -> list[str]:
    p50, p90 = span(estimate.p50_s), span(estimate.p90_s)
    machine = f"About {p50} of machine time (p50), or {p90} if it goes badly (p90)."
    unknown = f"the number of {listed(estimate.unknown_waits)} is not known"
    if estimate.elapsed_s is None:
        elapsed = f"unknown, since {unknown}. Give --permissions, --turns and --reviews, even as 0"
    elif estimate.unknown_waits:
        elapsed = f"at least {span(estimate.elapsed_s)}, since {unknown}"
    else:
        elapsed = f"{span(estimate.elapsed_s)}, with the waits on people"
    return [machine, f"Elapsed to done: {elapsed}."]


def _notes(given: Given, estimate: StepEstimate, basis: Basis) -> list[str]:
    low, high = (length(lines[0].each_s.value) for lines in (estimate.p50, estimate.p90))
    notes = [f"Inputs: cost a step p50 {low}, p90 {high}. History: {history_words(basis)}."]
    if estimate.unknown:
        notes.append(f"Missing, and left out of the totals: {listed(estimate.unknown, 9)}.")
    notes.append(f"Main factor: {estimate.main_factor}.")
    notes.append(f"Token budget: {token_budget(basis.typical):,}. Rate limit: {limit_words(basis)}.")
    if basis.bias:
        corrected = span(estimate.p50_s * basis.bias.ratio)
        notes.append(f"Bias: {bias_words(basis.bias)}. It is not applied above; it would give {corrected}.")
    if given.human_hours is not None:
        notes.append(_feasibility(given.human_hours, given.horizon, estimate))
    return notes


def _feasibility(human_hours: float, horizon: float | None, estimate: StepEstimate) -> str:
    if horizon is None:
        return "Feasibility: unknown. Give the model's METR 50% time horizon with --horizon HOURS."
    text = (
        f"Feasibility: {estimate.gate}. A human expert needs {rough(human_hours * 3600)}, "
        f"against a 50% horizon of {rough(horizon * 3600)}"
    )
    if horizon > RELIABLE_HORIZON_H:
        return f"{text}, of which only {rough(RELIABLE_HORIZON_H * 3600)} can be relied on."
    return f"{text}."


def _records(clock: str, lines: Sequence[Line]) -> list[Json]:
    return [
        {
            "clock": clock,
            "line": line.name,
            "arithmetic": _arithmetic(line),
            "seconds": round(line.seconds, 3) if line.known else None,
            "from": _sources(line),
        }
        for line in lines
    ]


def _total(clock: str, name: str, arithmetic: str, seconds: float | None) -> Json:
    return {"clock": clock, "line": name, "arithmetic": arithmetic, "seconds": _rounded(seconds)}


def _row(record: Json) -> tuple[str, ...]:
    name, seconds = record["line"], record["seconds"]
    if "from" not in record:
        name = name.capitalize()
    elif record["clock"] != "human":
        name = f"{name}, {record['clock']}"
    return name, record["arithmetic"], "?" if seconds is None else span(seconds), record.get("from", "")


def _arithmetic(line: Line) -> str:
    def shown(part: Input, text: str) -> str:
        return text if part.known else "?"

    factors = [shown(line.times, f"{line.times.value:,g}")] if line.times else []
    if line.calls:
        factors.append(f"{shown(line.calls, f'{line.calls.value:g}')} calls")
    return " × ".join([*factors, shown(line.each_s, length(line.each_s.value))])


def _sources(line: Line) -> str:
    """A retry's cost a step is the one in the line above."""
    inputs = line.inputs[:-1] if line.calls else line.inputs
    sources = dict.fromkeys(part.words for part in inputs if part.source not in ("given", "unknown"))
    if sources:
        return "; ".join(sources)
    return "given" if line.known else ""


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)
