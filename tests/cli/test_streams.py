"""Standard streams that are closed, or take nothing."""

import os

import pytest
from processes import on_linux
from runs import finished_run

pytestmark = on_linux


@pytest.mark.parametrize("closed", [0, 1, 2])
@pytest.mark.parametrize("command", ["report", "status", "runs --csv", "history export", "snapshot"])
def test_a_closed_stream_is_no_crash(user, command, closed):
    finished_run(user.claude).write()
    process = user.start(*command.split(), preexec_fn=lambda: os.close(closed))
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_output_to_a_full_disk_gives_one_line(user):
    finished_run(user.claude).write()
    with open("/dev/full", "w") as full:
        process = user.start("report", stdout=full)
        assert (process.communicate()[1], process.returncode) == ("agenttime: No space left on device\n", 1)
