"""Claude Code's transcripts: of a workflow's agent, a main session or a plain subagent."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING
from zlib import crc32

from agenttime_tui.logs.claude_calls import call_end, note_start
from agenttime_tui.logs.claude_turns import TranscriptRole, api_error, prompt_events, system_event
from agenttime_tui.logs.labels import UNKNOWN_PROMPT
from agenttime_tui.logs.tail import MALFORMED, Cursor, Json, whole
from agenttime_tui.logs.values import EARLIEST, FUTURE_S, count, epoch
from agenttime_tui.text import clean
from agenttime_tui.timing.events import (
    ADVICE,
    CALL,
    INNER_REPLY,
    MODEL,
    PLACE,
    REPLY,
    REQUEST,
    TICK,
    TURN_END,
    Advice,
    Event,
    Reply,
    of_kind,
    time_of,
)
from agenttime_tui.timing.facts import Break, Fact

if TYPE_CHECKING:
    from agenttime_tui.logs.claude_lines import Block, Iteration, Line, Message

_FINAL = ("end_turn", "stop_sequence", "refusal")
_CLIENTS_OWN = "<synthetic>"  # the model of a reply that the client made up


def decode(
    lines: Iterable[tuple[Line, bytes]],
    cursor: Cursor,
    role: TranscriptRole,
    now: float,
    breaks: list[Fact] | None = None,
) -> list[Event]:
    """Each line comes with its bytes. The moments at which the client left a main session go to `breaks`."""
    decoder = _Decoder(cursor, role, now)
    decoder.read(lines)
    if role == "main" and decoder.events:
        cursor.memo["last"] = time_of(decoder.events[-1])
    if role == "main" and breaks is not None:
        breaks += decoder.breaks
    return decoder.events


class _Decoder:
    """Of one batch of lines. The common events are made as plain tuples, for speed."""

    def __init__(self, cursor: Cursor, role: TranscriptRole, now: float) -> None:
        self.events: list[Event] = []
        self.breaks: list[Break] = []
        self._cursor, self._memo, self._role, self._now = cursor, cursor.memo, role, now
        self._has_turns = role != "agent"
        # What the lines before have shown, so that it is not worked out for each.
        self._model: str | None = None
        self._effort: str | None = None
        self._ids: tuple[object, object] | None = None
        self._message_key = self._reply_key = 0
        self._tools: dict[str, str] = {}

    def read(self, lines: Iterable[tuple[Line, bytes]]) -> None:
        parse_time, latest = datetime.fromisoformat, self._now + FUTURE_S
        placed = "version" in self._memo
        for line, raw in lines:
            try:
                kind, stamp = line.get("type"), line.get("timestamp")
                if stamp is None:
                    if kind == "cost-state" and self._role == "main":
                        self._exit(whole(raw))
                    continue
                at = parse_time(stamp).timestamp()
                if not EARLIEST < at < latest:
                    self._cursor.skip_time(at, self._now)
                    continue
                if kind == "assistant":
                    is_work = self._assistant(line, raw, at)
                elif kind == "user":
                    is_work = self._user(line, raw, at)
                else:
                    is_work = True
                    self._other(kind, line, raw, at)
                if not placed and is_work:
                    placed = self._place(whole(raw), at)
            except MALFORMED:
                self._cursor.skip("malformed")

    def _place(self, line: Json, at: float) -> bool:
        """Whether the line says where the agent works."""
        if "cwd" not in line:
            return False
        version = self._memo["version"] = clean(line.get("version"), 30)
        place = (at, PLACE, project_folder(line["cwd"]), version)
        is_headless = str(line.get("entrypoint")).startswith("sdk")
        self.events.append((*place, True) if is_headless else place)
        return True

    def _exit(self, cost_state: Json) -> None:
        line_before_at = time_of(self.events[-1]) if self.events else self._memo.get("last", 0.0)
        self.breaks += exits(cost_state, line_before_at)

    def _assistant(self, line: Line, raw: bytes, at: float) -> bool:
        """Whether a model wrote it."""
        message = line["message"]
        if line.get("isApiErrorMessage"):
            self.events.append(api_error(whole(raw), at))
            if self._has_turns:
                self.events.append((at, TURN_END))
            return False
        model, effort = message.get("model"), line.get("effort")
        if model != self._model or effort != self._effort:
            if model == _CLIENTS_OWN:
                self.events.append((at, TICK))
                return False
            self._change_model(model, effort, at)
        self._reply(line, message, at)
        blocks = message.get("content")
        if type(blocks) is list:
            for block in blocks:
                kind = block.get("type")
                if kind == "tool_use":
                    self._call(block, at)
                elif self._has_turns and kind == "text" and message.get("stop_reason") in _FINAL:
                    self.events.append((at, TURN_END))
        return True

    def _change_model(self, model: str | None, effort: str | None, at: float) -> None:
        self._model, self._effort, memo = model, effort, self._memo
        if [model, effort] != memo.get("model"):
            model, effort = clean(model, 60), clean(effort, 20)
            memo["model"] = [model, effort or None]
            self.events.append((at, MODEL, model, effort))
        memo.setdefault("prompt", [UNKNOWN_PROMPT])
        memo["answered"] = True

    def _reply(self, line: Line, message: Message, at: float) -> None:
        usage = message.get("usage") or {}
        fresh, output = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        read = usage.get("cache_read_input_tokens") or 0
        if (fresh | output | written | read) >> 40:
            raise ValueError("not a count of tokens")
        message_id, request_id = ids = message.get("id") or line["timestamp"], line.get("requestId")
        if ids != self._ids:
            self._ids, self._message_key = ids, crc32(f"{message_id}".encode())
            self._reply_key = crc32(f"{request_id}".encode(), self._message_key)

        for_an_hour = searches = 0
        if (split := usage.get("cache_creation")) and (given := split.get("ephemeral_1h_input_tokens")):
            for_an_hour = min(count(given), written)
        if type(served := usage.get("server_tool_use")) is dict and (
            given := served.get("web_search_requests")
        ):
            searches = count(given)
        fast, us_only = usage.get("speed") == "fast", usage.get("inference_geo") == "us"

        # Stored replies end at their last field that matters, and a line read again must give the same.
        reply: Event = (at, REPLY, self._reply_key, fresh, output, written, read)
        if fast or searches or us_only:
            in_session = self._message_key if self._has_turns else 0
            reply = Reply(*reply)._replace(
                cache_write_1h=for_an_hour,
                message=in_session,
                fast=fast,
                web_searches=searches,
                us_only=us_only,
            )
        elif self._has_turns:
            reply += (0, for_an_hour, self._message_key)
        elif for_an_hour:
            reply += (0, for_an_hour)
        self.events.append(reply)
        if iterations := usage.get("iterations"):
            self.events += _advice(iterations, at, self._reply_key)

    def _call(self, block: Block, at: float) -> None:
        name = block["name"]
        if name not in self._tools:
            self._tools[name] = clean(name, 80) or "tool"
        self.events.append((at, CALL, crc32(block["id"].encode()), self._tools[name]))

    def _user(self, line: Line, raw: bytes, at: float) -> bool:
        """Whether it is the agent's own line."""
        blocks, has_results = line["message"].get("content"), False
        if type(blocks) is list:
            for number, block in enumerate(blocks):
                if block.get("type") == "tool_result":
                    has_results = True
                    self.events.append(call_end(line, raw, block, number, at, self._role, self._memo))
        if has_results:
            return True
        said = prompt_events(whole(raw), at, self._role, self._cursor)
        self.events += said
        if said and self._role == "subagent":  # the line that named its model may be a copy, and left out
            self._model = self._memo["model"] = None
        return bool(said)

    def _other(self, kind: str | None, line: Line, raw: bytes, at: float) -> None:
        if kind == "api-request":
            self.events.append((at, REQUEST))
        elif kind == "system":
            self.events.append(system_event(whole(raw), at, self._has_turns))
        elif kind == "progress":
            self.events.append(_inner_reply(line, at, self._now) or (at, TICK))
        else:
            self.events.append((at, TICK))
            if kind == "call-started":
                note_start(whole(raw), at, self._memo)
            elif kind == "continued-in":
                self.breaks.append(Break(at, "background"))


def exits(cost_state: Json, line_before_at: float) -> list[Break]:
    """A client writes such a line as it leaves a session, with no time of its own."""
    left_at = epoch(count(cost_state.get("totalDuration")) + cost_state.get("startTime", 0), 1000) or 0.0
    at = max(left_at, line_before_at)
    return [Break(round(at, 3), "exit")] if at else []


def _inner_reply(progress: Line, at: float, now: float) -> Reply | None:
    """Old clients log a subagent's replies inside its parent's lines, and perhaps nowhere else."""
    data = progress.get("data")
    inner = data.get("message") if isinstance(data, dict) else None
    if not isinstance(inner, dict) or inner.get("type") != "assistant":
        return None
    events = decode([(inner, b"{}")], Cursor(), "subagent", now)  # a reply needs nothing of the bytes
    for event in of_kind(events, REPLY):
        model = clean(inner["message"].get("model"), 60)
        return Reply(*event)._replace(at=at, kind=INNER_REPLY, model=model)
    return None


def _advice(iterations: list[Iteration], at: float, key: int) -> list[Event]:
    """A message's usage leaves out what an advisor used within it."""
    found: list[Event] = []
    for number, own in enumerate(iterations):
        if own.get("type") == "advisor_message":
            advice = Advice(
                at,
                ADVICE,
                key=key + number,
                model=clean(own.get("model"), 60),
                input=count(own.get("input_tokens")),
                output=count(own.get("output_tokens")),
                cache_write=count(own.get("cache_creation_input_tokens")),
                cache_read=count(own.get("cache_read_input_tokens")),
            )
            found.append(advice)
    return found


def project_folder(cwd: object) -> str:
    """An agent in a worktree of its own still works on the project."""
    folder = clean(cwd, 1000)
    return folder[: len(folder.replace("\\", "/").partition("/.claude/worktrees/")[0])]
