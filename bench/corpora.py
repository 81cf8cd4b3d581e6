"""The seeded config folders that are measured, and the live run that is added to one for a while."""

import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.transcripts import Transcript
from bench.workflows import Workflow, session

DAY_S = 86_400.0
LONG_LINE_BYTES = 50_000_000
_PROJECTS = ("shop", "shop", "billing", "search", "site")


def _starts(number: int) -> list[float]:
    """Over the 30 days for which the client keeps logs."""
    return [time.time() - DAY_S - 29 * DAY_S * index / number for index in range(number)]


def _runs(runs: int, agents: int, steps: int, config: Path, rng: Random) -> None:
    for index, start in enumerate(_starts(runs)):
        Workflow(config, rng, start, _PROJECTS[index % len(_PROJECTS)]).complete(agents, steps)


def _one_transcript(thousands: int, long_line: bool, config: Path, rng: Random) -> None:
    run = Workflow(config, rng, time.time() - 28 * DAY_S)
    agent = run.begin("Build", run.at)
    for _ in range(thousands):
        agent.steps(1000).flush()
    if long_line:
        agent.next_output = agent.code(LONG_LINE_BYTES / 52, 0) * 50
        agent.steps(1)
    run.end(agent.steps(10))
    run.complete(6, 1)


def _sessions(sessions: int, most_turns: int, config: Path, rng: Random) -> None:
    _SMALL(config, rng)
    for index, start in enumerate(_starts(sessions)):
        log = session(config, rng, start, _PROJECTS[index % len(_PROJECTS)])
        for _ in range(rng.randint(1, most_turns)):
            log.prompt().steps(min(200, int(rng.lognormvariate(1.2, 1)))).answer()
            log.at += min(3600.0, rng.lognormvariate(4.5, 1.3))
        log.flush()


def _large_sessions(config: Path, rng: Random) -> None:
    """They reach into the usage windows that are open now."""
    _SMALL(config, rng)
    for index in range(4):
        log = session(config, rng, time.time() - 4 * DAY_S, _PROJECTS[index])
        log.pace /= 2
        while log.at < time.time() - 3600:
            log.prompt().steps(100).answer().flush()
            log.at += 600


_SMALL = partial(_runs, 5, 11, 13)
CORPORA: dict[str, Callable[[Path, Random], None]] = {
    "1 GB": partial(_runs, 100, 11, 80),
    "1 GB of sessions": partial(_sessions, 200, 160),
    "long line": partial(_one_transcript, 50, True),
    "1,000 runs": partial(_runs, 1000, 10, 3),
    "sessions": partial(_sessions, 2000, 7),
    "large sessions": _large_sessions,
    "100 runs": partial(_runs, 100, 10, 3),
    "1,000 agents": partial(_runs, 1, 1000, 8),
    "100 agents": partial(_runs, 1, 100, 8),
    "200,000 lines": partial(_one_transcript, 50, False),
    "20,000 lines": partial(_one_transcript, 5, False),
    "10 MB": _SMALL,
}


def folder_of(base: Path, name: str) -> Path:
    return base / name.replace(",", "").replace(" ", "-")


def make(base: Path, seed: int) -> None:
    """Those that are not there yet."""
    for left_over in base.glob("*/projects/-srv-live*"):  # by a benchmark that was killed
        shutil.rmtree(left_over)
    with ProcessPoolExecutor() as pool:
        missing = [name for name in CORPORA if not folder_of(base, name).exists()]
        list(pool.map(partial(_make, base, seed), missing))


def _make(base: Path, seed: int, name: str) -> None:
    unfinished = folder_of(base, f"{name} unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    CORPORA[name](unfinished, Random(seed))
    unfinished.rename(folder_of(base, name))


class Live(NamedTuple):
    run: Workflow
    agents: list[Transcript]


@contextmanager
def live_run(
    config: Path, seed: int, agents: int = 4, ended: int = 0, steps: int = 20, project: str = "live"
) -> Iterator[Live]:
    """A run in its Build stage, in which `ended` agents are done and `agents` have just written."""
    # No step is longer on average, so nothing is written in the future.
    run = Workflow(config, Random(f"live {seed}"), time.time() - 40 * (3 * steps + ended) - 1800, project)
    try:
        run.stage("Spec", 1, 20)
        run.stage("Build", ended, 8)
        flying = [
            run.begin("Build", run.at + 20 * n).steps(steps) for n in range(agents)
        ]  # listed in this order
        for agent in flying:
            agent.pace = 0
            append_step(agent)
        yield Live(run, flying)
    finally:
        shutil.rmtree(run.session_folder.parent)


def append_step(agent: Transcript) -> tuple[int, int]:
    agent.at = time.time()
    return agent.steps(1).flush()
