"""All that holds for a run until an agent starts or ends: its progress, its bounds and its ways on."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import exp, floor, log

from agenttime_tui.forecast import from_history, from_plan
from agenttime_tui.forecast.cost import Spending, UsualRates, cost_left
from agenttime_tui.forecast.durations import Durations, Usual
from agenttime_tui.forecast.finish import TimeLeft, stage_shares, time_left
from agenttime_tui.forecast.outlook import Finish, Outlook
from agenttime_tui.forecast.position import Position
from agenttime_tui.forecast.rounds import Rounds
from agenttime_tui.forecast.similar_runs import PastRuns
from agenttime_tui.forecast.simulation import Way
from agenttime_tui.forecast.stage_bounds import StageBounds
from agenttime_tui.text import counted, listed
from agenttime_tui.timing.items import items_of, only_loop, owners_of, with_repeats
from agenttime_tui.timing.jobs import Job, most_at_once
from agenttime_tui.timing.model import NO_STAGE, OVER
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.prices import LIST_PRICES, Prices, total_cost
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import is_wait_stage, stage_key

_OTHER_RUNS = 12  # the latest of any workflow, which tell how long this user's agents take
_USUAL_SLOTS = (8, 12, 16)  # the client allows two fewer than the machine has cores, up to 16
# The client holds back all but the first of a fan-out for up to 5 s, so only a later queue proves the cap.
SETTLED_S = 7.0
_REDRAW = 0.04  # the simulation is run again each time the agents at work have gone on by this share
_REDRAW_FROM_S = 120.0
_ROUNDINGS_S = (1, 5, 15, 30, 60, 300, 600, 900, 1800, 3600)


class Situation:
    def __init__(
        self,
        run: RunSummary,
        jobs: Sequence[Job],
        plan: Plan | None,
        past: PastRuns,
        known: int,
        waits: frozenset[str],
        slots: int = 0,
        prices: Prices = LIST_PRICES,
    ) -> None:
        """Only the `known` past runs that ended first are used. `slots` is their number, if it is given."""
        self._past, self._known, self._waits, self._given_slots = past, known, waits, slots
        self._prices = prices
        self._position = Position(jobs, plan)
        self.items = tuple(items_of(self._position.links, self._position.plan, run.state))
        self._loop = None if self.items else only_loop(self._position.links, self._position.plan, run.state)
        item_count = len(self.items) if run.state == "completed" else self._position.item_count(self.items)
        self.rounds = Rounds(run._replace(items=item_count or len(self.items)), waits)
        self.similar = past.similar_to(self.rounds, known)
        plan = self._position.plan
        self._weights = from_plan.weights_of(plan, self.rounds, self.similar.whole) if plan else []
        self.progress = self._position.progress(run, self._weights)._replace(items=item_count or None)
        if self.items:
            jobs = [job._replace(round=int(job.again)) for job in with_repeats(jobs, self.items)]
        self._jobs = [job for job in jobs if not is_wait_stage(job.stage, waits)]
        self._running = [job for job in self._jobs if job.state == "running"]
        by_stage: dict[str, list[Job]] = {}
        for job in self._jobs:
            by_stage.setdefault(stage_key(job.stage), []).append(job)
        progress = {stage_key(stage.name): stage for stage in self.progress.stages}
        self._bounds = {
            stage: StageBounds(stage, self.rounds, self.similar, by_stage.get(stage, ()), progress.get(stage))
            for stage in (*self.rounds.by_stage, *self.rounds.to_come)
        }
        self._simulated: tuple[float, TimeLeft] | None = None

    def outlook(self, stage_spent: Mapping[str, float]) -> Outlook:
        """With no finish time. `stage_spent` is each stage's working time so far, by its key."""
        stages = [bounds.at(stage_spent.get(stage, 0.0)) for stage, bounds in self._bounds.items()]
        widened, unseen = self.similar.widened, sum(bounds.unseen for bounds in self._bounds.values())
        if unseen and self.similar.runs and not widened and self.rounds.run.state not in OVER:
            widened = f"{unseen} stages have no history" if unseen > 1 else "1 stage has no history"
        return Outlook(
            stages={stage.name: stage for stage in stages},
            similar=tuple([(other.run.id, weight) for other, weight in self.similar.runs]),
            widened=widened,
            finish=None,
            unknown="",
            progress=self.progress,
            items=self.items,
            loop=self._loop,
        )

    def finish(
        self, spent: Mapping[str, float], start: float, spending: Mapping[str, Spending] | None = None
    ) -> Finish:
        """`spent` is the working time of each agent at work, and work goes on from `start`.

        `spending` is what each stage has cost so far; there is none before launch.
        """
        spent = {job.agent: spent[job.agent] for job in self._running if job.agent in spent}
        # From the last of a fixed series of moments, so that every process gives the same answer.
        longest = max(spent.values(), default=0.0)
        mark = _REDRAW_FROM_S * (exp(floor(log(1 + longest / _REDRAW_FROM_S) / _REDRAW) * _REDRAW) - 1)
        since = longest - mark
        if not self._simulated or self._simulated[0] != mark:
            then = {agent: max(own - since, 0.0) for agent, own in spent.items()}
            self._simulated = mark, self.time_left(then)
        left = self._simulated[1]
        p50, p90 = (max(own - since, own / 2) for own in (left.p50_s, left.p90_s))
        step = max((step for step in _ROUNDINGS_S if step <= max(p50, longest / 2) / 15), default=1)
        p50_at, p90_at = (
            float(step * max(round((start + own) / step), start // step + 1)) for own in (p50, p90)
        )
        finish = Finish(p50_at, p90_at, p50, p90, self._basis, tuple(left.agent_s.items()))
        finish = finish._replace(slots=self.slots[len(self.slots) // 2], step_s=step)
        return self._with_cost(finish, left, spending or {})

    def _with_cost(self, finish: Finish, left: TimeLeft, spending: Mapping[str, Spending]) -> Finish:
        working = {stage: own for stage, own in spending.items() if not is_wait_stage(stage, self._waits)}
        to_come = cost_left(left, working, self._usual_rates)
        if not to_come:
            return finish
        item_stages = {stage_key(item.stage) for item in self.items}
        item_stages.update(stage for item, stage in left.by_item if item)
        if any(not item and stage in item_stages for item, stage in left.by_item):
            to_come = to_come._replace(by_item={})
        so_far = total_cost(own.cost for own in spending.values()).usd
        if so_far is None or self.rounds.run.recorded:
            return finish._replace(cost_left=to_come)
        return finish._replace(cost_left=to_come, cost_usd=so_far + to_come.usd)

    @cached_property
    def _usual_rates(self) -> UsualRates:
        others = self._past.latest(self._known, _OTHER_RUNS)
        return UsualRates(self.similar.runs, others, self.rounds.run.model, self._prices)

    def time_left(self, spent: Mapping[str, float]) -> TimeLeft:
        jobs = [job._replace(work_s=spent[job.agent]) if job.agent in spent else job for job in self._jobs]
        durations = Durations(self._usual, jobs, bool(self.items))
        return time_left(self._ways, durations, spent, self.slots, self._wait_keys)

    def stage_shares(self) -> dict[str, float]:
        durations = Durations(self._usual, self._jobs, bool(self.items))
        return stage_shares(self._ways, durations, self.slots[0], self._wait_keys)

    @cached_property
    def _wait_keys(self) -> frozenset[str]:
        names = (stage.name for stage in self.progress.stages)
        return frozenset(stage_key(name) for name in names if is_wait_stage(name, self._waits))

    @cached_property
    def _usual(self) -> Usual:
        return Usual(self.similar, self._past.latest(self._known, _OTHER_RUNS))

    @cached_property
    def _ways(self) -> list[Way]:
        plan, whole = self._position.plan, self.similar.whole
        if not plan or not any(self._weights):
            ways = (
                from_history.ways_by_history(self.rounds, self._jobs, whole, self.similar.runs)
                if whole
                else []
            )
            return ways or from_history.ways_by_titles(self.rounds, self._jobs)
        ways, owners = [], owners_of(self._position.links, self.items)
        for variant, (future, weight) in enumerate(zip(plan.futures, self._weights, strict=True)):
            nodes = from_plan.nodes_of(self._position, future, self.rounds, self._jobs, owners)
            if not future.whole:
                from_history.append_titles(nodes, self.rounds, whole, variant)
            ways.append(Way(weight, nodes))
        return ways

    @cached_property
    def slots(self) -> tuple[int, ...]:
        """The numbers of agents that the run may be allowed at once."""
        run, jobs = self.progress.run, self._position.jobs
        if self._given_slots:
            return (self._given_slots,)
        most = max(most_at_once([(job.start, job.end) for job in jobs]), run.running)
        settled = any(job.state == "running" and job.work_s > SETTLED_S for job in jobs)
        # Agents that started together may end together, and their stage's queue still shows the cap.
        handing_over = any(stage.queued and stage.done >= most > 1 for stage in self.progress.stages)
        if (run.queued and run.running and settled) or handing_over or self.rounds.run.slots:
            return (most,)
        for other in self._past.latest(self._known, _OTHER_RUNS):
            if other.run.slots >= most:
                return (other.run.slots,)
            most = max([most, *(round_.at_once for round_ in other.run.rounds)])
        return tuple(max(most, usual) for usual in _USUAL_SLOTS)

    @cached_property
    def _basis(self) -> str:
        sources = []
        if self._position.plan:
            sources.append("the script" if self.progress.run.total is not None else "part of the script")
        elif not self.similar.whole and self.rounds.titles:
            sources.append("the stage titles")
        if self.similar.runs:
            sources.append(counted(len(self.similar.runs), "similar run"))
        elif done := sum(job.state == "done" for job in self._jobs):
            sources.append(counted(done, "finished agent"))
        else:
            sources.append("your other runs" if self._known else "typical agent times")
        return f"from {listed(sources)}"

    @property
    def is_lost(self) -> bool:
        """Old clients name stages only in the record, so with no plan any of the listed ones may be done."""
        return (
            not self._position.plan
            and list(self.rounds.by_stage) == [stage_key(NO_STAGE)]
            and len(self.rounds.titles) > 1
        )
