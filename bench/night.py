"""Measures what a watch costs when it is left on: CPU while all is quiet, and memory over a day."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack
from random import Random

from bench.commands import NOISE, PROGRAMS
from bench.corpora import DAY_S
from bench.screens import LIVE_TITLE, watching
from bench.stand import Stand
from bench.table import Row
from bench.terminal import Terminal
from bench.workflows import STAGES, Workflow

_MOST_MB = 80
_HOUR_S = 3600.0
_AGENTS_AN_HOUR = 8


def quiet(stand: Stand) -> Iterator[Row]:
    """All are left on together, so that they share the same stretch of the machine's time."""
    corpora, seconds = ("10 MB", "1 GB", "1,000 runs", "sessions"), 10 if stand.quick else 20
    with ExitStack() as stack:
        terminals = {}
        for corpus in corpora:
            place = stand.indexed(corpus)
            stack.enter_context(place.live())
            terminals[corpus] = stack.enter_context(watching(stand, place))
        for corpus in corpora[:2]:
            monitor = Terminal(stand.fresh(corpus), [stand.tools.claude_monitor, "--view", "realtime"])
            terminals[f"peer on {corpus}"] = stack.enter_context(monitor)
            monitor.wait_for("Token Usage")
        began, before = time.perf_counter(), {name: own.cpu_s() for name, own in terminals.items()}
        while time.perf_counter() - began < seconds:
            for terminal in terminals.values():
                terminal.let_run(0.02)
        passed = time.perf_counter() - began
        share = {name: (own.cpu_s() - before[name]) / passed for name, own in terminals.items()}
        peak = {corpus: terminals[corpus].peak_mb() for corpus in corpora}
    small, work = share["10 MB"], "CPU of a quiet `watch`"
    for corpus in corpora[:2]:
        ours, peer = share[corpus], share[f"peer on {corpus}"]
        target, measured = "1% of a core; half of claude-monitor's", f"{ours:.2%} against {peer:.2%}"
        yield Row(f"{work}, {corpus}", target, measured, ours <= min(0.01, peer / 2))
    for corpus, history in (("1,000 runs", "10,000 old transcripts"), ("sessions", "2,000 old sessions")):
        measured = f"{share[corpus]:.2%} against {small:.2%}"
        yield Row(
            f"{work}, {history}", f"no higher (within {NOISE}×)", measured, share[corpus] <= NOISE * small
        )
    measured = "; ".join(f"{peak[corpus]:.0f} MB ({corpus})" for corpus in corpora)
    yield Row("peak memory of `watch`", f"{_MOST_MB} MB", measured, max(peak.values()) <= _MOST_MB)


def day(stand: Stand) -> Iterator[Row]:
    yield _day(stand, "a 24-hour run", 1, LIVE_TITLE)
    yield _day(stand, "three 24-hour runs", 3, "All runs")


def _day(stand: Stand, what: str, count: int, first_words: str) -> Row:
    """Every hour, eight agents of each run start and take a step about every 20 seconds."""
    place, began = stand.indexed("100 runs"), time.time()
    speed = DAY_S / (10 if stand.quick else 24) / count
    runs = [Workflow(place.config, Random(f"day {stand.seed + n}"), began, "live") for n in range(count)]
    sizes = []
    try:
        command = [stand.tools.python, "-P", PROGRAMS / "fast_watch.py", str(began), str(speed)]
        with Terminal(place, command) as terminal:
            for hour in range(24):
                start, stage = began + hour * _HOUR_S, STAGES[hour * len(STAGES) // 24]
                agents = [(run, run.begin(stage, start)) for run in runs for _ in range(_AGENTS_AN_HOUR)]
                for minutes in range(5, 61, 5):
                    for _, agent in agents:
                        while agent.at < start + minutes * 60:
                            agent.steps(1)
                        agent.flush()
                    if not hour and minutes == 5:
                        terminal.wait_for(first_words)
                    terminal.let_run(max(0.001, began + (start + minutes * 60 - began) / speed - time.time()))
                for run, agent in agents:
                    run.end(agent)
                sizes.append(terminal.memory_mb())
            for run in runs:
                run.begin(STAGES[-1], run.at).call("LastCall").flush()
            terminal.wait_for("LastCall")
            peak = terminal.peak_mb()
    finally:
        shutil.rmtree(runs[0].session_folder.parent)
    measured = f"{sizes[5]:.0f} MB at hour 6, {sizes[-1]:.0f} MB at hour 24, peak {peak:.0f} MB"
    met = peak <= _MOST_MB and sizes[-1] <= 1.05 * sizes[5]
    return Row(f"memory of `watch` over {what}", f"{_MOST_MB} MB, flat (within 5%)", measured, met)
