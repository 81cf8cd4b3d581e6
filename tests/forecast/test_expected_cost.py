"""What a live run is expected to cost, on runs whose agents spend at a steady and known rate."""

import re

import pytest
from pytest import approx
from runs import DAY, LONG_AGO, MINUTE, minutes_ago, open_library, stage

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.forecast.forecaster import Forecaster

PLAN = ("Build", "Verify")
ITEMS = """
await pipeline(['cart', 'tax', 'mail'],
  name => agent('Build it.', { phase: 'Build', label: `${name}:build` }),
  (_, name) => agent('Check it.', { phase: 'Verify', label: `${name}:verify` }))
"""


@pytest.fixture(autouse=True)
def a_dollar_for_a_thousand_tokens(user):
    user.configure("[prices.cheap]\ninput = 0\noutput = 1000\n[prices.dear]\ninput = 0\noutput = 3000")


def spend(agent, minutes, thousands_a_minute, model="cheap", ends=True):
    for minute in range(minutes):
        message = {
            "id": f"{agent.id}{minute}",
            "model": model,
            "usage": {"output_tokens": 1000 * thousands_a_minute},
        }
        agent.line(agent.at + MINUTE, "assistant", message)
    if ends:
        agent.run.journal(agent.at, type="result", key=agent.key, agentId=agent.id, result="done")
    return agent.at


def write_past(user, name="build-queue", plan=PLAN):
    """Each costs $20 to build, and $50 to verify."""
    for day in range(6):
        log = RunLog(user.claude, f"wf_past{day}", name, plan)
        built = spend(log.agent("build", plan[0], LONG_AGO + day * DAY), 20, 1)
        spend(log.agent("verify", plan[1], built), 10, 5)
        log.record()
        log.write()


def live(user, minutes=10, rate=1, model="cheap"):
    log = RunLog(user.claude, "wf_live", plan=PLAN)
    spend(log.agent("build", "Build", minutes_ago(minutes)), minutes, rate, model, ends=False)
    log.write()
    return user.json("report")


def test_each_stage_to_come_costs_as_in_similar_runs(user):
    write_past(user)
    run = live(user)
    assert run["cost_usd"] == 10 and run["finish"]["cost_usd"] == approx(70, rel=0.15)
    assert (
        stage(run, "Build")["expected_cost_usd"]
        == run["in_flight"][0]["expected_cost_usd"]
        == approx(20, rel=0.15)
    )
    assert "the median of 6 similar runs is $70" in user.text("report")
    assert re.search(r"Verify ~\$\d\d to come \(median \$50\)", user.text("report"))
    assert "cost $10 of ~$7" in user.text("snapshot") and "no bill" in user.text("snapshot")


def test_a_stage_that_spends_faster_than_before_is_expected_to_go_on_so(user):
    write_past(user)
    assert stage(live(user, rate=4), "Build")["expected_cost_usd"] > 40 + 10 * 2


def test_similar_runs_of_another_model_are_priced_as_this_one(user):
    write_past(user)
    assert live(user, model="dear")["finish"]["cost_usd"] == approx(210, rel=0.2)


def test_a_first_run_goes_by_its_own_rate(user):
    run = live(user, rate=2)
    assert run["finish"]["cost_usd"] - 20 == approx(run["finish"]["p50_left_s"] / MINUTE * 2, rel=0.6)


def test_before_any_reply_other_workflows_give_the_rate_and_without_them_it_is_unknown(user):
    assert live(user, minutes=0)["finish"]["cost_usd"] is None
    write_past(user, "other", ("Read", "Write"))
    assert user.json("report")["finish"]["cost_usd"] > 10


def test_a_model_with_no_price_leaves_the_end_unknown(user):
    write_past(user)
    run = live(user, model="unheard-of")
    assert run["finish"]["p50"] and run["finish"]["cost_usd"] is None


def test_at_launch(user):
    write_past(user)
    library = open_library()
    library.catch_up()
    latest, *past = library.history()
    _, finish = Forecaster(past, prices=library.prices).at_launch(latest, None)
    library.close()
    assert finish.cost_usd == finish.cost_left.usd == approx(70, rel=0.15)


def test_items_share_out_the_run_s_cost_so_far_and_at_the_end(user):
    log, start = RunLog(user.claude, "wf_items", plan=PLAN, body=ITEMS), minutes_ago(12)
    built = spend(log.agent("cart:build", "Build", start), 5, 1)
    for name in ("tax", "mail"):
        spend(log.agent(f"{name}:build", "Build", start), 12, 1, ends=False)
    spend(log.agent("cart:verify", "Verify", built), 3, 1)
    log.write()
    run = user.json("report")
    assert [item["cost_usd"] for item in run["items"]] == [8, 12, 12]
    cart, tax, mail = (item["expected_cost_usd"] for item in run["items"])
    assert cart is None and 8 + tax + mail == approx(run["finish"]["cost_usd"])
    assert tax > run["in_flight"][0]["expected_cost_usd"] > 12
