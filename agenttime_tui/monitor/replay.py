"""A past run, played through the engine with another clock. It shows only what was known then."""

import time
from math import inf

from agenttime_tui.alerts.alert import LOOK
from agenttime_tui.alerts.run_log import log_of_run
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import PlanHistory
from agenttime_tui.monitor.feed import Feed, Frame, Selection
from agenttime_tui.monitor.still_usage import PastUsage
from agenttime_tui.text import rough
from agenttime_tui.timing.calls import CallLog

SPEEDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 3600)
_PLAYING_S = 90.0  # the default speed plays a run in about this long
_FRAME_S = 0.2
_SEEK_SHARE = 0.05


class Replay(Feed):
    speed: float

    def __init__(
        self, library: Library, selection: Selection, speed: float | None, start: float | None
    ) -> None:
        super().__init__(library, selection)
        self._usage = PastUsage(library, self.maker.snapshot)
        self._open(selection.run)
        self.speed = speed or self.speed
        self.position = min(max(start or 0.0, self._begin), self._end)

    def _open(self, run_id: str) -> None:
        self._reader = self._library.open(run_id)
        self._whole = self._library.started(self._reader, self._reader.snapshot(self._library.clock()))
        self._recording = self._reader.recording()
        self._plans = PlanHistory(self._library, self._reader, self._recording)
        record, last = self._whole.record, self._whole.clocks.end
        self._begin, self._end = self._whole.start, max(last, record.at if record else 0.0)
        entries = log_of_run(
            self._whole, self.maker.snapshot(self._reader, self._whole, self._plans.at(inf)).outlook, ()
        )
        self._alerts = [entry.at + 0.002 for entry in entries if entry.severity >= LOOK]
        self.position, self.paused, self._moved_at = self._begin, False, time.monotonic()
        self.speed = min(SPEEDS, key=lambda speed: abs(self._whole.elapsed_s / speed - _PLAYING_S))

    def pause_s(self) -> float:
        return 3600.0 if self.paused or self.position >= self._end else _FRAME_S

    def step(self) -> Frame:
        selection = self.selection
        if selection.run and selection.run != self._reader.id:
            self._open(selection.run)
        self._advance()
        ended = self.position >= self._end
        # That the client died, or that the run fell silent for good, was known only afterwards.
        engine = self._recording.until(inf if ended else self.position)
        now = self._whole.now if ended else self.position
        run = engine.snapshot(now) or self._whole
        run = run._replace(now=self.position) if ended and not run.live else run
        plans = self._plans.at(inf if ended else self.position)
        snapshot = self._usage.applied(self.maker.snapshot(self._reader, run, plans), self.maker.runs)
        snapshot = self.maker.explained(snapshot, plans, with_record=False)
        snapshot = self.launches.explain(snapshot)
        snapshot = snapshot._replace(notes=tuple(note for note in snapshot.notes if note[0] <= run.now))
        by_label = engine.snapshot(now, by=selection.by) if selection.by != "stage" else None
        share = (self.position - self._begin) / max(self._end - self._begin, 0.001)
        pace = f"{rough(self.speed)}/s" if self.speed >= 60 else f"×{self.speed:g}"
        sign = "‖" if self.paused else "▶"
        return Frame(
            snapshot=snapshot.grouped(by_label and by_label._replace(now=run.now)),
            runs={run_id: past for run_id, past in self.runs.items() if past.end <= run.now},
            live={},
            details=self.details(
                run,
                selection.agents,
                lambda agent: CallLog(self._recording.between(agent, -inf, run.now), run.gap_s),
                self._reader.transcript,
            ),
            left_out=self.left_out,
            status=f"{'■' if ended else sign} {pace} {share:.0%}",
        )

    def _advance(self) -> None:
        before, self._moved_at = self._moved_at, time.monotonic()
        if not self.paused:
            # At most a second's worth, so that a sleeping laptop does not skip to the end.
            self.position = min(self._end, self.position + min(self._moved_at - before, 1.0) * self.speed)

    # For `later`.

    def toggle_pause(self) -> None:
        self._advance()
        if self.position >= self._end:
            self.position, self.paused = self._begin, False
        else:
            self.paused = not self.paused

    def change_speed(self, steps: int) -> None:
        self._advance()
        beyond = [speed for speed in SPEEDS[::steps] if (speed - self.speed) * steps > 0]
        self.speed = beyond[0] if beyond else self.speed

    def seek(self, steps: int) -> None:
        self._advance()
        self.position = min(
            max(self.position + steps * _SEEK_SHARE * (self._end - self._begin), self._begin), self._end
        )

    def next_alert(self) -> None:
        """Pauses there; after the last alert comes the end."""
        self.position = min([self._end, *(at for at in self._alerts if at > self.position)])
        self.paused = True
