"""Each screen at three sizes, cell for cell, with its styles.

After a change that is meant, run `AGENTTIME_FRAMES=write pytest tests -k frame` and read the diff.
"""

import os
import string
import time
from pathlib import Path

import pytest
from nights import asking_session, night_of_a_limit, three_runs_of_which_one_stalls, write_all
from rich.cells import cell_len
from runs import DAY, HOUR, LONG_AGO, MINUTE, PLAN, open_library, write_history
from screens import terminal
from slots import port_run
from usage_logs import hand, steady_run

from agenttime_tui.demo.item_run import DEMO_ITEMS, item_run
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.timing.resume_point import ResumePoint

FRAMES = Path(__file__).resolve().parents[2] / "fixtures/frames"
NOW = LONG_AGO + 8 * DAY
SIZES = [(40, 12), (80, 24), (200, 60)]
KEYS = {
    "run": [],
    "stage": ["up", "enter"],
    "agent": ["enter", "enter"],
    "log": ["a"],
    "compare": ["v"],
    "runs": ["tab"],
    "help": ["question_mark"],
    "maximised": ["m", "3"],
    "items": [],
    "empty": [],
    "time-split": [],
    "resume": ["r"],
    "agents": ["A"],
    "commands": ["ctrl+p"],
    "overview": [],
    "morning": [],
    "usage": [],
    "usage-of-all": [],
    "among-others": ["G", "enter"],
}


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def write_night(config):
    """Six past runs, and a live one that met a limit, lost an attempt and has Verify past its p90."""
    write_history(config)
    log, start = RunLog(config, "wf_live", "night-shift", PLAN), NOW - 80 * MINUTE
    log.agent("build:B1", "Build", start, "b1").work(5 * MINUTE).interrupt(1)
    log.agent("build:B2", "Build", start + 1).work(10 * MINUTE).done()
    again = log.agent("build:B1", "Build", start + 302, "b1").work(10 * MINUTE)
    again.limit(again.at + 19 * MINUTE).request(20 * MINUTE).work(15 * MINUTE - 302).done()
    log.agent("verify:V1", "Verify", start + 50 * MINUTE).work(5 * MINUTE).done()
    log.agent("verify:V2", "Verify", start + 50 * MINUTE + 1).work(28 * MINUTE).call("Bash", 1)
    log.write()


def write_usage(config, several):
    """The window fills within the hour, and its last reading is 20 minutes old."""
    start = NOW - 65 * MINUTE
    steady_run(config, start=start, minutes=90 if several else 180).write(NOW)
    if several:
        steady_run(config, "backlog", start=start, width=6).write(NOW)
    hand(NOW - 20 * MINUTE, (55, start + 5 * HOUR), (46, NOW + 3 * DAY))


def write_stopped_run(config, monkeypatch):
    """Its paths are fixed, since a frame cannot hold those of a temporary folder."""
    log = RunLog(config, "wf_cut", "night-shift", PLAN)
    log.agent("build:B1", "Build", NOW - HOUR).work(10 * MINUTE).limit(NOW + HOUR)
    log.record()
    log.write()
    point = ResumePoint(log.session, "/srv/shop", True, "", "/srv/shop/night.js", True, has_args=False)
    monkeypatch.setattr("agenttime_tui.logs.resume_point.resume_point", lambda *_: point)
    monkeypatch.setattr("agenttime_tui.tui.base_app.BaseApp.say", lambda *_: None)


def is_settled(frame):
    if any(own.outlook.usage and own.outlook.usage.ahead for own in frame.live.values()):
        return not frame.busy and all(own.outlook.progress.run.exact for own in frame.live.values())
    if frame.overview.has_several:
        live = [own.outlook for own in frame.overview.runs if own.run.live]
        return not frame.busy and all(outlook.progress.trouble or outlook.items for outlook in live)
    outlook = frame.snapshot.outlook
    if not frame.snapshot.run.live:
        return not frame.planning and frame.snapshot.hindsight
    return not frame.planning and (outlook.track_record or outlook.slip)


def styled(screen):
    """The text, then a letter for each cell's style, then what the letters stand for."""
    strips, letters = screen.strips, {}

    def letter(style):
        colours = (colour.name if colour else "none" for colour in (style.color, style.bgcolor))
        name = " on ".join(colours) + "".join(f" {how}" for how in ("bold", "reverse") if getattr(style, how))
        return letters.setdefault(name, string.ascii_letters[len(letters)])

    styles = ["".join(letter(part.style) * cell_len(part.text) for part in strip) for strip in strips]
    legend = [f"{sign} {name}" for name, sign in letters.items()]
    return "\n".join([*(strip.text.rstrip() for strip in strips), "", *styles, "", *legend, ""])


@pytest.mark.parametrize("size", SIZES, ids=lambda size: "{}x{}".format(*size))
@pytest.mark.parametrize("name", KEYS)
async def test_a_screen_draws_its_expected_frame(user, monkeypatch, name, size):
    if name == "items":
        item_run(user.claude, "/srv/shop", NOW - 330 * MINUTE, DEMO_ITEMS).write(NOW)
    elif name in ("overview", "among-others"):
        write_all(three_runs_of_which_one_stalls(user.claude, NOW), NOW)
        asking_session(user.claude, NOW - 200)
    elif name.startswith("usage"):
        write_usage(user.claude, several=name == "usage-of-all")
    elif name == "morning":
        write_all(night_of_a_limit(user.claude, NOW - 10 * HOUR), NOW)
    elif name == "time-split":
        port_run(user.claude, 4, start=NOW - 5 * HOUR).write()
    elif name == "resume":
        write_stopped_run(user.claude, monkeypatch)
    elif name != "empty":
        write_night(user.claude)
    path = FRAMES / "{}-{}x{}.txt".format(name, *size)
    library = open_library(lambda: NOW)
    library.catch_up()
    async with terminal(size, library=library) as screen:
        await screen.until(lambda: name == "empty" or is_settled(screen.app.frame))
        await screen.press(*KEYS[name])
        if os.environ.get("AGENTTIME_FRAMES") == "write":
            await screen.pilot.pause(0.5)
            path.write_text(styled(screen), "utf-8")
        await screen.until(lambda: styled(screen) == path.read_text("utf-8"))
