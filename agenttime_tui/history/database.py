"""Opens the store's file, or a copy of it in memory, and puts a rebuilt one in its place.

The file has a rollback journal and no write-ahead log. That log needs memory that all processes share,
which those on two machines with one home folder cannot have: see sqlite.org/useovernet.html.
"""

import os
import sqlite3
import time
from contextlib import closing, suppress

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import Damaged
from agenttime_tui.history.schema import FORMAT, PAGE_BYTES, create_tables

FILE_NAME = "history.db"
_SIDE_FILES = ("-journal", "-wal", "-shm")
_COPY_PATIENCE_S = 0.1
_OLD_RELEASE_PATIENCE_S = 2.0

# The disk or another process is at fault. Any other error means that the file's content is.
_OUTSIDE_FAULTS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)
# The latter comes of an error message that quotes a damaged name.
FAULTS = (sqlite3.DatabaseError, OSError, UnicodeDecodeError)


def is_damage(error: Exception) -> bool:
    return not isinstance(error, OSError | sqlite3.ProgrammingError) and _code(error) not in _OUTSIDE_FAULTS


def _code(error: Exception) -> int:
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF


def create_file(path: str) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    if not os.path.exists(path):
        # SQLite gives its journal the mode of this file.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def open_file(path: str, patience_s: float) -> sqlite3.Connection:
    """`patience_s` is how long it waits for another process's lock."""
    deadline = time.monotonic() + min(patience_s, _OLD_RELEASE_PATIENCE_S)
    while True:
        db = _connect(path, patience_s)
        try:
            if _format(db, path) == FORMAT or _leave_write_ahead_log(db):
                _prepare(db, path)
                return db
            if time.monotonic() > deadline:
                raise OSError(0, "an older agenttime has it open; close that one")
        except BaseException:
            db.close()
            raise
        db.close()  # or two that start together would each wait for the other
        time.sleep(0.005 + os.getpid() % 10 / 500)


def _leave_write_ahead_log(db: sqlite3.Connection) -> bool:
    """Format 1 had one. False while another process has the file open, and so might write in that format."""
    try:
        db.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def open_memory() -> sqlite3.Connection:
    db = _connect(":memory:")
    _prepare(db, "")
    return db


def copy_to_memory(path: str) -> sqlite3.Connection:
    """Raises one of `FAULTS` if the file cannot be read whole."""
    try:
        return _copy(path, "mode=ro")
    except FAULTS:  # it is locked, or SQLite cannot make a side file: tell it not to try
        return _copy(path, "immutable=1")


def _copy(path: str, mode: str) -> sqlite3.Connection:
    db = _connect(":memory:")
    try:
        with closing(connect_to_read(path, mode)) as stored:
            stored.execute("BEGIN")  # with the lock in hand, the backup cannot wait for one for ever
            stored.execute("SELECT count(*) FROM sqlite_master").fetchall()
            stored.backup(db)
        _prepare(db, path)
    except BaseException:
        db.close()
        raise
    return db


def connect_to_read(path: str, mode: str) -> sqlite3.Connection:
    from pathlib import Path

    return _connect(f"{Path(path).absolute().as_uri()}?{mode}", _COPY_PATIENCE_S)


def replace_damaged(path: str, inode: int, rebuilt: sqlite3.Connection) -> str:
    """Returns the name under which the damaged file is kept, or nothing if another process was quicker.

    A store is in its place at every moment.
    """
    import shutil

    aside = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    unfinished = f"{path}.{os.getpid()}.part"
    leftovers = [unfinished, aside]
    try:
        create_file(unfinished)
        with closing(_connect(unfinished)) as db:
            rebuilt.backup(db)
        create_file(aside)
        shutil.copyfile(path, aside)
        if os.stat(path).st_ino != inode:
            return ""
        for suffix in _SIDE_FILES:
            with suppress(FileNotFoundError):
                os.replace(path + suffix, aside + suffix)
        os.replace(unfinished, path)
        leftovers = []
        return aside
    finally:
        for own in leftovers:
            with suppress(OSError):
                os.remove(own)


def _connect(target: str, patience_s: float = 0.0) -> sqlite3.Connection:
    uri = target.startswith("file:")
    return sqlite3.connect(target, timeout=patience_s, isolation_level=None, check_same_thread=False, uri=uri)


def _format(db: sqlite3.Connection, path: str) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise Problem(
            f"{path} has format {found}, and this release reads format {FORMAT}: upgrade agenttime."
        )
    return found


def _prepare(db: sqlite3.Connection, path: str) -> None:
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA secure_delete = ON")  # so that no salvage finds a row that was deleted
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("PRAGMA cache_size = -2048")  # KB; enough for what a watch reads at each save
    if _format(db, path) == FORMAT:
        return
    db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    with db:
        db.execute("BEGIN IMMEDIATE")
        found = _format(db, path)  # another process may have been quicker
        if found == 1:
            from agenttime_tui.history.migration import migrate

            migrate(db)
        elif found != FORMAT:
            if db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                raise Damaged("it has no format version")
            create_tables(db)
    if found == 1:
        with suppress(sqlite3.OperationalError):  # it only gives back the old tables' room
            db.execute("VACUUM")
