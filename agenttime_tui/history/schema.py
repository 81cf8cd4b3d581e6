"""The store's tables."""

import sqlite3

FORMAT = 2
PAGE_BYTES = 4096

# `chunks` is the history: every event and fact. Summaries, `states` and `cursors` can be made again.
# `manifests` holds a second copy of `runs.manifest`, on other pages.
_TABLES = (
    """CREATE TABLE runs (
        n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        version INTEGER NOT NULL, revision INTEGER NOT NULL, gap REAL NOT NULL,
        signature INTEGER NOT NULL, live INTEGER NOT NULL, last REAL NOT NULL, incomplete INTEGER NOT NULL,
        folders TEXT NOT NULL, manifest BLOB NOT NULL, summary BLOB)""",
    "CREATE INDEX runs_by_time ON runs (kind, last)",
    "CREATE INDEX live_runs ON runs (kind) WHERE live",
    "CREATE INDEX incomplete_runs ON runs (kind) WHERE incomplete",
    "CREATE TABLE manifests (run INTEGER PRIMARY KEY, manifest BLOB NOT NULL)",
    """CREATE TABLE chunks (
        run INTEGER NOT NULL, checksum INTEGER NOT NULL,
        agent TEXT NOT NULL, revision INTEGER NOT NULL, body BLOB NOT NULL)""",
    "CREATE INDEX chunks_by_agent ON chunks (run, agent, revision)",
    "CREATE TABLE states (run INTEGER NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (run, key))",
    """CREATE TABLE cursors (
        run INTEGER NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (run, key)) WITHOUT ROWID""",
    "CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE notes (topic TEXT NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (topic, key))",
)

# These notes say what was already worked out or read, which a new store must not believe.
# Only format 1 has "digests".
REMADE_TOPICS = ("swept", "digests", "session summaries", "measure cursors", "cost curves", "account use")


def create_tables(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT}")
