"""Measures the commands that print and exit."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson

from bench.corpora import Live, append_step
from bench.stand import Place, Stand, Timing, size_of
from bench.table import Row, Times, faster, took, within
from bench.workflows import NAME

PROGRAMS = Path(__file__).parent / "programs"
BARE_START = "import sqlite3, orjson"
NOISE = 1.15  # two timings of the same work differ by up to this
_ESTIMATE = "estimate --builders 6 --waves 1"
_EVERY_COMMAND = (
    "runs",
    "runs --format json",
    "report",
    "report --by label --csv",
    "report --format trace",
    "snapshot -o run.md",
    "snapshot -o run.svg",
    "snapshot -o run.png",
    _ESTIMATE,
    "audit",
    "backtest",
    "sessions",
    "context",
    "history export history.out",
    "doctor",
)
TIMED_CORPORA = ("10 MB", "1 GB", "1,000 runs", "1,000 agents", "sessions")


def _ccusage(stand: Stand, place: Place) -> Timing:
    return place.time([stand.tools.ccusage, "claude", "daily", "--offline", "--json"], expect="inputTokens")


def index(stand: Stand) -> Iterator[Row]:
    place, work = stand.fresh("1 GB"), "first index of 1 GB"
    ours, floor, ccusage = stand.race(
        7,
        place.first_time,
        partial(place.python, PROGRAMS / "orjson_pass.py"),
        partial(_ccusage, stand, place),
    )
    yield within(work, 1.5, "a bare orjson pass on all cores", ours.wall_s, floor.wall_s)
    if not stand.quick:
        yield faster(
            work, 2, "`agentsview sync`", ours.wall_s, place.time([stand.tools.agentsview, "sync"]).wall_s
        )
    yield faster(work, 2, "ccusage's pass", ours.wall_s, ccusage.wall_s)
    for corpus, command, logs in (
        ("1 GB of sessions", "sessions", "1 GB in 200 sessions"),
        ("sessions", "sessions", "2,000 small sessions"),
        ("1,000 runs", "runs", "1,000 small runs"),
    ):
        place = stand.fresh(corpus)
        ours, ccusage = stand.race(3, partial(place.first_time, command), partial(_ccusage, stand, place))
        yield faster(f"first index of {logs}", 2, "ccusage's pass", ours.wall_s, ccusage.wall_s)


def queries(stand: Stand) -> Iterator[Row]:
    for corpus, commands in (("1 GB", ("runs", "report", _ESTIMATE)), ("sessions", ("sessions", "context"))):
        place = stand.indexed(corpus)
        trials = [partial(place.agenttime, command) for command in commands]
        ccusage, *ours = stand.race(5, partial(_ccusage, stand, place), *trials)
        for command, own in zip(commands, ours, strict=True):
            work = f"`{command.split()[0]}`, {corpus} indexed"
            yield faster(work, 10 if corpus == "1 GB" else 2, "ccusage's report", own.wall_s, ccusage.wall_s)


def whole_history(stand: Stand) -> Iterator[Row]:
    """The first call works out every run, and later ones only those that are new."""
    place = stand.indexed("1,000 runs")
    for command in ("runs --format json", "backtest"):
        first = place.agenttime(command)
        (own,) = stand.race(3, partial(place.agenttime, command))
        measured = f"{took(own.wall_s)}; the first time {took(first.wall_s)}"
        yield Row(f"`{command}`, 1,000 runs", "under 1 s", measured, own.wall_s < 1)
    places = stand.indexed("100 agents"), stand.indexed("1,000 agents")
    few, many = (own.cpu_s for own in stand.race(5, *(partial(p.agenttime, "backtest") for p in places)))
    measured = f"{took(few)} to {took(many)}: {many / few:.1f}×"
    yield Row("`backtest`, from 100 agents to 1,000", "at most 10× the CPU time", measured, many <= 10 * few)


def client_input(live: Live, **fields: object) -> bytes:
    session = {"session_id": live.run.session_folder.name, "transcript_path": str(live.run.launcher.path)}
    return orjson.dumps(session | {"cwd": "/srv/live"} | fields)


def _status(place: Place, live: Live) -> Timing:
    append_step(live.agents[0])
    return place.agenttime("status", client_input(live), expect=NAME)


def _hook(place: Place, live: Live, expect: str = "") -> Timing:
    """After most calls it only takes a note."""
    agent = live.agents[0]
    append_step(agent)
    call = {"tool_name": "Bash", "tool_use_id": f"toolu_{agent.hex(24)}", "duration_ms": 5}
    call |= {"tool_input": {"command": agent.code(100)}, "tool_response": {"stdout": agent.code(1100)}}
    inside = {"agent_id": agent.id, "agent_type": "workflow-subagent"}
    return place.agenttime(
        "hook", client_input(live, hook_event_name="PostToolUse", **call, **inside), expect
    )


def _telling_hook(place: Place, live: Live) -> Timing:
    """Every two minutes it tells the agent how its stage stands."""
    for mark in place.store.rglob("told-*"):
        mark.unlink()
    return _hook(place, live, "Build")


def status(stand: Stand) -> Iterator[Row]:
    for name, trial, corpora in (
        ("`status`", _status, ("10 MB", "1 GB", "1,000 runs", "sessions")),
        ("`hook`, silent", _hook, ("sessions",)),
        ("`hook`, telling of the stage", _telling_hook, ("10 MB", "1,000 runs", "sessions")),
    ):
        for corpus in corpora:
            place = stand.indexed(corpus)
            with place.live() as live:
                trial(place, live)
                ours, floor = stand.race(
                    15, partial(trial, place, live), partial(place.python, "-c", BARE_START)
                )
            work = f"{name}, a live run growing, {corpus} indexed"
            yield within(work, 2, f'`python -c "{BARE_START}"`', ours.wall_s, floor.wall_s)


def _index_peak_mb(stand: Stand, corpus: str) -> float:
    command = [stand.tools.python, "-P", PROGRAMS / "peak_memory.py", stand.tools.agenttime, "runs"]
    return int(subprocess.check_output(command, env=stand.fresh(corpus).environment)) * 1024 / 1e6


def size(stand: Stand) -> Iterator[Row]:
    for corpus in ("1 GB", "1,000 runs", "sessions"):
        place = stand.indexed(corpus)
        store, logs = size_of(place.store), size_of(place.config)
        measured = f"{store / 1e6:.1f} MB of {logs / 1e6:,.0f} MB: {store / logs:.1%}"
        yield Row(f"the store, {corpus}", "under 3% of the logs", measured, store < 0.03 * logs)
    plain, long = (_index_peak_mb(stand, corpus) for corpus in ("200,000 lines", "long line"))
    measured = f"{long:.0f} MB; {plain:.0f} MB without that line"
    target = "follows the line, not the file: 80 MB and 8 times the line"
    yield Row("memory to index 600 MB with one 50 MB line", target, measured, plain <= 80 and long <= 480)


def scaling(stand: Stand) -> Iterator[Row]:
    for small, large in (
        ("100 runs", "1,000 runs"),
        ("100 agents", "1,000 agents"),
        ("20,000 lines", "200,000 lines"),
    ):
        places = stand.fresh(small), stand.fresh(large)
        index_cpu = [own.cpu_s for own in stand.race(3, *(place.first_time for place in places))]
        report_cpu = [own.cpu_s for own in stand.race(3, *(partial(p.agenttime, "report") for p in places))]
        pairs = {"first index": index_cpu, "`report`": report_cpu}
        measured = "; ".join(f"{name} {took(a)} to {took(b)}: {b / a:.1f}×" for name, (a, b) in pairs.items())
        met = all(after <= 10 * before for before, after in pairs.values())
        yield Row(f"from {small} to {large}", "at most 10× the CPU time", measured, met)
    without, among = stand.indexed("10 MB"), stand.indexed("sessions")
    for command in ("runs", "report"):
        floor, ours = stand.race(11, partial(without.agenttime, command), partial(among.agenttime, command))
        yield within(
            f"`{command}` beside 2,000 sessions", NOISE, "the same with none", ours.wall_s, floor.wall_s
        )


def picture(stand: Stand) -> Iterator[Row]:
    for corpus in ("1 GB", "1,000 agents"):
        (own,) = stand.race(3, partial(stand.indexed(corpus).agenttime, "snapshot -o run.png"))
        yield Row(f"`snapshot` as PNG, {corpus}", "under 1 s", took(own.wall_s), own.wall_s < 1)


def every_command(stand: Stand) -> Iterator[Times]:
    places = {corpus: stand.indexed(corpus) for corpus in TIMED_CORPORA}
    yield Times("`runs`, first use", {c: stand.fresh(c).first_time().wall_s for c in places})
    yield Times("`sessions`, first use", {c: stand.fresh(c).first_time("sessions").wall_s for c in places})
    for command in _EVERY_COMMAND:
        # A lone run has no earlier ones to be judged by.
        apt = [c for c in places if c != "1,000 agents" or command not in ("audit", "backtest")]
        yield Times(f"`{command}`", {corpus: _best(places[corpus], command) for corpus in apt})


def _best(place: Place, command: str) -> float:
    """Of two, or of one if it is slow."""
    first = place.agenttime(command).wall_s
    return first if first > 0.3 else min(first, place.agenttime(command).wall_s)
