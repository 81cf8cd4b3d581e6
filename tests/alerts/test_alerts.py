import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest
from runs import (
    DAY,
    HOUR,
    LONG_AGO,
    MINUTE,
    PLAN,
    kinds,
    live_run,
    stage,
    watching,
    write_client,
    write_history,
)

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

START = LONG_AGO + 30 * DAY


@pytest.fixture
def log(user):
    return RunLog(user.claude, "wf_now", plan=PLAN)


@pytest.fixture
def at(user, log):
    def report(moment):
        log.write()
        return user.json("report", log.id, "--at", iso(moment))

    return report


def test_clocks_run_on_until_the_silence_proves_a_gap(log, at):
    agent = log.agent("b", "Build", START).work(10 * MINUTE).call("Bash", 0)
    assert at(agent.at + 9 * MINUTE)["working_s"] == 19 * MINUTE
    later = at(agent.at + 25 * MINUTE)
    assert (later["working_s"], later["wall_s"], later["elapsed_s"]) == (
        10 * MINUTE,
        35 * MINUTE,
        35 * MINUTE,
    )
    assert [(gap["cause"], gap["tool"], gap["open"]) for gap in later["gaps"]] == [("idle", "Bash", True)]
    assert at(agent.at + 7 * HOUR)["state"] == "stopped"


def test_many_agents_on_one_limit_are_one_alert_until_work_goes_on(log, at):
    reset = START + 2 * HOUR
    agents = [log.agent(f"b{n}", "Build", START).work(10 * MINUTE + n).limit(reset) for n in range(4)]
    for agent in agents:
        agent.request(reset + 600 - agent.at).call()
    assert (at(agents[0].start + 600)["state"], kinds(at(START + 600))) == ("running", ["rate_limit"])
    held = at(START + HOUR)
    assert (held["state"], kinds(held), held["working_s"]) == ("limited", ["rate_limit"], 603)
    assert held["alerts"][0]["message"] == "Usage limit: 4 agents held. It resets in 1h00."
    assert kinds(at(reset + 60)) == ["rate_limit"]
    waiting = at(reset + 300)
    assert (kinds(waiting), waiting["limit_s"]) == (["needs_resume"], 2 * HOUR - 603)
    assert at(reset + 610)["alerts"] == []


@pytest.mark.parametrize(
    ("text", "reset"),
    [
        ("You've hit your limit · resets 3pm (Europe/Lisbon)", "2026-10-22T14:00:00.000Z"),
        ("You've hit your limit · resets 11:30pm (UTC)", "2026-10-21T23:30:00.000Z"),
        ("Weekly limit · resets Oct 26, 12am (America/New_York)", "2026-10-26T04:00:00.000Z"),
        ("Weekly limit · resets Jan 2 at 9am (UTC)", "2027-01-02T09:00:00.000Z"),
        ("Weekly limit · resets Mon 12:00am (UTC)", "2026-10-26T00:00:00.000Z"),
        (
            "Session limit · resets 11:45pm",
            iso(datetime.fromtimestamp(START).replace(hour=23, minute=45, second=0).timestamp()),
        ),
        ("Your limit resets 5 hours after your first message", None),
        ("Claude AI usage limit reached|1792600000", "2026-10-21T16:26:40.000Z"),
        ("You've hit your limit · resets 3pm (Nowhere/Land)", None),
    ],
)
def test_the_reset_is_read_from_the_sentence(log, at, text, reset):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
    log.agent("b", "Build", START).line(
        START + 5, "assistant", message, error="rate_limit", isApiErrorMessage=True
    )
    assert at(START + 10)["alerts"][0]["resets_at"] == reset


def test_the_words_rate_limit_are_no_limit(user, at, log):
    log.text = "API Error: rate limit, resets 3pm (UTC)"
    log.agent("b", "Build", START).work(60)
    assert at(START + 70)["alerts"] == []


def test_a_long_test_suite_is_no_stall_but_a_hung_model_call_is(log, at):
    log.agent("tests", "Build", START).call("Bash", 10)
    log.agent("hung", "Build", START).call("Read", 10).result(0).request()
    assert at(START + 3 * MINUTE)["alerts"] == []
    run = at(START + 10 + 6 * MINUTE)
    assert [(a["kind"], a["agent"], a["rings"]) for a in run["alerts"]] == [("stall", "hung", True)]
    assert [a["agent"] for a in at(START + 10.5 * MINUTE)["alerts"]] == ["hung"]
    assert (at(START + 13 * MINUTE)["state"], kinds(at(START + 13 * MINUTE))) == (
        "stalled",
        ["stall", "stall"],
    )


def test_wait_stages_raise_no_stall(user, log, at):
    user.configure('wait_stages = ["Base"]')
    log.agent("base", "Base", START).call("Bash")
    run = at(START + 15 * MINUTE)
    assert (run["state"], run["alerts"]) == ("running", [])


def test_agents_that_fall_silent_together_are_one_alert(log, at):
    for number in range(5):
        log.agent(f"b{number}", "Build", START).call("Read", 8).result(number).request()
    for minutes in (3, 8):
        run = at(START + minutes * MINUTE)
        assert kinds(run) == ["rate_limit"]
        assert run["alerts"][0]["message"].startswith("Probable throttling: all 5 agents")


def test_a_retry_loop_needs_no_history_and_ends_with_a_success(log, at):
    agent = log.agent("b", "Build", START)
    for _ in range(4):  # editing and testing in turn is ordinary work
        agent.call("Edit").result().call("Bash").result(failed=True)
    healthy = agent.at
    for _ in range(4):
        agent.call("Bash").result(failed=True)
    looping = agent.at
    agent.call("Bash").result()
    assert at(healthy)["alerts"] == []
    assert at(looping)["alerts"][0]["message"].startswith("b has failed at Bash 8 times")
    assert at(agent.at)["alerts"] == []


def test_the_watchdog_and_the_work_thrown_away(log, at):
    first = log.agent("b", "Build", START, "job").work(10 * MINUTE).interrupt(180)
    second = log.agent("b", "Build", first.at + 1, "job").work(5 * MINUTE).done()
    assert at(first.at)["in_flight"][0]["activity"] == "interrupted"
    (alert,) = at(first.at + 60)["alerts"]
    assert (alert["kind"], alert["rings"]) == ("agent_lost", False)
    assert "watchdog, with 13m of work thrown away" in alert["message"]
    done = at(second.at)
    assert (done["alerts"], stage(done, "Build")["lost"], stage(done, "Build")["redone_s"]) == (
        [],
        1,
        13 * MINUTE,
    )


@pytest.mark.parametrize(("redone", "state"), [(False, "failed"), (True, "completed")])
def test_completed_is_failed_when_a_limit_took_agents_for_good(log, at, redone, state):
    agent = log.agent("b", "Build", START, "job").work(60).limit(START + 100).failed()
    if redone:
        agent = log.agent("b", "Build", START + 200, "job").work(60).done()
    log.record()
    assert at(agent.at + 1)["state"] == state


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (lambda agent: agent.work(70 * MINUTE), "took more steps"),
        (lambda agent: [agent.call("Bash", 60).result(300) for _ in range(12)], "took slower steps"),
        (
            lambda agent: agent.work(45 * MINUTE).call("Task").result(19 * MINUTE).work(6 * MINUTE),
            "spent 19m in one Task call",
        ),
    ],
)
def test_an_outlier_names_the_agent_and_the_reason(user, log, at, work, reason):
    write_history(user.claude, 8)
    log.agent("build:B1", "Build", START).work(20 * MINUTE).done()
    work(log.agent("build:B2", "Build", START))
    assert at(START + 30 * MINUTE)["alerts"] == []
    (alert,) = at(START + 65 * MINUTE)["alerts"]
    assert (alert["kind"], alert["stage"], alert["agent"]) == ("outlier", "Build", "build:B2")
    assert reason in alert["message"]


def test_an_outlier_does_not_blame_the_steps_of_an_agent_that_started_late(user, log, at):
    write_history(user.claude, 8)
    log.agent("build:B1", "Build", START).work(35 * MINUTE).done()
    log.agent("build:B2", "Build", START + 34 * MINUTE).work(30 * MINUTE)
    (alert,) = at(START + 50 * MINUTE)["alerts"]
    assert ": its last agent, build:B2, started late." in alert["message"]


def test_a_night_lost_to_a_limit_makes_no_outlier_and_moves_the_finish(user, log, at):
    write_history(user.claude, 8)
    log.agent("build:B1", "Build", START).work(10 * MINUTE).done()
    log.agent("build:B2", "Build", START).work(10 * MINUTE).limit(START + 5 * HOUR)
    run = at(START + 4 * HOUR)
    assert kinds(run) == ["rate_limit"]
    assert run["finish"]["p50_left_s"] < HOUR
    assert iso(START + 5.5 * HOUR) < run["finish"]["p50"] <= run["finish"]["p90"] < iso(START + 7 * HOUR)


def test_waves_and_loops_are_rounds(log, at):
    moment = START
    for label, title in [
        ("build1:a", "Build"),
        ("build2:a", "Build"),
        *[("v", "Verify"), ("f", "Fix")] * 2,
        ("v", "Verify"),
    ]:
        moment = log.agent(label, title, moment).work(60).done().at
    assert [(own["name"], own["rounds"]) for own in at(moment)["stages"]] == [
        ("Build", 2),
        ("Verify", 3),
        ("Fix", 2),
    ]


def test_a_permission_prompt_is_told_at_once_and_once(user):
    log, agent = live_run(user.claude)
    agent.call("Write", 0)
    log.write()
    write_client(user.claude, log.session)
    with watching() as watcher:
        assert watcher.look()["alerts"] == []
        asked = {
            "status": "waiting",
            "waitingFor": "permission prompt",
            "statusUpdatedAt": agent.at * 1000 + 40,
        }
        write_client(user.claude, log.session, **asked)
        for _ in range(3):
            assert (
                "build:B1 has been waiting for you to allow Write" in watcher.look()["alerts"][0]["message"]
            )
        write_client(user.claude, log.session)
        assert watcher.look()["alerts"] == []
        assert watcher.notices == ["needs_permission"]
    assert kinds(user.json("report", "--at", iso(agent.at + 1))) == ["needs_permission"]


@pytest.mark.parametrize("leaves_its_file", [True, False])
def test_a_dead_client_stops_the_run_and_a_resume_revives_it(user, leaves_its_file):
    log, agent = live_run(user.claude)
    log.write()
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client,
        watching() as watcher,
    ):
        presence = write_client(user.claude, log.session, client.pid)
        assert watcher.look()["state"] == "running"
        client.kill()
        client.wait()
        if not leaves_its_file:
            presence.unlink()
        dead = watcher.look()
        assert (dead["state"], kinds(dead)[0], dead["working_s"]) == ("stopped", "client_gone", 595)
        assert watcher.notices == ["client_gone", "run_end"]
        assert user.json("report") == dead
        agent.request(time.time() + 0.01 - agent.at)
        log.write()
        assert watcher.look()["state"] == "running"


def test_another_machines_client_says_nothing(user):
    log, _ = live_run(user.claude)
    log.write()
    write_client(user.claude, log.session, 2**22 + 5, pidDomain="linux:f00d:pid:[1]")
    assert user.json("report")["state"] == "running"


@pytest.mark.parametrize("ending", ["killed", "stopped", "limit", "error"])
def test_work_done_again_under_a_new_key_replaces_the_first_attempt(log, at, ending):
    first = log.agent("build:B1", "Build", START, "before the edit").work(10 * MINUTE).call("Bash", 0)
    if ending == "stopped":
        log.record("killed")
        first.interrupt()
    elif ending == "limit":
        first.limit(START + 900)
    elif ending == "error":
        first.error(529).failed()
    second = log.agent("build:B1", "Build", START + HOUR, "after it").work(10 * MINUTE).done()
    assert [agent["id"] for agent in at(second.at - 60)["in_flight"]] == [second.id]
    log.record()
    run = at(second.at + 1)
    assert (run["state"], run["lost"], run["wall_s"], run["alerts"]) == ("completed", 1, 20 * MINUTE, [])


def test_agents_that_share_a_label_are_no_attempts_at_one_job(log, at):
    log.agent("review", "Build", START).work(60).error(529).failed()
    log.agent("review", "Build", START + 1).work(600).done()
    log.agent("review", "Build", START + 700).work(60).done()
    log.record()
    assert at(START + 800)["state"] == "failed"


def test_an_agent_of_an_ended_launch_is_not_in_flight_after_a_resume(log, at):
    log.agent("dropped", "Build", START).work(60).call("Bash", 0)
    log.record("killed", START + 90)
    log.agent("other", "Build", START + 120).work(600)
    run = at(START + 300)
    assert ([agent["label"] for agent in run["in_flight"]], run["lost"]) == (["other"], 1)


def test_an_agent_that_failed_goes_on_in_another_session(log, at):
    agent = log.agent("b", "Build", START).work(600).error(529).failed()
    log.write()
    log.folder = log.folder.replace(log.session, "second")
    agent.path = str(Path(log.folder, Path(agent.path).name))
    log.journal(START + 1500, type="started", key=agent.key, agentId=agent.id, label="b", phase="Build")
    agent.request(900).call("Bash")
    run = at(START + 1600)
    assert (run["lost"], run["in_flight"][0]["activity"], run["working_s"], run["alerts"]) == (
        0,
        "tool",
        700,
        [],
    )


def test_a_run_in_which_nobody_works_is_not_healthy_for_ever(log, at):
    agent = log.agent("b", "Build", START).work(60).done()
    assert at(agent.at + 10 * MINUTE)["alerts"] == []
    assert "No agent has been at work for 30m" in at(agent.at + 30 * MINUTE)["alerts"][0]["message"]


@pytest.mark.parametrize(("last_stage", "skipped"), [("Fix", True), ("Ship", False)])
def test_a_run_may_be_whole_without_its_fix_stage(user, log, at, last_stage, skipped):
    log.plan = ("Build", last_stage)
    for day in range(5):
        past = RunLog(user.claude, f"wf_{day}", plan=log.plan)
        past.agent("b", "Build", LONG_AGO + day * DAY).work(HOUR + day * 60).done()
        past.record()
        past.write()
    log.agent("b", "Build", START).work(20 * MINUTE)
    left = at(START + 20 * MINUTE)["finish"]["p50_left_s"]
    assert 35 * MINUTE < left < 50 * MINUTE if skipped else left > 35 * MINUTE


def test_with_no_stage_named_there_is_no_finish_time(user, log, at):
    write_history(user.claude)
    log.agent("", "", START).work(40 * MINUTE)
    assert at(START + 40 * MINUTE)["finish"]["unknown"] == "the logs do not say which stage it is in"
