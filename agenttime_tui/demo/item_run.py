"""A simulated first run of a workflow that takes each item round until it passes."""

import random
from collections import deque
from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.timing.intervals import Interval

TITLES = ("Plan", "Implement", "Critique", "Ship")
MOST_ROUNDS = 5
_NO_LIMIT = (0.0, 0.0)
SCRIPT = f"""
const shape = properties => ({{ type: 'object', required: Object.keys(properties), properties }})
const LIST = shape({{ items: {{ type: 'array', items: {{ type: 'string' }} }} }})
const VERDICT = shape({{ verdict: {{ enum: ['pass', 'needs_work'] }} }})
const plan = await agent('List the open items.', {{ label: 'plan', phase: 'Plan', schema: LIST }})
await pipeline(plan.items, async item => {{
  for (let round = 1; round <= {MOST_ROUNDS}; round++) {{
    await agent(`Implement ${{item}}.`, {{ label: `${{item}}:implement:${{round}}`, phase: 'Implement' }})
    const options = {{ label: `${{item}}:critique:${{round}}`, phase: 'Critique', schema: VERDICT }}
    if ((await agent(`Critique ${{item}}.`, options)).verdict === 'pass') return
  }}
}})
await agent('Ship it.', {{ label: 'ship', phase: 'Ship' }})
"""
# The round in which each passes.
DEMO_ITEMS = {
    "cart": 1, "tax": 99, "search": 2, "mail": 1, "admin": 1, "login": 2,
    "export": 1, "images": 3, "locale": 1, "orders": 1, "stock": 2, "prices": 1,
}  # fmt: skip


class Call(NamedTuple):
    label: str
    stage: str
    seconds: float
    result: object = None


def play(
    log: RunLog, start: float, chains: Sequence[Sequence[Call]], slots: int, limit: Interval = _NO_LIMIT
) -> float:
    """Lay out chains of calls on the slots, first come first served. Returns when the last has ended.

    `limit` is when a usage limit comes and when it resets. The agents at work wait it out.
    """
    hit, reset = limit
    queue = deque((chain, 0) for chain in range(len(chains)))
    at_work: list[tuple[float, int, int]] = []
    now = start
    while queue or at_work:
        while queue and len(at_work) < slots:
            chain, place = queue.popleft()
            call, now = chains[chain][place], now + 0.01
            agent = log.agent(call.label, call.stage, now)
            work_s = call.seconds * 0.98
            if now < hit < now + call.seconds:
                agent.work(hit - now, step_s=300).limit(reset).request(reset - hit + 70)
                work_s = max(0.0, work_s - (hit - now))
            agent.work(work_s, step_s=300).done(call.seconds * 0.02, call.result)
            heappush(at_work, (agent.at, chain, place))
        now, chain, place = heappop(at_work)
        if place + 1 < len(chains[chain]):
            queue.append((chain, place + 1))
    return now


def item_run(
    config: str,
    project: str,
    start: float,
    items: Mapping[str, int],
    slots: int = 4,
    run_id: str = "wf_b4c7106e-2d9",
    limit: Interval = _NO_LIMIT,
) -> RunLog:
    """`items` gives the round in which each passes. Nothing is written yet."""
    rng, log = random.Random(run_id), RunLog(config, run_id, "backlog", TITLES, project, body=SCRIPT)

    def minutes(usual: float) -> float:
        return usual * 60 * rng.lognormvariate(0, 0.2)

    chains = []
    for item, passes_in in items.items():
        chain = []
        for number in range(1, min(passes_in, MOST_ROUNDS) + 1):
            verdict = {"verdict": "pass" if number == passes_in else "needs_work"}
            chain.append(Call(f"{item}:implement:{number}", "Implement", minutes(48 if number == 1 else 30)))
            chain.append(Call(f"{item}:critique:{number}", "Critique", minutes(14), verdict))
        chains.append(chain)
    at = play(log, start, [[Call("plan", "Plan", minutes(12), {"items": list(items)})]], slots)
    at = play(log, at, chains, slots, limit)
    play(log, at, [[Call("ship", "Ship", minutes(15))]], slots)
    log.record()
    return log
