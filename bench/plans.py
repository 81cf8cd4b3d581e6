"""Times a whole `read_plans` call, the child's start included, on simulated runs: python -m bench.plans"""

import argparse
import os
import random
import statistics
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import orjson

from agenttime_tui.logs.plan import main_transcript, read_plans
from agenttime_tui.timing.facts import Origin
from bench.table import took

RUN = "wf_bench"
SLOTS = 16
RESULT_BYTES = 20_000
SCRIPT = """export const meta = { name: 'port', phases: [{ title: 'Port' }, { title: 'Review' }] }
const NOTE = { type: 'object', properties: { file: { type: 'string' }, text: { type: 'string' } } }
const NOTES = { type: 'array', items: NOTE }
const WORK = { type: 'object', properties: { notes: NOTES } }
const REVIEW = { type: 'object', properties: { verdict: { enum: ['pass', 'needs_work'] }, notes: NOTES } }
await pipeline(args, async item => {
  for (let round = 1; round <= 3; round++) {
    const work = await agent(`Port ${item}, round ${round}.`,
      { label: `${item}:port:${round}`, phase: 'Port', schema: WORK })
    const review = await agent(`Review ${item}, round ${round}.\\n${JSON.stringify(work)}`,
      { label: `${item}:review:${round}`, phase: 'Review', schema: REVIEW })
    if (review.verdict === 'pass') return
  }
})
"""


class Case(NamedTuple):
    name: str
    agents: int
    done: float  # the share of them
    labels: bool = True
    checkpoints: int = 1
    session_megabytes: int = 0


CASES = (
    Case("100 agents, at launch", 100, 0),
    Case("100 agents, half done", 100, 0.5),
    Case("100 agents, nearly done", 100, 0.95),
    Case("100 agents, done, 8 checkpoints", 100, 1, checkpoints=8),
    Case("100 agents, half done, first search of a 300 MB session", 100, 0.5, session_megabytes=300),
    Case("1,000 agents, at launch", 1000, 0),
    Case("1,000 agents, half done", 1000, 0.5),
    Case("1,000 agents, nearly done", 1000, 0.95),
    Case("1,000 agents, nearly done, no labels in the journal", 1000, 0.95, labels=False),
    Case("1,000 agents, done, 8 checkpoints", 1000, 1, checkpoints=8),
)


def _line(**fields: object) -> bytes:
    return orjson.dumps(fields | {"timestamp": datetime.now(UTC)}) + b"\n"


def _write(config: Path, case: Case) -> Origin:
    """Every fifth item takes two rounds, so five items take 12 agents. Every result is 20 KB of JSON."""
    session = config / "projects" / "-shop" / "session"
    folder = session / "subagents" / "workflows" / RUN
    folder.mkdir(parents=True)
    items = [f"module{number}" for number in range(case.agents * 5 // 12)]
    with session.with_suffix(".jsonl").open("wb") as main:
        talk = _line(type="user", message={"content": "Some words about the run. " * 120})
        main.write(talk * (case.session_megabytes * 1_000_000 // len(talk)))
        call = {"type": "tool_use", "id": "toolu_1", "input": {"script": SCRIPT, "args": items}}
        main.write(_line(message={"content": [call]}))
        main.write(_line(message={"content": [{"tool_use_id": "toolu_1"}]}, toolUseResult={"runId": RUN}))
    notes = [{"file": f"src/file{number}.py", "text": "word " * 92} for number in range(RESULT_BYTES // 500)]
    rng, queue, running, journal = random.Random(1), [(item, "port", 1) for item in items], [], []
    for _ in range(round(case.agents * case.done)):
        while queue and len(running) < SLOTS:
            running.append(queue.pop(0))
            item, step, number = running[-1]
            agent, prompt = f"{item}{step}{number}", f"{step.title()} {item}, round {number}."
            if step == "review":
                prompt += "\n" + orjson.dumps({"notes": notes}).decode()
            (folder / f"agent-{agent}.jsonl").write_bytes(_line(type="user", message={"content": prompt}))
            named = {"label": f"{item}:{step}:{number}", "phase": step.title()} if case.labels else {}
            journal.append(_line(type="started", key=agent, agentId=agent, **named))
        if not running:
            break
        item, step, number = running.pop(rng.randrange(len(running)))
        agent, result = f"{item}{step}{number}", {"notes": notes}
        if step == "port":
            queue.append((item, "review", number))
        elif number == 1 and items.index(item) % 5 == 4:
            queue.append((item, "port", 2))
            result |= {"verdict": "needs_work"}
        else:
            result |= {"verdict": "pass"}
        journal.append(_line(type="result", key=agent, agentId=agent, result=result))
    (folder / "journal.jsonl").write_bytes(b"".join(journal))
    return Origin("claude", "session", str(folder))


def _measure(case: Case, rounds: int) -> str:
    with TemporaryDirectory() as config:
        origin, times = _write(Path(config), case), []
        for _ in range(rounds):
            main_transcript._searched.clear()
            began = time.perf_counter()
            plans = read_plans([origin], RUN, case.checkpoints)
            times.append(time.perf_counter() - began)
    assert len(plans) == case.checkpoints and not plans[-1].trouble
    whole = sum(future.weight for future in plans[-1].futures if future.whole)
    return f"| {case.name} | {took(statistics.median(times))} | {len(plans[-1].futures)} | {whole:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.plans", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the median is shown (default: 5)")
    rounds = parser.parse_args().rounds
    print(f"{os.cpu_count()} cores\n\n| run | time | futures | whole |\n| --- | --- | --- | --- |")
    for case in CASES:
        print(_measure(case, rounds), flush=True)


if __name__ == "__main__":
    main()
