"""The clients' names for folders, files and runs, for code that must not know them."""

import os
from typing import NamedTuple

from agenttime_tui.logs import find
from agenttime_tui.logs.find import Roots, Source
from agenttime_tui.timing.facts import Harness, Origin
from agenttime_tui.timing.model import Run
from agenttime_tui.timing.readings import FIVE_HOURS

_RUN_PREFIX = "wf_"
_LOOKED_INTO = 50  # sessions


class Account(NamedTuple):
    """A client's config folder holds one login, and so has usage limits of its own."""

    harness: Harness
    folder: str

    @property
    def roots(self) -> Roots:
        return Roots((self.folder,), ()) if self.harness == "claude" else Roots((), (self.folder,))


def account_of(origin: Origin) -> Account | None:
    """None for logs that were copied out of their place."""
    for name in ("projects",) if origin.harness == "claude" else ("sessions", "archived_sessions"):
        if folder := origin.folder.rpartition(f"{os.sep}{name}{os.sep}")[0]:
            return Account(origin.harness, folder)
    return None


def account_of_run(run: Run) -> Account | None:
    """None too for a run that has been over for longer than a short window lasts."""
    if run.now - run.end >= FIVE_HOURS:
        return None
    return next(filter(None, map(account_of, run.origins)), None)


def account_of_transcript(transcript: str, where: Roots) -> Account:
    """Where the transcript does not show it, the first folder that is read."""
    account = account_of(Origin("claude", "", transcript))
    if account and os.path.isdir(account.folder):
        return Account("claude", os.path.realpath(account.folder))
    return Account("claude", where.claude[0])


def is_run_id(name: str) -> bool:
    return name.startswith(_RUN_PREFIX)


def spellings(name: str) -> tuple[str, str]:
    """People give a run's id, or its beginning, with or without the client's prefix."""
    return name, _RUN_PREFIX + name


def claude_folders(where: Roots) -> list[str]:
    return [os.path.join(config, "projects") for config in where.claude]


def codex_folders(where: Roots) -> list[str]:
    return [os.path.join(home, "sessions") for home in where.codex]


def log_folders(where: Roots) -> list[str]:
    """Every log lies below one of them."""
    archives = [os.path.join(home, "archived_sessions") for home in where.codex]
    return [*claude_folders(where), *codex_folders(where), *archives]


def client_folders(where: Roots) -> list[str]:
    """Where each running client keeps a file."""
    return [os.path.join(config, "sessions") for config in where.claude]


def session_path(transcript: str) -> str:
    """A session's folder, from its main transcript. The client may name its config folder by a link."""
    config, projects, rest = transcript.removesuffix(".jsonl").rpartition(f"{os.sep}projects{os.sep}")
    return os.path.realpath(config) + projects + rest if config else projects + rest


def session_folders(where: Roots) -> list[str]:
    """Only a session with a folder can hold a run."""
    projects = find.project_folders(where)
    return [session for project in projects for session in find.session_paths(project, folders_only=True)]


def sessions_by_touch(where: Roots) -> list[tuple[float, str]]:
    """The latest first, each with a moment after which none of its runs was launched or resumed.

    The client writes both in the session's main transcript, so one look at that does for an old session.
    """
    by_main = sorted([(find.touched_at(f"{own}.jsonl"), own) for own in session_folders(where)], reverse=True)
    touches = [
        (_runs_touched_at(session) if rank < _LOOKED_INTO or touched < 0 else touched, session)
        for rank, (touched, session) in enumerate(by_main)
    ]
    return sorted(touches, reverse=True)


def _runs_touched_at(session: str) -> float:
    """A resume makes no folder. It adds to the journal or, if every agent was cached, writes the record."""
    base = f"{session}/subagents/workflows"
    times = [-1.0]
    for name in find.names(base):
        times.append(find.touched_at(f"{base}/{name}/journal.jsonl"))
        if times[-1] < 0:
            times.append(find.touched_at(f"{base}/{name}"))
        times.append(find.touched_at(f"{session}/workflows/{name}.json"))
    return max(times)


def run_of_agent(transcript: str, agent: str) -> Source | None:
    """Among the runs of the session with this main transcript."""
    for source in find.runs_in(session_path(transcript)):
        if os.path.isfile(os.path.join(source.origins[0].folder, f"agent-{agent}.jsonl")):
            return source
    return None


def worktree_of(folder: str) -> str:
    """The worktree of the session that keeps these logs, with a dash for each other sign of its name."""
    project = folder.rpartition(f"{os.sep}projects{os.sep}")[2].partition(os.sep)[0]
    return project.partition("--claude-worktrees-")[2]


def is_script(file_name: str) -> bool:
    return file_name.endswith(".js")
