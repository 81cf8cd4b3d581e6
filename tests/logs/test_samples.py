"""The published tables, and logs that the real client and other people wrote."""

import json
import re
import shutil
import sys

import pytest
from conftest import SHARED, needs_shared
from runs import kinds, open_library, stage

from agenttime_tui.alerts.rules import alerts_of
from agenttime_tui.forecast.outlook import NO_OUTLOOK
from agenttime_tui.views.formats import iso

pytestmark = needs_shared
SCENARIOS = SHARED / "real-logs/claude-code"
PUBLIC = SHARED / "real-logs/public"
WORKFLOWS = sorted(
    path.parent.name for path in SCENARIOS.glob("*/truth.json") if "plain" not in path.parent.name
)


def cells(markdown):
    rows = [line for line in markdown.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in row.strip("|").split("|")][:8] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "footer"),
    [
        (
            "wf_e3c484d2-242",
            ["Elapsed 2:43: working 2:43. Agent time 3:09", "No gaps", "2:43, 6 agents, 1,491,785 tokens"],
        ),
        (
            "wf_4b9ab0eb-3cd --by label",
            [
                "Elapsed 18:00: working 16:08 + lost to limits 1:04 + other waiting 0:49.",
                "Agent time 30:24",
                "06:26 to 07:30 (1:04), usage limit",
                "17:41 to 18:27 (0:47), idle",
                "of the last launch only: 3:11, 26 agents, 2,008,447 tokens",
            ],
        ),
    ],
)
def test_published_tables_cell_for_cell(user, arguments, footer):
    published = (
        (SHARED / "examples/README.md").read_text().split(f"`report {arguments}`")[1].split("Footer")[0]
    )
    report = ["report", *arguments.split(), "--logs", SHARED / "examples/claude"]
    assert cells(user.text(*report, "--format", "markdown")) == cells(published)
    text = user.text(*report)
    assert [re.split(r"  +", line)[:8] for line in text.splitlines()[2 : 2 + len(cells(published))]] == cells(
        published
    )
    assert all(figure in text for figure in footer)


def test_public_runs_give_their_expected_figures(user):
    for run_id, expected in json.loads((PUBLIC / "expected.json").read_text())["workflows"].items():
        run = user.json("report", run_id, "--logs", PUBLIC / "claude")
        assert (run["name"], run["times_from"]) == (expected["name"], expected["times_from"])
        assert run["state"] == expected["status"].replace("killed", "stopped")
        assert [own["name"] for own in run["stages"]] == list(expected["stages"])
        for ours, theirs in [(run, expected), *zip(run["stages"], expected["stages"].values(), strict=True)]:
            for key in ("agents", "start", "end", "wall_s", "working_s"):
                assert ours[key] == theirs[key]
            assert ours["agent_s"] == theirs["agent_time_s"]
        if "tokens" in expected:
            names = (
                "input_tokens",
                "output_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
            )
            assert list(run["token_usage"].values()) == [expected["tokens"][name] for name in names]
            assert run["steps"] == expected["tool_calls"]


def truth_of(scenario):
    return json.loads((SCENARIOS / scenario / "truth.json").read_text())


def report(user, scenario, at=None):
    return user.json("report", "--logs", SCENARIOS / scenario, *(["--at", iso(at)] if at else []))


@pytest.mark.parametrize("scenario", WORKFLOWS)
def test_working_time_is_what_the_mock_measured(user, scenario):
    truth = truth_of(scenario)
    # A killed client is known to be dead only on Linux; anywhere, a day's silence ends the run.
    run = report(user, scenario, truth["actions"][-1]["at"] + 86400)
    assert len(run["stages"]) == len(truth["stages"])
    for measured in truth["stages"]:
        own = stage(run, measured["stage"] or "(no stage)")
        assert own["agents"] == measured["transcripts"]
        asked_s = (
            11.9 if (scenario, own["name"]) == ("workflow-observed", "Commit") else 0
        )  # for a permission
        assert own["working_s"] == pytest.approx(measured["unionSeconds"] - asked_s, abs=2)


@pytest.mark.parametrize(
    ("scenario", "state", "lost", "planned"),
    [
        ("clean", "completed", 0, []),
        ("retry-429", "completed", 0, []),
        ("stall", "completed", 0, []),
        ("stop-resume", "completed", 0, []),
        ("usage-limit-pause", "completed", 0, []),
        ("workflow-observed", "completed", 0, []),
        ("pipeline", "completed", 1, ["Release"]),
        ("retries-exhausted", "failed", 2, []),
        ("usage-limit", "failed", 6, []),
        ("script-error", "failed", 0, ["Commit"]),
        ("killed", "stopped", 2, ["Fix", "Commit"]),
        ("resume-new-session", "stopped", 1, ["Commit"]),
    ],
)
def test_how_each_scenario_ends(user, scenario, state, lost, planned):
    run = report(user, scenario, truth_of(scenario)["actions"][-1]["at"] + 86400)
    assert (run["state"], run["lost"], run["planned"]) == (state, lost, planned)
    assert ("agent_lost" in kinds(run)) == (lost > 0)
    assert len(user.json("runs", "--logs", SCENARIOS / scenario)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the sample's client ran on Linux")
def test_a_killed_client_is_known_by_its_leftover_file(user):
    shutil.copytree(SCENARIOS / "killed", user.claude, copy_function=shutil.copyfile)
    leftover = next((user.claude / "sessions").iterdir())
    leftover.write_text(json.dumps(json.loads(leftover.read_text()) | {"pidDomain": None}))
    run = user.json("report")
    assert (run["state"], kinds(run)[0]) == ("stopped", "client_gone")
    assert "verify:V1 and verify:V2" in run["alerts"][0]["message"]


def test_what_was_under_way_when_the_client_was_killed(user):
    run = report(user, "killed", truth_of("killed")["actions"][-1]["at"])
    assert {agent["label"]: agent["activity"] for agent in run["in_flight"]} == {
        "verify:V1": "tool",
        "verify:V2": "model",
    }


def test_pipeline_rounds_and_labels(user):
    run = report(user, "pipeline")
    assert [own["rounds"] for own in run["stages"]] == [1, 1, 1, 2, 1, 1]
    everything = user.text("report", "--logs", SCENARIOS / "pipeline", "--by", "label", "--format", "trace")
    assert "Do part" not in everything  # the client labels an unlabelled agent with its prompt
    assert b"Do part" not in (user.data / "history.db").read_bytes()


def test_a_pause_at_the_limit_is_waiting_even_after_the_reset(user):
    limit = next(action for action in truth_of("usage-limit-pause")["actions"] if "resetsAt" in action)
    for at in (limit["resetsAt"] - 5, limit["resetsAt"] + 60):
        run = report(user, "usage-limit-pause", at)
        assert (run["state"], kinds(run)) == ("limited", ["rate_limit"])
        assert run["alerts"][0]["resets_at"] == iso(limit["resetsAt"])
        assert stage(run, "Build")["working_s"] < 15
    assert kinds(report(user, "usage-limit-pause", limit["resetsAt"] + 82)) == []


def test_a_ruined_headless_run_asks_for_a_resume_after_the_reset(user):
    reset = truth_of("usage-limit")["actions"][-1]["resetsAt"]
    assert kinds(report(user, "usage-limit", reset - 60))[0] == "rate_limit"
    after = report(user, "usage-limit", reset + 60)
    assert kinds(after)[0] == "needs_resume"
    assert after["runs"][0] in after["resume"]


def test_a_plain_429_is_no_usage_limit(user):
    run = report(user, "retries-exhausted")
    assert set(kinds(run)) == {"agent_lost"}
    assert "Usage limit" not in user.text("snapshot", "--logs", SCENARIOS / "retries-exhausted")


def test_retries_show_as_such(user):
    start = truth_of("retry-429")["agents"][1]["spans"][0][0]
    run = report(user, "retry-429", start + 22)
    assert [(agent["label"], agent["activity"]) for agent in run["in_flight"]] == [("build1:B2", "retrying")]
    assert "build1:B2 needed 5 requests" in user.text("snapshot", "--logs", SCENARIOS / "retry-429")


def test_the_silent_stream_is_a_stall(user):
    start = truth_of("stall")["agents"][0]["spans"][0][0]
    assert report(user, "stall", start + 120)["alerts"] == []
    run = report(user, "stall", start + 280)
    assert (run["state"], kinds(run), run["alerts"][0]["agent"]) == ("stalled", ["stall"], "build1:B1")
    assert "build1:B1 waited 5m for the model" in user.text("snapshot", "--logs", SCENARIOS / "stall")


def test_a_stop_counts_until_the_resume(user, tmp_path):
    stop, resume = (action["at"] for action in truth_of("stop-resume")["actions"][2:4])
    shutil.copytree(SCENARIOS / "stop-resume", user.claude, copy_function=shutil.copyfile)
    killed = next((user.claude / "snapshots").rglob("wf_*.json"))
    final = next((user.claude / "projects").rglob("wf_*.json"))
    for record in (killed.read_bytes(), final.read_bytes()):  # as a watch would have seen them
        final.write_bytes(record)
        user.json("report")
    assert user.json("report", "--at", iso(stop + 5))["state"] == "stopped"
    assert user.json("report", "--at", iso(resume + 2))["state"] == "running"
    assert user.json("report")["agents"] == 7


@pytest.mark.parametrize(
    "logs", [PUBLIC / "claude", *(SCENARIOS / name for name in WORKFLOWS if name != "stall")]
)
def test_healthy_real_runs_raise_no_stall(user, logs):
    user.text("runs", "--logs", logs)
    library, moments = open_library(), 0
    for summary in library.summaries():
        recording = library.recording(summary.id)
        for second in range(int(summary.end - summary.start) + 1):
            if run := recording.until(summary.start + second).snapshot(summary.start + second):
                moments += 1
                alerts = alerts_of(run, NO_OUTLOOK)
                assert not [
                    a for a in alerts if a.kind in ("stall", "retry_loop") or a.subject == "throttling"
                ]
    assert moments
