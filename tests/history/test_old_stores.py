"""Every release opens the stores of all earlier ones, whole. Their runs are simulated, and their logs gone.

Never make these files again: add a pair for each new format.
"""

import json
import shutil
from pathlib import Path

import pytest

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.history.schema import FORMAT

STORES = Path(__file__).resolve().parents[2] / "fixtures/stores"


def holds(found, expected):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.mark.parametrize("from_events_alone", [False, True])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_store_opens_whole(user, monkeypatch, version, from_events_alone):
    if from_events_alone:
        monkeypatch.setattr("agenttime_tui.library.revisions.REVISION", 10_000)
    user.data.mkdir()
    shutil.copyfile(STORES / f"format-{version}.db", user.data / "history.db")
    forgotten = RunLog(user.claude, "wf_forgotten")
    forgotten.agent("build", "Build", 1_790_000_000).done()
    forgotten.write()
    expected = json.loads((STORES / f"format-{version}.json").read_text())
    assert holds({"runs": user.json("runs"), "sessions": user.json("sessions")["sessions"]}, expected)
    assert user.json("report", "wf_eventful", "--at", "2026-09-26T15:30Z")["state"] == "limited"
    assert not list(user.data.glob("*damaged*"))
