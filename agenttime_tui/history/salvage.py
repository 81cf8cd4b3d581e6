"""Takes what can still be read from a damaged store, since old runs have no logs left to rebuild from."""

import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from typing import get_args

from agenttime_tui.history import database, pages, tables
from agenttime_tui.history.chunks import FACTS, Chunk, Damaged, value_in
from agenttime_tui.history.migration import FORMAT_1_REVISION
from agenttime_tui.history.schema import REMADE_TOPICS
from agenttime_tui.history.tables import Head, Manifest, Update
from agenttime_tui.timing.facts import Damage, pack_fact
from agenttime_tui.timing.model import MAIN, RunKind


def salvage(path: str) -> sqlite3.Connection:
    """A new store in memory. Its runs have no figures or cursors, so both are made again."""
    found = _Found()
    with open(path, "rb") as file:
        for row in pages.rows_in(file.read()):
            with suppress(Damaged):
                found.take(row)
    # A damaged entry of the index of ids can look like one of the forgotten.
    found.forgotten -= {*found.ids.values(), *(manifest.id for manifest in found.manifests.values())}
    db = database.open_memory()
    with db:
        db.execute("BEGIN")
        db.executemany("INSERT INTO forgotten VALUES (?)", [(run_id,) for run_id in found.forgotten])
        for (topic, key), value in found.notes.items():
            if topic not in REMADE_TOPICS and key not in found.forgotten:
                tables.write_note(db, topic, key, value)
        for update in _runs(found, path):
            tables.write_run(db, update)
    return db


class _Found:
    """A page does not say which table it is of, so rows are told apart by their columns."""

    def __init__(self) -> None:
        self.manifests: dict[int, Manifest] = {}  # by run number, as are the next three
        self.ids: dict[int, str] = {}  # from the index, which has no checksum
        self.chunks: dict[int, dict[int, Chunk]] = defaultdict(dict)  # and then by row
        self.format_1_chunks: dict[int, dict[int, Chunk]] = defaultdict(dict)
        self.notes: dict[tuple[str, str], object] = {}
        self.forgotten: set[str] = set()

    def take(self, row: pages.Row) -> None:
        match row:
            case None, [str(run_id)]:
                self.forgotten.add(run_id)
            case None, [str(run_id), int(run)] if run_id not in get_args(RunKind):
                self.ids.setdefault(run, run_id)
            case int(rowid), [int(run), int(checksum), str(agent), int(revision), bytes(body)]:
                if (chunk := Chunk(agent, revision, body)).checksum(run) == checksum:
                    self.chunks[run][rowid] = chunk
            case int(rowid), [int(run), str(agent), bytes(body)]:
                (chunk := Chunk(agent, FORMAT_1_REVISION, body)).rows()
                self.format_1_chunks[run][rowid] = chunk
            case int(), [str(topic), str(key), bytes(body)]:
                self._take_note(topic, key, body)
            case int(run), [None, str(run_id), str(), _, _, _, _, _, _, bytes() | None]:  # format 1's runs
                self.ids[run] = run_id
            case int(), [None, *columns]:
                self._take_manifest(next((column for column in columns if type(column) is bytes), b""))

    def _take_note(self, topic: str, key: str, body: bytes) -> None:
        try:
            self.notes[topic, key] = tables.note_in(topic, key, body)
        except Damaged:
            self.notes.setdefault((topic, key), value_in(body))  # as format 1 has it

    def _take_manifest(self, stored: bytes) -> None:
        manifest = Manifest.unpack(stored)
        if manifest.version >= self.manifests.get(manifest.n, manifest).version:
            self.manifests[manifest.n] = manifest


def _runs(found: _Found, path: str) -> list[Update]:
    is_format_1 = not (found.chunks or found.manifests)
    by_run = found.format_1_chunks if is_format_1 else found.chunks
    updates = []
    # Those with a manifest come first, in case damage gave their id to another as well.
    for run in [*sorted(found.manifests), *sorted(by_run.keys() & found.ids.keys() - found.manifests.keys())]:
        chunks = [chunk for _, chunk in sorted(by_run[run].items())]
        if manifest := found.manifests.get(run):
            head = Head(manifest.id, manifest.kind, last=manifest.last)
            whole = manifest.lists(chunks)
        else:
            head = Head(found.ids[run], "session" if any(own.agent == MAIN for own in chunks) else "workflow")
            whole = is_format_1 and _indexed_rows(path, run) == {(c.agent, n) for n, c in by_run[run].items()}
        if not whole:
            chunks.append(Chunk.of(FACTS, 0, [pack_fact(Damage(head.last))]))
        updates.append(Update(head._replace(incomplete=not whole), chunks))
    return updates


def _indexed_rows(path: str, run: int) -> set[tuple[str, int]]:
    """Format 1 has no manifests, but its index lists each run's chunks."""
    with suppress(*database.FAULTS), closing(database.connect_to_read(path, "immutable=1")) as db:
        db.execute("PRAGMA writable_schema = ON")  # or SQLite refuses a file that was cut short
        return set(db.execute("SELECT agent, rowid FROM chunks WHERE run = ?", (run,)))
    return set()
