"""What is left of a run and when it will end: with a plan, with history, with both or with neither."""

from collections.abc import Sequence

from agenttime_tui.forecast.cost import spending_of
from agenttime_tui.forecast.outlook import Finish, Outlook
from agenttime_tui.forecast.similar_runs import PastRuns
from agenttime_tui.forecast.situation import SETTLED_S, Situation
from agenttime_tui.stats import MIN_RUNS
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.jobs import Job, jobs_of
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.plan import Plan
from agenttime_tui.timing.prices import LIST_PRICES, Prices
from agenttime_tui.timing.run_summary import RunSummary, summary_of
from agenttime_tui.timing.stage_titles import stage_key

_KEPT_RUNS = 16
_RECORD_RUNS = 10


class Forecaster:
    def __init__(
        self,
        past: Sequence[RunSummary],
        wait_stages: frozenset[str] = frozenset(),
        prices: Prices = LIST_PRICES,
    ) -> None:
        self._prices = prices
        self._past, self._waits = PastRuns(past, wait_stages), wait_stages
        self._kept: dict[str, tuple[object, Situation, dict[str, float]]] = {}
        self._launches: dict[str, tuple[Plan | None, Situation, Finish]] = {}

    def situation(
        self, run: RunSummary, jobs: Sequence[Job], plan: Plan | None, known_by: float, slots: int = 0
    ) -> Situation:
        """Only the past runs that had ended by `known_by` count."""
        return Situation(
            run, jobs, plan, self._past, self._past.ended_by(known_by), self._waits, slots, self._prices
        )

    def stages(self, run: Run, plan: Plan | None = None, known_by: float | None = None) -> Outlook:
        """The outlook without a finish time."""
        situation, spent_then = self._situation_of(run, plan, known_by)
        spent: dict[str, float] = {}
        for stage in run.stages:
            key = stage_key(stage.name)
            spent[key] = round(spent.get(key, 0.0) + stage.clocks.working_s - stage.clocks.redone_s, 3)
        gained = {agent.id: agent.work_s - spent_then.get(agent.id, agent.work_s) for agent in run.flight}
        items = tuple(
            [_brought_up(item, gained) if item.state == "running" else item for item in situation.items]
        )
        return situation.outlook(spent)._replace(items=items)

    def outlook(self, run: Run, plan: Plan | None = None, known_by: float | None = None) -> Outlook:
        outlook = self.stages(run, plan, known_by)
        if not run.live:
            return outlook
        situation, _ = self._situation_of(run, plan, known_by)
        if run.state == "paused":
            return outlook._replace(unknown="it is paused")
        if situation.is_lost:
            return outlook._replace(unknown="the logs do not say which stage it is in")
        reset = run.resumes_at
        spent = {agent.id: agent.work_s for agent in run.flight}
        finish = situation.finish(spent, max(run.now, reset), spending_of(run, self._prices))
        if reset:
            finish = finish._replace(limit_wait_s=max(0.0, reset - run.now))
        return outlook._replace(finish=finish)

    def _situation_of(
        self, run: Run, plan: Plan | None, known_by: float | None
    ) -> tuple[Situation, dict[str, float]]:
        known_by = run.end if known_by is None else known_by
        setup = (run.name, run.project, run.model, run.effort, run.titles, run.state)
        flight = [(agent.id, agent.stage, agent.work_s > SETTLED_S) for agent in run.flight]
        key = (self._past.ended_by(known_by), setup, run.clocks.agents, run.clocks.lost, flight, plan)
        if run.id not in self._kept or self._kept[run.id][0] != key:
            if len(self._kept) >= _KEPT_RUNS:
                self._kept.clear()
            situation = self.situation(summary_of(run), jobs_of(run), plan, known_by)
            self._kept[run.id] = key, situation, {agent.id: agent.work_s for agent in run.flight}
        return self._kept[run.id][1:]

    def slip(self, run: Run, plan: Plan | None, launch_plan: Plan | None, finish: Finish) -> str:
        from agenttime_tui.forecast.slip import slip_of

        now, _ = self._situation_of(run, plan, None)
        if run.id not in self._launches or self._launches[run.id][0] != launch_plan:
            if len(self._launches) >= _KEPT_RUNS:
                self._launches.clear()
            self._launches[run.id] = launch_plan, *self.at_launch(summary_of(run), launch_plan)
        _, at_launch, launch_finish = self._launches[run.id]
        return slip_of(at_launch, launch_finish, now, run.own_work_s, finish)

    def at_launch(self, run: RunSummary, plan: Plan | None, slots: int = 0) -> tuple[Situation, Finish]:
        """What would have been said of a run as its first agents started."""
        first = run.rounds[0]._replace(end=0.0, work_s=0.0, redone_s=0.0, agent_s=0.0, state="open")
        jobs = [
            Job(f"first {n}", "", first.stage, 0, run.start, run.start, 0.0, "running")
            for n in range(first.at_once)
        ]
        begun = run._replace(
            state="running", end=run.start, working_s=0.0, whole=False, slots=0, items=0,
            stages=((first.stage, 0.0),), rounds=(first._replace(agents=first.at_once),),
        )  # fmt: skip
        if plan:
            plan = plan._replace(after="", calls=tuple(call._replace(agent="") for call in plan.calls))
        if not slots and first.agents > first.at_once > 1:
            slots = first.at_once
        situation = self.situation(begun, jobs, plan, run.start, slots)
        return situation, situation.finish({job.agent: 0.0 for job in jobs}, run.start)

    def track_record(self, run: Run, plan: Plan | None) -> str:
        """How forecasts from history alone did at the launch of the runs that this one is compared with."""
        from agenttime_tui.forecast.backtest import Trial, in_words, scorable

        similar, trials = self._situation_of(run, plan, None)[0].similar.runs, []
        latest = sorted(
            (other for other, _ in similar if scorable(other.run)), key=lambda other: -other.run.end
        )
        for other in latest[:_RECORD_RUNS]:
            situation, finish = self.at_launch(other.run, None)
            if len(situation.similar.whole) >= MIN_RUNS and other.length_s:
                similar_runs = len(situation.similar.runs)
                trials.append(
                    Trial(
                        other.run.id,
                        0.0,
                        similar_runs,
                        0.0,
                        other.length_s,
                        finish.p50_left_s,
                        finish.p90_left_s,
                    )
                )
        return in_words(trials)


def _brought_up(item: Item, gained: dict[str, float]) -> Item:
    return item._replace(
        agent_s=round(item.agent_s + sum(gained.get(agent, 0.0) for agent in item.agents), 3)
    )
