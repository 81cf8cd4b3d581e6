"""A change to the client's settings: worked out, put in words, and made."""

import json
import os
from typing import NamedTuple

from agenttime_tui.logs.client_settings import (
    has_plugin,
    hooked_events,
    hooks_are_off,
    hooks_of,
    runs,
    settings_in,
)
from agenttime_tui.logs.hook_input import HOOK_EVENTS
from agenttime_tui.project.settings import data_folder
from agenttime_tui.setup.changes import Settings, connected, disconnected, keys_in, presumably_added
from agenttime_tui.setup.commands import own_command, this_program
from agenttime_tui.setup.settings_file import (
    SettingsFile,
    check_writable,
    read_file,
    replace_file,
    write_file,
)
from agenttime_tui.text import clean, listed

_FILE = "the file"  # among what was added
_LONGEST_SHOWN = 4000


class Proposal(NamedTuple):
    file: SettingsFile
    settings: Settings  # as they would be
    added: set[str]  # the keys that `setup` has brought, now or before
    undoes: bool

    @property
    def changes(self) -> bool:
        return self.settings != self.file.settings


def proposal_for(path: str, undo: bool, with_hook: bool) -> Proposal:
    file = read_file(path)
    added = _added_before(file)
    without = disconnected(file.settings, added)
    if undo:
        proposal = Proposal(file, without, added, undoes=True)
    else:
        settings = connected(file.settings, this_program(), with_hook, added)
        made_the_file = file.text is None or (_FILE in added and without != file.settings)
        added = keys_in(settings) - keys_in(without)
        proposal = Proposal(file, settings, added | {_FILE} if made_the_file else added, undoes=False)
    if proposal.changes:
        check_writable(file)
    return proposal


def carry_out(proposal: Proposal) -> None:
    """The note is there whenever the change is."""
    path = proposal.file.path
    if not proposal.undoes:
        _note(path, sorted(proposal.added))
    write_file(proposal.file, proposal.settings, remove=proposal.undoes and _FILE in proposal.added)
    if proposal.undoes and path in settings_in(_notes_path()):
        _note(path, None)


def _notes_path() -> str:
    """Of the keys that were added to each settings file. It holds no value, as settings can hold secrets."""
    return os.path.join(data_folder(), "setup.json")


def _added_before(file: SettingsFile) -> set[str]:
    noted = settings_in(_notes_path()).get(file.path)
    return set(map(str, noted)) if isinstance(noted, list) else presumably_added(file.settings)


def _note(path: str, added: list[str] | None) -> None:
    notes = settings_in(_notes_path()) | {path: added}
    kept = {path: keys for path, keys in notes.items() if keys is not None}
    replace_file(_notes_path(), json.dumps(kept, indent=2) + "\n")


def change_lines(proposal: Proposal) -> list[str]:
    """Only what changes is shown, since the rest of the file may hold secrets."""
    old, new = proposal.file.settings, proposal.settings
    lines = []
    old_line, new_line = old.get("statusLine", {}), new.get("statusLine", {})
    for key in dict.fromkeys([*old_line, *new_line]):
        if old_line.get(key) != new_line.get(key):
            lines += [f"- {key}: {_shown(old_line[key])}"] if key in old_line else []
            lines += [f"+ {key}: {_shown(new_line[key])}"] if key in new_line else []
    if lines:
        lines = ["statusLine", *(f"  {line}" for line in lines)]
    events_by_change: dict[tuple[str, ...], list[str]] = {}
    for event in HOOK_EVENTS:
        before, after = ([hook["command"] for hook in hooks_of(own, event)] for own in (old, new))
        gone = [f"  - command: {_shown(command)}" for command in before if command not in after]
        come = [f"  + command: {_shown(command)}" for command in after if command not in before]
        if gone or come:
            events_by_change.setdefault((*gone, *come), []).append(event)
    for change, events in events_by_change.items():
        lines += [f"hooks for {listed(events, len(events))}", *change]
    return lines


def _shown(value: object) -> str:
    return clean(str(value), _LONGEST_SHOWN)


def remarks(proposal: Proposal) -> list[str]:
    """What the change does not say for itself."""
    settings, said = proposal.settings, []
    line = settings.get("statusLine", {})
    if proposal.undoes:
        if runs(line, "status") or hooked_events(settings):
            said.append("A command that runs agenttime stays, since setup did not write it as it now stands.")
        return said
    if own_command(line["command"]):
        said.append(
            "Your own status line gets the same input and still shows, with agenttime's line below it."
        )
    if has_plugin(settings):
        said.append("The plugin brings the hook, so the settings need none.")
    elif hooks_of(settings, HOOK_EVENTS[0]):
        said.append(
            "The hook tells agents the time, and records waits for a permission. --no-hook leaves it out."
        )
    if hooks_are_off(settings):
        said.append('"disableAllHooks" is set, so Claude Code runs neither the status line nor the hook.')
    return said
