"""Erases runs from the history, and lets them back in. Nothing is claimed that was not saved."""

import os
from collections.abc import Sequence

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import begun_with, resolve
from agenttime_tui.text import clean


def forget(library: Library, names: Sequence[str]) -> list[str]:
    """Returns their ids. Then call `require_erased`."""
    forgotten = library.forgotten()
    run_ids = list(dict.fromkeys(name if name in forgotten else resolve(library, name).id for name in names))
    library.forget(run_ids)
    _require_saved(library)
    return run_ids


def require_erased(library: Library, run_ids: Sequence[str]) -> None:
    library.compact_store()
    if not library.saving:
        raise Problem(
            "It is no longer listed, but the file may still hold parts of it. Try again to erase them."
        )
    for path in library.old_stores():
        with open(path, "rb") as file:
            content = file.read()
        if any(run_id.encode() in content for run_id in run_ids):
            name = os.path.basename(path)
            raise Problem(
                f"It is gone from the history, but {name} in {library.data_folder} still has it: delete that."
            )


def undo(library: Library, names: Sequence[str]) -> list[str]:
    forgotten, run_ids = library.forgotten(), []
    for name in names:
        if not (found := begun_with(name, forgotten)):
            raise Problem(f"{clean(name)} is not a forgotten run.")
        run_ids += found
    library.unforget(run_ids)
    _require_saved(library)
    return run_ids


def _require_saved(library: Library) -> None:
    if not library.saving:
        raise Problem("Nothing was changed, because history cannot be saved.")
