"""Finds and reads workflow scripts. No other kind of file is opened on a script's or a log's word."""

import os
from collections.abc import Iterable, Iterator, Sequence

from agenttime_tui.logs import find
from agenttime_tui.logs.script import MAX_SCRIPT_BYTES, outline_in


def read_script(path: str, configs: Sequence[str] = ()) -> str | None:
    """One that is too long is cut just past the limit, so that its length still shows it."""
    try:
        path = os.path.realpath(path)
        if not path.lower().endswith((".js", ".mjs")) or not os.path.isfile(path) or _private(path, configs):
            return None
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            return file.read(MAX_SCRIPT_BYTES + 1)
    except (OSError, ValueError):
        return None


def _private(path: str, configs: Sequence[str]) -> bool:
    """Of a config folder, only the logs and the saved workflows are ours to read."""
    for config in map(os.path.realpath, configs):
        if path.startswith(os.path.join(config, "")):
            return os.path.relpath(path, config).split(os.sep)[0] not in ("projects", "workflows")
    return False


def saved_workflow(name: str, project: str, configs: Sequence[str] = ()) -> str | None:
    """The path of the project's workflow of this name, else the user's.

    As in the client, the name is the one in the script's `meta`, whatever the file is called.
    """
    folders = [os.path.join(folder, ".claude") for folder in _up_to_repository(project)]
    for folder in [*folders, *(configs or find.roots().claude)]:
        saved = os.path.join(folder, "workflows")
        for file in sorted(find.names(saved), key=lambda file: (file != f"{name}.js", file)):
            outline = outline_in(read_script(os.path.join(saved, file)) or "")
            if outline and outline.name == name:
                return os.path.join(saved, file)
    return None


def _up_to_repository(project: str) -> list[str]:
    """A session may work in a folder below the one that holds the project's workflows."""
    if not project:
        return []
    folders = [os.path.abspath(project)]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        parent = os.path.dirname(folders[-1])
        if parent == folders[-1]:
            return folders[:1]
        folders.append(parent)
    return folders


def sessions_of(run_folders: Iterable[str]) -> Iterator[str]:
    """The sessions' folders. A run's folder that was copied out of its place has none."""
    suffix = os.sep + os.path.join("subagents", "workflows")
    for base in dict.fromkeys(map(os.path.dirname, run_folders)):
        if base.endswith(suffix):
            yield base.removesuffix(suffix)


def config_folders(run_folders: Iterable[str]) -> list[str]:
    """Those that hold these runs, each as `<config>/projects/<project>/<session>`."""
    above = (os.path.join(session, os.pardir, os.pardir, os.pardir) for session in sessions_of(run_folders))
    return list(dict.fromkeys(map(os.path.normpath, above)))
