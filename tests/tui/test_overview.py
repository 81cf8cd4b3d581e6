"""Several runs at once: the overview, the line for the others, and the morning."""

import random
import shutil
from pathlib import Path

import pytest
from nights import HOTFIX, asking_session, night_of_a_limit, three_runs_of_which_one_stalls, write_all
from runs import (
    DAY,
    HOUR,
    LONG_AGO,
    MINUTE,
    PLAN,
    finished_run,
    live_run,
    minutes_ago,
    open_library,
    write_client,
)
from screens import terminal

from agenttime_tui.demo.library import OPENING_S, demo_library
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.notices import Telling
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.views.formats import iso

EVENING = LONG_AGO + 8 * DAY


class Clock:
    def __init__(self, now):
        self.now = now

    def __call__(self):
        return self.now


def told(notices):
    return Telling(pass_on=lambda notice: notices.append((notice.snapshot.run.id, notice.alert.kind)))


def failed_run(config, run_id, start, **options):
    log = RunLog(config, run_id, plan=PLAN, **options)
    log.agent("build", "Build", start).work(30).done()
    log.record("failed")
    return log


@pytest.fixture
def three(user):
    now = minutes_ago(0)
    write_all(three_runs_of_which_one_stalls(user.claude, now), now)


@pytest.mark.parametrize("size", [(200, 60), (80, 24), (50, 50), (40, 12)], ids=str)
async def test_of_three_runs_the_stalled_one_comes_first(three, size):
    async with terminal(size) as screen:
        await screen.shows("All runs", "▲ 1 needs you", "verify has been waiting for the", "backlog", "11/~")
        assert screen.cursor.startswith("▲") and "build-queue (hotf" in screen.cursor
        assert "left" in screen.cursor and "ends" not in screen.cursor  # nobody knows when it will go on
        await screen.press("j", "enter")
        await screen.shows("● healthy", "▲ build-queue (hotfix): stalled")
        await screen.press("escape")
        await screen.shows("All runs")
        assert screen.cursor.startswith("●")


async def test_the_keys_of_one_run_act_on_that_under_the_cursor(three):
    async with terminal() as screen:
        await screen.shows("All runs", "backlog")
        await screen.press("G")
        await screen.press("r")
        assert "wf_b4c7106e-2d9" in screen.app.clipboard
        await screen.press("escape", "n", "A")
        await screen.shows("build-queue (hotfix) › agents")
        await screen.press("escape", "tab", "G", "enter")
        await screen.shows("completed", "Ended")
        await screen.press("escape")
        await screen.shows("All runs")
        await screen.click("items done")  # the line below a run's row is part of it
        assert "backlog" in screen.cursor
        await screen.click("items done")
        await screen.shows("Items")


async def test_a_named_run_stays_but_tells_of_the_others(three):
    notices = []
    async with terminal(
        feed=lambda library: Watch(library, Selection("wf_healthy"), 0.05), telling=told(notices)
    ) as screen:
        await screen.shows("● healthy", "also ▲ build-queue (hotfix): stalled", "backlog ends ~")
        assert notices == [("wf_stuck", "stall")]
        await screen.press("escape")
        await screen.shows("All runs")


async def test_a_second_run_brings_up_the_overview_and_one_that_fails_at_once_is_told(user):
    clock, notices = Clock(minutes_ago(0)), []
    live_run(user.claude)[0].write()
    async with terminal(library=open_library(clock), telling=told(notices)) as screen:
        await screen.shows("● healthy", "Stages")
        clock.now += 40
        failed_run(user.claude, "wf_short", clock.now - 35, name="short").write()
        await screen.shows("All runs", "Failed: The workflow's script threw an error.")
        assert "short" in screen.cursor and notices == [("wf_short", "run_end")]


async def test_a_failure_that_was_relaunched_does_not_hide_the_live_run(user):
    failed_run(user.claude, "wf_first", minutes_ago(30)).write()
    live_run(user.claude)[0].write()
    async with terminal() as screen:
        await screen.shows("● healthy", "Stages", "esc all runs")
        await screen.press("escape")
        await screen.shows("● all healthy", "Its workflow has been started again.")
    assert "failed" not in user.text("status")


async def test_sessions_that_wait_are_listed_but_do_not_ring(user, three):
    asking_session(user.claude, minutes_ago(2))
    held = SessionLog(user.claude, "held", minutes_ago(4), "/srv/wiki").prompt().call("Bash")
    write_client(
        user.claude,
        held.run.session,
        status="waiting",
        waitingFor="permission prompt",
        statusUpdatedAt=held.at * 1000,
    )
    idle = SessionLog(user.claude, "idle", minutes_ago(9), "/srv/notes").prompt().answer()
    busy = SessionLog(user.claude, "busy", minutes_ago(1), "/srv/busy").prompt().work(55)
    write_all([held.run, idle.run, busy.run], minutes_ago(0))
    notices = []
    async with terminal((120, 50), telling=told(notices)) as screen:
        await screen.shows("▲ 3 need you", "waiting for your answer", "to allow Bash", "◆ notes › session")
        await screen.press("g", "j", "j", "c")
        assert "busy ›" not in screen.words and "session" not in screen.app.clipboard
        assert notices == [("wf_stuck", "stall")]


async def test_a_watch_left_on_one_run_shows_the_night_in_the_morning(user):
    logs, clock, notices = night_of_a_limit(user.claude, EVENING), Clock(EVENING + 600), []
    write_all(logs, clock.now)
    async with terminal((100, 30), library=open_library(clock), telling=told(notices)) as screen:
        await screen.shows("3 live", "● all healthy")
        await screen.press("j", "enter", "enter")
        await screen.shows("port › Build")
        for hours, news in ((2.2, ("wf_docs", "run_end")), (3.1, ("wf_port", "rate_limit"))):
            clock.now = EVENING + hours * HOUR
            write_all(logs, clock.now)
            await screen.until(lambda news=news: news in notices)
        clock.now = EVENING + 10 * HOUR
        write_all(logs, clock.now)
        morning = "migrate failed at", "docs completed at", "a usage limit hit migrate and port", "for 2h00"
        await screen.shows("Since", *morning, "A limit took 3 agents. The limit reset at", "Resume the run.")
        assert "migrate (hotfix)" in screen.cursor and notices.count(("wf_migrate", "run_end")) == 1
        await screen.press("j")
        await screen.shows(*morning)
        for _ in range(2):
            clock.now += 10 * MINUTE
            write_all(logs, clock.now)
            await screen.press("k")
        await screen.lacks("Since")


@pytest.mark.parametrize("hours", [10, 60])
async def test_a_watch_opened_in_the_morning_knows_when_the_user_last_looked(user, hours):
    logs = night_of_a_limit(user.claude, EVENING)
    write_all(logs, EVENING + 2.5 * HOUR)
    async with terminal(library=open_library(lambda: EVENING + 2.5 * HOUR)) as screen:
        await screen.shows("docs completed at")
        await screen.press("j")
    write_all(logs, EVENING + hours * HOUR)
    notices = []
    async with terminal(
        library=open_library(lambda: EVENING + hours * HOUR), telling=told(notices)
    ) as screen:
        await screen.shows("Since", "migrate failed at", "A limit took 3 agents.")
        assert "docs completed at" not in screen.words and not notices


async def test_when_one_run_is_left_the_watch_goes_back_to_it(user):
    clock = Clock(LONG_AGO + 2 * HOUR)
    finished_run(user.claude, "wf_early", name="early").write()
    long = RunLog(user.claude, "wf_long", "long", PLAN)
    long.agent("build", "Build", LONG_AGO).work(30 * HOUR)
    long.write(clock.now)
    async with terminal(library=open_library(clock)) as screen:
        await screen.shows("1 live · 1 ended")
        clock.now += 20 * HOUR
        long.write(clock.now)
        await screen.shows("shop › long", "Finish about")
        await screen.lacks("✓ early")


async def test_quick_keys_in_any_order_crash_nothing(three):
    rng = random.Random(1)
    async with terminal((80, 24)) as screen:
        await screen.shows("All runs")
        for _ in range(12):
            screen.type(rng.choices("\r\r\x1b\x1b\x10\x10\t/12345AajkmnoOvwf", k=12))
            await screen.pilot.pause()
        assert not screen.app.crash and screen.app.is_running


async def test_the_demo_opens_on_several_runs():
    with demo_library(OPENING_S, speed=3000, several=True) as library:
        library.catch_up()
        async with terminal((140, 50), lambda own: Watch(own, Selection(), 0.02), library) as screen:
            await screen.shows("All runs", "simulated", "api › backlog", "shop › build-queue")
            await screen.shows("shop › migrate (hotfix)", "A limit took 3 agents")


def test_status_speaks_for_all_runs_in_one_short_line(user, three):
    failed_run(user.claude, "wf_failed", minutes_ago(180), name="port", project=HOTFIX).write()
    line = user.text("status")
    leading, failed, healthy, rest = line.rstrip().split(" | ")
    assert leading.startswith("▲ build-queue (hotfix): Verify") and leading.endswith("stalled")
    assert (failed, healthy, rest) == ("✗ port: failed", "● build-queue (shop) 0/3", "+1")
    assert "|" not in user.text("status", "wf_healthy")


def test_an_update_on_all_runs_has_a_line_a_run(user):
    write_all(night_of_a_limit(user.claude, EVENING), EVENING + 11 * HOUR)
    user.text("snapshot", "--all", "--utc", "--at", "2026-09-30T00:13:20Z", "-o", "all.md")
    title, failed, going, done, cost = Path("all.md").read_text().splitlines()
    assert title == "**3 runs** (Sep 30 00:13 UTC)"
    assert failed.startswith("- **shop › migrate (hotfix)**: ✗ failed. A limit took 3 agents.")
    assert "In Verify, stage 2 of 3, after 9h59 (1h59 of it lost to limits). Finish about " in going
    assert "✓ completed" in done and "Ended Tue 16:15" in done
    assert cost.startswith("- Cost of all: $43 so far")
    picture = user.text("snapshot", "--all", "--utc", "--at", "2026-09-30T00:13:20Z")
    assert "All runs · 1 live · 2 ended" in picture and picture.endswith("Wed 30 Sep 2026 00:13 UTC\n")
    assert "Press r" not in picture and user.run("snapshot", "--all", "wf_port").status == 2


def test_with_no_runs_a_picture_of_all_says_so(user):
    finished_run(user.claude).write()
    assert "No run is live or newly ended." in user.text("snapshot", "--all")


def test_a_status_line_is_kept_only_while_nothing_but_time_has_changed(user):
    log, builder = live_run(user.claude, name="hush-hush")
    log.write()
    assert user.text("status").startswith("● hush-hush: Build")
    log.agent("verify", "Verify", builder.done(1).at)
    log.write()
    assert user.text("status").startswith("● hush-hush: Verify")
    log.agents[-1].limit(minutes_ago(-60))
    log.write()
    assert "limit resets in" in user.text("status")
    user.text("history", "forget", log.id)
    assert b"hush-hush" not in (user.data / "history.db").read_bytes()


def test_status_alone_keeps_the_lines_of_every_run_that_has_grown_for_a_minute(user):
    pairs = [live_run(user.claude, 10, f"wf_{number}", name=f"run{number}") for number in range(3)]
    for log, builder in pairs:
        log.write(builder.at - 2 * MINUTE)
    user.text("status")
    for log, builder in pairs:
        builder.call("Probe", 1).result(1)
        log.write()
    user.text("status")
    shutil.rmtree(user.claude)
    for log, builder in pairs:
        assert user.json("report", log.id)["in_flight"][0]["since"] == iso(builder.at)
