"""`estimate SCRIPT.js`, from an empty project to the audit."""

import json
import time

import pytest
from runs import DAY, HOUR, LONG_AGO, MINUTE
from usage_logs import hand

from agenttime_tui.demo.item_run import Call, play
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.timing.jobs import SLOTS_VARIABLE

META = "export const meta = { name: 'port', phases: [{ title: 'Port' }, { title: 'Ship' }] }\n"
BODY = """
await parallel(MODULES.map(n => () => agent(`Port ${n}`, { label: `port:m${n}`, phase: 'Port' })))
await agent('Ship it', { label: 'ship', phase: 'Ship' })
"""
FIXED = BODY.replace("MODULES", "[...Array(12).keys()]")
FROM_ARGS = BODY.replace("MODULES", "args.modules")


@pytest.fixture
def project(user, monkeypatch):
    folder = user.home / "shop"
    (folder / ".git").mkdir(parents=True)
    (folder / "port.js").write_text(META + FIXED)
    monkeypatch.chdir(folder)
    monkeypatch.delenv(SLOTS_VARIABLE, raising=False)
    return folder


def port(user, project, start, run_id="wf_port", slots=4, seconds=30 * MINUTE):
    log = RunLog(user.claude, run_id, "port", ("Port", "Ship"), str(project), body=FIXED)
    at = play(log, start, [[Call(f"port:m{n}", "Port", seconds * (1 + n / 100))] for n in range(12)], slots)
    play(log, at, [[Call("ship", "Ship", seconds / 3)]], slots)
    log.record()
    return log


def agents(answer):
    return [(stage["name"], stage["agents"], stage["exact"]) for stage in answer["stages"]]


def test_a_script_needs_no_spec_and_no_history(user, project):
    answer = user.json("estimate", "port.js", "--slots", 4)
    assert agents(answer) == [("Port", 12, True), ("Ship", 1, True)]
    working = answer["working"]
    assert working["low_s"] < working["middle_s"] < working["high_s"]
    assert sum(stage["working_s"] for stage in answer["stages"]) == pytest.approx(working["middle_s"])
    assert answer["cost_from"] == "typical" and answer["cost_usd"] > 0
    assert user.json("estimate", "port.js", "--slots", 12)["working"]["middle_s"] < working["middle_s"] / 1.5
    assert "the cost is a guess" in user.text("estimate", "port.js")


@pytest.mark.parametrize("past_runs", [0, 4])
def test_it_agrees_with_the_screens_first_minute(user, project, past_runs):
    for index in range(past_runs):
        port(user, project, LONG_AGO + index * DAY, f"wf_{index}").write()
    working = user.json("estimate", "port.js", "--slots", 4)["working"]
    port(user, project, time.time() - 30).write(time.time())
    finish = user.json("report")["finish"]
    assert finish["p50_left_s"] + 30 == pytest.approx(working["middle_s"], rel=0.03)
    assert finish["p90_left_s"] + 30 == pytest.approx(working["high_s"], rel=0.03)


def test_history_gives_the_slots_the_time_and_the_cost(user, project):
    for index in range(4):
        port(user, project, LONG_AGO + index * DAY, f"wf_{index}").write()
    answer, past = user.json("estimate", "port.js"), user.json("report")
    assert (answer["slots"], answer["slots_from"], answer["cost_from"]) == (4, "history", "history")
    assert answer["working"]["middle_s"] == pytest.approx(past["working_s"], rel=0.1)
    assert answer["cost_usd"] == pytest.approx(past["cost_usd"], rel=0.1)


def test_the_clients_setting_gives_the_slots(user, project, monkeypatch):
    monkeypatch.setenv(SLOTS_VARIABLE, "7")
    assert user.json("estimate", "port.js")["slots"] == 7
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text(json.dumps({"env": {SLOTS_VARIABLE: "9"}}))
    assert user.json("estimate", "port.js")["slots"] == 9


def test_args_come_from_a_file_and_are_never_shown(user, project):
    (project / "port.js").write_text(META + FROM_ARGS)
    assert "port.js: it stops at once without its `args`" in user.run("estimate", "port.js").err
    (project / "args.json").write_text('\ufeff{"modules": ["SECRET", "b", "c"]}\r\n')
    assert agents(user.json("estimate", "port.js", "--args", "args.json"))[0] == ("Port", 3, True)
    shown = user.text("estimate", "port.js", "--args", "args.json", "--save")
    assert "SECRET" not in shown + (project / "work/port/estimate.md").read_text()
    (project / "args.json").write_text('{"modules": ["SECRET",]}')
    error = user.run("estimate", "port.js", "--args", "args.json").err
    assert "args.json, line 1: not valid JSON: a comma" in error and "SECRET" not in error


def test_args_may_be_plain_text(user, project):
    (project / "port.js").write_text(META + BODY.replace("MODULES", "args.split(' ')"))
    (project / "args.txt").write_text("cart tax\n")
    assert user.json("estimate", "port.js", "--args", "args.txt")["agents"] == 3


def test_a_saved_workflow_is_found_by_its_name(user, project):
    saved = project / ".claude" / "workflows"
    saved.mkdir(parents=True)
    (project / "port.js").rename(saved / "anything.js")
    for _ in range(2):  # the second time, a piece of work has that name too
        assert user.json("estimate", "port", "--replace")["agents"] == 13


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("const x = 1", "not a workflow"),
        (META + "const = 1", "syntax error"),
        (META, "without asking for any agent"),
    ],
)
def test_what_cannot_run_is_refused(user, project, script, cause):
    (project / "port.js").write_text(script)
    outcome = user.run("estimate", "port.js")
    assert outcome.status == 1 and "port.js: " in outcome.err and cause in outcome.err


def test_with_no_plan_it_goes_by_the_titles_and_says_so(user, project):
    (project / "port.js").write_text(META + "for (;;);")
    assert "could not be counted: the script took too long" in user.text("estimate", "port.js")
    user.configure("read_ahead = false")
    answer = user.json("estimate", "port.js")
    assert answer["agents"] is None and answer["working"]["middle_s"] > 0


@pytest.mark.parametrize("save", [True, False])
def test_estimate_run_and_audit_need_no_file_written_by_hand(user, project, save):
    answer = user.json("estimate", "port.js", "--slots", 4, *(["--save"] if save else []))
    port(user, project, time.time() + 1, seconds=12).write()
    audit = user.json("audit")
    assert (audit["run"], audit["matched_by"]) == ("wf_port", "time" if save else None)
    assert audit["estimated"] == pytest.approx(answer["working"], abs=30)
    assert audit["actual_s"] == pytest.approx(user.json("report")["working_s"])
    assert audit["stages"][0]["estimated_s"] == pytest.approx(answer["stages"][0]["working_s"], abs=30)


@pytest.mark.parametrize(
    "titles", [("Build", "Release"), ("Deploy", "Check"), ("Estimate", "Time"), ("Actual", "2h")]
)
def test_a_saved_total_counts_whatever_the_stages_are_called(user, project, titles):
    body = "".join(f"await agent('Go', {{ label: 'go', phase: '{title}' }})\n" for title in titles)
    (project / "port.js").write_text("export const meta = { name: 'port' }\n" + body)
    answer = user.json("estimate", "port.js", "--save")
    log = RunLog(user.claude, "wf_port", "port", titles, str(project), body=body)
    play(log, time.time() + 1, [[Call("go", title, 10) for title in titles]], 1)
    log.record()
    log.write()
    assert user.json("audit")["estimated"] == pytest.approx(answer["working"], abs=30)


def test_it_says_what_share_of_a_window_it_takes_and_waits_for_the_reset(user, project):
    now = time.time()
    port(user, project, now - 3 * HOUR).write()
    assert user.json("estimate", "port.js")["quota"] == []
    hand(now, (70, now + 2 * HOUR - MINUTE), (10, now + 3 * DAY))
    answer = user.json("estimate", "port.js")
    five_hours, week = answer["quota"]
    assert five_hours["takes_percent"] == pytest.approx(70, rel=0.15)
    assert week["takes_percent"] is None  # the logs do not reach back to its start
    assert five_hours["full_at"] and not week["full_at"]
    fills_after_s = answer["working"]["middle_s"] * 30 / 70
    assert answer["finish"]["limit_wait_s"] == pytest.approx(2 * HOUR - fills_after_s, rel=0.15)
    text = user.text("estimate", "port.js")
    assert "of waiting for usage limits" in text and "A headless run" in text
