"""Measures `status` and the watch while three runs are live."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from bench.commands import BARE_START, PROGRAMS, client_input
from bench.corpora import Live, append_step, live_run
from bench.screens import first_drawn, watching
from bench.stand import Place, Stand, Timing
from bench.table import Row, within

_OVERVIEW = "3 live"


@contextmanager
def _three_live(stand: Stand, place: Place) -> Iterator[list[Live]]:
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                live_run(place.config, stand.seed + number, ended=20, project=f"live{number}")
            )
            for number in range(3)
        ]


def _status(place: Place, lives: list[Live]) -> Timing:
    for live in lives:
        append_step(live.agents[0])
    return place.agenttime("status", client_input(lives[0]), expect=" | ")


def _status_with_news(place: Place, lives: list[Live]) -> Timing:
    """An agent has started, so the last line does not serve."""
    lives[0].run.begin("Build", time.time()).flush()
    return _status(place, lives)


def three_runs(stand: Stand) -> Iterator[Row]:
    for corpus in ("10 MB", "1,000 runs"):
        place = stand.indexed(corpus)
        with _three_live(stand, place) as lives:
            place.agenttime("runs")
            _status(place, lives)
            time.sleep(2)  # for their plans, which a process of its own makes once
            bare = partial(place.python, "-c", BARE_START)
            for what, trial in (("growing", _status), ("one with a new agent", _status_with_news)):
                ours, floor = stand.race(21, partial(trial, place, lives), bare)
                work = f"`status`, three live runs, {what}, {corpus} indexed"
                yield within(work, 2, f'`python -c "{BARE_START}"`', ours.wall_s, floor.wall_s)
    place = stand.indexed("10 MB")
    with _three_live(stand, place):
        place.agenttime("runs")
        bare = partial(first_drawn, place, [stand.tools.python, "-P", PROGRAMS / "bare_app.py"], "ready")
        floor, ours = stand.race(
            7, bare, partial(first_drawn, place, [stand.tools.agenttime, "watch"], _OVERVIEW)
        )
        yield within(
            "first frame of `watch` with three live runs",
            1.5,
            "a bare Textual app",
            ours.wall_s,
            floor.wall_s,
        )
        with watching(stand, place, _OVERVIEW) as terminal:
            for screen in ("the overview", "one run's screen"):
                terminal.let_run(21)  # until it takes the user to have left the keys
                seconds, before = 10 if stand.quick else 30, terminal.cpu_s()
                terminal.let_run(seconds)
                share = (terminal.cpu_s() - before) / seconds
                yield Row(
                    f"CPU of a quiet `watch` of three runs, {screen}",
                    "1% of a core",
                    f"{share:.2%}",
                    share <= 0.01,
                )
                terminal.press("\r", "Finish about" if screen == "the overview" else "› Build")
            peak = terminal.peak_mb()
    yield Row("peak memory of that watch", "80 MB", f"{peak:.0f} MB", peak <= 80)
