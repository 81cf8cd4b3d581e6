"""Brings a store of format 1 up to date, inside the caller's transaction."""

import sqlite3

from agenttime_tui.history import schema, tables
from agenttime_tui.history.chunks import Chunk, Damaged, as_json, value_in
from agenttime_tui.history.tables import Head, Update

FORMAT_1_REVISION = 1  # of its readers
_FORMAT_1_TABLES = ("runs", "chunks", "tracks", "files", "forgotten", "notes")


def migrate(db: sqlite3.Connection) -> None:
    """Events and facts are copied as they are. Their figures are worked out again when first needed."""
    # This format has no checksums over a run, so damage must show now or it never will.
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise Damaged("its pages do not add up")
    for index in ("runs_by_time", "live_runs", "chunks_by_agent"):
        db.execute(f"DROP INDEX {index}")
    for table in _FORMAT_1_TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.execute("CREATE INDEX old_chunks_by_run ON old_chunks (run)")
    schema.create_tables(db)
    for number, run_id, kind, live, last in db.execute(
        "SELECT n, id, kind, live, last FROM old_runs"
    ).fetchall():
        rows = db.execute("SELECT agent, body FROM old_chunks WHERE run = ? ORDER BY rowid", (number,))
        chunks = [Chunk(agent, FORMAT_1_REVISION, body) for agent, body in rows]
        for chunk in chunks:
            chunk.rows()
        head = Head(run_id, kind, revision=FORMAT_1_REVISION, live=live, last=last)
        tables.write_run(db, Update(head, chunks, cursors=_skipped_counts(db, number)))
    db.execute("INSERT INTO forgotten SELECT id FROM old_forgotten")
    for topic, key, body in db.execute("SELECT topic, key, body FROM old_notes").fetchall():
        if topic not in schema.REMADE_TOPICS:
            tables.write_note(db, topic, key, value_in(body))
    for table in _FORMAT_1_TABLES:
        db.execute(f"DROP TABLE old_{table}")


def _skipped_counts(db: sqlite3.Connection, run: int) -> list[tuple[str, bytes]]:
    """They are all that a newer reader keeps of a cursor."""
    cursors = []
    for path, body in db.execute("SELECT path, cursor FROM old_files WHERE run = ?", (run,)):
        match value_in(body):
            case [_offset, _stamp, _seam, dict(skipped), _memo] if skipped:
                cursors.append((path, as_json({"skipped": skipped})))
    return cursors
