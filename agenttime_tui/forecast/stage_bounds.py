"""What each stage of a run should take: its p50 and p90, from similar runs or from its own agents."""

from collections.abc import Sequence
from math import exp, inf, log, sqrt

from agenttime_tui.forecast.durations import AGENT_SD
from agenttime_tui.forecast.outlook import StageOutlook, StageProgress
from agenttime_tui.forecast.rounds import HANDOVER_S, Rounds
from agenttime_tui.forecast.similar_runs import Similar, SimilarRuns
from agenttime_tui.stats import MIN_RUNS, Z90, log_of, mean_and_sd, median, prediction_bound, quantile
from agenttime_tui.text import counted
from agenttime_tui.timing.jobs import Job
from agenttime_tui.timing.run_summary import Round

_FAR_POWER = 1.8  # the bell rings this many times as far past the median as p90 lies, on a log scale
_FAR_RATIO = 1.75  # and never under this multiple of the median
_FAR_MARGIN_S, _FAR_SHARE = 60.0, 0.1  # nor until the time past p90 matters, beside the usual run's
_SAME_LOAD = 1.25  # a past stage's time is scaled only past this ratio of turns
_LIKE_AGENTS = 3  # that must have finished before others are set against them


class StageBounds:
    """They stand until an agent starts or ends."""

    __slots__ = ("_far_s", "_outlook", "_p90_s")

    def __init__(
        self,
        stage: str,
        own: Rounds,
        similar: SimilarRuns,
        jobs: Sequence[Job],
        progress: StageProgress | None,
    ) -> None:
        rounds = own.by_stage.get(stage, [])
        seen = [(other, done) for other in similar.runs if (done := other.rounds.finished.get(stage))]
        usual_rounds = median([len(done) for _, done in seen]) if seen else None
        count = len(rounds) or int(usual_rounds or 1)
        as_many = [(other, done) for other, done in seen if len(done) >= count]
        if len(as_many) >= min(MIN_RUNS, len(seen)):
            seen = as_many
        compared = [round_ for _, done in seen for round_ in done[:count]]
        stepped = [round_ for round_ in compared if round_.steps]
        agent_s, agent_sd = _like_agents(jobs, compared if len(seen) >= MIN_RUNS else [])
        self._p90_s = self._far_s = inf
        self._outlook = StageOutlook(
            name=rounds[0].stage if rounds else own.titles[stage],
            spent_s=0.0,
            p50_s=None,
            p90_s=None,
            past=tuple(
                [(other.rounds.run.id, sum([r.work_s for r in done[:count]])) for other, done in seen]
            ),
            chance=None if rounds else chance_of(stage, own, similar.runs),
            outlier=False,
            far_out=False,
            usual_steps=median([r.steps / max(r.agents, 1) for r in stepped]) if stepped else None,
            usual_step_s=median([r.agent_s / r.steps for r in stepped]) if stepped else None,
            rounds=count,
            usual_rounds=usual_rounds,
            agent_s=agent_s,
            agent_sd=agent_sd,
        )
        sized = _with_agents_to_come(rounds, progress, bool(own.run.items))
        if seen:
            self._from_history(seen, sized, count, similar)
        elif sized and (sized[-1].state == "open" or sized != rounds):
            self._from_own_agents(sized, jobs, bool(own.run.items))

    def _from_history(
        self, seen: list[tuple[Similar, list[Round]]], sized: list[Round], count: int, similar: SimilarRuns
    ) -> None:
        times = [seconds for _, seconds in self._outlook.past]
        values = _extended([done for _, done in seen], times, count)
        scales = [_scale(sized, done) for _, done in seen]
        values = [value * scale for value, scale in zip(values, scales, strict=True)]
        weights = [other.weight for other, _ in seen]
        p50 = quantile(sorted(zip(values, weights, strict=True)), 0.5)
        scaled = ""
        if any(scale != 1 for scale in scales):
            scaled = f"scaled to {counted(sum(round_.agents for round_ in sized), 'agent')}"
        elif any(len(done) < count for _, done in seen):
            scaled = f"scaled to {count} rounds"
        self._outlook = self._outlook._replace(p50_s=p50, scaled=scaled)
        if len(seen) < MIN_RUNS:
            return
        # A run larger than all others may give each agent more to do.
        stretch = exp(max(similar.size_gap, 0.0)) if not scaled and any(r.agents > 1 for r in sized) else 1.0
        usual_run_s = median([other.rounds.run.working_s for other in similar.runs])
        bound = max(prediction_bound(values, weights), p50)
        far = p50 * max((bound / max(p50, 1.0)) ** _FAR_POWER, _FAR_RATIO)
        self._p90_s = bound * stretch
        self._far_s = max(far, bound + max(_FAR_MARGIN_S, _FAR_SHARE * usual_run_s)) * stretch
        self._outlook = self._outlook._replace(p90_s=self._p90_s)

    def _from_own_agents(self, sized: list[Round], jobs: Sequence[Job], shares_slots: bool) -> None:
        """It gives a bar and no mark: an agent that holds the stage up has an alert of its own."""
        if sum(job.state == "done" for job in jobs) < 2:
            return
        # Those still at work take at least as long as they have, and the first to finish are the quick ones.
        done_mean, _ = mean_and_sd([log_of(job.work_s) for job in jobs if job.state == "done"])
        logs = [
            log_of(job.work_s) if job.state == "done" else max(log_of(job.work_s), done_mean) for job in jobs
        ]
        sd = max(mean_and_sd(logs)[1], AGENT_SD)
        turns, at_once = sum(map(_turns, sized)), max(round_.at_once for round_ in sized)
        slowest = exp(min(sd, 0.5) * sqrt(2 * log(at_once)) * 0.7)  # of those in the last turn
        p50 = exp(median(logs)) * (turns - 1 + slowest)
        if shares_slots:  # with other stages, so its agents go on as many abreast as they have so far
            abreast = max(sized[0].agent_s / max(sized[0].work_s, 1.0), 1.0)
            p50 = sized[0].agents * sum(map(exp, logs)) / len(logs) / abreast
        p90 = p50 * exp(Z90 * sd * sqrt(1 / turns + 1 / len(logs)))
        agents = counted(sum(round_.agents for round_ in sized), "agent")
        self._outlook = self._outlook._replace(
            p50_s=p50, p90_s=p90, scaled=f"from its own agents, for {agents}"
        )

    @property
    def unseen(self) -> bool:
        """It has run, or may, and no similar run says for how long."""
        return not self._outlook.past and self._outlook.chance != 0

    def at(self, spent_s: float) -> StageOutlook:
        if spent_s != self._outlook.spent_s:
            self._outlook = self._outlook._replace(
                spent_s=spent_s, outlier=spent_s > self._p90_s, far_out=spent_s > self._far_s
            )
        return self._outlook


def chance_of(stage: str, own: Rounds, runs: list[Similar]) -> float | None:
    """How often the stage still came, in completed runs that could have had it and got this far."""
    if not any(other.knows(stage) for other, _ in runs):
        return None
    here = own.all[-1][0] if own.all else ""
    came = could = 0.0
    for other, weight in runs:
        if other.run.state == "completed" and (other.knows(stage) or not other.titles):
            could += weight
            rounds, reached = other.by_stage.get(stage), other.by_stage.get(here)
            if rounds and (not reached or rounds[-1].end > reached[0].begin + HANDOVER_S):
                came += weight
    return came / could if could else None


def _like_agents(jobs: Sequence[Job], past: Sequence[Round]) -> tuple[float | None, float]:
    """The median time of an agent's like, and its log's sd. Half must be done, as quick ones end first."""
    logs = [log_of(job.work_s) for job in jobs if job.state == "done"]
    if len(logs) >= max(_LIKE_AGENTS, len(jobs) / 2):
        return exp(median(logs)), mean_and_sd(logs)[1]
    timed = [
        round_ for round_ in past if round_.times.agents > 1
    ]  # a lone agent is its stage, which has an alert
    if len(timed) < MIN_RUNS or len(jobs) < 2:
        return None, 0.0
    mean, between = mean_and_sd([round_.times.log_mean for round_ in timed])
    return exp(max([mean, *logs])), sqrt(between**2 + median([round_.times.log_sd for round_ in timed]) ** 2)


def _with_agents_to_come(rounds: list[Round], progress: StageProgress | None, has_items: bool) -> list[Round]:
    """Its rounds, with the last as large as it will be."""
    if not rounds or not progress:
        return rounds
    more = progress.queued or 0
    if has_items and progress.total:
        more = progress.total - progress.done - progress.running
    return [*rounds[:-1], rounds[-1]._replace(agents=rounds[-1].agents + more)]


def _turns(round_: Round) -> float:
    """How many agents each slot takes, one after another."""
    return round_.agents / round_.at_once if round_.agents > round_.at_once else 1.0


def _scale(sized: list[Round], past: list[Round]) -> float:
    """What a past stage's time must be multiplied by to stand for this one, in the rounds that both had."""
    ours = theirs = 0.0
    for own, other in zip(sized, past, strict=False):
        ours, theirs = ours + _turns(own), theirs + _turns(other)
    if not ours or 1 / _SAME_LOAD <= ours / theirs <= _SAME_LOAD:
        return 1.0
    may_grow = sized[-1].state == "open" and sized[-1].agents <= sized[-1].at_once and len(past) >= len(sized)
    return 1.0 if may_grow and ours < theirs else ours / theirs


def _extended(runs: list[list[Round]], totals: list[float], count: int) -> list[float]:
    """Each run's time for `count` rounds, had it gone on to so many. `totals` are of those that it had."""
    if min(map(len, runs)) >= count:
        return totals
    ratios = [round_.work_s / max(done[0].work_s, 1.0) for done in runs for round_ in done[1:]]
    ratio = median(ratios) if ratios else 1.0
    values = []
    for done in runs:
        times = [round_.work_s for round_ in done[:count]]
        further = median(times[1:]) if len(times) > 1 else times[0] * ratio
        values.append(sum(times) + (count - len(times)) * further)
    return values
