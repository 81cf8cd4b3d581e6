"""Runs a workflow's script as the client would, and gives the logs of that run."""

import json
import random

import quickjs
from plans import SCHEMAS
from runs import LONG_AGO, MINUTE, watching

from agenttime_tui.demo.logs import RunLog

SLOTS = 3
CLIENT = """
const calls = []
let status = 'killed'
const agent = (prompt, { label = '', phase = '' }) =>
  new Promise(resolve => calls.push({ prompt, label, phase, resolve }))
const parallel = works => Promise.all(works.map(work => work()))
const pipeline = (items, ...stages) => parallel(items.map(item => async () => {
  let value = item
  for (const stage of stages) if (value !== null) value = await stage(value, item)
  return value
}))
"""


class ScriptedRun:
    """`result_of` takes a label. It gives the result, or "failed" or "skipped". Nothing is written yet."""

    def __init__(self, user, body, result_of=lambda label: None, stop_after=None):
        self.log = RunLog(user.claude, "wf_scripted", "trial", ("Work",), body=SCHEMAS + body)
        self.moments = [LONG_AGO + 20]  # just after the launch, and after each end
        self._engine, self._rng = quickjs.Context(), random.Random(1)
        self._engine.eval(f"{CLIENT}{SCHEMAS}(async () => {{{body}}})().then(() => status = 'completed')")
        now, started, at_work = LONG_AGO, 0, []
        while True:
            while self._engine.execute_pending_job():
                pass
            for call in json.loads(self._engine.eval("JSON.stringify(calls)"))[started:][
                : SLOTS - len(at_work)
            ]:
                at_work.append(
                    (now + self._rng.uniform(8, 12) * MINUTE, started, call, self._start(call, now))
                )
                started += 1
            if not at_work or len(self.moments) - 1 == stop_after:
                break
            at_work.sort(key=lambda own: own[0])
            now, place, call, agent = at_work.pop(0)
            result = self._end(agent.work(now - agent.at - 1, step_s=300), result_of(call["label"]))
            self._engine.eval(f"calls[{place}].resolve({json.dumps(result)})")
            self.moments.append(now + 0.5)
        for *_, agent in at_work:
            agent.work(now + 5 - agent.at, step_s=300).interrupt()
        self.log.record(self._engine.eval("status"))
        self.moments.append(now + MINUTE)

    def _start(self, call, now):
        self.log.text = call["prompt"]
        return self.log.agent(call["label"], call["phase"], now + 0.01)

    def _end(self, agent, result):
        if result == "failed":
            agent.error(400, 1).failed()
        elif result == "skipped":
            agent.interrupt(1).failed()
        else:
            agent.done(1, result)
            return result or "Done."
        return None

    def watched(self):
        """The run object at each moment, as an open watch has it."""
        now, seen = [LONG_AGO], []
        with watching(lambda: now[0]) as watcher:
            for now[0] in self.moments:
                self.log.write(now[0])
                seen.append(watcher.look())
        return seen
