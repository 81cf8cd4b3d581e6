"""What has happened in a run, as the lines of its log.

They are worked out from the run as it stands, so a watch opened at hour nine, a replay and a
picture all say the same.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agenttime_tui.alerts.alert import CAUSES, LOOK, NOTE, Severity, doing
from agenttime_tui.alerts.rules import RESUME_GRACE_S
from agenttime_tui.alerts.slow_work import passed_p90_at
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.text import counted, rough
from agenttime_tui.timing.alert_kinds import AlertKind
from agenttime_tui.timing.model import SERVICE_CAUSES, Agent, Clocks, Gap, Run, Stage
from agenttime_tui.timing.stalls import reply_patience, tool_patience

_ROUNDS_TOLD = 2
_SAME_LIMIT_S = 600.0
_ASKED_AGAIN_S = 300.0  # the client repeats a request whose reply has been silent this long
_NOTE_REACH_S = 900.0  # people write down a stop or a resume a little before or after it

Notes = Sequence[tuple[float, str]]


class LogEntry(NamedTuple):
    at: float
    kind: AlertKind | Literal["stage", "item", "gap", "retries", "user", "note", "end"]
    severity: Severity
    text: str
    stage: str = ""


def log_of_run(run: Run, outlook: Outlook, notes: Notes) -> list[LogEntry]:
    """By time."""
    entries = [*_stages(run, outlook), *_items(outlook), *_limits(run), *_losses(run), *_agents(run)]
    for gap in run.gaps:
        if gap.cause == "idle" and run.kind == "session" and not gap.tool:
            entries.append(LogEntry(gap.start, "gap", NOTE, f"Waited {rough(gap.end - gap.start)} for you"))
        elif gap.cause == "idle":
            inside = f", inside one {gap.tool} call" if gap.tool else ""
            text = f"No agent {'has ' if gap.open else ''}worked for {rough(gap.end - gap.start)}{inside}"
            entries.append(LogEntry(gap.start, "gap", LOOK, text))
    for start, end in run.permissions:
        entries.append(
            LogEntry(start, "needs_permission", LOOK, f"Waited {rough(end - start)} for a permission")
        )
    entries += [LogEntry(at, "note", NOTE, f"run.json: {text}") for at, text in notes if at <= run.now]
    if not run.live:
        entries.append(
            LogEntry(
                run.end, "end", NOTE, f"The {'run' if run.kind == 'workflow' else 'session'} {run.state}"
            )
        )
    return sorted(entries, key=lambda entry: entry.at)


def explanation(gap: Gap, notes: Notes) -> str:
    """What the user's run.json says happened around a gap."""
    return "; ".join(text for at, text in notes if gap.start - _NOTE_REACH_S <= at <= gap.end + _NOTE_REACH_S)


def _stages(run: Run, outlook: Outlook) -> Iterator[LogEntry]:
    for stage in run.stages if run.kind == "workflow" else ():
        yield from _finished_rounds(stage.name, _rounds_to_tell(run, stage, outlook))
        usual = outlook.stages.get(stage.name)
        if usual and usual.outlier and usual.p90_s:
            text = f"{stage.name} passed its p90 ({rough(usual.p90_s)})"
            yield LogEntry(passed_p90_at(stage, usual), "outlier", LOOK, text, stage.name)


def _finished_rounds(stage: str, rounds: Sequence[Clocks]) -> Iterator[LogEntry]:
    """A stage that keeps going round has one line, at its latest round."""
    finished = [
        (number, own)
        for number, own in enumerate(rounds, 1)
        if not own.in_flight and not own.abandoned and own.lost + own.skipped < own.agents
    ]
    in_all = ""
    if len(finished) > _ROUNDS_TOLD:
        in_all = f"; {rough(sum(own.working_s for _, own in finished))} in all"
        finished = finished[-1:]
    for number, own in finished:
        name = f"{stage}, round {number}," if number > 1 else stage
        yield LogEntry(own.end, "stage", NOTE, f"{name} finished in {rough(own.working_s)}{in_all}", stage)


def _rounds_to_tell(run: Run, stage: Stage, outlook: Outlook) -> Sequence[Clocks]:
    """Where items go round, the log tells of them, and of a stage only once it is through."""
    by_items = bool(outlook.items) and len(stage.rounds) > 1
    rounds = [stage.clocks] if by_items else stage.rounds
    if is_between_agents(run, stage, outlook):
        return rounds[:-1]
    return rounds


def is_between_agents(run: Run, stage: Stage, outlook: Outlook) -> bool:
    """Whether more of its agents are queued, or items may yet come back to it."""
    progress = outlook.progress.of(stage.name) if outlook.progress else None
    if not run.live or not progress:
        return False
    if progress.queued:
        return True
    open_items = any(item.state in ("queued", "running", "waiting") for item in outlook.items)
    return (
        open_items
        and (progress.total is None or progress.total > progress.done or not progress.exact)
        and progress.done > 1
    )


def _items(outlook: Outlook) -> Iterator[LogEntry]:
    for item in outlook.items:
        took = f"{counted(item.rounds, 'round')}, {rough(item.agent_s)}"
        if item.state == "given_up":
            yield LogEntry(item.end, "not_converging", LOOK, f"Gave up on {item.name} ({took})", item.stage)
        elif item.state == "done":
            how = "passed" if item.passed else "finished"
            yield LogEntry(item.end, "item", NOTE, f"{item.name} {how} ({took})", item.stage)


def _limits(run: Run) -> Iterator[LogEntry]:
    """Many agents on one limit are one line."""
    until = 0.0
    for limit in run.limits:
        if limit.at <= until:
            continue
        until = limit.resets_at or limit.at + _SAME_LIMIT_S
        text = "Usage limit" if limit.usage else "Rate limit (HTTP 429)"
        if not run.limit or run.limit.at > until:
            idle = zip(run.clocks.work, run.clocks.work[1:], strict=False)
            pauses = [start - end for (_, end), (start, _) in idle if limit.at <= end <= until]
            text += f"; work went on after {rough(max(pauses))}" if pauses and max(pauses) >= 1 else ""
        yield LogEntry(limit.at, "rate_limit", LOOK, text)
        overdue = until + RESUME_GRACE_S
        stirred = any(end >= until and start <= overdue for start, end in run.clocks.work)
        if limit.resets_at and overdue <= run.end and not stirred:
            yield LogEntry(overdue, "needs_resume", LOOK, "The limit had reset, and nothing had gone on")


def _past_patience(usual_s: float) -> float:
    """A stall that is over has raised the usual wait itself. One that the client broke off still counts."""
    return min(reply_patience(usual_s), max(_ASKED_AGAIN_S, 4 * usual_s))


def _losses(run: Run) -> Iterator[LogEntry]:
    """Agents that one limit, outage or stop took together are one line."""
    groups: list[list[Agent]] = []
    for agent in sorted(run.lost, key=lambda agent: (agent.cause, agent.end)):
        last = groups[-1][-1] if groups else None
        is_shared = agent.cause in SERVICE_CAUSES or agent.cause == "stop"
        if is_shared and last and last.cause == agent.cause and agent.end - last.end < _SAME_LIMIT_S:
            groups[-1].append(agent)
        else:
            groups.append([agent])
    for agents in groups:
        last, lost = agents[-1], rough(sum(agent.work_s for agent in agents))
        who, what = last.name, CAUSES[last.cause]
        if len(agents) > 1:
            who, what = counted(len(agents), "agent"), what.replace("was ", "were ")
        yield LogEntry(last.end, "agent_lost", LOOK, f"{who} {what}; {lost} of work lost", last.stage)


def _agents(run: Run) -> Iterator[LogEntry]:
    for agent in run.agents if run.clocks.skipped or run.clocks.replaced else ():
        if agent.activity in ("skipped", "restarted"):
            yield LogEntry(agent.end, "user", NOTE, f"{agent.name} was {doing(agent, run.now)}", agent.stage)
        elif agent.repeats:
            text = f"{agent.name} was run again, though it had finished"
            yield LogEntry(agent.start, "repeated_work", LOOK, text, agent.stage)
    waits = run.wait_titles
    for agent, (start, end, what, tool, times) in run.episodes:
        took = rough(end - start)
        if agent.stage in waits:
            continue
        if what == "loop":
            yield LogEntry(
                end, "retry_loop", LOOK, f"{agent.name} failed at {tool} {times} times", agent.stage
            )
        elif what == "retries":
            text = f"{agent.name} needed {counted(times, 'request')} and {took} for one reply"
            yield LogEntry(start, "retries", NOTE, text, agent.stage)
        elif what == "model" and end - start > (patience := _past_patience(run.usual_reply_s)):
            yield LogEntry(
                start + patience, "stall", LOOK, f"{agent.name} waited {took} for the model", agent.stage
            )
        elif what == "tool" and end - start > (patience := tool_patience(tool, 0.0)):
            yield LogEntry(
                start + patience, "stall", LOOK, f"{agent.name} was in {tool} for {took}", agent.stage
            )
