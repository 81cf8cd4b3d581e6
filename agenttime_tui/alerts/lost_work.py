"""Alerts on work that was thrown away, or is being done again."""

from collections.abc import Iterator

from agenttime_tui.alerts.alert import ACT, CAUSES, LOOK, NOTE, Alert, Severity
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.intervals import length
from agenttime_tui.timing.model import Agent, LossCause, Run

_REPEATED_ATTEMPT = 3
_ACCOUNT_ADVICE: dict[LossCause, str] = {
    "credit": "Buy credit, then resume the run.",
    "login": "Log in again with /login, then resume the run.",
}


def losses(run: Run) -> Iterator[Alert]:
    """One alert a stage. A loss that was made good stops being one when the new attempt ends."""
    retried = {agent.job for agent in run.flight}
    by_stage: dict[str, list[Agent]] = {}
    for agent in run.lost:
        if not agent.replaced or agent.job in retried:
            by_stage.setdefault(agent.stage, []).append(agent)
    for stage, agents in by_stage.items():
        for_good = [agent for agent in agents if not agent.replaced]
        last = max(for_good or agents, key=lambda agent: (agent.cause in _ACCOUNT_ADVICE, agent.end))
        thrown = rough(sum(agent.work_s for agent in agents))
        message = f"{last.name} {CAUSES[last.cause]}, with {thrown} of work thrown away."
        if len(agents) > 1:
            example = f"{last.name} {CAUSES[last.cause]}."
            message = f"{len(agents)} agents of {stage} were lost, with {thrown} of work in all. {example}"
        severity: Severity = NOTE
        if for_good and last.cause in _ACCOUNT_ADVICE:
            severity = ACT
        elif for_good or last.attempt + 1 >= _REPEATED_ATTEMPT:
            severity = LOOK
        told_already = (
            not run.live or last.cause == "stop" or (last.cause == "limit" and run.limit is not None)
        )
        rings = severity >= LOOK and not told_already
        # Every agent meets a fault of the account, and one bell is enough.
        subject = last.cause if severity == ACT else f"{stage} {len(agents)}"
        yield Alert(
            "agent_lost", severity, rings, last.end, message, _advice(run, last), stage, last, None, subject
        )


def _advice(run: Run, agent: Agent) -> str:
    if agent.replaced:
        return "It is being done again."
    if agent.cause in _ACCOUNT_ADVICE:
        return _ACCOUNT_ADVICE[agent.cause]
    if agent.followed:
        return "A later agent has its label; the logs do not say whether that did the same work."
    return "Later stages go on without it." if run.live else "A resume does it again."


def repeated_work(run: Run) -> Iterator[Alert]:
    """The client can run agents again that had already returned, such as those that followed a failure."""
    again = [agent for agent in run.flight if agent.repeats]
    if not again:
        return
    repeats = [agent for agent in run.agents if agent.repeats]
    jobs = {agent.job for agent in repeats}
    spent = rough(sum(length(agent.kept if not agent.replaced else agent.work) for agent in repeats))
    first = min(again, key=lambda agent: agent.start)
    passes = max(max(agent.attempt, 2) for agent in again)
    message = (
        f"Finished work is being done again: pass {passes} of {first.name}. "
        f"Repeats of {counted(len(jobs), 'job')} have taken {spent} of agent time."
    )
    advice = "If it keeps starting over, stop the run and look at why its results are not reused."
    yield Alert(
        "repeated_work", LOOK, True, first.start, message, advice, first.stage, first, None, f"pass {passes}"
    )
