"""Sets a run against history and the user's own files."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.outlook import NO_OUTLOOK
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import PlanHistory, Plans, fresh_plans
from agenttime_tui.library.resolve import NamedRun
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs import places
from agenttime_tui.monitor.still_usage import PastUsage, has_readings, with_usage_now
from agenttime_tui.text import clean, rough
from agenttime_tui.timing.model import OVER, GroupBy, Run

if TYPE_CHECKING:
    from agenttime_tui.alerts.overview import Overview
    from agenttime_tui.forecast.hindsight import Hindsight
    from agenttime_tui.timing.resume_point import ResumePoint

_RESUME_POINT_S = 60.0  # a folder or a script can come and go with no line in the logs
_AHEAD_S = 120.0  # clocks that differ by less are not worth a word


class SnapshotMaker:
    def __init__(self, library: Library, latest: int = -1) -> None:
        """`latest` bounds the past runs that are loaded."""
        self._library, self._latest = library, latest
        self._hindsight: tuple[object, Hindsight] | None = None
        self._resume_point: tuple[object, ResumePoint] | None = None
        self.reload()

    def reload(self) -> None:
        """Take up history as it is now."""
        history = self._library.history("workflow", self._latest)
        self.runs, self.past = self._library.listed(history), self._library.past(history)
        self._forecaster = Forecaster(self.past, self._library.rules.wait_stages, self._library.prices)
        self._track_records: dict[str, str] = {}

    def snapshot(
        self, reader: RunReader, run: Run, plans: Plans | None, with_finish: bool = True
    ) -> Snapshot:
        """`run` is the reader's, by stage: as it stands, or at an earlier moment."""
        outlook = NO_OUTLOOK
        if run.kind == "workflow" and run.stages:
            outlook_of = self._forecaster.outlook if with_finish else self._forecaster.stages
            outlook = outlook_of(run, plans and plans.latest)
        warnings = []
        if run.incomplete:
            warnings.append(
                "This run is incomplete: part of its history was lost, so its figures are too low."
            )
        if (ahead := run.now - self._library.clock()) > _AHEAD_S and run.now == run.last_line:
            warnings.append(f"The logs are {rough(ahead)} ahead of this machine's clock.")
        return Snapshot(
            run=run,
            outlook=outlook,
            alerts=alerts_of(run, outlook, self._library.settings.silence),
            skipped=tuple(sorted(reader.skipped.items())),
            worktree=clean(places.worktree_of(run.origins[0].folder)) if run.origins else "",
            warnings=tuple(warnings),
            simulated=self._library.simulated,
            prices=self._library.prices,
        )

    def explained(self, snapshot: Snapshot, plans: Plans | None, with_record: bool = True) -> Snapshot:
        """With what only a full screen or report has room for, such as a slip or how to resume."""
        snapshot = self.looking_back(snapshot, plans)
        run, finish = snapshot.run, snapshot.outlook.finish
        if not finish:
            return snapshot
        if with_record and run.id not in self._track_records:
            self._track_records[run.id] = self._forecaster.track_record(run, plans and plans.latest)
        slip = self._forecaster.slip(run, plans and plans.latest, plans and plans.launch, finish)
        outlook = snapshot.outlook._replace(track_record=self._track_records.get(run.id, ""), slip=slip)
        return snapshot._replace(outlook=outlook)

    def looking_back(self, snapshot: Snapshot, plans: Plans | None) -> Snapshot:
        """With its critical path, where its time went, and where it can be resumed."""
        hindsight, point = self._hindsight_of(snapshot, plans), self._resume_point_of(snapshot.run)
        return snapshot._replace(hindsight=hindsight, resume_point=point)

    def _hindsight_of(self, snapshot: Snapshot, plans: Plans | None) -> "Hindsight":
        """It is worked out again only when an agent starts or ends."""
        from agenttime_tui.forecast.hindsight import hindsight

        run, plan = snapshot.run, plans and plans.latest
        ending = None if run.live else run.clocks
        made_from = run.id, run.clocks.agents, [agent.id for agent in run.flight], ending, plan
        if not self._hindsight or self._hindsight[0] != made_from:
            self._hindsight = made_from, hindsight(run, plan, snapshot.outlook.items)
        return self._hindsight[1]

    def _resume_point_of(self, run: Run) -> "ResumePoint | None":
        from agenttime_tui.logs.resume_point import resume_point, with_client

        if not run.has_work_left:
            return None
        made_from = run.id, run.origins, run.state, run.record, run.now // _RESUME_POINT_S
        if not self._resume_point or self._resume_point[0] != made_from:
            self._resume_point = made_from, resume_point(run.origins, run.id, run.project)
        point = self._resume_point[1]
        return (
            point
            if run.client == "alive" and run.state == "running"
            else with_client(point, self._library.where)
        )

    def with_usage(self, snapshots: Sequence[Snapshot]) -> list[Snapshot]:
        """As the usage windows stand now, for a command that looks once."""
        metered = {own.run.id for own in snapshots if has_readings(self._library, own.run, self.runs)}
        return with_usage_now(self._library, self.snapshot, snapshots, metered, "still")

    def still(self, named: NamedRun, by: GroupBy = "stage", at: float | None = None) -> Snapshot:
        """One full snapshot, for a command that prints and exits."""
        from agenttime_tui.monitor.run_files import RunFiles

        library = self._library
        reader = library.open(named.id)
        if at is None:
            plans = fresh_plans(library, reader)
            engine, alive, now = reader.engine, reader.alive, library.clock()
        else:
            recording = reader.recording()
            plans = PlanHistory(library, reader, recording).at(at)
            engine, alive, now = recording.until(at), False, at
        run = library.started(reader, engine.snapshot(now, alive))
        snapshot = self.snapshot(reader, run, plans)
        if at is not None:
            snapshot = PastUsage(library, self.snapshot).applied(snapshot, self.runs)
        else:
            [snapshot] = self.with_usage([snapshot])
        snapshot = RunFiles(self._library, named.run_files).explain(self.explained(snapshot, plans))
        return snapshot.grouped(engine.snapshot(now, alive, by) if by != "stage" else None)

    def still_of_all(self, at: float | None = None) -> "Overview":
        """The runs that are live or newly ended, or were at that moment."""
        from agenttime_tui.alerts.overview import overview_of
        from agenttime_tui.monitor.ended_runs import newly_ended

        now = self._library.clock() if at is None else at
        begun = [run for run in self.runs if at is None or run.start <= at]
        live = [run for run in begun if run.state not in OVER or run.end > now]
        ended = newly_ended([run for run in begun if run.end <= now], now)
        return overview_of([self.still(NamedRun(run.id), at=at) for run in (*live, *ended)], now)

    def merged(self, snapshots: Sequence[Snapshot]) -> Snapshot:
        """Several runs as one table."""
        from agenttime_tui.timing.merge import merged

        if len(snapshots) == 1:
            return snapshots[0]
        return snapshots[0]._replace(
            run=merged([own.run for own in snapshots]),
            outlook=NO_OUTLOOK,
            hindsight=None,
            resume_point=None,
            alerts=tuple(alert for own in snapshots for alert in own.alerts),
            notes=tuple(sorted(note for own in snapshots for note in own.notes)),
            skipped=tuple(pair for own in snapshots for pair in own.skipped),
        )
