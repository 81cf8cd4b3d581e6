"""Runs that spend at a known pace, and a status line that is handed readings at a chosen moment."""

from contextlib import closing

from runs import LONG_AGO, MINUTE, open_library

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.library.readings import keep_readings
from agenttime_tui.logs.status_input import StatusInput

NOW = LONG_AGO + 100 * MINUTE
AGENT_S = 10 * MINUTE


def steady_run(config, name="port", start=NOW - 60 * MINUTE, minutes=180, width=2, **line_fields):
    """`width` agents at a time, each with a reply of the same cost a minute. Nothing is written yet."""
    agents = minutes // 10 * width
    call = "agent('Go.', { label: `a${n}`, phase: 'Port' })"
    body = f"await parallel({list(range(agents))}.map(n => () => {call}))"
    log = RunLog(config, f"wf_{name}", name, ("Port",), body=body, line_fields=line_fields)
    for number in range(agents):
        agent = log.agent(f"a{number}", "Port", start + number // width * AGENT_S + number % width / 10)
        for _ in range(9):
            agent.call("Bash", 10).result(50)
        agent.call("Bash", 10).result(48).done(1)
    log.record()
    return log


def limits(five_hour=None, seven_day=None):
    """Each is a share and a reset."""
    windows = {"five_hour": five_hour, "seven_day": seven_day}
    return {name: {"used_percentage": own[0], "resets_at": own[1]} for name, own in windows.items() if own}


def hand(at, five_hour=None, seven_day=None, session="one", transcript="", api_ms=None):
    """By default the session has had a reply since its last reading."""
    given = StatusInput(session, transcript, "", limits(five_hour, seven_day), api_ms or int(at))
    with closing(open_library(lambda: at)) as library:
        keep_readings(library, given)


def window(run, name="five_hour"):
    return next((own for own in run["quota"] if own["window"] == name), None)


def warning(run):
    return next((alert["message"] for alert in run["alerts"] if alert["kind"] == "limit_ahead"), "")
