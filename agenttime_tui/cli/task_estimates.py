"""The parts of `estimate` and `audit` that are about plain sessions' tasks."""

import argparse
import os

from agenttime_tui.cli import values
from agenttime_tui.cli.session_options import add_basis, add_record, read_sessions, record_claim
from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import resolve
from agenttime_tui.sessions import claims
from agenttime_tui.sessions.basis import basis_of
from agenttime_tui.sessions.claims_view import claims_result
from agenttime_tui.sessions.steps import Given, by_steps
from agenttime_tui.sessions.steps_view import steps_result
from agenttime_tui.text import clean
from agenttime_tui.views.tables import Result

_COUNTS = {
    "steps": "tool calls that the task needs, retries apart",
    "steps_p90": "the same if it goes badly (default: half as many again)",
    "retries": "failed loops to allow for",
    "retries_p90": "the same if it goes badly",
    "loop_steps": "calls in one failed loop",
    "rate_limits": "429 replies to expect",
    "permissions": "permission prompts",
    "turns": "times that the agent waits for your next turn",
    "reviews": "waits for a review",
}
_SECONDS = {
    "step_cost": "the cost a step",
    "step_cost_p90": "the same at p90",
    "retry_after": "the wait after a 429",
}
_HOURS = {
    "human_hours": "what a human expert would need, for the feasibility gate",
    "horizon": "the model's METR 50%% time horizon",
}


def add_steps(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("one task, by its steps (what is left out comes from history)")
    for names, kind, unit in (
        (_COUNTS, values.count(), "N"),
        (_SECONDS, values.duration("s"), "SECONDS"),
        (_HOURS, _hours, "HOURS"),
    ):
        for name, summary in names.items():
            group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=unit, help=summary)
    fixed_help = "a call over a minute, such as tests=3m; may be repeated"
    group.add_argument(
        "--fixed", type=_fixed, action="append", default=[], metavar="NAME=TIME", help=fixed_help
    )
    add_basis(group)
    add_record(group)


def wants_steps(options: argparse.Namespace, scoped: bool) -> bool:
    names = (*Given._fields, "project", "type", "record")
    given = [name for name in names if getattr(options, name) not in (None, "", [])]
    if given and options.steps is None:
        raise Problem(
            f"--{given[0].replace('_', '-')} goes with --steps N, the tool calls that a task needs."
        )
    if given and (
        scoped
        or options.spec
        or options.save
        or options.replace
        or options.like
        or options.args
        or options.slots
    ):
        raise Problem("--steps estimates one task, not a workflow: leave out SPEC, its scope and --save.")
    return bool(given)


def estimate_steps(library: Library, options: argparse.Namespace) -> Result:
    given = Given(**{name: getattr(options, name) for name in Given._fields})
    for name in ("steps", "retries", "step_cost"):
        low, high, flag = getattr(given, name), getattr(given, f"{name}_p90"), name.replace("_", "-")
        if None not in (low, high) and high < low:
            raise Problem(f"--{flag}-p90 is less than --{flag}.")
    sessions = read_sessions(library)
    basis = basis_of(sessions, options.project, options.type)
    estimate = by_steps(given, basis)
    if options.record:
        said = claims.Said(round(estimate.p50_s, 3), round(estimate.p90_s, 3), steps=given.steps)
        record_claim(sessions, options.record, options.project, "estimate", said)
    return steps_result(given, estimate, basis)


def wants_tasks(library: Library, name: str) -> bool:
    """Whether the name is a task's or a session's; with none, whether only tasks can be audited."""
    if not name:
        return bool(library.notes.claims.all()) and not library.heads("workflow")
    if os.path.exists(name) or os.sep in name:
        return False
    if name in (claims.THIS, claims.LAST):
        return True
    head = library.head(resolve(library, name.partition(":")[0]).id)
    return bool(head and head.kind == "session")


def audit_tasks(library: Library, name: str) -> Result:
    """Of a task, a session or, with no name, all."""
    sessions = read_sessions(library)
    found = claims.claims_of(sessions)
    if name:
        session, task = claims.task_named(sessions, name)
        whole = session.id.startswith(name)
        found = [
            one for one in found if one.task.session == session.id and (whole or one.task.number == task)
        ]
    if not found:
        raise Problem(
            f"No estimate is recorded for {clean(name) or 'any task that has begun'}. "
            "To record one: agenttime score FILE --record, or agenttime estimate --steps N --record"
        )
    return claims_result(found)


def _hours(text: str) -> float:
    return values.duration("h")(text) / 3600


def _fixed(text: str) -> tuple[str, float]:
    name, _, length = text.rpartition("=")
    return clean(name, 40) or "long call", values.duration("m")(length)
