"""Simulated runs and a hand-turned watch, for the tests."""

import os
import random
import time
from contextlib import contextmanager

import orjson

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.history.store import Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots
from agenttime_tui.monitor.feed import Selection
from agenttime_tui.monitor.watch import Watch
from agenttime_tui.project.settings import config_path, data_folder, read_settings
from agenttime_tui.views.run_object import run_object

PLAN = ("Build", "Verify", "Commit")
LONG_AGO = 1_790_000_000.0  # 2026-09-21 14:13:20 UTC
MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0


def minutes_ago(minutes):
    return float(int(time.time() - minutes * MINUTE))


def finished_run(config, run_id="wf_done", start=LONG_AGO, minutes=(30, 20, 5), **options):
    """Two builders, then one agent a stage. Nothing is written yet."""
    log = RunLog(config, run_id, plan=PLAN, **options)
    log.agent("build:B1", "Build", start).work(minutes[0] * MINUTE).done()
    log.agent("build:B2", "Build", start + 1).work(minutes[0] * MINUTE / 2).done()
    at = start + minutes[0] * MINUTE
    for stage, length in zip(PLAN[1:], minutes[1:], strict=True):
        at = log.agent(stage.lower(), stage, at).work(length * MINUTE).done().at
    log.record()
    return log


def write_history(config, runs=6):
    rng = random.Random(runs)
    for index in range(runs):
        minutes = [round(usual * rng.uniform(0.9, 1.1), 1) for usual in (30, 20, 5)]
        finished_run(config, f"wf_past{index}", LONG_AGO + index * DAY, minutes).write()


def live_run(config, minutes=10, run_id="wf_live", **options):
    """A builder that has worked until a moment ago."""
    log = RunLog(config, run_id, plan=PLAN, **options)
    return log, log.agent("build:B1", "Build", minutes_ago(minutes)).work(minutes * MINUTE - 5)


def write_client(config, session, pid=None, **fields):
    folder = config / "sessions"
    folder.mkdir(parents=True, exist_ok=True)
    pid = pid or os.getpid()
    presence = {"pid": pid, "sessionId": session, "startedAt": LONG_AGO * 1000, "status": "busy"} | fields
    (folder / f"{pid}.json").write_bytes(orjson.dumps(presence))
    return folder / f"{pid}.json"


def open_library(clock=time.time):
    return Library(roots(), Store(data_folder()), read_settings(config_path()), clock, stays_open=True)


class Watcher:
    """The watch loop without its thread: each `look` is one period gone by."""

    def __init__(self, watch):
        self.watch, self.notices = watch, []

    def frame(self):
        while True:
            time.sleep(0.002)
            frame = self.watch.step()
            self.notices += [notice.alert.kind for notice in frame.notices]
            if not frame.busy and not frame.planning:
                return frame

    def look(self):
        snapshot = self.frame().snapshot
        return snapshot and run_object(snapshot)


@contextmanager
def watching(clock=time.time, run=""):
    library = open_library(clock)
    watch = Watch(library, Selection(run), period_s=0.001)
    try:
        yield Watcher(watch)
    finally:
        watch.finish()
        library.close()


def kinds(run):
    return [alert["kind"] for alert in run["alerts"]]


def stage(run, name):
    return next(stage for stage in run["stages"] if stage["name"] == name)
