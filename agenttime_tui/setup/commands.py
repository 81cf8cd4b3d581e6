"""The shell commands that `setup` puts in the settings, and how it knows them again.

The user's own status line stays inside its command, so it outlives agenttime and its data folder.
"""

import os
import re
import shlex
import shutil
import sys

from agenttime_tui.errors import Problem

_END = "; exit 0 # agenttime setup"  # any other status would hide the line, or show as a hook's error
_GIVE = """printf '%s\\n' "$input" | """
_BEFORE_OWN = f"input=$(cat); own=$({_GIVE}eval "
_AFTER_OWN = f"""); printf '%s\\n' "$own"; {_GIVE}"""
_QUOTED = r"""(?:'[^']*'|"'"|[\w@%+=:,./-])++"""  # as shlex.quote writes it
_OURS = rf"(?:AGENTTIME_HOME={_QUOTED} )?(?P<program>{_QUOTED})(?: -P -m agenttime_tui)? (?:status|hook)"
_WHOLE = re.compile(
    rf"(?:{re.escape(_BEFORE_OWN)}(?P<own>{_QUOTED}){re.escape(_AFTER_OWN)})?{_OURS}{re.escape(_END)}"
)


def this_program() -> str:
    """With its whole path and its data folder, since the client may have another environment."""
    if sys.platform == "win32" and not (os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which("git")):
        raise Problem("On Windows, setup needs Git Bash. Without it, connect by hand: see docs/install.md.")
    words = [sys.executable, "-P", "-m", "agenttime_tui"]  # -P: a project's own files must not be imported
    if os.path.basename(sys.argv[0]) == "agenttime" and os.access(sys.argv[0], os.X_OK):
        words = [os.path.abspath(sys.argv[0])]
    if home := os.environ.get("AGENTTIME_HOME"):
        return f"AGENTTIME_HOME={shlex.quote(os.path.abspath(os.path.expanduser(home)))} {shlex.join(words)}"
    return shlex.join(words)


def hook_command(program: str) -> str:
    return f"{program} hook{_END}"


def status_command(program: str, own: str) -> str:
    """`own` is the user's command, if there is one. Both get the client's input, and its line comes first."""
    if not own:
        return f"{program} status{_END}"
    return f"{_BEFORE_OWN}{shlex.quote(own)}{_AFTER_OWN}{program} status{_END}"


def is_from_setup(command: object) -> bool:
    return isinstance(command, str) and _WHOLE.fullmatch(command) is not None


def own_command(command: str) -> str:
    """The user's, within one that is from `setup`."""
    return _part(command, "own")


def program_path(command: str) -> str:
    return _part(command, "program")


def _part(command: str, name: str) -> str:
    found = _WHOLE.fullmatch(command)
    return shlex.split(found[name])[0] if found and found[name] else ""
