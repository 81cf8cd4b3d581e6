"""Reads and writes history. Any number of processes may do so at once."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from agenttime_tui.history import chunks, database
from agenttime_tui.timing.model import RunKind
from agenttime_tui.timing.run_summary import RunSummary, unpack_summary

_SMALL_CHUNK = 400  # bytes; a watch saves a few events at a time
_SMALL_CHUNKS_KEPT = 24
_RETRY_S = 300.0  # after the file could not be written

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Head(NamedTuple):
    """A run's row."""

    id: str
    kind: RunKind
    version: int  # counts saves, so that a writer can tell that another came first
    revision: int  # of the readers and the engine that made its cursors, tracks and profile
    gap: float
    signature: int  # of its files when they were last read
    live: bool
    last: float


_HEAD = ", ".join(Head._fields)


class Saved(NamedTuple):
    head: Head
    facts: list[Any]
    states: list[tuple[str, Any]]
    cursors: list[tuple[str, Any]]


class Update(NamedTuple):
    head: Head  # with the version that it builds on
    summary: bytes | None
    chunks: list[tuple[str, bytes]]
    states: list[tuple[str, bytes]]
    cursors: list[tuple[str, bytes]]


def _guarded(method: Callable[Concatenate["Store", _P], _T]) -> Callable[Concatenate["Store", _P], _T]:
    """A damaged store is replaced by a new one, and one that cannot be written by a copy in memory."""

    @wraps(method)
    def guarded(store: "Store", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        for _ in ("as it is", "replaced"):
            try:
                return method(store, *args, **kwargs)
            except sqlite3.DatabaseError as error:
                store.recover(error)
        return method(store, *args, **kwargs)

    return guarded


class Store:
    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, database.FILE_NAME)
        self.not_saving = ""  # why, if so
        self.set_aside = ""  # where a damaged store went
        self.generation = 0  # counts the databases that have stood behind this object
        self._db: sqlite3.Connection | None = None
        self._inode = 0
        self._opened_at = 0.0
        self._marks: dict[RunKind, tuple[object, object]] = {}
        self.reopen()

    @property
    def db(self) -> sqlite3.Connection:
        assert self._db
        return self._db

    def reopen(self) -> None:
        """Try the file, whether for the first time or after it could not be written."""
        self._opened_at = time.monotonic()
        try:
            self._use(database.open_file(self.path), "")
        except (sqlite3.DatabaseError, OSError) as error:
            if not self.not_saving:
                self.recover(error)

    def keep_open(self) -> None:
        if self.replaced() or (self.not_saving and time.monotonic() - self._opened_at > _RETRY_S):
            self.reopen()

    def recover(self, error: sqlite3.DatabaseError | OSError) -> None:
        if isinstance(error, sqlite3.DatabaseError) and database.is_damage(error) and not self.not_saving:
            try:
                self.close()
                if not self._inode or not self.replaced():  # else another process has seen to it
                    self.set_aside = database.set_aside(self.path)
                self._use(database.open_file(self.path), "")
                if self.set_aside:
                    from agenttime_tui.history.salvage import salvage

                    salvage(self.set_aside, self.db)
                return
            except (sqlite3.DatabaseError, OSError) as further:
                error = further
        cause = error.strerror if isinstance(error, OSError) else str(error)
        self._use(database.open_memory(self.path), cause or "it cannot be written")

    def replaced(self) -> bool:
        """Whether the file is no longer the one that was opened."""
        return self._inode_now() != self._inode

    def _inode_now(self) -> int:
        return os.stat(self.path).st_ino if os.path.exists(self.path) else 0

    def _use(self, db: sqlite3.Connection, not_saving: str) -> None:
        self.close()
        self._db, self.not_saving, self._inode = db, not_saving, self._inode_now()
        self.generation += 1

    def notices(self) -> list[str]:
        """What the user must be told of the store."""
        notices = [f"History is not being saved ({self.not_saving}): {self.path}"] * bool(self.not_saving)
        rebuilt = f"History was damaged, and is being rebuilt. The old file is kept as {self.set_aside}"
        return notices + [rebuilt] * bool(self.set_aside)

    def close(self) -> None:
        if self._db:
            self._db.close()

    @_guarded
    def heads(self, kind: RunKind, live_only: bool = False) -> dict[str, Head]:
        query = f"SELECT {_HEAD} FROM runs WHERE kind = ?{' AND live' if live_only else ''}"
        return {row[0]: Head._make(row) for row in self.db.execute(query, (kind,))}

    @_guarded
    def head(self, run_id: str) -> Head | None:
        row = self.db.execute(f"SELECT {_HEAD} FROM runs WHERE id = ?", (run_id,)).fetchone()
        return Head._make(row) if row else None

    @_guarded
    def summaries(self, kind: RunKind, latest: int, revision: int, gap: float) -> list[RunSummary | Head]:
        """The latest first. A run whose profile was made with another revision or gap gives its head."""
        current = "revision = ? AND gap = ?"
        query = f"SELECT id, {current}, profile FROM runs WHERE kind = ? ORDER BY last DESC LIMIT ?"
        rows = self.db.execute(query, (revision, gap, kind, latest)).fetchall()
        found = (
            body and unpack_summary(chunks.value_in(body)) if is_current else self.head(run_id)
            for run_id, is_current, body in rows
        )
        return list(filter(None, found))

    @_guarded
    def history_mark(self, kind: RunKind) -> object:
        """Changes whenever the finished runs do. It is worked out again only after some write."""
        writes = self.generation, self.db.execute("PRAGMA data_version").fetchone(), self.db.total_changes
        if kind not in self._marks or self._marks[kind][0] != writes:
            query = "SELECT count(*), total(n + version), total(gap) FROM runs WHERE kind = ? AND NOT live"
            self._marks[kind] = writes, self.db.execute(query, (kind,)).fetchone()
        return self._marks[kind][1]

    @_guarded
    def load(self, run_id: str) -> Saved | None:
        with self.db as db:
            db.execute("BEGIN")
            row = db.execute(f"SELECT n, {_HEAD} FROM runs WHERE id = ?", (run_id,)).fetchone()
            if not row:
                return None
            return Saved(
                Head._make(row[1:]),
                self._rows(run_id, chunks.FACTS).get(chunks.FACTS, []),
                self._values("SELECT agent, state FROM tracks WHERE run = ?", row[0]),
                self._values("SELECT path, cursor FROM files WHERE run = ?", row[0]),
            )

    def _values(self, query: str, parameter: int | str) -> list[tuple[str, Any]]:
        return [(key, chunks.value_in(body)) for key, body in self.db.execute(query, (parameter,))]

    @_guarded
    def rows(self, run_id: str, agent: str | None = None) -> dict[str, list[Any]]:
        """The events of one agent or of all, and the facts, in the order of their saving."""
        return self._rows(run_id, agent)

    def _rows(self, run_id: str, agent: str | None) -> dict[str, list[Any]]:
        query = "SELECT agent, body FROM chunks WHERE run = (SELECT n FROM runs WHERE id = ?)"
        if agent is None:
            return chunks.rows_in(self.db.execute(f"{query} ORDER BY agent, rowid", (run_id,)))
        return chunks.rows_in(self.db.execute(f"{query} AND agent = ? ORDER BY rowid", (run_id, agent)))

    def save(self, update: Update) -> bool:
        """All or nothing. False if the run was saved by another since it was loaded, or is forgotten."""
        return self.save_all([update])[0]

    @_guarded
    def save_all(self, updates: list[Update]) -> list[bool]:
        """As `save`, in one transaction."""
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            return [self._write(update) for update in updates]

    def _write(self, update: Update) -> bool:
        db, head = self.db, update.head
        row = db.execute("SELECT n, version, revision FROM runs WHERE id = ?", (head.id,)).fetchone()
        if (row[1] if row else 0) != head.version or (not row and self.is_forgotten(head.id)):
            return False
        if row and row[2] != head.revision:
            for table in ("tracks", "files"):
                db.execute(f"DELETE FROM {table} WHERE run = ?", (row[0],))
        values = (row and row[0], *head._replace(version=head.version + 1), update.summary)
        run = db.execute(f"REPLACE INTO runs (n, {_HEAD}, profile) VALUES ({'?,' * 9}?)", values).lastrowid
        for table, rows in (
            ("chunks", update.chunks),
            ("tracks", update.states),
            ("files", update.cursors),
        ):
            db.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", [(run, *pair) for pair in rows])
        for agent in {agent for agent, _ in update.chunks} if row else ():
            self._join_chunks(row[0], agent)
        return True

    def _join_chunks(self, run: int, agent: str) -> None:
        """Only the latest small chunks are joined, so the cost of a save does not grow with the run."""
        query = (
            "SELECT rowid, length(body) FROM chunks WHERE run = ? AND agent = ? ORDER BY rowid DESC LIMIT ?"
        )
        latest = self.db.execute(query, (run, agent, _SMALL_CHUNKS_KEPT)).fetchall()
        if len(latest) == _SMALL_CHUNKS_KEPT and all(size < _SMALL_CHUNK for _, size in latest):
            where, values = (
                "FROM chunks WHERE run = ? AND agent = ? AND rowid >= ?",
                (run, agent, latest[-1][0]),
            )
            bodies = self.db.execute(f"SELECT body {where} ORDER BY rowid", values).fetchall()
            joined = chunks.pack([row for (body,) in bodies for row in chunks.unpack(body)])
            self.db.execute(f"DELETE {where}", values)
            self.db.execute("INSERT INTO chunks VALUES (?, ?, ?)", (run, agent, joined))

    @_guarded
    def forget(self, run_id: str) -> None:
        """Erase a run, and keep any later scan from bringing it back."""
        self.db.execute("PRAGMA secure_delete = ON")
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            for table in ("chunks", "tracks", "files"):
                db.execute(f"DELETE FROM {table} WHERE run = (SELECT n FROM runs WHERE id = ?)", (run_id,))
            db.execute("DELETE FROM runs WHERE id = ?", (run_id,))
            db.execute("DELETE FROM notes WHERE key = ?", (run_id,))
            db.execute("REPLACE INTO forgotten VALUES (?)", (run_id,))

    @_guarded
    def unforget(self, run_id: str) -> None:
        self.db.execute("DELETE FROM forgotten WHERE id = ?", (run_id,))
        self.db.execute("DELETE FROM notes WHERE topic = 'swept'")

    @_guarded
    def check(self) -> None:
        """Read every page and every chunk; damage is dealt with as it is anywhere else."""
        if self.db.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise database.Damaged("its pages do not add up")
        for (body,) in self.db.execute("SELECT body FROM chunks"):
            chunks.unpack(body)

    @_guarded
    def forgotten(self) -> set[str]:
        return {run_id for (run_id,) in self.db.execute("SELECT id FROM forgotten")}

    def is_forgotten(self, run_id: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM forgotten WHERE id = ?", (run_id,)).fetchone())

    @_guarded
    def note(self, topic: str, key: str = "") -> Any:
        """A small JSON value kept beside the runs, or None. Those keyed by a run's id go with the run."""
        row = self.db.execute("SELECT body FROM notes WHERE topic = ? AND key = ?", (topic, key)).fetchone()
        return chunks.value_in(row[0]) if row else None

    @_guarded
    def notes(self, topic: str) -> dict[str, Any]:
        return dict(self._values("SELECT key, body FROM notes WHERE topic = ?", topic))

    @_guarded
    def set_notes(self, topic: str, values: Mapping[str, object]) -> None:
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            rows = [(topic, key, chunks.as_json(value)) for key, value in values.items()]
            db.executemany("REPLACE INTO notes VALUES (?, ?, ?)", rows)
            removed = [(topic, key) for key, value in values.items() if value is None]
            db.executemany("DELETE FROM notes WHERE topic = ? AND key = ?", removed)
