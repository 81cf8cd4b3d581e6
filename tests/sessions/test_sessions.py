import json
import random
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest
from conftest import SHARED, needs_shared
from usage_logs import hand

from agenttime_tui.demo.sessions import SessionLog

START = 1_780_000_000.0
PUBLIC = SHARED / "real-logs" / "public"


def session(user, name="one", start=START, **options):
    return SessionLog(user.claude, name, start, **options)


def clocks(found):
    return found["model_s"], found["tool_s"], found["human_s"]


def test_a_session_has_three_clocks_and_its_tasks(user):
    log = session(user).prompt().call("Read", 4).result(1).call("Bash", 5).result(90).answer(10)
    log.prompt(7200).answer(6).write()
    found = user.json("sessions", log.session[:6])
    assert clocks(found) == (25, 91, 7200)
    assert found["human_capped_s"] == 3600
    first, second = found["tasks"]
    assert (first["type"], first["steps"], first["fixed_s"], first["step_s"]) == ("run", 2, 90, 10)
    assert (first["turn_gap_s"], second["type"], second["turn_gap_s"]) == (7200, "answer", None)
    assert "Calls over a minute: Bash 1m30s" in user.text("sessions", log.path)


def test_parallel_calls_count_once(user):
    log = session(user).prompt().call("Bash", 2)
    first = log._call
    log.call("Bash", 0).result(30)
    log._call = first
    log.result(10).answer(3).write()
    assert clocks(user.json("sessions", log.session)) == (5, 40, 0)


def test_a_background_subagent_and_its_notification_belong_to_the_task(user):
    log = session(user).prompt().call("Agent", 2).result(0).answer(1)
    session(user, start=START + 2, agent="a1").prompt().call("Bash", 4).result(20).answer(4).write()
    log.prompt(27, "<task-notification>").answer(2).write()
    found = user.json("sessions", log.session)
    assert (clocks(found), found["human_turns"], found["subagents"]) == ((12, 20, 0), 1, 1)
    assert [(task["type"], task["steps"], task["elapsed_s"]) for task in found["tasks"]] == [
        ("delegate", 2, 32)
    ]
    assert found["main_agent"]["steps"] == 1


def test_a_retry_is_a_failed_call_followed_by_the_same_tool(user):
    log = session(user).prompt().call("Bash").result(failed=True).call("Edit").result().call("Bash").result()
    log.call("Read").result(failed=True).answer().prompt(60).call("Read").result().answer().write()
    assert [task["retries"] for task in user.json("sessions", log.session)["tasks"]] == [1, 0]
    assert user.json("sessions")["overall"]["loop_steps"]["p50"] == 2


def test_a_limit_is_waiting_and_holds_to_its_reset(user):
    log = session(user).prompt().limit(START + 600, 2)
    log.prompt(1000).answer(3).write()
    found = user.json("sessions", log.session)
    assert (clocks(found), found["limit_s"], found["limits"]) == ((5, 0, 1000), 598, 1)


def test_a_slow_edit_was_waiting_for_permission(user):
    log = session(user).prompt().call("Edit", 2).result(300).answer(3).write()
    found = user.json("sessions", log.session)
    assert (clocks(found), found["permission_s"], found["tasks"][0]["long_calls"]) == ((5, 0, 300), 300, [])


def test_tasks_with_a_compaction_are_kept_apart(user):
    log = session(user).prompt().call("Read").result().answer().prompt(9).call("Read").result()
    log.line(log.at + 50, "system", subtype="compact_boundary").call("Read").result().answer().write()
    overall = user.json("sessions")["overall"]
    assert (overall["tasks"], overall["compacted"], overall["steps"]["p90"]) == (1, 1, 1)


@pytest.mark.parametrize("first", ["parent", "fork", "both"])
def test_lines_that_a_fork_repeats_count_once_in_history(user, first):
    parent = session(user).prompt().call("Read").result().answer().prompt(60).call("Bash").result()
    fork = session(user, "fork", parent.at)
    Path(fork.path).parent.mkdir(parents=True)
    shutil.copy(parent.write().path, fork.path)
    parent.answer().write()
    fork.prompt(500).call("Edit").result().answer().write()
    if first != "both":
        late = Path((fork if first == "parent" else parent).path)
        hidden = late.rename(user.home / "hidden")
        user.json("sessions")
        hidden.rename(late)
    for _ in ("made", "kept"):
        totals = user.json("sessions")["totals"]
        assert (totals["tokens"], totals["steps"], totals["tasks"]) == (parent.tokens + fork.tokens, 3, 3)
    assert user.json("sessions", fork.session)["steps"] == 3


def test_figures_follow_a_growing_log_and_outlive_it(user):
    log = session(user).prompt().call("Read").result().write()
    assert user.json("sessions", log.session)["tasks"][0]["open"]
    log.answer().prompt(30).answer().write()
    grown = user.json("sessions")
    assert grown["totals"]["tasks"] == 2
    shutil.rmtree(user.claude)
    assert user.json("sessions") == grown


def random_log(log, rng):
    for _ in range(rng.randrange(1, 40)):
        wait = rng.choice([0, 0.001, 1.5, 70, 1500, 9000, -3])
        rng.choice(
            [
                lambda s: log.prompt(s, rng.choice(["", "<task-notification>", "<command-name>"])),
                lambda s: log.call(rng.choice(["Bash", "Edit", "Agent", "AskUserQuestion"]), abs(s)),
                lambda s: log.result(s, rng.random() < 0.3),
                lambda s: log.answer(abs(s)),
                lambda s: log.limit(log.at + 500, s),
                lambda s: log.line(log.at + s, "attachment"),
                log.request,
                log.interrupt,
            ]
        )(wait)
    log.write()


def test_the_clocks_of_any_session_add_up(user):
    for seed in range(120):
        rng = random.Random(seed)
        for agent in ("", "a", "b")[: rng.randint(1, 3)]:
            random_log(session(user, f"s{seed}", START + rng.uniform(0, 2000), agent=agent), rng)
    found = user.json("sessions")["sessions"]
    assert len(found) == 120
    for one in found:
        assert sum(clocks(one)) == pytest.approx(length(one), abs=0.003)
        assert min(*clocks(one), one["human_capped_s"]) >= 0
        assert max(one["human_capped_s"], one["limit_s"]) <= one["human_s"] + 0.003


def length(one):
    return (datetime.fromisoformat(one["end"]) - datetime.fromisoformat(one["start"])).total_seconds()


def test_history_is_grouped_and_shows_no_text(user):
    for name, project, steps in (("a", "/srv/shop", 2), ("b", "/srv/shop", 4), ("c", "/srv/blog", 9)):
        log = session(user, name, project=project)
        log.run.text = "PRIVATE"
        log.prompt()
        for _ in range(steps):
            log.call("Read", 9).result(1)
        log.answer(0).write()
    groups = user.json("sessions", "--by", "project")["by"]["project"]
    assert [(g["project"], g["steps"]["p50"], g["step_s"]["p50"]) for g in groups] == [
        ("/srv/shop", 3, 10),
        ("/srv/blog", 9, 10),
    ]
    assert user.json("sessions", "--project", "blog")["totals"]["steps"] == 9
    for form in ("table", "json", "csv", "markdown"):
        assert "PRIVATE" not in user.text("sessions", "--by", "type", "--by", "model", "--format", form)
    assert b"PRIVATE" not in b"".join(path.read_bytes() for path in user.data.iterdir())


def test_what_is_not_there_is_named(user):
    assert "No sessions found" in user.run("sessions").err
    assert "nope is not a session" in user.run("sessions", "nope").err
    assert "project nope" in user.run("sessions", "--project", "nope").err


def test_context_marks_what_is_unknown_and_names_published_figures(user):
    text = user.text("context")
    assert "Cost a step: unknown (14.3s, published: one Codex user" in text
    assert "Token budget: 20,000 (the floor; the p99 is unknown)" in text
    assert "Bias: unknown" in text
    assert "Do not answer with one round duration" in text


def test_context_rests_on_this_project(user):
    now = int(time.time())
    session(user, "other").prompt().call("Read", 500).result().answer().write()
    log = session(user, start=now - 3000, project=str(user.home))
    for cost in (10, 20, 30):
        log.prompt(60).call("Edit", cost - 1).result(1).answer(0)
    log.prompt(60).call("Bash").write()
    session(user, "limited", now - 50).prompt().limit(now + 900).write()
    text = user.text("context", "--type", "edit")
    assert "Cost a step: p50 20s, p90 30s" in text
    assert "Steps, edit tasks: p50 1, p90 1" in text
    found = user.json("context")
    assert (found["task"], found["rate_limit"]["state"]) == (f"{log.session}:4", "reached")


def test_the_demo_has_sessions(user):
    assert "5 sessions (simulated)" in user.text("sessions", "--demo")
    assert user.json("context", "--demo")["overall"]["step_s"]["samples"] == 15


@needs_shared
def test_real_sessions_and_rollouts_give_their_expected_values(user):
    expected = json.loads((PUBLIC / "expected.json").read_text())
    logs = ("--logs", PUBLIC / "claude", "--logs", PUBLIC / "codex")
    found = {one["id"]: one for one in user.json("sessions", *logs)["sessions"]}
    assert found.keys() == expected["sessions"].keys() | expected["rollouts"].keys()
    for name, given in (expected["sessions"] | expected["rollouts"]).items():
        given = given | given.get("with_subagents", {})
        tokens, cached = given["tokens"], given["tokens"].get("cached_input_tokens", 0)
        same = (
            "human_turns",
            "commands",
            "interrupts",
            "compactions",
            "api_errors",
            "api_retries",
            "subagents",
        )
        wanted = {key: given[key] for key in same if key in given} | {
            "start": given["first"],
            "end": given["last"],
            "steps": given["tool_calls"],
            "limits": given.get("usage_limits", 0),
            "input_tokens": tokens["input_tokens"] - cached,
            "output_tokens": tokens["output_tokens"],
            "cache_write_tokens": tokens.get("cache_creation_input_tokens", 0),
            "cache_read_tokens": tokens.get("cache_read_input_tokens", cached),
        }
        assert {key: found[name][key] for key in wanted} == wanted, name
        assert sum(clocks(found[name])) == pytest.approx(length(found[name]), abs=0.003)
        if given.get("closed_turn_time_s") and not given["turns_open"]:
            assert sum(clocks(found[name])[:2]) == pytest.approx(given["closed_turn_time_s"], abs=0.003)


@needs_shared
def test_token_totals_count_each_real_message_once(user):
    messages = {}
    for path in (PUBLIC / "claude").rglob("*.jsonl"):
        for line in map(json.loads, path.read_bytes().splitlines()):
            if line.get("type") == "progress" and isinstance(line["data"].get("message"), dict):
                line = line["data"]["message"]
            if line.get("type") == "assistant" and "usage" in line["message"]:
                messages[line["message"].get("id"), line.get("requestId")] = line["message"]["usage"]
    totals = {row["source"]: row for row in user.json("sessions", "--tokens", "--logs", PUBLIC / "claude")}
    for ours, theirs in (("output_tokens",) * 2, ("cache_read_tokens", "cache_read_input_tokens")):
        assert totals["Claude Code"][ours] == sum(usage[theirs] for usage in messages.values())


def test_context_gives_the_fullest_window_that_the_status_line_was_handed(user):
    now = time.time()
    session(user, start=now - 3000, project=str(user.home)).prompt().answer().write()
    hand(now - 7 * 3600, (99, now - 6 * 3600))
    assert "the share used is unknown" in user.text("context")
    hand(now - 900, (30, now + 3600), (46, now + 86400))
    hand(now - 600, (62, now + 3600), (47, now + 86400))
    assert "Rate limit: 62% used 10m ago, resets" in user.text("context")
    assert user.json("context")["rate_limit"]["used_percent"] == 62
