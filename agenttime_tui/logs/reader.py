"""Reads what is new in one run's or session's files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from agenttime_tui.logs import claude, find, workflow
from agenttime_tui.logs.find import LogFile
from agenttime_tui.logs.labels import own_label
from agenttime_tui.logs.skimming import skim_for
from agenttime_tui.logs.tail import MALFORMED, MAX_LINE_BYTES, Cursor, Lines, batches, objects, parse
from agenttime_tui.logs.values import key_of, moment_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import Event, time_of
from agenttime_tui.timing.facts import Fact, Naming
from agenttime_tui.timing.model import RunKind

MAX_FILES = 20_000  # an agent has two, and the client allows 1,000 agents in a run
TRANSCRIPTS = ("agent", "main", "subagent", "rollout")
# Transcripts come first: a label is checked against its agent's prompt.
_ORDER = {
    role: rank for rank, role in enumerate((*TRANSCRIPTS, "journal", "meta", "record", "script", "launcher"))
}


class News(NamedTuple):
    agent: str
    events: list[Event]
    facts: list[Fact]


def _timed(lines: Lines, times: set[float] | None) -> Lines:
    return lines if times is None else _noting_times(lines, times)


def _noting_times(lines: Lines, times: set[float]) -> Lines:
    for line, raw in lines:
        try:  # noqa: SIM105 (`suppress` would take longer than the rest)
            times.add(moment_of(line["timestamp"]))
        except MALFORMED:
            pass
        yield line, raw


class LogReader:
    def __init__(self, run_id: str, kind: RunKind, cursors: dict[str, Cursor]) -> None:
        self.run_id, self.kind, self.cursors = run_id, kind, cursors
        self.moved: set[str] = set()  # the cursors that the store has not seen
        self._prompts: dict[str, list[int]] = {}
        self._labelled: set[str] = set()
        self._faulty = {path: cursor for path, cursor in cursors.items() if cursor.skipped}
        for path, cursor in cursors.items():
            if "prompt" in cursor.memo:
                self._note_prompt(find.agent_in(os.path.basename(path)), cursor)

    def read(
        self, files: Iterable[LogFile], now: float, line_times: Mapping[str, set[float]] | None = None
    ) -> Iterator[News]:
        """For each agent in `line_times`, the time of every line that is read is added there."""
        for file in sorted(files, key=lambda file: (_ORDER[file.role], file.path)):
            cursor = self.cursors.get(file.path) or Cursor()
            if 0 < cursor.again_at < now:
                cursor.rewind()
            if cursor.stamp == file.stamp and not self._checkable(cursor):
                continue
            if file.role == "meta" and self.kind == "workflow" and file.agent not in self._prompts:
                continue  # its label cannot be checked yet
            self.cursors[file.path] = cursor
            self.moved.add(file.path)
            cursor.skipped.pop("unreadable file", None)
            try:
                yield from self._news(file, cursor, now, line_times.get(file.agent) if line_times else None)
            except OSError:
                cursor.skip("unreadable file")
            if cursor.skipped:
                self._faulty[file.path] = cursor
            if file.role != "meta" or not cursor.skipped:  # else it may be half written
                cursor.stamp = file.stamp

    @property
    def waits_for_clock(self) -> bool:
        """Whether it has skipped lines that will become possible."""
        return any(cursor.again_at for cursor in self._faulty.values())

    def checked_label(self, agent: str, label: str) -> str:
        """Without the agent's prompt to go by, the label stands."""
        return own_label(label, self._prompts[agent]) if agent in self._prompts else label

    def _has_script(self) -> bool:
        return any(path.endswith(".js") for path in self.cursors)

    def skipped_by_file(self) -> dict[str, dict[str, int]]:
        """By the file's name, so that a file that moved counts once."""
        return {
            os.path.basename(path): cursor.skipped for path, cursor in self._faulty.items() if cursor.skipped
        }

    def skipped(self) -> dict[str, int]:
        """What could not be read, by reason."""
        totals: dict[str, int] = {}
        for skipped in self.skipped_by_file().values():
            for reason, times in skipped.items():
                totals[reason] = totals.get(reason, 0) + times
        return totals

    def _note_prompt(self, agent: str, cursor: Cursor) -> None:
        """Of a transcript in several files, any may be the one that opens with the prompt."""
        self._prompts[agent] = list({*self._prompts.get(agent, ()), *cursor.memo["prompt"]})

    def _checkable(self, cursor: Cursor) -> list[int]:
        """The offsets of journal lines whose labels can be checked by now."""
        return [at for agent, at in cursor.memo.get("unchecked", {}).items() if agent in self._prompts]

    def _news(self, file: LogFile, cursor: Cursor, now: float, times: set[float] | None) -> Iterator[News]:
        role = file.role
        if role not in TRANSCRIPTS:
            yield News("", [], self._facts(file, cursor))
        elif not cursor.offset and len(self.cursors) > MAX_FILES:
            cursor.skipped = {"too many agents": 1}
        elif role == "rollout":
            yield from self._rollout_news(file, cursor, now, times)
        elif role in ("agent", "main", "subagent"):
            skim = skim_for("claude", file.size - cursor.offset)
            for lines in batches(file.path, cursor, skim):
                breaks: list[Fact] = []
                yield News(file.agent, claude.decode(_timed(lines, times), cursor, role, now, breaks), breaks)
            if role == "agent" and "prompt" in cursor.memo:
                self._note_prompt(file.agent, cursor)

    def _rollout_news(
        self, file: LogFile, cursor: Cursor, now: float, times: set[float] | None
    ) -> Iterator[News]:
        """Codex moves, packs and rewrites old files. What was read of one in an earlier form stands."""
        from agenttime_tui.logs import codex

        source = find.rollout_at(file.path)
        origin, continues = source.origins[0], bool(find.later_files(source))
        name = os.path.basename(origin.folder)
        forms = [own for path, own in self.cursors.items() if os.path.basename(path).startswith(name)]
        known_until, read_again = max(own.memo.get("last", 0.0) for own in forms), False
        for lines in _rollout_batches(file, cursor):
            read_again = read_again or not cursor.offset
            events = codex.decode(_timed(lines, times), cursor, continues, now)
            if read_again and known_until:
                events = [event for event in events if time_of(event) >= known_until]
            parent = cursor.memo.get("parent")
            yield News(file.agent, events, [origin._replace(parent=parent)] if parent else [])

    def _facts(self, file: LogFile, cursor: Cursor) -> list[Fact]:
        if file.role == "journal":
            return self._journal(file, cursor)
        if file.role == "launcher":
            from agenttime_tui.logs.launches import launch_facts

            return list(launch_facts(file.path, cursor, self.run_id, not self._has_script()))
        if file.role == "script":
            from agenttime_tui.logs.script import read_outline

            return list(filter(None, [read_outline(file.path)]))
        cursor.skipped = {}
        if file.role == "meta" and file.agent in self._labelled:
            return []
        with open(file.path, "rb") as opened:
            content = parse(opened.read(min(file.size, MAX_LINE_BYTES) or 1 << 16))
        facts: list[Fact] | None = None
        if content is not None and file.role == "record":
            facts = workflow.record_facts(content, self._prompts.get)
        elif content is not None and self.kind == "workflow":
            facts = workflow.meta_facts(content, file.agent, self._prompts[file.agent])
        elif content is not None:  # a plain subagent's description is part of a message
            facts = [Naming(file.agent, clean(content.get("agentType"), 60), "")]
        if facts is None:
            cursor.skip("malformed")
        return facts or []

    def _journal(self, file: LogFile, cursor: Cursor) -> list[Fact]:
        # Named by its session, so that a copy of the logs gives the same facts.
        journal = key_of("".join(file.path.split(os.sep)[-5:-4]))
        readings = [cursor]
        if checkable := self._checkable(cursor):
            readings.insert(0, Cursor(min(checkable)))
        facts: list[Fact] = []
        for reading in readings:
            for lines in batches(file.path, reading):
                facts += workflow.journal_facts(objects(lines), reading, journal, self._prompts.get)
        unchecked = cursor.memo["unchecked"]
        cursor.memo["unchecked"] = {
            agent: at for agent, at in unchecked.items() if agent not in self._prompts
        }
        self._labelled.update(fact.agent for fact in facts if isinstance(fact, Naming) and fact.stage)
        return facts


def _rollout_batches(file: LogFile, cursor: Cursor) -> Iterator[Lines]:
    skim = skim_for("codex", file.size - cursor.offset)
    if not file.path.endswith(find.PACKED):
        return batches(file.path, cursor, skim)
    from agenttime_tui.logs.packed import packed_batches

    return packed_batches(file.path, cursor, skim)
