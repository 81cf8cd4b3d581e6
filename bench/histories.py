"""Simulated workflow histories, and the oracle that knows how they were made."""

from collections.abc import Callable
from math import acos, cos, exp, log, sqrt
from random import Random
from statistics import NormalDist
from typing import NamedTuple

from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.stats import quantile
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.run_summary import Round, RunSummary, times_of
from agenttime_tui.timing.stage_titles import stage_key

DAY_S = 86400.0
_STOPPED = 0.12  # the chance that a stopped run comes before each completed one
_PARTICLES = 600


class Noise(NamedTuple):
    """A law of log times, in units of a stage's scale."""

    pdf: Callable[[float], float]
    cdf: Callable[[float], float]
    inverse: Callable[[float], float]


def _t4_inverse(share: float) -> float:
    root = sqrt(4 * share * (1 - share))
    size = 2 * sqrt(max(cos(acos(root) / 3) / root - 1, 0.0))
    return size if share > 0.5 else -size


NORMAL = Noise(NormalDist().pdf, NormalDist().cdf, NormalDist().inv_cdf)
HEAVY = Noise(  # Student's t with four degrees of freedom
    lambda x: 0.375 * (1 + x * x / 4) ** -2.5,
    lambda x: 0.5 + 0.375 * x / sqrt(1 + x * x / 4) * (1 - x * x / (12 + 3 * x * x)),
    _t4_inverse,
)


class Task(NamedTuple):
    stage: str
    median_s: float
    scale: float
    agents: int
    piped: bool = False  # it starts while the step before it is at work, and `median_s` is its tail


Step = tuple[Task, ...]  # side by side


class Shape(NamedTuple):
    """One size of one workflow."""

    head: tuple[tuple[Step, float], ...]  # each step, and the chance that it runs
    loop: tuple[Step, ...]
    rounds: tuple[float, ...]  # the weights of 0, 1, 2... fix rounds
    last: Step
    pace_sd: float
    noise: Noise
    planned: bool

    def steps(self, random: Random) -> list[Step]:
        laps = random.choices(range(len(self.rounds)), self.rounds)[0]
        return [step for step, chance in self.head if random.random() < chance] + [
            *self.loop * laps,
            self.last,
        ]

    @property
    def plan(self) -> tuple[str, ...]:
        steps = [step for step, _ in self.head] + [*self.loop, self.last]
        return tuple(dict.fromkeys(task.stage for step in steps for task in step)) if self.planned else ()


class Simulated(NamedTuple):
    summary: RunSummary
    shape: Shape
    steps: list[Step]
    times: list[list[float]]  # of each step's tasks


def workflow(random: Random, family: str, fresh: bool) -> list[Shape]:
    """A random workflow, in each of its sizes. `fresh` has wider ranges than the method was tuned on."""

    def task(stage: str, minutes: float, agents: int) -> Task:
        scale = random.uniform(0.1, 0.55) if fresh else random.uniform(0.2, 0.4)
        return Task(stage, 60 * minutes * exp(random.gauss(0, 0.7 if fresh else 0.4)), scale, agents)

    first = 1 if family == "hidden size" else random.randint(2, 3)
    head: list[tuple[Step, float]] = [((task("Spec", 12, first),), 1.0), ((task("Build", 45, 3),), 1.0)]
    for number in range(random.randint(0, 5 if fresh else 2)):
        kind = random.choice(("plain", "optional", "parallel", "piped"))
        step = (task(f"Step {number}", 15, random.randint(1, 3)),)
        if kind == "parallel":
            step += (task(f"Beside {number}", 15, 1),)
        elif kind == "piped" and head[-1][1] == 1.0:
            step = (step[0]._replace(piped=True),)
        head.append((step, random.uniform(0.3, 0.8) if kind == "optional" else 1.0))
    verify = task("Verify", 20, 2)
    head.append(((verify,), 1.0))
    again = random.uniform(0.3, 0.6)
    rounds = tuple(again**laps for laps in range(7))
    if fresh:
        rounds = random.choice((rounds, (1.0, 1.0, 1.0, 1.0), (0.0, 3.0, 2.0, 1.0), (1.0, 3.0, 3.0, 1.0)))
    small = Shape(
        head=tuple(head),
        loop=((task("Fix", 15, 1),), (verify._replace(median_s=verify.median_s * random.uniform(0.4, 1)),)),
        rounds=rounds,
        last=(task("Commit", 6, 1),),
        pace_sd=random.uniform(0.1, 0.35) if fresh else 0.2,
        noise=HEAVY if family == "heavy tails" else NORMAL,
        planned=random.random() < 0.8,
    )
    if family in ("alike", "heavy tails"):
        return [small]
    return [small, _enlarged(small, random, 1 if family == "same agents" else 3)]


def _enlarged(small: Shape, random: Random, fan_out: int) -> Shape:
    """Under the same name: about five times as long, with more agents where stages fan out."""
    times = random.uniform(4, 6)
    factors: dict[str, float] = {}

    def grown(step: Step) -> Step:
        return tuple(
            task._replace(
                median_s=task.median_s * factors.setdefault(task.stage, times * exp(random.gauss(0, 0.25))),
                agents=task.agents * fan_out if task.agents > 1 else 1,
            )
            for task in step
        )

    head = tuple((grown(step), chance) for step, chance in small.head)
    return small._replace(head=head, loop=tuple(map(grown, small.loop)), last=grown(small.last))


def _time(task: Task, pace: float, noise: Noise, share: float) -> float:
    return task.median_s * exp(pace + task.scale * noise.inverse(min(max(share, 1e-4), 1 - 1e-4)))


def agent_times(round_: Round) -> list[float]:
    """All start together, and the first is the slowest. The round's place decides the others."""
    random = Random(f"{round_.stage} {round_.begin} {round_.work_s}")
    return [
        round_.work_s * (random.uniform(0.5, 1) if place else 1) for place in range(max(round_.agents, 1))
    ]


def round_of(stage: str, begin: float, seconds: float, agents: int) -> Round:
    bare = Round(
        stage, begin, begin + seconds, seconds, 0.0, agents, 30 * agents, 0.0, 60.0, "done", max(agents, 1)
    )
    times = agent_times(bare)
    return bare._replace(agent_s=sum(times), times=times_of(times))


def as_it_stood(run: RunSummary, worked_s: float) -> tuple[RunSummary, list[Job]]:
    """A finished run after so much work."""
    rounds, jobs = [], []
    for round_ in run.rounds:
        if round_.begin > worked_s:
            continue
        number, spent_s = sum(own.stage == round_.stage for own in rounds), worked_s - round_.begin
        for time in agent_times(round_):
            start, work_s = run.start + round_.begin, min(time, spent_s)
            state = "done" if time <= spent_s else "running"
            jobs.append(Job(str(len(jobs)), "", round_.stage, number, start, start + work_s, work_s, state))
        if round_.end > worked_s:
            round_ = round_._replace(end=worked_s, work_s=spent_s, state="open")
        rounds.append(round_)
    view = summary(rounds, run.start, run.titles)
    view = view._replace(id=run.id, name=run.name, project=run.project, model=run.model, effort=run.effort)
    return view._replace(state="running", whole=False), jobs


def outlook_at(forecaster: Forecaster, run: RunSummary, worked_s: float, with_finish: bool = True) -> Outlook:
    view, jobs = as_it_stood(run, worked_s)
    if worked_s >= run.working_s:
        view = run
    situation = forecaster.situation(view, jobs, None, run.start)
    outlook = situation.outlook({stage_key(stage): spent_s for stage, spent_s in view.stages})
    if view.state in OVER or not with_finish:
        return outlook
    spent = {job.agent: job.work_s for job in jobs if job.state == "running"}
    return outlook._replace(finish=situation.finish(spent, view.end))


def simulate(shape: Shape, random: Random, start: float) -> Simulated:
    pace, steps = random.gauss(0, shape.pace_sd), shape.steps(random)
    times = [[_time(task, pace, shape.noise, random.random()) for task in step] for step in steps]
    rounds: list[Round] = []
    clock = before = 0.0
    for step, own in zip(steps, times, strict=True):
        for task, time in zip(step, own, strict=True):
            begin = clock - before * random.uniform(0.3, 0.7) if task.piped else clock
            agents = round(task.agents * random.uniform(0.75, 1.3))
            rounds.append(round_of(task.stage, begin, clock + time - begin, agents))
        clock, before = clock + max(own), max(own)
    return Simulated(summary(rounds, start, shape.plan), shape, steps, times)


def summary(rounds: list[Round], start: float, plan: tuple[str, ...]) -> RunSummary:
    stages: dict[str, float] = {}
    for round_ in rounds:
        stages[round_.stage] = stages.get(round_.stage, 0.0) + round_.work_s
    working_s = max(round_.end for round_ in rounds)
    return RunSummary(
        id=f"wf_{start:.0f}", kind="workflow", name="build-queue", project="shop", model="model", effort="",
        state="completed", start=start, end=start + working_s, working_s=working_s,
        agent_s=sum(round_.agent_s for round_ in rounds), limit_s=0.0, tokens=0,
        agents=sum(round_.agents for round_ in rounds), lost=0, recorded=False, whole=True, titles=plan,
        stages=tuple(stages.items()), rounds=tuple(rounds), stops=(),
    )  # fmt: skip


def history(shapes: list[Shape], random: Random, runs: int) -> list[RunSummary]:
    """So many completed runs, the latest last, with stopped ones among them."""
    past: list[RunSummary] = []
    for _ in range(runs):
        if random.random() < _STOPPED:
            whole = simulate(random.choice(shapes), random, len(past) * 30 * DAY_S).summary
            part, _ = as_it_stood(whole, whole.working_s * random.random())
            cut = tuple(v._replace(state="cut") if v.state == "open" else v for v in part.rounds)
            past.append(summary(list(cut), part.start, part.titles)._replace(state="stopped", whole=False))
        past.append(simulate(random.choice(shapes), random, len(past) * 30 * DAY_S).summary)
    return past


def oracle(run: Simulated, sizes: list[Shape], worked_s: float, random: Random) -> tuple[float, float]:
    """The true p50 and p90 of the run's working time, given all that was seen and every parameter.

    `sizes` are those that the run may be of. It is not told the run's pace or its number of rounds.
    """
    clock, at = 0.0, 0
    while clock + max(run.times[at]) <= worked_s:
        clock, at = clock + max(run.times[at]), at + 1
    names = [step[0].stage for step in run.steps[: at + 1]]
    outcomes = []
    while len(outcomes) < _PARTICLES:
        shape = random.choice(sizes)
        steps = shape.steps(random)
        if [step[0].stage for step in steps[: at + 1]] != names:
            continue
        pace, noise = random.gauss(0, shape.pace_sd), shape.noise
        weight, total = 1.0, clock
        for place, step in enumerate(steps):
            longest = 0.0
            for index, task in enumerate(step):
                lasted = 0.0
                if place <= at:
                    time = run.times[place][index]
                    seen = time if place < at else min(time, max(worked_s - clock, 1e-3))
                    off = (log(seen / task.median_s) - pace) / task.scale
                    if seen == time:
                        weight *= noise.pdf(off)
                        continue
                    lasted = noise.cdf(off)
                    weight *= 1 - lasted
                longest = max(longest, _time(task, pace, noise, random.uniform(lasted, 1)))
            total += longest
        outcomes.append((total, weight + 1e-300))
    outcomes.sort()
    return quantile(outcomes, 0.5), quantile(outcomes, 0.9)
