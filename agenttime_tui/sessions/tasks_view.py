"""An estimate by steps, an estimate's score, and recorded estimates against the logs."""

from collections.abc import Sequence

from agenttime_tui.sessions.basis import Basis, Bias, Claim, bias_of
from agenttime_tui.sessions.context_view import bias_words, length, limit_words
from agenttime_tui.sessions.rubric import PLAN_FROM, Row
from agenttime_tui.sessions.sessions_view import SIMULATED, Json, short_ids
from agenttime_tui.sessions.steps import GIVEN, RELIABLE_HORIZON_H, UNKNOWN, Input, Line, Plan, StepEstimate
from agenttime_tui.sessions.task_figures import token_budget
from agenttime_tui.text import clean, counted, listed, span
from agenttime_tui.views.formats import iso
from agenttime_tui.views.tables import Result, Table


def _arithmetic(line: Line) -> str:
    def shown(part: Input, text: str) -> str:
        return "?" if part.source == UNKNOWN else text

    calls = [f"{shown(line.calls, f'{line.calls.value:g}')} calls"] if line.calls else []
    times = [] if line.name.startswith("fixed") else [shown(line.times, f"{line.times.value:,g}")]
    return " × ".join([*times, *calls, shown(line.each_s, length(line.each_s.value))])


def _sources(line: Line) -> str:
    sources = [part.source for part in line.inputs if part.source not in (GIVEN, UNKNOWN)]
    return "; ".join(dict.fromkeys(sources)) or (GIVEN if line.known else "")


def _gate_words(plan: Plan, gate: str) -> str:
    if plan.horizon is None:
        return "Feasibility: unknown. Give the model's METR 50% time horizon with --horizon HOURS."
    unreliable = f" (figures over {RELIABLE_HORIZON_H:g} h are unreliable, so that is used)"
    return (
        f"Feasibility: {gate}. A human expert needs {plan.human_hours:g} h, against a 50% horizon of "
        f"{plan.horizon:g} h{unreliable * (plan.horizon > RELIABLE_HORIZON_H)}. It gives no minutes."
    )


def steps_result(plan: Plan, estimate: StepEstimate, basis: Basis) -> Result:
    rows: list[tuple[str, ...]] = []
    records: list[Json] = []
    parts = (
        ("p50", estimate.p50, "Machine p50", estimate.p50_s),
        ("p90", estimate.p90, "Machine p90", estimate.p90_s),
        ("human", estimate.human, "Elapsed to done", estimate.elapsed_s),
    )
    for clock, lines, total, seconds in parts:
        for line in lines:
            name = f"{line.name}, {clock}" if clock != "human" else line.name
            rows.append(
                (name, _arithmetic(line), length(line.seconds) if line.known else "?", _sources(line))
            )
            took = round(line.seconds, 3) if line.known else None
            records.append(
                {
                    "clock": clock,
                    "line": line.name,
                    "arithmetic": rows[-1][1],
                    "seconds": took,
                    "from": rows[-1][3],
                }
            )
        how = f"{length(estimate.p50_s)} + {length(estimate.human_s)}" if clock == "human" else ""
        rows.append((total, how, length(seconds), ""))
        records.append(
            {"clock": clock, "line": total.lower(), "arithmetic": how, "seconds": round(seconds, 3)}
        )
    unknown = list(dict.fromkeys(line.name for _, lines, *_ in parts for line in lines if not line.known))
    low, high = estimate.p50[0].each_s.value, estimate.p90[0].each_s.value
    notes = [
        f"Inputs: cost a step p50 {length(low)}, p90 {length(high)}. "
        f"History: {counted(basis.overall.tasks, 'task')} ({basis.rests_on}).",
        *([f"Missing, and left out of the totals: {listed(unknown, 9)}."] if unknown else []),
        f"Main factor: {estimate.main_factor}.",
        f"Token budget: {token_budget(basis.typical):,}. Rate limit: {limit_words(basis)}.",
    ]
    if basis.bias:
        corrected = length(estimate.p50_s * basis.bias.ratio)
        notes.append(f"Bias: {bias_words(basis.bias)}. It is not applied above; it would give {corrected}.")
    if estimate.gate:
        notes.append(_gate_words(plan, estimate.gate))
    document = {
        "machine_p50_s": round(estimate.p50_s, 3),
        "machine_p90_s": round(estimate.p90_s, 3),
        "human_s": round(estimate.human_s, 3),
        "elapsed_s": round(estimate.elapsed_s, 3),
        "lines": records,
        "unknown": unknown,
        "main_factor": estimate.main_factor,
        "token_budget": token_budget(basis.typical),
        "bias": basis.bias and basis.bias._asdict(),
        "feasibility": estimate.gate or None,
        "simulated": basis.simulated,
    }
    title = f"A task of {counted(plan.steps, 'step')}{SIMULATED * basis.simulated}"
    return Result([Table(title, ("Line", "Arithmetic", "Result", "From"), rows, notes)], document, records)


def score_result(rows: Sequence[Row], stated: tuple[float, float | None] | None) -> Result:
    def evidence(row: Row, most: int) -> list[str]:
        quoted = [(p.line, " ".join(clean(p.text, 600).split())) for p in row.evidence]
        return [f"line {n}: " * bool(n) + text[:most] + "…" * (len(text) > most) for n, text in quoted]

    score, cells = sum(row.points for row in rows), []
    for row in rows:
        first, *more = evidence(row, 60) or [""]
        cells += [(row.name, str(row.points), row.meaning, first), *(("", "", "", quote) for quote in more)]
    verdict = "Enough to plan from." if score >= PLAN_FROM else f"Under {PLAN_FROM}: do not plan from it."
    records = [{"row": row.name, "points": row.points, "meaning": row.meaning} for row in rows]
    document = {
        "score": score,
        "out_of": 2 * len(rows),
        "usable": score >= PLAN_FROM,
        "machine_p50_s": stated and stated[0],
        "machine_p90_s": stated and stated[1],
        "rows": [
            record | {"evidence": evidence(row, 200)} for record, row in zip(records, rows, strict=True)
        ],
    }
    table = Table(
        f"Score: {score} of {2 * len(rows)}", ("Row", "Points", "Found", "Evidence"), cells, [verdict]
    )
    flat = [
        record | {"evidence": "; ".join(evidence(row, 200))}
        for record, row in zip(records, rows, strict=True)
    ]
    return Result([table], document, flat)


def claims_result(claims: Sequence[Claim]) -> Result:
    size = short_ids([claim.task.session for claim in claims])
    rows = [
        (
            f"{claim.task.session[:size]}:{claim.task.number}",
            claim.kind,
            span(claim.p50_s),
            span(claim.p90_s) if claim.p90_s else "–",
            span(claim.task.machine_s) + " so far" * claim.task.open,
            "–" if claim.ratio is None else f"{claim.ratio:.2f}",
            str(claim.task.steps),
            "–" if claim.score is None else str(claim.score),
        )
        for claim in claims
    ]
    biases: dict[str, Bias | None] = {kind: bias_of(claims, kind) for kind in ("estimate", "account")}
    notes = [f"Bias of {kind}s: {bias_words(bias)}." for kind, bias in biases.items() if bias]
    if held := [c.task.machine_s <= c.p90_s for c in claims if c.p90_s and not c.task.open]:
        notes.append(f"{sum(held)} of {len(held)} ended within their p90.")
    records = [
        {
            "task": claim.task.id,
            "start": iso(claim.task.start),
            "kind": claim.kind,
            "p50_s": claim.p50_s,
            "p90_s": claim.p90_s,
            "actual_s": round(claim.task.machine_s, 3),
            "ratio": claim.ratio,
            "steps": claim.task.steps,
            "score": claim.score,
        }
        for claim in claims
    ]
    document = {"tasks": records, "bias": {kind: bias and bias._asdict() for kind, bias in biases.items()}}
    header = ("Task", "What", "Said", "At p90", "Machine time", "Actual ÷ said", "Steps", "Score")
    return Result([Table("Tasks: what was said, against the logs", header, rows, notes)], document, records)
