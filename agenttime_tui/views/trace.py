"""A run in the Trace Event Format, which Perfetto opens: a track an agent, a slice a call."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import orjson

from agenttime_tui.timing.calls import CallLog
from agenttime_tui.timing.model import Agent, Run
from agenttime_tui.timing.recording import Recording


def trace(runs: Sequence[tuple[Run, Recording]]) -> str:
    origin = min(run.start for run, _ in runs)
    events: list[dict[str, Any]] = []
    stages = [(run, recording, stage) for run, recording in runs for stage in run.stages]
    thread = len(stages)
    for process, (run, recording, stage) in enumerate(stages, 1):
        events.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": stage.name}})
        events.append(
            {"ph": "M", "name": "process_sort_index", "pid": process, "args": {"sort_index": process}}
        )
        for agent in stage.agents:
            thread += 1
            place = {"pid": process, "tid": thread}
            events.append({"ph": "M", "name": "thread_name", **place, "args": {"name": agent.name}})
            for start, end, name, category in _slices(run, recording, agent):
                begin, finish = round((start - origin) * 1e3) * 1000, round((end - origin) * 1e3) * 1000
                events.append(
                    {"ph": "X", "name": name, "cat": category, **place, "ts": begin, "dur": finish - begin}
                )
    return orjson.dumps({"traceEvents": events, "displayTimeUnit": "ms"}).decode()


def _slices(run: Run, recording: Recording, agent: Agent) -> Iterator[tuple[float, float, str, str]]:
    """Slices of one track must nest, so a call that outlasts a parallel one is drawn in two parts."""
    detail = CallLog(recording.between(agent.id, -inf, run.now), run.gap_s).detail(agent.end)
    yield agent.start, agent.end, agent.name, "agent"
    waits = [(s.start, s.end, s.what, s.what) for s in detail.slices if s.what != "tool"]
    calls = [(call.start, call.end, call.tool, f"tool,{call.outcome}") for call in detail.calls]
    enclosing: list[float] = []
    pending = sorted(waits + calls, key=lambda piece: (-piece[0], piece[1]))
    while pending:
        start, end, name, category = pending.pop()
        while enclosing and enclosing[-1] <= start:
            enclosing.pop()
        if enclosing and end > enclosing[-1]:
            pending.append((enclosing[-1], end, name, f"{category.removesuffix(',continued')},continued"))
            pending.sort(key=lambda piece: (-piece[0], piece[1]))
            end = enclosing[-1]
        enclosing.append(end)
        yield start, end, name, category
