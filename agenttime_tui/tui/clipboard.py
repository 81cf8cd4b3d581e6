"""The system's clipboard, for terminals that ignore a request to copy (macOS Terminal, GNOME Terminal)."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress


def copy_by_system(text: str) -> None:
    programs = []
    if sys.platform == "darwin":
        programs.append(["pbcopy"])
    if "WAYLAND_DISPLAY" in os.environ:
        programs.append(["wl-copy"])
    if "DISPLAY" in os.environ:
        programs += [["xclip", "-selection", "clipboard"], ["xsel", "-ib"]]
    if words := next((words for words in programs if shutil.which(words[0])), None):
        with suppress(OSError, subprocess.SubprocessError):
            quiet = subprocess.DEVNULL
            subprocess.run(words, input=text.encode(), stdout=quiet, stderr=quiet, timeout=2)
