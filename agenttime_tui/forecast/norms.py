"""What is usual for each stage of a run, by its reference class."""

from math import exp, inf

from agenttime_tui.forecast.course import HANDOVER_S, Course, Leg
from agenttime_tui.forecast.outlook import StageOutlook
from agenttime_tui.forecast.reference import Member, Reference
from agenttime_tui.stats import MIN_RUNS, median, prediction_bound, quantile
from agenttime_tui.timing.run_summary import Round

_FAR_POWER = 1.8  # the bell rings this many times as far past the median as p90 lies, on a log scale
_FAR_RATIO = 1.75  # and never under this multiple of the median
_FAR_MARGIN_S, _FAR_SHARE = 60.0, 0.1  # nor until the time past p90 matters, beside the usual run's


class Norm:
    """One stage's figures from history, which stand while its clock runs."""

    __slots__ = ("_far_s", "_outlook", "_p90_s")

    def __init__(self, stage: str, course: Course, reference: Reference, usual_run_s: float) -> None:
        own = course.rounds.get(stage)
        seen = [
            (member, done)
            for member in reference.members
            if (done := _done(member.course.rounds.get(stage, [])))
        ]
        usual_rounds = median([len(done) for _, done in seen]) if seen else None
        rounds = len(own) if own else int(usual_rounds or 1)
        as_many = [(member, done) for member, done in seen if len(done) >= rounds]
        if len(as_many) >= min(MIN_RUNS, len(seen)):
            seen = as_many
            values = [sum([visit.work_s for visit in done[:rounds]]) for _, done in seen]
        else:
            values = _extended([done for _, done in seen], rounds)
        weights = [member.weight for member, _ in seen]
        p50 = quantile(sorted(zip(values, weights, strict=True)), 0.5) if seen else None
        p90 = None
        self._p90_s = self._far_s = inf
        if p50 is not None and len(seen) >= MIN_RUNS:
            # A run larger than all others may take longer in proportion.
            stretch = exp(max(reference.size_gap, 0.0))
            bound = max(prediction_bound(values, weights), p50)
            far = p50 * max((bound / max(p50, 1.0)) ** _FAR_POWER, _FAR_RATIO)
            self._p90_s = p90 = bound * stretch
            self._far_s = max(far, bound + max(_FAR_MARGIN_S, _FAR_SHARE * usual_run_s)) * stretch
        visits = [visit for _, done in seen for visit in done[:rounds] if visit.steps]
        self._outlook = StageOutlook(
            name=own[0].visit.stage if own else course.plan[stage],
            spent_s=0.0,
            p50_s=p50,
            p90_s=p90,
            past=tuple(
                [(member.course.run.id, value) for (member, _), value in zip(seen, values, strict=True)]
            ),
            chance=None if own else chance_of(stage, course, reference.members),
            outlier=False,
            far_out=False,
            usual_steps=median([visit.steps / max(visit.agents, 1) for visit in visits]) if visits else None,
            usual_step_s=median([visit.agent_s / visit.steps for visit in visits]) if visits else None,
            rounds=rounds,
            usual_rounds=usual_rounds,
        )

    @property
    def unseen(self) -> bool:
        """It has run, or may, and no similar run says for how long."""
        return not self._outlook.past and self._outlook.chance != 0

    def judge(self, spent_s: float) -> StageOutlook:
        if spent_s != self._outlook.spent_s:
            self._outlook = self._outlook._replace(
                spent_s=spent_s, outlier=spent_s > self._p90_s, far_out=spent_s > self._far_s
            )
        return self._outlook


def chance_of(stage: str, course: Course, members: list[Member]) -> float | None:
    """How often the stage still came, in completed runs that could have had it and got this far."""
    if not any(other.knows(stage) for other, _ in members):
        return None
    here = course.legs[-1].stage if course.legs else ""
    came = could = 0.0
    for other, weight in members:
        if other.run.state == "completed" and (other.knows(stage) or not other.plan):
            could += weight
            legs, reached = other.rounds.get(stage), other.rounds.get(here)
            if legs and (not reached or legs[-1].visit.end > reached[0].visit.begin + HANDOVER_S):
                came += weight
    return came / could if could else None


def _done(rounds: list[Leg]) -> list[Round]:
    """The rounds before the first that was cut short."""
    done = []
    for leg in rounds:
        if leg.visit.state != "done":
            break
        done.append(leg.visit)
    return done


def _extended(runs: list[list[Round]], rounds: int) -> list[float]:
    """Each run's time had it gone on to `rounds` rounds: few past runs had so many."""
    ratios = [visit.work_s / max(done[0].work_s, 1.0) for done in runs for visit in done[1:]]
    ratio = median(ratios) if ratios else 1.0
    values = []
    for done in runs:
        times = [visit.work_s for visit in done[:rounds]]
        further = median(times[1:]) if len(times) > 1 else times[0] * ratio
        values.append(sum(times) + (rounds - len(times)) * further)
    return values
