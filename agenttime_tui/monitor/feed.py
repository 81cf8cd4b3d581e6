"""What a screen is fed by: a loop, off its thread, that posts frozen frames."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import NamedRun
from agenttime_tui.monitor.notices import Notice
from agenttime_tui.monitor.presence import Presence
from agenttime_tui.monitor.run_files import RunFiles
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.timing.calls import CallLog, Detail
from agenttime_tui.timing.model import Agent, GroupBy, Run
from agenttime_tui.timing.run_summary import RunSummary

_DETAILS_KEPT = 20
_AT_THE_KEYS_S = 20.0
_PRESENCE_KEPT_S = 60.0


class Selection(NamedTuple):
    """What the screen wants to see."""

    run: str = ""  # empty follows the live run
    by: GroupBy = "stage"
    agents: tuple[str, ...] = ()  # whose calls it shows
    listing: bool = False  # it lists every run and session
    run_file: str = ""  # the run.json by which the user named the first run
    overview: bool = False  # it shows all runs, and `run` is only the one under the cursor


class Frame(NamedTuple):
    snapshot: Snapshot | None
    runs: Mapping[str, RunSummary]
    live: Mapping[str, Snapshot]
    details: Mapping[str, Detail]
    left_out: frozenset[str]
    busy: bool = False  # history is still being read
    planning: bool = False  # the plan of the run that is shown is being made again
    status: str = ""  # a few words for the key bar
    notices: tuple[Notice, ...] = ()
    overview: Overview = Overview()
    warnings: tuple[str, ...] = ()  # about the watch itself; `snapshot` has them too


class Feed(ABC):
    def __init__(self, library: Library, selection: Selection) -> None:
        self._library, self.selection = library, selection
        self.maker = SnapshotMaker(library)
        self.launches = RunFiles(library, NamedRun(selection.run, selection.run_file).run_files)
        self.presence: Presence | None = None  # a replay and the demo have no use for it
        self._presence_kept_at = 0.0
        self._key_at: float | None = None
        self.wake = threading.Event()
        self._tasks: deque[Callable[[], None]] = deque()
        self._stopping = False
        self._details: dict[str, tuple[Agent, Detail]] = {}
        self._load_history()
        self.simulated, self.looked_in = library.simulated, library.looked_in
        self.theme = library.notes.theme.get()  # the one that the user last chose

    @abstractmethod
    def step(self) -> Frame:
        """Take in what is new."""

    @abstractmethod
    def pause_s(self) -> float:
        """Until the next step is due, if nothing wakes the loop."""

    def finish(self) -> None:  # noqa: B027
        """The loop has ended."""

    def run(self, post: Callable[[Frame], object]) -> None:
        try:
            while not self._stopping:
                self.wake.clear()
                self._run_tasks()
                post(self.step())
                self.wake.wait(self.pause_s())
        finally:
            self._run_tasks()
            self.finish()

    @property
    def is_attended(self) -> bool:
        """Whether a key was pressed just now."""
        return self._key_at is not None and time.monotonic() - self._key_at < _AT_THE_KEYS_S

    def _run_tasks(self) -> None:
        while self._tasks:
            self._tasks.popleft()()

    # These are for other threads.

    def ask(self, selection: Selection) -> None:
        if selection != self.selection:
            self.selection = selection
            self.wake.set()

    def later(self, task: Callable[[], None]) -> None:
        """Only the loop's own thread touches the store."""
        self._tasks.append(task)
        self.wake.set()

    def leave_out(self, run_id: str, out: bool) -> None:
        def note() -> None:
            self._library.notes.left_out.set(out, run_id)
            self.reload_history()

        self.later(note)

    def keep_theme(self, name: str) -> None:
        self.later(lambda: self._library.notes.theme.set(name))

    def note_key(self) -> None:
        self._key_at = time.monotonic()
        if self.presence:
            self.presence = self.presence.after_key(now := self._library.clock())
            if abs(now - self._presence_kept_at) > _PRESENCE_KEPT_S:
                self._presence_kept_at = now
                self.later(partial(self._library.notes.presence.set, list(self.presence)))

    def stop_soon(self) -> None:
        """After the present pause. It takes no lock, so a signal's handler may call it."""
        self._stopping = True

    def stop(self) -> None:
        self.stop_soon()
        self.wake.set()

    def reload_history(self) -> None:
        self.maker.reload()
        self._load_history()

    def _load_history(self) -> None:
        self.runs = {run.id: run for run in self.maker.runs}
        self.left_out = frozenset(self.runs).difference(run.id for run in self.maker.past)

    def details(
        self,
        run: Run,
        wanted: tuple[str, ...],
        call_log_of: Callable[[str], CallLog],
        path_of: Callable[[str], str],
    ) -> dict[str, Detail]:
        """That of an agent that has ended is made once."""
        details, ids = {}, set(wanted)
        for agent in (agent for agent in run.agents if agent.id in ids) if wanted else ():
            before, detail = self._details.pop(f"{run.id}/{agent.id}", (None, Detail()))
            if agent.in_flight or before != agent:
                until = run.now if agent.in_flight else agent.end
                detail = call_log_of(agent.id).detail(until, path_of(agent.id))
            self._details[f"{run.id}/{agent.id}"] = agent, detail
            details[agent.id] = detail
        while len(self._details) > (len(wanted) + _DETAILS_KEPT if wanted else 0):
            del self._details[next(iter(self._details))]
        return details
