"""History moves between machines whole, or not at all."""

import json
import shutil
from pathlib import Path

import pytest
from processes import on_linux, with_limit
from runs import LONG_AGO, finished_run, live_run, write_history

from agenttime_tui.demo.sessions import SessionLog


def move_house(user):
    shutil.rmtree(user.claude)
    shutil.rmtree(user.data)


def test_export_and_import_pool_history_and_twice_changes_nothing(user, monkeypatch):
    write_history(user.claude)
    theirs = user.json("runs")
    user.text("history", "export", "team.jsonl")
    assert "/srv" not in (user.home / "team.jsonl").read_text()
    assert str(user.claude) not in user.text("history", "export")
    assert "0 runs added" in user.run("history", "import", "team.jsonl").err
    shutil.rmtree(user.claude)
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "second"))
    assert "6 runs added" in user.run("history", "import", "team.jsonl").err
    assert user.json("runs") == theirs
    content = (user.home / "second/history.db").read_bytes()
    assert "0 runs added or extended, 6 already here" in user.run("history", "import", "team.jsonl").err
    assert (user.home / "second/history.db").read_bytes() == content
    live_run(user.claude, project="/Users/someone/shop")[0].write()
    assert user.json("report")["stages"][0]["history_runs"] == 6


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda text: text[:-20], "damaged or cut short"),
        (lambda text: text + text, "past the export's end"),
        (lambda text: text.replace(text.splitlines(True)[3], ""), "removed or added"),
        (lambda text: "name,hours\n", "line 1: not a file from"),
        (lambda text: text.replace('history":2', 'history":3'), "newer release"),
        (lambda text: text.replace('"Bash"', '"\\u001b[2J"'), "damaged"),
        (lambda text: text.replace("Bash", "x" * (17 << 20), 1), "longer than the limit"),
    ],
)
def test_a_bad_import_names_the_file_and_changes_nothing(user, spoil, complaint):
    write_history(user.claude, 2)
    user.text("history", "export", "good.jsonl")
    (user.home / "bad.jsonl").write_text(spoil(user.text("history", "export")))
    shutil.rmtree(user.claude)
    shutil.rmtree(user.data)
    outcome = user.run("history", "import", "good.jsonl", "bad.jsonl")
    assert (outcome.status, "bad.jsonl" in outcome.err, complaint in outcome.err) == (1, True, True)
    assert user.json("runs") == []


def test_an_import_past_the_size_limit_is_refused_unread(user):
    with open("huge.jsonl", "wb") as file:
        file.truncate(2 << 30)
    assert "huge.jsonl: larger than the limit" in user.run("history", "import", "huge.jsonl").err


def test_an_export_cut_at_any_line_is_refused(user):
    write_history(user.claude, 2)
    lines = user.text("history", "export").splitlines(keepends=True)
    move_house(user)
    for kept in range(1, len(lines)):
        Path("cut.jsonl").write_text("".join(lines[:kept]))
        outcome = user.run("history", "import", "cut.jsonl")
        assert (outcome.status, f"cut.jsonl, line {kept}: cut short" in outcome.err) == (1, True)
    assert user.json("runs") == []


@pytest.mark.parametrize("project", ["/srv/ shop", "/srv/shop /", "C:\\src\\shop", "/srv/店 舗", "/"])
def test_an_export_imports_whatever_its_projects_are_called(user, project):
    finished_run(user.claude, project=project).write()
    before, text = user.json("runs"), user.text("history", "export")
    move_house(user)
    Path("mailed.jsonl").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig") + b"\r\n")
    user.text("history", "import", "mailed.jsonl")
    assert user.json("runs") == before


def test_task_estimates_and_measured_waits_move_with_their_sessions(user):
    log = SessionLog(user.claude, "one", LONG_AGO).prompt().call("Bash", 5).result(50).answer(5).write()
    record = {
        "at": LONG_AGO + 55,
        "agent": "",
        "event": "call",
        "tool": "Bash",
        "call": log._call,
        "ms": 10_000,
    }
    asked = {"at": LONG_AGO + 5, "agent": "", "event": "permission", "tool": "Bash"}
    (folder := user.data / "hooks" / log.session).mkdir(parents=True)
    (folder / "records.jsonl").write_text(f"{json.dumps(asked)}\n{json.dumps(record | {'failed': False})}\n")
    user.text("estimate", "--steps", 6, "--record", f"{log.session}:1")
    audit = user.json("audit", "--tasks")
    assert log.session not in user.text("history", "export")
    user.text("history", "export", "--sessions", "all.jsonl")
    move_house(user)
    user.text("history", "import", "all.jsonl")
    assert user.json("sessions", log.session)["permission_s"] == 40
    assert user.json("audit", "--tasks") == audit
    user.text("estimate", "--steps", 60, "--record", f"{log.session}:1")
    later = user.json("audit", "--tasks")
    assert "0 runs added" in user.run("history", "import", "all.jsonl").err
    assert user.json("audit", "--tasks") == later != audit


def test_an_export_takes_what_the_hook_has_only_just_measured(user):
    log = SessionLog(user.claude, "one", LONG_AGO).prompt().call("Bash", 5).result(50).answer(5).write()
    (folder := user.data / "hooks" / log.session).mkdir(parents=True)
    (folder / "records.jsonl").write_text(json.dumps({"at": LONG_AGO + 9, "event": "compaction"}) + "\n")
    user.text("history", "export", "--sessions", "all.jsonl")
    move_house(user)
    user.text("history", "import", "all.jsonl")
    assert user.json("sessions", log.session)["compactions"] == 1


@on_linux
def test_an_import_claims_nothing_that_it_could_not_save(user):
    write_history(user.claude, 2)
    user.text("history", "export", "all.jsonl")
    move_house(user)
    user.text("runs")
    process = user.start("history", "import", "all.jsonl", preexec_fn=with_limit("FSIZE", 0))
    told = process.communicate()[1]
    assert (process.returncode, "added" in told, "not imported" in told) == (1, False, True)
