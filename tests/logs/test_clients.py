"""Whether a client still runs, as `doctor` counts them, and what `status` does with its input."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from runs import write_client

MACOS_START = "Thu Aug 27 13:27:17 2026"
WINDOWS_START = "134374313248442634"
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture
def process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as started:
        yield started
        started.kill()


def verdict(user, pid, **fields):
    write_client(user.claude, "session", pid, **fields)
    said = user.text("doctor")
    return next(word for word in ("running", "dead", "that cannot") if f"1 {word}" in said)


def test_a_client_runs_until_it_is_killed(user, process):
    own = {"procStart": MACOS_START, "startedAt": time.time() * 1000}
    assert verdict(user, process.pid, **own) == "running"
    process.kill()
    process.wait()
    assert verdict(user, process.pid, **own) == "dead"


def test_a_process_that_began_after_the_client_has_only_its_pid(user, process):
    assert verdict(user, process.pid, procStart=MACOS_START, startedAt=(time.time() - 600) * 1000) == "dead"


@only_linux
def test_on_linux_the_clients_own_count_of_ticks_decides(user, process):
    ticks = int(Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[19])
    assert verdict(user, process.pid, procStart=str(ticks)) == "running"
    assert verdict(user, process.pid, procStart=str(ticks - 1)) == "dead"


@only_linux
def test_a_killed_client_that_its_parent_has_not_waited_for_is_dead(user, process):
    process.kill()
    while psutil.Process(process.pid).status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert verdict(user, process.pid) == "dead"


@pytest.mark.parametrize("domain", ["linux:f00d:pid:[1]", "win32:another-machine"])
def test_nothing_is_told_of_a_process_elsewhere(user, process, domain):
    assert verdict(user, process.pid, procStartFt=WINDOWS_START, pidDomain=domain) == "that cannot"


def test_status_does_not_wait_for_an_input_that_stays_open(user):
    with user.start("status", stdin=subprocess.PIPE) as status:
        assert status.wait(timeout=30) == 0


def test_status_loads_no_process_library_while_there_is_no_client(user):
    script = "import sys; from agenttime_tui.cli import main; main(['status']); print(*sys.modules)"
    assert (
        "psutil" not in subprocess.check_output([sys.executable, "-c", script], input="", text=True).split()
    )
