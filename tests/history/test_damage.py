"""A damaged store gives back all that still reads, and no run that lost a part passes for whole."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from runs import DAY, LONG_AGO, MINUTE, finished_run, live_run, write_history

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog

PAGE = 4096
FORMAT_1 = Path(__file__).resolve().parents[2] / "fixtures/stores/format-1.db"
ROUNDS = 12


def cut(content, rng):
    return content[: rng.randrange(1, len(content))]


def blank_page(content, rng):
    start = rng.randrange(0, len(content), PAGE)
    return content[:start] + bytes(PAGE) + content[start + PAGE :]


def noise(content, rng):
    start, length = rng.randrange(len(content)), rng.choice([4, 60, 512, 9000])
    return content[:start] + rng.randbytes(length) + content[start + length :]


def flipped_bits(content, rng):
    changed = bytearray(content)
    for _ in range(rng.choice([1, 3, 20])):
        changed[rng.randrange(100, len(content))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def misplaced_page(content, rng):
    source, target = (rng.randrange(PAGE, len(content), PAGE) for _ in range(2))
    return content[:target] + content[source : source + PAGE] + content[target + PAGE :]


DAMAGES = [cut, blank_page, noise, flipped_bits, misplaced_page]


def figures(run):
    own = [run[key] for key in ("name", "project", "state", "start", "end", "working_s", "steps", "tokens")]
    return (*own, *((stage["name"], stage["agents"], stage["working_s"]) for stage in run["stages"]))


def whole_runs(user):
    return {run["runs"][0]: figures(run) for run in user.json("runs") if not run["incomplete"]}


def stored(user):
    return (user.data / "history.db").read_bytes()


def put_store(user, content):
    shutil.rmtree(user.data, ignore_errors=True)
    user.data.mkdir()
    (user.data / "history.db").write_bytes(content)


def write_runs(user, count):
    """One has an agent whose events take several pages."""
    write_history(user.claude, count - 1)
    long = RunLog(user.claude, "wf_long", plan=("Build",))
    long.agent("build", "Build", LONG_AGO - DAY).work(200 * MINUTE, step_s=10).done()
    long.record()
    long.write()
    return whole_runs(user)


def lose_events(user, run_id):
    with closing(sqlite3.connect(user.data / "history.db")) as db, db:
        own = "SELECT max(rowid) FROM chunks WHERE agent != '' AND run = (SELECT n FROM runs WHERE id = ?)"
        db.execute(f"DELETE FROM chunks WHERE rowid = ({own})", (run_id,))


@pytest.mark.parametrize("damage", DAMAGES)
def test_with_no_logs_each_run_is_as_it_was_or_marked(user, damage):
    whole, content, kept = write_runs(user, 8), stored(user), 0
    shutil.rmtree(user.claude)
    for seed in range(ROUNDS):
        put_store(user, damage(content, random.Random(seed)))
        assert whole_runs(user).items() <= whole.items(), seed
        user.text("doctor")
        found = whole_runs(user)
        assert found.items() <= whole.items(), seed
        kept += len(found)
    assert kept >= ROUNDS * len(whole) * (0.1 if damage is cut else 0.6)


@pytest.mark.parametrize("damage", DAMAGES)
def test_with_its_logs_every_run_is_whole_again(user, damage):
    whole, content = write_runs(user, 5), stored(user)
    for seed in range(ROUNDS // 2):
        put_store(user, damage(content, random.Random(seed)))
        assert whole_runs(user) == whole, seed
        user.text("doctor")
        assert whole_runs(user) == whole, seed


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_store_of_format_1_is_salvaged_too(user, damage):
    put_store(user, FORMAT_1.read_bytes())
    whole, kept = whole_runs(user), 0
    for seed in range(ROUNDS):
        put_store(user, damage(FORMAT_1.read_bytes(), random.Random(seed)))
        found = whole_runs(user)
        assert found.items() <= whole.items(), seed
        kept += len(found)
    assert kept >= ROUNDS * len(whole) * (0.1 if damage is cut else 0.5)


def test_a_lost_page_costs_only_the_runs_whose_events_were_on_it(user):
    whole, content = write_runs(user, 20), stored(user)
    shutil.rmtree(user.claude)
    for start in [*range(0, 5 * PAGE, PAGE), len(content) - PAGE]:
        put_store(user, content[:start] + bytes(PAGE) + content[start + PAGE :])
        user.text("doctor")
        assert len(whole_runs(user)) >= (20 if start < 5 * PAGE else 17), start
    put_store(user, content[:-PAGE])
    assert len(whole_runs(user).items() & whole.items()) >= 17


def test_a_page_from_an_earlier_moment_is_noticed(user):
    log = finished_run(user.claude).write(LONG_AGO + 20 * MINUTE)
    user.text("runs")
    earlier = stored(user)
    log.write()
    whole, content = whole_runs(user), stored(user)
    for start in range(0, len(earlier), PAGE):
        if earlier[start : start + PAGE] != content[start : start + PAGE]:
            put_store(user, content[:start] + earlier[start : start + PAGE] + content[start + PAGE :])
            assert whole_runs(user) == whole, start


@pytest.fixture
def incomplete(user):
    """Of six runs, wf_past1 lost an agent's events. The logs are in `kept`, and an export in whole.jsonl."""
    write_history(user.claude)
    whole = whole_runs(user)
    user.text("history", "export", "whole.jsonl")
    user.claude.rename("kept")
    lose_events(user, "wf_past1")
    assert "1 incomplete, after damage: wf_past1" in user.text("doctor")
    return whole


def test_an_incomplete_run_says_so_for_good_and_is_in_no_baseline(user, incomplete):
    run = user.json("report", "wf_past1")
    assert (run["incomplete"], run["working_s"]) == (True, None)
    assert "This run is incomplete" in user.text("report", "wf_past1")
    listed = user.run("runs")
    assert "incomplete, and in no baseline: wf_past1." in listed.err
    assert "?" in next(line for line in listed.out.splitlines() if "wf_past1" in line)
    live_run(user.claude)[0].write()
    assert user.json("report", "wf_live")["stages"][0]["history_runs"] == 5


def test_an_incomplete_run_stays_so_in_an_export_and_spoils_no_whole_one(user, incomplete, monkeypatch):
    user.text("history", "export", "damaged.jsonl")
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "second"))
    user.text("history", "import", "damaged.jsonl")
    assert user.json("report", "wf_past1")["incomplete"]
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "third"))
    user.text("history", "import", "whole.jsonl")
    assert "0 runs added" in user.run("history", "import", "damaged.jsonl").err
    assert whole_runs(user) == incomplete


def test_a_whole_export_mends_it(user, incomplete):
    assert "1 run added or extended" in user.run("history", "import", "whole.jsonl").err
    assert whole_runs(user) == incomplete


def test_its_logs_mend_it_only_when_all_are_back(user, incomplete):
    shutil.copytree("kept", user.claude)
    next(user.claude.glob("projects/*/*/subagents/workflows/wf_past1/agent-*.jsonl")).unlink()
    assert "wf_past1" not in whole_runs(user)
    shutil.copytree("kept", user.claude, dirs_exist_ok=True)
    assert whole_runs(user) == incomplete


def test_an_incomplete_session_prices_no_step(user):
    logs = [SessionLog(user.claude, name, LONG_AGO + day * DAY) for day, name in enumerate("ab")]
    for log in logs:
        log.prompt().call("Bash", 5).result(50).answer(5).write()
    user.text("sessions")
    logs[0].prompt().call("Bash", 5).result(50).answer(5).write()
    user.text("sessions")
    shutil.rmtree(user.claude)
    lose_events(user, logs[0].session)
    user.text("doctor")
    outcome = user.run("sessions", "--json")
    assert [session["id"] for session in json.loads(outcome.out)["sessions"]] == [logs[1].session]
    assert logs[0].session in outcome.err


def test_what_the_user_set_outlives_the_damage(user):
    write_history(user.claude, 3)
    session = SessionLog(user.claude, "one", LONG_AGO).prompt().call("Bash", 5).result(50).answer(5).write()
    user.text("estimate", "--steps", 6, "--record", f"{session.session}:1")
    user.text("history", "forget", "wf_past0")
    audit = user.json("audit", "--tasks")
    put_store(user, bytes(PAGE) + stored(user)[PAGE:])
    assert sorted(whole_runs(user)) == ["wf_past1", "wf_past2"]
    assert user.json("audit", "--tasks") == audit
