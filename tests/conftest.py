import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from agenttime_tui.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the sample logs are not beside the checkout")
DESKTOP_VARIABLES = (
    "TMUX", "STY", "ZELLIJ", "TERM_PROGRAM", "VTE_VERSION", "WSL_DISTRO_NAME",
    "DISPLAY", "WAYLAND_DISPLAY", "SSH_CLIENT", "SSH_TTY",
)  # fmt: skip


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class User:
    """Someone at a terminal, with a home folder of their own."""

    def __init__(self, home, capsys):
        self.home, self._capsys = home, capsys
        self.claude, self.codex, self.data = home / "claude", home / "codex", home / "agenttime"

    def run(self, *arguments):
        self._capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *self._capsys.readouterr())

    def text(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--format", "json"))

    def start(self, *arguments, **options):
        """The command as a process of its own."""
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        return subprocess.Popen(
            [sys.executable, "-m", "agenttime_tui", *map(str, arguments)], **pipes | options
        )

    def configure(self, toml):
        self.data.mkdir(exist_ok=True)
        (self.data / "config.toml").write_text(toml)


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch, capsys):
    """No test sees the real home folder, logs or history."""
    home = tmp_path / "home"
    home.mkdir()
    someone = User(home, capsys)
    folders = {
        "CLAUDE_CONFIG_DIR": someone.claude,
        "CODEX_HOME": someone.codex,
        "AGENTTIME_HOME": someone.data,
    }
    for name, folder in (folders | {"HOME": home, "USERPROFILE": home}).items():
        monkeypatch.setenv(name, os.fspath(folder))
    for name in ("NO_COLOR", *DESKTOP_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    # As over SSH, no test reaches the real desktop's notifier or clipboard.
    monkeypatch.setenv("SSH_CONNECTION", "a test")
    monkeypatch.chdir(home)
    return someone
