"""Reads the client's settings strictly, and replaces them in one step."""

import json
import os
import stat
import tempfile
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from agenttime_tui.logs.hook_input import HOOK_EVENTS
from agenttime_tui.project.files import fault, parse_json, read_bytes
from agenttime_tui.setup.changes import Settings
from agenttime_tui.setup.json_text import with_value
from agenttime_tui.text import clean

_BOM = "\ufeff"
_DEEPEST = 100


class SettingsFile(NamedTuple):
    path: str
    text: str | None  # None where there is no file
    settings: Settings


def read_file(path: str) -> SettingsFile:
    if not os.path.exists(path):
        if os.path.islink(path):
            raise fault(path, None, "a link to a file that is not there")
        return SettingsFile(path, None, {})
    try:
        text = read_bytes(path).decode("utf-8")
    except UnicodeDecodeError:
        raise fault(path, None, "not UTF-8 text; save it as UTF-8") from None

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1:
                raise fault(path, None, f'"{clean(key, 60)}" is set twice')
        return dict(pairs)

    def refuse(word: str) -> NoReturn:
        raise fault(path, None, f"not valid JSON: {word} is no value")

    settings = parse_json(path, _json_in(text), object_pairs_hook=without_repeats, parse_constant=refuse)
    if cause := _odd_shape(settings):
        raise fault(path, None, cause)
    return SettingsFile(path, text, settings)


def _json_in(text: str | None) -> str:
    """The client takes an empty file for no settings."""
    body = (text or "").removeprefix(_BOM)
    return body if body.strip() else "{}\n"


def _odd_shape(settings: object) -> str:
    if not isinstance(settings, dict):
        return "it must hold one object, in { }"
    if _is_too_deep(settings):
        return f"it is nested more than {_DEEPEST} deep"
    line = settings.get("statusLine", {"type": "command", "command": ""})
    if not (
        isinstance(line, dict) and line.get("type") == "command" and isinstance(line.get("command"), str)
    ):
        return '"statusLine" must be like {"type": "command", "command": "…"}'
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        return '"hooks" must be an object, with a list for each event'
    for event in HOOK_EVENTS:
        groups = hooks.get(event, [])
        if not (_is_objects(groups) and all(_is_objects(group.get("hooks")) for group in groups)):
            return f'"{event}" in "hooks" must be like [{{"hooks": [{{"type": "command", "command": "…"}}]}}]'
    return ""


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _is_too_deep(settings: Settings) -> bool:
    level: list[Any] = [settings]
    for _ in range(_DEEPEST):
        inner = [own.values() if isinstance(own, dict) else own for own in level]
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    return bool(level)


def check_writable(file: SettingsFile) -> None:
    """A new file could take a read-only one's place, but its owner meant it to stay."""
    if file.text is not None and not (
        os.stat(file.path).st_mode & stat.S_IWUSR and os.access(file.path, os.W_OK)
    ):
        raise fault(file.path, None, "it is read-only")


def write_file(file: SettingsFile, settings: Settings, remove: bool) -> None:
    """With `remove`, a file that holds nothing more is deleted."""
    if read_file(file.path) != file:
        raise fault(file.path, None, "it has changed in the meantime; run this again")
    if remove and not settings and not os.path.islink(file.path):
        os.remove(file.path)
        return
    text = with_value(_json_in(file.text), settings)
    if json.loads(text) != settings:
        raise fault(file.path, None, "its layout could not be kept")
    if file.text and file.text.startswith(_BOM):
        text = _BOM + text
    replace_file(file.path, text)


def replace_file(path: str, text: str) -> None:
    """A link stays a link, and the file keeps its mode and owner. A new one is for its owner alone."""
    target = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(target), mode=0o700, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".agenttime-")
        try:
            with open(descriptor, "wb") as file:
                file.write(
                    text.encode("utf-8", "backslashreplace")
                )  # a lone surrogate becomes its escape again
                file.flush()
                os.fsync(descriptor)
            if os.path.exists(target):
                _take_rights(draft, os.stat(target))
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)
    except OSError as error:
        raise fault(path, None, f"cannot be written: {error.strerror}") from None


def _take_rights(path: str, old: os.stat_result) -> None:
    new = os.stat(path)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        os.chown(path, old.st_uid, old.st_gid)
    os.chmod(path, stat.S_IMODE(old.st_mode))
