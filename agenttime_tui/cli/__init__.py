"""The command line. Each command is a module with `EXAMPLES`, `configure` and `run`, imported when used."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

from agenttime_tui.errors import Problem

COMMAND_GROUPS = {
    "watch a run": {
        "watch": "the live screen (the default command)",
        "status": "one line, for a status bar",
        "snapshot": "save the screen as PNG, SVG, Markdown or text",
        "demo": "the live screen on a simulated run, to try it out",
    },
    "look back": {
        "report": "a run's stage table",
        "runs": "history: a row a run, a column a stage",
        "replay": "the screen on a past run, with speed, pause and seek",
        "backtest": "how good the forecasts have been",
    },
    "estimate a workflow": {
        "estimate": "how long a piece of work will take",
        "audit": "an estimate against what happened",
    },
    "plain sessions and their tasks": {
        "sessions": "model, tool and human time of plain sessions",
        "context": "an agent's inputs for estimating a task",
        "score": "score an agent's estimate by the rubric",
    },
    "set up and maintain": {
        "setup": "connect the status line and the hook to Claude Code",
        "hook": "the Claude Code hook that gives agents a clock",
        "history": "export, import or forget history",
        "doctor": "what was found and what was skipped",
        "completion": "a shell's completion script",
    },
}
COMMANDS = {name: what for group in COMMAND_GROUPS.values() for name, what in group.items()}


def main(arguments: list[str] | None = None) -> int:
    if arguments is not None:
        return _run(arguments)
    # Imports and events make many objects and no cycles. Searching them, and all again at exit, is waste.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if sys.argv[1:2] not in (["status"], ["hook"]):
        return _run(sys.argv[1:])
    # These run every few seconds, and tidying up would take a tenth of their time.
    gc.disable()
    os._exit(_run(sys.argv[1:]))


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        # To its client, status 2 would mean "block this call": so no parser, and nothing for a bad option.
        return 0 if arguments[1:] else int(import_module("agenttime_tui.cli.hook").run())
    # Python gives None for a stream that was closed before it started.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        command, options = _parse(arguments)
        status: int = import_module(f"agenttime_tui.cli.{command}").run(options) or 0
        sys.stdout.flush()
        return status
    except Problem as problem:
        print(f"agenttime: {problem}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 0
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"agenttime: {where}{error.strerror or type(error).__name__}", file=sys.stderr)
    except Exception as error:
        print(crash_report(error), file=sys.stderr)
    return 1


def _parse(arguments: list[str]) -> tuple[str, object]:
    if arguments == ["status"]:  # it runs every few seconds, and a parser would take a tenth of its time
        return "status", import_module("agenttime_tui.cli.status").NO_OPTIONS
    from agenttime_tui.cli.parsing import parse

    return parse(arguments)


def crash_report(error: BaseException) -> str:
    """Where it happened, without the message or any value: they could quote a log."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    places = [f"  {os.sep.join(f.filename.split(os.sep)[-2:])}:{f.lineno} in {f.name}" for f in frames]
    advice = "Please report this, with the output of `agenttime doctor`."
    return "\n".join([f"agenttime: crashed with {type(error).__name__} at", *places, advice])
