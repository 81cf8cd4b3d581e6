"""What each of a run's jobs waited on, and whether it then queued: by the plan, or from times alone.

Times are read off the clock of the run's kept work, on which stops, limits and redone work take no time.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple

from agenttime_tui.timing.intervals import working_clock
from agenttime_tui.timing.items import Item
from agenttime_tui.timing.jobs import Job, ending_order, jobs_of, slots_shown
from agenttime_tui.timing.model import Agent, Run
from agenttime_tui.timing.plan import Plan

HANDOVER_S = 1.0  # between one agent's last line and the next one's first, either way
_FULL = 0.8  # a slot stands empty for a moment at each handover, so a full run is this busy at least


class TimedJob(NamedTuple):
    job: Job
    agent: Agent  # its latest attempt
    begin: float
    end: float


class _Round(NamedTuple):
    waits_on: tuple[int, ...]  # as its first job did
    feeders: list[tuple[float, int]]  # joins of the jobs then at work, any of which may have led to more
    first_end: float


class _Load:
    """How many jobs were under way."""

    def __init__(self, jobs: Sequence[TimedJob]) -> None:
        self._begins, self._ends = sorted(job.begin for job in jobs), sorted(job.end for job in jobs)
        self._begin_sums, self._end_sums = [0.0, *accumulate(self._begins)], [0.0, *accumulate(self._ends)]

    def at(self, moment: float) -> int:
        return bisect_right(self._begins, moment) - bisect_right(self._ends, moment)

    def mean(self, start: float, end: float) -> float:
        return (self._job_seconds(end) - self._job_seconds(start)) / (end - start)

    def as_it_opens(self, job: TimedJob) -> int:
        """With itself, and once those that hand over to it have ended."""
        return self.at(job.begin + min(HANDOVER_S, (job.end - job.begin) / 2))

    def _job_seconds(self, until: float) -> float:
        begun, ended = bisect_right(self._begins, until), bisect_right(self._ends, until)
        return (begun - ended) * until - self._begin_sums[begun] + self._end_sums[ended]


class JobGraph:
    """Its nodes are the jobs, by their latest start, and then the joins, which wait for several."""

    def __init__(self, run: Run, plan: Plan | None, items: Sequence[Item]) -> None:
        """`run` is grouped by stage."""
        self.jobs = _timed_jobs(run)
        self.waits_on: list[tuple[int, ...]] = [() for _ in self.jobs]
        self.queued: list[int] = []  # the jobs that waited for a slot
        self._last: list[int | None] = list(range(len(self.jobs)))  # of each node, the job that ends it
        self._load = _Load(self.jobs)
        self._all_ended = self._joins_by_end(range(len(self.jobs)))
        planned = self._planned(plan) if plan else {}
        slots = 0
        guessed: list[tuple[int, ...]] = []
        if len(planned) < len(self.jobs):
            slots = slots_shown(run.agents)
            guessed = self._guessed(items, slots)
        for place in range(len(self.jobs)):
            if place in planned:
                self._settle(place, planned[place], may_queue=True)
            else:
                self._settle(place, guessed[place], may_queue=slots > 0)
        # Whether the plan, and not a guess, says so of most of the queued jobs.
        self.by_plan = 2 * sum(place in planned for place in self.queued) > len(self.queued)

    def before(self, place: int) -> int | None:
        """The job whose end let this one be asked for."""
        return self._last_of(self.waits_on[place])

    def asked_at(self, place: int) -> float:
        before = self.before(place)
        return 0.0 if before is None else self.jobs[before].end

    @property
    def slots(self) -> int:
        """How many worked while others queued; 0 if none did."""
        middles = [(self.asked_at(place) + self.jobs[place].begin) / 2 for place in self.queued]
        loads = sorted(map(self._load.at, middles))
        return max(1, loads[len(loads) // 2]) if loads else 0

    def _last_of(self, nodes: Sequence[int]) -> int | None:
        places = [place for node in nodes if (place := self._last[node]) is not None]
        return max(places, key=lambda place: ending_order(self.jobs[place].agent), default=None)

    def _join(self, nodes: Sequence[int]) -> int:
        self.waits_on.append(tuple(nodes))
        self._last.append(self._last_of(nodes))
        return len(self.waits_on) - 1

    def _joins_by_end(self, places: Sequence[int]) -> list[tuple[float, int]]:
        """For each end among these jobs, its time and a join of all that had ended by then."""
        joins: list[tuple[float, int]] = []
        for place in sorted(places, key=lambda place: self.jobs[place].agent.end):
            agent = self.jobs[place].agent
            if not agent.in_flight:
                joins.append((agent.end, self._join([place, joins[-1][1]] if joins else [place])))
        return joins

    def _ended_before(self, place: int, joins: Sequence[tuple[float, int]]) -> tuple[int, ...]:
        """Of those joins, the latest that this job can have waited on."""
        own = self.jobs[place]
        start = _start_of(own.job, own.agent)
        reach = start + min(HANDOVER_S, (own.agent.end - start) / 2 - 0.0005)
        ended = bisect_right(joins, reach, key=lambda join: join[0])
        # One that failed at once can end in that moment too, although it began beside this one.
        while ended and not self._precedes(self._last[joins[ended - 1][1]], place):
            ended -= 1
        return (joins[ended - 1][1],) if ended else ()

    @staticmethod
    def _precedes(earlier: int | None, place: int) -> bool:
        return earlier is None or earlier < place

    def _planned(self, plan: Plan) -> dict[int, tuple[int, ...]]:
        place_of = {
            agent: place for place, own in enumerate(self.jobs) for agent in (own.job.agent, *own.job.earlier)
        }
        nodes = [place_of.get(call.agent) for call in plan.calls]

        def known(waits_on: Sequence[int]) -> list[int]:
            return [node for earlier in waits_on if (node := nodes[earlier]) is not None]

        for parts in plan.joins:
            nodes.append(self._join(known(parts)))
        # A script that was edited for a resume no longer asks for some jobs, but its calls came after them.
        dropped = self._joins_by_end(sorted(set(range(len(self.jobs))).difference(nodes)))
        planned = {}
        for call in plan.calls:
            if call.agent in place_of and call.waits_on is not None:
                place = place_of[call.agent]
                waits_on = (*known(call.waits_on), *self._ended_before(place, dropped))
                if self._precedes(self._last_of(waits_on), place):
                    planned[place] = waits_on
        return planned

    def _guessed(self, items: Sequence[Item], slots: int) -> list[tuple[int, ...]]:
        """An item's job waits on its last one, and any other on all that had ended.

        But one that took the last slot after its like had ended was asked for when its round opened.
        """
        item_of = {agent: item.name for item in items for agent in item.agents}
        chains: dict[str, list[int]] = {}
        rounds: dict[tuple[str, int], _Round] = {}
        at_work: list[int] = []
        guessed = []
        for place, own in enumerate(self.jobs):
            waits_on = self._ended_before(place, self._all_ended)
            at_work = [other for other in at_work if not self._ends_by(other, own.begin)]
            key = own.job.stage, own.job.round
            if key not in rounds:
                rounds[key] = _Round(waits_on, self._joins_by_end(at_work if slots else []), inf)
            round_ = rounds[key]
            chain = chains.setdefault(item_of[own.job.agent], []) if own.job.agent in item_of else []
            earlier = next((other for other in reversed(chain) if self._ends_by(other, own.begin)), None)
            took_last_slot = 0 < slots <= self._load.as_it_opens(own)
            if earlier is not None:
                waits_on = (earlier,)
            elif took_last_slot and round_.first_end <= own.begin + HANDOVER_S:
                waits_on = (*round_.waits_on, *self._ended_before(place, round_.feeders))
            guessed.append(waits_on)
            chain.append(place)
            at_work.append(place)
            rounds[key] = round_._replace(first_end=min(own.end, round_.first_end))
        return guessed

    def _ends_by(self, place: int, moment: float) -> bool:
        return self.jobs[place].end <= moment + HANDOVER_S

    def _settle(self, place: int, waits_on: tuple[int, ...], may_queue: bool) -> None:
        """A job that began late although there was room must have waited on something else."""
        self.waits_on[place] = waits_on
        own, asked_at = self.jobs[place], self.asked_at(place)
        if own.begin - asked_at <= HANDOVER_S:
            # An attempt from before what it waited on was at other work.
            self.jobs[place] = own._replace(begin=min(max(own.begin, asked_at), own.end))
            return
        ended = self._ended_before(place, self._all_ended)
        freed_a_slot = (last := self._last_of(ended)) is not None and self.jobs[last].end > asked_at
        was_full = self._load.mean(asked_at, own.begin) >= _FULL * self._load.as_it_opens(own)
        if may_queue and freed_a_slot and was_full:
            self.queued.append(place)
        else:
            self.waits_on[place] = (*waits_on, *ended)


def _timed_jobs(run: Run) -> list[TimedJob]:
    clock, agents = working_clock(run.clocks.kept), {agent.id: agent for agent in run.agents}
    jobs = []
    for job in jobs_of(run):
        agent = agents[job.agent]
        jobs.append(TimedJob(job, agent, clock(_start_of(job, agent)), clock(agent.end)))
    return sorted(jobs, key=lambda own: _kept_from(own.agent))


def _start_of(job: Job, agent: Agent) -> float:
    """A job holds its slot from its first attempt, unless it returned and was asked for again."""
    return _kept_from(agent) if agent.repeats else job.start


def _kept_from(agent: Agent) -> float:
    return agent.kept[0][0] if agent.kept else agent.start
