"""Simulated runs whose agents queue."""

import random

from runs import LONG_AGO, MINUTE

from agenttime_tui.demo.item_run import Call, play
from agenttime_tui.demo.logs import RunLog

SCRIPT = """
const job = (phase, label) => agent(`Do ${label}.`, { phase, label })
await job('Plan', 'plan')
const modules = Array.from({ length: COUNT }, (_, number) => `module${number}`)
await pipeline(modules, name => job('Port', `port:${name}`), (_, name) => job('Verify', `verify:${name}`))
await job('Report', 'report')
"""


def port_run(config, slots, modules=37, start=LONG_AGO, run_id="wf_port", with_script=True):
    """Each module is ported and then verified. Its agents take as long whatever the slots."""
    body = SCRIPT.replace("COUNT", str(modules)) if with_script else "throw new Error()"
    rng, log = (
        random.Random(1),
        RunLog(config, run_id, "port", ("Plan", "Port", "Verify", "Report"), body=body),
    )
    chains = [
        [
            Call(f"port:module{number}", "Port", 20 * MINUTE * rng.lognormvariate(0, 0.25)),
            Call(f"verify:module{number}", "Verify", 8 * MINUTE * rng.lognormvariate(0, 0.25)),
        ]
        for number in range(modules)
    ]
    at = play(log, start, [[Call("plan", "Plan", 10 * MINUTE)]], slots)
    at = play(log, at, chains, slots)
    play(log, at, [[Call("report", "Report", 5 * MINUTE)]], slots)
    log.record()
    return log
