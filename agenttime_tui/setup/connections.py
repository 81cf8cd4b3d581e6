"""What is connected, for `doctor`."""

import os
import shutil
from collections.abc import Iterator

from agenttime_tui.errors import Problem
from agenttime_tui.library.doctor import Finding
from agenttime_tui.logs import client_settings
from agenttime_tui.logs.hook_input import HOOK_EVENTS
from agenttime_tui.setup.changes import REFRESH, Settings
from agenttime_tui.setup.commands import own_command, program_path
from agenttime_tui.setup.settings_file import read_file
from agenttime_tui.text import listed

_PROJECT_SETTINGS = (".claude/settings.local.json", ".claude/settings.json")  # the first that has one counts


def connections(config: str) -> Iterator[Finding]:
    try:
        settings = read_file(client_settings.settings_path(config)).settings
    except Problem as problem:
        yield "client settings", str(problem)
        return
    if client_settings.hooks_are_off(settings):
        yield from ((check, 'turned off by "disableAllHooks"') for check in ("status line", "hook"))
        return
    yield "status line", _status_line(settings)
    yield from _overriding(config)
    yield "hook", _hook(settings)


def _status_line(settings: Settings) -> str:
    line = settings.get("statusLine", {})
    if not client_settings.runs(line, "status"):
        return "not connected, so there are no usage readings from Claude Code; agenttime setup connects it"
    if fault := _lost_program(line["command"]):
        return fault
    if REFRESH not in line:
        return f"connected, but silent during a run as it has no {REFRESH}; agenttime setup adds one"
    return "connected, beside your own" if own_command(line["command"]) else "connected"


def _overriding(config: str) -> Iterator[Finding]:
    for path in _PROJECT_SETTINGS:
        line = client_settings.settings_in(path).get("statusLine")
        if line and os.path.realpath(os.path.dirname(path)) != config:
            with_us = "with" if client_settings.runs(line, "status") else "without"
            yield "status line", f"in this project, {path} sets another, {with_us} agenttime"
            return


def _hook(settings: Settings) -> str:
    events = client_settings.hooked_events(settings)
    if client_settings.has_plugin(settings):
        if events:
            return "connected twice, by the plugin and in the settings; agenttime setup takes out its own"
        return "connected by the plugin" + (
            "" if shutil.which("agenttime") else ", which needs agenttime on the PATH"
        )
    if not events:
        return "not connected, so agents get no clock; agenttime setup connects it"
    if fault := _lost_program(client_settings.hooks_of(settings, events[0])[0]["command"]):
        return fault
    if missing := [event for event in HOOK_EVENTS if event not in events]:
        return f"connected, but not for {listed(missing)}; agenttime setup adds the rest"
    return "connected"


def _lost_program(command: str) -> str:
    path = program_path(command)
    return f"runs {path}, which is gone; run agenttime setup again" if path and not shutil.which(path) else ""
