"""Claude Code's `settings.json`: where it is, and what of agenttime it connects."""

import os
import re
from typing import Any

import orjson

from agenttime_tui.logs.hook_input import HOOK_EVENTS

_MAX_BYTES = 1_000_000


def settings_path(config: str) -> str:
    return os.path.join(config, "settings.json")


def status_line_connected(config: str) -> bool:
    """Whether the client of this config folder runs `agenttime status`. It reads one small file."""
    settings = settings_in(settings_path(config))
    return runs(settings.get("statusLine"), "status") and not hooks_are_off(settings)


def settings_in(path: str) -> dict[str, Any]:
    """Nothing, where the client could not use the file either."""
    try:
        if not os.path.isfile(path):  # opening a pipe would hang
            return {}
        with open(path, "rb") as file:
            settings = orjson.loads(file.read(_MAX_BYTES).decode("utf-8-sig"))
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def runs(entry: object, subcommand: str) -> bool:
    """Whether a status line or a hook runs this command of agenttime, whoever wrote it."""
    command = entry.get("command") if isinstance(entry, dict) else None
    pattern = rf"""(?<![\w-])agenttime(_tui|\.exe)?['"]?\s+{subcommand}(?![\w-])"""
    return isinstance(command, str) and re.search(pattern, command) is not None


def hooks_are_off(settings: dict[str, Any]) -> bool:
    """That turns the status line off too."""
    return settings.get("disableAllHooks") is True


def has_plugin(settings: dict[str, Any]) -> bool:
    plugins = settings.get("enabledPlugins")
    return isinstance(plugins, dict) and any(
        on and name.startswith("agenttime@") for name, on in plugins.items()
    )


def hooks_of(settings: dict[str, Any], event: str) -> list[dict[str, Any]]:
    """Those that run `agenttime hook`. The settings have been checked for their shape."""
    groups = settings.get("hooks", {}).get(event, ())
    return [hook for group in groups for hook in group["hooks"] if runs(hook, "hook")]


def hooked_events(settings: dict[str, Any]) -> list[str]:
    return [event for event in HOOK_EVENTS if hooks_of(settings, event)]
