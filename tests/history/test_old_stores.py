"""Every release opens the stores of all earlier ones, whole. Their runs are simulated, and their logs gone.

Never make these files again: add a store, its export and their figures for each new format.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from runs import watching

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.history.schema import FORMAT

STORES = Path(__file__).resolve().parents[2] / "fixtures/stores"


def holds(found, expected):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("from_events_alone", [False, True])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_store_opens_whole(user, monkeypatch, version, from_events_alone):
    if from_events_alone:
        monkeypatch.setattr("agenttime_tui.library.revisions.REVISION", 10_000)
    user.data.mkdir()
    shutil.copyfile(STORES / f"format-{version}.db", user.data / "history.db")
    forgotten = RunLog(user.claude, "wf_forgotten")
    forgotten.agent("build", "Build", 1_790_000_000).done()
    forgotten.write()
    expected = json.loads((STORES / f"format-{version}.json").read_text())
    assert holds({"runs": user.json("runs"), "sessions": user.json("sessions")["sessions"]}, expected)
    assert user.json("report", "wf_eventful", "--at", "2026-09-26T15:30Z")["state"] == "limited"
    assert not list(user.data.glob("*damaged*"))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_export_imports_whole_and_doubles_nothing(user, version):
    expected = json.loads((STORES / f"format-{version}.json").read_text())
    user.text("history", "import", STORES / f"format-{version}.jsonl")
    assert holds({"runs": user.json("runs"), "sessions": user.json("sessions")["sessions"]}, expected)
    shutil.copyfile(STORES / f"format-{version}.db", user.data / "history.db")
    assert "0 runs added" in user.run("history", "import", STORES / f"format-{version}.jsonl").err


def test_an_export_of_format_1_that_was_cut_gives_no_run_that_passes_for_whole(user):
    lines = (STORES / "format-1.jsonl").read_text().splitlines(keepends=True)
    last = max(number for number, line in enumerate(lines) if '"wf_past1"' in line)
    Path("cut.jsonl").write_text("".join(lines[:last]))
    assert "incomplete, and in no baseline: wf_past1." in user.run("history", "import", "cut.jsonl").err
    user.text("history", "import", STORES / "format-1.jsonl")
    assert not user.json("report", "wf_past1")["incomplete"]


def format_1(user):
    user.data.mkdir()
    shutil.copyfile(STORES / "format-1.db", user.data / "history.db")
    return closing(sqlite3.connect(user.data / "history.db", isolation_level=None))


def test_what_the_user_set_or_measured_in_format_1_is_kept(user):
    session = "659df2aa-0000-4000-8000-000000000000"
    notes = [
        ("theme", "", "light"),
        ("left out", "wf_past1", True),
        ("claims", session, {"1": {"estimate": [600.0, 900.0, None]}}),
        ("measures", session, [{}, {}, {"7": 2}, {}]),
        ("measure cursors", "", {"1": [10, 1, 1, {}, {}]}),
    ]
    with format_1(user) as db:
        db.executemany(
            "INSERT INTO notes VALUES (?, ?, ?)", [(*key, json.dumps(v).encode()) for *key, v in notes]
        )
        cursor = json.dumps([9, 9, 9, {"malformed": 3}, {}]).encode()
        db.execute(
            "INSERT INTO files SELECT n, 'agent-x.jsonl', ? FROM runs WHERE id = 'wf_past0'", (cursor,)
        )
    assert user.json("sessions", session)["api_retries"] == 2
    assert "10m" in user.text("audit", "--tasks")
    assert [user.json("report", "wf_past0")["skipped_lines"] for _ in "ab"] == [3, 3]
    with watching() as watcher:
        assert (watcher.watch.theme, "wf_past1" in watcher.frame().left_out) == ("light", True)


def test_a_store_is_not_changed_under_an_older_release_that_has_it_open(user, monkeypatch):
    monkeypatch.setattr("agenttime_tui.history.database._OLD_RELEASE_PATIENCE_S", 0.05)
    with format_1(user) as older:
        assert older.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        older.execute("SELECT count(*) FROM runs").fetchall()
        outcome = user.run("runs")
        assert ("wf_past0" in outcome.out, "an older agenttime has it open" in outcome.err) == (True, True)
        assert older.execute("PRAGMA user_version").fetchone() == (1,)
    assert user.run("runs") == (0, outcome.out, "")


def test_several_processes_can_be_the_first_to_open_an_old_store(user):
    with format_1(user):
        pass
    processes = [user.start("runs", "--csv") for _ in range(4)]
    assert {process.communicate() for process in processes} == {(user.text("runs", "--csv"), "")}
