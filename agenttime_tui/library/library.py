"""The logs and the store as one: every command's way to runs and history."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from agenttime_tui.errors import Problem
from agenttime_tui.history.chunks import FACTS, Chunk, rows_in
from agenttime_tui.history.kept_lines import KeptLines
from agenttime_tui.history.notes import Notes
from agenttime_tui.history.saved_results import SavedResults
from agenttime_tui.history.store import Store
from agenttime_tui.history.tables import Head
from agenttime_tui.library import revisions
from agenttime_tui.library.catching_up import CatchingUp, Progress
from agenttime_tui.library.run_reader import RunReader
from agenttime_tui.logs import find, places
from agenttime_tui.logs.clients import ClientProcess, clients
from agenttime_tui.logs.find import Roots, Source
from agenttime_tui.project.settings import Settings
from agenttime_tui.text import clean
from agenttime_tui.timing.events import Event
from agenttime_tui.timing.facts import Fact, unpack_fact
from agenttime_tui.timing.model import Run, RunKind
from agenttime_tui.timing.run_summary import RunSummary, summary_of

if TYPE_CHECKING:
    from agenttime_tui.timing.prices import Prices
    from agenttime_tui.timing.recording import Recording

QUICK_HISTORY = 200  # past runs for `status` and the hook, so that their time does not grow with history
_QUICK_REMAKES = 20  # enough for a forecast


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


_R = TypeVar("_R", bound=_HasId)


class Library:
    def __init__(
        self,
        where: Roots,
        store: Store,
        settings: Settings,
        clock: Callable[[], float] = time.time,
        *,
        gap_s: float | None = None,
        progress: Progress | None = None,
        simulated: bool = False,
        stays_open: bool = False,
        only_these_logs: bool = False,
        in_a_hurry: bool = False,
    ) -> None:
        """`gap_s` stands in for the settings' gap, for this command alone. `simulated`: the demo's logs.

        With `only_these_logs`, runs from other folders count in baselines but are not listed or chosen.
        One that `stays_open` does not save the summaries that it had to work out again: two of them
        with different settings would undo each other's work for ever. One that is `in_a_hurry` works
        out only the latest few again, and leaves the rest to `background_upgrade`.
        """
        self.where, self.settings, self.clock, self.simulated = where, settings, clock, simulated
        self.rules = settings.rules._replace(gap_s=gap_s or settings.gap)
        self.notes = Notes(store)
        has_usual_gap = self.rules.gap_s == settings.gap
        self.catching_up = CatchingUp(where, store, self.rules, has_usual_gap, clock, progress)
        self._store, self._stays_open, self._only_these_logs = store, stays_open, only_these_logs
        self._in_a_hurry = in_a_hurry
        self._remade: dict[Head, RunSummary | None] = {}

    @cached_property
    def prices(self) -> "Prices":
        from agenttime_tui.timing.prices import Prices

        return Prices(self.settings.prices)

    def close(self) -> None:
        self._store.close()

    def opener(self) -> Callable[[], "Library"]:
        """Opens the same logs and store in another process, with the clock as it is now."""
        return partial(_opened, self.where, self.data_folder, self.settings, self.rules.gap_s, self.clock())

    def catch_up(self, kind: RunKind = "workflow") -> None:
        """Bring the store up to date with the logs of one kind: workflow or session."""
        self.catching_up.with_all(kind)

    def catch_up_live(self, transcript: str = "") -> list[RunReader]:
        """The live runs, at a cost that hardly grows with history. `transcript` is one worth a look."""
        return self.listed(self.catching_up.with_live_runs(transcript))

    def read_due(self, sources: Iterable[Source]) -> None:
        """Some that the store does not have yet."""
        self.catching_up.read_due(sources, {})

    # One run or session.

    def reader(self, source: Source) -> RunReader:
        """As the store has it. Nothing is read or saved until the caller asks."""
        return RunReader(source, self.rules, self._store)

    def read(self, source: Source, running: list[ClientProcess] | None = None) -> RunReader:
        """Read to its end and saved."""
        reader = self.catching_up.read_unsaved(source, clients(self.where) if running is None else running)
        reader.save(self.clock())
        return reader

    def open(self, run_id: str) -> RunReader:
        """One that the store holds, read to its end and saved."""
        head = self.head(run_id)
        source = Source(run_id, head.kind if head else "workflow", ())
        reader = self.read(source)
        return self.read(source) if self.catching_up.again_if_replaced(source.kind) else reader

    def stored(self, run_id: str, kind: RunKind = "workflow") -> RunReader:
        """As the store has it, with no look at the logs."""
        source = Source(run_id, kind, ())
        reader = self.reader(source)
        return self.reader(source) if self.catching_up.again_if_replaced(kind) else reader

    def run(self, run_id: str) -> Run:
        reader = self.open(run_id)
        return self.started(reader, reader.snapshot(self.clock()))

    def started(self, reader: RunReader, run: Run | None) -> Run:
        if run:
            return run
        if reader.engine.states or reader.engine.facts.rows:
            raise Problem(f"No agent of {reader.id} had begun by then.")
        unread = ", ".join(f"{times} {reason}" for reason, times in reader.skipped.items())
        raise Problem(f"No agent of {reader.id} has written yet{f' (skipped: {unread})' if unread else ''}.")

    def recording(self, run_id: str) -> "Recording":
        return self.open(run_id).recording()

    def events(self, run_id: str, agent: str | None = None) -> dict[str, list[Event]]:
        """Those that are stored, of one agent or of all, in the order of their saving."""
        return rows_in(chunk for chunk in self.chunks(run_id, agent) if chunk.agent != FACTS)

    def facts(self, run_id: str) -> list[Fact]:
        """Those that are stored."""
        return [unpack_fact(row) for row in rows_in(self.chunks(run_id, FACTS)).get(FACTS, ())]

    def chunks(self, run_id: str, agent: str | None = None) -> list[Chunk]:
        return self._store.chunks(run_id, agent)

    # History.

    def head(self, run_id: str) -> Head | None:
        return self._store.head(run_id)

    def heads(self, kind: RunKind, live_only: bool = False) -> dict[str, Head]:
        return self._store.heads(kind, live_only)

    def active_in(self, where: Roots, since: float) -> list[Head]:
        """The stored runs and sessions of those logs that have a line from `since` on."""
        folders = places.log_folders(where)
        return [head for folder in folders for head in self._store.active_under(folder, since)]

    def incomplete(self, kind: RunKind) -> list[Head]:
        return self._store.incomplete(kind)

    def summaries(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Those to list or choose from, the latest first."""
        if self._only_these_logs and latest >= 0:
            return self.listed(self.history(kind))[:latest]
        return self.listed(self.history(kind, latest))

    def listed(self, runs: Sequence[_R]) -> list[_R]:
        """Those of the runs or sessions that belong to the logs that the user asked for."""
        if not (self._only_these_logs and runs):
            return list(runs)
        own = self._store.ids_under(places.log_folders(self.where))
        return [run for run in runs if run.id in own]

    def history(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Everything in the store, the latest first."""
        rows = self._store.summaries(kind, latest, revisions.REVISION, self.rules.gap_s)
        if self.catching_up.again_if_replaced(kind):
            rows = self._store.summaries(kind, latest, revisions.REVISION, self.rules.gap_s)
        if self._in_a_hurry and self.saving:
            rows = self._with_few_outdated(rows)
        heads = [row for row in rows if isinstance(row, Head) and row not in self._remade]
        for _ in self.catching_up.saved_in_turns(self._remake(heads)):
            pass
        summaries = (self._remade[row] if isinstance(row, Head) else row for row in rows)
        return [summary for summary in summaries if summary]

    def _with_few_outdated(self, rows: list[RunSummary | Head]) -> list[RunSummary | Head]:
        outdated = [row for row in rows if isinstance(row, Head) and self.catching_up.is_outdated(row)]
        if put_off := {head.id for head in outdated[_QUICK_REMAKES:]}:
            self.catching_up.is_behind = True
        return [row for row in rows if row.id not in put_off]

    def _remake(self, heads: list[Head]) -> Iterator[RunReader]:
        """Another process's --gap, or an older release, must not colour baselines. Gives those to save."""
        for head in heads:
            reader = self.stored(head.id, head.kind)
            run = reader.snapshot(self.clock())
            self._remade[head] = summary_of(run) if run else None
            if self.catching_up.is_outdated(head) and not self._stays_open:
                yield reader

    def past(self, runs: list[RunSummary] | None = None) -> list[RunSummary]:
        """The workflow runs that baselines may rest on: the whole ones that the user does not leave out."""
        marked = [run_id for run_id, out in self.notes.left_out.all().items() if out]
        left_out = (*self.settings.leave_out, *marked)
        if runs is None:
            runs = self.history()
        incomplete = {head.id for head in self.incomplete("workflow")}
        return [run for run in runs if not (run.id.startswith(left_out) or run.id in incomplete)]

    def history_mark(self, kind: RunKind) -> object:
        """Changes whenever the finished runs do, and is cheap to ask while nothing has."""
        return self._store.history_mark(kind)

    def forgotten(self) -> set[str]:
        return self._store.forgotten()

    def forget(self, run_ids: Sequence[str]) -> None:
        self._store.forget(run_ids)
        # These name runs.
        KeptLines(self.data_folder).remove()
        SavedResults(self.data_folder).remove()

    def unforget(self, run_ids: Sequence[str]) -> None:
        self._store.unforget(run_ids)

    # The store itself.

    @property
    def store_path(self) -> str:
        return self._store.path

    @property
    def data_folder(self) -> str:
        return os.path.dirname(self._store.path)

    @property
    def saving(self) -> bool:
        return not self._store.not_saving

    @property
    def generation(self) -> int:
        """Changes when another database takes the store's place, so that all must be looked at again."""
        return self._store.generation

    def keep_store_open(self) -> None:
        """For a command that stays open: take up a store that was replaced, or can be written again."""
        self._store.keep_open()

    def check_store(self) -> None:
        self._store.check(thorough=True)

    def compact_store(self) -> None:
        self._store.compact()

    def old_stores(self) -> list[str]:
        """The files that a damaged store left behind."""
        folder, name = os.path.split(self._store.path)
        return sorted(os.path.join(folder, own) for own in find.names(folder) if own.startswith(f"{name}."))

    def notices(self) -> list[str]:
        """What the user must be told of the store."""
        return self._store.notices()

    @property
    def looked_in(self) -> str:
        return ", ".join(clean(folder, 1000) for folder in places.claude_folders(self.where))


def _opened(where: Roots, folder: str, settings: Settings, gap_s: float, now: float) -> Library:
    return Library(where, Store(folder), settings, lambda: now, gap_s=gap_s)
