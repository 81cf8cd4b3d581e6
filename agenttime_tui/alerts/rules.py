"""The alerts in force, each with its cause and the next step."""

from collections.abc import Collection, Iterable, Iterator

from agenttime_tui.alerts.alert import ACT, LOOK, Alert, Severity, doing_sentence
from agenttime_tui.alerts.limit_ahead import limits_ahead
from agenttime_tui.alerts.lost_work import losses, repeated_work
from agenttime_tui.alerts.slow_work import not_converging, outliers, stragglers
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.timing.alert_kinds import AlertKind
from agenttime_tui.timing.model import BUSY, Agent, Run
from agenttime_tui.timing.stalls import HUNG_REPLY_S
from agenttime_tui.timing.tools import QUICK_TOOLS

RESUME_GRACE_S = 180.0  # a client that waited out a limit was seen to go on 79 s after the reset
_THROTTLED_S = 150.0  # one reply in a hundred takes 120 s, so three at once are no accident
_THROTTLED_AGENTS = 3


def alerts_of(run: Run, outlook: Outlook, silenced: Collection[str] = ()) -> tuple[Alert, ...]:
    """The worst first. `silenced` are kinds that the user does not want."""
    waits = run.wait_titles
    watched = [agent for agent in run.flight if agent.stage not in waits and agent.activity in BUSY]
    alerts = [
        *_client(run),
        *_limit(run),
        *limits_ahead(run, outlook),
        *_permissions(run),
        *_silences(run, watched),
        *_idleness(run),
        *_loops(watched),
        *losses(run),
        *repeated_work(run),
        *not_converging(run, outlook),
        *stragglers(run, outlook),
        *outliers(run, outlook),
    ]
    return _in_order(alerts, silenced)


def with_limits_ahead(
    alerts: Iterable[Alert], run: Run, outlook: Outlook, silenced: Collection[str]
) -> tuple[Alert, ...]:
    """For `alerts` that were found before the outlook had its usage, which takes every live run's."""
    return _in_order([*limits_ahead(run, outlook), *alerts], silenced)


def _in_order(alerts: Iterable[Alert], silenced: Collection[str]) -> tuple[Alert, ...]:
    wanted = (alert for alert in alerts if alert.kind not in silenced)
    return tuple(sorted(wanted, key=lambda alert: -alert.severity))


def _client(run: Run) -> Iterator[Alert]:
    if run.kind != "workflow":
        return
    cut = [agent.name for agent in run.lost if agent.cause == "stop" and not agent.replaced]
    effect = f", which cut off {listed(cut)}" if cut else ""
    if run.client == "gone":
        what = "was closed" if run.ended_by == "exit" else "is no longer running"
        advice = "Start it again and resume the run."
        yield Alert("client_gone", ACT, True, run.last_line, f"Claude Code {what}{effect}.", advice)
    elif run.ended_by == "background":
        message = f"The session was moved to the background{effect}."
        advice = "The run does not go on by itself: open that session and resume it."
        yield Alert("needs_resume", ACT, True, run.last_line, message, advice)


def _limit(run: Run) -> Iterator[Alert]:
    if not (limit := run.limit) or run.state in ("completed", "paused"):
        return
    held = [agent for agent in run.flight if agent.activity == "limited"]
    ended = [agent for agent in run.lost if agent.cause == "limit" and agent.end >= limit.at]
    stage = next((agent.stage for agent in (*held, *ended)), "")
    reset = limit.resets_at
    if reset and run.now >= reset + (RESUME_GRACE_S if run.live else 0.0):
        message = f"The usage limit reset {rough(run.now - reset)} ago and nothing has gone on."
        yield Alert("needs_resume", ACT, True, reset, message, "Resume the run.", stage, None, reset)
        return
    what = "Usage limit" if limit.usage else "Rate limit (HTTP 429)"
    fate = " and ".join(
        f"{counted(len(agents), 'agent')} {verb}"
        for agents, verb in ((held, "held"), (ended, "ended"))
        if agents
    )
    if not reset:
        when, advice = "The logs give no reset time.", "Resume the run if it does not go on."
    elif reset > run.now:
        when = f"It resets in {rough(reset - run.now)}."
        advice = "" if run.live and not ended else "Resume the run after that."
    else:
        when, advice = "It has just reset; work should go on shortly.", ""
    yield Alert("rate_limit", LOOK, True, limit.at, f"{what}: {fate}. {when}", advice, stage, None, reset)


def _permissions(run: Run) -> Iterator[Alert]:
    for agent in run.flight:
        if agent.activity == "permission":
            yield _about(agent, run, "needs_permission", ACT, True, "Answer the prompt in the client.")


def _silences(run: Run, watched: list[Agent]) -> Iterator[Alert]:
    enough = len(watched) >= _THROTTLED_AGENTS
    long_s = max(_THROTTLED_S, 4 * run.usual_reply_s)
    unanswered = [a for a in watched if not a.tool and (a.stalled or (enough and run.now - a.since > long_s))]
    if len(unanswered) == len(watched) > 1:
        since = max(agent.since for agent in watched)
        waited = rough(run.now - since)
        message = (
            f"Probable throttling: all {len(watched)} agents have waited {waited} or more for the model."
        )
        advice = "The client retries by itself; check the API's status if it lasts."
        yield Alert("rate_limit", LOOK, True, since, message, advice, watched[0].stage, subject="throttling")
        return
    for agent in watched:
        if not agent.stalled:
            continue
        rings = True
        if agent.tool in QUICK_TOOLS:
            advice = "That tool is quick: look for a permission prompt."
        elif agent.tool:
            advice = "Look for a hung command or a permission prompt."
        else:
            # The client asks again after 300 s, which often mends it before anyone need be told.
            rings = run.now - agent.since > HUNG_REPLY_S
            usual = f"Replies here take about {rough(run.usual_reply_s)}. " if run.usual_reply_s else ""
            advice = f"{usual}If it lasts, stop the run and resume it."
        yield _about(agent, run, "stall", ACT if run.state == "stalled" else LOOK, rings, advice)


def _idleness(run: Run) -> Iterator[Alert]:
    idle_s = run.now - run.last_line
    at_work = any(agent.activity in BUSY for agent in run.flight)
    if run.kind == "workflow" and run.state == "running" and not at_work and idle_s > run.gap_s:
        message = f"No agent has been at work for {rough(idle_s)}, and the run has not ended."
        yield Alert("stall", LOOK, True, run.last_line, message, "Look at the client; it may need a resume.")


def _about(agent: Agent, run: Run, kind: AlertKind, severity: Severity, rings: bool, advice: str) -> Alert:
    message = doing_sentence(agent, run.now)
    return Alert(kind, severity, rings, agent.since, message, advice, agent.stage, agent, None, agent.id)


def _loops(watched: list[Agent]) -> Iterator[Alert]:
    for agent in watched:
        if loop := agent.failing:
            message = f"{agent.name} has failed at {loop.tool} {loop.times} times in a row."
            advice = "Look at its transcript; it may be going in circles."
            yield Alert(
                "retry_loop", LOOK, True, loop.start, message, advice, agent.stage, agent, None, agent.id
            )
