"""Reads and writes one run's rows, or a note, inside the caller's transaction."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from agenttime_tui.history.chunks import (
    FACTS,
    Chunk,
    Damaged,
    as_json,
    checked_value,
    checksum,
    value_in,
    with_checksum,
)
from agenttime_tui.timing.model import RunKind

UNREAD = -1  # as a signature: the run's files must be looked at, whatever they are
_SMALL_CHUNK = 400  # bytes; a watch saves a few events at a time
_SMALL_CHUNKS_KEPT = 24


class Head(NamedTuple):
    """A run's row."""

    id: str
    kind: RunKind
    version: int = 0  # counts saves, so that a writer can tell that another came first
    revision: int = 0  # of the readers and the engine that made its cursors, states and summary
    gap: float = 0.0
    signature: int = 0  # of its files when they were last read
    live: bool = False
    last: float = 0.0
    incomplete: bool = False


HEAD = ", ".join(Head._fields)


class Manifest(NamedTuple):
    """What a run's rows must add up to, so that one that is missing or out of date is noticed."""

    n: int
    id: str
    kind: RunKind
    version: int = 0
    last: float = 0.0
    event_sum: int = 0  # of the checksums of its chunks of events
    fact_sum: int = 0
    state_sum: int = 0  # of its states and cursors

    def pack(self) -> bytes:
        return with_checksum("manifest", as_json(self))

    @classmethod
    def unpack(cls, stored: bytes) -> "Manifest":
        return cls(*checked_value("manifest", stored))

    def lists(self, chunks: Sequence[Chunk]) -> bool:
        """Whether these are all of the run's chunks."""
        return sum(chunk.checksum(self.n) for chunk in chunks) == self.event_sum + self.fact_sum


class Saved(NamedTuple):
    head: Head
    facts: list[Chunk]
    states: dict[str, bytes]  # deflated
    cursors: dict[str, Any]
    revisions: set[tuple[str, int]]  # the agent and revision of each of its chunks


class Update(NamedTuple):
    head: Head  # with the version that it builds on
    chunks: Sequence[Chunk]
    summary: bytes | None = None
    states: Sequence[tuple[str, bytes | None]] = ()  # None removes one
    cursors: Sequence[tuple[str, bytes]] = ()
    folders: Sequence[str] = ()  # where its logs are, or were
    rewritten: Collection[str] = ()  # the agents whose stored chunks give way to these


def read_head(db: sqlite3.Connection, run_id: str) -> Head | None:
    row = db.execute(f"SELECT {HEAD} FROM runs WHERE id = ?", (run_id,)).fetchone()
    return Head._make(row) if row else None


def read_run(db: sqlite3.Connection, run_id: str) -> Saved | None:
    head, manifest = read_head(db, run_id), _manifest(db, run_id)
    if not (head and manifest):
        return None
    states, cursors = (
        db.execute(f"SELECT key, body FROM {table} WHERE run = ?", (manifest.n,)).fetchall()
        for table in ("states", "cursors")
    )
    if (head.kind, head.version) != (manifest.kind, manifest.version):
        raise Damaged("a run's row has changed")
    if _sum(states) + _sum(cursors) != manifest.state_sum:
        raise Damaged("a run's states do not add up")
    return Saved(
        head=head,
        facts=_chunks(db, manifest, FACTS),
        states=dict(states),
        cursors={path: value_in(body) for path, body in cursors},
        revisions=set(db.execute("SELECT DISTINCT agent, revision FROM chunks WHERE run = ?", (manifest.n,))),
    )


def read_chunks(db: sqlite3.Connection, run_id: str, agent: str | None) -> list[Chunk]:
    """Of one agent or of all, in the order of their saving."""
    manifest = _manifest(db, run_id)
    return _chunks(db, manifest, agent) if manifest else []


def _manifest(db: sqlite3.Connection, run_id: str) -> Manifest | None:
    row = db.execute("SELECT manifest FROM runs WHERE id = ?", (run_id,)).fetchone()
    manifest = Manifest.unpack(row[0]) if row else None
    if manifest and manifest.id != run_id:
        raise Damaged("a run's id has changed")
    return manifest


def _chunks(db: sqlite3.Connection, manifest: Manifest, agent: str | None) -> list[Chunk]:
    query = "SELECT checksum, agent, revision, body FROM chunks WHERE run = ?"
    if agent is None:
        rows = db.execute(f"{query} ORDER BY agent, revision, rowid", (manifest.n,))
    else:
        rows = db.execute(f"{query} AND agent = ? ORDER BY revision, rowid", (manifest.n, agent))
    chunks, total = [], 0
    for stored_checksum, *fields in rows:
        chunks.append(Chunk(*fields))
        if chunks[-1].checksum(manifest.n) != stored_checksum:
            raise Damaged("a chunk has changed")
        total += stored_checksum
    expected = {None: manifest.event_sum + manifest.fact_sum, FACTS: manifest.fact_sum}
    if total != expected.get(agent, total):
        raise Damaged("a chunk is missing")
    return chunks


def _sum(rows: Iterable[tuple[str, bytes]]) -> int:
    return sum([checksum(key, body) for key, body in rows])


def write_run(db: sqlite3.Connection, update: Update) -> bool:
    """False if the run was saved by another since it was loaded, or is forgotten."""
    head, stored = update.head, read_head(db, update.head.id)
    forgotten = db.execute("SELECT 1 FROM forgotten WHERE id = ?", (head.id,)).fetchone()
    if forgotten or head.version != (stored.version if stored else 0):
        return False
    manifest = _manifest(db, head.id) or Manifest(_next_number(db), head.id, head.kind)
    run, state_sum = manifest.n, manifest.state_sum
    if stored and stored.revision != head.revision:
        db.execute("DELETE FROM states WHERE run = ?", (run,))
        db.execute("DELETE FROM cursors WHERE run = ?", (run,))
        state_sum = 0
    for table, rows in (("states", update.states), ("cursors", update.cursors)):
        if stored:
            own, keys = f"FROM {table} WHERE run = ? AND key = ?", [(run, key) for key, _ in rows]
            state_sum -= _sum(row for key in keys for row in db.execute(f"SELECT key, body {own}", key))
            db.executemany(f"DELETE {own}", keys)
        added = {key: body for key, body in rows if body is not None}.items()
        state_sum += _sum(added)
        db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", [(run, key, body) for key, body in added])
    growth = _write_chunks(db, manifest, update)
    head = head._replace(version=head.version + 1)
    packed = manifest._replace(
        version=head.version,
        last=head.last,
        fact_sum=manifest.fact_sum + growth.pop(FACTS, 0),
        event_sum=manifest.event_sum + sum(growth.values()),
        state_sum=state_sum,
    ).pack()
    folders = "".join(f"\n{folder}" for folder in update.folders)
    summary = update.summary and with_checksum(head.id, update.summary)
    values = (run, *head, folders, packed, summary)
    columns = f"n, {HEAD}, folders, manifest, summary"
    db.execute(f"REPLACE INTO runs ({columns}) VALUES ({', '.join('?' for _ in values)})", values)
    db.execute("REPLACE INTO manifests VALUES (?, ?)", (run, packed))
    return True


def _next_number(db: sqlite3.Connection) -> int:
    """That of a forgotten run is not used again."""
    (number,) = db.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence").fetchone()
    if db.execute("SELECT 1 FROM runs WHERE n >= ?", (number,)).fetchone() or type(number) is not int:
        raise Damaged("the count of runs has changed")
    return number


def _write_chunks(db: sqlite3.Connection, manifest: Manifest, update: Update) -> dict[str, int]:
    """Returns by how much the sum of each agent's checksums has grown."""
    run, growth = manifest.n, dict[str, int]()
    for agent in update.rewritten:
        growth[agent] = -sum(chunk.checksum(run) for chunk in _chunks(db, manifest, agent))
        db.execute("DELETE FROM chunks WHERE run = ? AND agent = ?", (run, agent))
    for chunk in update.chunks:
        small = _take_small_chunks(db, run, chunk) if manifest.version else []
        if small:
            chunk = Chunk.of(
                chunk.agent, chunk.revision, [row for own in (*small, chunk) for row in own.rows()]
            )
        added = chunk.checksum(run)
        db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", (run, added, *chunk))
        growth[chunk.agent] = growth.get(chunk.agent, 0) + added - sum(own.checksum(run) for own in small)
    return growth


def _take_small_chunks(db: sqlite3.Connection, run: int, new: Chunk) -> list[Chunk]:
    """Only the latest are joined, so the cost of a save does not grow with the run."""
    own, values = "FROM chunks WHERE run = ? AND agent = ? AND revision = ?", (run, new.agent, new.revision)
    query = f"SELECT rowid, length(body) {own} ORDER BY rowid DESC LIMIT {_SMALL_CHUNKS_KEPT}"
    latest = db.execute(query, values).fetchall()
    if len(latest) < _SMALL_CHUNKS_KEPT or any(size >= _SMALL_CHUNK for _, size in latest):
        return []
    since = (*values, min(rowid for rowid, _ in latest))
    bodies = db.execute(f"SELECT body {own} AND rowid >= ? ORDER BY rowid", since).fetchall()
    db.execute(f"DELETE {own} AND rowid >= ?", since)
    return [new._replace(body=body) for (body,) in bodies]


def erase_run(db: sqlite3.Connection, run_id: str) -> None:
    for table in ("chunks", "states", "cursors", "manifests"):
        db.execute(f"DELETE FROM {table} WHERE run = (SELECT n FROM runs WHERE id = ?)", (run_id,))
    db.execute("DELETE FROM runs WHERE id = ?", (run_id,))
    db.execute("DELETE FROM notes WHERE key = ?", (run_id,))


def note_in(topic: str, key: str, stored: bytes) -> Any:
    return checked_value(f"{topic} {key}", stored)


def write_note(db: sqlite3.Connection, topic: str, key: str, value: object) -> None:
    """None removes it."""
    if value is None:
        db.execute("DELETE FROM notes WHERE topic = ? AND key = ?", (topic, key))
    else:
        body = with_checksum(f"{topic} {key}", as_json(value))
        db.execute("REPLACE INTO notes VALUES (?, ?, ?)", (topic, key, body))
