"""How a notice and a copy leave the screen, with stand-ins for the system's programs."""

import asyncio
import json
import sys
import time

import pytest
from processes import in_terminal, on_linux
from runs import HOUR, live_run
from screens import terminal

from agenttime_tui.tui import desktop, programs

pytestmark = on_linux
HOSTILE = """-u "x" $(touch made) `touch made`'; <b>&\\n"""


class System:
    def __init__(self, folder):
        self.folder = folder

    def install(self, name, then=""):
        """`then` is Python that it runs once it has noted its call."""
        noted = "{'words': sys.argv[1:], 'input': sys.stdin.read(), 'variables': dict(os.environ)}"
        note = (
            f"print(json.dumps({noted}), file=open({str(self.folder / name)!r} + '.calls', 'a'), flush=True)"
        )
        (self.folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{note}\n{then}\n")
        (self.folder / name).chmod(0o755)

    def calls(self, name):
        path = self.folder / f"{name}.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A local desktop that has no programs yet."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("SSH_CONNECTION")
    return System(tmp_path / "bin")


async def sent_to_terminal(heading="shop › backlog", body="It stalled."):
    sequences = []
    await desktop.notify(heading, body, sequences.append)
    return sequences


def test_a_watch_tells_the_system_once_and_goes_on_while_the_notifier_hangs(user, system):
    system.install("notify-send", "time.sleep(5)")
    log, agent = live_run(user.claude, name="--help")
    log.write()
    with in_terminal("watch") as screen:
        screen.until("healthy")
        agent.limit(time.time() + HOUR, 1)
        log.write()
        screen.until("limited")
        screen.type("?")
        screen.until("Help")
        while not system.calls("notify-send") and screen.process.poll() is None:
            screen.read()
        assert "\x1b]9;" not in screen.output
        screen.type("q")
        screen.until("\x1b[?1049l")
        assert screen.process.wait(3) == 0
    (call,) = system.calls("notify-send")
    assert call["words"][-3:-1] == ["--", "agenttime: shop › --help"] and "Usage limit" in call["words"][-1]


@pytest.mark.parametrize(
    "name, value", [("SSH_TTY", "/dev/pts/1"), ("TERM_PROGRAM", "iTerm.app"), ("TERM", "xterm-kitty")]
)
async def test_over_ssh_and_in_a_terminal_that_shows_it_only_the_terminal_is_told(
    system, monkeypatch, name, value
):
    system.install("notify-send")
    monkeypatch.setenv(name, value)
    assert await sent_to_terminal() == ["\x1b]9;agenttime: shop › backlog: It stalled.\x07"]
    assert not system.calls("notify-send")


@pytest.mark.parametrize("fault", [None, "sys.exit(1)", "time.sleep(60)"])
async def test_the_terminal_is_told_when_the_notifier_is_missing_fails_or_hangs(system, monkeypatch, fault):
    monkeypatch.setattr(programs, "TIMEOUT_S", 0.5)
    if fault:
        system.install("notify-send", fault)
    assert len(await sent_to_terminal()) == 1


@pytest.mark.parametrize("attached, by_system", [("-SSH_CONNECTION", 1), ("SSH_CONNECTION=far", 0)])
async def test_in_tmux_the_latest_to_attach_decides(system, monkeypatch, attached, by_system):
    system.install("notify-send")
    system.install("tmux", f"print({attached!r})")
    monkeypatch.setenv("TMUX", "a server")
    monkeypatch.setenv("TERM_PROGRAM", "iTerm.app")
    sequences = await sent_to_terminal()
    assert len(system.calls("notify-send")) == by_system == 1 - len(sequences)
    assert all(sequence.startswith("\x1bPtmux;") for sequence in sequences)


async def test_text_stays_text_for_each_notifier(system, monkeypatch):
    for name in ("notify-send", "osascript", "powershell.exe"):
        system.install(name)
    assert not await sent_to_terminal(HOSTILE, HOSTILE)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    assert not await sent_to_terminal(HOSTILE, HOSTILE)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        assert not await sent_to_terminal(HOSTILE, HOSTILE)
    (linux,), (mac,), (windows,) = map(system.calls, ("notify-send", "osascript", "powershell.exe"))
    heading = f"agenttime: {HOSTILE}"
    assert linux["words"][-3:] == ["--", heading, HOSTILE.replace("<b>&\\", "&lt;b&gt;&amp;\\\\")]
    assert mac["words"][-3:] == ["--", heading, HOSTILE] and "touch" not in mac["words"][1]
    assert windows["variables"]["AGENTTIME_BODY"] == HOSTILE and "touch" not in str(windows["words"])
    assert "AGENTTIME_BODY" in windows["variables"]["WSLENV"]


async def test_copied_is_said_only_when_a_program_has_taken_the_text(user, system, monkeypatch):
    live_run(user.claude)[0].write()
    monkeypatch.setenv("DISPLAY", "a stand-in")
    system.install("xclip", "sys.exit(1)")
    async with terminal() as screen:
        await screen.shows("healthy")
        await screen.press("c")
        await screen.shows("Asked the terminal to copy")
        assert "Copied" not in screen.words
        system.install("xsel")
        await screen.press("c")
        await screen.shows("Copied")
        assert [call["input"] for call in system.calls("xsel")] == [screen.app.clipboard]


def test_doctor_says_how_notices_go_and_what_tmux_lacks(user, system, monkeypatch):
    assert "through the terminal, since notify-send is not installed" in user.text("doctor")
    monkeypatch.setenv("TMUX", "a server")
    system.install("tmux", "print('-SSH_CONNECTION' if 'show-environment' in sys.argv else 'on')")
    assert "allow-passthrough all" in user.text("doctor")
    system.install("notify-send")
    assert asyncio.run(desktop.how_notices_go()) == "through notify-send"
