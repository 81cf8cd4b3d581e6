"""Runs at every tool call, so it loads no parser, store or reader until it has to."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse

EXAMPLES = """
echo '{"hook_event_name": "UserPromptSubmit", "session_id": "trial"}' | agenttime hook
"""

_MAX_INPUT_BYTES = 64 << 20


def configure(parser: "argparse.ArgumentParser") -> None:
    """It takes the client's JSON on standard input, and no options."""


def run(options: object = None) -> int:
    """Whatever goes wrong, the agent goes on and hears nothing of it."""
    with suppress(Exception, KeyboardInterrupt):
        from agenttime_tui.hook.respond import respond
        from agenttime_tui.logs.hook_input import hook_output

        if not sys.stdin.isatty():
            given = json.loads(sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode("utf-8-sig", "replace"))
            if text := respond(given, time.time()):
                # Past Python's buffer, which would complain at exit of a closed pipe.
                os.write(1, json.dumps(hook_output(given, text)).encode() + b"\n")
    return 0
