"""Measures the screen's speed: its first frame, its keys, and how soon it shows a new line."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle
from random import Random
from statistics import median, quantiles

from bench.commands import NOISE, PROGRAMS, TIMED_CORPORA
from bench.corpora import Live, append_step
from bench.stand import Command, Place, Stand, Timing
from bench.table import Row, Times, took, within
from bench.terminal import Terminal
from bench.transcripts import Transcript

LIVE_TITLE = "live › build-queue"
_CURSOR = "H›"  # the mark at the start of a line, right after the code that moves there
# Each screen: the key that opens it, and words that only it draws. Backspace leads back from each.
_SCREENS = {
    "stage": ("\r", "› Build"),
    "compare": ("v", "› compare"),
    "log": ("a", "› log"),
    "agents": ("A", "by age"),
    "runs": ("\t", " Runs "),
    "help": ("?", " Help"),
}
_RUN_SCREEN = " Stages"
_BACKSPACE = "\x7f"


@contextmanager
def watching(stand: Stand, place: Place, words: str = LIVE_TITLE) -> Iterator[Terminal]:
    """A watch on the live run that has looked through all of history."""
    with Terminal(place, [stand.tools.agenttime, "watch"]) as terminal:
        terminal.wait_for(words)
        busy_s = 1.0
        while busy_s > 0.05:
            before = terminal.cpu_s()
            terminal.let_run(0.5)
            busy_s = terminal.cpu_s() - before
        yield terminal


def first_drawn(place: Place, command: Command, words: str) -> Timing:
    with Terminal(place, command) as terminal:
        return Timing(terminal.wait_for(words), terminal.cpu_s())


def _first_use(stand: Stand, corpus: str) -> Timing:
    return first_drawn(stand.fresh(corpus), [stand.tools.agenttime, "watch"], LIVE_TITLE)


def first_frame(stand: Stand) -> Iterator[Row]:
    for corpus in ("10 MB", "1 GB", "1,000 runs", "sessions"):
        place = stand.indexed(corpus)
        with place.live():
            place.agenttime("runs")
            trials = {"indexed": partial(first_drawn, place, [stand.tools.agenttime, "watch"], LIVE_TITLE)}
            trials |= {"not yet indexed": partial(_first_use, stand, corpus)} if corpus == "1 GB" else {}
            bare = partial(first_drawn, place, [stand.tools.python, "-P", PROGRAMS / "bare_app.py"], "ready")
            floor, *ours = stand.race(7, bare, *trials.values())
        for state, own in zip(trials, ours, strict=True):
            work = f"first frame of `watch` with the live run, {corpus} {state}"
            yield within(work, 1.5, "a bare Textual app", own.wall_s, floor.wall_s)


def _press(terminal: Terminal, key: str, answer: str) -> float:
    terminal.let_run(0.12)
    return terminal.press(key, answer)


def _tour(terminal: Terminal) -> dict[str, float]:
    """The time of each key on a way through every screen."""
    times = {"cursor": _press(terminal, "k", _CURSOR)}
    _press(terminal, "j", _CURSOR)
    for screen, (key, words) in _SCREENS.items():
        times[f"{screen} screen"] = _press(terminal, key, words)
        if screen == "stage":
            _press(terminal, "g", "")  # it may open on its last row
            times["last row"] = _press(terminal, "G", _CURSOR)
            times["first row"] = _press(terminal, "g", _CURSOR)
            times["next row"] = _press(terminal, "j", _CURSOR)
            times["agent screen"] = _press(terminal, "\r", "Time by tool")
            _press(terminal, _BACKSPACE, words)
        if screen == "agents":
            times["sort agents"] = _press(terminal, "o", "by steps")
        # The help hides only the right of the run's screen, with the corners of its panels.
        times["back"] = _press(terminal, _BACKSPACE, "╮" if screen == "help" else _RUN_SCREEN)
    return times


def keys(stand: Stand) -> Iterator[Row]:
    place = stand.indexed("10 MB")
    with place.live(agents=16, ended=983), watching(stand, place) as terminal:
        tours = [_tour(terminal) for _ in range(1 if stand.quick else 3)]
        _press(terminal, *_SCREENS["log"])
        escape_s = _press(terminal, "\x1b", _RUN_SCREEN)
        saved_s = _press(terminal, "s", "Saved")
    times = {key: median(tour[key] for tour in tours) for key in tours[0]}
    slowest = max(times, key=lambda key: times[key])
    measured = f"{took(median(times.values()))}; the slowest ({slowest}) {took(times[slowest])}"
    yield Row("a key on a live run of 1,000 agents", "50 ms", measured, times[slowest] <= 0.05)
    yield Row("Esc, where the terminal sends it as a lone byte", "50 ms", took(escape_s), escape_s <= 0.05)
    yield Row("`s` saves a PNG of that run, 200×60", "under 1 s", took(saved_s), saved_s < 1)
    place = stand.fresh("1 GB")
    with place.live(), Terminal(place, [stand.tools.agenttime, "watch"]) as terminal:
        terminal.wait_for(LIVE_TITLE)
        presses = []
        for key in "kj" * 8:
            terminal.let_run(0.04)
            presses.append(terminal.press(key, _CURSOR))
    measured = f"{took(median(presses))}; the slowest of 16 {took(max(presses))}"
    yield Row("a key while 1 GB is being indexed", "50 ms", measured, median(presses) <= 0.05)


def every_screen(stand: Stand) -> Iterator[Times]:
    times: dict[str, dict[str, float]] = {}
    for corpus in TIMED_CORPORA:
        place = stand.indexed(corpus)
        with place.live(), watching(stand, place) as terminal:
            own = {f"key: {key}": seconds for key, seconds in _tour(terminal).items()}
        for command, words in (("watch", _RUN_SCREEN), ("replay", "build-queue"), ("watch --json", "wf_")):
            started = first_drawn(place, [stand.tools.agenttime, *command.split()], words)
            own[f"`{command}`, first frame"] = started.wall_s
        for name, seconds in own.items():
            times.setdefault(name, {})[corpus] = seconds
    demo = first_drawn(stand.fresh("10 MB"), [stand.tools.agenttime, "demo"], "All runs")
    yield from map(Times._make, times.items())
    yield Times("`demo`, first frame", {"10 MB": demo.wall_s})


@contextmanager
def _writing(agents: list[Transcript], lines_per_s: int) -> Iterator[list[int]]:
    """The agents take steps in turn. Gives the sizes of what they append."""
    stop, sizes = threading.Event(), []

    def write() -> None:
        due, turns = time.perf_counter(), cycle(agents)
        while agents and not stop.wait(max(0.0, due - time.perf_counter())):
            lines, size = append_step(next(turns))
            sizes.append(size)
            due += lines / lines_per_s

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield sizes
    finally:
        stop.set()
        thread.join()


def _probe(terminal: Terminal, agent: Transcript) -> tuple[float, int]:
    """Appends a call of a tool with a new name. Returns the wait for that name, and the bytes appended."""
    agent.at = time.time()
    agent.result().call(tool := f"Probe{agent.hex(5)}")
    appended = time.perf_counter()
    _, size = agent.flush()
    return terminal.wait_for(tool, appended), size


def latency(stand: Stand) -> Iterator[Row]:
    times = 30 if stand.quick else 100
    cases = (("", 0, 0), (", among 1,000 agents", 983, 0), (", 16 agents writing 200 lines a second", 0, 15))
    for work, ended, others in cases:
        place = stand.indexed("1 GB")
        with place.live(agents=16, ended=ended) as live, watching(stand, place) as terminal:
            before, delays, rng = terminal.bytes_read(), [], Random(stand.seed)
            with _writing(live.agents[1 : 1 + others], 200) as sizes:
                for _ in range(times):
                    terminal.let_run(rng.uniform(0.01, 0.08))
                    delay_s, size = _probe(terminal, live.agents[0])
                    delays.append(delay_s)
                    sizes.append(size)
            terminal.let_run(0.3)
            read, appended = terminal.bytes_read() - before, sum(sizes)
        p50, p99 = median(delays), quantiles(delays, n=100, method="inclusive")[-1]
        measured, met = f"p50 {took(p50)}, p99 {took(p99)}", p50 <= 0.1 and p99 <= 0.3
        yield Row(f"line appended to screen updated{work}", "p50 100 ms, p99 300 ms", measured, met)
    measured = f"{read / 1e6:.2f} MB for {appended / 1e6:.2f} MB: {read / appended:.3f}×"
    target = "the bytes appended (within 2%)"
    yield Row("bytes read by that watch, from all files", target, measured, read <= 1.02 * appended)


def appended_line(stand: Stand) -> Iterator[Row]:
    """Four watches take turns to be sent lines. What each spends meanwhile on its clocks is not counted."""
    cases = {
        "usual": (stand.copied("100 runs"), 96, 100),
        "runs": (stand.indexed("1,000 runs"), 96, 100),
        "agents": (stand.copied("100 runs"), 995, 100),
        "lines": (stand.copied("100 runs"), 96, 1000),
    }
    with ExitStack() as stack:
        lives = [stack.enter_context(place.live(4, ended, steps)) for place, ended, steps in cases.values()]
        terminals = [stack.enter_context(watching(stand, place)) for place, _, _ in cases.values()]
        costs = stand.race(27, *map(partial, [_line_cost] * len(cases), terminals, lives))
    usual, *larger = (own.cpu_s for own in costs)
    for more, own in zip(list(cases)[1:], larger, strict=True):
        measured = f"{own * 1000:.1f} ms against {usual * 1000:.1f} ms: {own / usual:.2f}×"
        work, target = f"CPU time for an appended line, 10 times the {more}", f"no change (within {NOISE}×)"
        yield Row(work, target, measured, own <= NOISE * usual)


def _line_cost(terminal: Terminal, live: Live) -> Timing:
    terminal.let_run(0.01)
    before = terminal.cpu_s()
    delay_s, _ = _probe(terminal, live.agents[0])
    terminal.let_run(0.01)
    return Timing(delay_s, terminal.cpu_s() - before)
