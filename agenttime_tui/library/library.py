"""The logs and the store as one: every command's way to runs and history."""

import os
import time
from collections.abc import Callable, Iterable

from agenttime_tui.errors import Problem
from agenttime_tui.history.store import Head, Store
from agenttime_tui.library.run_reader import REVISION, RunReader
from agenttime_tui.logs import find
from agenttime_tui.logs.clients import ClientProcess, clients
from agenttime_tui.logs.find import LogFile, Roots, Source
from agenttime_tui.project.settings import Settings
from agenttime_tui.text import clean
from agenttime_tui.timing.model import OVER, Run, RunKind
from agenttime_tui.timing.recording import Recording
from agenttime_tui.timing.run_summary import RunSummary, summary_of

QUICK_HISTORY = 200  # past runs for `status` and the hook, so that their time does not grow with history
_WORKERS_FROM_BYTES = 40 << 20  # below this, starting them costs more than they save
_RESUMABLE = 3  # the latest sessions with runs are always looked at: a resume makes no new folder
_CLOCK_SLACK_S = 5.0  # file times are coarse

Progress = Callable[[int, int], None]  # bytes done, bytes in all


class Library:
    def __init__(
        self,
        where: Roots,
        store: Store,
        settings: Settings,
        clock: Callable[[], float] = time.time,
        gap_s: float | None = None,
    ) -> None:
        """`gap_s` stands in for the settings' gap, for this command alone."""
        self.where, self.store, self.settings, self.clock = where, store, settings, clock
        self.rules = settings.rules._replace(gap_s=gap_s or settings.gap)
        self._passing_gap = self.rules.gap_s != settings.gap
        self.mends = True  # it saves the figures that it had to work out again
        self._refolds: dict[Head, RunSummary | None] = {}
        self.progress: Progress = lambda done, total: None
        self.run_files: dict[str, str] = {}  # the run.json paths given as RUN, by run id
        self.simulated = False  # its logs are the demo's
        self._caught_up: dict[str, int] = {}  # the store's generation then, by kind

    def catch_up(self, kind: RunKind = "workflow") -> None:
        """Bring the store up to date with the logs of one kind: workflow or session."""
        began = time.time()
        for _ in ("once", "again if the store was replaced on the way"):
            self._caught_up[kind] = self.store.generation
            self._sync(find.all_sources(self.where, kind), self.store.heads(kind))
            if self._caught_up[kind] == self.store.generation:
                break
        if kind == "workflow":
            self._note_sweep(began)

    def catch_up_live(self, sessions: Iterable[str] = ()) -> list[RunReader]:
        """The live runs, at a cost that hardly grows with history. `sessions` are paths worth a look."""
        began, swept = time.time(), self.store.note("swept", repr(self.where.claude)) or 0.0
        running = clients(self.where)
        open_ids = {client.session for client in running}
        projects = find.project_folders(self.where)
        found = (
            session for project in projects for session in find.session_paths(project, folders_only=True)
        )
        launches = sorted(((find.launched_at(session), session) for session in found), reverse=True)
        sessions = list(sessions)
        for rank, (launched, session) in enumerate(launches):
            if rank < _RESUMABLE or launched >= swept or session.rpartition(os.sep)[2] in open_ids:
                sessions.append(session)
        sources = find.merged(run for session in dict.fromkeys(sessions) for run in find.runs_in(session))
        live = self.store.heads("workflow", live_only=True)
        heads = {source.id: head for source in sources if (head := self.store.head(source.id))}
        readers = self._sync(sources, heads | live, running)
        if any(source.id not in heads for source in sources) or began - swept > 60.0:
            self._note_sweep(began)
        return readers

    def _note_sweep(self, began: float) -> None:
        self.store.set_notes("swept", {repr(self.where.claude): began - _CLOCK_SLACK_S})

    def _sync(
        self, sources: list[Source], heads: dict[str, Head], running: list[ClientProcess] | None = None
    ) -> list[RunReader]:
        """Read what changed, look again at what was live or is out of date, and return what is live."""
        forgotten = self.store.forgotten()
        listed = [(s, find.files_of(s.kind, s.origins)) for s in sources if s.id not in forgotten]
        new = [(source, files) for source, files in listed if files and source.id not in heads]
        due = {
            head.id: Source(head.id, head.kind, ())
            for head in heads.values()
            if head.live or self.stale(head)
        }
        for source, files in listed:
            if source.id in due or (
                source.id in heads and heads[source.id].signature != find.signature(files)
            ):
                due[source.id] = source
        due.update((source.id, source) for source in self._index(new))
        running = clients(self.where) if running is None and due else running
        readers = (self.read(source, running) for source in due.values())
        return [reader for reader in readers if reader.head.live]

    def stale(self, head: Head) -> bool:
        return head.revision != REVISION or (head.gap != self.rules.gap_s and not self._passing_gap)

    def _index(self, new: list[tuple[Source, list[LogFile]]]) -> list[Source]:
        """Read a large backlog in worker processes. Returns the sources that still need a look."""
        sizes = {source.id: sum(file.size for file in files) for source, files in new}
        left, total = {source.id: source for source, _ in new}, sum(sizes.values())
        if total >= _WORKERS_FROM_BYTES and len(new) > 1:
            from contextlib import suppress

            from agenttime_tui.library.workers import index

            done = 0
            with suppress(OSError):  # what workers could not do is done here
                for updates in index(new, self.rules, self.clock()):
                    for update, saved in zip(updates, self.store.save_all(updates), strict=True):
                        if saved and not update.head.live:
                            del left[update.head.id]
                        done += sizes[update.head.id]
                    self.progress(done, total)
        return list(left.values())

    def read(self, source: Source, running: list[ClientProcess] | None = None) -> RunReader:
        """A run or session, read to its end and saved."""
        reader, now = RunReader(source, self.rules, self.store), self.clock()
        reader.read(now)
        reader.see_clients(clients(self.where) if running is None else running, now)
        reader.save(now)
        return reader

    def open(self, run_id: str) -> RunReader:
        """A run or session that the store holds."""
        head = self.store.head(run_id)
        return self.read(Source(run_id, head.kind if head else "workflow", ()))

    def stored(self, run_id: str, kind: RunKind = "workflow") -> RunReader:
        """As the store has it, with no look at the logs."""
        return RunReader(Source(run_id, kind, ()), self.rules, self.store)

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

    def recording(self, run_id: str) -> Recording:
        return self.open(run_id).recording()

    def summaries(self, kind: RunKind = "workflow", latest: int = -1) -> list[RunSummary]:
        """Everything in the store, the latest first."""
        rows = self.store.summaries(kind, latest, REVISION, self.rules.gap_s)
        if self._caught_up.get(kind, self.store.generation) != self.store.generation:
            self.catch_up(kind)  # the store has just proved damaged
            rows = self.store.summaries(kind, latest, REVISION, self.rules.gap_s)
        return list(filter(None, (self._refolded(row) if isinstance(row, Head) else row for row in rows)))

    def _refolded(self, head: Head) -> RunSummary | None:
        """Another process's --gap, or an older release, must not colour this one's baselines."""
        if head not in self._refolds:
            reader = self.stored(head.id, head.kind)
            run = reader.snapshot(self.clock())
            self._refolds[head] = summary_of(run) if run else None
            if self.mends and self.stale(head):
                reader.save(self.clock())
        return self._refolds[head]

    def past(self, runs: list[RunSummary] | None = None) -> list[RunSummary]:
        """The workflow runs that baselines may rest on: all but those that the user leaves out."""
        left_out = (*self.settings.leave_out, *(i for i, out in self.store.notes("left out").items() if out))
        return [
            run for run in (self.summaries() if runs is None else runs) if not run.id.startswith(left_out)
        ]

    def resolve(self, name: str | None, at: float | None = None) -> str:
        """The id that a RUN argument stands for. With none given, call `catch_up` first."""
        if name is None:
            started = [run for run in self.summaries() if at is None or run.start <= at]
            if run_id := preferred(started, at):
                return run_id
            raise Problem(f"No workflow runs found in {self.looked_in}. To see one, try: agenttime demo")
        path = os.path.expanduser(name)
        if os.sep in name or os.path.exists(path):
            name = self._id_at(path)
        for kind in ("workflow", "session") if name and not self.store.head(name) else ("workflow",):
            known = self.store.heads(kind)
            found = [] if name in known else find.all_sources(self.where, kind)
            self._sync([s for s in found if s.id not in known and s.id.startswith((name, f"wf_{name}"))], {})
            ids = [name] if self.store.head(name) else []
            ids = ids or [i for i in self.store.heads(kind) if name and i.startswith((name, f"wf_{name}"))]
            if len(ids) > 1:
                raise Problem(f"{clean(name)} could be {len(ids)} runs: {', '.join(sorted(ids)[:5])}")
            if ids:
                return ids[0]
        if name in self.store.forgotten():
            raise Problem(
                f"{clean(name)} was forgotten. To read it again: agenttime history forget --undo {name}"
            )
        raise Problem(f"{clean(name)} is not a run in the history or in {self.looked_in}.")

    def _id_at(self, path: str) -> str:
        if source := find.source_at(path):
            return self.read(source).id
        run_file = os.path.join(path, "run.json") if os.path.isdir(path) else path
        name = os.path.basename(os.path.normpath(path)).removesuffix(".json")
        if os.path.isfile(run_file) and run_file.lower().endswith(".json") and not name.startswith("wf_"):
            from agenttime_tui.project.work import read_run_file

            launch = read_run_file(run_file)
            source = find.source_at(launch.transcript_dir) if launch.transcript_dir else None
            run_id = self.read(source).id if source else launch.run_id
            self.run_files[run_id] = run_file
            return run_id
        if self.store.head(name):  # its record, or its folder after the client's cleanup
            return name
        problem = "holds no run" if os.path.exists(path) else "does not exist"
        raise Problem(f"{clean(path, 1000)} {problem}: give a run's id, its folder or its run.json.")

    @property
    def looked_in(self) -> str:
        return ", ".join(clean(os.path.join(config, "projects"), 1000) for config in self.where.claude)


def preferred(runs: Iterable[RunSummary | Run], at: float | None = None, folder: str = "") -> str:
    """The live run, this project's first; else the latest. Empty if there is none."""
    try:
        folder = folder or os.getcwd()
    except OSError:
        folder = ""

    def rank(run: RunSummary | Run) -> tuple[bool, bool, float]:
        live = run.state not in OVER if at is None else run.end > at
        here = bool(run.project) and (folder + os.sep).startswith(run.project.rstrip(os.sep) + os.sep)
        return live, live and here, run.start if live else run.end

    best = max(runs, key=rank, default=None)
    return best.id if best else ""
