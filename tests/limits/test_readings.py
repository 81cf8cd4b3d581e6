"""What `status` keeps of the usage that it is handed."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time

import pytest
from runs import DAY, HOUR, MINUTE, minutes_ago
from usage_logs import NOW, hand, limits, steady_run, warning, window

from agenttime_tui.views.formats import iso

RESET = NOW + 4 * HOUR


def status(user, given):
    process = user.start("status", stdin=subprocess.PIPE)
    out, err = process.communicate(given if isinstance(given, str) else json.dumps(given))
    assert (process.returncode, err) == (0, "")
    return out


def at(user, moment=NOW):
    return user.json("report", "wf_port", "--at", iso(moment))


def test_a_reading_counts_in_an_input_that_is_larger_than_a_pipe_holds(user):
    steady_run(user.claude, start=minutes_ago(60)).write(time.time())
    readings = limits((80, int(time.time() + 4 * HOUR)))
    status(user, {"session_id": "s", "other": "x" * 300_000, "rate_limits": readings})
    assert window(user.json("report"))["used_percent"] == 80


def test_a_reading_reaches_the_report_the_update_and_the_status_line(user):
    steady_run(user.claude, start=minutes_ago(60)).write(time.time())
    user.text("report")  # so that the plan is there
    reset = int(time.time() + 4 * HOUR)
    line = status(user, {"session_id": "s", "rate_limits": limits((80, reset), (30.5, reset + DAY))})
    assert line.startswith("▲ port") and "limit in ~1" in line
    run = user.json("report")
    assert window(run) | {"full_at": None, "read_at": None} == {
        "window": "five_hour",
        "used_percent": 80.0,
        "resets_at": iso(reset),
        "full_at": None,
        "from": "status_line",
        "read_at": None,
        "estimated": False,
    }
    assert window(run, "seven_day")["used_percent"] == 30.5
    assert "5-hour usage window will be full" in warning(run)
    user.text("snapshot", "-o", "update.md")
    assert "usage window will be full" in (user.home / "update.md").read_text()


@pytest.mark.parametrize(
    "junk",
    [
        "full",
        [1],
        {"five_hour": 7},
        {"five_hour": {"used_percentage": "80", "resets_at": RESET}},
        {"five_hour": {"used_percentage": True, "resets_at": RESET}},
        {"five_hour": {"used_percentage": -1, "resets_at": RESET}},
        {"five_hour": {"used_percentage": float("nan"), "resets_at": RESET}},
        {"five_hour": {"used_percentage": RESET, "resets_at": RESET}},
        {"five_hour": {"used_percentage": 80, "resets_at": 10**400}},
        {"five_hour": {"used_percentage": 80, "resets_at": RESET * 1000}},
        {"five_hour": {"used_percentage": 80, "resets_at": None}},
    ],
)
def test_junk_is_no_reading(user, junk):
    steady_run(user.claude, start=minutes_ago(20)).write(time.time())
    text = json.dumps({"session_id": "s", "rate_limits": junk, "cost": junk})
    assert "port" in status(user, text.replace(str(RESET), str(time.time() + HOUR)))
    assert user.json("report")["quota"] == []


def test_many_sessions_at_once_and_a_locked_store_lose_no_reading(user):
    steady_run(user.claude, start=minutes_ago(20)).write(time.time())
    user.text("report")
    reset = int(time.time() + HOUR)
    with sqlite3.connect(next(user.data.glob("*.db"))) as lock:
        lock.execute("BEGIN IMMEDIATE")
        processes = [user.start("status", stdin=subprocess.PIPE) for _ in range(4)]
        for number, process in enumerate(processes):
            process.stdin.write(
                json.dumps({"session_id": f"s{number}", "rate_limits": limits((44 - number, reset))})
            )
            process.stdin.flush()
        assert all("port" in process.communicate()[0] for process in processes)
    assert window(user.json("report"))["used_percent"] == 44


def test_an_idle_sessions_reading_is_neither_a_fall_nor_news(user):
    steady_run(user.claude).write()
    hand(NOW - 40 * MINUTE, (20, RESET), session="idle", api_ms=5)
    hand(NOW - 30 * MINUTE, (30, RESET), session="busy", api_ms=7)
    hand(NOW - 1, (20, RESET), session="idle", api_ms=5)
    hand(NOW - 1, (30, RESET), session="busy", api_ms=7)
    hand(NOW - 1, (10, RESET), session="never seen")
    assert window(at(user))["read_at"] == iso(NOW - 30 * MINUTE)
    assert window(at(user))["used_percent"] == pytest.approx(60, abs=3)  # a point a minute since


def test_a_session_at_first_sight_dates_its_reading_by_its_last_line(user):
    steady_run(user.claude).write()
    transcript = user.claude / "projects" / "-srv-shop" / "idle.jsonl"
    transcript.write_text("")
    written, later = transcript.stat().st_ctime, time.time() + HOUR
    hand(later, (30, later + HOUR), transcript=str(transcript))
    [kept] = user.data.glob("readings/*/18000-*")
    assert json.loads(kept.read_text()) == [pytest.approx(written, abs=1), 30]


def test_a_real_fall_is_believed_and_one_that_is_undone_is_not(user):
    steady_run(user.claude).write()
    for minutes, percent in ((30, 30), (20, 40), (19, 25), (18, 42), (10, 50), (9, 10), (0, 12)):
        hand(NOW - minutes * MINUTE, (percent, RESET))
    assert window(at(user, NOW - 10 * MINUTE))["used_percent"] == 50
    assert iso(NOW + 35 * MINUTE) < window(at(user, NOW - 10 * MINUTE))["full_at"] < iso(NOW + 45 * MINUTE)
    assert window(at(user))["used_percent"] == 12 and not warning(at(user))


def test_a_reading_past_its_reset_is_not_shown_as_current(user):
    steady_run(user.claude, start=NOW - 10 * MINUTE).write()
    hand(NOW - 9 * MINUTE, (97, NOW - 5 * MINUTE))
    assert window(at(user, NOW - 6 * MINUTE))["used_percent"] == 97
    assert at(user)["quota"] == [] and not warning(at(user))


def test_after_a_reset_the_logs_alone_give_an_estimate_that_says_so(user):
    steady_run(user.claude, start=NOW - 320 * MINUTE, minutes=400, width=1).write()
    hand(NOW - 120 * MINUTE, (50, NOW - 20 * MINUTE))
    own = window(at(user))
    assert own["estimated"] and own["used_percent"] == pytest.approx(5, abs=0.5)


def test_accounts_are_kept_apart_by_their_config_folders(user):
    other = user.home / "work"
    log = steady_run(other, "theirs", start=minutes_ago(30)).write(time.time())
    steady_run(user.claude, start=minutes_ago(30)).write(time.time())
    hand(time.time(), (70, time.time() + HOUR), transcript=f"{log.session_folder}.jsonl")
    assert window(user.json("report", "wf_theirs", "--logs", other))["used_percent"] == 70
    assert user.json("report", "wf_port")["quota"] == []


def test_the_files_stay_small(user):
    hand(NOW - 100 * DAY, (5, NOW - 100 * DAY + HOUR))
    for tick in range(240):
        hand(NOW + 5 * tick, (40, RESET), session="one")
        hand(NOW + 5 * tick, (40, RESET), session=f"other {tick}")
    [kept] = user.data.glob("readings/*/18000-*")
    assert len(kept.read_text().splitlines()) == 4  # it is renewed every five minutes
    assert len(list(user.data.glob("readings/*/sessions/*"))) <= 200


def test_a_damaged_or_unwritable_file_costs_only_its_own_readings(user):
    steady_run(user.claude).write()
    hand(NOW - 20 * MINUTE, (40, RESET))
    [kept] = user.data.glob("readings/*/18000-*")
    kept.write_bytes(kept.read_bytes() + b'\0\xff{"a":1}\n[1.0,1e9]\n[17')
    hand(NOW, (60, RESET))
    assert window(at(user))["used_percent"] == 60
    os.rename(user.data / "readings", user.data / "aside")
    (user.data / "readings").write_text("")
    assert status(user, {"session_id": "s", "rate_limits": limits((5, time.time() + HOUR))}) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs special rights")
def test_a_config_folder_that_is_a_link_has_its_readings(user, monkeypatch):
    log = steady_run(user.claude, start=minutes_ago(60)).write(time.time())
    link = user.home / "linked"
    link.symlink_to(user.claude)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(link))
    transcript = link / os.path.relpath(f"{log.session_folder}.jsonl", user.claude)
    given = {"session_id": "s", "transcript_path": str(transcript)}
    status(user, given | {"rate_limits": limits((80, time.time() + 4 * HOUR))})
    run = user.json("report")
    assert window(run)["used_percent"] == pytest.approx(80, abs=2) and warning(run)


def test_the_panel_tells_apart_config_folders_of_one_name(user):
    options = []
    for owner, percent in (("work", 70), ("own", 20)):
        config = user.home / owner / ".claude"
        log = steady_run(config, owner, start=minutes_ago(30)).write(time.time())
        transcript = f"{log.session_folder}.jsonl"
        hand(time.time(), (percent, time.time() + HOUR), session=owner, transcript=transcript)
        options += ["--logs", config]
    screen = user.text("snapshot", "--all", *options)
    assert re.search(r"work.\.claude 5 hours .* 70%", screen)
    assert re.search(r"own.\.claude 5 hours .* 20%", screen)


def test_an_old_reading_gives_its_age_and_is_a_lower_bound_where_it_cannot_be_carried(user):
    steady_run(user.claude).write()
    hand(NOW - 25 * MINUTE, (35, RESET), (30, RESET + DAY))
    screen = user.text("snapshot", "--at", iso(NOW))
    assert "last reading 25m ago" in screen and "≥30%" in screen
    assert int(re.search(r"5 hours .* ~(\d+)%", screen)[1]) == pytest.approx(60, abs=3)
