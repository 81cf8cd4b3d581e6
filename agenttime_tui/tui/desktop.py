"""Desktop notices. Each goes one way, through the system's notifier or the terminal, so none comes twice."""

import html
import os
import shutil
import sys
from collections.abc import Callable
from typing import NamedTuple

from agenttime_tui.text import clean
from agenttime_tui.tui.programs import ask_tmux, over_ssh, succeeds

# The terminals that show a notice of ours, by TERM_PROGRAM and by TERM.
_SHOWING_PROGRAMS = ("iTerm.app", "WezTerm", "ghostty", "WarpTerminal")
_SHOWING_TERMS = ("xterm-kitty", "xterm-ghostty", "foot")
_BODY_SIGNS = 400
_APPLE_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
# Windows shows a toast only in the name of an installed program, so it goes out as PowerShell's.
_TOAST_SCRIPT = (
    "$ErrorActionPreference = 'Stop'; "
    "$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, "
    "ContentType = WindowsRuntime]; "
    "$xml = $toasts::GetTemplateContent('ToastText02'); "
    "$texts = $xml.GetElementsByTagName('text'); "
    "$texts.Item(0).InnerText = $env:AGENTTIME_HEADING; "
    "$texts.Item(1).InnerText = $env:AGENTTIME_BODY; "
    "$sender = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'; "
    "$toasts::CreateToastNotifier($sender).Show([Windows.UI.Notifications.ToastNotification]::new($xml))"
)


class _Command(NamedTuple):
    words: list[str]
    variables: dict[str, str] | None = None


async def notify(heading: str, body: str, to_terminal: Callable[[str], None]) -> None:
    # With our name before it, no heading reads as an option.
    heading, body = f"agenttime: {clean(heading)}", clean(body, _BODY_SIGNS)
    command = _notifier(heading, body)
    if await _reason_for_terminal() or not await succeeds(command.words, variables=command.variables):
        to_terminal(_sequence(heading, body))


async def how_notices_go() -> str:
    """For `doctor`."""
    program = _notifier("", "").words[0]
    reason = await _reason_for_terminal()
    if not reason and shutil.which(program):
        return f"through {program}"
    way = f"through the terminal, since {reason or f'{program} is not installed'}"
    if "TMUX" in os.environ and await ask_tmux("show-options", "-Apv", "allow-passthrough") != "all":
        return f"{way}; in tmux they need `set -g allow-passthrough all` (before tmux 3.4, `on`)"
    return way


async def _reason_for_terminal() -> str:
    if await over_ssh():
        return "this is an SSH session"
    if any(name in os.environ for name in ("TMUX", "STY", "ZELLIJ")):
        return ""  # the pane may be hidden or detached, and its variables may be another terminal's
    if os.environ.get("TERM_PROGRAM") in _SHOWING_PROGRAMS or _term_is(*_SHOWING_TERMS):
        return "it shows them itself"
    return ""


def _notifier(heading: str, body: str) -> _Command:
    """The text comes from logs, so it is only ever an argument or a variable, and never part of a script."""
    if sys.platform == "darwin":
        return _Command(["osascript", "-e", _APPLE_SCRIPT, "--", heading, body])
    if sys.platform == "win32" or "WSL_DISTRO_NAME" in os.environ:
        texts = {"AGENTTIME_HEADING": heading, "AGENTTIME_BODY": body}
        passed_to_windows = ":".join(filter(None, [os.environ.get("WSLENV"), *texts]))
        words = ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", _TOAST_SCRIPT]
        return _Command(words, texts | {"WSLENV": passed_to_windows})
    # notify-send reads backslash escapes in a body, and the desktop reads markup.
    body = html.escape(body, quote=False).replace("\\", "\\\\")
    return _Command(["notify-send", "--app-name=agenttime", "--", heading, body])


def _sequence(heading: str, body: str) -> str:
    """Terminals know one of two forms, and a few know both and would show it twice."""
    heading, body = heading.replace(";", ","), body.replace(";", ",")
    if "VTE_VERSION" in os.environ or _term_is("rxvt", "foot"):
        sequence = f"\x1b]777;notify;{heading};{body}\x07"
    else:
        sequence = f"\x1b]9;{heading}: {body}\x07"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if "TMUX" in os.environ else sequence


def _term_is(*names: str) -> bool:
    return os.environ.get("TERM", "").startswith(names)
