"""Opens the store's file: makes it, checks its format, and sets a damaged one aside."""

import os
import sqlite3
import time

from agenttime_tui.errors import Problem

FORMAT = 1
FILE_NAME = "history.db"
BUSY_S = 20.0

# `chunks` is the history: every event and fact. `runs.profile`, `tracks` and `files` can be made again.
_SCHEMA = (
    """CREATE TABLE runs (
        n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        version INTEGER NOT NULL, revision INTEGER NOT NULL, gap REAL NOT NULL,
        signature INTEGER NOT NULL, live INTEGER NOT NULL, last REAL NOT NULL, profile BLOB)""",
    "CREATE INDEX runs_by_time ON runs (kind, last)",
    "CREATE INDEX live_runs ON runs (kind) WHERE live",
    "CREATE TABLE chunks (run INTEGER NOT NULL, agent TEXT NOT NULL, body BLOB NOT NULL)",
    "CREATE INDEX chunks_by_agent ON chunks (run, agent)",
    """CREATE TABLE tracks (
        run INTEGER NOT NULL, agent TEXT NOT NULL, state BLOB NOT NULL, UNIQUE (run, agent))""",
    """CREATE TABLE files (
        run INTEGER NOT NULL, path TEXT NOT NULL, cursor BLOB NOT NULL, PRIMARY KEY (run, path)
    ) WITHOUT ROWID""",
    "CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE notes (topic TEXT NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (topic, key))",
)


class Damaged(sqlite3.DatabaseError):
    """The file is SQLite's, but what it holds does not read."""


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Damaged) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_file(path: str) -> sqlite3.Connection:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    if not os.path.exists(path):
        # SQLite gives its side files the mode of this one.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = _connect(path)
    try:
        _prepare(db, path)
        db.execute("PRAGMA synchronous = NORMAL")  # with WAL, a power cut loses only what the logs still hold
        db.execute("PRAGMA cache_size = -512")  # KB; the system caches the file too
    except BaseException:
        db.close()
        raise
    return db


def open_memory(path: str) -> sqlite3.Connection:
    """A store that is not saved, starting from whatever can still be read of the one at `path`."""
    from pathlib import Path

    # Where the folder is read-only, SQLite cannot make its side files, and must be told not to try.
    for mode in ("mode=ro", "immutable=1", ""):
        db = _connect(":memory:")
        try:
            if mode:
                stored = _connect(f"{Path(path).absolute().as_uri()}?{mode}")
                try:
                    stored.execute("SELECT count(*) FROM runs")
                    stored.backup(db)
                finally:
                    stored.close()
                if db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    continue
            _prepare(db, path)
            break
        except sqlite3.Error:
            db.close()
    return db


def set_aside(path: str) -> str:
    """Rename a damaged store, with its side files, and return the new name."""
    aside = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    for suffix in ("-wal", "-shm", ""):
        if os.path.exists(path + suffix):
            os.replace(path + suffix, aside + suffix)
    return aside


def _connect(target: str) -> sqlite3.Connection:
    uri = target.startswith("file:")
    return sqlite3.connect(target, timeout=BUSY_S, isolation_level=None, check_same_thread=False, uri=uri)


def _prepare(db: sqlite3.Connection, path: str) -> None:
    found = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise Problem(
            f"{path} has format {found}, and this release reads format {FORMAT}: upgrade agenttime."
        )
    if found == FORMAT:
        return
    _use_wal(db)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if db.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
            return  # another process was quicker
        if db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            raise Damaged("it has no format version")
        for statement in _SCHEMA:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _use_wal(db: sqlite3.Connection) -> None:
    """This change does not wait for a lock by itself."""
    deadline = time.monotonic() + BUSY_S
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
