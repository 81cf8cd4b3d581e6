"""Every plain session's summary, kept in the store and made again only when the session has changed."""

import os
from collections.abc import Iterable
from typing import Any

from agenttime_tui.errors import Problem
from agenttime_tui.history.tables import Head
from agenttime_tui.library.library import Library
from agenttime_tui.logs import find
from agenttime_tui.logs.clients import calling_sessions
from agenttime_tui.project.folders import project_folder
from agenttime_tui.sessions.measures import catch_up_measures
from agenttime_tui.sessions.model import Session, Spent, pack_session, unpack_session
from agenttime_tui.text import clean
from agenttime_tui.timing.events import INNER_REPLY, REPLY, Reply, key_in, of_kind
from agenttime_tui.timing.model import MAIN, ModelUse, project_name
from agenttime_tui.timing.usage import usage_of

_REVISION = 3  # raise it when a summary's figures or fields change


class Sessions:
    def __init__(self, library: Library, telemetry: str = "") -> None:
        """Catches up with the logs. `all` has the latest first."""
        self.library = library
        library.catch_up("session")
        self.notices = catch_up_measures(library, telemetry or library.settings.telemetry)
        self._by_id: dict[str, Session] = {}
        heads = library.heads("session")
        for head in library.incomplete("session"):
            heads.pop(head.id, None)
            self.notices.append(
                f"Session {head.id} is left out: it is incomplete, after damage to the history."
            )
        if stale := self._load(heads):
            self._remake(stale)
            library.notes.session_summaries.update({name: self._note(heads[name]) for name in stale})
        self.all = sorted(self._by_id.values(), key=lambda session: (session.end, session.id), reverse=True)

    def _stamp(self, head: Head) -> str:
        """Changes whenever the session's summary may."""
        return f"{head.version} {head.signature} {self.library.rules.gap_s}"

    def _note(self, head: Head) -> dict[str, Any]:
        session = self._by_id.get(head.id)
        return {
            "revision": _REVISION,
            "stamp": self._stamp(head),
            "session": session and pack_session(session),
        }

    def _load(self, heads: dict[str, Head]) -> list[str]:
        """Takes up the stored summaries, and returns the sessions that need a new one."""
        notes, stale = self.library.notes.session_summaries.all(), []
        for name, head in heads.items():
            note = notes.get(name)
            if not note or note["revision"] != _REVISION:
                stale.append(name)
                continue
            session = note["session"] and unpack_session(note["session"])
            if session and session.copied and not heads.keys() >= set(session.copied.holders):
                stale.append(name)  # it must now count those lines itself
                continue
            if session:
                self._by_id[name] = session
            if note["stamp"] != self._stamp(head):
                stale.append(name)
        return stale

    def _remake(self, names: list[str]) -> None:
        """What a fork copied never changes, so it is looked for once, when a session first has replies."""
        from agenttime_tui.sessions.forks import forks_among
        from agenttime_tui.sessions.stored import summaries_of

        new = {}
        copies = {name: self._by_id[name].copied for name in names if name in self._by_id}
        for session, reply_times in summaries_of(self.library, names, copies):
            known, self._by_id[session.id] = self._by_id.get(session.id), session
            if not (known and known.counts.model_calls):
                new[session.id] = reply_times
        copies = dict(forks_among(self._by_id, new, self.library.events))
        for session, _ in summaries_of(self.library, list(copies), copies):
            self._by_id[session.id] = session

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
        for name in calling_sessions():
            if (own := self._by_id.get(name)) and own.project == project:
                return own
        return next((session for session in self.all if session.project == project and session.tasks), None)

    def main_agent(self, session: Session) -> Spent:
        """Its figures with no subagent's."""
        from agenttime_tui.sessions.stored import main_agent_alone

        return main_agent_alone(self.library, session.id)

    def inner_usage(self, sessions: Iterable[Session]) -> list[ModelUse]:
        """Of subagents that an old client logged only inside their parent's transcript."""
        inner: dict[int, Reply] = {}
        for session in sessions:
            if session.harness == "claude":
                inner |= {reply.key: reply for reply in self._inner_replies(session.id)}
        return [use for reply in inner.values() for use in usage_of(reply.model, [reply])]

    def _inner_replies(self, name: str) -> list[Reply]:
        if not (inner := of_kind(self.library.events(name, MAIN).get(MAIN, ()), INNER_REPLY)):
            return []
        filed = {key_in(event) for own in self.library.events(name).values() for event in of_kind(own, REPLY)}
        return [Reply(*event) for event in inner if key_in(event) not in filed]

    def workflow_usage(self) -> list[ModelUse]:
        self.library.catch_up()
        engines = (self.library.stored(name).engine for name in self.library.heads("workflow"))
        return [use for engine in engines for state in engine.states.values() for use in state.usage]


def session_id(library: Library, name: str) -> str:
    """A transcript's path stands for its session, which is read at once."""
    source = find.source_at(os.path.expanduser(name)) if find.is_log_name(name) else None
    return library.read(source).id if source else name
