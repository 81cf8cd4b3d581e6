"""Which folder is the project."""

import os
from collections.abc import Collection

WORK_FOLDER = "work"


def working_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def is_inside(path: str, folder: str) -> bool:
    return bool(folder) and (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def project_folder(path: str, known: Collection[str]) -> str:
    """The project that holds `path`, or "" if none does. `known` are the folders that agents have run in.

    It is the nearest folder that is known or is a repository; with none known, also one that has `work/`.
    """
    path = os.path.abspath(path)
    if path in known:
        return path
    folders = _upwards(path)
    nearest_known = next((folder for folder in folders if folder in known), "")
    # Clients keep their agents' worktrees, each a repository, in a hidden folder of the project.
    if nearest_known and path[len(nearest_known) :].startswith(os.sep + "."):
        return nearest_known
    for folder in folders:
        if folder == nearest_known or os.path.exists(os.path.join(folder, ".git")):
            return folder
        if not nearest_known and os.path.isdir(os.path.join(folder, WORK_FOLDER)):
            return folder
    return ""


def _upwards(path: str) -> list[str]:
    """Without the root and the home folder, which would make all that lies below them one project."""
    folders, home = [], os.path.expanduser("~")
    folder = path
    while folder != os.path.dirname(folder):
        if folder != home or folder == path:
            folders.append(folder)
        folder = os.path.dirname(folder)
    return folders
