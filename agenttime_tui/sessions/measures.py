"""Takes what the hook recorded and a Collector wrote into the store, each line once."""

import os
from collections.abc import Iterator
from typing import cast

from agenttime_tui.history.notes import Measured
from agenttime_tui.hook.files import HookFiles, hooks_folder
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find
from agenttime_tui.logs.tail import Cursor, batches, objects
from agenttime_tui.logs.values import key_of
from agenttime_tui.sessions.model import Measures
from agenttime_tui.text import clean

MAX_ENTRIES = 20_000  # of each kind in a session


def measures_of(library: Library, session: str) -> Measures:
    kept = library.notes.measures.get(session)
    return Measures(**kept) if kept else Measures(ran={}, waits={}, retries={}, compactions={})


def catch_up_measures(library: Library, telemetry: str) -> list[str]:
    """Returns what the user should know. A session with news loses its summary."""
    notices: list[str] = []
    known, forgotten = library.notes.measure_cursors.get() or {}, library.forgotten()
    cursors, changed = {}, dict[str, Measures]()
    for path, session in _files(library, telemetry, forgotten, notices):
        if not (file := find.log_file(path, "main", "")):
            continue
        name = str(key_of(path))
        cursor = Cursor.unpack(known[name]) if name in known else Cursor()
        try:
            if cursor.stamp != file.stamp:
                _read(file, session, cursor, library, changed)
        except OSError as error:
            notices.append(f"{clean(path, 500)}: {error.strerror}")
        cursors[name] = cursor.pack()
        if cursor.skipped and not session:
            skipped = sum(cursor.skipped.values())
            notices.append(f"{clean(path, 500)}: skipped {skipped:,} of its lines, which are not OTLP JSON")
    if news := {session: found for session, found in changed.items() if session and session not in forgotten}:
        library.notes.measures.update(
            {session: cast(Measured, found._asdict()) for session, found in news.items()}
        )
        library.notes.session_summaries.update(dict.fromkeys(news))
    if changed or cursors != known:
        library.notes.measure_cursors.set(cursors)
    return notices


def _read(
    file: find.LogFile, session: str, cursor: Cursor, library: Library, changed: dict[str, Measures]
) -> None:
    from agenttime_tui.logs.telemetry import hook_measures, otlp_measures

    for lines in map(objects, batches(file.path, cursor)):
        found = hook_measures(session, lines, cursor) if session else otlp_measures(lines, cursor)
        for measure in found:
            if measure.session not in changed:
                changed[measure.session] = measures_of(library, measure.session)
            entries = getattr(changed[measure.session], measure.field)
            if len(entries) < MAX_ENTRIES and not (measure.is_rough and measure.key in entries):
                entries[measure.key] = measure.value
    cursor.stamp = file.stamp


def _files(
    library: Library, telemetry: str, forgotten: set[str], notices: list[str]
) -> Iterator[tuple[str, str]]:
    """Each path, with the session of a hook's file. Telemetry is the more exact, so it comes last."""
    data = library.data_folder
    for session in find.names(hooks_folder(data)):
        if session in forgotten:
            HookFiles(data, session).remove()
        else:
            yield HookFiles(data, session).records, session
    path = os.path.abspath(os.path.expanduser(telemetry)) if telemetry else ""
    if os.path.isdir(path):
        names = sorted(name for name in find.names(path) if name.endswith((".json", ".jsonl")))
        yield from ((os.path.join(path, name), "") for name in names)
    elif os.path.isfile(path):
        yield path, ""
    elif path:
        notices.append(f"{clean(path, 500)}: no such telemetry file or folder")
