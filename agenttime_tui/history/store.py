"""Reads and writes history. Any number of processes may do so at once."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from agenttime_tui.history import database, tables
from agenttime_tui.history.chunks import Chunk, Damaged, checked_value
from agenttime_tui.history.tables import HEAD, Head, Saved, Update
from agenttime_tui.timing.model import RunKind
from agenttime_tui.timing.run_summary import RunSummary, unpack_summary

PATIENCE_S = 20.0  # for another process's lock
SHORT_PATIENCE_S = 0.4  # for `status` and the hook, whose news the logs still hold afterwards
_RETRY_S = 300.0  # after the file could not be written
_RECOVERIES = 4  # the file may be replaced, prove damaged, and then not take a write

# By the table, each of its indexes, and the copies of the manifests.
_COUNTS_OF_RUNS = """SELECT
    (SELECT count(*) FROM runs NOT INDEXED WHERE version > 0),
    (SELECT count(*) FROM runs WHERE id > '' AND id NOT IN (SELECT id FROM forgotten)),
    (SELECT count(*) FROM runs WHERE kind IN ('workflow', 'session')),
    (SELECT count(*) FROM manifests)"""

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _guarded(method: Callable[Concatenate["Store", _P], _T]) -> Callable[Concatenate["Store", _P], _T]:
    """A damaged store is replaced by a new one, and one that cannot be written by a copy in memory."""

    @wraps(method)
    def guarded(store: "Store", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        for _ in range(_RECOVERIES):
            store.follow_file()
            try:
                return method(store, *args, **kwargs)
            except database.FAULTS as error:
                store.recover(error)
        return method(store, *args, **kwargs)

    return guarded


class Store:
    _db: sqlite3.Connection

    def __init__(self, folder: str, patience_s: float = PATIENCE_S) -> None:
        self.path = os.path.join(folder, database.FILE_NAME)
        self.not_saving = ""  # why, if so
        self.generation = 0  # counts the databases that have stood behind this object
        self._patience_s = patience_s
        self._set_aside = ""  # where a damaged store went
        self._rebuilds = 0  # since the last save; one that never ends would fill the disk
        self._inode = 0
        self._opened_at = 0.0
        self._marks: dict[RunKind, tuple[object, object]] = {}
        self._open()

    # The file.

    def _open(self) -> None:
        self._opened_at = time.monotonic()
        try:
            database.create_file(self.path)
            self._inode = self._inode_now()
            self._use(database.open_file(self.path, self._patience_s))
        except database.FAULTS as error:
            if not self.not_saving:
                self.recover(error)

    def follow_file(self) -> None:
        """A connection to a file that was replaced would take the new file's journal for its own."""
        if not self.not_saving and self._inode_now() != self._inode:
            self._open()

    def keep_open(self) -> None:
        self.follow_file()
        if self.not_saving and time.monotonic() - self._opened_at > _RETRY_S:
            self._open()

    def recover(self, error: Exception) -> None:
        self.close()
        if database.is_damage(error):
            self._rebuilds += 1
            if self._rebuilds > _RECOVERIES:
                raise error
            self._rebuild()
            return
        try:
            self._use(database.copy_to_memory(self.path), _cause(error))
        except database.FAULTS:
            self._use(self._salvaged(), _cause(error))

    def _rebuild(self) -> None:
        rebuilt = self._salvaged()
        if self.not_saving:
            self._use(rebuilt, self.not_saving)
            return
        try:
            self._set_aside = database.replace_damaged(self.path, self._inode, rebuilt) or self._set_aside
            self._inode = self._inode_now()
            self._use(database.open_file(self.path, self._patience_s))
            rebuilt.close()
        except database.FAULTS as error:
            self._use(rebuilt, _cause(error))

    def _salvaged(self) -> sqlite3.Connection:
        from agenttime_tui.history.salvage import salvage

        try:
            return salvage(self.path)
        except OSError:
            return database.open_memory()

    def _inode_now(self) -> int:
        with suppress(OSError):
            return os.stat(self.path).st_ino
        return 0

    def _use(self, db: sqlite3.Connection, not_saving: str = "") -> None:
        self.close()
        self._db, self.not_saving = db, not_saving
        self.generation += 1

    def close(self) -> None:
        if self.generation:
            self._db.close()

    def notices(self) -> list[str]:
        """What the user must be told of the store."""
        notices = []
        if self.not_saving:
            notices.append(f"History is not being saved ({self.not_saving}): {self.path}")
        if self._set_aside:
            notices.append(f"History was damaged, and was rebuilt. The old file is kept as {self._set_aside}")
        return notices

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        with self._db as db:
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield db

    @_guarded
    def check(self, thorough: bool) -> None:
        """Look for a run that is missing from its list or, if `thorough`, for any damage."""
        if thorough and self._db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise Damaged("its pages do not add up")
        if len(set(self._db.execute(_COUNTS_OF_RUNS).fetchone())) > 1:
            raise Damaged("a run is missing")
        if not thorough:
            return
        for run_id, summary in self._db.execute("SELECT id, summary FROM runs").fetchall():
            with self._transaction() as db:
                tables.read_run(db, run_id)
                tables.read_chunks(db, run_id, None)
            if summary is not None:
                checked_value(run_id, summary)
        for topic, key, body in self._db.execute("SELECT topic, key, body FROM notes").fetchall():
            tables.note_in(topic, key, body)

    # Runs.

    @_guarded
    def heads(self, kind: RunKind, live_only: bool = False) -> dict[str, Head]:
        query = f"SELECT {HEAD} FROM runs WHERE kind = ?{' AND live' if live_only else ''}"
        return {head.id: head for head in map(Head._make, self._db.execute(query, (kind,)).fetchall())}

    @_guarded
    def incomplete(self, kind: RunKind) -> list[Head]:
        query = f"SELECT {HEAD} FROM runs WHERE kind = ? AND incomplete"
        return list(map(Head._make, self._db.execute(query, (kind,)).fetchall()))

    @_guarded
    def head(self, run_id: str) -> Head | None:
        return tables.read_head(self._db, run_id)

    @_guarded
    def active_under(self, folder: str, since: float) -> list[Head]:
        """The runs and sessions below the folder that have a line from `since` on."""
        recent = "kind IN ('workflow', 'session') AND last >= ?"  # so that it can use the index
        query = f"SELECT {HEAD} FROM runs WHERE {recent} AND instr(folders, ?)"
        return list(map(Head._make, self._db.execute(query, (since, _opening(folder))).fetchall()))

    @_guarded
    def ids_under(self, folders: Iterable[str]) -> set[str]:
        """The runs and sessions that have, or had, logs below one of the folders."""
        query = "SELECT id FROM runs WHERE instr(folders, ?)"
        openings = map(_opening, folders)
        return {run_id for opening in openings for (run_id,) in self._db.execute(query, (opening,))}

    @_guarded
    def summaries(self, kind: RunKind, latest: int, revision: int, gap: float) -> list[RunSummary | Head]:
        """The latest first. A run whose summary was made with another revision or gap gives its head."""
        current = "revision = ? AND gap = ?"
        query = f"SELECT id, {current}, summary FROM runs WHERE kind = ? ORDER BY last DESC LIMIT ?"
        found: list[RunSummary | Head] = []
        for run_id, is_current, body in self._db.execute(query, (revision, gap, kind, latest)).fetchall():
            if is_current and body is not None:
                found.append(unpack_summary(checked_value(run_id, body)))
            elif not is_current and (head := tables.read_head(self._db, run_id)):
                found.append(head)
        return found

    @_guarded
    def history_mark(self, kind: RunKind) -> object:
        """Changes whenever the finished runs do. It is worked out again only after some write."""
        writes = self.generation, self._db.execute("PRAGMA data_version").fetchone(), self._db.total_changes
        if kind not in self._marks or self._marks[kind][0] != writes:
            query = "SELECT count(*), total(n + version), total(gap) FROM runs WHERE kind = ? AND NOT live"
            self._marks[kind] = writes, self._db.execute(query, (kind,)).fetchone()
        return self._marks[kind][1]

    @_guarded
    def load(self, run_id: str) -> Saved | None:
        with self._transaction() as db:
            return tables.read_run(db, run_id)

    @_guarded
    def chunks(self, run_id: str, agent: str | None = None) -> list[Chunk]:
        """Of one agent, or of all with the facts, in the order of their saving."""
        with self._transaction() as db:
            return tables.read_chunks(db, run_id, agent)

    def save(self, updates: Sequence[Update]) -> list[bool]:
        """All or nothing. False for a run that another has saved since it was loaded, or is forgotten."""
        return self._save(updates, self.generation) if updates else []

    @_guarded
    def _save(self, updates: Sequence[Update], generation: int) -> list[bool]:
        if generation != self.generation:  # they build on what another database held
            return [False for _ in updates]
        with self._transaction(writes=True) as db:
            saved = [tables.write_run(db, update) for update in updates]
        self._rebuilds = 0
        return saved

    # Forgetting.

    @_guarded
    def forget(self, run_ids: Sequence[str], for_good: bool = True) -> None:
        """`for_good` also keeps any later look at the logs from bringing them back."""
        with self._transaction(writes=True) as db:
            for run_id in run_ids:
                tables.erase_run(db, run_id)
                if for_good:
                    db.execute("REPLACE INTO forgotten VALUES (?)", (run_id,))

    @_guarded
    def compact(self) -> None:
        """A row that was moved within the file leaves a copy behind, which only this removes."""
        self._db.execute("VACUUM")

    @_guarded
    def unforget(self, run_ids: Sequence[str]) -> None:
        with self._transaction(writes=True) as db:
            db.executemany("DELETE FROM forgotten WHERE id = ?", [(run_id,) for run_id in run_ids])
            db.execute("DELETE FROM notes WHERE topic = 'swept'")

    @_guarded
    def forgotten(self) -> set[str]:
        return {run_id for (run_id,) in self._db.execute("SELECT id FROM forgotten")}

    # Notes, for `notes.Topic`.

    @_guarded
    def note(self, topic: str, key: str) -> Any:
        row = self._db.execute("SELECT body FROM notes WHERE topic = ? AND key = ?", (topic, key)).fetchone()
        return tables.note_in(topic, key, row[0]) if row else None

    @_guarded
    def notes(self, topic: str) -> dict[str, Any]:
        rows = self._db.execute("SELECT key, body FROM notes WHERE topic = ?", (topic,)).fetchall()
        return {key: tables.note_in(topic, key, body) for key, body in rows}

    @_guarded
    def set_notes(self, topic: str, values: Mapping[str, object]) -> None:
        with self._transaction(writes=True) as db:
            for key, value in values.items():
                tables.write_note(db, topic, key, value)


def _opening(folder: str) -> str:
    """How the entry of anything below it begins, in the column `folders`."""
    return f"\n{folder}{os.sep}".encode(errors="replace").decode()


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else str(error)) or "it cannot be written"
