"""Measures what usage readings add to `status` and to a quiet watch."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from agenttime_tui.history.reading_files import ReadingFiles
from agenttime_tui.timing.readings import FIVE_HOURS, LOOK_BACK_S, WEEK, Reading
from bench.commands import BARE_START, client_input
from bench.corpora import Live, append_step
from bench.screens import watching
from bench.stand import Place, Stand, Timing
from bench.table import Row, within
from bench.workflows import NAME

_CORPORA = ("10 MB", "1,000 runs", "sessions", "large sessions")
_EVERY_S = 60


def _readings(at: float) -> list[Reading]:
    """Each window fills to 80%, by tenths."""
    return [
        Reading(at, round(80 * (at % length) / length, 1), at - at % length + length, length, "status_line")
        for length in (FIVE_HOURS, WEEK)
    ]


def _write_readings(place: Place) -> None:
    files, now = ReadingFiles(str(place.store), str(place.config.resolve())), time.time()
    for at in range(int(now - LOOK_BACK_S), int(now), _EVERY_S):
        files.keep(_readings(float(at)), "earlier", at, time.time)


def _status(place: Place, live: Live) -> Timing:
    append_step(live.agents[0])
    limits = {
        name: {"used_percentage": reading.percent, "resets_at": reading.resets_at}
        for name, reading in zip(("five_hour", "seven_day"), _readings(time.time()), strict=True)
    }
    cost = {"total_api_duration_ms": int(time.monotonic() * 1000)}
    return place.agenttime("status", client_input(live, rate_limits=limits, cost=cost), expect=NAME)


def status(stand: Stand) -> Iterator[Row]:
    for corpus in _CORPORA:
        place = stand.indexed(corpus)
        _write_readings(place)
        with place.live() as live:
            _status(place, live)
            while any((place.store / name).exists() for name in ("summing", "planning")):
                time.sleep(0.1)
            ours, floor = stand.race(
                15, partial(_status, place, live), partial(place.python, "-c", BARE_START)
            )
        work = f"`status` with two weeks of readings, {corpus} indexed"
        yield within(work, 2, f'`python -c "{BARE_START}"`', ours.wall_s, floor.wall_s)


def quiet(stand: Stand) -> Iterator[Row]:
    """Two watches on the same logs are left on together."""
    with ExitStack() as stack:
        without, place = stand.indexed("large sessions"), stand.indexed("large sessions")
        _write_readings(place)
        stack.enter_context(place.live())
        watches = watching(stand, place, "5 hours"), watching(stand, without)
        terminals = [stack.enter_context(watch) for watch in watches]
        for seconds in (10, 10 if stand.quick else 30):  # the first lets them take in the sessions
            began, before = time.perf_counter(), [own.cpu_s() for own in terminals]
            while time.perf_counter() - began < seconds:
                for terminal in terminals:
                    terminal.let_run(0.02)
        ours, plain = ((own.cpu_s() - cpu_s) / seconds for own, cpu_s in zip(terminals, before, strict=True))
    measured = f"{ours:.2%}; {plain:.2%} with none"
    yield Row("CPU of a quiet `watch` with readings, large sessions", "1% of a core", measured, ours <= 0.01)
