"""What history says about a run: its stages against similar runs', and when it will end."""

from collections.abc import Sequence

from agenttime_tui.forecast.course import Course
from agenttime_tui.forecast.finish import Projection
from agenttime_tui.forecast.norms import Norm
from agenttime_tui.forecast.outlook import Outlook
from agenttime_tui.forecast.reference import Archive, Reference
from agenttime_tui.stats import median
from agenttime_tui.timing.model import OVER
from agenttime_tui.timing.run_summary import RunSummary

_KEPT_RUNS = 16
_RECORD_RUNS = 10
_RECORD_TICKS = (0.0, 0.5)
_RECORD_VISITS = 3200  # in the classes that a track record fits; this bounds its time


class _Comparison:
    """All that holds for a run until a visit starts, ends or gains an agent."""

    def __init__(self, course: Course, reference: Reference) -> None:
        self.similar = tuple([(member.course.run.id, member.weight) for member in reference.members])
        usual_s = median([member.course.run.working_s for member in reference.members] or [0.0])
        stages = (*course.rounds, *course.to_come)
        self.norms = {stage: Norm(stage, course, reference, usual_s) for stage in stages}
        self.widened, self.unknown = reference.widened, ""
        self.projection = None
        if course.run.state in OVER:
            return
        if any(member.course.run.whole for member in reference.members):
            self.projection = Projection(course, reference)
            guessed = sum(norm.unseen for norm in self.norms.values())
            if guessed and not self.widened:
                self.widened = (
                    f"{guessed} stages have no history" if guessed > 1 else "1 stage has no history"
                )
        else:
            self.unknown = (
                "no similar run has reached its end" if reference.members else "no similar runs yet"
            )

    def at(self, course: Course, resumes_at: float | None = None) -> Outlook:
        stages = [
            norm.judge(sum([leg.visit.work_s for leg in course.rounds.get(stage, ())], 0.0))
            for stage, norm in self.norms.items()
        ]
        finish, unknown = None, self.unknown
        if self.projection:
            finish = self.projection.finish(course, resumes_at)
            unknown = "" if finish else "longer than any past run"
        return Outlook(
            {stage.name: stage for stage in stages}, self.similar, self.widened, finish, unknown, ""
        )


class Forecaster:
    def __init__(self, past: Sequence[RunSummary], wait_stages: frozenset[str] = frozenset()) -> None:
        self._archive = Archive(past, wait_stages)
        self._waits = wait_stages
        self._kept: dict[str, tuple[object, _Comparison]] = {}

    def outlook(self, run: RunSummary, resumes_at: float | None = None) -> Outlook:
        """`run.end` is now, and `resumes_at` a limit's reset that still lies ahead."""
        course, known = Course(run, self._waits), self._archive.ended_by(run.end)
        visits = [(v.stage, v.begin, v.agents) if v.state == "open" else v for v in run.rounds]
        state = (known, run.name, run.project, run.model, run.effort, run.state, run.titles, visits)
        kept = self._kept.get(run.id)
        if not kept or kept[0] != state:
            if len(self._kept) >= _KEPT_RUNS:
                self._kept.clear()
            kept = self._kept[run.id] = state, _Comparison(course, self._archive.reference(course, known))
        return kept[1].at(course, resumes_at)

    def track_record(self, run: RunSummary) -> str:
        """How forecasts did on the latest of the runs that this one is compared with."""
        # Imported here, as a status line has no use for it.
        from agenttime_tui.forecast.backtest import in_words, scorable, try_run, views_of

        members = self._archive.reference(Course(run, self._waits), self._archive.ended_by(run.end)).members
        latest = sorted((member.course.run for member in members), key=lambda past: -past.end)
        trials, budget = [], _RECORD_VISITS
        for past in list(filter(scorable, latest))[:_RECORD_RUNS]:
            budget -= sum(len(member.course.legs) for member in members)
            if budget < 0:
                break
            trials += try_run(self.as_known_at, past, views_of(past, _RECORD_TICKS), self._waits)
        return in_words(trials)

    def as_known_at(self, run: RunSummary, moment: float) -> Outlook:
        """The outlook from only the runs that had ended by `moment`, for backtests."""
        course = Course(run, self._waits)
        return _Comparison(course, self._archive.reference(course, self._archive.ended_by(moment))).at(course)
