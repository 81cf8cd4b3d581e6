"""Claude Code's transcripts: of a workflow's agent, a main session or a plain subagent."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal
from zlib import crc32

from agenttime_tui.logs.labels import UNKNOWN_PROMPT, fingerprint
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json, Memo
from agenttime_tui.logs.values import EARLIEST, FUTURE_S, count, epoch, key_of
from agenttime_tui.text import clean
from agenttime_tui.timing.events import (
    ADVICE,
    CALL,
    COMMAND,
    COMPACTION,
    CUT_OFF,
    ERROR,
    FAILED,
    HARNESS,
    HUMAN,
    INNER_REPLY,
    INTERRUPT,
    LIMIT,
    MODEL,
    OK,
    PLACE,
    PROMPT,
    REFUSED,
    REPLY,
    REQUEST,
    RESULT,
    RETRY,
    STOPPED,
    TICK,
    TURN_END,
    Advice,
    ApiError,
    Author,
    CallEnd,
    Event,
    LimitHit,
    Outcome,
    Prompt,
    Reply,
    Retry,
    of_kind,
    time_of,
)
from agenttime_tui.timing.facts import Break, Fact
from agenttime_tui.timing.tools import QUICK_S

_RELAYED = "[Workflow harness — user request]"
_COMMANDS = ("<command-name>", "<command-message>", "<bash-input>")
_COMMAND_OUTPUT = ("<local-command-std", "<bash-std")
_NOTICES = ("<task-notification>", "<system-reminder>", "<teammate-message", "<local-command-caveat>")
_REFUSALS = ("User rejected tool use", "The user doesn't want to proceed", "Permission for this tool use was")
_CANCELLATIONS = (
    "[Request interrupted by user",
    "[Tool call not completed",
    "The user doesn't want to take this action",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
)
_STARTS_KEPT = 32  # of calls that have not ended
_HOUR_WRITES = "ephemeral_1h_input_tokens"
_ACCOUNT_ERRORS: dict[object, Literal["credit", "login"]] = {
    "billing_error": "credit",
    "authentication_failed": "login",
}
_FINAL = ("end_turn", "stop_sequence", "refusal")

TranscriptRole = Literal["agent", "main", "subagent"]  # the first is a workflow's


def decode(
    lines: Iterable[Json], cursor: Cursor, role: TranscriptRole, now: float, breaks: list[Fact] | None = None
) -> list[Event]:
    """The common lines are handled in line, and their events made as plain tuples, for speed.

    The moments at which the client left a main session are added to `breaks`.
    """
    events: list[Event] = []
    add, memo, parse_time, latest = events.append, cursor.memo, datetime.fromisoformat, now + FUTURE_S
    has_turns = role != "agent"
    tools: dict[str, str] = {}
    model = effort = last_ids = None
    message_key = reply_key = 0
    placed = "version" in memo
    for line in lines:
        try:
            stamp = line.get("timestamp")
            if stamp is None:
                if role == "main" and breaks is not None and line.get("type") == "cost-state":
                    breaks += exits(line, time_of(events[-1]) if events else memo.get("last", 0.0))
                continue
            at = parse_time(stamp).timestamp()
            if not EARLIEST < at < latest:
                cursor.skip_time(at, now)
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
                    memo.setdefault("prompt", [UNKNOWN_PROMPT])
                    memo["answered"] = True
                usage = message.get("usage") or {}
                fresh, output = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
                written = usage.get("cache_creation_input_tokens") or 0
                read = usage.get("cache_read_input_tokens") or 0
                if (fresh | output | written | read) >> 40:
                    raise ValueError
                ids = message.get("id") or stamp, line.get("requestId")
                if ids != last_ids:
                    last_ids, message_key = ids, crc32(f"{ids[0]}".encode())
                    reply_key = crc32(f"{ids[1]}".encode(), message_key)
                split = usage.get("cache_creation")
                for_an_hour = min(count(hour), written) if split and (hour := split.get(_HOUR_WRITES)) else 0
                served = usage.get("server_tool_use")
                searches = count(served.get("web_search_requests")) if type(served) is dict else 0
                if (fast := usage.get("speed") == "fast") or searches:
                    plain = Reply(at, REPLY, reply_key, fresh, output, written, read, 0, for_an_hour)
                    add(
                        plain._replace(
                            message=message_key if has_turns else 0, fast=fast, web_searches=searches
                        )
                    )
                elif has_turns:
                    add((at, REPLY, reply_key, fresh, output, written, read, 0, for_an_hour, message_key))
                elif for_an_hour:
                    add((at, REPLY, reply_key, fresh, output, written, read, 0, for_an_hour))
                else:
                    add((at, REPLY, reply_key, fresh, output, written, read))
                if usage.get("iterations"):
                    events += _advice(usage["iterations"], at, reply_key)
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
                        key = crc32(block["tool_use_id"].encode())
                        if block.get("is_error") or "started" in memo or _allowed_by_a_person(line):
                            add(_call_end(line, block, at, key, role, memo))
                        else:
                            add((at, RESULT, key, OK))
                if not answered:
                    said = _user_line(line, at, content, role, cursor)
                    if not said:
                        continue
                    events += said
                    if role == "subagent":  # the line that named its model may be a copy, and left out
                        model, memo["model"] = None, None
            elif kind == "api-request":
                add((at, REQUEST))
            elif kind == "system":
                add(_system_line(line, at, has_turns))
            elif kind == "progress":
                add(_progress_line(line, at, now))
            else:
                add((at, TICK))
                if kind == "call-started":
                    _note_start(line, at, memo)
                elif kind == "continued-in" and role == "main" and breaks is not None:
                    breaks.append(Break(at, "background"))
            if not placed and "cwd" in line:
                placed, memo["version"] = True, clean(line.get("version"), 30)
                add((at, PLACE, project_folder(line["cwd"]), memo["version"]))
        except MALFORMED:
            cursor.skip("malformed")
    if events and role == "main":
        memo["last"] = time_of(events[-1])
    return events


def exits(cost_state: Json, line_before_at: float) -> list[Break]:
    """A client writes such a line as it leaves a session, with no time of its own."""
    left_at = epoch(count(cost_state.get("totalDuration")) + cost_state.get("startTime", 0), 1000) or 0.0
    at = max(left_at, line_before_at)
    return [Break(round(at, 3), "exit")] if at else []


def _progress_line(line: Json, at: float, now: float) -> Event:
    """Old clients log a subagent's replies inside its parent's lines, and perhaps nowhere else."""
    data = line.get("data")
    inner = data.get("message") if isinstance(data, dict) else None
    if isinstance(inner, dict) and inner.get("type") == "assistant":
        for event in of_kind(decode([inner], Cursor(), "subagent", now), REPLY):
            return Reply(*event)._replace(at=at, kind=INNER_REPLY)
    return (at, TICK)


def _advice(iterations: list[Json], at: float, key: int) -> list[Event]:
    """A message's usage leaves out what an advisor used within it."""
    names = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return [
        Advice(
            at, ADVICE, key + number, clean(own.get("model"), 60), *(count(own.get(name)) for name in names)
        )
        for number, own in enumerate(iterations)
        if own.get("type") == "advisor_message"
    ]


def _note_start(line: Json, at: float, memo: Memo) -> None:
    """Newer clients log when a main agent's call really begins, after any wait for a permission."""
    started = memo.setdefault("started", {})
    started[str(key_of(line["toolUseId"]))] = at
    if len(started) > _STARTS_KEPT:
        del started[next(iter(started))]


def _call_end(line: Json, block: Json, at: float, key: int, role: TranscriptRole, memo: Memo) -> Event:
    outcome = _failure(line, block, role) if block.get("is_error") else OK
    allowed, started = _allowed_by_a_person(line), memo.get("started", {})
    began = started.pop(str(key), None)
    if not started:
        memo.pop("started", None)
    if began is not None and (allowed or outcome != OK or at - began > QUICK_S):
        return CallEnd(at, RESULT, key, outcome, allowed, ran_s=round(max(0.0, at - began), 3))
    return (at, RESULT, key, outcome, True) if allowed else (at, RESULT, key, outcome)


def _failure(line: Json, block: Json, role: TranscriptRole) -> Outcome:
    """Newer clients say in a field what older ones say only in the result's text."""
    text = "".join(_texts(block.get("content"))[:1])
    noted = line.get("toolUseResult")
    openings = (text.removeprefix("<tool_use_error>")[:80], noted[:80] if isinstance(noted, str) else "")

    def opens(*words: str) -> bool:
        return any(opening.startswith(words) for opening in openings)

    if line.get("toolCallEnded") == "stopped_during_run":
        return STOPPED
    if line.get("toolDenialKind") == "interrupted" or opens("[Tool call interrupted"):
        return CUT_OFF
    if line.get("toolDenialByPerson"):
        return REFUSED
    if opens("Exit code 137") and "\nThis command was cut off" in text:  # by the client, as it exited
        return STOPPED
    if role == "agent":  # older clients use the words below also when their watchdog ends a workflow's agent
        return FAILED
    if line.get("toolDenialKind") == "user-rejected" or opens(*_REFUSALS):
        return REFUSED
    return STOPPED if opens(*_CANCELLATIONS) else FAILED


def _allowed_by_a_person(line: Json) -> bool:
    decision = line.get("permissionDecision")
    if type(decision) is not dict or decision.get("reasonType") == "rule":  # even one of the user's
        return False
    return str(decision.get("source")).startswith("user")


def project_folder(cwd: object) -> str:
    """An agent in a worktree of its own still works on the project."""
    folder = clean(cwd, 1000)
    return folder[: len(folder.replace("\\", "/").partition("/.claude/worktrees/")[0])]


def _texts(content: Any) -> list[str]:
    blocks = [block.get("text") for block in content] if isinstance(content, list) else [content]
    return [text for text in blocks if isinstance(text, str)]


def _user_line(line: Json, at: float, content: Any, role: TranscriptRole, cursor: Cursor) -> list[Event]:
    texts, memo = _texts(content), cursor.memo
    text = texts[0] if texts else ""
    if text.startswith(_RELAYED):
        return []  # it carries the time of the user's request, perhaps hours before the agent began
    if text.startswith("[Request interrupted by user"):
        return [(at, INTERRUPT)] if role == "agent" else [(at, INTERRUPT), (at, TURN_END)]
    if line.get("isMeta") or line.get("isCompactSummary"):
        return [(at, TICK)]
    if role == "agent" and "answered" not in memo:
        # Any text before the first reply may be the prompt, and so may a line that did not read.
        marks = [mark for own in texts[:8] for mark in fingerprint(own)]
        memo["prompt"] = [*memo.get("prompt", ()), *marks][:64]
        if cursor.skipped or not texts:
            memo["prompt"].append(UNKNOWN_PROMPT)
    author: Author = HARNESS
    if role == "main" and not line.get("isSidechain"):
        opening, origin = text[:80].lstrip(), line.get("origin")
        if opening.startswith(_COMMAND_OUTPUT):
            return [(at, TURN_END)]
        if opening.startswith("<task-notification>") and "<status>stopped</status>" in text[:1000]:
            return [
                (at, TICK)
            ]  # a resume says so of work that died with the client, so it ends no wait for work
        if opening.startswith(_COMMANDS):
            author = COMMAND
        elif isinstance(origin, dict):
            author = HUMAN if origin.get("kind") == "human" else HARNESS
        elif not opening.startswith(_NOTICES):
            author = HUMAN
    return [Prompt(at, PROMPT, key_of(str(line.get("uuid"))), author)]


def _api_error(line: Json, at: float) -> Event:
    text = " ".join(_texts(line["message"].get("content")))[:500]
    if line.get("error") != "rate_limit":
        status = count(line.get("apiErrorStatus")) or (400 if line.get("error") == "invalid_request" else 0)
        if account := _ACCOUNT_ERRORS.get(line.get("error")):
            return ApiError(at, ERROR, status, account)
        return (at, ERROR, status)
    quota = line.get("quotaLimits")
    resets_at = epoch(quota.get("resetsAt")) if isinstance(quota, dict) else None
    if resets_at is None:
        from agenttime_tui.logs.resets import reset_in  # rare, and slow to import

        resets_at = reset_in(text, at)
    return LimitHit(at, LIMIT, resets_at, usage=resets_at is not None or not text.startswith("API Error"))


def _system_line(line: Json, at: float, has_turns: bool) -> Event:
    subtype = line.get("subtype")
    if subtype == "api_error":
        error = line.get("error")
        status = count(error.get("status")) if isinstance(error, dict) else 0
        return Retry(at, RETRY, status, wait_s=count(line.get("retryInMs")) / 1000)
    if subtype == "compact_boundary":
        return (at, COMPACTION)
    return (at, TURN_END if has_turns and subtype == "turn_duration" else TICK)
