import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.hook.respond import respond

START = 1_780_000_000.0
ROOT = Path(__file__).resolve().parents[2]


def event(name, session="s1", **fields):
    return {"hook_event_name": name, "session_id": session, **fields}


def hook(user, given, *options):
    process = user.start("hook", *options, stdin=subprocess.PIPE)
    out, err = process.communicate(given if isinstance(given, str) else json.dumps(given), timeout=15)
    assert (process.returncode, err) == (0, "")
    return json.loads(out)["hookSpecificOutput"]["additionalContext"] if out else ""


def test_it_speaks_at_a_prompt_and_then_only_now_and_then(user):
    assert (
        respond(event("UserPromptSubmit"), START) == "Clock: 2026-05-28 20:26:40 UTC. This task begins now."
    )
    said = [respond(event("PostToolUse"), START + seconds) for seconds in (5, 100, 130, 140, 260)]
    assert [text.partition("UTC. ")[2] for text in said] == [
        "",
        "",
        "This task began 2m10s ago.",
        "",
        "This task began 4m20s ago.",
    ]
    assert "began 5m00s ago" in respond(event("UserPromptSubmit", prompt="<task-notification>"), START + 300)
    assert "began 5m01s ago" in respond(event("SessionStart", source="compact"), START + 301)


def task_age(name, seconds, **fields):
    return respond(event(name, **fields), START + seconds).partition("This task ")[2]


def test_a_message_typed_in_mid_task_leaves_the_clock_running(user):
    assert task_age("UserPromptSubmit", 0, prompt_id="first") == "begins now."
    assert task_age("UserPromptSubmit", 200, prompt_id="first") == "began 3m20s ago."
    assert task_age("PostToolUse", 400, prompt_id="first") == "began 6m40s ago."
    notified = {"prompt_id": "second", "prompt": "<task-notification>"}
    assert task_age("UserPromptSubmit", 600, **notified) == "began 10m00s ago."
    assert task_age("PostToolUse", 780, prompt_id="second") == "began 13m00s ago."
    assert task_age("UserPromptSubmit", 800, prompt_id="third") == "begins now."


def test_a_message_that_the_task_ends_before_begins_the_next_task(user):
    task_age("UserPromptSubmit", 0, prompt_id="first")
    task_age("UserPromptSubmit", 600, prompt_id="first")
    assert task_age("PostToolUse", 800, prompt_id="second", duration_ms=90_000) == "began 1m30s ago."


def test_a_subagents_calls_do_not_move_the_main_agents_clock(user):
    task_age("UserPromptSubmit", 0, prompt_id="first")
    task_age("UserPromptSubmit", 10, prompt_id="first")
    task_age("PostToolUse", 100, prompt_id="earlier", agent_id="a1")
    assert task_age("PostToolUse", 200, prompt_id="first") == "began 3m20s ago."


@pytest.mark.parametrize(
    "given", ["", "{", "[]", "{}", event("UserPromptSubmit", "../out"), event("Stop", 7)]
)
def test_bad_input_gets_silence(user, given):
    assert hook(user, given) == ""
    assert not user.data.exists()


def test_a_bad_option_or_folder_gets_silence(user):
    assert hook(user, event("UserPromptSubmit"), "--nope") == ""
    user.data.write_text("a file")
    assert hook(user, event("UserPromptSubmit")) == ""


def test_it_records_waits_and_failures_and_no_text(user):
    log = SessionLog(user.claude, "one", START).prompt().call("Bash", 5)
    call = {"tool_name": "Bash", "tool_input": {"command": "PRIVATE"}, "error": "PRIVATE"}
    respond(event("PermissionRequest", log.session, **call), START + 5)
    ended = event("PostToolUseFailure", log.session, tool_use_id=log._call, duration_ms=10_000, **call)
    respond(ended, START + 105)
    respond(event("PreCompact", log.session), START + 106)
    log.result(100, failed=True).answer(5).write()
    for _ in ("read", "kept"):
        found = user.json("sessions", log.session)
        assert (found["tool_s"], found["human_s"], found["tasks"][0]["long_calls"]) == (10, 90, [])
        assert found["measured"] == {"calls": 1, "failed": 1, "compactions": 1}
    assert b"PRIVATE" not in b"".join(path.read_bytes() for path in user.data.rglob("*") if path.is_file())


def test_old_records_are_removed(user):
    respond(event("PreCompact", "old"), time.time())
    respond(event("SessionStart"), time.time() + 31 * 86400)
    assert os.listdir(user.data / "hooks") == []


def workflow_agent(user):
    for index in range(4):
        past = RunLog(user.claude, f"wf_past{index}", plan=("Build",))
        past.agent("build", "Build", START + index * 9000).work(590).done(10)
        past.record()
        past.write()
    user.text("runs")
    live = RunLog(user.claude, "wf_live", plan=("Build",))
    agent = live.agent("build", "Build", time.time() - 1800).work(1795)
    live.write()
    return event(
        "PostToolUse", live.session, agent_id=agent.id, transcript_path=f"{live.session_folder}.jsonl"
    )


def test_a_workflow_agent_hears_how_its_stage_stands(user):
    assert 'Stage "Build" has worked 30m, past its p90 (p50 10m' in hook(user, workflow_agent(user))


def test_a_locked_store_does_not_hold_it_up(user):
    given = workflow_agent(user)
    with closing(sqlite3.connect(user.data / "history.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        assert hook(user, given).startswith("Clock: ")


def test_it_loads_nothing_heavy(user):
    script = "import sys; from agenttime_tui.cli import main; main(['hook']); print(*sys.modules)"

    def loaded(given):
        command = [sys.executable, "-c", script]
        return set(subprocess.check_output(command, input=json.dumps(given), text=True).split())

    assert not loaded(event("PostToolUse")) & {"argparse", "sqlite3", "orjson", "rich", "textual"}
    assert not loaded(workflow_agent(user)) & {"rich", "textual", "msgspec"}


def test_the_marketplace_leads_to_the_hooks_and_the_skill():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = ROOT / listed["source"]
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["name"] == listed["name"]
    hooks = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]
    assert len({groups[0]["hooks"][0]["command"] for groups in hooks.values()}) == 1
    assert (plugin / "skills/estimate/SKILL.md").is_file()


@pytest.mark.parametrize("shell", ["sh -c", "pwsh -NoProfile -NonInteractive -Command"])
@pytest.mark.parametrize("installed", [True, False])
def test_the_plugins_command_never_blocks_an_agent(user, shell, installed):
    program, *options = shell.split()
    if not (found := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    hooks = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    path = os.pathsep.join([os.path.dirname(found), os.defpath])
    if installed:
        path += os.pathsep + os.path.dirname(sys.executable)
    done = subprocess.run(
        [found, *options, hooks["UserPromptSubmit"][0]["hooks"][0]["command"]],
        input=json.dumps(event("UserPromptSubmit")),
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Clock: " in done.stdout) == (0, installed)
