"""The demo's simulated project: a history of small fixes and large features, and one run to watch."""

import os
import random

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.timing.intervals import Interval

FEATURE = ("Spec", "Build", "Integrate", "Verify", "Fix", "Reverify", "Commit")
SMALL_FIX = ("Build", "Verify", "Fix", "Commit")
_HOUR, _DAY = 3600.0, 86400.0
_STEP_S = 300.0  # far longer than real steps, so that the demo is written and read in a moment

# Builders, waves and fix rounds of each past run, the oldest first.
PAST = (
    (7, 1, 2), (1, 1, 1), (6, 1, 1), (8, 2, 2), (7, 1, 1), (1, 1, 1), (7, 1, 3),
    (6, 1, 2), (1, 1, 1), (8, 2, 1), (7, 1, 1), (1, 1, 1), (7, 1, 2),
)  # fmt: skip


# A feature's script, after its titles and its size.
_SCRIPT = """
const one = (label, phase, schema) => agent(`Do ${label}.`, { label, phase, schema })
const many = (label, phase, count, schema) =>
  parallel(Array.from({ length: count }, (_, index) => () => one(label + (index + 1), phase, schema)))
const CHECK = { type: 'object', required: ['passed'], properties: { passed: { type: 'boolean' } } }
await one('spec', 'Spec')
for (let wave = 1; wave <= WAVES; wave++) await many(`build${wave}:B`, 'Build', BUILDERS / WAVES)
await one('integrate', 'Integrate')
await many('verify:V', 'Verify', 3)
for (let round = 1; round <= 3; round++) {
  await one(`fix${round}`, 'Fix')
  if ((await many(`reverify${round}:R`, 'Reverify', 2, CHECK)).every(check => check.passed)) break
}
await one('commit', 'Commit')
"""


def _feature_script(builders: int, waves: int) -> str:
    return f"const BUILDERS = {builders}, WAVES = {waves}{_SCRIPT}"


class _Player:
    """Lays one stage after another."""

    def __init__(self, log: RunLog, start: float, rng: random.Random, pace: float) -> None:
        self.log, self.at, self.rng, self.pace = log, start, rng, pace

    def stage(
        self, title: str, label: str, agents: int, minutes: float, spread: float = 0.13, result: object = None
    ) -> None:
        longest = minutes * 60 * self.pace * self.rng.lognormvariate(0, spread)
        slowest = self.rng.randrange(agents)
        for index in range(agents):
            name = f"{label}:{label[0].upper()}{index + 1}" if agents > 1 else label
            seconds = longest if index == slowest else longest * self.rng.uniform(0.3, 0.9)
            agent = self.log.agent(name, title, self.at + index / 100)
            agent.work(seconds - 10, self.rng, _STEP_S).done(10, result)
        self.at += longest + 0.1

    def fix_rounds(self, rounds: int) -> None:
        for number in range(1, rounds + 1):
            self.stage("Fix", f"fix{number}", 1, 62)
            self.stage("Reverify", f"reverify{number}", 2, 34, result={"passed": number == rounds})


def past_runs(config: str, project: str, until: float) -> list[RunLog]:
    """A run every other day, the last a day or so before `until`."""
    logs = []
    for index, (builders, waves, rounds) in enumerate(PAST):
        rng = random.Random(index)
        plan = FEATURE if builders > 1 else SMALL_FIX
        log = RunLog(config, f"wf_{rng.getrandbits(32):08x}-{index:03x}", "build-queue", plan, project)
        start = until - (len(PAST) - index) * 2 * _DAY + rng.uniform(0, 8 * _HOUR)
        player = _Player(log, start, rng, rng.lognormvariate(0, 0.08))
        if builders > 1:
            log.body = _feature_script(builders, waves)
            player.stage("Spec", "spec", 1, 45)
            for wave in range(1, waves + 1):
                player.stage("Build", f"build{wave}", builders // waves, 24 * builders)
            if index % 3 == 0:  # a usage limit, waited out
                waiting = log.agent("integrate", "Integrate", player.at).work(600, rng)
                waiting.limit(reset := waiting.at + rng.uniform(1, 3) * _HOUR)
                player.at = waiting.request(reset - waiting.at + 60).work(2700, rng, _STEP_S).done(10).at
            else:
                player.stage("Integrate", "integrate", 1, 55)
            player.stage("Verify", "verify", 3, 80)
            player.fix_rounds(rounds)
            player.stage("Commit", "commit", 1, 30)
        else:
            for title, minutes in zip(plan, (30, 62, 34, 17), strict=True):
                player.stage(title, title.lower(), 1, minutes)
        log.record()
        logs.append(log)
    return logs


def limit_after(start: float) -> Interval:
    """When the usage limit comes and resets, in the night that begins with the live run."""
    building = start + 48 * 60 + 0.1
    return building + 1.7 * _HOUR, building + 2.75 * _HOUR


def hotfix_run(config: str, project: str, start: float, limit: Interval) -> RunLog:
    """In a worktree. The limit ends its agents, and with them the run."""
    worktree = os.path.join(project, ".claude", "worktrees", "hotfix")
    log = RunLog(config, "wf_90c3be41-5fa", "migrate", ("Survey", "Migrate", "Check"), worktree)
    player = _Player(log, start, random.Random("hotfix"), 1.0)
    player.stage("Survey", "survey", 1, 55, spread=0)
    hit, reset = limit
    for index, table in enumerate(("orders", "users", "stock")):
        agent = log.agent(f"migrate:{table}", "Migrate", player.at + index / 100)
        agent.work(hit - agent.at + 9 * index, player.rng, _STEP_S).limit(reset).failed()
    log.record()
    return log


def live_run(config: str, project: str, start: float) -> RunLog:
    """Spec finishes, Build meets a usage limit, and Verify runs far past its p90."""
    rng = random.Random("live")
    log = RunLog(config, "wf_5e1f0d3a-7c2", "build-queue", FEATURE, project, body=_feature_script(7, 1))
    player = _Player(log, start, rng, 1.0)
    player.stage("Spec", "spec", 1, 48, spread=0)
    hit, reset = limit_after(start)
    for index, minutes in enumerate((171, 64, 148, 77, 96, 128, 55), 1):
        agent = log.agent(f"build1:B{index}", "Build", player.at + index / 100)
        before = min(minutes * 60.0, hit - agent.at + rng.uniform(0, 40))
        agent.work(before, rng, _STEP_S)
        if before < minutes * 60:
            agent.limit(reset).request(reset - agent.at + 70).work(minutes * 60 - before, rng, _STEP_S)
        agent.done(10)
    player.at = max(agent.at for agent in log.agents)
    player.stage("Integrate", "integrate", 1, 50, spread=0)
    for index, minutes in enumerate((58, 168, 74), 1):
        agent = log.agent(f"verify:V{index}", "Verify", player.at + index / 100)
        agent.work(minutes * 60, rng, _STEP_S).done(10)
    player.at = max(agent.at for agent in log.agents)
    player.fix_rounds(1)
    player.stage("Commit", "commit", 1, 28)
    log.record()
    return log
