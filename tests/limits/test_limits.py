"""When a window fills, what that does to the finish time, and the warning.

Unless a test says otherwise, the window opened an hour before NOW and a run takes a point a minute.
"""

import json
import shutil
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import SHARED, needs_shared
from runs import DAY, HOUR, MINUTE, kinds, open_library, watching
from usage_logs import NOW, hand, steady_run, warning, window

from agenttime_tui.forecast.windows import new_run
from agenttime_tui.logs.places import Account
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.replay import Replay
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.monitor.still_usage import meter_now
from agenttime_tui.timing.readings import FIVE_HOURS
from agenttime_tui.views.formats import iso

OPENED, RESET = NOW - HOUR, NOW + 4 * HOUR


def at(user, moment=NOW, run="wf_port"):
    return user.json("report", run, "--at", iso(moment))


def minutes_to(time, now=NOW):
    return (datetime.fromisoformat(time).timestamp() - now) / MINUTE


def near(minutes, within=3):
    return pytest.approx(minutes, abs=within)


def test_with_no_reading_and_no_hit_nothing_is_said(user):
    steady_run(user.claude).write()
    run = at(user)
    assert (run["quota"], run["alerts"], run["finish"]["limit_wait_s"]) == ([], [], None)


def test_one_reading_gives_the_time_and_the_finish_includes_the_wait(user):
    steady_run(user.claude).write()
    plain = at(user)["finish"]
    hand(NOW, (60, RESET))
    run = at(user)
    finish = run["finish"]
    assert minutes_to(window(run)["full_at"]) == near(40)
    assert finish["limit_wait_s"] / MINUTE == near(200)
    assert minutes_to(finish["p50"]) == near(320, 8) and finish["p90"] >= finish["p50"]
    assert (finish["p50_left_s"], finish["p90_left_s"]) == (plain["p50_left_s"], plain["p90_left_s"])
    assert "a wait of 3h2" in warning(run) or "a wait of 3h1" in warning(run)
    assert "● healthy" not in user.text("snapshot", "--at", iso(NOW))


@pytest.mark.parametrize(("minutes", "percent"), [(80, 60), (600, 15)], ids=["work ends", "it resets"])
def test_a_window_that_does_not_fill_has_no_time_and_no_warning(user, minutes, percent):
    steady_run(user.claude, minutes=minutes).write()
    hand(NOW, (percent, RESET))
    run = at(user)
    assert (window(run)["full_at"], run["alerts"], run["finish"]["limit_wait_s"]) == (None, [], 0)


def test_a_long_run_waits_in_several_windows_and_then_for_the_week(user):
    steady_run(user.claude, minutes=350).write()
    hand(NOW, (60, RESET))
    assert at(user)["finish"]["limit_wait_s"] / MINUTE == near(3 * 200, 15)  # after 40, 140 and 240 minutes
    hand(NOW - 30 * MINUTE, seven_day=(60, NOW + 2 * DAY))
    hand(NOW, seven_day=(70, NOW + 2 * DAY))
    run = at(user)
    assert minutes_to(window(run, "seven_day")["full_at"]) == near(240 + 50, 8)
    assert minutes_to(run["finish"]["p50"]) == near(2 * 24 * 60 + 200 + 200, 220)
    assert sorted(kinds(run)) == ["limit_ahead", "limit_ahead"]


def test_a_first_reading_that_local_use_cannot_explain_waits_for_a_second(user):
    steady_run(user.claude, start=NOW - 20 * MINUTE).write()
    hand(NOW - 10 * MINUTE, (70, NOW + HOUR))
    first = at(user, NOW - 10 * MINUTE)
    assert (window(first)["full_at"], first["alerts"], first["finish"]["limit_wait_s"]) == (None, [], None)
    hand(NOW, (80, NOW + HOUR))
    assert minutes_to(window(at(user))["full_at"]) == near(20)


def test_a_nearly_full_window_is_not_healthy_even_with_no_rate(user):
    steady_run(user.claude, start=NOW - 2 * MINUTE).write()
    hand(NOW, (98, NOW + HOUR))
    assert "98% used" in warning(at(user)) and window(at(user))["full_at"] is None


def test_further_readings_correct_for_use_elsewhere(user):
    steady_run(user.claude).write()
    for minute in range(5, 61, 5):  # half a point a minute here, and from minute 30 a whole one elsewhere
        hand(OPENED + minute * MINUTE, (minute / 2 + max(0, minute - 30), RESET))
    assert minutes_to(window(at(user))["full_at"]) == near(40 / 1.5)
    assert "not in the logs 3" in user.text("snapshot", "--at", iso(NOW))


def test_sessions_count_and_a_fork_counts_once(user):
    steady_run(user.claude).write()
    finished = steady_run(user.home / "elsewhere", "chat", minutes=30, width=4).write()
    lines = b"".join(path.read_bytes() for path in (user.home / "elsewhere").rglob("agent-*.jsonl"))
    for name in (finished.session, "fork"):
        (user.claude / "projects/-srv-shop" / f"{name}.jsonl").write_bytes(lines)
    hand(NOW, (60, RESET))  # half of it was the session's
    assert minutes_to(window(at(user))["full_at"]) == near(80, 5)


def test_a_model_with_no_price_still_spends_the_window(user):
    steady_run(user.claude).write()
    for path in user.claude.rglob("agent-*.jsonl"):
        path.write_text(path.read_text().replace("claude-opus-5", "claude-novel-9"))
    hand(NOW, (60, RESET))
    assert minutes_to(window(at(user))["full_at"]) == near(40)


def test_a_past_hit_gives_a_rough_size(user):
    past = steady_run(user.claude, "past", start=NOW - DAY, minutes=100)
    past.agents[-1].limit(NOW - DAY + 5 * HOUR, 1)
    past.record("failed")
    past.agents[-1].failed()
    past.write()
    steady_run(user.claude).write()
    run = at(user, NOW + 20 * MINUTE)
    assert (window(run)["from"], window(run)["estimated"]) == ("limit_hit", True)
    assert minutes_to(window(run)["full_at"]) == near(40)
    assert warning(run).startswith("By a rough estimate")


def test_a_full_window_that_still_gets_replies_holds_nobody(user):
    steady_run(user.claude).write()
    hand(NOW - 20 * MINUTE, (100, RESET))
    assert "is full" in warning(at(user, NOW - 19 * MINUTE))
    assert (at(user)["alerts"], at(user)["finish"]["limit_wait_s"]) == ([], 0)


@pytest.mark.parametrize(("own_minutes", "advised"), [(90, True), (240, False)])
def test_pausing_the_other_run_is_advised_only_if_it_avoids_the_limit(user, own_minutes, advised):
    steady_run(user.claude, minutes=own_minutes).write()
    steady_run(user.claude, "backlog", width=6).write()
    hand(NOW, (80, RESET))
    run = at(user)
    assert minutes_to(window(run)["full_at"]) == near(15)
    assert ("Pausing backlog" in warning(run)) == advised
    assert ("Pausing this run" in warning(at(user, run="wf_backlog"))) == advised
    picture = user.text("snapshot", "wf_port", "--at", iso(NOW))
    assert "backlog 60%, port 20%" in picture
    hidden = user.text("snapshot", "wf_port", "--anonymous", "--at", iso(NOW))
    assert "usage window will be full" in hidden and "backlog" not in hidden


@pytest.mark.parametrize("fields", [{"entrypoint": "sdk-cli"}, {"version": "2.1.200"}])
def test_a_run_that_does_not_wait_is_told_that_it_will_fail(user, fields):
    steady_run(user.claude, **fields).write()
    hand(NOW, (70, RESET))
    run = at(user)
    assert "fail there" in warning(run) and "a wait" not in warning(run)
    assert run["finish"]["limit_wait_s"] == 0 and minutes_to(run["finish"]["fails_at"]) == near(26)
    assert "needs you" in user.text("snapshot", "--at", iso(NOW))


def test_it_can_be_silenced(user):
    steady_run(user.claude).write()
    hand(NOW, (80, RESET))
    user.configure('silence = ["limit_ahead"]')
    assert at(user)["alerts"] == [] and window(at(user))["full_at"]


def test_a_watch_rings_once_for_two_runs_and_its_finish_holds_still(user):
    logs, now = [steady_run(user.claude), steady_run(user.claude, "backlog")], OPENED
    finishes, first_rung = [], None
    with watching(lambda: now, "") as watcher:
        for minute in range(12, 100):
            now = OPENED + minute * MINUTE
            for log in logs:
                log.write(now)
            hand(now, (minute - minute % 2, RESET))  # readings that lag by turns
            run = watcher.look()
            finishes.append(minutes_to(run["finish"]["p50"]))
            first_rung = first_rung or (minute if watcher.notices else None)
            assert warning(run) or not first_rung
    assert watcher.notices == ["limit_ahead"] and 35 <= first_rung <= 75
    assert sum(before != after for before, after in pairwise(finishes[20:])) <= 3


def test_a_warning_that_comes_back_rings_only_in_the_next_window(user):
    log, now = steady_run(user.claude, minutes=600), NOW
    with watching(lambda: now) as watcher:
        for minute, percent, reset, warns in (
            (0, 80, RESET, True),
            (1, 2, RESET, False),
            (30, 90, RESET, True),
            (320, 95, RESET + 5 * HOUR, True),
        ):
            now = NOW + minute * MINUTE
            log.write(now)
            hand(now, (percent, reset))
            assert bool(warning(watcher.look())) == warns
            assert watcher.notices.count("limit_ahead") == (1 if reset == RESET else 2)


def test_a_run_that_ends_still_counts_in_the_watch(user):
    logs, now = [steady_run(user.claude), steady_run(user.claude, "short", minutes=50)], OPENED
    with watching(lambda: now) as watcher:
        for minute in range(10, 61, 10):
            now = OPENED + minute * MINUTE
            for log in logs:
                log.write(now)
            watcher.look()
        hand(NOW, (55, RESET))
        watcher.look()
        assert minutes_to(window(watcher.look())["full_at"]) == near(90, 5)


def test_a_replay_knows_no_later_reading(user):
    steady_run(user.claude).write()
    hand(NOW, (80, RESET))
    library = open_library()
    library.catch_up()
    replay = Replay(library, Selection("wf_port"), None, NOW)
    replay.paused = True
    assert [alert.kind for alert in replay.step().snapshot.alerts] == ["limit_ahead"]
    replay.position = NOW - 1
    assert not replay.step().snapshot.outlook.usage.windows
    assert "limit_ahead" not in user.text("backtest", "--format", "json")


def test_a_run_that_is_not_launched_yet_is_set_beside_the_live_ones(user):
    steady_run(user.claude, minutes=80).write(NOW)
    hand(NOW, (60, RESET))
    library = open_library(lambda: NOW)
    library.catch_up()
    meter = meter_now(library, SnapshotMaker(library).snapshot)
    gauges, live = meter.standing(Account("claude", str(user.claude)))
    usd = 50 / gauges[0].per_usd
    planned = new_run(gauges, live, usd, 50 * MINUTE, NOW)
    assert planned.percents == {FIVE_HOURS: pytest.approx(50)}
    assert (planned.full_at[FIVE_HOURS] - NOW) / MINUTE == near(20)
    assert (planned.ends_at - RESET) / MINUTE == near(30) and not planned.fails
    assert new_run(gauges, live, usd, 50 * MINUTE, NOW, "headless").fails
    assert new_run(gauges, live, usd / 5, 50 * MINUTE, NOW).wait_s == 0


@needs_shared
def test_the_real_clients_climb_is_foreseen(user):
    capture = SHARED / "real-logs/claude-code/more/quota-climb"
    shutil.copytree(capture / "projects", user.claude / "projects")
    actions = json.loads((capture / "truth.json").read_text())["actions"]
    hit = next(action["at"] for action in actions if action["what"] == "usage limit begins")
    for line in map(json.loads, (capture / "extras/timed-statusline.jsonl").read_text().splitlines()):
        given = [tuple(own.values()) for own in line["input"].get("rate_limits", {}).values()]
        hand(line["at"], *given, api_ms=1 + line["input"]["cost"]["total_api_duration_ms"])
    for ahead_s in (25, 15, 5):
        run = at(user, hit - ahead_s, "wf_40c4")
        assert warning(run) and abs(minutes_to(window(run)["full_at"], hit)) * MINUTE < 10
    held = at(user, hit + 10, "wf_40c4")
    assert kinds(held) == ["rate_limit"] and held["finish"]["limit_wait_s"] == pytest.approx(7090, abs=30)


@needs_shared
def test_codex_has_its_own_readings(user):
    shutil.copytree(SHARED / "real-logs/public/codex", user.codex)
    hand(datetime.fromisoformat("2026-07-20T20:00Z").timestamp(), (50, 1_784_580_000))
    run = user.json("report", "019f80ed", "--at", "2026-07-20T20:10Z")  # it read 100 at 20:24
    [week] = run["quota"]
    assert (week["window"], week["from"]) == ("seven_day", "codex") and 99 <= week["used_percent"] < 100
    assert "weekly usage window" in warning(run)


def test_the_text_report_of_a_live_run_gives_each_window(user):
    steady_run(user.claude).write()
    assert "Usage" not in user.text("report", "--at", iso(NOW))
    hand(NOW, (60, RESET), (46, NOW + 3 * DAY))
    text = user.text("report", "--at", iso(NOW))
    assert "5 hours: 60% (port 60%); full about " in text and f"resets {iso(RESET)[11:16]}" in text
    assert "week: 46%; resets " in text


def test_no_line_gives_a_plain_finish_for_a_run_that_a_limit_will_end(user):
    steady_run(user.claude, entrypoint="sdk-cli").write()
    hand(NOW, (70, RESET))
    every = user.text("snapshot", "--all", "--utc", "--at", iso(NOW))
    assert f"fails ~{at(user)['finish']['fails_at'][11:16]}" in every and "ends ~" not in every
    user.text("snapshot", "--at", iso(NOW), "-o", "update.md")
    assert "but a limit ends it about" in Path("update.md").read_text()


@pytest.mark.parametrize("width", ["40", "80", "100"])
def test_the_advice_to_a_headless_run_is_not_cut_off(user, width):
    steady_run(user.claude, entrypoint="sdk-cli").write()
    hand(NOW, (70, RESET))
    picture = user.text("snapshot", "--width", width, "--at", iso(NOW))
    assert "in an interactive session, which waits." in " ".join(picture.split())


def test_all_runs_tell_of_a_shared_window_once(user):
    steady_run(user.claude).write()
    steady_run(user.claude, "backlog").write()
    hand(NOW, (80, RESET))
    every = user.text("snapshot", "--all", "--width", "200", "--at", iso(NOW))
    assert every.count("usage window will be full") == every.count("The same usage limit is ahead.") == 1
