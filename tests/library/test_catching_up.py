"""Each command sees the logs as they are now, and only the ones that it was pointed at."""

import csv
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from runs import DAY, LONG_AGO, MINUTE, PLAN, finished_run, live_run, minutes_ago, write_history

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.history.store import Store
from agenttime_tui.hook.stage import stage_standing
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.project.settings import Settings


@pytest.fixture
def stopped(user, monkeypatch):
    """A stopped run that `status` has seen, in the oldest of many sessions."""
    monkeypatch.setattr("agenttime_tui.library.catching_up._CLOCK_SLACK_S", -0.02)
    log = RunLog(user.claude, "wf_stopped", plan=PLAN)
    log.agent("build", "Build", LONG_AGO - DAY).work(10 * MINUTE).done()
    log.record("killed")
    log.write()
    time.sleep(0.02)
    write_history(user.claude)
    user.text("status")
    time.sleep(0.04)
    return log


def test_status_shows_the_resume_of_an_old_run_and_keeps_it(user, stopped):
    agent = stopped.agent("verify", "Verify", minutes_ago(20)).work(20 * MINUTE - 5)
    stopped.write()
    assert "Verify" in user.text("status")
    agent.done()
    stopped.record()
    stopped.write()
    assert user.text("status") == ""
    shutil.rmtree(user.claude)
    assert [user.json("report", "wf_stopped")[key] for key in ("state", "agents")] == ["completed", 2]


def test_status_sees_a_resume_in_a_session_too_old_to_look_into(user, stopped, monkeypatch):
    monkeypatch.setattr("agenttime_tui.logs.places._LOOKED_INTO", 0)
    stopped.agent("verify", "Verify", minutes_ago(20)).work(20 * MINUTE - 5)
    stopped.write()
    Path(f"{stopped.session_folder}.jsonl").write_text("{}\n")
    assert "Verify" in user.text("status")


def test_status_keeps_a_resume_that_wrote_only_a_record(user, stopped):
    stopped.record(at=LONG_AGO)
    stopped.write()
    user.text("status")
    shutil.rmtree(user.claude)
    assert user.json("report", "wf_stopped")["record"]["status"] == "completed"


def test_status_shows_a_line_that_it_does_not_save_yet(user):
    log, agent = live_run(user.claude)
    log.write()
    user.text("report")
    assert "limit" not in user.text("status")
    stored = (user.data / "history.db").read_bytes()
    agent.limit(time.time() + 3600)
    log.write()
    assert "limit" in user.text("status")
    assert (user.data / "history.db").read_bytes() == stored
    assert user.json("report")["state"] == "limited"


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE", "BEGIN"])
def test_status_and_the_hook_answer_with_history_while_the_store_is_locked(user, lock):
    write_history(user.claude)
    log, agent = live_run(user.claude)
    log.write()
    user.text("runs")
    steps = user.json("report")["steps"]
    agent.call()
    log.agent("build:B2", "Build", agent.at)  # a mere line would not be worth saving yet
    log.write()
    with closing(sqlite3.connect(user.data / "history.db", isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT count(*) FROM runs").fetchall()
        outcome = user.run("status")
        assert ("Build" in outcome.out, "locked" in outcome.err) == (True, True)
        assert "6 similar runs" in next(stage_standing(f"{log.session_folder}.jsonl", agent.id, time.time()))
    assert user.json("report")["steps"] == steps + 1
    assert not list(user.data.glob("*damaged*"))


def test_the_list_of_runs_is_as_fresh_as_the_report(user):
    live_run(user.claude)[0].write()
    user.text("runs")
    time.sleep(0.05)
    earlier = user.json("report")["elapsed_s"]
    [row] = csv.DictReader(user.text("runs", "--csv").splitlines())
    assert float(row["elapsed_s"]) >= earlier


@pytest.fixture
def folders(user):
    """History has a live run and six more from `first`, and an older one from `first-copy`."""
    first, second = user.home / "first", user.home / "first-copy"
    write_history(first)
    live_run(first)[0].write()
    finished_run(second, "wf_second", LONG_AGO - DAY).write()
    for folder in (first, second):
        SessionLog(folder, folder.name, LONG_AGO).prompt().answer(5).write()
        user.text("runs", "--logs", folder)
        user.text("sessions", "--logs", folder)
    return first, second


def test_only_the_runs_of_a_given_folder_are_listed_or_chosen(user, folders):
    first, second = folders
    for _ in ("with its logs", "after the client has deleted them"):
        assert user.json("report", "--logs", second)["runs"] == ["wf_second"]
        assert [run["runs"] for run in user.json("runs", "--logs", second)] == [["wf_second"]]
        assert len(user.json("sessions", "--logs", second)["sessions"]) == 1
        assert user.text("status", "--logs", second) == ""
        assert "wf_past" not in user.text("history", "export", "--logs", second)
        shutil.rmtree(second, ignore_errors=True)
    assert "Build" in user.text("status", "--logs", first)
    assert len(user.json("runs", "--logs", first)) == 7
    assert len(user.json("runs", "--logs", first, "--logs", second)) == len(user.json("runs")) == 8
    assert "No workflow runs found" in user.run("report", "--logs", user.home).err


def test_baselines_and_named_runs_still_come_from_all_of_history(user, folders):
    live_run(folders[1], run_id="wf_new")[0].write()
    assert user.json("report", "--logs", folders[1])["stages"][0]["history_runs"] == 7
    assert user.json("report", "wf_past0", "--logs", folders[1])["state"] == "completed"


def test_a_watch_on_a_given_folder_follows_no_live_run_from_another(user, folders):
    where = roots([str(folders[1])])
    with closing(Library(where, Store(str(user.data)), Settings(), only_these_logs=True)) as library:
        watch = Watch(library, Selection(listing=True))
        frames = [watch.step() for _ in range(3)]
        watch.finish()
    assert {frame.snapshot.run.id for frame in frames} == {"wf_second"}
    assert [run.id for run in frames[-1].runs.values() if run.kind == "workflow"] == ["wf_second"]
