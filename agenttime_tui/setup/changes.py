"""What `setup` and its undoing make of the settings."""

from collections.abc import Collection
from copy import deepcopy
from typing import Any

from agenttime_tui.logs.client_settings import has_plugin, hooks_of, runs
from agenttime_tui.logs.hook_input import HOOK_EVENTS
from agenttime_tui.setup.commands import hook_command, is_from_setup, own_command, status_command

Settings = dict[str, Any]

# Without it the client gives no reading while a workflow runs and its session is idle.
REFRESH, REFRESH_S = "refreshInterval", 5
_HOOK_TIMEOUT_S = 5


def connected(settings: Settings, program: str, with_hook: bool, added: Collection[str]) -> Settings:
    """What is connected already, by the user or by the plugin, is not connected again."""
    new = deepcopy(settings)
    _connect_status_line(new, program)
    if with_hook and not has_plugin(new):
        _connect_hook(new, program)
    else:
        _disconnect_hook(new, added)
    return new


def _connect_status_line(settings: Settings, program: str) -> None:
    line = settings.setdefault("statusLine", {"type": "command", "command": ""})
    if is_from_setup(line["command"]):
        line["command"] = status_command(program, own_command(line["command"]))
    elif not runs(line, "status"):
        line["command"] = status_command(program, line["command"])
    line.setdefault(REFRESH, REFRESH_S)


def _connect_hook(settings: Settings, program: str) -> None:
    for event in HOOK_EVENTS:
        present = hooks_of(settings, event)
        for hook in present:
            if is_from_setup(hook["command"]):
                hook["command"] = hook_command(program)
        if not present:
            hook = {"type": "command", "command": hook_command(program), "timeout": _HOOK_TIMEOUT_S}
            settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})


def disconnected(settings: Settings, added: Collection[str]) -> Settings:
    """Without what `setup` wrote. `added` are the `keys_in` that it brought; they go if they hold no more."""
    new = deepcopy(settings)
    _disconnect_status_line(new, added)
    _disconnect_hook(new, added)
    return new


def _disconnect_status_line(settings: Settings, added: Collection[str]) -> None:
    line = settings.get("statusLine")
    if not line or not runs(line, "status"):
        return
    if is_from_setup(line["command"]):
        line["command"] = own_command(line["command"])
    if REFRESH in added and line.get(REFRESH) == REFRESH_S:
        del line[REFRESH]
    if not line["command"] and "statusLine" in added:
        del settings["statusLine"]


def _disconnect_hook(settings: Settings, added: Collection[str]) -> None:
    hooks, emptied = settings.get("hooks", {}), False
    for event in HOOK_EVENTS:
        if not any(is_from_setup(hook["command"]) for hook in hooks_of(settings, event)):
            continue
        groups = []
        for group in hooks[event]:
            kept = [hook for hook in group["hooks"] if not is_from_setup(hook.get("command"))]
            if kept or not group["hooks"]:
                groups.append(group | {"hooks": kept})
        hooks[event] = groups
        if not groups and event in added:
            del hooks[event]
            emptied = not hooks
    if emptied and "hooks" in added:
        del settings["hooks"]


def keys_in(settings: Settings) -> set[str]:
    """Of those that `setup` may bring, which the settings have. An empty list does not say who made it."""
    found = {"statusLine", "hooks"}.intersection(settings)
    found |= {REFRESH}.intersection(settings.get("statusLine", ()))
    return found | set(HOOK_EVENTS).intersection(settings.get("hooks", ()))


def presumably_added(settings: Settings) -> set[str]:
    """For where the note of what was added is lost."""
    keys = keys_in(settings)
    return keys if is_from_setup(settings.get("statusLine", {}).get("command")) else keys - {REFRESH}
