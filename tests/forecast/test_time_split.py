"""Where a finished run's time went, and what more slots would have done."""

import csv
import random
import re

import pytest
from conftest import SHARED, needs_shared
from runs import DAY, HOUR, LONG_AGO, MINUTE, finished_run, live_run
from screens import terminal
from slots import port_run

from agenttime_tui.demo.item_run import Call, item_run, play
from agenttime_tui.demo.logs import RunLog

JOB = "const job = (phase, label) => agent(`Do ${label}.`, { phase, label });\n"


def minutes(run):
    """The shares that are not nothing."""
    shares = {key[:-2]: round(s / MINUTE) for key, s in run["time_split"].items() if key.endswith("_s")}
    return {kind: own for kind, own in shares.items() if own}


def behind(run, kind):
    return [cause["agent"] for cause in run["time_split"]["behind"][kind]]


def think(log, label, stage, start, length, job=""):
    """An agent that only waits for the model, in minutes from the run's start."""
    agent = log.agent(label, stage, LONG_AGO + start * MINUTE, job)
    for _ in range(length):
        agent.call("Read", MINUTE).result(0)
    return agent


def report_of(user, log):
    log.record()
    log.write()
    return user.json("report", log.id)


def test_a_stage_that_waited_for_one_agent(user):
    log = RunLog(user.claude, "wf_slow")
    for name, length in (("cart", 10), ("mail", 10), ("tax", 40)):
        think(log, f"build:{name}", "Build", 0, length).done()
    log.agent("commit", "Commit", LONG_AGO + 40 * MINUTE).call("Bash", MINUTE).result(4 * MINUTE).done()
    run = report_of(user, log)
    assert minutes(run) == {"model": 11, "tools": 4, "slowest": 30}
    assert behind(run, "slowest") == ["build:tax"] and behind(run, "tools") == ["commit"]
    assert run["time_split"]["critical_path"] == [agent.id for agent in log.agents[2:]]
    assert run["time_split"]["slots"] is None and not run["time_split"]["more_slots"]
    assert "build:tax took 40m, a usual one 10m" in user.text("report")


@pytest.mark.parametrize("with_script", [True, False])
def test_more_slots_take_as_long_as_was_said(user, with_script):
    port_run(user.claude, 4, with_script=with_script).write()
    run = user.json("report")
    split = run["time_split"]
    assert split["slots"] == 4 and split["slot_s"] > 0.75 * run["elapsed_s"] and split["queued"] >= 65
    assert split["more_slots"][0]["slots"] == 8
    for day, option in enumerate(split["more_slots"], 1):
        port_run(user.claude, option["slots"], start=LONG_AGO + day * DAY, run_id=f"wf_{day}").write()
        assert option["elapsed_s"] == pytest.approx(user.json("report", f"wf_{day}")["elapsed_s"], rel=0.01)
    assert "CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS=8" in split["changes"][0]
    assert ("unless the script" in split["changes"][0]) != with_script


@pytest.mark.parametrize("with_script", [True, False])
def test_a_pipeline_with_room_for_all_has_no_queue(user, with_script):
    port_run(user.claude, 16, modules=12, with_script=with_script).write()
    run = user.json("report")
    assert "slot" not in minutes(run) and run["time_split"]["queued"] == 0


POOL = """
const left = [0, 1, 2, 3, 4, 5, 6, 7]
const worker = async () => { while (left.length) await job('Build', `build:m${left.shift()}`) }
await Promise.all([worker(), worker()])
"""
TIMERS = """
const after = seconds => new Promise(resolve => setTimeout(resolve, 1000 * seconds))
await parallel([0, 1, 2, 3, 4, 5, 6, 7].map(n => async () => {
  await after(240 * n)
  await job('Build', `build:m${n}`)
}))
"""


def test_a_scripts_own_pool_is_no_want_of_slots(user):
    log = RunLog(user.claude, "wf_pool", plan=("Build",), body=JOB + POOL)
    play(log, LONG_AGO, [[Call(f"build:m{n}", "Build", (10 + n) * MINUTE)] for n in range(8)], 2)
    run = report_of(user, log)
    assert run["progress"]["queued"] == 0 and "slot" not in minutes(run)
    assert "slots" not in user.text("report")


def test_agents_that_a_timer_holds_back_are_no_want_of_slots(user):
    log = RunLog(user.claude, "wf_timers", plan=("Build",), body=JOB + TIMERS)
    for number in range(8):
        think(log, f"build:m{number}", "Build", 4 * number, 10).done()
    assert "slot" not in minutes(report_of(user, log))


def test_the_path_follows_what_the_script_waited_on_and_not_what_ended_last(user):
    body = "const docs = job('Docs', 'docs'), lint = job('Lint', 'lint'), build = job('Build', 'build')\n"
    body += "await build; await docs; await job('Ship', 'ship'); await lint"
    log = RunLog(user.claude, "wf_await", plan=("Docs",), body=JOB + body)
    think(log, "docs", "Docs", 0, 5).done()
    think(log, "lint", "Lint", 0, 20).done(0.4)
    build = think(log, "build", "Build", 0, 20).done()
    ship = think(log, "ship", "Ship", 20.01, 5).done()
    assert report_of(user, log)["time_split"]["critical_path"] == [build.id, ship.id]


STAGES = """
const all = phase => parallel([0, 1, 2, 3].map(n => () => job(phase, `${phase}:m${n}`)))
await all('Build')
await all('Verify')
"""


def fan_out(log, stage, start, lengths, slots):
    chains = [[Call(f"{stage}:m{n}", stage, length * MINUTE)] for n, length in enumerate(lengths)]
    return play(log, start, chains, slots)


def test_more_slots_do_not_let_a_stage_start_before_the_last_has_ended(user):
    log = RunLog(user.claude, "wf_stages", plan=("Build", "Verify"), body=JOB + STAGES)
    fan_out(log, "Verify", fan_out(log, "Build", LONG_AGO, (30, 10, 10, 25), 2), (5, 20, 20, 5), 2)
    (option,) = report_of(user, log)["time_split"]["more_slots"]
    assert option["elapsed_s"] == pytest.approx((30 + 20) * MINUTE, abs=2)


def test_agents_that_an_edited_script_asked_for_anew_did_not_queue_behind_the_old_ones(user):
    log = RunLog(user.claude, "wf_edited", plan=("Build", "Verify"), body=JOB + STAGES)
    log.launched(LONG_AGO - 1)
    at = fan_out(log, "Verify", fan_out(log, "Build", LONG_AGO, (10,) * 4, 8), (10,) * 4, 8)
    log.launched(at + HOUR - 1)
    fan_out(log, "Verify", at + HOUR, (10,) * 4, 8)
    run = report_of(user, log)
    assert run["time_split"]["queued"] == 0 and len(run["time_split"]["critical_path"]) == 3


def test_an_item_that_went_round_is_named(user):
    item_run(user.claude, "/srv/shop", LONG_AGO, {"cart": 1, "tax": 4, "mail": 1}).write()
    run = user.json("report")
    assert minutes(run)["rounds"] > 100
    assert {cause["item"] for cause in run["time_split"]["behind"]["rounds"]} == {"tax"}
    assert "extra rounds: tax (4 rounds)" in user.text("report")
    assert "tax" not in user.text("snapshot", "--anonymous") and "item 2 (4" in user.text(
        "snapshot", "--anonymous"
    )


@pytest.mark.parametrize(
    "labels, extra",
    [
        (["build", "verify1", "fix1", "verify2"], 20),
        (["build:cart", "verify:cart", "build:cart", "verify:cart"], 20),
        (["build:cart", "verify:cart", "build:tax", "verify:tax"], 0),
    ],
)
def test_a_round_is_extra_only_if_it_is_the_same_work_again(user, labels, extra):
    log = RunLog(user.claude, "wf_rounds")
    for number, label in enumerate(labels):
        think(log, label, re.match("[a-z]+", label)[0].title(), 10 * number, 10).done()
    assert minutes(report_of(user, log)).get("rounds", 0) == extra


def test_limits_stops_and_redone_work_are_the_runs_clocks(user):
    log = RunLog(user.claude, "wf_night")
    held = think(log, "build", "Build", 0, 10)
    held.limit(held.at + HOUR).request(HOUR + 30 * MINUTE).call("Read", 5 * MINUTE).result(0).done()
    think(log, "verify", "Verify", 105, 7, "v").interrupt()
    think(log, "verify", "Verify", 112, 9, "v").done()
    run = report_of(user, log)
    assert minutes(run) == {"model": 24, "redone": 7, "limits": 60, "waiting": 30}
    assert behind(run, "limits") == ["build"] and behind(run, "redone") == ["verify"]
    assert "after a limit had reset" in user.text("report")


def any_run(config, rng, run_id):
    """Stages of chains on a few slots, with limits, restarts, failures, repeats and stops."""
    log, at = RunLog(config, run_id), LONG_AGO
    for stage in rng.choices(["Build", "Verify", "Fix", ""], k=rng.randint(1, 4)):
        free = [at] * rng.randint(1, 4)
        for number in range(rng.randint(1, 7)):
            free.sort()
            label, job = rng.choice([f"{stage}:m{number}", "same", ""]), f"{at}{number}"
            agent = log.agent(label, stage, free[0] + rng.choice([0, 0.01, -0.3, 3, 50]), job)
            agent.work(rng.choice([0, 0.5, rng.uniform(1, 3000)]), rng, 600)
            fate = rng.choice(["done"] * 5 + ["limit", "restart", "fail", "repeat", "cut"])
            if fate == "limit":
                agent.limit(agent.at + rng.uniform(0, 4000)).request(rng.uniform(10, 5000)).work(100, rng)
            elif fate in ("restart", "repeat"):
                agent = agent.interrupt() if fate == "restart" else agent.done()
                agent = log.agent(label, stage, agent.at + rng.choice([0.1, 4000]), job).work(300, rng)
            if fate == "fail":
                agent.error(400).failed()
            elif fate != "cut":
                agent.done(rng.choice([0, 2]))
            free[0] = agent.at
        at = rng.choice([max(free), max(free), min(free), max(free) + 2 * HOUR])
    log.record(rng.choice(["completed", "killed", "failed"]))
    return log


@pytest.mark.parametrize("seed", range(40))
def test_the_shares_add_up_and_agree_with_the_clocks(user, seed):
    any_run(user.claude, random.Random(seed), "wf_any").write()
    run = user.json("report")
    split = run["time_split"]
    shares = {key: round(1000 * seconds) for key, seconds in split.items() if key.endswith("_s")}
    assert len(shares) == 8 and min(shares.values()) >= 0
    assert sum(shares.values()) == round(1000 * run["elapsed_s"])
    assert (split["limits_s"], split["waiting_s"]) == (run["limit_s"], run["waiting_s"])
    assert all(option["elapsed_s"] >= run["limit_s"] + run["waiting_s"] for option in split["more_slots"])
    assert user.json("report", "--by", "label")["time_split"] == split
    text = user.text("report")
    shown = re.findall(r"(?m)^ *([\d:]+) +(\d+)%", text.partition("Where the time went")[2])

    def units(length):
        return sum(int(part) * 60**place for place, part in enumerate(reversed(length.split(":"))))

    assert shown or run["elapsed_s"] < 1
    if shown:
        assert sum(int(percent) for _, percent in shown) == 100
        assert sum(units(length) for length, _ in shown) == units(re.search(r"Elapsed ([\d:]+):", text)[1])


def test_only_one_finished_run_has_a_split_and_the_csv_has_none(user):
    finished_run(user.claude).write()
    live_run(user.claude)[0].write()
    assert user.json("report", "wf_live")["time_split"] is None
    assert user.json("report", "wf_live", "wf_done")["time_split"] is None
    rows = list(csv.DictReader(user.text("report", "wf_done", "--csv").splitlines()))
    assert [row["stage"] for row in rows] == ["Build", "Verify", "Commit"]


def test_it_outlives_the_logs(user):
    port_run(user.claude, 4, modules=9).write()
    before = user.json("report")["time_split"]
    user.claude.rename(user.home / "gone")
    assert user.json("report")["time_split"] == before


async def test_the_first_screen_says_that_slots_were_wanting_and_leads_to_the_agent(user):
    port_run(user.claude, 4).write()
    async with terminal((80, 24)) as screen:
        await screen.shows("waiting for a slot", "queued for 4 slots", "MAX_CONCURRENT_AGENTS=8.")
        await screen.click("waiting for a slot")
        await screen.press("enter")
        await screen.shows("Time by tool", ":module")


@needs_shared
@pytest.mark.parametrize(
    "sample, slots, queued", [("fan-out", 3, 4), ("item-loop", 2, 15), ("nested", None, 0)]
)
def test_the_real_clients_queue_is_found(user, sample, slots, queued):
    split = user.json("report", "--logs", SHARED / "real-logs/claude-code/more" / sample)["time_split"]
    assert (split["slots"], split["queued"]) == (slots, queued)
    assert bool(split["rounds_s"]) == (sample == "item-loop")
