"""What tokens cost, through the commands that show it."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import SHARED, needs_shared
from pytest import approx
from rollouts import Rollout
from runs import LONG_AGO, finished_run, stage

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.timing import price_table

OWN = "[prices.mine]\ninput = 1\noutput = 10\ncache_read = 100\ncache_write = 1000\ncache_write_1h = 10000\n"


@pytest.fixture(autouse=True)
def prices_of_the_tests(monkeypatch):
    """So that a new table changes no test."""
    listed = {"claude-opus-5": (5, 25, 0.5, 6.25, 10), "gpt-5-4": (2, 10, 0.2, 2, 2)}
    monkeypatch.setattr(price_table, "USUAL", price_table.USUAL | listed)
    monkeypatch.setattr(price_table, "LONG", {"gpt-5-4": (272_000, (4, 15, 0.4, 4, 4))})
    monkeypatch.setattr(price_table, "FAST", {"claude-opus-5": 2, "gpt-5-4": 3})


def reply(agent, model, name="m1", **usage):
    message = {"id": f"{agent.id}{name}", "model": model, "content": [], "usage": usage}
    return agent.line(agent.at + 1, "assistant", message)


def run_of(user, *replies):
    """Each is a model and its usage, and has a stage of its own."""
    log = RunLog(user.claude, "wf_cost")
    for number, (model, usage) in enumerate(replies):
        reply(log.agent("one", f"Stage {number}", LONG_AGO + 10 * number), model, **usage)
    log.record()
    log.write()
    return user.json("report")


def test_each_kind_of_token_has_its_price(user):
    user.configure(OWN)
    usage = {"input_tokens": 1, "output_tokens": 2, "cache_read_input_tokens": 3}
    usage |= {"cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 5}}
    assert run_of(user, ("mine", usage))["cost_usd"] == 0.054321


@pytest.mark.parametrize(
    "model",
    [
        "claude-opus-5",
        "claude-opus-5[1m]",
        "claude-opus-5-20260601",
        "claude-opus-5@20260601",
        "anthropic/claude-opus-5",
        "us.anthropic.claude-opus-5-20260601-v1:0",
        "global.anthropic.claude-opus-5-v1[1m]",
    ],
)
def test_a_model_has_its_price_however_it_is_spelt(user, model):
    assert run_of(user, (model, {"output_tokens": 1000}))["cost_usd"] == 0.025


@pytest.mark.parametrize(
    ("more", "usd"),
    [
        ({"speed": "standard", "server_tool_use": {"web_search_requests": 0}}, 0.025),
        ({"speed": "fast"}, 0.05),
        ({"inference_geo": "us"}, 0.025 * price_table.US_ONLY),
        ({"speed": "fast", "server_tool_use": {"web_search_requests": 3}}, 0.05 + 3 * price_table.WEB_SEARCH),
        ({"iterations": [{"type": "advisor_message", "model": "gpt-5.4", "output_tokens": 100}]}, 0.026),
    ],
)
def test_what_a_reply_pays_on_top(user, more, usd):
    assert run_of(user, ("claude-opus-5", {"output_tokens": 1000} | more))["cost_usd"] == approx(usd)


def test_a_message_counts_as_in_its_last_line_even_if_that_changes_its_price(user):
    log = RunLog(user.claude, "wf_cost")
    agent = reply(log.agent("one", "Build", LONG_AGO), "claude-opus-5", output_tokens=1000)
    log.write()
    assert user.json("report")["cost_usd"] == 0.025
    reply(agent, "claude-opus-5", output_tokens=2000, speed="fast")
    log.write()
    assert user.json("report")["cost_usd"] == 0.1


def test_only_the_long_requests_have_the_long_price(user):
    sizes = (272_000, 272_001)
    run = run_of(user, *[("gpt-5.4", {"cache_read_input_tokens": n, "output_tokens": 1000}) for n in sizes])
    assert [own["cost_usd"] for own in run["stages"]] == approx([0.0644, 0.1238], abs=1e-6)


def test_codex_pays_for_cached_input_once_and_for_its_priority_tier(user):
    rollout = Rollout(user, LONG_AGO).prompt(model="gpt-5.4").usage(5, cached_input_tokens=500)
    rollout.event("thread_settings_applied", thread_settings={"service_tier": "priority"})
    rollout.usage(5, cached_input_tokens=500).complete().write()
    sessions = user.json("sessions")
    assert sessions["totals"]["cost_usd"] == sessions["sessions"][0]["cost_usd"] == approx(0.0021 * (1 + 3))
    assert "$0.01" in user.text("sessions")


def test_a_model_with_no_price_is_named_and_never_free(user):
    run = run_of(
        user, *[(model, {"output_tokens": 10**6}) for model in ("claude-opus-5", "claude-opus-5-99")]
    )
    assert (run["cost_usd"], run["cost_at_least_usd"]) == (None, 25)
    assert run["unpriced_models"] == ["claude-opus-5-99"]
    assert [own["cost_usd"] for own in run["stages"]] == [25, None]
    for command in ("report", "runs", "snapshot"):
        assert "≥$25" in user.text(command) and "No price for claude-opus-5-99" in user.text(command)
    assert "none for claude-opus-5-99" in user.text("doctor")
    user.configure('[prices.claude-opus-5-99]\nlike = "claude-opus-5"')
    assert user.json("report")["cost_usd"] == 50


def test_tokens_of_a_kind_that_the_user_gave_no_price_are_not_free(user):
    user.configure("[prices.mine]\ninput = 0\noutput = 1")
    run = run_of(user, ("mine", {"input_tokens": 5}), ("mine", {"cache_read_input_tokens": 5}))
    assert [own["cost_usd"] for own in run["stages"]] == [0, None]


def test_a_new_price_reprices_history_whose_logs_are_gone(user):
    finished_run(user.claude).write()
    before = user.json("report")
    shutil.rmtree(user.claude)
    user.configure('[prices."claude-opus-5"]\noutput = 125')
    expected = before["cost_usd"] + before["token_usage"]["output"] * 100 / 1e6
    assert user.json("report")["cost_usd"] == approx(expected)
    assert f",{round(expected, 6)}," in user.text("runs", "--csv")


def test_a_lost_attempt_is_paid_for(user):
    log = RunLog(user.claude, "wf_cost")
    for start in (LONG_AGO, LONG_AGO + 60):
        reply(log.agent("one", "Build", start, job="same"), "claude-opus-5", output_tokens=1000)
    log.write()
    assert stage(user.json("report"), "Build")["cost_usd"] == 0.05


def test_the_history_of_the_first_release_has_a_cost(user):
    user.data.mkdir()
    shutil.copyfile(Path(__file__).parents[2] / "fixtures/stores/format-1.db", user.data / "history.db")
    runs = [run for run in user.json("runs") if run["times_from"] == "transcripts"]
    assert runs
    for run in runs:
        counts = [run["token_usage"][kind] for kind in ("input", "output", "cache_read", "cache_write")]
        rates = price_table.USUAL["claude-opus-5"]
        assert run["cost_usd"] == approx(sum(n * rate for n, rate in zip(counts, rates, strict=False)) / 1e6)


@pytest.mark.parametrize(
    "toml",
    [
        "[prices.gpt-5.4]\noutput = 7",
        '[Prices."GPT-5.4"]\nOutput = "$7"',
        '[prices]\n"gpt-5.4-2026-03-05" = { output = 7.0 }',
    ],
)
def test_a_price_as_people_type_it(user, toml):
    user.configure(toml)
    assert run_of(user, ("gpt-5.4", {"output_tokens": 10**6}))["cost_usd"] == 7


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("prices = 3", "a table for each model"),
        ("[prices]\ninput = 3", "a table for each model"),
        ("[prices.mine]\ninput = 3", "needs input and output"),
        ("[prices.mine]\ninput = 3e-6\noutput = 1", "dollars for a million tokens"),
        ("[prices.mine]\ninput = nan\noutput = 1", "dollars for a million tokens"),
        ('[prices.mine]\ninput = "2,5"\noutput = 1', "such as 2.5"),
        ('[prices.mine]\nlike = "claude-opsu-5"', "Did you mean claude-opus-5?"),
        ("[prices.claude-opus-5]\nbell = false", "Other settings go above"),
    ],
)
def test_a_wrong_price_is_refused_with_its_cause(user, toml, cause):
    user.configure(toml)
    outcome = user.run("runs")
    assert outcome.status == 1 and cause in outcome.err and "config.toml, line" in outcome.err


@needs_shared
def test_the_cost_is_the_client_s_own_where_it_logged_every_request(user, monkeypatch):
    (projects,) = (SHARED / "real-logs/claude-code/usage-limit").rglob("projects")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(projects.parent))
    user.configure("[prices.claude-sonnet-5-6]\ninput = 2\noutput = 10\ncache_read = 0.1\ncache_write = 2.5")
    lines = [line for path in projects.glob("*/*.jsonl") for line in path.read_text().splitlines()]
    theirs = [json.loads(line) for line in lines if '"cost-state"' in line][-1]["totalCostUSD"]
    ours = {row["source"]: row["cost_usd"] for row in user.json("sessions", "--tokens")}
    assert ours["Claude Code"] == approx(theirs)


@needs_shared
def test_a_run_whose_transcripts_are_gone_has_no_cost(user):
    runs = user.json("runs", "--logs", SHARED / "real-logs/public/claude")
    assert {(run["times_from"], run["cost_usd"] is None) for run in runs} == {
        ("records", True),
        ("transcripts", False),
    }
