"""Claude Code's transcripts: of a workflow's agent, a main session or a plain subagent."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from zlib import crc32

from agenttime_tui.logs.labels import fingerprint
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json
from agenttime_tui.logs.values import EARLIEST, FUTURE_S, count, epoch, key_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import (
    CALL,
    COMMAND,
    COMPACTION,
    ERROR,
    HARNESS,
    HUMAN,
    INNER_REPLY,
    INTERRUPT,
    LIMIT,
    MODEL,
    PLACE,
    PROMPT,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    TICK,
    TURN_END,
    Event,
)

_RELAYED = "[Workflow harness — user request]"
_COMMANDS = ("<command-name>", "<command-message>", "<bash-input>")
_COMMAND_OUTPUT = ("<local-command-std", "<bash-std")
_NOTICES = ("<task-notification>", "<system-reminder>", "<teammate-message", "<local-command-caveat>")
_FINAL = ("end_turn", "stop_sequence", "refusal")


def decode(lines: Iterable[Json], cursor: Cursor, role: str, now: float) -> list[Event]:
    """`role` is agent (of a workflow), main or subagent. The common lines are handled in line, for speed."""
    events: list[Event] = []
    add, memo, parse_time, latest = events.append, cursor.memo, datetime.fromisoformat, now + FUTURE_S
    has_turns = role != "agent"
    tools: dict[str, str] = {}
    model = effort = None
    placed = "version" in memo
    for line in lines:
        try:
            stamp = line.get("timestamp")
            if stamp is None:
                continue
            at = parse_time(stamp).timestamp()
            if not EARLIEST < at < latest:
                cursor.skip("impossible time")
                continue
            kind = line.get("type")
            if kind == "assistant":
                message = line["message"]
                if line.get("isApiErrorMessage"):
                    add(_api_error(line, at))
                    if has_turns:
                        add((at, TURN_END))
                    continue
                if message.get("model") != model or line.get("effort") != effort:
                    if message.get("model") == "<synthetic>":
                        add((at, TICK))
                        continue
                    model, effort = message.get("model"), line.get("effort")
                    if [model, effort] != memo.get("model"):
                        memo["model"] = [clean(model, 60), clean(effort, 20) or None]
                        add((at, MODEL, clean(model, 60), clean(effort, 20)))
                    memo.setdefault("prompt", [])
                usage = message.get("usage") or {}
                fresh, output = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
                written = usage.get("cache_creation_input_tokens") or 0
                read = usage.get("cache_read_input_tokens") or 0
                if (fresh | output | written | read) >> 40:
                    raise ValueError
                key = crc32(f"{message.get('id') or stamp}{line.get('requestId')}".encode())
                add((at, REPLY, key, fresh, output, written, read))
                blocks = message.get("content")
                for block in blocks if type(blocks) is list else ():
                    if (what := block.get("type")) == "tool_use":
                        name = block["name"]
                        tool = tools.get(name) or tools.setdefault(name, clean(name, 80) or "tool")
                        add((at, CALL, crc32(block["id"].encode()), tool))
                    elif has_turns and what == "text" and message.get("stop_reason") in _FINAL:
                        add((at, TURN_END))
            elif kind == "user":
                content, answered = line["message"].get("content"), False
                for block in content if type(content) is list else ():
                    if block.get("type") == "tool_result":
                        answered = True
                        failed = 1 if block.get("is_error") else 0
                        add((at, RESULT, crc32(block["tool_use_id"].encode()), failed))
                if not answered:
                    said = _user_line(line, at, _text(content), role, memo)
                    if not said:
                        continue
                    events += said
            elif kind == "api-request":
                add((at, REQUEST))
            elif kind == "system":
                add(_system_line(line, at, has_turns))
            else:
                add(_progress_line(line, at, now) if kind == "progress" else (at, TICK))
            if not placed and "cwd" in line:
                placed, memo["version"] = True, clean(line.get("version"), 30)
                add((at, PLACE, project_folder(line["cwd"]), memo["version"]))
        except MALFORMED:
            cursor.skip("malformed")
    return events


def _progress_line(line: Json, at: float, now: float) -> Event:
    """Old clients log a subagent's replies inside its parent's lines, and perhaps nowhere else."""
    data = line.get("data")
    inner = data.get("message") if isinstance(data, dict) else None
    if isinstance(inner, dict) and inner.get("type") == "assistant":
        for event in decode([inner], Cursor(), "subagent", now):
            if event[1] == REPLY:
                return (at, INNER_REPLY, *event[2:])
    return (at, TICK)


def project_folder(cwd: object) -> str:
    """An agent in a worktree of its own still works on the project."""
    return clean(cwd, 1000).partition("/.claude/worktrees/")[0]


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = next((block.get("text") for block in content if block.get("type") == "text"), "")
    return content if isinstance(content, str) else ""


def _user_line(line: Json, at: float, text: str, role: str, memo: dict[str, Any]) -> list[Event]:
    if text.startswith(_RELAYED):
        return []  # it carries the time of the user's request, perhaps hours before the agent began
    if text.startswith("[Request interrupted by user"):
        return [(at, INTERRUPT)] if role == "agent" else [(at, INTERRUPT), (at, TURN_END)]
    if line.get("isMeta") or line.get("isCompactSummary"):
        return [(at, TICK)]
    if role == "agent" and "prompt" not in memo:
        memo["prompt"] = fingerprint(text)
    author = HARNESS
    if role == "main" and not line.get("isSidechain"):
        opening, origin = text[:80].lstrip(), line.get("origin")
        if opening.startswith(_COMMAND_OUTPUT):
            return [(at, TURN_END)]
        if opening.startswith(_COMMANDS):
            author = COMMAND
        elif isinstance(origin, dict):
            author = HUMAN if origin.get("kind") == "human" else HARNESS
        elif not opening.startswith(_NOTICES):
            author = HUMAN
    return [(at, PROMPT, key_of(str(line.get("uuid"))), author)]


def _api_error(line: Json, at: float) -> Event:
    text = _text(line["message"].get("content"))[:500]
    if line.get("error") != "rate_limit":
        status = count(line.get("apiErrorStatus")) or (400 if line.get("error") == "invalid_request" else 0)
        return (at, ERROR, status)
    quota = line.get("quotaLimits")
    resets_at = epoch(quota.get("resetsAt")) if isinstance(quota, dict) else None
    if resets_at is None:
        from agenttime_tui.logs.resets import reset_in  # rare, and slow to import

        resets_at = reset_in(text, at)
    return (at, LIMIT, resets_at, resets_at is not None or not text.startswith("API Error"))


def _system_line(line: Json, at: float, has_turns: bool) -> Event:
    subtype = line.get("subtype")
    if subtype == "api_error":
        error = line.get("error")
        status = count(error.get("status")) if isinstance(error, dict) else 0
        return (at, RETRY, status, count(line.get("retryInMs")) / 1000)
    if subtype == "compact_boundary":
        return (at, COMPACTION)
    return (at, TURN_END if has_turns and subtype == "turn_duration" else TICK)
