"""Measures how soon the screen's plan takes in an agent's result."""

import shutil
import time
from collections.abc import Iterator
from random import Random
from statistics import median

from bench.screens import watching
from bench.stand import Stand
from bench.table import Row, took
from bench.workflows import Workflow

_AT_WORK = 16
_RESULT_BYTES = 20_000
_SCRIPT = """
const schema = { type: 'object', properties: { notes: { type: 'string' }, faults: { type: 'integer' } } }
const times = (count, work) => parallel(Array.from({ length: count }, (_, n) => () => work(n)))
await times(AGENTS, async n => {
  const { faults } = await agent(`Build part ${n}.`, { label: `build:B${n}`, phase: 'Build', schema })
  await times(faults, () => agent('Mend a fault.', { phase: 'Fix' }))
})
"""


def plan_latency(stand: Stand) -> Iterator[Row]:
    for agents, most_s in ((100, 0.3), (1000, 2.0)):
        delays = _delays(stand, agents)
        measured = f"{took(median(delays))}; the slowest of {len(delays)} {took(max(delays))}"
        work = f"a result to the screen's plan, {agents:,} agents"
        yield Row(work, took(most_s), measured, median(delays) <= most_s)


def _delays(stand: Stand, agents: int) -> list[float]:
    """Each of the last results makes the script ask for more agents, which only a replay can know."""
    place, rng = stand.indexed("10 MB"), Random(f"plan {stand.seed}")
    building = agents - 2 * _AT_WORK  # the client allows 1,000 agents in all
    run = Workflow(place.config, rng, time.time() - 600, "live", _SCRIPT.replace("AGENTS", str(building)))
    try:
        started = [run.begin("Build", run.at + n / 10).steps(2) for n in range(building)]
        for agent in started[:-_AT_WORK]:
            run.end(agent, {"notes": agent.code(_RESULT_BYTES, 0), "faults": 0})
        for agent in started[-_AT_WORK:]:
            agent.pace, agent.at = 0, time.time()
            agent.steps(1).flush()
        delays, queued = [], 0
        with watching(stand, place) as terminal:
            for agent in started[-11:]:
                terminal.let_run(2)
                queued += (faults := rng.randint(1, 3))
                agent.at, began = time.time(), time.perf_counter()
                run.end(agent, {"notes": agent.code(_RESULT_BYTES, 0), "faults": faults})
                delays.append(terminal.wait_for(f" {queued} queued", began))
        return delays
    finally:
        shutil.rmtree(run.session_folder.parent)
