"""A run's journal as the replay needs it: who started and ended, in order, and under which launch."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from math import inf
from typing import Literal, NamedTuple

from agenttime_tui.logs.plan.transcripts import Transcripts
from agenttime_tui.logs.tail import Json, parse
from agenttime_tui.text import clean

MAX_JOURNAL_BYTES = 128 << 20
_SLACK_S = 0.5  # a launch is logged a little after its first agents have begun


class TooLarge(Exception):
    pass


class Entry(NamedTuple):
    # When a run is stopped, the client writes a bare `started` for each call that was still `queued`.
    type: Literal["queued", "started", "result", "failed"]
    key: str
    agent: str
    label: str | None  # old clients log neither this nor the stage
    stage: str
    follows_failure: bool  # a resume does not use such a result
    line: bytes  # of a result


class Part(NamedTuple):
    """The entries that one pass through the script wrote."""

    first: int
    launch: int
    resumed: bool  # else the client began again with no launch that we know of


class Journal:
    def __init__(self, folders: Sequence[str]) -> None:
        real = list(dict.fromkeys(map(os.path.realpath, folders)))
        self.transcripts = Transcripts(real)
        self.input_hash = ""  # of the first launch's script and args
        self.entries: list[Entry] = []
        files = filter(None, (self._read(os.path.join(folder, "journal.jsonl")) for folder in real))
        for entries in sorted(files, key=self._began):
            # A session that takes a run over may start with a copy of the journal.
            copied = takewhile(lambda pair: pair[0] == pair[1], zip(self.entries, entries, strict=False))
            self.entries += entries[len(list(copied)) :]
        self._mark_queued()

    def _read(self, path: str) -> list[Entry]:
        try:
            if not os.path.isfile(path):
                return []
            if os.path.getsize(path) > MAX_JOURNAL_BYTES:
                raise TooLarge
            with open(path, "rb") as file:
                # A crash can leave NUL bytes before the next line.
                return list(filter(None, (self._entry(line.rpartition(b"\0")[2]) for line in file)))
        except OSError:
            return []

    def _entry(self, line: bytes) -> Entry | None:
        fields = parse(line) or {}
        what, agent, label = fields.get("type"), clean(fields.get("agentId"), 80), fields.get("label")
        if what == "launched" and not self.input_hash:
            self.input_hash = clean(fields.get("inputSha256"))
        if what not in ("started", "result", "failed"):
            return None
        return Entry(
            type=what,
            key=clean(fields.get("key")) or agent,
            agent=agent,
            label=label if isinstance(label, str) else None,
            stage=fields["phase"] if isinstance(fields.get("phase"), str) else "",
            follows_failure=fields.get("followsFailure") is True,
            line=line.strip() if what == "result" else b"",
        )

    def _began(self, entries: list[Entry]) -> tuple[float, int]:
        opening = self.transcripts.opening(entries[0].agent)
        return opening.at if opening else -inf, len(entries)

    def _mark_queued(self) -> None:
        ended = {entry.agent for entry in self.entries if entry.type != "started"}
        labelled = False
        for index, entry in enumerate(self.entries):
            if entry.label is not None:
                labelled = True
            elif labelled and entry.agent not in ended and entry.agent not in self.transcripts:
                self.entries[index] = entry._replace(type="queued")

    def last_ended(self) -> str:
        ends = (entry for entry in reversed(self.entries) if entry.type in ("result", "failed"))
        return next((entry.agent for entry in ends if entry.agent), "")

    def parts(self, launched_at: Sequence[float]) -> list[Part]:
        """The journal has no times and no line for a resume, so the agents' transcripts tell."""
        parts = [Part(0, 0, resumed=False)]
        ended: set[str] = set()
        attempts: set[str] = set()
        known: set[str] = set()
        for index, entry in enumerate(self.entries):
            if entry.type in ("result", "failed"):
                ended.add(entry.key)
            if entry.type != "started":
                continue
            launch = parts[-1].launch
            again = entry.key in ended or entry.agent in attempts
            if launch + 1 < len(launched_at):
                launch = self._launch_of(entry.agent, launch, launched_at, again, entry.agent in known)
            if again or launch != parts[-1].launch:
                parts.append(Part(index, launch, resumed=launch != parts[-1].launch))
                ended, attempts = set(), set()
            if entry.agent:
                attempts.add(entry.agent)
                known.add(entry.agent)
        if parts[-1].launch + 1 < len(launched_at):
            parts.append(Part(len(self.entries), len(launched_at) - 1, resumed=True))
        return parts

    def _launch_of(
        self, agent: str, latest: int, launched_at: Sequence[float], again: bool, known: bool
    ) -> int:
        opening = None if known else self.transcripts.opening(agent)
        if opening:
            return max(latest, sum(at - _SLACK_S <= opening.at for at in launched_at) - 1)
        return latest + 1 if again else latest

    def agents(self, all_prompts: bool) -> dict[str, Json]:
        """From the transcripts: prompts where a label will not do, and endings where there is no result."""
        starts = [entry for entry in self.entries if entry.type == "started"]
        uses = Counter((entry.stage, entry.label) for entry in starts)
        told_apart = {entry.agent for entry in starts if entry.label and uses[entry.stage, entry.label] == 1}
        returned = {entry.agent for entry in self.entries if entry.type == "result"}
        agents: dict[str, Json] = {}
        for agent in dict.fromkeys(entry.agent for entry in self.entries):
            opening = self.transcripts.opening(agent) if all_prompts or agent not in told_apart else None
            closing = None if agent in returned else self.transcripts.closing(agent)
            if opening or closing:
                agents[agent] = {"prompt": opening and opening.prompt, "ending": closing and closing.ending}
        return agents
