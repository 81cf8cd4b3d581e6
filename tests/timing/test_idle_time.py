"""Time in which nothing ran is no work, and sets no threshold."""

import subprocess
import time

import pytest
from runs import HOUR, LONG_AGO, MINUTE, kinds, minutes_ago, write_client

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

CUT_OFF = {"failed": True, "toolDenialKind": "interrupted"}


def two_minutes(user, start=LONG_AGO):
    log = RunLog(user.claude, "wf_a")
    return log, log.agent("build", "Build", start).work(2 * MINUTE)


def finished(user, log):
    log.record()
    log.write()
    run = user.json("report")
    assert run["elapsed_s"] == pytest.approx(run["working_s"] + run["limit_s"] + run["waiting_s"])
    return run


def test_the_wait_between_a_dead_client_and_the_resume(user):
    log, agent = two_minutes(user, minutes_ago(15))
    log.write()
    with subprocess.Popen(["true"]) as gone:
        write_client(user.claude, log.session, gone.pid)
    assert kinds(user.json("report"))[0] == "client_gone"
    agent.request(time.time() + 2 - agent.at).done(1)
    assert finished(user, log)["working_s"] == 121


@pytest.mark.parametrize("seen", [True, False])
def test_the_wait_between_a_stop_and_the_resume(user, seen):
    log, agent = two_minutes(user)
    if seen:
        log.record("killed", agent.at + 1)
        log.write()
        assert user.json("report")["state"] == "stopped"
    else:
        log.launched(agent.start)
        log.launched(agent.at + 10 * MINUTE)
        log.journal(agent.at + 10 * MINUTE, type="started", key=agent.key, agentId=agent.id)
    agent.request(10 * MINUTE).done(1)
    assert finished(user, log)["working_s"] == 121


@pytest.mark.parametrize("hours", [0.1, 10])
def test_a_call_that_a_kill_left_open(user, hours):
    log, agent = two_minutes(user)
    agent.call("Bash", 1).result(hours * HOUR, **CUT_OFF).call("Bash", 1)
    log.write()
    run = user.json("report", "--at", iso(agent.at + 13 * MINUTE))
    assert (run["working_s"], kinds(run)) == (122 + 13 * MINUTE, ["stall"])
    assert not any(gap["tool"] for gap in run["gaps"])


@pytest.mark.parametrize(
    ("tool", "answer"),
    [
        ("Bash", {"failed": True, "toolDenialByPerson": True}),
        ("Write", {"permissionDecision": {"source": "user_temporary"}}),
        ("Edit", {}),
    ],
)
def test_a_permission_wait_that_the_logs_show(user, tool, answer):
    log, agent = two_minutes(user)
    agent.call(tool, 1).result(5 * MINUTE, **answer).done(1)
    run = finished(user, log)
    assert (run["working_s"], run["waiting_s"]) == (122, 5 * MINUTE)


def test_a_command_works_from_when_it_is_allowed_and_the_others_all_along(user):
    log, agent = two_minutes(user, minutes_ago(12))
    other = log.agent("test", "Test", agent.start).work(30).call("Bash", 1)
    asked = agent.call("Bash", 1).at
    log.write()
    write_client(
        user.claude,
        log.session,
        status="waiting",
        waitingFor="permission prompt",
        statusUpdatedAt=asked * 1e3,
    )
    assert [(alert["kind"], alert["agent"]) for alert in user.json("report")["alerts"]] == [
        ("needs_permission", "build")
    ]
    write_client(user.claude, log.session, statusUpdatedAt=(asked + 5 * MINUTE) * 1e3)
    assert user.json("report")["alerts"] == []
    agent.result(6 * MINUTE).done(1)
    other.result(8 * MINUTE).done(1)
    assert [own["working_s"] for own in finished(user, log)["stages"]] == [182, 512]


@pytest.mark.parametrize(("minutes", "working_s"), [(4, 120 + 240 + 10), (45, 120 + 10)])
def test_unanswered_requests_are_work_only_for_as_long_as_a_reply_can_take(user, minutes, working_s):
    log, agent = two_minutes(user)
    agent.request()
    for _ in range(minutes):
        agent.request(MINUTE)
    agent.done(10)
    assert finished(user, log)["working_s"] == working_s


def test_the_hours_after_a_reset_are_other_waiting(user):
    log, agent = two_minutes(user)
    agent.limit(agent.at + HOUR).request(4 * HOUR).done(60)
    finished(user, log)
    assert "Elapsed 4:03: working 0:03 + lost to limits 1:00 + other waiting 3:00." in user.text("report")
