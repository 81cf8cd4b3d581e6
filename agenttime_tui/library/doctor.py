"""What `doctor` finds. It names no project, workflow or label, so it can go into a bug report."""

import os
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator

from agenttime_tui.history.schema import FORMAT
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find, places
from agenttime_tui.logs.clients import clients, is_alive
from agenttime_tui.logs.file_events import FileEvents
from agenttime_tui.text import counted, listed
from agenttime_tui.timing import price_table
from agenttime_tui.timing.model import RunKind
from agenttime_tui.timing.prices import total_cost

_FILES_NAMED = 10
_EVENT_TRIES, _EVENT_WAIT_S = 20, 0.1

Finding = tuple[str, str]  # what was checked, and what came of it


def findings(library: Library) -> Iterator[Finding]:
    for folder in places.claude_folders(library.where):
        yield "Claude Code logs", f"{folder}: {_folder_state(folder)}"
    for folder in places.codex_folders(library.where):
        yield "Codex logs", f"{folder}: {_folder_state(folder)}"
    shut = [
        folder for folder in find.project_folders(library.where) if _folder_state(folder) == "not readable"
    ]
    if shut:
        yield "skipped", f"{counted(len(shut), 'project folder')} that cannot be read"
    library.check_store()
    for kind in ("workflow", "session"):
        yield from _history(library, kind)
    alive = Counter(is_alive(client.process) for client in clients(library.where))
    yield (
        "clients",
        f"{alive[True]} running, {alive[False]} dead, {alive[None]} that cannot be checked from here",
    )
    size = os.path.getsize(library.store_path) if os.path.isfile(library.store_path) else 0
    forgotten = len(library.forgotten())
    yield "store", f"{library.store_path}: format {FORMAT}, {size / 1e6:.1f} MB, {forgotten} forgotten"
    yield from (("store", notice) for notice in library.notices())
    for path in library.old_stores():
        yield "store", f"{os.path.basename(path)} is an old copy; delete it once you have no need of it"
    yield "file events", _file_events()
    yield "prices", _prices(library)


def _prices(library: Library) -> str:
    runs = [*library.history("workflow"), *library.history("session")]
    unpriced = total_cost(map(library.prices.cost_of_run, runs)).unpriced
    parts = [f"list prices of {price_table.DATE}"]
    if library.prices.own:
        parts.append(f"your own for {counted(len(library.prices.own), 'model')}")
    if unpriced:
        parts.append(f"none for {listed(list(unpriced), _FILES_NAMED)}")
    return "; ".join(parts)


def _folder_state(folder: str) -> str:
    try:
        os.scandir(folder).close()
    except PermissionError:
        return "not readable"
    except OSError:
        return "not there"
    return "found"


def _history(library: Library, kind: RunKind) -> Iterator[Finding]:
    library.catch_up(kind)
    on_disk = {source.id for source in find.all_sources(library.where, kind)}
    heads = library.heads(kind)
    live = sum(head.live for head in heads.values())
    yield (
        f"{kind}s",
        f"{len(on_disk)} in the logs, {live} live, {len(heads.keys() - on_disk)} more only in history",
    )
    if incomplete := [head.id for head in library.incomplete(kind)]:
        yield f"{kind}s", f"{len(incomplete)} incomplete, after damage: {listed(incomplete, _FILES_NAMED)}"
    versions: set[str] = set()
    skipped = []
    for run_id in heads:
        reader = library.stored(run_id, kind)
        versions.update(state.version for state in reader.engine.states.values() if state.version)
        for name, reasons in reader.skipped_by_file.items():
            # A script's name holds the workflow's.
            shown = "its script" if places.is_script(name) else name
            skipped.append(
                f"{run_id}, {shown}: {', '.join(f'{times} {why}' for why, times in reasons.items())}"
            )
    if versions:
        ordered = sorted(versions, key=lambda version: [part.zfill(6) for part in version.split(".")])
        yield (
            f"{kind} clients",
            ", ".join(ordered if len(ordered) < 9 else [*ordered[:3], "…", *ordered[-4:]]),
        )
    yield from (("skipped", line) for line in skipped[:_FILES_NAMED])
    if len(skipped) > _FILES_NAMED:
        yield "skipped", f"lines in {counted(len(skipped) - _FILES_NAMED, 'more file')}"


def _file_events() -> str:
    """Tried in a temporary folder, since the logs' own is never written to."""
    woken = threading.Event()
    events = FileEvents(woken.set)
    with tempfile.TemporaryDirectory() as folder:
        events.watch([folder])
        for _ in range(_EVENT_TRIES):
            with open(os.path.join(folder, "probe"), "ab") as probe:
                probe.write(b".")
            if woken.wait(_EVENT_WAIT_S) or events.failed:
                break
        events.stop()
    if woken.is_set():
        return "work in the temporary folder; a network drive may still send none"
    return "do not work; the watch looks every second instead"
