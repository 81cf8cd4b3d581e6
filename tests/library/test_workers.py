"""The processes that read a large backlog never outlive the command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from agenttime_tui.demo.logs import RunLog

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals, `ps` and process groups")

START = 1_790_000_000.0


def backlog(user, filler_lines=0):
    """Four runs of 12 MB, which is enough for workers. Tiny lines keep them busy for longer."""
    for number in range(4):
        log = RunLog(user.claude, f"wf_0000000{number}-000")
        agent = log.agent("build", "Build", START + number * 1000).work(60 * (number + 1)).done()
        log.record()
        log.write()
        with open(agent.path, "ab") as transcript:
            transcript.write(b'{"filler": "%s"}\n' % (b"x" * 12_000_000) + b"{}\n" * filler_lines)


def members(group):
    """The processes of a group that have not ended."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid=,stat="], text=True)
    rows = map(str.split, table.splitlines())
    return [int(pid) for pid, own, state in rows if int(own) == group and state[0] != "Z"]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (answer := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return answer


@contextmanager
def indexing(user):
    """The command, in a process group of its own, once its workers run."""
    backlog(user, filler_lines=2_000_000)
    with user.start("runs", "--csv", start_new_session=True) as command:
        try:
            assert eventually(lambda: len(members(command.pid)) > 1)
            yield command
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(command.pid, signal.SIGKILL)


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM"])
def test_workers_end_with_their_parent(user, ending):
    with indexing(user) as command:
        command.send_signal(getattr(signal, ending))
        assert command.wait(20) == -getattr(signal, ending)
        assert eventually(lambda: not members(command.pid))


@pytest.mark.parametrize(
    "send", [os.kill, getattr(os, "killpg", None)], ids=["to the parent", "as a terminal"]
)
def test_ctrl_c_ends_them_all_without_a_word(user, send):
    with indexing(user) as command:
        send(command.pid, signal.SIGINT)
        assert command.communicate(timeout=20) == ("", "")
        assert command.returncode == 130
        assert eventually(lambda: not members(command.pid))


def test_the_parent_reads_what_a_killed_worker_did_not(user):
    with indexing(user) as command:
        os.kill(max(set(members(command.pid)) - {command.pid}), signal.SIGKILL)
        out, _ = command.communicate(timeout=60)
    assert (command.returncode, out.count("completed")) == (0, 4)


def test_workers_give_the_figures_that_one_process_does(user, monkeypatch):
    backlog(user)
    by_workers, _ = user.start("runs", "--csv").communicate(timeout=60)
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "another"))
    monkeypatch.setattr("agenttime_tui.library.catching_up._LARGE_BYTES", float("inf"))
    assert by_workers.count("completed") == 4
    assert by_workers == user.text("runs", "--csv")


def test_workers_that_cannot_be_forked_give_the_same(user, monkeypatch):
    """As on macOS and Windows."""
    backlog(user)
    forked, _ = user.start("runs", "--csv").communicate(timeout=60)
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "another"))
    monkeypatch.setattr("threading.active_count", lambda: 2)
    monkeypatch.setattr("agenttime_tui.library.library.Library.read", None)  # workers must do it all
    assert user.text("runs", "--csv") == forked
