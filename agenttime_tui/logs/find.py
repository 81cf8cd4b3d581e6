"""Where runs and sessions lie on disk."""

import os
from collections.abc import Iterable, Iterator
from stat import S_ISREG
from typing import Literal, NamedTuple
from zlib import crc32

from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Origin
from agenttime_tui.timing.model import MAIN, RunKind

_RUNS = os.path.join("subagents", "workflows")
_ID_LENGTH = 36
PACKED = ".zst"  # after the name of a rollout that Codex has compressed

# Of a run, then of a session. A launcher is the main transcript of a session that launched the run.
FileRole = Literal["agent", "journal", "meta", "record", "script", "launcher", "main", "subagent", "rollout"]


class Roots(NamedTuple):
    claude: tuple[str, ...]  # config folders
    codex: tuple[str, ...]


class Source(NamedTuple):
    id: str
    kind: RunKind
    origins: tuple[Origin, ...]  # a run's folders, or a session's main files


class LogFile(NamedTuple):
    path: str
    role: FileRole
    agent: str
    size: int
    stamp: int


def roots(folders: Iterable[str] = ()) -> Roots:
    """The folders given with --logs, each searched for both kinds of log; else the clients' own."""
    given = [os.path.realpath(os.path.expanduser(folder)) for folder in folders]
    if given:
        # `projects` itself is an easy thing to give.
        configs = [os.path.dirname(path) if os.path.basename(path) == "projects" else path for path in given]
        return Roots(tuple(dict.fromkeys(configs)), tuple(dict.fromkeys(given)))
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    codex = os.environ.get("CODEX_HOME") or "~/.codex"
    return Roots(
        (os.path.realpath(os.path.expanduser(claude)),), (os.path.realpath(os.path.expanduser(codex)),)
    )


def names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def stamp(path: str) -> int:
    """Changes whenever the file or folder does; 0 if it is not there."""
    try:
        return _stamp(os.stat(path))
    except OSError:
        return 0


def _stamp(stat: os.stat_result) -> int:
    return hash((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino))


def project_folders(where: Roots) -> list[str]:
    bases = [os.path.join(config, "projects") for config in where.claude]
    return [f"{base}{os.sep}{name}" for base in bases for name in names(base)]


def session_paths(project: str, folders_only: bool = False) -> list[str]:
    """Each session of a project, as its folder's path; its main transcript is that plus `.jsonl`."""
    found = (name.removesuffix(".jsonl") for name in names(project) if not folders_only or "." not in name)
    return [f"{project}{os.sep}{name}" for name in dict.fromkeys(found)]


def runs_in(session: str) -> list[Source]:
    base, session_id = f"{session}{os.sep}{_RUNS}", clean(os.path.basename(session))
    records = [name for name in names(f"{session}{os.sep}workflows") if name.endswith(".json")]
    run_ids = dict.fromkeys(names(base) + [name.removesuffix(".json") for name in records])
    return [
        Source(clean(run_id), "workflow", (Origin("claude", session_id, _text(f"{base}{os.sep}{run_id}")),))
        for run_id in run_ids
        if run_id.startswith("wf_")
    ]


def runs_stamp(session: str) -> int:
    """Changes whenever `runs_in` may; 0 if the session has no run."""
    return stamp(f"{session}{os.sep}{_RUNS}") + stamp(f"{session}{os.sep}workflows")


def launched_at(session: str) -> float:
    """No run's folder was made in the session after this moment."""
    return touched_at(f"{session}{os.sep}{_RUNS}")


def touched_at(path: str) -> float:
    try:
        stat = os.stat(path)
    except OSError:
        return -1.0
    return max(stat.st_mtime, stat.st_ctime)


def session_at(session: str) -> Source:
    session_id = clean(os.path.basename(session))
    return Source(session_id, "session", (Origin("claude", session_id, _text(f"{session}.jsonl")),))


def transcripts_in(project: str) -> list[str]:
    """The main ones."""
    return [os.path.join(project, name) for name in names(project) if name.endswith(".jsonl")]


def rollout_at(path: str) -> Source:
    """A name ends in the thread's id. That of a later file adds the file's own, which its origin gets."""
    path = path.removesuffix(PACKED)
    name = os.path.basename(path).removesuffix(".jsonl")
    thread, own = name.partition("_")[0][-_ID_LENGTH:], name[-_ID_LENGTH:]
    return Source(clean(thread), "session", (Origin("codex", clean(own), _text(path)),))


def is_rollout(path: str) -> bool:
    return os.path.basename(path).startswith("rollout-")


def rollout_file(origin: Origin) -> str:
    """While Codex packs or unpacks one, both forms exist."""
    return origin.folder if os.path.exists(origin.folder) else origin.folder + PACKED


def later_files(source: Source) -> list[str]:
    """The ids of a thread's later files. Format 1 of the store holds each as a session of its own."""
    ids = [origin.session for origin in source.origins if origin.harness == "codex"]
    return [own for own in ids if own != source.id]


def rollout_folders(where: Roots) -> list[str]:
    found = []
    for home in where.codex:
        level = [os.path.join(home, "sessions")]
        for _ in ("year", "month", "day"):
            level = [
                os.path.join(folder, name) for folder in level for name in names(folder) if name.isdigit()
            ]
        found += [*sorted(level), os.path.join(home, "archived_sessions")]
    return found


def rollouts_in(folder: str) -> list[Source]:
    found = {name.removesuffix(PACKED) for name in names(folder) if is_rollout(name)}
    return [rollout_at(os.path.join(folder, name)) for name in sorted(found) if name.endswith(".jsonl")]


def _rollouts(where: Roots) -> list[Source]:
    return [rollout for folder in rollout_folders(where) for rollout in rollouts_in(folder)]


def all_sources(where: Roots, kind: RunKind) -> list[Source]:
    projects = project_folders(where)
    if kind == "workflow":
        return merged(run for p in projects for session in session_paths(p, True) for run in runs_in(session))
    mains = [path.removesuffix(".jsonl") for project in projects for path in transcripts_in(project)]
    return merged([*map(session_at, mains), *_rollouts(where)])


def merged(sources: Iterable[Source]) -> list[Source]:
    """A run in several session folders is one run, and a thread in several files one session."""
    by_id: dict[str, Source] = {}
    for source in sources:
        known = by_id.get(source.id)
        by_id[source.id] = known._replace(origins=known.origins + source.origins) if known else source
    return list(by_id.values())


def source_at(path: str) -> Source | None:
    """The run whose folder this is, with its other folders in the project; or a session by its file."""
    path = os.path.realpath(path)
    name = os.path.basename(path)
    if is_log_name(name) and not name.startswith(("agent-", "journal")) and os.path.isfile(path):
        return _thread_of(path) if is_rollout(name) else session_at(path.removesuffix(".jsonl"))
    if session := _session_of(path):
        runs = [run for other in session_paths(os.path.dirname(session), True) for run in runs_in(other)]
        return next((run for run in merged(runs) if run.id == name), None)
    if not any(file == "journal.jsonl" or file.startswith("agent-") for file in names(path)):
        return None
    # A folder copied out of its place may have any name, which need not be unique.
    run_id = clean(name) if name.startswith("wf_") else f"{clean(name)}-{crc32(os.fsencode(path)):08x}"
    return Source(run_id, "workflow", (Origin("claude", "", _text(path)),))


def is_log_name(name: str) -> bool:
    return name.endswith((".jsonl", f".jsonl{PACKED}"))


def _thread_of(path: str) -> Source:
    """With its other files, beside it and in the Codex home that it lies in."""
    given, folder = rollout_at(path), os.path.dirname(path)
    home = folder.rpartition(f"{os.sep}sessions{os.sep}")[0] or os.path.dirname(folder)
    found = [given, *rollouts_in(folder), *_rollouts(Roots((), (home,)))]
    return merged(dict.fromkeys(rollout for rollout in found if rollout.id == given.id))[0]


def session_of(source: Source) -> str:
    """The path, less `.jsonl`, of the session in which a source was found."""
    place = source.origins[0].folder
    return _session_of(place) if source.kind == "workflow" else place.removesuffix(".jsonl")


def _session_of(run_folder: str) -> str:
    base, suffix = os.path.dirname(run_folder), os.sep + _RUNS
    return base.removesuffix(suffix) if base.endswith(suffix) else ""


def _text(path: str) -> str:
    """A path as the store can hold it. One that is not Unicode is not found again, and so is passed over."""
    return path.encode(errors="replace").decode()


def growing_folders(origin: Origin, kind: RunKind) -> list[str]:
    """The folders in which a new file of this source would appear."""
    if kind == "session":
        return [os.path.join(origin.folder.removesuffix(".jsonl"), "subagents")]
    session = _session_of(origin.folder)
    records = os.path.join(session, "workflows")
    return [origin.folder, records, os.path.join(records, "scripts")] if session else [origin.folder]


def files_of(kind: RunKind, origins: Iterable[Origin]) -> list[LogFile]:
    listed = _run_files if kind == "workflow" else _session_files
    files = []
    for path, role, agent in dict.fromkeys(entry for origin in origins for entry in listed(origin)):
        # A meta file is written once, so its name says enough.
        if file := LogFile(path, role, agent, 0, 1) if role == "meta" else log_file(path, role, agent):
            files.append(file)
    return files


def launchers_of(origins: Iterable[Origin]) -> list[LogFile]:
    """They are no part of a run's signature, as a session goes on long after its run."""
    sessions = filter(None, (_session_of(origin.folder) for origin in origins))
    return list(filter(None, (log_file(f"{session}.jsonl", "launcher", "") for session in sessions)))


def log_file(path: str, role: FileRole, agent: str) -> LogFile | None:
    try:
        stat = os.stat(path)
    except PermissionError:
        return LogFile(path, role, agent, 0, 1)  # so that reading it fails, and is counted
    except OSError:
        return None
    return LogFile(path, role, agent, stat.st_size, _stamp(stat)) if S_ISREG(stat.st_mode) else None


def signature(files: Iterable[LogFile]) -> int:
    """Equal for two listings only if nothing was written between them."""
    return sum([file.stamp for file in files]) % (1 << 62)


def agent_in(file_name: str) -> str:
    """The id in the name of an agent's transcript or meta file."""
    return file_name.removeprefix("agent-").removesuffix(".jsonl").removesuffix(".meta.json")


def _agent_files(folder: str, role: FileRole) -> Iterator[tuple[str, FileRole, str]]:
    for name in names(folder):
        if name.startswith("agent-") and name.isprintable():
            if name.endswith(".jsonl"):
                yield f"{folder}{os.sep}{name}", role, agent_in(name)
            elif name.endswith(".meta.json"):
                yield f"{folder}{os.sep}{name}", "meta", agent_in(name)


def _run_files(origin: Origin) -> Iterator[tuple[str, FileRole, str]]:
    yield from _agent_files(origin.folder, "agent")
    yield os.path.join(origin.folder, "journal.jsonl"), "journal", ""
    if session := _session_of(origin.folder):
        run_id = os.path.basename(origin.folder)
        record = os.path.join(session, "workflows", f"{run_id}.json")
        scripts = os.path.join(session, "workflows", "scripts")
        own = [name for name in names(scripts) if name.endswith(f"{run_id}.js") and name.isprintable()]
        yield record, "record", ""
        yield from ((os.path.join(scripts, name), "script", "") for name in own)


def _session_files(origin: Origin) -> Iterator[tuple[str, FileRole, str]]:
    if origin.harness == "codex":
        yield rollout_file(origin), "rollout", MAIN
    else:
        yield origin.folder, "main", MAIN
        yield from _agent_files(growing_folders(origin, "session")[0], "subagent")
