"""Time in which nothing ran is human time, and a call that never ran is no failure."""

import json
from pathlib import Path

import pytest
from conftest import SHARED, needs_shared

from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.hook.respond import respond

START = 1_780_000_000.0
NIGHT = 12 * 3600
ALLOWED = {"permissionDecision": {"decision": "accept", "source": "user_temporary"}}
REFUSAL = "The user doesn't want to proceed with this tool use."


def session(user, start=START, agent=""):
    return SessionLog(user.claude, "one", start, agent=agent).prompt()


def result(log, after, text="", call=None, **fields):
    """With a text, it is an error."""
    block = {"type": "tool_result", "tool_use_id": call or log._call, "content": text, "is_error": bool(text)}
    return log.line(log.at + after, "user", {"role": "user", "content": [block]}, **fields)


def begin(log, after):
    return log.line(log.at + after, "call-started", toolUseId=log._call)


def leave(log):
    state = {"type": "cost-state", "startTime": START * 1000, "totalDuration": (log.at + 1 - START) * 1000}
    log.run.queue(log.at, log.path, json.dumps(state).encode() + b"\n")
    return log


def figures(user, log, *names):
    found = user.json("sessions", log.write().session)
    found["fixed_s"] = sum(task["fixed_s"] for task in found["tasks"])
    found["long_calls"] = [call["seconds"] for task in found["tasks"] for call in task["long_calls"]]
    return tuple(found[name] for name in names)


@pytest.mark.parametrize("away_s", [600, NIGHT])
@pytest.mark.parametrize("tool", ["Bash", "Agent"])
@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("[Tool call interrupted: the session ended before its result.]", {}),
        ("cut", {"toolDenialKind": "interrupted"}),
        (REFUSAL, {}),
        ("no", {"toolUseResult": "User rejected tool use"}),
        ("no", {"toolDenialByPerson": True}),
    ],
)
def test_a_call_that_was_cut_off_or_refused_is_no_work_failure_or_retry(user, away_s, tool, text, fields):
    log = result(session(user).call(tool), away_s, text, **fields).call(tool).result(3).answer()
    names = ("model_s", "tool_s", "human_s", "fixed_s", "long_calls", "failed_steps", "retries")
    assert figures(user, log, *names) == (15, 3, away_s, 0, [], 0, 0)


@pytest.mark.parametrize(
    "text",
    ["Exit code 137\n\n\nThis command was cut off: by an exit", "[Request interrupted by user for tool use]"],
)
def test_a_command_that_was_stopped_ran_until_then_and_did_not_fail(user, text):
    log = result(session(user).call("Bash"), 40, text).call("Bash").result(3).answer()
    assert figures(user, log, "tool_s", "failed_steps", "retries") == (43, 0, 0)


@pytest.mark.parametrize("opening", ["", "<task-notification>"])
@pytest.mark.parametrize("in_a_call", [True, False])
def test_a_short_stop_is_neither_tool_nor_model_time(user, opening, in_a_call):
    log = session(user).call("Bash")
    if not in_a_call:
        log.result(0)
    log.prompt(600, opening).answer()
    assert figures(user, log, "model_s", "tool_s", "human_s") == (10, 0, 600)


def test_a_request_after_a_silence_shows_a_stop_unless_a_compaction_filled_it(user):
    log = session(user).call("Read").result(0).request(600).call("Read").result(0)
    log.line(log.at + 120, "system", subtype="compact_boundary").request().answer()
    assert figures(user, log, "model_s", "human_s") == (135, 600)
    assert user.json("report", log.session)["working_s"] == 135


def test_a_compaction_on_command_is_model_time(user):
    log = session(user).answer().prompt(60, "<command-name>")
    log.line(log.at + 40, "system", subtype="compact_boundary").prompt().answer()
    assert figures(user, log, "model_s", "human_s") == (50, 60)


def test_the_wait_for_work_that_died_with_its_client_is_no_tool_time(user):
    log = session(user).call("Bash").result(0).answer()
    log.prompt(600, "<task-notification><status>stopped</status>").prompt(3).answer()
    assert figures(user, log, "model_s", "tool_s", "human_s") == (15, 0, 603)


def test_a_call_that_a_users_rule_allowed_waited_for_no_one(user):
    by_rule = {"decision": "accept", "source": "user_permanent", "reasonType": "rule"}
    log = result(session(user).call("Edit"), 2, permissionDecision=by_rule).answer()
    assert figures(user, log, "tool_s", "permission_s") == (2, 0)


def test_the_wait_for_a_notification_is_no_tool_time_once_the_client_has_exited(user):
    log = session(user).call("Bash").result(0).answer().prompt(100, "<task-notification>").answer()
    leave(log).prompt(600, "<task-notification>").answer()
    assert figures(user, log, "tool_s", "human_s", "fixed_s") == (100, 600, 100)


@pytest.mark.parametrize(("text", "ran_s"), [("", 3), ("", 1500), ("Exit code 1", 1500)])
def test_the_logged_start_of_a_call_parts_the_prompt_from_the_work(user, text, ran_s):
    log = result(begin(session(user).call("Bash"), 300), ran_s, text, **ALLOWED).answer()
    assert figures(user, log, "tool_s", "permission_s", "failed_steps") == (ran_s, 300, bool(text))
    if ran_s == 3:
        assert user.json("report", log.session)["working_s"] == 13


def test_a_command_that_was_allowed_and_then_stopped_ran_from_its_logged_start(user):
    log = result(begin(session(user).call("Bash"), 20), 5, REFUSAL, toolCallEnded="stopped_during_run")
    assert figures(user, log.interrupt(), "tool_s", "permission_s", "failed_steps") == (5, 20, 0)


def test_a_task_that_a_fork_repeats_keeps_the_originals_wait(user):
    log = result(begin(session(user).call("Bash"), 300), 3, **ALLOWED).answer().write()
    fork = SessionLog(user.claude, "fork", log.at)
    lines = Path(log.path).read_text().splitlines(keepends=True)
    Path(fork.path).write_text("".join(line for line in lines if "call-started" not in line))
    fork.prompt(60).answer().write()
    found = user.json("sessions")
    assert (found["totals"]["tool_s"], found["overall"]["step_s"]["p50"]) == (3, 13)


@pytest.mark.parametrize(("took_s", "tool_s"), [(2 * 3600, 2 * 3600), (NIGHT, 0)])
def test_a_call_that_returns_is_believed_for_hours_but_not_for_a_night(user, took_s, tool_s):
    log = session(user).call("Bash").result(took_s).answer()
    assert figures(user, log, "tool_s", "fixed_s", "human_s") == (tool_s, tool_s, took_s - tool_s)


def test_a_command_that_queued_behind_a_prompt_is_no_fixed_cost(user):
    log = session(user).call("Edit")
    edit = log._call
    result(log.call("Bash", 0), 900, call=edit).result(4).answer()
    assert figures(user, log, "tool_s", "permission_s", "long_calls") == (4, 900, [])


def test_an_edit_that_queued_behind_a_command_waited_for_no_one(user):
    log = session(user).call("Bash")
    command = log._call
    result(log.call("Edit", 0), 300, call=command).result(1).answer()
    assert figures(user, log, "tool_s", "permission_s", "long_calls") == (301, 0, [300])


@pytest.mark.parametrize("wait_s", [300, NIGHT])
def test_a_subagent_at_a_prompt_holds_up_the_call_that_waits_for_it(user, wait_s):
    log = session(user).call("Agent")
    inner = session(user, log.at, "a1").call("Edit").result(wait_s).call("Bash").result(7).answer().write()
    log.result(inner.at - log.at).answer()
    assert figures(user, log, "tool_s", "human_s", "permission_s") == (7, wait_s, wait_s)


def test_the_night_after_a_subagent_died_is_not_its_calls_time(user):
    log = session(user).call("Agent")
    inner = session(user, log.at, "a1").call("Bash").result(7).call("Bash").write()
    log.result(inner.at - log.at + NIGHT, failed=True).call("Agent").result(0).answer()
    assert figures(user, log, "tool_s", "human_s", "failed_steps", "retries") == (7, NIGHT, 0, 0)


def test_the_hook_shows_that_a_slow_search_really_ran(user):
    log = session(user).call("Grep")
    ended = {"hook_event_name": "PostToolUse", "tool_name": "Grep", "duration_ms": 90_000}
    respond(ended | {"session_id": log.session, "tool_use_id": log._call}, log.at + 90)
    assert figures(user, log.result(90).answer(), "tool_s", "permission_s") == (90, 0)


@needs_shared
@pytest.mark.parametrize("with_hook", [False, True])
def test_the_real_clients_aside_refusal_and_grant(user, with_hook):
    logs = SHARED / "real-logs/claude-code/more/aside-and-refusal"
    if with_hook:
        inputs = map(json.loads, (logs / "extras/timed-hooks.jsonl").read_text().splitlines())
        said = [respond(given["input"], given["at"]).partition("This task ")[2] for given in inputs]
        assert list(filter(None, said)) == ["begins now.", "began 4s ago.", "begins now.", "begins now."]
    (listed,) = user.json("sessions", "--logs", logs)["sessions"]
    tasks = user.json("sessions", listed["id"], "--logs", logs)["tasks"]
    assert [round(task["human_s"]) for task in tasks] == [0, 8, 5]
    assert [round(task["tool_s"]) for task in tasks] == [9, 0, 0]
    assert (round(listed["permission_s"]), listed["failed_steps"], listed["retries"]) == (13, 0, 0)
    assert user.json("report", listed["id"], "--logs", logs)["ended_by"] == "exit"
