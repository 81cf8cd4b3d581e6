"""Panels take the focus, scroll and fill the screen, and pictures are made of them."""

import asyncio
import json
import re
import shutil
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from runs import DAY, LONG_AGO, MINUTE, PLAN, finished_run, live_run, minutes_ago, write_history
from screens import terminal
from usage_logs import hand, steady_run

from agenttime_tui.demo.item_run import item_run
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.tui.panels import run as run_panels
from agenttime_tui.tui.picture import picture
from agenttime_tui.views.glyphs import CELL_HEIGHT, CELL_WIDTH, MARGIN
from agenttime_tui.views.labels import Labels
from agenttime_tui.views.lines import cells


@pytest.fixture
def crowd(user):
    """Thirty agents lost, which fills the log, and twenty in flight."""
    write_history(user.claude)
    log, start = RunLog(user.claude, "wf_live", "night-shift", PLAN), minutes_ago(20)
    for number in range(30):
        log.agent(f"gone:{number:02}", "Build", start + number * 10).work(5).failed()
    for number in range(20):
        log.agent(f"busy:{number:02}", "Verify", start + 400 + number).work(760)
    return log.write()


async def test_a_digit_or_a_click_gives_the_focus_and_the_keys_follow_it(crowd):
    async with terminal((120, 40)) as screen:
        await screen.shows("1 Stages", "5 In flight", "6 Log", "from 6 similar runs")
        assert screen.cursor.startswith("● Verify")
        await screen.press("5", "j")
        assert screen.cursor.startswith("● busy:01")
        await screen.press("enter")
        await screen.shows("› Verify › busy:01")
        await screen.press("escape")
        await screen.click("Timeline")
        await screen.lacks("⏎ open")
        assert not screen.cursor
        await screen.click("busy:01")  # its cursor is there, but this click only brings the focus
        assert screen.cursor.startswith("● busy:01")
        await screen.click("busy:01")
        await screen.shows("› Verify › busy:01")


async def test_a_click_on_the_key_bar_presses_that_key(crowd):
    async with terminal((80, 24)) as screen:
        await screen.shows("from 6 similar runs")
        await screen.lacks("reading history")  # which moves the keys along
        await screen.click("A agents")
        await screen.shows("by age")


async def test_with_no_colour_the_focus_still_shows(crowd, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with terminal((80, 24)) as screen:
        await screen.shows("6 Log")
        await screen.press("6")
        parts = [part for strip in screen.strips for part in strip]
        assert "".join(part.text for part in parts if part.style.reverse).split().count("Log") == 1
        assert all(part.style.color.is_default and part.style.bgcolor.is_default for part in parts)


async def test_the_log_and_the_agents_in_flight_scroll_by_key(crowd):
    async with terminal((80, 24)) as screen:
        await screen.shows("In flight 1–", "Log 1–", "busy:00", "✗ gone:29")
        await screen.press("5", "G")
        await screen.shows("–20 of 20")
        assert screen.cursor.startswith("● busy:19") and "busy:00" not in screen.words
        await screen.press("6", "j")
        await screen.shows("Log 2–")
        await screen.press("G")
        await screen.shows("gone:00")
        await screen.press("pageup")
        await screen.lacks("gone:00")
        await screen.press("g")
        await screen.shows("Log 1–", "✗ gone:29")


async def test_the_wheel_scrolls_the_panel_under_it_and_leaves_the_cursor(crowd):
    async with terminal((80, 24)) as screen:
        await screen.shows("In flight 1–", "Log 1–")
        await screen.shows("from 6 similar runs")
        await screen.pilot.pause()
        log, flight = screen.place_of("✗ gone:29"), screen.place_of("busy:00")
        await screen.wheel(log, 5)
        await screen.shows("Log 6–", "In flight 1–")
        await screen.wheel(flight, 8)
        await screen.wheel(log, -2)
        await screen.pilot.pause(0.2)  # new frames do not pull them back
        await screen.shows("Log 4–", "In flight 9–")
        assert screen.cursor.startswith("● Verify")


async def test_a_list_may_shrink_while_it_is_scrolled(user):
    write_history(user.claude, 20)
    async with terminal((60, 12)) as screen:
        await screen.shows("completed")
        await screen.press("tab")
        await screen.shows("of 20")
        await screen.press("G", "slash", *"past17", "enter")
        await screen.shows("Runs 1 ·")
        assert "build-queue" in screen.cursor


async def test_the_keys_reach_stages_that_are_still_to_come(user):
    log = RunLog(user.claude, "wf_long", plan=tuple(f"Step {number}" for number in range(20)))
    log.agent("first", "Step 0", minutes_ago(2)).work(110)
    log.write()
    async with terminal((40, 12)) as screen:
        await screen.shows("Step 0")
        await screen.press("G")
        await screen.shows("Step 19")
        await screen.press("g")
        assert screen.cursor.startswith("● Step 0")


@pytest.mark.parametrize("size", [(200, 60), (80, 24)], ids=str)
async def test_a_panel_fills_the_screen_until_esc(crowd, size):
    async with terminal(size) as screen:
        await screen.shows("Log 1–")
        await screen.press("6", "m")
        await screen.lacks("╭─ 1 Stages")
        await screen.shows("Finish about", "✗ gone:29", "gone:17")
        await screen.press("5")
        await screen.shows("busy:00", "busy:12")
        assert "╭─ 6 Log" not in screen.words
        await screen.press("escape")
        await screen.shows("1 Stages", "6 Log")
        assert screen.cursor.startswith("● busy:00")


async def test_a_digit_reaches_a_panel_for_which_there_is_no_room(crowd):
    async with terminal((40, 12)) as screen:
        await screen.shows("1 Stages", "Finish about")
        await screen.shows("5 In flight +3 4 6 7 8")  # in the border of the stages
        assert "busy:05" not in screen.words
        await screen.press("5")
        await screen.shows("5 In flight", "busy:05")
        await screen.press("w", "w")
        await screen.shows("7 Similar runs")
        await screen.press("1")
        await screen.shows("1 Stages", "Finish about")
        await screen.press("4", "escape")
        await screen.until(lambda: screen.cursor.startswith("● Verify"))


async def test_the_focus_leaves_a_panel_that_a_smaller_screen_hides(crowd):
    async with terminal((200, 60)) as screen:
        await screen.shows("7 Similar runs")
        await screen.press("7")
        assert "alike" in screen.cursor
        await screen.pilot.resize_terminal(40, 12)
        await screen.until(lambda: screen.cursor.startswith("● Verify"))


async def test_the_timeline_and_the_lanes_share_an_axis_at_any_zoom(crowd):
    async with terminal((200, 60)) as screen:
        await screen.shows("4 Agents", "Finish about")
        for keys in ([], ["plus", "left"]):
            await screen.press(*keys)
            timeline, lanes = (line for line in screen.lines if "┴" in line)
            assert timeline == lanes


async def test_only_rows_in_sight_are_computed(crowd, monkeypatch):
    computed, lanes = set(), run_panels.run_lanes

    def counting(*arguments):
        content = lanes(*arguments)
        return content._replace(row=lambda index: computed.add(index) or content.row(index))

    monkeypatch.setattr(run_panels, "run_lanes", counting)
    async with terminal((80, 24)) as screen:
        await screen.shows("Finish about")
        assert not computed
        await screen.press("4")
        await screen.shows("–50 of 50")
        assert 49 in computed and len(computed) < 20
        await screen.until(lambda: 0 < len(screen.app.feed.selection.agents) < 20)


async def test_clocks_that_hold_the_same_figure_get_one_column(user):
    live_run(user.claude)[0].write()
    async with terminal((80, 24)) as screen:
        await screen.shows("Stage Agents Working Steps", "● build:B1")


async def test_a_run_in_which_no_agent_started_has_every_screen(user):
    finished_run(user.claude).write()
    log = RunLog(user.claude, "wf_none", "stillborn", PLAN)
    log.agent("never", "Build", minutes_ago(2)).done(1)
    log.record("failed")
    log.write()
    shutil.rmtree(log.folder)
    record = next(user.claude.rglob("wf_none.json"))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"agentCount": 0, "workflowProgress": []}))
    async with terminal((200, 60)) as screen:
        await screen.shows("stillborn", "No agent started.")
        await screen.press("enter", "j", "4", "w", "escape", "n", "s", "c", "a", "escape", "v")
        await screen.shows("› compare")
    assert "No agent started." in await asyncio.to_thread(user.text, "snapshot")


@pytest.mark.parametrize("width", [12, 16, 24])
def test_a_cut_label_keeps_what_tells_it_apart(width):
    things = ("cart", "cart2", "checkout", "tax", "结账", "结算")
    names = [f"{verb}:packages/shop/src/{thing}/index.ts" for verb in ("port", "review") for thing in things]
    labels = Labels(names)
    cut = {labels.padded(name, width) for name in names}
    assert len(cut) == len(names) and {cells(label) for label in cut} == {width}


async def test_long_labels_can_be_told_apart_at_50_columns(user):
    log = RunLog(user.claude, "wf_port", plan=PLAN)
    for thing, minutes in (("cart", 3), ("checkout", 2)):
        log.agent(
            f"port:packages/storefront/src/modules/{thing}/index.ts", "Build", minutes_ago(minutes)
        ).work(110)
    log.write()
    async with terminal((50, 50)) as screen:
        await screen.shows("In flight", "cart/", "checkout/")
        await screen.press("enter")
        await screen.shows("1 Agents", "cart/", "checkout/")
        await screen.press("G", "enter")
        await screen.shows("Time by tool", "checkout/")


async def test_bounds_that_are_scaled_for_rounds_say_so(user):
    for index, rounds in enumerate((2, 2, 2, 5)):
        log, at = RunLog(user.claude, f"wf_{index}", plan=PLAN[:2]), LONG_AGO + index * DAY
        for stage in PLAN[:2] * rounds:
            at = log.agent(stage.lower(), stage, at + 1).work(10 * MINUTE).done().at
        log.record()
        log.write()
    async with terminal() as screen:
        await screen.shows("compared with 3 similar runs")
        await screen.press("enter")
        await screen.shows("Among 3 past runs", "as they were; p50 and p90 are scaled to 5 rounds")


async def test_a_picture_has_the_panels_and_a_date_but_no_keys_or_paths(user, crowd, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with terminal((120, 40)) as screen:
        await screen.shows("from 6 similar runs")
        screen.app.feed.command.problem = f"Cannot run {user.home}/notify"
        await screen.shows("Cannot run")
        await screen.press("question_mark")
        text, svg = (picture(screen.app.screen, form).decode() for form in ("txt", "svg"))
    assert (
        "╭─ 5 In flight" in text
        and time.strftime("%b %Y") in text
        and text.split()[-1] == time.strftime("%Z")
    )
    assert not [words for words in ("Cannot run", "next panel", "Help") if words in text]
    assert 'fill="#6cb2f0"' in svg


def test_a_snapshot_is_as_tall_as_its_content(user):
    titles = tuple(f"Step {number}" for number in range(70))
    log = RunLog(user.claude, "wf_long", plan=titles)
    for number, title in enumerate(titles):
        log.agent("one", title, LONG_AGO + number * MINUTE).work(MINUTE).done()
    log.record()
    log.write()
    lines = user.text("snapshot", "--utc", "--width", 60).splitlines()
    assert sum("Step 0 " in line for line in lines) == 2  # in the table and in the timeline
    assert not [line for line in lines if not line.strip("│ ")]
    assert re.search(r"\d{4} \d\d:\d\d UTC$", lines[-1]) and max(map(len, lines)) == 60


def test_a_pictures_borders_have_no_gap(user):
    finished_run(user.claude).write()
    user.text("snapshot", "-o", "a.png")
    image = Image.open("a.png")
    paper = image.getpixel((0, 0))
    top = next(y for y, line in enumerate(user.text("snapshot").splitlines()) if line.startswith("╭"))
    ink, edge = (
        set(),
        [(image.width - MARGIN - (CELL_WIDTH + 1) // 2, MARGIN + CELL_HEIGHT * (top + 1))],
    )  # in the right border of the first panel
    while edge:
        x, y = place = edge.pop()
        if place not in ink and image.getpixel(place) != paper:
            ink.add(place)
            edge += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    # Round a corner to the far end of the title, and round another along the lower border.
    assert any(y > MARGIN + CELL_HEIGHT * (top + 4) and x < image.width * 0.75 for x, y in ink)
    assert any(y == MARGIN + CELL_HEIGHT * (top + 0.5) and 400 < x < 500 for x, y in ink)
    user.text("snapshot", "-o", "a.svg")
    assert len(ElementTree.fromstring(Path("a.svg").read_text()).findall("{*}path")) == 4 * 4


async def test_a_tiny_screen_gives_the_header_to_a_stage(user):
    log, start = RunLog(user.claude, "wf_long", plan=tuple(f"Step {n}" for n in range(6))), minutes_ago(2)
    log.agent("first", "Step 0", start).call("Bash")
    log.write()
    async with terminal((40, 12)) as screen:
        await screen.shows("Finish about", *(f"Step {number}" for number in range(6)))


async def test_queued_items_share_a_line_until_there_is_room_for_all(user):
    items = {f"module{number:02}": 2 for number in range(12)}
    item_run(user.claude, "/srv/shop", minutes_ago(20), items, slots=2).write(time.time())
    async with terminal((80, 24)) as screen:
        await screen.shows("● module01", "· 10 queued: module02, module03")
        await screen.press("2", "m")
        await screen.shows("· module11")


async def test_a_stage_that_keeps_going_round_has_one_line_in_the_log(user):
    log, at = RunLog(user.claude, "wf_loop", plan=PLAN[:2]), LONG_AGO
    for stage in PLAN[:2] * 6:
        at = log.agent(stage.lower(), stage, at + 1).work(10 * MINUTE).done().at
    log.record()
    log.write()
    text = await asyncio.to_thread(user.text, "snapshot")
    assert text.count("finished in") == 2 and "Build, round 6, finished in 10m; 1h00 in all" in text


async def test_rows_that_no_panel_wants_go_to_the_log(user):
    now = time.time()
    steady_run(user.claude, start=now - 60 * MINUTE).write(now)
    hand(now, (80, now + 4 * 3600))
    async with terminal((130, 36)) as screen:
        await screen.shows("8 Usage", "full about")
        await screen.until(lambda: screen.lines[screen.place_of("8 Usage")[1] + 2].startswith("╰"))


def test_a_picture_has_the_items_that_a_screen_would_scroll_to(user):
    items = {f"part{number}": 1 for number in range(10)}
    item_run(user.claude, "/srv/shop", LONG_AGO, items).write()
    assert len(re.findall(r"✓ part\d +■", user.text("snapshot"))) == 10


async def test_a_screen_fits_a_size_that_changed_while_another_covered_it(user):
    finished_run(user.claude).write()
    async with terminal((80, 24)) as screen:
        await screen.shows("1 Stages", "Where the time went")
        for size, first_panel_row in (((40, 12), 3), ((100, 30), 4)):
            await screen.press("enter")
            await screen.lacks("1 Stages")
            await screen.pilot.resize_terminal(*size)
            await screen.pilot.pause(0.2)
            await screen.press("escape")
            await screen.until(lambda row=first_panel_row: screen.lines[row].startswith("╭─ 1 Stages"))
