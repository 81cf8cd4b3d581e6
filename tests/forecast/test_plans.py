"""What is left of a run, and when it will end, as `report`, `status` and the watch give it."""

import json
import re
import shutil
import time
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
    minutes_ago,
    stage,
    watching,
    write_history,
)

from agenttime_tui.demo.item_run import SCRIPT, TITLES, Call, item_run, play
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

ITEMS = {"cart": 1, "tax": 99, "search": 2, "mail": 1, "admin": 1, "ship": 1}
FAN_OUT = """
const port = n => () => agent(`Port ${n}`, { label: `port:m${n}`, phase: 'Port' })
await parallel([...Array(37).keys()].map(port))
await agent('Sum up', { label: 'report', phase: 'Report' })
"""


def counts(progress):
    return progress["done"], progress["running"], progress["queued"], progress["total"], progress["exact"]


def fan_out(user, start, minutes=lambda n: 10):
    log = RunLog(user.claude, "wf_port", "port", ("Port", "Report"), body=FAN_OUT)
    at = play(log, start, [[Call(f"port:m{n}", "Port", minutes(n) * MINUTE)] for n in range(37)], 6)
    play(log, at, [[Call("report", "Report", 5 * MINUTE)]], 6)
    log.record()
    return log


def loop(user, start=LONG_AGO, items=ITEMS, run_id="wf_loop"):
    return item_run(user.claude, "/srv/shop", start, items, 2, run_id)


def agent_of(log, label):
    lines = map(json.loads, Path(log.folder, "journal.jsonl").read_text().splitlines())
    agent_id = next(line["agentId"] for line in lines if line.get("label") == label)
    return next(agent for agent in log.agents if agent.id == agent_id)


def test_a_first_run_has_its_true_queue_and_a_finish_time(user):
    fan_out(user, minutes_ago(25)).write(time.time())
    run = user.json("report")
    assert counts(run["progress"]) == (12, 6, 19, 38, True)
    assert [counts(own) for own in run["progress"]["stages"]] == [(12, 6, 19, 37, True), (0, 0, 0, 1, True)]
    assert run["finish"]["p50_left_s"] == pytest.approx(50 * MINUTE, rel=0.15)
    assert run["finish"]["p50_left_s"] < run["finish"]["p90_left_s"] < 80 * MINUTE
    assert run["finish"]["basis"] == "from the script and 12 finished agents"
    assert stage(run, "Port")["p50_s"] == pytest.approx(70 * MINUTE, rel=0.1)
    assert "12/38 agents" in user.text("status")
    user.text("snapshot", "-o", "update.md")
    assert "12 of 38 agents done in 25m; now in Port" in (user.home / "update.md").read_text()


def test_a_plain_fan_out_has_no_items_even_with_one_agent_left(user):
    fan_out(user, minutes_ago(65)).write(time.time())
    run = user.json("report")
    assert (counts(run["progress"]), run["items"]) == ((36, 1, 0, 38, True), [])


def test_status_has_a_plan_made_in_the_background(user):
    fan_out(user, minutes_ago(25)).write(time.time())
    assert "agents" not in user.text("status")
    deadline = time.monotonic() + 20
    while "12/38 agents" not in user.text("status"):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_watch_follows_the_queue(user):
    log, now = fan_out(user, LONG_AGO), [LONG_AGO]
    with watching(lambda: now[0]) as watcher:
        for minutes, expected in ((1, (0, 6, 31)), (15, (6, 6, 25)), (65, (36, 1, 0)), (72, (37, 1, 0))):
            now[0] = LONG_AGO + minutes * MINUTE
            log.write(now[0])
            assert counts(watcher.look()["progress"]) == (*expected, 38, True)


def test_a_setting_turns_the_replay_off(user):
    user.configure("read_ahead = false")
    fan_out(user, minutes_ago(25)).write(time.time())
    run = user.json("report")
    assert counts(run["progress"]) == (12, 6, None, None, False)
    assert run["finish"]["basis"].startswith("from the stage titles")


@pytest.mark.parametrize("body", ["while (true) await 0", "this is not JavaScript", "await nothing()"])
def test_a_bad_script_costs_only_the_plan(user, body):
    live_run(user.claude, body=body)[0].write()
    run = user.json("report")
    assert (run["state"], run["progress"]["total"], run["progress"]["running"]) == ("running", None, 1)
    assert run["progress"]["no_plan"] and run["finish"]["p50"]
    assert "No plan: the script" in user.text("report")


def test_items_have_rounds_and_verdicts_and_one_given_up_is_no_plain_success(user):
    loop(user).write()
    run = user.json("report")
    items = {item["name"]: (item["rounds"], item["verdict"], item["passed"]) for item in run["items"]}
    assert items == {name: (rounds, "pass", True) for name, rounds in ITEMS.items()} | {
        "tax": (5, "needs_work", False)
    }
    assert sum(item["agent_s"] for item in run["items"]) == pytest.approx(
        stage(run, "Implement")["agent_s"] + stage(run, "Critique")["agent_s"]
    )
    assert "gave up on tax" in run["alerts"][0]["message"]
    screen = user.text("snapshot", "--width", 140)
    assert "completed, 1 given up" in screen and "search passed (2 rounds" in screen
    assert "round 2, finished" not in screen
    assert "tax" not in user.text("snapshot", "--anonymous", "--width", 140)


def test_an_item_in_a_loop_is_flagged_before_it_is_given_up_also_once_the_logs_are_gone(user):
    log = loop(user).write()
    third, fourth = (agent_of(log, f"tax:implement:{number}").start + 1 for number in (3, 4))
    user.text("report")
    shutil.rmtree(user.claude)
    assert "not_converging" not in kinds(user.json("report", "--at", iso(third)))
    (alert,) = user.json("report", "--at", iso(fourth))["alerts"]
    assert (alert["kind"], alert["rings"]) == ("not_converging", True)
    assert alert["message"].startswith("tax has gone round 3 times without passing, in ")


def test_more_items_than_ever_move_the_finish_and_it_says_so(user):
    for day, count in enumerate((4, 6, 5, 8, 6)):
        loop(
            user, LONG_AGO + day * DAY, {f"part{n}": 1 + n % 2 for n in range(count)}, f"wf_past{day}"
        ).write()
    start = LONG_AGO + 9 * DAY
    log = loop(user, start, {f"part{n}": 1 + n % 2 for n in range(14)}).write()
    total_s = max(agent.at for agent in log.agents) - start
    for hours in (0.5, 3, 6):
        run = user.json("report", "wf_loop", "--at", iso(start + hours * HOUR))
        assert hours * HOUR + run["finish"]["p50_left_s"] == pytest.approx(total_s, rel=0.2)
        assert run["finish"]["slip"].endswith("14 items, not 6")
        assert not any(alert["rings"] for alert in run["alerts"])
    assert stage(run, "Implement")["scaled"].startswith("scaled to ")
    assert stage(run, "Plan")["p90_s"] < 20 * MINUTE


def test_a_watch_that_saw_the_launch_tells_the_same_slip_as_a_first_look(user):
    log, now = loop(user, items={f"part{n}": 2 for n in range(30)}), [LONG_AGO]
    with watching(lambda: now[0]) as watcher:
        for minutes in (1, 20, 80, 200):
            now[0] = LONG_AGO + minutes * MINUTE
            log.write(now[0])
            slip = watcher.look()["finish"]["slip"]
    shutil.rmtree(user.data)
    with watching(lambda: now[0]) as watcher:
        assert slip and slip == watcher.look()["finish"]["slip"]


@pytest.mark.parametrize(
    ("times", "expected"), [(1.5, []), (2, [("straggler", False)]), (2.95, [("straggler", True)])]
)
def test_a_straggler_is_marked_at_twice_its_like_and_rings_later(user, times, expected):
    log = RunLog(user.claude, "wf_slow")
    for number, minutes in enumerate((9, 10, 10, 11, 10, 30)):
        log.agent(f"find:{number}", "Find", LONG_AGO).work(minutes * MINUTE).done()
    log.write()
    alerts = user.json("report", "--at", iso(LONG_AGO + times * 10 * MINUTE))["alerts"]
    assert [(alert["kind"], alert["rings"]) for alert in alerts] == expected
    user.configure('silence = ["straggler"]')
    assert user.json("report", "--at", iso(LONG_AGO + times * 10 * MINUTE))["alerts"] == []


def test_an_unknown_kind_of_alert_is_refused(user):
    user.configure('silence = ["stragler"]')
    outcome = user.run("runs")
    assert outcome.status == 1 and "stragler" in outcome.err and "straggler" in outcome.err


def test_the_track_record_counts_the_runs_whose_p90_held(user):
    write_history(user.claude, 7)
    live_run(user.claude)[0].write()
    assert re.search(r"p90 held in [34] of 4 runs, typical error \d+%", user.text("report"))


def test_an_old_clients_agents_get_their_stages_from_the_script(user):
    body = "await agent('(simulated)', { label: 'build:B1', phase: 'Build' })"
    body += "; await agent('Next', { phase: 'Commit' })"
    log = RunLog(user.claude, "wf_old", plan=PLAN, body=body)
    log.agent("", "", minutes_ago(5)).work(290)
    log.write()
    run = user.json("report")
    assert ([own["name"] for own in run["stages"]], run["in_flight"][0]["label"]) == (["Build"], "build:B1")
    assert counts(run["progress"]) == (0, 1, 0, 2, True)


@pytest.mark.parametrize(
    "label",
    [
        "{item}:{role}",
        "{role}:{item}:{n}",
        "{role}-{item}-r{n}",
        "{role}{n}:{item}",
        "{role} {item} round {n}",
        "{role}:{item}#{n}",
    ],
)
def test_items_are_found_in_labels_of_any_shape_with_no_plan(user, label):
    log, names = RunLog(user.claude, "wf_items"), {"cart": 1, "gift-cards": 3, "ship": 2}
    chains = [
        [
            Call(label.format(item=item, role=role, n=n), title, 600)
            for n in range(1, rounds + 1)
            for role, title in (("impl", "Implement"), ("review", "Critique"))
        ]
        for item, rounds in names.items()
    ]
    play(log, LONG_AGO, chains, 2)
    log.record()
    log.write()
    assert {item["name"]: item["rounds"] for item in user.json("report")["items"]} == names


def test_an_item_is_not_given_up_while_its_latest_result_is_unread(user):
    items = {"cart": 1, "search": 2, "mail": 1, "admin": 1}
    took = agent_of(loop(user, items=items).write(), "search:critique:2").at - LONG_AGO
    shutil.rmtree(user.claude)
    now = time.time()
    log = loop(user, now - took, items).write(now - 1)
    user.text("report")
    log.write(now + 0.001)
    assert user.text("status").startswith("● backlog")


@pytest.mark.parametrize("seconds", [5, 3 * 3600])
def test_a_first_run_far_from_typical_is_forecast_at_its_own_pace(user, seconds):
    log = RunLog(user.claude, "wf_odd", "backlog", TITLES, body=SCRIPT)
    chains = [
        [
            call
            for number, verdict in enumerate(("needs_work", "pass"), 1)
            for call in (
                Call(f"{item}:implement:{number}", "Implement", seconds),
                Call(f"{item}:critique:{number}", "Critique", seconds / 2, {"verdict": verdict}),
            )
        ]
        for item in ITEMS
    ]
    at = play(log, LONG_AGO, [[Call("plan", "Plan", seconds, {"items": list(ITEMS)})]], 2)
    end = play(log, play(log, at, chains, 2), [[Call("ship", "Ship", seconds)]], 2)
    log.record()
    log.write()
    moment = agent_of(log, "tax:implement:2").start + 1
    left_s = user.json("report", "--at", iso(moment))["finish"]["p50_left_s"]
    assert 0.5 < left_s / (end - moment) < 2


ONE_BY_ONE = SCRIPT.replace(
    "await pipeline(plan.items, async item => {", "const take = async item => {"
).replace("})\nawait agent('Ship", "}\nfor (const item of plan.items) await take(item)\nawait agent('Ship")


@pytest.mark.parametrize(
    "label", ["search:implement:1", "search:critique:1", "search:implement:2", "mail:critique:1"]
)
def test_items_that_a_loop_has_yet_to_take_up_are_counted(user, label):
    passes_in = {"cart": 1, "tax": 2, "search": 2, "mail": 1, "admin": 1, "login": 3, "stock": 1}
    calls = [Call("plan", "Plan", MINUTE, {"items": list(passes_in)})]
    for item, last in passes_in.items():
        for number in range(1, last + 1):
            verdict = {"verdict": "pass" if number == last else "needs_work"}
            calls.append(Call(f"{item}:implement:{number}", "Implement", 5 * MINUTE))
            calls.append(Call(f"{item}:critique:{number}", "Critique", MINUTE, verdict))
    log = RunLog(user.claude, "wf_turns", "backlog", TITLES, body=ONE_BY_ONE)
    play(log, LONG_AGO, [[*calls, Call("ship", "Ship", MINUTE)]], 1)
    log.record()
    moment = iso(agent_of(log.write(), label).start + 1)
    assert user.json("report", "--at", moment)["progress"]["items"] == 7
    assert " of 7 items done" in user.text("report", "--at", moment)
