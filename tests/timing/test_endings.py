"""A run's state says how it ended, and work that was lost or done again is not hidden."""

import subprocess

import pytest
from runs import DAY, HOUR, LONG_AGO, MINUTE, PLAN, kinds, live_run, stage, write_client

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso


def report(user, log, status="completed"):
    log.record(status)
    log.write()
    return user.json("report", log.id)


def test_a_client_that_was_seen_is_missed_though_it_removes_its_file(user):
    log, _ = live_run(user.claude)
    log.write()
    with subprocess.Popen(["sleep", "60"]) as client:
        presence = write_client(user.claude, log.session, client.pid)
        assert user.text("status").startswith("● build-queue")
        presence.unlink()
        assert user.json("report")["state"] == "running"
        client.terminate()
    assert user.text("status") == "■ build-queue: stopped · client gone\n"


@pytest.mark.parametrize("client_lives", [False, True])
def test_an_exit_shows_in_the_transcript_unless_the_client_is_known_to_live(user, client_lives):
    log, agent = live_run(user.claude)
    log.launched(agent.start)
    log.session_line(agent.at, type="cost-state", startTime=agent.start * 1e3, totalDuration=596e3)
    log.write()
    if client_lives:
        write_client(user.claude, log.session)
    run = user.json("report")
    assert (run["state"], run["ended_by"]) == (("running", None) if client_lives else ("stopped", "exit"))


def test_an_exit_before_the_launch_says_nothing_of_it(user):
    log, agent = live_run(user.claude)
    log.launched(agent.start - HOUR)
    log.session_line(
        agent.start - 600, type="cost-state", startTime=(agent.start - HOUR) * 1e3, totalDuration=3e6
    )
    log.launched(agent.start)
    log.write()
    assert user.json("report")["state"] == "running"


@pytest.mark.parametrize(
    ("status", "error", "advice"),
    [
        (400, "billing_error", "Buy credit"),
        (401, "authentication_failed", "/login"),
        (529, "server_error", "A resume"),
    ],
)
def test_a_fault_of_the_account_fails_the_run_and_names_the_next_step(user, status, error, advice):
    log = RunLog(user.claude, "wf_a", plan=PLAN)
    built = log.agent("build", "Build", LONG_AGO).work(HOUR).done()
    log.agent("verify", "Verify", built.at).work(60).error(status, error=error).failed()
    run = report(user, log)
    assert run["state"] == "failed" and advice in run["alerts"][0]["message"]


def test_a_run_whose_agents_all_died_has_failed(user):
    log = RunLog(user.claude, "wf_a")
    for name, minutes in (("A", 5), ("B", 10), ("C", 18)):
        log.agent(f"build:{name}", "Build", LONG_AGO).work(minutes * MINUTE).error(400).failed()
    run = report(user, log)
    assert run["state"] == "failed"
    assert run["alerts"][0]["message"].startswith("3 agents of Build were lost, with 33m of work in all.")


@pytest.mark.parametrize(("label", "state"), [("review", "failed"), ("review:cart", "completed")])
def test_a_later_agent_with_the_same_label_does_not_hide_a_loss(user, label, state):
    log = RunLog(user.claude, "wf_a")
    first = log.agent(label, "Review", LONG_AGO).work(600).error(529).failed()
    log.agent(label, "Review", first.at + 1).work(600).done()
    run = report(user, log)
    assert (run["state"], kinds(run)) == (state, ["agent_lost"])


def test_a_bookkeeping_line_does_not_hide_a_limit(user):
    log = RunLog(user.claude, "wf_a")
    log.agent("build:A", "Build", LONG_AGO).work(310).done()
    log.agent("build:B", "Build", LONG_AGO).work(300).limit(LONG_AGO + HOUR).line(
        LONG_AGO + 305, "attachment"
    )
    assert report(user, log)["state"] == "failed"


def test_a_run_stopped_before_any_agent_is_listed(user):
    log = RunLog(user.claude, "wf_a", plan=PLAN)
    record = f'{{"status": "killed", "timestamp": "{iso(LONG_AGO)}", "workflowName": "early"}}'
    log.queue(LONG_AGO, f"{log.session_folder}/workflows/wf_a.json", record.encode())
    log.write()
    for command in ("runs", "report", "snapshot"):
        assert "stopped" in user.text(command)
    assert user.json("report")["stages"] == []


def test_a_nested_workflow_stands_for_the_title_that_it_was_called_under(user):
    log, at = RunLog(user.claude, "wf_a", plan=("Build", "Check", "Ship", "Announce")), LONG_AGO
    for title in ("Build", "▸ audit", "▸ audit #2", "Ship"):
        at = log.agent("job", title, at).work(60).done().at
    run = report(user, log)
    assert (run["planned"], stage(run, "▸ audit")["rounds"]) == (["Announce"], 2)


def passes(user, run_id, start, times):
    log = RunLog(user.claude, run_id, plan=("Find",))
    for number in range(times):
        for name in "ABC":
            log.agent(f"find:{name}", "Find", start + 1205 * number, name).work(1200).done()
    return log


def test_finished_work_that_is_run_again_is_redone_rings_and_stretches_no_baseline(user):
    for day, times in enumerate((1, 3, 3)):
        run = report(user, passes(user, f"wf_{day}", LONG_AGO + day * DAY, times))
        assert stage(run, "Find")["redone_s"] == 1200 * (times - 1)
    assert stage(run, "Find")["p50_s"] == 1200
    (alert,) = user.json("report", "wf_2", "--at", iso(LONG_AGO + 2 * DAY + 2500))["alerts"]
    assert (alert["kind"], alert["rings"]) == ("repeated_work", True)
    assert "pass 3 of find:" in alert["message"]


def test_an_agent_whose_respawn_has_returned_is_lost(user):
    log = RunLog(user.claude, "wf_a")
    dead = log.agent("build:A", "Build", LONG_AGO).work(600)
    respawn = log.agent("build:A", "Build", dead.at + 5).work(1200).done()
    log.agent("verify", "Verify", respawn.at).work(600)
    log.write()
    run = user.json("report", "--at", iso(respawn.at + 300))
    assert ([agent["label"] for agent in run["in_flight"]], run["lost"], run["alerts"]) == (["verify"], 1, [])


@pytest.mark.parametrize("title", ["Debug", "Address review", "Re-verify"])
def test_runs_that_needed_no_fix_stage_are_whole_whatever_it_is_called(user, title):
    for day in range(4):
        log = RunLog(user.claude, f"wf_{day}", plan=("Build", title))
        log.agent("build", "Build", LONG_AGO + day * DAY).work(HOUR).done()
        report(user, log)
    assert user.json("backtest")["finish"]["runs"] == 4


def test_a_numbered_wait_stage_waits_and_a_title_may_hold_an_escape(user):
    user.configure('wait_stages = ["Base"]')
    log = RunLog(user.claude, "wf_a", plan=("Base 2", "Build\nand check"))
    log.agent("build", "Build\nand check", log.agent("base", "Base 2", LONG_AGO).done(60).at).done(60)
    run = report(user, log)
    assert ([own["wait_stage"] for own in run["stages"]], run["planned"]) == ([True, False], [])
