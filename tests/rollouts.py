"""Writes simulated Codex rollouts."""

import json
import time

from agenttime_tui.views.formats import iso

THREAD = "01b00000-0000-7000-8000-000000000001"
TOKENS = 1100  # of each reply
EXITED = "Process exited with code 0"


def thread_id(number):
    """A larger number is a later id."""
    return f"01b{number:05x}-0000-7000-8000-000000000001"


class Rollout:
    """Each method adds lines after the last, and returns the rollout. Nothing is on disk until `write`."""

    def __init__(self, user, start, thread=THREAD, file_id="", replies=0, **meta):
        name = f"{thread}_{file_id}" if file_id else thread
        dated = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", time.gmtime(start))
        self.path = user.codex / "sessions" / f"{dated}-{name}.jsonl"
        self.at, self.lines, self.replies = start, [], replies
        self.meta = {"id": thread, "cwd": str(user.home), "cli_version": "0.177.4", "source": "cli", **meta}
        self.line("session_meta", self.meta)

    def line(self, kind, payload, after=0):
        self.at += after
        self.lines.append(
            {"timestamp": iso(self.at), "ordinal": len(self.lines), "type": kind, "payload": payload}
        )
        return self

    def event(self, what, after=0, **fields):
        return self.line("event_msg", {"type": what, **fields}, after)

    def item(self, what, after=0, **fields):
        return self.line("response_item", {"type": what, **fields}, after)

    def prompt(self, after=0, model="gpt-6", **fields):
        self.event("task_started", after, **fields).line("turn_context", {"model": model})
        return self.event("user_message", message="PRIVATE")

    def call(self, tool="exec_command", after=10, **arguments):
        self.call_id = f"call_{self.at + after}"
        return self.item(
            "function_call", after, name=tool, arguments=json.dumps(arguments), call_id=self.call_id
        )

    def output(self, after=30, text=EXITED):
        return self.item("function_call_output", after, call_id=self.call_id, output=text)

    def usage(self, after=0, limits=None, replies=1, **more):
        self.replies += replies
        last = {"input_tokens": 1000, "output_tokens": 100, **more}
        totals = {name: tokens * self.replies for name, tokens in last.items()}
        info = {"last_token_usage": last, "total_token_usage": totals}
        return self.event("token_count", after, info=info, rate_limits=limits)

    def complete(self, after=0, **fields):
        return self.event("task_complete", after, **fields)

    def turn(self, after=0, limits=None, **fields):
        """30 s of the model and 30 s of one call."""
        return self.prompt(after, **fields).call().output().usage(20, limits).complete()

    def write(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        return self
