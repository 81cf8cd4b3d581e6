"""No prompt, message, command or tool output gets out, and what is shown stays text."""

import csv
import io
import json
import re
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from sqlite3 import connect
from xml.etree import ElementTree

import pytest
from PIL import Image
from processes import Stream, in_terminal, on_linux
from runs import DAY, LONG_AGO, PLAN, finished_run, minutes_ago, open_library
from screens import terminal

from agenttime_tui.cli import COMMANDS
from agenttime_tui.demo.logs import RunLog
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.history.chunks import Chunk, as_json
from agenttime_tui.library.plans import stored_plans
from agenttime_tui.views.formats import iso

MARKER = "ZEBRA7"
SECRET = f"{MARKER} is in every text, and {MARKER} goes on for longer than the client lets a label be"
TOUR = [
    "enter",
    "enter",
    "escape",
    "j",
    "enter",
    "escape",
    "escape",
    "a",
    "escape",
    "v",
    "escape",
    "b",
    "enter",
]
TOUR += ["escape", "b", "n", "r", "c", "question_mark", "escape", "tab", "G", "enter", "enter", "enter"]
TOUR += ["escape", "escape", "A", "o", "enter", "escape", "escape", "ctrl+p", "escape"]
OVERVIEW_TOUR = [key for _ in range(3) for key in ("c", "r", "A", "escape", "a", "escape", "j")]


def write_lines(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)


@pytest.fixture
def planted(user):
    for index in range(4):
        finished_run(user.claude, f"wf_past{index}", LONG_AGO + index * DAY, text=SECRET).write()
    log, start = RunLog(user.claude, "wf_live", plan=PLAN, text=SECRET), minutes_ago(9)
    unlabelled = log.agent(SECRET[:60].strip(), "", start).work(60).error(500).failed()
    log.agent("build", "Build", start).work(400).limit(start + 4000)
    log.journal(start, type="started", key="queued", agentId="aqueued", label=SECRET[:60], phase="Build")
    log.write()
    meta = {"description": SECRET[:60], "agentType": "general-purpose"}
    write_lines(Path(unlabelled.path.replace(".jsonl", ".meta.json")), meta)
    row = {
        "type": "workflow_agent",
        "agentId": "agone",
        "label": SECRET[:60],
        "promptPreview": SECRET,
        "error": SECRET,
    }
    row |= {"startedAt": LONG_AGO * 1000, "durationMs": 5, "resultPreview": SECRET, "lastToolSummary": SECRET}
    record = next(user.claude.rglob("wf_past0.json"))
    texts = {
        "error": SECRET,
        "logs": [SECRET],
        "summary": SECRET,
        "script": SECRET,
        "workflowProgress": [row],
    }
    record.write_text(json.dumps(json.loads(record.read_text()) | texts))
    stamp = {"timestamp": iso(start), "cwd": "/srv/shop", "uuid": "u"}
    usage = {"input_tokens": SECRET}
    write_lines(
        Path(f"{log.session_folder}.jsonl"),
        stamp | {"type": "user", "message": {"content": SECRET}},
        stamp | {"type": "system", "subtype": "api_error", "error": {"status": SECRET}, "retryInMs": SECRET},
        stamp | {"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": SECRET}]}},
        stamp | {"type": "assistant", "message": {"id": SECRET, "usage": usage}},
        {"type": "ai-title", "aiTitle": SECRET},
        {"timestamp": SECRET},
        f'{{"broken": "{SECRET}',
    )
    subagent = Path(log.session_folder, "subagents", "agent-a1.jsonl")
    write_lines(subagent, stamp | {"type": "user", "message": {"content": SECRET}})
    write_lines(subagent.with_name("agent-a1.meta.json"), meta)
    payloads = [
        ("session_meta", {"id": "0" * 36, "cwd": "/srv/shop", "instructions": SECRET}),
        ("event_msg", {"type": "user_message", "message": SECRET}),
        ("response_item", {"type": "function_call", "name": "shell", "call_id": "c", "arguments": SECRET}),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": SECRET}),
        ("event_msg", {"type": "task_complete", "last_agent_message": SECRET, "error": {"message": SECRET}}),
    ]
    rollout = user.codex / "sessions/2026/09/21" / f"rollout-2026-09-21T14-00-00-{'0' * 36}.jsonl"
    write_lines(rollout, *({"timestamp": iso(start), "type": kind, "payload": p} for kind, p in payloads))
    return log


@pytest.fixture
def beside(user):
    """A run that has newly failed, and a session with a question."""
    log = RunLog(user.claude, "wf_failed", "other", PLAN, text=SECRET)
    log.agent(SECRET[:60].strip(), "Build", minutes_ago(90)).work(60).error(500).failed()
    log.record("failed")
    log.write()
    session = SessionLog(user.claude, "chat", minutes_ago(3))
    session.run.text = SECRET
    session.prompt().call("AskUserQuestion").run.write()


def stored_bytes(user):
    """Every byte of the store, and what its compressed rows hold."""
    files = b"".join(path.read_bytes() for path in user.data.rglob("*") if path.is_file())
    with closing(connect(user.data / "history.db")) as db:
        chunks = map(Chunk._make, db.execute("SELECT agent, revision, body FROM chunks"))
        return files + b"".join(as_json(chunk.rows()) for chunk in chunks)


def test_no_command_and_no_byte_of_the_store_has_the_marker(user, planted, beside, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("it used the network"))
    Path("answer.md").write_text("about 90 minutes")
    tables = [
        "report",
        "report --by label",
        "report wf_past0 --by label",
        "runs",
        "sessions",
        "doctor",
        "backtest",
    ]
    tables += [
        f"sessions {planted.session}",
        f"report {planted.session}",
        "estimate",
        "estimate --steps 9",
        "audit",
    ]
    commands = [
        f"{command} --format {form}" for command in tables for form in ("table", "json", "csv", "markdown")
    ]
    commands += ["report --format trace", "status", "context", "score answer.md", "history export --sessions"]
    commands += [
        "snapshot",
        "snapshot -o a.md",
        "snapshot -o a.svg",
        "snapshot --by label -o b.txt",
        "snapshot --all",
        "snapshot --all -o all.md",
        "snapshot --all -o all.svg",
        "completion bash",
        "setup --yes",
    ]
    outputs = [user.run(*command.split()) for command in commands]
    assert not [outcome for outcome in outputs if "crashed" in outcome.err or outcome.status == 2]
    texts = [text for outcome in outputs for text in outcome[1:]] + [
        Path(n).read_text() for n in ("a.md", "a.svg", "b.txt", "all.md", "all.svg")
    ]
    hook = {
        "session_id": planted.session,
        "transcript_path": f"{planted.session_folder}.jsonl",
        "tool_name": "Bash",
    }
    hook |= {"prompt": SECRET, "tool_input": {"command": SECRET}, "tool_response": SECRET, "error": SECRET}
    for event in ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PreCompact"):
        texts += user.start("hook", stdin=subprocess.PIPE).communicate(
            json.dumps(hook | {"hook_event_name": event})
        )
    with Stream(user) as stream:
        texts.append(json.dumps(stream.until(lambda run: True)))
    assert "Usage limit" in texts[0] and not [text for text in texts if MARKER in text]
    assert MARKER.encode() not in stored_bytes(user)
    assert set(COMMANDS) - {command.split()[0] for command in commands} == {"watch", "hook", "demo", "replay"}


async def test_no_screen_has_the_marker(user, planted):
    async with terminal((160, 50)) as screen:
        await screen.shows("Usage limit")
        for key in TOUR:
            await screen.press(key)
            assert MARKER not in screen.text + screen.app.clipboard
    assert MARKER.encode() not in stored_bytes(user)


async def test_the_overview_has_no_marker(user, planted, beside):
    async with terminal((160, 60)) as screen:
        await screen.shows("All runs", "Usage limit", "API errors took 1 agent", "waiting for your answer")
        for key in OVERVIEW_TOUR:
            await screen.press(key)
            assert MARKER not in screen.text + screen.app.clipboard


@on_linux
@pytest.mark.parametrize(
    ("target", "command"),
    [
        ("logs.claude.decode", "report"),
        ("logs.claude.decode", "watch"),
        ("tui.panels.stage.stage_lanes", "watch"),
    ],
)
def test_a_crash_shows_where_but_not_what(user, planted, target, command):
    module, function = f"agenttime_tui.{target}".rsplit(".", 1)
    program = f"""
import sys, {module}
from agenttime_tui.cli import main
def crash(*arguments):
    text = open({planted.agents[0].path!r}).read()
    raise RuntimeError(text)
{module}.{function} = crash
sys.exit(main())
"""
    with in_terminal(command, command=[sys.executable, "-c", program]) as screen:
        if "tui" in target:
            screen.until("Usage limit")
            screen.type("\r")
        screen.until("Please report this")
        assert screen.process.wait(10) == 1
        assert "crashed with RuntimeError" in screen.output and MARKER not in screen.output


def test_a_label_that_is_no_prompt_is_kept(user):
    log = RunLog(
        user.claude, "wf_labels", text="Review the auth module and report what you find in it, at length"
    )
    for label in (
        "Review the auth module",
        "a long label, with spaces, of more than sixty characters in all",
    ):
        log.agent(label, "", LONG_AGO).done(5)
    log.write()
    assert len(user.json("report")["stages"]) == 2


HOSTILE = [
    "[bold]x[/tmp/y]",
    "a\x1b[2Jb\x07\u202e",
    "</svg><script>",
    "a|b",
    "=1+1",
    "'); DROP TABLE runs;--",
]
SHOWN = [
    label.replace("\x1b", "␛").replace("\x07", "\ufffd").replace("\u202e", "\ufffd") for label in HOSTILE
]


@pytest.fixture
def hostile(user):
    log = RunLog(user.claude, "wf_odd", HOSTILE[1], project=f"/srv/{HOSTILE[4]}")
    for index, label in enumerate(HOSTILE):
        log.agent(label, label, minutes_ago(9) + index).call(label, 1).result().call(label, 1)
    return log.write()


def test_names_stay_text_in_every_export(user, hostile):
    assert [stage["name"] for stage in user.json("report")["stages"]] == SHOWN
    for command in ("report", "runs", "snapshot", "status", "report --format trace", "runs --csv"):
        assert "\x1b" not in user.text(*command.split()) and "\u202e" not in user.text(*command.split())
    cells = [
        cell
        for command in ("report", "runs")
        for row in csv.reader(io.StringIO(user.text(command, "--csv")))
        for cell in row
    ]
    assert "'=1+1" in cells and not [cell for cell in cells if cell.startswith("=")]
    user.text("snapshot", "-o", "a.md")
    for markdown in (user.text("report", "--format", "markdown"), Path("a.md").read_text()):
        assert "a\\|b" in markdown and "&lt;/svg&gt;" in markdown and "\\[bold\\]" in markdown
    user.text("snapshot", "-o", "a.svg", "--width", "160")
    picture = ElementTree.parse("a.svg").getroot()
    assert {element.tag.split("}")[1] for element in picture.iter()} == {
        "svg",
        "style",
        "rect",
        "g",
        "path",
        "text",
    }
    assert "</svg><script>" in "".join(picture.itertext())
    assert "url(http" not in Path("a.svg").read_text()


async def test_names_stay_text_on_every_screen(hostile):
    async with terminal((200, 50)) as screen:
        await screen.shows(*SHOWN)
        for label in SHOWN:
            await screen.press("g", *"j" * SHOWN.index(label), "enter", "enter")
            await screen.shows(f"› {label} › {label}", f"in {label} for", "Time by tool")
            await screen.press("escape", "escape")
        await screen.press("A")
        await screen.shows("by age", *SHOWN)
        await screen.press("tab", "x")
        await screen.shows("=1+1", "wf_odd")


async def test_names_stay_text_among_several_runs(user):
    for index, name in enumerate(HOSTILE):
        log = RunLog(user.claude, f"wf_{index}", name, (name,), f"/srv/{index}")
        log.agent(name, name, minutes_ago(20)).work(60)
        log.write()
    async with terminal((200, 60)) as screen:
        await screen.shows(
            "All runs", *(f"› {name}" for name in SHOWN), *(f"{name} has been" for name in SHOWN)
        )
        await screen.press("c")
        update = screen.app.clipboard
    assert len(update.splitlines()) == len(HOSTILE) + 2
    assert not re.search(r"[<>\x1b\u202e]|(?<!\\)[][|]", update) and "&lt;script&gt;" in update
    assert "\x1b" not in user.text("status")


def test_anonymous_tells_several_runs_apart_without_their_names(user):
    for number, project in enumerate(("/srv/acme", "/srv/acme/.claude/worktrees/acme-fix", "/srv/acme2")):
        log = RunLog(user.claude, f"wf_acme{number}", "acme-merger", ("Build",), project)
        log.agent("acme:x", "Build", minutes_ago(30)).work(60).error(500).failed()
        log.agent("acme-other:y", "", minutes_ago(29)).call("mcp__acme__query")
        log.write()
    assert "acme-merger (acme-fix)" in user.text("snapshot", "--all")
    for name in ("a.txt", "a.md", "a.svg"):
        user.text("snapshot", "--all", "--anonymous", "-o", name)
        text = re.sub(r"base64,[\w+/=]+", "", Path(name).read_text())
        assert "acme" not in text
    assert len(set(re.findall(r"project \d › run \d", Path("a.md").read_text()))) == 3


def test_anonymous_replaces_project_run_and_labels(user):
    log = RunLog(user.claude, "wf_hush", "acme-merger", ("Build",), f"{user.home}/acme")
    log.agent("acme:x", "Build", minutes_ago(30)).work(60).error(500).failed()
    log.agent("acme-other:y", "", minutes_ago(29)).call("mcp__acme__query")
    log.write()
    assert "acme" in user.text("snapshot") and str(user.home) not in user.text("snapshot")
    for arguments in (["-o", "a.txt"], ["-o", "a.md"], ["-o", "a.txt", "--by", "label"]):
        user.text("snapshot", "--anonymous", *arguments)
        text = Path(arguments[1]).read_text()
        assert "acme" not in text and "wf_hush" not in text and "agent 2" in text


def test_a_picture_draws_wide_signs_and_has_no_seams(user):
    pictures = []
    for name in ("构建", "验证"):
        log = RunLog(user.home / name, "wf_" + name.encode().hex(), "same")
        log.agent("a", name, LONG_AGO).work(3000).done()
        log.record()
        log.write()
        user.text("snapshot", log.folder, "-o", "a.png", "--theme", "light")
        user.text("history", "forget", log.id)
        pictures.append(Image.open(io.BytesIO(Path("a.png").read_bytes())))
    assert pictures[0].tobytes() != pictures[1].tobytes()  # two missing signs would look alike
    green = bytes.fromhex("1c7a3f")
    assert green * 1400 in pictures[0].tobytes()  # the timeline's bar, unbroken


def test_doctor_is_safe_to_paste(user, planted):
    report = user.text("doctor")
    for finding in (
        "~/claude/projects: found",
        "5 in the logs, 1 live",
        "2.1.358",
        "3 malformed",
        "format 2",
    ):
        assert finding in report
    assert not [name for name in (str(user.home), "shop", "build-queue") if name in report]


def test_a_prompt_is_known_whichever_file_or_line_opens_with_it(user):
    log = RunLog(user.claude, "wf_split", text=MARKER, session="second")
    agent = log.agent(MARKER, "", LONG_AGO).done(5)
    log.write()
    path, stamp = Path(agent.path), {"type": "user", "timestamp": iso(LONG_AGO)}
    path.write_text(
        json.dumps(stamp | {"isMeta": True, "message": {"content": "note"}}) + "\n" + path.read_text()
    )
    for session in ("first", "third"):
        write_lines(Path(agent.path.replace("second", session)), stamp | {"message": {"content": "Go on."}})
    assert MARKER not in user.text("report") and MARKER.encode() not in stored_bytes(user)


@pytest.mark.parametrize(
    "prompt", [f"{' ' * 30}😀 {MARKER} {'and so on ' * 9}", f"{' ' * 50}{MARKER} ab😀 and so on"]
)
def test_a_label_is_cut_from_its_prompt_as_javascript_cuts(user, prompt):
    log = RunLog(user.claude, "wf_emoji", text=prompt)
    log.agent("LABEL", "", LONG_AGO).done(5)
    log.write()
    label = " ".join(prompt.encode("utf-16-le")[:120].decode("utf-16-le", "surrogatepass").split())
    journal = Path(log.folder, "journal.jsonl")
    journal.write_text(journal.read_text().replace('"LABEL"', json.dumps(label)))
    assert MARKER in label and MARKER not in user.text("report")


def test_of_a_scripts_prompts_arguments_and_results_only_labels_and_verdicts_come_out(user):
    secret = "zebra7secret"
    body = f"""
    const properties = {{ verdict: {{ enum: ['pass', 'fail'] }}, why: {{ type: 'string' }} }}
    const schema = {{ type: 'object', properties }}
    const first = await agent('{secret} ' + args, {{ label: 'cart:check', phase: 'Check', schema }})
    log(first.why)
    phase('Fix')
    await parallel([() => agent(first.why), () => agent(`{secret} again`)])
    throw new Error(first.why)
    """
    log = RunLog(user.claude, "wf_a", plan=("Check", "Fix"), body=body, text=secret)
    first = log.agent("cart:check", "Check", time.time() - 300).work(100)
    first.done(1, {"verdict": "fail", "why": secret, secret: True})
    log.agent("", "Fix", first.at).work(190)
    log.write()
    said = [
        user.text(*words)
        for words in (["report"], ["report", "--json"], ["snapshot"], ["status"], ["history", "export"])
    ]
    assert json.loads(said[1])["progress"]["queued"] == 1
    with closing(open_library()) as library:
        said.append(repr(stored_plans(library, "wf_a")))
    assert "verdict='fail'" in said[-1] and secret not in "".join(said)
