"""Runs the system's small programs beside the screen, which never waits for them."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE

TIMEOUT_S = 10.0
_SSH_VARIABLES = ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")


async def succeeds(words: Sequence[str], given: str = "", variables: Mapping[str, str] | None = None) -> bool:
    """Its output is not read: a clipboard's program leaves a child behind that holds it open."""
    return await _run(words, given, variables or {}, DEVNULL) is not None


async def ask_tmux(*words: str) -> str:
    """Empty outside tmux, or if it gives no answer."""
    if "TMUX" not in os.environ:
        return ""
    return await _run(["tmux", *words], "", {}, PIPE) or ""


async def over_ssh() -> bool:
    """A pane keeps the variables that it began with, whereas tmux has those of the latest to attach."""
    if latest := await ask_tmux("show-environment", "SSH_CONNECTION"):
        return not latest.startswith("-")
    return any(os.environ.get(name) for name in _SSH_VARIABLES)


async def _run(words: Sequence[str], given: str, variables: Mapping[str, str], output: int) -> str | None:
    """None if it is missing, fails or hangs."""
    try:
        process = await asyncio.create_subprocess_exec(
            *words,
            stdin=PIPE,
            stdout=output,
            stderr=DEVNULL,
            env={**os.environ, **variables},
            start_new_session=True,
        )
    except OSError:
        return None
    try:
        said, _ = await asyncio.wait_for(process.communicate(given.encode()), TIMEOUT_S)
    except TimeoutError:
        return None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return None if process.returncode else (said or b"").decode(errors="replace").strip()
