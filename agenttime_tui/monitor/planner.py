"""Keeps the watch's plans up to date. Replays run on a thread of their own, one at a time."""

import threading
from collections.abc import Callable, Iterable

from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import Plans, Request, keep, request_for, stored_plans
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.timing.plan import Plan

_PAST_RUNS = 50  # the latest runs that are over get their plans too, while their logs are still there


class Planner:
    def __init__(self, library: Library, wake: Callable[[], None]) -> None:
        self._library, self._wake = library, wake
        self._plans: dict[str, tuple[object, Plans | None]] = {}  # each with what it was last checked against
        self._working: tuple[RunReader, Request, threading.Thread] | None = None
        self._made: list[Plan] = []
        self._past: list[str] | None = None

    def plans_of(self, reader: RunReader) -> Plans | None:
        """The latest that are known. If they are out of date, new ones are on their way."""
        checked, plans = self._plans.get(reader.id) or (None, stored_plans(self._library, reader.id))
        state = _state(reader)
        if checked != state and not self._working:
            self._start(reader, plans)
            checked = state
        self._plans[reader.id] = checked, plans
        return plans

    def is_behind(self, reader: RunReader) -> bool:
        """Whether newer plans are on their way."""
        checked, _ = self._plans.get(reader.id, (None, None))
        return checked != _state(reader) or (self._working is not None and self._working[0].id == reader.id)

    def use_spare_time(self, finished: Iterable[str], followed: Iterable[str]) -> None:
        """`finished` has the latest first."""
        self._plans = {run_id: self._plans[run_id] for run_id in followed if run_id in self._plans}
        if self._past is None:
            self._past = list(finished)[:_PAST_RUNS][::-1]
        while self._past and not self._working:
            run_id = self._past.pop()
            if (
                self._library.head(run_id)
                and run_id not in self._plans
                and not self._library.notes.plans.get(run_id)
            ):
                self._start(self._library.stored(run_id), None)

    def _start(self, reader: RunReader, known: Plans | None) -> None:
        def replay(request: Request) -> None:
            self._made = request.replay()
            self._wake()

        if request := request_for(self._library, reader, known):
            self._working = reader, request, threading.Thread(target=replay, args=(request,), daemon=True)
            self._working[2].start()

    def collect(self) -> None:
        """Take in a replay that has ended."""
        if not self._working or (not self._made and self._working[2].is_alive()):
            return
        (reader, request, _), made = self._working, self._made
        self._working, self._made = None, []
        if made and self._library.head(reader.id):
            checked, known = self._plans.get(reader.id, (None, None))
            self._plans[reader.id] = checked, keep(self._library, reader, request, made, known)


def _state(reader: RunReader) -> object:
    """It changes whenever a plan's stamp may, and is cheap to ask for."""
    return len(reader.engine.facts), len(reader.engine.states), reader.head.live
