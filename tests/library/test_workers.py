"""The processes that read a large backlog never outlive the command."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from conftest import SHARED, needs_shared
from runs import write_client, write_history

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import write_sessions
from agenttime_tui.timing.model import OVER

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


def split_and_whole(user, monkeypatch):
    """The runs as JSON and as an export: read with each agent as a part, and read in one process."""
    monkeypatch.setattr("agenttime_tui.library.backlog._PART_BYTES", 1)
    monkeypatch.setattr("agenttime_tui.library.backlog._LARGE_SHARE", 0)
    for module in ("catching_up", "library"):  # what they note of a client has the present time
        monkeypatch.setattr(f"agenttime_tui.library.{module}.clients", lambda where: [])
    results = []
    for large_bytes in (0, float("inf")):
        monkeypatch.setattr("agenttime_tui.library.catching_up._LARGE_BYTES", large_bytes)
        shutil.rmtree(user.data, ignore_errors=True)
        ended = [run for run in user.json("runs") if run["state"] in OVER]
        results.append((ended, user.text("history", "export").splitlines()[1:]))
    return results


def test_a_run_that_is_split_among_workers_is_the_same_and_goes_on(user, monkeypatch):
    log = RunLog(user.claude, "wf_large")
    agents = [log.agent(f"b{n}", "Build", START + n).work(900 + 60 * n).done() for n in range(5)]
    log.record()
    log.write(START + 500)
    with open(agents[2].path, "ab") as transcript:
        transcript.write(b"damaged\n")
    split, whole = split_and_whole(user, monkeypatch)
    assert split == whole and split[0][0]["skipped_lines"] == 1
    shutil.rmtree(user.data)
    monkeypatch.setattr("agenttime_tui.library.catching_up._LARGE_BYTES", 0)
    user.text("runs")
    log.write()
    run = user.json("report")
    assert (run["tokens"], run["skipped_lines"]) == (sum(agent.tokens for agent in agents), 1)


@needs_shared
def test_real_runs_that_are_split_among_workers_are_the_same(user, monkeypatch):
    for projects in (SHARED / "real-logs").rglob("projects"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(projects.parent))
        if any(projects.rglob("journal.jsonl")):
            split, whole = split_and_whole(user, monkeypatch)
            assert split == whole


@pytest.mark.parametrize("threads", [1, 2], ids=["forked", "spawned"])
@pytest.mark.parametrize(("command", "module"), [("runs", "run_objects"), ("backtest", "backtest")])
def test_workers_go_through_history_as_one_process_does(user, monkeypatch, command, module, threads):
    write_history(user.claude)
    user.configure('leave_out = ["wf_past1"]')
    monkeypatch.setattr("threading.active_count", lambda: threads)
    with monkeypatch.context() as patch:
        patch.setattr(f"agenttime_tui.cli.{module}._MANY_RUNS", 2)
        patch.setattr("agenttime_tui.estimates.all_projects._WORKERS_FROM", 2)
        by_workers = user.json(command, "--gap", "4m")
    assert by_workers and by_workers == user.json(command, "--gap", "4m")


def test_workers_summarize_sessions_as_one_process_does(user, monkeypatch):
    write_sessions(str(user.claude), "/srv/shop", START)
    alone = user.json("sessions")
    shutil.rmtree(user.data)
    monkeypatch.setattr("agenttime_tui.sessions.stored._LARGE_BYTES", 0)
    assert len(alone["sessions"]) == 5 and user.json("sessions") == alone


def test_a_long_quiet_run_lives_on_with_its_client_though_a_worker_read_it(user, monkeypatch):
    log = RunLog(user.claude, "wf_quiet")
    log.agent("build", "Build", time.time() - 8 * 3600).work(60).call()
    log.write()
    write_client(user.claude, log.session)
    monkeypatch.setattr("agenttime_tui.library.catching_up._LARGE_BYTES", 0)
    assert "Build" in user.text("status")
