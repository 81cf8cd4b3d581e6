"""Where a run stands in its plan. Agents may have started or ended since the plan was made."""

from collections import Counter, deque
from collections.abc import Sequence

from agenttime_tui.forecast.outlook import Progress, StageProgress
from agenttime_tui.stats import quantile
from agenttime_tui.timing.chains import Link
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.model import NO_STAGE, OVER, stage_name
from agenttime_tui.timing.plan import AgentCall, Future, Plan
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import not_started, stage_key


class Position:
    def __init__(self, jobs: Sequence[Job], plan: Plan | None) -> None:
        self.trouble = plan.trouble if plan else ""
        self.plan = plan if plan and not plan.trouble else None
        self.jobs = jobs
        self._guessed = {stage_key(stage_name(title)) for title in (self.plan.guessed if self.plan else ())}
        self.links: list[Link] = []  # one for each of the plan's calls, then one for each later job
        self.later: list[Job] = list(jobs)  # whose calls the script made after the plan
        if self.plan:
            self._match(self.plan)
        self.links += [Link(job, None) for job in self.later]

    def _match(self, plan: Plan) -> None:
        by_agent = {agent: job for job in self.jobs for agent in (job.agent, *job.earlier)}
        known = {by_agent[call.agent].agent for call in plan.calls if call.agent in by_agent}
        # What ended before the plan was made, and is not in it, was the work of a script since edited.
        made_at = by_agent[plan.after].end if plan.after in by_agent else 0.0
        unknown: dict[str, deque[Job]] = {}
        for job in self.jobs:
            if job.agent not in known and (
                job.state == "running" or (job.end > made_at and job.state == "done")
            ):
                unknown.setdefault(stage_key(job.stage), deque()).append(job)
        for call in plan.calls:
            own, stage = by_agent.get(call.agent), stage_key(stage_name(call.stage, call.label))
            if not own and call.state != "done" and unknown.get(stage):
                own = unknown[stage].popleft()
            self.links.append(Link(own, call))
        self.later = sorted((job for own in unknown.values() for job in own), key=lambda job: job.start)

    def jobs_of_steps(self, future: Future) -> list[Job | None]:
        """The job, if it has started, for each step of a future."""
        started: dict[str, deque[Job]] = {}
        for job in self.later:
            started.setdefault(stage_key(job.stage), deque()).append(job)
        own = [
            started.get(stage_key(stage_name(step.stage))) if step.stage is not None else None
            for step in future.steps
        ]
        return [queue.popleft() if queue else None for queue in own]

    def item_count(self, items: Sequence[Item]) -> int | None:
        """With those that a pool or a loop has yet to take up. None where the script does not say."""
        if not self.plan or self.plan.if_all_pass is None:
            return None
        if dict(self.plan.if_all_pass).get("") and not all(
            self.links[item.places[0]].title for item in items
        ):
            return None  # the calls to come have no stage, so any of them may take up an item
        firsts = {stage_key(item.first_stage) for item in items}
        calls = sum(count for stage, count in self.plan.if_all_pass if stage_key(stage_name(stage)) in firsts)
        begun = sum(stage_key(job.stage) in firsts for job in self.later)
        loops = firsts & self._guessed
        coming_back = sum(
            item.passed is False
            and item.state in ("running", "waiting")
            and stage_key(item.first_stage) in loops
            and item.stage != item.first_stage
            and item.failed_rounds >= item.rounds
            and not self._stays_in_its_branch(item)
            for item in items
        )
        return len(items) + max(calls - begun - coming_back, 0) // self._calls_to_open(items)

    def _stays_in_its_branch(self, item: Item) -> bool:
        first, last = self.links[item.places[0]], self.links[item.places[-1]]
        return first is not last and first.branch == last.branch != 0

    def _calls_to_open(self, items: Sequence[Item]) -> int:
        """A plain loop may give each item several agents in its first stage."""
        if not items or self._stays_in_its_branch(items[0]):
            return 1
        calls = sum(self.links[place].stage == items[0].first_stage for place in items[0].places)
        return max(1, calls // max(1, items[0].rounds))

    def progress(self, run: RunSummary, weights: Sequence[float]) -> Progress:
        """`weights` are those of the plan's futures."""
        names = {stage_key(name): name for name, _ in run.stages}
        counts: Counter[tuple[str, str]] = Counter()
        for link in self.links:
            names.setdefault(stage_key(link.stage), link.stage)
            counts[stage_key(link.stage), _state(link)] += 1
        to_come = [self._to_come(future, names) for future in self.plan.futures] if self.plan else []
        for title in not_started(run.titles, list(names.values())):
            names.setdefault(stage_key(title), title)
        order = {stage_key(title): place for place, title in enumerate(run.titles)}
        started = len(run.stages)
        keys = [*list(names)[:started], *sorted(list(names)[started:], key=lambda key: order.get(key, -1))]
        stages = tuple(self._stage(names[key], counts, to_come, weights, run) for key in keys)
        whole = _sum(stages)
        if run.state != "completed" and any(steps[stage_key(NO_STAGE)] for steps in to_come):
            # A call with no title joins the stage of its label, which is not known until it is made.
            untitled = {NO_STAGE, *(link.stage for link in self.links if not link.title)}
            stages = tuple(own._replace(exact=False) if own.name in untitled else own for own in stages)
        return Progress(whole, stages, "" if run.state in OVER else self.trouble)

    def _to_come(self, future: Future, names: dict[str, str]) -> Counter[str]:
        steps: Counter[str] = Counter()
        for step, job in zip(future.steps, self.jobs_of_steps(future), strict=True):
            if step.stage is not None and not job:
                name = stage_name(step.stage)
                names.setdefault(stage_key(name), name)
                steps[stage_key(name)] += 1
        return steps

    def _stage(
        self,
        name: str,
        counts: Counter[tuple[str, str]],
        to_come: list[Counter[str]],
        weights: Sequence[float],
        run: RunSummary,
    ) -> StageProgress:
        key = stage_key(name)
        done, running, queued = (counts[key, state] for state in ("done", "running", "queued"))
        if run.state == "completed" or (run.state == "failed" and not queued):
            return StageProgress(name, done, 0, 0, done, True, done)
        made = done + running + queued
        if run.state in ("stopped", "failed"):
            running = queued = 0
        if not self.plan:
            return StageProgress(name, done, running, None, None, False, made)
        futures = list(zip(self.plan.futures, to_come, weights, strict=True))
        whole = sorted(
            (float(steps[key]), weight) for future, steps, weight in futures if future.whole and weight
        )
        at_least = made + min((steps[key] for steps in to_come), default=0)
        if sum(weight for _, weight in whole) < 0.5 * sum(weights) or not whole:
            return StageProgress(name, done, running, queued, None, False, at_least)
        total = made + round(quantile(whole, 0.5))
        return StageProgress(name, done, running, queued, total, key not in self._guessed, at_least)


def _state(link: Link) -> str:
    if link.job and link.job.state != "lost":
        return link.job.state
    if not link.job and link.call and link.call.state == "running":
        return "running"  # it has its slot, and has yet to write
    return "done" if _has_returned(link.job, link.call) else "queued"


def _has_returned(job: Job | None, call: AgentCall | None) -> bool:
    """A call whose agent failed has returned, with nothing. One that was cut off waits for a resume."""
    if call:
        return call.state == "done"
    return job is not None and job.loss != "cut_off"


def is_open(link: Link) -> bool:
    return _state(link) != "done"


def _sum(stages: Sequence[StageProgress]) -> StageProgress:
    queued = [stage.queued for stage in stages if stage.queued is not None]
    totals = [stage.total for stage in stages if stage.total is not None]
    return StageProgress(
        name="",
        done=sum(stage.done for stage in stages),
        running=sum(stage.running for stage in stages),
        queued=sum(queued) if len(queued) == len(stages) else None,
        total=sum(totals) if len(totals) == len(stages) else None,
        exact=all(stage.exact for stage in stages),
        at_least=sum(stage.at_least for stage in stages),
    )
