"""Finds the copy in which a session went on. Older clients note that in neither transcript."""

import os
from collections.abc import Iterator
from contextlib import suppress

from agenttime_tui.logs import claude, find
from agenttime_tui.logs.tail import Cursor, batches
from agenttime_tui.timing.agent_state import AgentState
from agenttime_tui.timing.copies import dated_keys
from agenttime_tui.timing.events import FIRST_ACTIVITY, REPLY, Event, kind_of, time_of
from agenttime_tui.timing.facts import Break


class CopySearch:
    """Looks among the transcripts beside one. A copy is made whole, so one that is none never becomes one."""

    def __init__(self, transcript: str) -> None:
        self._folder = os.path.dirname(transcript)
        self._folder_stamp = 0
        self._listed = {transcript}
        self._undecided: dict[str, int] = {}  # each one's stamp when it was last read

    def look(self, main: AgentState, now: float) -> list[Break]:
        """The moments at which a copy that holds the session's last reply went past its last activity."""
        if not main.messages:
            return []
        last_reply, found = max(main.messages.values(), key=time_of), []
        self._list_new(time_of(last_reply))
        for path, stamp in list(self._undecided.items()):
            if (file := find.log_file(path, "main", "")) and file.stamp != stamp:
                self._undecided[path] = file.stamp
                with suppress(OSError):
                    found += self._judge(file, main, last_reply, now)
        return found

    def _list_new(self, replied_at: float) -> None:
        if (stamp := find.stamp(self._folder)) != self._folder_stamp:
            self._folder_stamp = stamp
            for path in set(find.transcripts_in(self._folder)) - self._listed:
                self._listed.add(path)
                if find.touched_at(path) >= replied_at:
                    self._undecided[path] = 0

    def _judge(self, file: find.LogFile, main: AgentState, last_reply: Event, now: float) -> list[Break]:
        wanted, holds_it = dated_keys([last_reply]), False
        for event in _events(file, now):
            at = time_of(event)
            if holds_it and at > main.acted and kind_of(event) >= FIRST_ACTIVITY:
                del self._undecided[file.path]
                return [Break(at, "copy")]
            if kind_of(event) != REPLY:
                continue
            if not main.first <= at <= time_of(last_reply):
                del self._undecided[file.path]
                return []
            holds_it = holds_it or not wanted.isdisjoint(dated_keys([event]))
        return []


def _events(file: find.LogFile, now: float) -> Iterator[Event]:
    """Line by line, as most files are ruled out by their first reply."""
    cursor = Cursor()
    for lines in batches(file.path, cursor):
        for line in lines:
            yield from claude.decode([line], cursor, "main", now)
