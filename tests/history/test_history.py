"""History is never lost."""

import json
import os
import random
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import pytest
from processes import Stream, on_linux, unprivileged, with_limit
from runs import DAY, LONG_AGO, MINUTE, finished_run, live_run, minutes_ago, watching, write_history

from agenttime_tui.cli import main
from agenttime_tui.demo.logs import RunLog


def from_scratch(user, monkeypatch, *arguments):
    with monkeypatch.context() as patch:
        patch.setenv("AGENTTIME_HOME", str(user.home / "scratch"))
        return user.json(*arguments)


def test_a_new_process_starts_from_the_stored_offsets(user):
    log, agent = live_run(user.claude)
    log.write()
    steps = user.json("report")["steps"]
    with open(agent.path, "r+b") as file:
        file.write(b"x" * 2000)  # were these bytes read again, they would be malformed
    agent.call()
    log.write()
    run = user.json("report")
    assert (run["steps"], run["skipped_lines"]) == (steps + 1, 0)


def test_a_newer_reader_reads_surviving_logs_again(user, monkeypatch):
    write_history(user.claude, 2)
    gone = finished_run(user.claude, "wf_gone", LONG_AGO - DAY).write()
    before = user.json("runs")
    shutil.rmtree(gone.session_folder)
    monkeypatch.setattr("agenttime_tui.library.revisions.REVISION", 10_000)
    assert user.json("runs") == before


def test_two_watches_a_status_line_and_hooks_write_at_once(user, monkeypatch):
    write_history(user.claude)
    log, start = RunLog(user.claude, "wf_busy"), minutes_ago(31)
    for number in range(8):
        log.agent(f"b{number}", "Build", start + number).work(30 * MINUTE, step_s=20).done()
    log.record()
    call = {
        "hook_event_name": "PostToolUse",
        "session_id": log.session,
        "tool_name": "Bash",
        "duration_ms": 5,
    }
    call["transcript_path"] = f"{log.session_folder}.jsonl"
    with Stream(user) as first, Stream(user) as second:
        for step in range(1, 9):
            log.write(start + step * 4 * MINUTE)
            others = [user.start(command, stdin=subprocess.PIPE) for command in ("status", "hook")]
            assert [other.communicate(json.dumps(call))[1] for other in others] == ["", ""]
        for stream in (first, second):
            stream.until(lambda run: run["runs"] == ["wf_busy"] and run["state"] == "completed")
    assert "agenttime:" not in first.errors + second.errors
    expected = from_scratch(user, monkeypatch, "runs")
    shutil.rmtree(user.claude)
    assert user.json("runs") == expected


@on_linux
def test_kill_9_at_200_random_moments(user, monkeypatch):
    rng = random.Random(9)
    kept = finished_run(user.claude, "wf_kept").write()
    before = user.json("report")
    shutil.rmtree(kept.session_folder)
    logs = [finished_run(user.claude, f"wf_{number}", LONG_AGO + number * DAY + DAY) for number in range(20)]
    took, killed = 0.02, 0
    for attempt in range(2000):
        logs[killed // 10].write(logs[killed // 10].agents[0].start + (killed % 10 + 1) * 6 * MINUTE)
        began = time.monotonic()
        if not (child := os.fork()):  # forked, so that the moments fall on the work and not on imports
            os._exit(main(["status" if attempt % 2 else "runs"]))
        if attempt % 25 == 0:
            os.waitpid(child, 0)
            took = time.monotonic() - began
            continue
        time.sleep(rng.uniform(0, took))
        os.kill(child, signal.SIGKILL)
        killed += os.WIFSIGNALED(os.waitpid(child, 0)[1])
        if killed == 200:
            break
    assert killed == 200
    assert user.json("runs")[:-1] == [
        run | {key: own[key] for key in ("stages", "similar_runs", "alerts")}
        for run, own in zip(from_scratch(user, monkeypatch, "runs"), user.json("runs"), strict=False)
    ]
    assert user.json("report", "wf_kept") == before
    assert not list(user.data.glob("*damaged*"))


@on_linux
@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_a_disk_that_takes_nothing_does_not_stop_the_watch(user, disk):
    write_history(user.claude)
    before = user.json("runs")
    shutil.rmtree(user.claude)
    if disk == "read-only":
        (user.data / "history.db").chmod(0o400)
        user.data.chmod(0o500)
    with Stream(user, preexec_fn=with_limit("FSIZE", 0) if disk == "full" else unprivileged) as stream:
        log, agent = live_run(user.claude)
        log.write()
        assert stream.until(lambda run: run["state"] == "running")["stages"][0]["history_runs"] == 6
        agent.done()
        log.record()
        log.write()
        stream.until(lambda run: run["state"] == "completed" and run["runs"] == ["wf_live"])
    assert "History is not being saved" in stream.errors
    user.data.chmod(0o700)
    (user.data / "history.db").chmod(0o600)
    assert user.json("runs")[1:] == before


@pytest.mark.parametrize("damage", ["not a database", "cut short", "one row", "random pages"])
def test_a_damaged_store_is_set_aside_and_rebuilt(user, damage):
    write_history(user.claude)
    gone = finished_run(user.claude, "wf_gone", LONG_AGO + 9 * DAY).write()
    before, path = user.json("runs"), user.data / "history.db"
    shutil.rmtree(gone.session_folder)
    if damage == "one row":
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE runs SET summary = x'00' WHERE id = 'wf_past1'")
    else:
        content, noise = path.read_bytes(), random.Random(1).randbytes
        damaged = {"cut short": content[:9000], "random pages": content[:4096] + noise(len(content) - 4096)}
        path.write_bytes(damaged.get(damage, b"hello" * 999))
    content = path.read_bytes()
    outcome = user.run("runs", "--json")
    assert "History was damaged" in outcome.err
    assert json.loads(outcome.out) == (before if damage == "one row" else before[1:])
    (aside,) = (file for file in user.data.glob("*damaged*") if not file.name.endswith(("-wal", "-shm")))
    assert aside.read_bytes() == content or (damage == "one row" and b"wf_past1" in aside.read_bytes())


def test_a_store_deleted_under_a_watch_is_filled_again(user):
    write_history(user.claude)
    live_run(user.claude)[0].write()
    with watching() as watcher:
        watcher.look()
        shutil.rmtree(user.data)
        watcher.look()
    shutil.rmtree(user.claude)
    assert len(user.json("runs")) == 7


def test_a_store_from_a_newer_release_is_refused_untouched(user):
    write_history(user.claude, 1)
    user.text("runs")
    path = user.data / "history.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    content = path.read_bytes()
    for command in ("runs", "status", "watch"):
        outcome = user.run(command)
        assert (outcome.status, "format 99" in outcome.err, str(path) in outcome.err) == (1, True, True)
    assert (path.read_bytes(), list(user.data.iterdir())) == (content, [path])


@on_linux
def test_only_its_owner_can_read_the_store(user):
    write_history(user.claude, 1)
    with watching() as watcher:
        watcher.look()
        assert {stat.S_IMODE(path.stat().st_mode) for path in user.data.iterdir()} == {0o600}
    assert stat.S_IMODE(user.data.stat().st_mode) == 0o700


def test_the_store_needs_no_memory_shared_between_processes(user):
    """Two machines with one home folder have none."""
    live_run(user.claude)[0].write()
    with watching() as watcher, closing(sqlite3.connect(user.data / "history.db")) as db:
        watcher.look()
        assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        assert [path.name for path in user.data.glob("history*")] == ["history.db"]


def test_many_small_saves_are_joined_and_lose_nothing(user, monkeypatch):
    log = finished_run(user.claude, minutes=(120, 5, 5))
    for minute in range(0, 132, 2):
        log.write(LONG_AGO + minute * MINUTE)
        user.text("runs")
    with closing(sqlite3.connect(user.data / "history.db")) as db:
        assert max(count for (count,) in db.execute("SELECT count(*) FROM chunks GROUP BY agent")) < 30
    assert "damaged" not in user.text("doctor")
    assert user.json("report", "--gap", 19) == from_scratch(user, monkeypatch, "report", "--gap", 19)
