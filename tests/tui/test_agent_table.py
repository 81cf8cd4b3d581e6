"""A run's agents as a table."""

import re

import pytest
from runs import MINUTE, PLAN, minutes_ago
from screens import terminal

from agenttime_tui.demo.logs import RunLog


@pytest.fixture
def log(user):
    """One agent that only thinks, one that takes many quick steps, one that was lost, one in a long call."""
    log, start = RunLog(user.claude, "wf_live", plan=PLAN), minutes_ago(20)
    log.agent("thinker", "Build", start).call("Read", 200).result(1).done(99)
    log.agent("stepper", "Build", start + 1).work(4 * MINUTE, step_s=2).done()
    log.agent("loser", "Build", start + 2).work(30).error(500).failed()
    log.agent("waiter", "Verify", start + 10 * MINUTE).call("Bash", 10)
    return log.write()


def names(screen):
    return re.findall(r"│[ ›]. (\w+er) ", screen.text)


async def test_it_sorts_by_key_and_by_a_click_on_a_title(log):
    async with terminal((160, 20)) as screen:
        await screen.shows("Stages")
        await screen.press("A")
        await screen.shows("Age↓", "Model and effort", "opus-5 high")
        assert names(screen) == ["waiter", "thinker", "stepper", "loser"]
        assert re.search(r"thinker .* 5m00s +1 +opus-5 high +\S+k +\$0\.\d\d +4m59s +1s", screen.text)
        assert re.search(r"waiter .* in Bash .* 10s +(9m5\d|10m\d\d)s", screen.text)  # its open call counts
        await screen.press("o")
        assert names(screen)[0] == "stepper"
        await screen.press("O")
        assert names(screen)[-1] == "stepper"
        await screen.click("Tools")
        await screen.shows("by tool time")
        assert names(screen)[0] == "waiter"
        await screen.click("Tools")
        await screen.until(lambda: names(screen)[-1] == "waiter")
        await screen.press("enter")
        await screen.shows("› Build › loser", "Time by tool")


async def test_it_filters_by_name_stage_and_state_and_adds_up_what_is_left(log):
    async with terminal((80, 24)) as screen:
        await screen.shows("Stages")
        await screen.press("A")
        for words, found in (
            ("build done", ["thinker", "stepper"]),
            ("lost", ["loser"]),
            ("RUNNING", ["waiter"]),
        ):
            screen.type(f"/{words}\r")
            await screen.until(lambda found=found: names(screen) == found)
            await screen.press("escape")
        screen.type("/think\r")
        await screen.shows("model 4m59s tools 1s", "1 step")
        screen.type("/x\r")
        await screen.shows("Nothing matches.")


async def test_the_column_that_sorts_shows_at_any_width(log):
    async with terminal((40, 12)) as screen:
        await screen.shows("Stages")
        await screen.press("A")
        for title in (
            "Steps",
            "effort",
            "Tokens",
            "Cost",
            "Model",
            "Tools",
            "Agent",
            "Stage",
            "State",
            "Started",
        ):
            await screen.press("right")
            await screen.until(lambda title=title: re.search(f"{title}[↓↑]", screen.text))
