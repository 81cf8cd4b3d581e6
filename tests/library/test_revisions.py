"""A newer reader makes other rows of the same lines, and each line still counts once."""

import json
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from runs import DAY, LONG_AGO, MINUTE, finished_run, live_run, watching, write_history

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.hook.stage import stage_standing
from agenttime_tui.library import revisions
from agenttime_tui.logs import claude
from agenttime_tui.timing.events import CALL, REPLY, RESULT, kind_of

PROMPT = "rotate the key hunter2"


@contextmanager
def older_release(monkeypatch):
    """It gives each call and message another key, and lets any label through."""
    decode = claude.decode

    def older_decode(*arguments, **options):
        events = decode(*arguments, **options)
        return [(*e[:2], e[2] + 1, *e[3:]) if kind_of(e) in (CALL, RESULT, REPLY) else e for e in events]

    with monkeypatch.context() as patch:
        patch.setattr("agenttime_tui.library.revisions.REVISION", 1)
        patch.setattr(claude, "decode", older_decode)
        patch.setattr("agenttime_tui.logs.workflow.own_label", lambda label, prompt: label)
        yield


@pytest.fixture
def log(user, monkeypatch):
    """The older release has stored it, and exported it to old.jsonl. Today's exported it to new.jsonl."""
    log = RunLog(user.claude, "wf_old", plan=("Build", "Verify"), text=PROMPT)
    log.agent(PROMPT, "Build", LONG_AGO).work(30 * MINUTE - 5).done(5)
    log.agent("verify", "Verify", LONG_AGO + 30 * MINUTE).work(30 * MINUTE - 5).done(5)
    log.record()
    log.write()
    log.fresh = user.json("report", "--by", "label")
    user.text("history", "export", "new.jsonl")
    shutil.rmtree(user.data)
    with older_release(monkeypatch):
        user.text("history", "export", "old.jsonl")
    assert PROMPT in Path("old.jsonl").read_text()
    return log


def is_as_if_fresh(user, log):
    assert user.json("report", "--by", "label") == log.fresh
    assert user.json("report", "--by", "label", "--gap", 21) == log.fresh  # from the events, not the states
    assert PROMPT not in user.text("history", "export")
    return True


def test_surviving_logs_replace_what_was_stored(user, log):
    assert is_as_if_fresh(user, log)


@pytest.mark.parametrize("kept", [slice(0, 9), slice(9, None), slice(0, None, 3), slice(0, 0)])
def test_what_a_file_has_lost_since_is_kept(user, log, kept):
    path = Path(log.agents[1].path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[kept]))
    run = user.json("report")
    assert (run["tokens"], run["steps"], run["working_s"]) == (log.fresh["tokens"], log.fresh["steps"], 3600)


def test_a_label_goes_though_only_its_transcript_survives(user, log):
    Path(log.folder, "journal.jsonl").unlink()
    assert is_as_if_fresh(user, log)


def test_with_no_logs_the_run_is_whole_and_logs_that_come_back_count_once(user, log):
    user.claude.rename("away")
    assert [user.json("report")[key] for key in ("tokens", "steps")] == [
        log.fresh["tokens"],
        log.fresh["steps"],
    ]
    Path("away").rename(user.claude)
    assert is_as_if_fresh(user, log)


def test_a_run_that_status_only_compared_with_is_still_read_again(user, log):
    for day in range(1, 5):
        finished_run(user.claude, f"wf_{day}", LONG_AGO - day * DAY).write()
    live_run(user.claude)[0].write()
    user.text("status")
    assert PROMPT not in user.text("history", "export")


def test_a_watch_reads_it_again_too(user, log):
    with watching() as watcher:
        watcher.look()
        watcher.look()
    shutil.rmtree(user.claude)
    assert is_as_if_fresh(user, log)


def test_an_older_export_adds_nothing_to_a_run_that_is_here(user, log):
    user.text("runs")
    assert "0 runs added" in user.run("history", "import", "old.jsonl").err
    assert is_as_if_fresh(user, log)


def test_an_older_export_fills_in_what_is_missing(user, log):
    shutil.rmtree(user.data)
    path = Path(log.agents[1].path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:9]))
    assert user.json("report")["steps"] < log.fresh["steps"]
    user.text("history", "import", "old.jsonl")
    assert is_as_if_fresh(user, log)


def test_logs_replace_an_older_export(user, log):
    shutil.rmtree(user.data)
    user.text("history", "import", "old.jsonl")
    assert is_as_if_fresh(user, log)


def test_a_newer_export_replaces_what_was_stored(user, log):
    shutil.rmtree(user.claude)
    user.text("history", "import", "new.jsonl")
    assert is_as_if_fresh(user, log)


def test_a_later_file_that_an_older_export_has_as_a_session_counts_once(user):
    thread, later = (f"01a00000-0000-7000-8000-00000000000{number}" for number in (1, 2))
    call = [[LONG_AGO + 60, CALL, 1, "shell"], [LONG_AGO + 70, RESULT, 1, 0]]
    origins = [["Origin", "codex", name, "", ""] for name in (thread, later)]
    for name, revision, facts in ((thread, revisions.REVISION, origins), (later, 1, origins[1:])):
        run = {"run": name, "kind": "session", "revision": revision}
        lines = [{"agenttime_history": 1}, run | {"facts": facts}, run | {"agent": "main", "events": call}]
        Path("some.jsonl").write_text("\n".join(map(json.dumps, lines)))
        user.text("history", "import", "some.jsonl")
    assert [session["id"] for session in user.json("sessions")["sessions"]] == [thread]


def outdated_runs(user):
    with closing(sqlite3.connect(user.data / "history.db", timeout=20)) as db:
        query = "SELECT count(*) FROM runs WHERE revision != ? OR signature = -1"
        return db.execute(query, (revisions.REVISION,)).fetchone()[0]


@pytest.fixture
def long_history(user, monkeypatch):
    """The older release has stored 60 runs, and never noted a sweep. Gives today's list of them."""
    write_history(user.claude, 60)
    fresh = user.json("runs")
    shutil.rmtree(user.data)
    with older_release(monkeypatch):
        user.text("runs")
    with closing(sqlite3.connect(user.data / "history.db")) as db, db:
        db.execute("DELETE FROM notes WHERE topic = 'swept'")
    return fresh


@pytest.mark.parametrize("logs_are_gone", [False, True])
def test_workers_read_a_long_history_again(user, long_history, monkeypatch, logs_are_gone):
    if logs_are_gone:
        shutil.rmtree(user.claude)
    monkeypatch.setattr("agenttime_tui.library.catching_up._LARGE_BYTES", 0)
    with monkeypatch.context() as patch:
        patch.setattr("agenttime_tui.library.catching_up.CatchingUp.read_unsaved", None)
        user.text("runs")
    assert outdated_runs(user) == 0
    assert user.json("runs", "--gap", 21) == user.json("runs") == long_history


@pytest.mark.parametrize("asker", ["status", "hook"])
def test_status_and_the_hook_leave_a_long_history_to_another_process(user, long_history, monkeypatch, asker):
    log, agent = live_run(user.claude)
    log.write()

    def ask():
        if asker == "status":
            return user.text("status")
        return "".join(stage_standing(f"{log.session_folder}.jsonl", agent.id, time.time()))

    with monkeypatch.context() as patch:
        patch.setattr("agenttime_tui.library.background_upgrade.start_module", lambda *arguments: None)
        assert ("Build" in ask()) == (asker == "status")
    assert outdated_runs(user) > 0
    monkeypatch.setattr("agenttime_tui.library.library._QUICK_REMAKES", 0)
    monkeypatch.setattr("agenttime_tui.library.catching_up._QUICK_BYTES", 0)
    ask()
    deadline = time.monotonic() + 60
    while (user.data / "upgrading").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert outdated_runs(user) == 0
    assert "Build" in ask()
