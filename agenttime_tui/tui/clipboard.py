"""The system's clipboard. A terminal may ignore a request to copy, and never says whether it did."""

import os
import sys

from agenttime_tui.tui.programs import over_ssh, succeeds


async def copy_by_system(text: str, what: str) -> str:
    """For use once the terminal has been asked. Returns what to tell the user of `what`."""
    for words in await _programs():
        if await succeeds(words, text):
            return f"Copied {what}."
    # With its default settings tmux drops a pane's own request, but passes this one on.
    if "TMUX" in os.environ and await succeeds(["tmux", "load-buffer", "-w", "-"], text):
        return f"Put {what} in tmux's buffer, and asked the terminal to copy it."
    return f"Asked the terminal to copy {what}; not all terminals do."


async def _programs() -> list[list[str]]:
    """Over SSH they would fill the clipboard of a machine at which nobody sits."""
    if await over_ssh():
        return []
    programs = []
    if sys.platform == "darwin":
        programs.append(["pbcopy"])
    if "WAYLAND_DISPLAY" in os.environ:
        programs.append(["wl-copy"])
    if "DISPLAY" in os.environ:
        programs += [["xclip", "-selection", "clipboard"], ["xsel", "-ib"]]
    return programs
