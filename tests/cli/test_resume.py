"""How to resume a run: the right step for each ending, and a command that survives being pasted."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from processes import Stream, on_linux
from runs import HOUR, LONG_AGO, MINUTE, PLAN, finished_run, live_run, minutes_ago, write_client
from screens import terminal

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.tui.picture import picture
from agenttime_tui.views.formats import iso
from agenttime_tui.views.shell import powershell_command

HOSTILE = [
    "it's $(touch made) `touch made`; touch made",
    "a\\'; touch made; '\\",
    '-n "!!" * ~ é ’; touch made #',
]


def launch(log, at, cwd=None, script=None, **given):
    use = {"type": "tool_use", "id": "toolu_1", "name": "Workflow", "input": given or {"script": log.script}}
    log.session_line(at - 1, type="assistant", timestamp=iso(at), cwd=log.project, message={"content": [use]})
    copy = os.path.join(log.session_folder, "workflows", "scripts", f"workflow-{log.id}.js")
    log.session_line(
        at,
        type="user",
        timestamp=iso(at),
        cwd=cwd or log.project,
        message={"content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]},
        toolUseResult={"runId": log.id, "taskId": "task1", "scriptPath": script or copy},
    )


def cut_run(user, folder="shop", config=None, start=LONG_AGO, **launched):
    """It has no ending yet."""
    (user.home / folder).mkdir(parents=True, exist_ok=True)
    log = RunLog(config or user.claude, "wf_cut", plan=PLAN, project=str(user.home / folder))
    launch(log, start - 1, **launched)
    log.agent("build:B1", "Build", start).work(MINUTE).done()
    log.agent("build:B2", "Build", start).work(2 * MINUTE)
    return log


def stopped(log, status="killed"):
    log.record(status)
    return log.write()


def resume(user, *arguments):
    return user.json("report", *arguments)["resume_with"]


def pasted(user, command, shell=("sh", "-c")):
    """What a stand-in for the client is started with."""
    seen = "[os.getcwd(), os.environ.get('CLAUDE_CONFIG_DIR'), sys.argv[1:]]"
    client = user.home / "bin/claude"
    client.parent.mkdir(exist_ok=True)
    client.write_text(f"#!{sys.executable}\nimport json, os, sys\nprint(json.dumps({seen}))\n")
    client.chmod(0o755)
    env = {"PATH": f"{client.parent}:{os.environ['PATH']}", "HOME": str(user.home), "LANG": "C.UTF-8"}
    done = subprocess.run([*shell, command], env=env, cwd=client.parent, capture_output=True, text=True)
    assert not list(user.home.rglob("made")) and not done.returncode, done.stderr
    return json.loads(done.stdout)


@on_linux
@pytest.mark.parametrize("folder", HOSTILE)
@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish", "pwsh"])
def test_the_command_opens_the_session_from_anywhere(user, monkeypatch, shell, folder):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    if shell == "pwsh":
        folder = folder.replace("\\", "")  # it takes that for a separator
    config = user.home / f"config {folder}"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    log = stopped(cut_run(user, folder, config, cwd=str(user.home / folder / "below")))
    how = resume(user)
    words = ["--resume", log.session, how["request"]]
    command = how["command"]
    if shell == "pwsh":
        command = powershell_command(log.project, {"CLAUDE_CONFIG_DIR": str(config)}, ["claude", *words])
    else:
        assert command in user.text("report").splitlines()
    assert pasted(user, command, (shell, "-c")) == [log.project, str(config), words]
    assert os.path.isfile(how["script"]) and how["script"] in how["request"] and "wf_cut" in how["request"]


def test_the_usual_config_folder_is_not_named(user, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    stopped(cut_run(user, config=user.home / ".claude"))
    assert "CLAUDE_CONFIG_DIR" not in resume(user)["command"]


def test_a_worktree_is_the_folder_and_is_missed_when_gone(user):
    log = stopped(cut_run(user, "shop/.claude/worktrees/hotfix"))
    assert resume(user)["folder"] == log.project and not resume(user)["first"]
    os.rmdir(log.project)
    assert "worktree" in resume(user)["first"][0]


def test_args_are_pointed_to_and_never_shown(user):
    log = stopped(cut_run(user, script="flows/night.js", scriptPath="flows/night.js", args={"key": "SECRET"}))
    (script := user.home / "shop/flows/night.js").parent.mkdir()
    script.write_text(log.script)
    how = resume(user)
    assert how["script"] == str(script)
    assert "exactly the args" in how["request"] and f"toolu_1 in {log.session_folder}.jsonl" in how["request"]
    assert "SECRET" not in user.text("report") + str(user.json("report"))


def test_an_open_session_gets_the_request_and_no_second_client(user):
    log = stopped(cut_run(user))
    assert resume(user)["command"] and resume(user)["request"].endswith("and no args.")
    write_client(user.claude, log.session)
    assert resume(user)["command"] is None and "still open" in user.text("report")


def test_a_session_in_the_background_is_attached_to(user):
    log = stopped(cut_run(user))
    moved = os.path.join(os.path.dirname(log.session_folder), "0a1b2c3d-moved")
    os.makedirs(f"{moved}/subagents/workflows")
    os.symlink(log.folder, f"{moved}/subagents/workflows/{log.id}")
    shutil.copy(f"{log.session_folder}.jsonl", f"{moved}.jsonl")
    assert "--resume 0a1b2c3d-moved" in resume(user)["command"]
    write_client(user.claude, "0a1b2c3d-moved", kind="bg", jobId="0a1b2c3d")
    assert resume(user)["command"].endswith("claude attach 0a1b2c3d")


@pytest.mark.parametrize(
    "ending, step",
    [
        ("limit", "Wait until the limit resets"),
        ("credit", "Buy API credit"),
        ("login", "/login"),
        ("threw", "threw an error"),
        ("paused", "/workflows and then p"),
    ],
)
def test_each_ending_has_its_step(user, ending, step):
    log = cut_run(user, start=minutes_ago(3))
    agent = log.agents[-1]
    if ending == "limit":
        agent.limit(time.time() + HOUR)
    elif ending == "credit":
        agent.error(400, error="billing_error").failed()
    elif ending == "login":
        agent.error(401, error="authentication_failed").failed()
    elif ending == "paused":
        notice = "<task-notification><task-id>task1</task-id> was paused by the user"
        log.session_line(agent.at, type="queue-operation", timestamp=iso(agent.at), content=notice)
        write_client(user.claude, log.session)
    stopped(log, {"threw": "failed", "paused": "killed"}.get(ending, "completed"))
    (first,) = resume(user)["first"]
    assert step in first and first in user.text("report")


def test_what_cannot_be_resumed_gets_no_command(user):
    finished_run(user.claude).write()
    assert resume(user, "wf_done") is None and "resume" not in user.text("report", "wf_done")
    log = stopped(cut_run(user, "two\nlines\x1b[2J"))
    assert resume(user, "wf_cut") is None and "not safe to paste" in user.text("report", "wf_cut")
    shutil.rmtree(log.session_folder)
    assert "nothing to resume from" in user.text("report", "wf_cut")


def test_a_live_run_is_stopped_first(user):
    log, _ = live_run(user.claude)
    write_client(user.claude, log.write().session)
    assert "stop it first" in user.json("report")["resume"] and resume(user)["command"] is None


async def test_r_shows_and_copies_it_and_pictures_have_no_path(user):
    log = stopped(cut_run(user))
    how = resume(user)
    async with terminal() as screen:
        await screen.shows("Press r for how")
        await screen.press("r")
        await screen.shows("Paste this into a shell", f"session {log.session}", "run wf_cut")
        assert screen.app.clipboard == how["command"]
        assert how["command"].replace(" ", "") in screen.words.replace("│", "").replace(" ", "")
        assert "/" not in picture(screen.app.screen, "txt").decode()
        await screen.press("y")
        assert screen.app.clipboard == how["request"]


async def test_r_on_the_overview_is_for_the_run_under_the_cursor(user):
    live_run(user.claude)[0].write()
    log = stopped(cut_run(user, start=minutes_ago(10)))
    async with terminal() as screen:
        await screen.shows("stopped", "Runs")
        for keys in (["g", "r"], ["escape", "G", "r"]):
            before = screen.app.clipboard
            await screen.press(*keys)
            await screen.until(lambda before=before: screen.app.clipboard != before)
            assert screen.app.frame.snapshot.run.id in screen.app.clipboard
    assert log.id in before + screen.app.clipboard


def test_the_first_object_of_a_stream_has_it(user):
    log = stopped(cut_run(user))
    with Stream(user) as stream:
        first = stream.until(lambda run: True)
    assert first["resume_with"]["session"] == log.session and first["time_split"]


def test_a_snapshot_has_no_path(user):
    log = stopped(cut_run(user))
    for options in ([], ["--anonymous"]):
        text = user.text("snapshot", *options)
        assert "stopped" in text and str(user.home) not in text and log.session not in text
