"""Notices new and resumed runs and sessions, at a cost that does not grow with the old ones."""

import os
from collections import deque
from collections.abc import Collection, Iterator

from agenttime_tui.logs import find
from agenttime_tui.logs.find import Roots, Source

_RECENT = 12  # the latest sessions, looked at every time
_OLDER_PER_LOOK = 10  # the others take turns


class Discovery:
    def __init__(self, where: Roots) -> None:
        self._where = where
        self._folders: dict[str, tuple[int, set[str]]] = {}  # stamp and names, of projects and Codex's days
        self._stamps: dict[str, int] = {}
        self._listed: dict[str, tuple[int, list[Source]]] = {}  # by session: its folders' stamp, its sources
        self._recent: dict[str, None] = {}
        self._older: deque[str] = deque()
        self._days: list[str] = []
        self._looks = 0

    def latest_runs(self) -> list[Source]:
        """A quick guess at the live runs, for a first frame: those of the sessions that last launched one."""
        projects = find.project_folders(self._where)
        sessions = [session for project in projects for session in find.session_paths(project, True)]
        latest = sorted(sessions, key=find.launched_at, reverse=True)[:_RECENT]
        runs = [run for session in latest for run in find.runs_in(session)]
        return find.merged(sorted(runs, key=self._touched, reverse=True))

    def first_look(self) -> list[Source]:
        """Every run, those that may be live first, and then every session."""
        self._older.extend(path for folder in self._bases() for path in self._new_in(folder))
        sources = [source for path in self._older for source in self._changed(path)]
        sources.sort(key=self._touched, reverse=True)
        runs = [source for source in sources if source.kind == "workflow"]
        sessions = [source for source in sources if source.kind == "session"]
        for source in reversed((sessions or runs)[:_RECENT]):
            self._mark_recent(find.session_of(source))
        return find.merged(runs + sessions)

    def look(self, open_sessions: Collection[str]) -> list[Source]:
        """What may have changed since the last look. `open_sessions` are the ids that clients have open."""
        new = [path for folder in self._bases() for path in self._new_in(folder)]
        if new:
            self._older.extend(set(new).difference(self._older))
        for path in new:
            self._mark_recent(path)
        paths = [*new, *self._recent, *self._paths_of(open_sessions), *self._next_older()]
        changed = [source for path in dict.fromkeys(paths) for source in self._changed(path)]
        for source in changed:
            self._mark_recent(find.session_of(source))
            self._listed.pop(find.session_of(source), None)  # a folder's time is too coarse to trust just now
        return find.merged(changed)

    def _paths_of(self, sessions: Collection[str]) -> Iterator[str]:
        for session in sessions:
            for folder, (_, names) in self._folders.items():
                if session in names or f"{session}.jsonl" in names:
                    yield os.path.join(folder, session)

    def _next_older(self) -> Iterator[str]:
        for _ in range(min(_OLDER_PER_LOOK, len(self._older))):
            yield self._older[0]
            self._older.rotate(-1)

    def _bases(self) -> list[str]:
        if not self._looks % 10:
            self._days = find.rollout_folders(self._where)
        # Codex starts a rollout only in today's folder; the last of all is its archive.
        days = self._days if not self._looks else self._days[-3:]
        self._looks += 1
        return find.project_folders(self._where) + days

    def _new_in(self, folder: str) -> list[str]:
        stamp, (before, known) = find.stamp(folder), self._folders.get(folder, (0, set()))
        if stamp == before:
            return []
        names = set(find.names(folder))
        self._folders[folder] = stamp, names
        stems = {name.removesuffix(find.PACKED).removesuffix(".jsonl") for name in names - known}
        return [os.path.join(folder, stem) for stem in stems]

    def _mark_recent(self, path: str) -> None:
        self._recent.pop(path, None)
        self._recent[path] = None
        if len(self._recent) > _RECENT:
            del self._recent[next(iter(self._recent))]

    def _sources(self, path: str) -> list[Source]:
        """A session and its runs. They are listed again only when their folders have changed."""
        stamp, listed = find.runs_stamp(path), self._listed.get(path)
        if not listed or listed[0] != stamp:
            if find.is_rollout(path):
                sources = [find.rollout_at(f"{path}.jsonl")]
            else:
                sources = [find.session_at(path), *(find.runs_in(path) if stamp else ())]
            listed = self._listed[path] = stamp, sources
        return listed[1]

    def _changed(self, path: str) -> list[Source]:
        changed = []
        for source in self._sources(path):
            origin = source.origins[0]
            place = origin.folder
            stamp = find.stamp(find.rollout_file(origin) if origin.harness == "codex" else place)
            if source.kind == "workflow":  # a resume always adds to the journal; a record may be all there is
                stamp += find.stamp(f"{place}{os.sep}journal.jsonl") + 1
            if stamp != self._stamps.get(place, 0):
                self._stamps[place] = stamp
                changed.append(source)
        return changed

    def _touched(self, source: Source) -> tuple[bool, float]:
        """Whether it is a run with no record, and when it last grew."""
        place = source.origins[0].folder
        try:
            if source.kind == "session":
                return False, os.path.getmtime(place)
            return has_no_record(source), os.path.getmtime(os.path.join(place, "journal.jsonl"))
        except OSError:
            return False, 0.0


def has_no_record(run: Source) -> bool:
    return not os.path.exists(os.path.join(find.session_of(run), "workflows", f"{run.id}.json"))
