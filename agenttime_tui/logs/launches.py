"""What a session's main transcript says of one workflow run: its launches, and how each was cut short."""

import os
from collections.abc import Iterator

from agenttime_tui.logs.claude import exits
from agenttime_tui.logs.claude_text import NOTIFICATION
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json, parse, raw_lines
from agenttime_tui.logs.values import epoch, moment_of
from agenttime_tui.text import clean
from agenttime_tui.timing.facts import Break, BreakCause, Fact, Outline

_SIGNS = (b'"cost-state"', b'"continued-in"', NOTIFICATION.encode())


def launch_facts(path: str, cursor: Cursor, run_id: str, wants_outline: bool) -> Iterator[Fact]:
    """A main transcript can be huge, so only the lines that may matter are parsed."""
    name, dated = run_id.encode(), b""
    for raw in raw_lines(path, cursor):
        tasks = cursor.memo.setdefault("tasks", [])
        if name in raw or (tasks and any(sign in raw for sign in _SIGNS)):
            try:
                yield from _facts(parse(raw) or {}, dated, tasks, run_id, path if wants_outline else "")
            except MALFORMED:
                continue  # it is the session's line, and counted there
        if b'"timestamp"' in raw:
            dated = raw


def _facts(line: Json, dated: bytes, tasks: list[str], run_id: str, transcript: str) -> Iterator[Fact]:
    """`dated` is the latest line before it with a time, and `tasks` has the task id of each launch so far."""
    kind, result = line.get("type"), line.get("toolUseResult")
    if isinstance(result, dict) and result.get("runId") == run_id and result.get("status") != "error":
        tasks.append(clean(result.get("taskId"), 40))
        if transcript:
            yield _outline(result, transcript)
        yield from _break(line, "launch")
    elif kind == "cost-state" and tasks:
        before = (parse(dated) or {}).get("timestamp")
        yield from exits(line, moment_of(before) if before else 0.0)
    elif kind == "continued-in" and tasks:
        yield from _break(line, "background")
    elif kind in ("queue-operation", "user") and tasks:
        text = line.get("content") if kind == "queue-operation" else line["message"].get("content")
        if isinstance(text, str) and text.startswith(NOTIFICATION) and f">{tasks[-1]}<" in text[:200]:
            yield from _notified(line, text[:1000])


def _notified(line: Json, text: str) -> Iterator[Fact]:
    if "was paused by the user" in text:
        yield from _break(line, "pause")
    elif any(f"<status>{status}</status>" in text for status in ("stopped", "killed", "failed")):
        yield from _break(line, "stop")


def _break(line: Json, cause: BreakCause) -> Iterator[Fact]:
    if at := epoch(moment_of(line["timestamp"])):
        yield Break(at, cause)


def _outline(launch: Json, transcript: str) -> Outline:
    """A script saved elsewhere is named only in the answer to the call that launched it."""
    from agenttime_tui.logs.script import read_outline

    script = os.path.realpath(clean(launch.get("scriptPath"), 4000))
    config = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    open_folders = tuple(os.path.join(config, name, "") for name in ("projects", "workflows"))
    private = script.startswith(config + os.sep) and not script.startswith(open_folders)
    readable = script.endswith((".js", ".mjs")) and os.path.isfile(script) and not private
    outline = read_outline(script) if readable else None
    return outline or Outline(clean(launch.get("workflowName")), ())
