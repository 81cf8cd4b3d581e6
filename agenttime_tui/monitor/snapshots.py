"""Sets a run against history and the user's own files."""

from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.forecast.outlook import NO_OUTLOOK
from agenttime_tui.library.library import Library
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.text import rough
from agenttime_tui.timing.model import NO_STAGE, Run
from agenttime_tui.timing.run_summary import summary_of

_AHEAD_S = 120.0  # clocks that differ by less are not worth a word


class SnapshotMaker:
    def __init__(self, library: Library, latest: int = -1) -> None:
        """`latest` bounds the past runs that are loaded."""
        self._library, self._latest = library, latest
        self.reload()

    def reload(self) -> None:
        """Take up history as it is now."""
        history = self._library.history("workflow", self._latest)
        self.runs, self.past = self._library.listed(history), self._library.past(history)
        self._forecaster = Forecaster(self.past, self._library.rules.wait_stages)
        self._track_records: dict[str, str] = {}

    def snapshot(self, reader: RunReader, run: Run) -> Snapshot:
        """`run` is the follower's, by stage: as it stands, or at an earlier moment."""
        outlook = NO_OUTLOOK
        if run.kind == "workflow" and run.stages:
            reset = run.limit.resets_at if run.limit and run.state == "limited" else None
            outlook = self._forecaster.outlook(summary_of(run), reset if reset and reset > run.now else None)
            unnamed = outlook.stages.get(NO_STAGE)
            if outlook.finish and unnamed and not unnamed.past and len(run.stages) == 1:
                # Old clients name stages only in the record, so any of the planned ones may be done.
                outlook = outlook._replace(finish=None, unknown="the logs do not say which stage it is in")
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
            alerts=alerts_of(run, outlook),
            skipped=tuple(sorted(reader.skipped.items())),
            resume=_resume(run),
            warnings=tuple(warnings),
            simulated=self._library.simulated,
        )

    def with_track_record(self, snapshot: Snapshot) -> Snapshot:
        run = snapshot.run
        if not snapshot.outlook.finish:
            return snapshot
        if run.id not in self._track_records:
            self._track_records[run.id] = self._forecaster.track_record(summary_of(run))
        return snapshot._replace(outlook=snapshot.outlook._replace(track_record=self._track_records[run.id]))


def _resume(run: Run) -> str:
    if run.kind != "workflow":
        return ""
    return f'Resume the workflow: call Workflow with resumeFromRunId "{run.id}" and its scriptPath and args.'
