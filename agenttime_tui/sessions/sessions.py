"""Plain sessions' digests, kept in the store and made again only when a session has changed."""

import os
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find
from agenttime_tui.project.folders import project_folder
from agenttime_tui.sessions.measures import catch_up_measures, measures_of
from agenttime_tui.sessions.model import Session, Spent, unpack_session
from agenttime_tui.text import clean
from agenttime_tui.timing.events import INNER_REPLY, REPLY, Event
from agenttime_tui.timing.facts import Origin
from agenttime_tui.timing.model import MAIN, Tokens, project_name

_REVISION = 1  # raise it when a digest's figures or fields change

Replies = set[tuple[float, int]]


class Sessions:
    def __init__(self, library: Library, telemetry: str = "") -> None:
        """Catches up with the logs. `all` has the latest first."""
        self.library = library
        library.catch_up("session")
        self.notices = catch_up_measures(library, telemetry or library.settings.telemetry)
        heads, notes = library.heads("session"), library.notes.digests.all()
        for head in library.incomplete("session"):
            heads.pop(head.id, None)
            self.notices.append(
                f"Session {head.id} is left out: it is incomplete, after damage to the history."
            )
        self._by_id: dict[str, Session] = {}
        stale = {}
        for name, head in heads.items():
            stamp, note = [_REVISION, head.version, head.signature, library.rules.gap_s], notes.get(name)
            known = unpack_session(note[1]) if note and note[0][0] == _REVISION and note[1] else None
            if known and all(other in heads for other in known.copy_of):
                self._by_id[name] = known
            if not note or note[0] != stamp or (known and name not in self._by_id):
                stale[name] = stamp
        if stale:
            self._remake(list(stale))
            library.notes.digests.update({i: [stamp, self._by_id.get(i)] for i, stamp in stale.items()})
        self.all = sorted(self._by_id.values(), key=lambda session: (session.end, session.id), reverse=True)

    def _remake(self, names: list[str]) -> None:
        """What a fork copied never changes, so it is looked for once, when a session first has replies."""
        new: dict[str, Replies] = {}
        for name in names:
            known, rows = self._by_id.get(name), self.library.events(name)
            self._digest(name, rows, known.copy_of if known else (), known.copied if known else None)
            if name in self._by_id and not (known and known.counts.model_calls):
                new[name] = _replies(rows)
        fresh = sorted((self._by_id[name] for name in new), key=lambda s: (s.start, s.end, s.id))
        owners: dict[tuple[float, int], str] = {}
        for old in self._by_id.values():
            if old.id not in new and any(old.start <= s.end and s.start <= old.end for s in fresh):
                owners.update(dict.fromkeys(_replies(self.library.events(old.id, MAIN)), old.id))
        for session in fresh:
            own = new[session.id]
            if shared := {reply for reply in own if reply in owners}:
                copied = (session.start if min(own) in shared else min(shared)[0], max(shared)[0])
                holders = sorted({owners[reply] for reply in shared})
                self._digest(session.id, self.library.events(session.id), holders, copied)
            owners.update(dict.fromkeys(own - shared, session.id))

    def _digest(
        self,
        name: str,
        rows: dict[str, list[Any]],
        copy_of: Sequence[str],
        copied: tuple[float, float] | None,
    ) -> None:
        from agenttime_tui.sessions.digest import Digest

        origins = [fact for fact in self.library.facts(name) if isinstance(fact, Origin)]
        if rows:
            origin = max(origins, key=lambda origin: origin.parent, default=Origin("claude", name, ""))
            digest = Digest(rows, measures_of(self.library, name), self.library.rules.gap_s)
            self._by_id[name] = digest.session(origin._replace(session=name), copy_of, copied)

    def named(self, name: str) -> Session:
        """By its id or the beginning of it."""
        found = [session for session in self.all if name and session.id.startswith(name)]
        if len(found) > 1 and name not in self._by_id:
            some = ", ".join(session.id for session in found[:3])
            raise Problem(f"{clean(name)} could be {len(found)} sessions, such as {some}.")
        if not found:
            raise Problem(f"{clean(name)} is not a session in the history. To list them: agenttime sessions")
        return self._by_id.get(name, found[0])

    def project(self, name: str | None) -> str:
        """The folder of the project with this name or path; with none, of the one that we are in."""
        folders = list(dict.fromkeys(session.project for session in self.all if session.project))
        if self.library.simulated and name is None:
            return folders[0]
        path = os.path.abspath(os.path.expanduser(name or "."))
        if name is not None:
            for folder in folders:
                if folder == path or name in (folder, project_name(folder)):
                    return folder
            if not os.path.isdir(path):
                raise Problem(f"No session is of a project {clean(name)}. To list them: agenttime sessions")
        return project_folder(path, folders) or path

    def current(self, project: str) -> Session | None:
        """The session whose agent runs this command, as its client says; else the project's latest."""
        for variable in ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"):
            own = self._by_id.get(os.environ.get(variable, ""))
            if own and own.project == project:
                return own
        return next((s for s in self.all if s.project == project and s.tasks), None)

    def main_agent(self, session: Session) -> Spent:
        """Its figures with no subagent's."""
        from agenttime_tui.sessions.digest import Digest

        if not (rows := self.library.events(session.id, MAIN)):
            return Spent()
        digest = Digest(rows, measures_of(self.library, session.id), self.library.rules.gap_s)
        return digest.session(Origin(session.harness, session.id, "")).spent

    def inner_tokens(self, sessions: Iterable[Session]) -> Tokens:
        """Of subagents that an old client logged only inside their parent's transcript."""
        inner: dict[int, Tokens] = {}
        for session in sessions:
            rows = self.library.events(session.id, MAIN) if session.harness == "claude" else {}
            if replies := [event for event in rows.get(MAIN, ()) if event[1] == INNER_REPLY]:
                filed = {
                    e[2] for own in self.library.events(session.id).values() for e in own if e[1] == REPLY
                }
                inner.update((event[2], Tokens(*event[3:7])) for event in replies if event[2] not in filed)
        return reduce(Tokens.plus, inner.values(), Tokens())

    def workflow_tokens(self) -> Tokens:
        self.library.catch_up()
        total = Tokens()
        for name in self.library.heads("workflow"):
            for state in self.library.stored(name).engine.states.values():
                total = reduce(Tokens.plus, (use.tokens for use in state.usage.values()), total)
        return total


def session_id(library: Library, name: str) -> str:
    """A transcript's path stands for its session, which is read at once."""
    source = find.source_at(os.path.expanduser(name)) if name.endswith(".jsonl") else None
    return library.read(source).id if source else name


def _replies(rows: dict[str, list[Event]]) -> Replies:
    return {(event[0], event[2]) for event in rows.get(MAIN, ()) if event[1] == REPLY}
