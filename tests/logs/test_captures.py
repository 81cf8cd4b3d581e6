"""Logs that Claude Code 2.1.358 wrote against a mock API, and what a monitor must conclude of each."""

import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import SHARED
from runs import kinds, stage

from agenttime_tui.views.formats import iso

CAPTURES = Path(__file__).resolve().parents[2] / "fixtures/captures"


@pytest.fixture
def capture(user):
    def report(name, *arguments):
        folder = (
            CAPTURES / name if (CAPTURES / name).is_dir() else SHARED / "real-logs/claude-code/more" / name
        )
        if not folder.is_dir():
            pytest.skip("the sample logs are not beside the checkout")
        shutil.copytree(
            folder / "projects", user.claude / "projects", dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        for path in folder.glob("sessions/*.json"):  # this process stands for its client
            presence = json.loads(path.read_text()) | {"pid": os.getpid(), "procStart": "", "pidDomain": ""}
            (user.claude / "sessions").mkdir(exist_ok=True)
            (user.claude / "sessions" / f"{os.getpid()}.json").write_text(json.dumps(presence))
        return user.json("report", *arguments)

    return report


def test_exit_in_mid_run(capture):
    run = capture("exit-mid-run")
    assert (run["state"], run["ended_by"], run["lost"], run["planned"]) == ("stopped", "exit", 1, ["Commit"])


def test_a_move_to_the_background(capture):
    run = capture("background")
    assert (run["state"], kinds(run)[0], run["in_flight"]) == ("stopped", "needs_resume", [])


def test_a_pause(capture):
    run = capture("user-pause")
    assert (run["state"], run["lost"], run["alerts"], run["finish"]["p50"]) == ("paused", 0, [], None)


@pytest.mark.parametrize(("name", "advice"), [("no-credit", "Buy credit"), ("expired-login", "/login")])
def test_a_fault_of_the_account(capture, name, advice):
    run = capture(name)
    assert (run["state"], run["lost"]) == ("failed", 3)
    assert all(advice in alert["message"] for alert in run["alerts"])


def test_a_skip_and_a_restart_are_no_failures(capture):
    run = capture("skip-and-retry")
    assert (run["state"], run["lost"], run["skipped"], run["alerts"]) == ("completed", 0, 1, [])
    assert run["progress"]["total"] == 3


def test_the_second_of_two_permission_prompts(capture):
    run = capture("two-permissions")
    assert [(alert["kind"], alert["agent"]) for alert in run["alerts"]] == [("needs_permission", "build:B2")]
    assert run["working_s"] < 10


def test_nested_workflows(capture):
    run = capture("nested")
    assert (run["state"], run["planned"], stage(run, "▸ review")["rounds"]) == ("completed", [], 2)


def test_a_run_held_by_the_limit_keeps_its_queue(capture):
    capture("quota-climb")
    run = capture("quota-climb", "--at", "2027-01-04T11:00Z")
    build = run["progress"]["stages"][0]
    assert (run["state"], build["done"], build["running"], build["queued"]) == ("limited", 4, 2, 2)


def test_items_and_their_rounds(capture):
    run = capture("item-loop")
    rounds = {item["name"]: (item["rounds"], item["passed"]) for item in run["items"]}
    assert rounds == dict.fromkeys(("cart", "mail", "admin"), (1, True)) | {
        "ship": (2, True),
        "search": (3, True),
        "tax": (4, False),
    }


@pytest.mark.parametrize("name", ["fan-out", "item-loop"])
def test_the_queue_at_each_moment(capture, name):
    assert all(item["passed"] is not None for item in capture(name)["items"])
    calls = json.loads((SHARED / "real-logs/claude-code/more" / name / "truth.json").read_text())["calls"]
    for moment in sorted({round(call["startedAt"]) + 0.5 for call in calls}):
        edges = [edge for call in calls for edge in (call["calledAt"], call["startedAt"])]
        if all(abs(edge - moment) > 0.1 for edge in edges):
            queued = sum(call["calledAt"] < moment < call["startedAt"] for call in calls)
            assert capture(name, "--at", iso(moment))["progress"]["queued"] == queued
