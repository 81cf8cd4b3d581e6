"""The demo's simulated transcripts, with the real fields and sizes: 3 KB a line, with a long tail."""

import base64
import os
import sysconfig
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, Self

import orjson

from agenttime_tui.demo.logs import MODEL, VERSION, AgentLog, Part, RunLog
from agenttime_tui.timing.tools import EDITING_TOOLS
from agenttime_tui.views.formats import iso

_TOOLS = ("Read", "Read", "Grep", "Edit", "Write", "Bash", "Bash", "Bash")
_LONGEST_TEXT = 1 << 20
_BETAS = [f"{name}-2026-07-01" for name in ("claude-code", "interleaved-thinking", "context-management") * 3]
_ATTACHMENTS = {"environment": 300, "skill_listing": 3000, "date": 60, "prompt_snapshot": 6000}
# The median length of a text and its spread: in a workflow's agent, and in a main session.
_AGENT_TEXTS = {"prompt": (2500, 1.0), "input": (130, 1.0), "output": (1100, 1.65), "answer": (800, 1.0)}
_MAIN_TEXTS = _AGENT_TEXTS | {"prompt": (150, 1.0), "output": (550, 1.65)}
_EDIT_LENGTH = 2000


@cache
def _source_code() -> str:
    """Real code has the quotes and line ends of what tools print. One line in 25 gets a non-ASCII sign."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for file in files for line in file.read_text("utf-8", "replace").split("\n")]
    for index in range(0, len(lines), 25):
        lines[index] += (" —", " →", " ✓", " é", " 完了", " →", " —", "\t🎉")[index % 8]
    return "\n".join(lines)


class Files(RunLog):
    """A transcript's lines wait for its `flush`. All else is written at once."""

    def __init__(self, config: Path, rng: Random, project: str, **options: Any) -> None:
        run_id = f"wf_{rng.getrandbits(32):08x}-{rng.getrandbits(12):03x}"
        super().__init__(config, run_id, project=f"/srv/{project}", **options)
        self.rng = rng
        self.unwritten: dict[str, list[bytes]] = {}  # by transcript

    def queue(self, at: float, path: str, data: bytes, mode: str = "ab") -> None:
        if path in self.unwritten:
            self.unwritten[path].append(data)
        else:
            _write(path, data, mode)

    def _agent_log(self, agent_id: str, key: str, start: float) -> "Transcript":
        return Transcript(self, agent_id, key, start)


def _write(path: str, data: bytes, mode: str) -> int:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, mode) as file:
        return file.write(data)


class Transcript(AgentLog):
    """A workflow agent's, or with no `key` a main session's. It draws how long each thing takes."""

    run: Files

    def __init__(self, run: Files, agent_id: str, key: str, start: float) -> None:
        super().__init__(run, agent_id, key, start)
        self.rng, self._is_main = run.rng, not key
        self.pace = 1.0  # 0 keeps the time where the caller puts it
        self.next_output = ""  # in place of a drawn one
        if self._is_main:
            self.path = f"{run.session_folder}.jsonl"
        run.unwritten[self.path] = []
        self._tool = ""

    def hex(self, digits: int) -> str:
        return f"{self.rng.getrandbits(4 * digits):0{digits}x}"

    def code(self, median: float, spread: float = 1.0) -> str:
        code, length = _source_code(), min(_LONGEST_TEXT, int(median * self.rng.lognormvariate(0, spread)))
        start = self.rng.randrange(len(code) - length)
        return code[start : start + length]

    def text(self, part: Part) -> str:
        if part == "output" and self.next_output:
            output, self.next_output = self.next_output, ""
            return output
        if part == "input" and self._tool in EDITING_TOOLS:
            return self.code(_EDIT_LENGTH)
        return self.code(*(_MAIN_TEXTS if self._is_main else _AGENT_TEXTS)[part])

    def _wait_s(self, median_s: float, spread: float, most_s: float) -> float:
        return self.pace * min(most_s, median_s * self.rng.lognormvariate(0, spread))

    def line(self, at: float, kind: str, message: dict[str, Any] | None = None, **fields: Any) -> Self:
        fields |= {"parentUuid": self.hex(36), "isSidechain": not self._is_main}
        fields |= {"userType": "external", "entrypoint": "cli", "gitBranch": "main"}
        if not self._is_main:
            fields["toolLimits"] = {"tools": ["*"], "disallowedTools": ["Agent", "Workflow"]}
        if kind == "user":
            fields["promptId"] = self.hex(36)
        super().line(at, kind, message, **fields)
        return self

    def _bare_line(self, **fields: Any) -> None:
        """One that is no part of the conversation."""
        line = fields | {"sessionId": self.run.session, "agentId": self.id}
        self.run.queue(self.at, self.path, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))

    def prompt(self, after: float = 0.0, opening: str = "") -> Self:
        is_first = not self._lines
        super().prompt(after, opening)
        for kind, size in _ATTACHMENTS.items() if is_first else ():
            attachment = {"type": kind, "content": self.code(size, 0.2), "isInitial": True}
            self.line(self.at, "attachment", attachment=attachment, renderedRole="system")
        if self._is_main:
            self._bare_line(type="permission-mode", permissionMode="default")
            self._bare_line(type="last-prompt", lastPrompt=self.code(80, 0))
        return self

    def _request(self) -> str:
        request, cached = self.hex(36), {"value": {"type": "ephemeral"}}
        params = {"model": MODEL, "betas": _BETAS, "max_tokens": 128_000, "thinking": {"type": "adaptive"}}
        params |= {"context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]}}
        self._bare_line(
            type="api-request",
            id=request,
            timestamp=iso(self.at),
            version=VERSION,
            querySource="agent:builtin:workflow-subagent",
            shapeHash=self.hex(64),
            params=params | {"output_config": {"effort": "medium"}},
            thread={"type": "none"},
            echoWireToolInputs=False,
            base=self.hex(36),
            keep=2,
            tail=[self.hex(64), self.hex(64)],
            cacheControl=[{"path": ["system", index]} | cached for index in range(3)],
            requestDigest=self.hex(64),
        )
        return request

    def _usage(self) -> dict[str, Any]:
        rng, written = self.rng, self.rng.randrange(200, 6000)
        return {
            "input_tokens": rng.randrange(1, 9),
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": rng.randrange(20_000, 400_000),
            "output_tokens": rng.randrange(40, 2000),
            "output_tokens_details": {"thinking_tokens": 0},
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": written},
            "inference_geo": "",
            "iterations": [],
            "speed": "standard",
            "fallback_credit": None,
        }

    def _reply(self, after: float, block: dict[str, Any], stop: str) -> Self:
        """A request, and then a line for each block of the message, whatever `after` is."""
        rng, request, blocks = self.rng, self._request(), [block]
        if stop == "tool_use" and rng.random() < 0.3:
            blocks.insert(0, {"type": "text", "text": self.code(150)})
        if rng.random() < 0.6:
            signature = base64.b64encode(rng.randbytes(min(30_000, int(800 * rng.lognormvariate(0, 1)))))
            blocks.insert(0, {"type": "thinking", "thinking": "", "signature": signature.decode()})
        head = {"id": f"msg_{self.hex(24)}", "type": "message", "role": "assistant", "model": MODEL}
        tail = {"stop_reason": stop, "stop_sequence": None, "usage": self._usage(), "stop_details": None}
        sent = {"requestId": f"req_{self.hex(24)}", "requestRef": request, "requestedModel": MODEL}
        sent |= {"promptCacheRequested": "5m", "attributionAgent": "workflow-subagent"}
        sent |= {"effort": "medium", "perTurnEffort": "medium", "madeBy": "model"}
        for index, own in enumerate(blocks):
            message = head | {"content": [own]} | tail
            self.line(self.at + self._wait_s(3, 1, 120), "assistant", message, apiBlockIndex=index, **sent)
        return self

    def call(self, tool: str = "Bash", after: float = 0.0) -> Self:
        self._tool = tool
        super().call(tool, after)
        return self

    def result(self, after: float = 0.0, failed: bool = False, **fields: Any) -> Self:
        if self._is_main:  # it holds each output a second time
            self.next_output = self.text("output")
            fields["toolUseResult"] = {"stdout": self.next_output, "stderr": "", "interrupted": False}
        fields["sourceToolAssistantUUID"] = self.hex(36)
        fields["permissionDecision"] = {"decision": "accept", "source": "config", "reasonType": "rule"}
        super().result(after + self._wait_s(1.5, 2, 590), failed or self.rng.random() < 0.04, **fields)
        return self

    def steps(self, number: int) -> Self:
        for _ in range(number):
            self.call(self.rng.choice(_TOOLS)).result()
        return self

    def answer(self, after: float = 0.0) -> Self:
        super().answer(after)
        if self._is_main:
            self.line(self.at, "system", subtype="turn_duration", durationMs=13_304, isMeta=False)
        return self

    def flush(self) -> tuple[int, int]:
        """The lines and bytes written."""
        lines, self.run.unwritten[self.path] = self.run.unwritten[self.path], []
        return len(lines), _write(self.path, b"".join(lines), "ab")
