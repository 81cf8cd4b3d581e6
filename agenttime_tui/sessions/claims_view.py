"""What was said of tasks, against their logs."""

from collections.abc import Sequence

from agenttime_tui.sessions.claims import CLAIM_KINDS, Bias, Claim, ClaimKind, bias_of
from agenttime_tui.sessions.figures import short_ids
from agenttime_tui.sessions.records import Json
from agenttime_tui.text import counted, span
from agenttime_tui.views.formats import iso
from agenttime_tui.views.tables import Result, Table

_HEADER = ("Task", "What", "Said", "At p90", "Machine time", "Actual ÷ said", "Steps said", "Steps", "Score")


def claims_result(claims: Sequence[Claim]) -> Result:
    in_time: dict[ClaimKind, Bias | None] = {}
    in_steps: dict[ClaimKind, Bias | None] = {}
    lead = []
    for kind in CLAIM_KINDS:
        own = [claim for claim in claims if claim.kind == kind]
        in_time[kind] = bias_of([claim.ratio for claim in own])
        in_steps[kind] = bias_of([claim.steps_ratio for claim in own])
        for bias, what in ((in_time[kind], "time"), (in_steps[kind], "steps")):
            if bias:
                lead.append(f"Bias of {kind}s: {bias_words(bias, what)}.")
    if held := [
        one.task.machine_s <= one.said.p90_s for one in claims if one.said.p90_s and not one.task.open
    ]:
        lead.append(f"{sum(held)} of {len(held)} ended within their p90.")
    size = short_ids([claim.task.session for claim in claims])
    tables = [
        Table("Tasks: what was said, against the logs", notes=lead),
        Table("", _HEADER, [_row(claim, size) for claim in claims]),
    ]
    records = [*map(claim_object, claims)]
    document = {"tasks": records, "bias": _bias_objects(in_time), "steps_bias": _bias_objects(in_steps)}
    return Result(tables, document, records)


def account_table(claim: Claim) -> Table:
    task, said = claim.task, claim.said
    so_far = " so far" if task.open else ""
    notes = [
        _against("Machine time", span(task.machine_s) + so_far, span(said.p50_s) if said.p50_s else ""),
        _against("Steps", f"{task.steps}{so_far}", str(said.steps or "")),
    ]
    return Table(f"The account of task {task.id}, against its log", notes=notes)


def bias_words(bias: Bias, what: str = "time") -> str:
    tasks = counted(bias.tasks, "task")
    return f"over {tasks}, the work took a median of {bias.ratio:.2f} times the {what} said"


def claim_object(claim: Claim) -> Json:
    return {
        "task": claim.task.id,
        "start": iso(claim.task.start),
        "kind": claim.kind,
        "p50_s": claim.said.p50_s,
        "p90_s": claim.said.p90_s,
        "actual_s": round(claim.task.machine_s, 3),
        "ratio": claim.ratio,
        "steps": claim.task.steps,
        "score": claim.said.score,
        "said_steps": claim.said.steps,
        "steps_ratio": claim.steps_ratio,
    }


def _against(what: str, logged: str, said: str) -> str:
    return f"{what}: the log has {logged}, and the account says {said or 'nothing'}."


def _row(claim: Claim, id_size: int) -> tuple[str, ...]:
    task, said = claim.task, claim.said
    return (
        f"{task.session[:id_size]}:{task.number}",
        claim.kind,
        span(said.p50_s) if said.p50_s else "–",
        span(said.p90_s) if said.p90_s else "–",
        f"{span(task.machine_s)} so far" if task.open else span(task.machine_s),
        "–" if claim.ratio is None else f"{claim.ratio:.2f}",
        str(said.steps or "–"),
        str(task.steps),
        "–" if said.score is None else str(said.score),
    )


def _bias_objects(biases: dict[ClaimKind, Bias | None]) -> Json:
    return {kind: bias._asdict() if bias else None for kind, bias in biases.items()}
