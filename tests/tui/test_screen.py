import io
import shutil
import time

import pytest
from PIL import Image
from rich.cells import cell_len
from runs import (
    HOUR,
    LONG_AGO,
    MINUTE,
    PLAN,
    finished_run,
    live_run,
    minutes_ago,
    open_library,
    write_history,
)
from screens import terminal

from agenttime_tui.demo.library import OPENING_S, demo_library
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.replay import Replay
from agenttime_tui.monitor.watch import Watch

SIZES = pytest.mark.parametrize("size", [(200, 60), (80, 24), (40, 12)], ids=str)


@pytest.fixture
def log(user):
    """Six past runs, and a live one whose Verify is past its p90."""
    write_history(user.claude)
    log = RunLog(user.claude, "wf_live", "night-shift", PLAN)
    start = minutes_ago(60)
    log.agent("build:B1", "Build", start, "b1").work(5 * MINUTE).interrupt(1)
    log.agent("build:B2", "Build", start + 1).work(10 * MINUTE).done()
    log.agent("build:B1", "Build", start + 302, "b1").work(30 * MINUTE - 302).done()
    log.agent("verify:V1", "Verify", start + 30 * MINUTE).work(5 * MINUTE).done()
    log.agent("verify:V2", "Verify", start + 30 * MINUTE + 1).work(28 * MINUTE).call("Bash", 1)
    return log.write()


@SIZES
async def test_the_three_answers_at_any_size(log, size):
    async with terminal(size) as screen:
        await screen.shows("night-shift", "needs a look", "Verify is past its p90", "Finish about", "? help")
        assert screen.cursor.startswith("▲ Verify")
        if size[0] >= 80:
            await screen.shows(
                "3, 1 lost", "1 done, 1 on", "· Commit", "from 6 similar runs", "Verify passed its p90"
            )
        if size[0] >= 200:
            await screen.shows(
                "Similar runs", "wf_past5", "critical path", "in Bash for", "a stop now could lose"
            )
        assert {cell_len(line) for line in screen.lines} == {size[0]}


@SIZES
async def test_down_to_an_agent_and_back(log, size):
    async with terminal(size) as screen:
        await screen.shows("Finish about")
        await screen.press("k", "enter")
        await screen.shows("Build", "Agents", "build:B1 #1", "build:B2", "▄")
        assert screen.cursor.startswith("✓ build:B1 #2 ★")
        await screen.press("up", "enter")
        await screen.shows("build:B2", "done", "working 10m00s", "claude-opus-5 high", "transcript agent-")
        await screen.until(lambda: screen.app.frame.details)
        await screen.press("y", "4", "end")
        assert screen.app.clipboard == log.agents[1].path
        await screen.shows("Recent calls")
        await screen.press("2", "escape", "escape")
        await screen.shows("Finish about")
        assert screen.cursor.startswith("✓ Build")


@SIZES
async def test_a_past_run_opens_from_the_plot(log, size):
    async with terminal(size) as screen:
        await screen.shows("Finish about")
        await screen.press("enter", "p")
        await screen.shows("Among 6 past runs", "this run")
        await screen.press("enter")
        await screen.shows("build-queue", "completed")
        await screen.press("escape")
        await screen.shows("night-shift")


@SIZES
async def test_runs_filter_sort_compare_and_leave_out(log, size):
    async with terminal(size) as screen:
        await screen.shows("Finish about")
        await screen.press("tab")
        await screen.shows("Runs 7 · latest first")
        assert "night-shift" in screen.lines[2]
        await screen.press("o")
        await screen.shows("longest first")
        screen.type("/past3 completed\r")  # s, c and t are also commands
        await screen.shows("Runs 1 · filter: past3 completed")
        assert not screen.app.clipboard
        await screen.press("v")
        await screen.shows("compare", "wf_past3", "Change", "Verify")
        await screen.press("right")
        await screen.until(lambda: "wf_past3" not in screen.words)
        await screen.press("escape", "x")
        await screen.until(lambda: len(screen.app.frame.snapshot.outlook.similar) == 5)
        await screen.press("escape")
        await screen.shows("Runs 7")
        await screen.press("G", "enter")
        await screen.shows("completed", "Ended")


@SIZES
async def test_log_help_and_grouping(log, size):
    async with terminal(size) as screen:
        await screen.shows("Finish about")
        await screen.press("a", "end")
        await screen.shows("› log", "build:B1 was interrupted")
        await screen.press("escape", "question_mark")
        await screen.shows("Help", "compare with a past run", "zoom in")
        await screen.press("escape", "b")
        await screen.shows("Label", "verify")


async def test_the_mouse_selects_and_then_opens(log):
    async with terminal() as screen:
        await screen.shows("✓ Build", "p90 held")
        await screen.click("✓ Build")
        assert screen.cursor.startswith("✓ Build")
        await screen.click("✓ Build")
        await screen.shows("night-shift › Build")


async def test_it_follows_the_run_and_the_cursor_stays(log):
    async with terminal() as screen:
        await screen.shows("✓ Build")
        await screen.press("up", "f")
        agent = log.agents[-1].result(60).done(1)
        log.agent("commit", "Commit", agent.at).limit(time.time() + HOUR, 1)
        log.write()
        await screen.until(lambda: screen.app.feed.selection and "frozen" in screen.words)
        await screen.pilot.pause(0.2)
        assert "limited" not in screen.words
        await screen.press("f")
        await screen.shows("‖ limited", "Usage limit: 1 agent held. It resets in 1h00, at")
        assert screen.cursor.startswith("✓ Build")
        await screen.press("n")
        assert screen.cursor.startswith("‖ Commit")
        await screen.press("n")
        assert screen.cursor.startswith("▲ Verify")
        await screen.press("r")
        assert "resumeFromRunId wf_live" in screen.app.clipboard


async def test_from_no_logs_to_the_latest_run_to_a_new_one(user):
    async with terminal() as screen:
        await screen.shows("No workflow runs yet. Looked in ~/claude/projects", "agenttime demo")
        await screen.press(
            "enter", "v", "escape", "a", "escape", "tab", "x", "tab", "n", "c", "r", "b", "b", "plus", "left"
        )
        finished_run(user.claude).write()
        await screen.shows("build-queue", "completed")
        live_run(user.claude, name="fresh", project="/srv/other")[0].write()
        await screen.shows("other › fresh", "healthy", "from 1 similar run")


async def test_zoom_pan_and_utc(log, monkeypatch):
    async with terminal() as screen:
        await screen.shows("Finish about")
        axes = []
        for keys in (["0"], ["plus", "plus"], ["left", "left"]):
            await screen.press(*keys)
            axes.append(next(line for line in screen.lines if "┴" in line))
        assert len(set(axes)) == 3 and "×4" in axes[1]
        await screen.press("u")
        await screen.shows(time.strftime("%H:", time.gmtime()), "UTC")


async def test_a_theme_is_kept_and_the_palette_has_the_keys(log):
    async with terminal() as screen:
        await screen.press("ctrl+p", *"light or")
        await screen.until(lambda: screen.cursor == "t Light or dark")
        await screen.press("enter")
        await screen.until(lambda: screen.app.theme == "agenttime-light")
        await screen.shows("night-shift")
    async with terminal() as screen:
        assert screen.app.theme == "agenttime-light"
        screen.type("\x10gruv\r\r")
        await screen.until(lambda: screen.app.palette.background == "#282828")


async def test_one_key_gives_a_picture_and_one_a_status_update(user, log):
    async with terminal() as screen:
        await screen.shows("Finish about")
        await screen.press("s", "c")
        (saved,) = user.home.glob("agenttime-*.png")
        assert Image.open(io.BytesIO(saved.read_bytes())).width > 1600
        await screen.until(lambda: any(saved.name in note.message for note in screen.app._notifications))
        lines = screen.app.clipboard.splitlines()
        assert lines[0].startswith("**shop › night-shift**: ▲ needs a look")
        assert time.strftime("%Z") in lines[0]
        assert [line.partition(":")[0] for line in lines[1:]] == [
            "- Progress",
            "- Finish",
            "- Trouble",
            "- Cost",
        ]


async def test_after_a_night_it_says_what_was_missed(user):
    log = RunLog(user.claude, "wf_night", plan=PLAN)
    agent = (
        log.agent("build", "Build", LONG_AGO).work(HOUR).limit(LONG_AGO + 3 * HOUR).request(2 * HOUR).done(60)
    )
    log.agent("verify", "Verify", agent.at).work(6 * HOUR)
    now = [LONG_AGO + 600]
    log.write(now[0])
    async with terminal(library=open_library(lambda: now[0])) as screen:
        await screen.shows("healthy")
        await screen.press("j")
        now[0] += 8 * HOUR
        log.write(now[0])
        await screen.shows("Since your last key, at", "Build finished; 1 alert.", "work went on after 2h00")
        await screen.press("j")
        assert "Since your last key" not in screen.words


@SIZES
async def test_replay_from_the_store_shows_only_what_was_known_then(user, size):
    log = RunLog(user.claude, "wf_old", plan=PLAN)
    agent = log.agent("build", "Build", LONG_AGO).work(HOUR).limit(LONG_AGO + 2 * HOUR).request(HOUR).done(60)
    log.agent("commit", "Commit", agent.at).work(HOUR).done()
    log.record()
    log.write()
    user.text("runs")
    shutil.rmtree(user.claude)
    async with terminal(size, lambda library: Replay(library, Selection("wf_old"), 1, None)) as screen:
        await screen.shows("healthy", "· Commit", "▶ ×1 0%")
        await screen.press(
            "space", "right_square_bracket", "right", "left_square_bracket", "greater_than_sign"
        )
        await screen.shows("‖ ×2 5%", "elapsed 9m0")
        assert "Usage limit" not in screen.words
        await screen.press("n")
        await screen.shows("‖ limited", "resets in 1h00")
        await screen.press("n")
        await screen.shows("completed", "100%")


@SIZES
async def test_sixty_stages_and_a_thousand_wide_labels_stay_tidy(user, size):
    log = RunLog(user.claude, "wf_wide", "很长的名字" * 12, tuple(f"阶段 {n} {'x' * n}" for n in range(60)))
    start = minutes_ago(100)
    for number in range(1000):
        agent = log.agent(
            f"构建😀{'很' * (number % 40)}:{number}", log.plan[min(number, 59)], start + number * 5
        ).work(4)
        agent.done() if number < 984 else agent.work(6000 - number * 5 - 10, step_s=600)
    log.write()
    async with terminal(size) as screen:
        for keys, phrase in [
            ([], "阶段 59"),
            (["g"], "阶段 0"),
            (["G", "enter"], "of 941"),
            (["pageup", "enter"], "steps"),
        ]:
            await screen.press(*keys)
            await screen.shows(phrase)
            assert {cell_len(line) for line in screen.lines} == {size[0]}
        await screen.pilot.resize_terminal(61, 17)
        await screen.until(lambda: "? help" in screen.lines[16] and cell_len(screen.lines[0]) == 61)


async def test_the_demo_shows_a_finish_a_limit_and_an_outlier_and_leaves_no_trace(user):
    with demo_library(OPENING_S, speed=9000) as library:
        async with terminal((140, 50), lambda own: Watch(own, Selection(), 0.02), library) as screen:
            await screen.shows("simulated", "Spec finished", "Usage limit", "Verify passed its p90")
    assert list(user.home.iterdir()) == []


async def test_a_session_is_listed_beside_the_run_and_waits_for_you(user, log):
    session = SessionLog(user.claude, "chat", minutes_ago(3), "/srv/blog").prompt().work(100)
    session.call("Bash", 1)
    session.write()
    async with terminal() as screen:
        await screen.shows("night-shift")
        await screen.press("tab")
        await screen.shows("blog session")
        await screen.press("down", "enter")
        await screen.shows("blog › session", "The session has been in Bash")
        session.result(5)
        session.answer().write()
        await screen.shows("◆ waiting for you", "working 1m51s")
        await screen.press("enter", "enter")
        await screen.shows("› Main › main", "Time by tool", "waiting for you")
        session.prompt(10).limit(time.time() + HOUR, 1)
        session.write()
        await screen.shows("‖ limited")
