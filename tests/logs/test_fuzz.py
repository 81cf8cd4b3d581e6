"""Spoils good files at random. For a long run: AGENTTIME_FUZZ=5000 pytest tests/logs/test_fuzz.py"""

import json
import os
import random
import shutil

import pytest
from conftest import SHARED, needs_shared
from runs import LONG_AGO, PLAN

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

SEEDS = range(int(os.environ.get("AGENTTIME_FUZZ", "30")))
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    2**70,
    float("nan"),
    "",
    "x",
    "\ud83d",
    "\0",
    "9" * 400,
    [],
    [[]],
    [None],
    {},
]
ODD += [
    {"type": None},
    [{"type": "tool_use"}],
    iso(LONG_AGO + 50),
    "2026-09-21T14:14",
    "9999-12-31T23:59:59+00:01",
]


def good_files(user):
    log = RunLog(user.claude, "wf_fuzz", plan=PLAN)
    agents = [log.agent(f"b:{n}", stage, LONG_AGO + n * 99, "job") for n, stage in enumerate(PLAN)]
    agents[0].work(200, step_s=40).limit(LONG_AGO + 900).failed()
    agents[1].request().error(529).interrupt()
    agents[2].work(200, step_s=40).line(
        agents[2].at, "system", subtype="api_error", retryInMs=5, error={}
    ).done()
    log.record()
    log.write()
    record = next(user.claude.rglob("wf_fuzz.json"))
    row = {"type": "workflow_agent", "agentId": "a1", "label": "x", "phaseTitle": "Build", "state": "done"}
    row |= {
        "startedAt": LONG_AGO * 1000,
        "lastProgressAt": LONG_AGO * 1000 + 5,
        "promptPreview": "p",
        "model": "m",
    }
    usage = {"input_tokens": 9, "cached_input_tokens": 2, "output_tokens": 3}
    limits = {"primary": {"used_percent": 4.0, "resets_at": LONG_AGO + 900}}
    payloads = [
        ("session_meta", {"id": "1" * 36, "cwd": "/srv/shop", "source": {"subagent": {"thread_spawn": {}}}}),
        ("event_msg", {"type": "task_started", "turn_id": "019e5615-6261-7712"}),
        ("turn_context", {"model": "m", "effort": "high"}),
        ("event_msg", {"type": "user_message"}),
        ("response_item", {"type": "function_call", "name": "shell", "call_id": "c"}),
        (
            "response_item",
            {"type": "function_call_output", "call_id": "c", "output": [{"text": "Exit code: 1"}]},
        ),
        ("event_msg", {"type": "token_count", "info": {"total_token_usage": usage}, "rate_limits": limits}),
        ("event_msg", {"type": "task_complete", "error": {"codex_error_info": "usage_limit_exceeded"}}),
    ]
    more = {
        record: [json.loads(record.read_text()) | {"workflowProgress": [row]}],
        agents[0].path.replace(".jsonl", ".meta.json"): [{"description": "d", "workflowPhase": "Build"}],
        f"{log.session_folder}.jsonl": [
            json.loads(line) for line in (user.home / agents[2].path).read_text().splitlines()
        ],
        user.claude / "sessions/7.json": [
            {"pid": os.getpid(), "sessionId": log.session, "status": "waiting"}
        ],
        user.codex / f"sessions/2026/09/21/rollout-x-{'1' * 36}.jsonl": [
            {"timestamp": iso(LONG_AGO + n), "type": kind, "payload": p}
            for n, (kind, p) in enumerate(payloads)
        ],
    }
    for name, lines in more.items():
        (path := user.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return sorted(path for path in user.home.rglob("*.*") if path.is_file())


def spoilt_value(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del value[key]
        else:
            value[key] = spoilt_value(value[key], rng)
        return value
    return json.loads(json.dumps(rng.choice(ODD)))


def spoilt(content, rng, share):
    lines = content.split(b"\n")
    for index, line in enumerate(lines):
        if line and rng.random() < share:
            if line.startswith(b"{") and rng.random() < 0.85:
                lines[index] = json.dumps(spoilt_value(json.loads(line), rng)).encode()
            else:
                at = rng.randrange(len(line))
                lines[index] = (
                    line[:at]
                    + rng.choice([b"", b"'", b"[{", b"\\", rng.randbytes(3)])
                    + line[at + rng.choice([1, 999]) :]
                )
    return b"\n".join(lines)


def assert_no_crash(outcome):
    assert (
        outcome.status in (0, 1) and "crashed" not in outcome.err and "agenttime: History" not in outcome.err
    ), outcome.err
    assert "\x1b" not in outcome.out and "\0" not in outcome.out


@pytest.mark.parametrize("seed", SEEDS)
def test_spoilt_logs_crash_nothing(user, seed):
    rng = random.Random(seed)
    for path in good_files(user):
        path.write_bytes(spoilt(path.read_bytes(), rng, rng.choice([0.05, 0.4, 0.9])))
    for command in (
        "snapshot",
        "report --format trace",
        "sessions",
        "status",
        f"report --at {iso(LONG_AGO + 250)}",
    ):
        assert_no_crash(user.run(*command.split()))
    for run in user.json("runs"):
        assert (run["working_s"] or 0) <= run["wall_s"] + 0.002 <= run["elapsed_s"] + 0.004
    user.text("history", "export", "--sessions", "all.jsonl")
    assert " 0 runs added" in user.run("history", "import", "all.jsonl").err


def history_read_both_ways(user, monkeypatch):
    """Skimmed, and parsed whole. They differ if a reader uses a field that is not among the skimmed ones."""
    histories = []
    for worth_bytes in (0, float("inf")):
        monkeypatch.setattr("agenttime_tui.logs.skimming._WORTH_BYTES", worth_bytes)
        shutil.rmtree(user.data, ignore_errors=True)
        _header, *rows = user.text("history", "export", "--sessions").splitlines()
        histories.append((rows, [run["skipped_lines"] for run in user.json("runs")]))
    return histories


@pytest.mark.parametrize("seed", SEEDS)
def test_skimming_spoilt_logs_changes_nothing(user, seed, monkeypatch):
    rng = random.Random(seed)
    for path in good_files(user):
        path.write_bytes(spoilt(path.read_bytes(), rng, 0.4))
    shutil.rmtree(user.claude / "sessions")
    skimmed, whole = history_read_both_ways(user, monkeypatch)
    assert skimmed == whole


@needs_shared
def test_skimming_real_logs_changes_nothing(user, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(SHARED / "real-logs/public/codex"))
    monkeypatch.setattr("agenttime_tui.library.catching_up.clients", lambda where: [])  # they are seen "now"
    for projects in (SHARED / "real-logs").rglob("projects"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(projects.parent))
        skimmed, whole = history_read_both_ways(user, monkeypatch)
        assert skimmed[0] and skimmed == whole
        monkeypatch.setenv("CODEX_HOME", str(user.home))  # once is enough


@pytest.mark.parametrize("seed", SEEDS)
def test_spoilt_exports_and_settings_crash_nothing(user, seed, monkeypatch):
    rng = random.Random(seed)
    good_files(user)
    (user.home / "all.jsonl").write_bytes(
        spoilt(user.text("history", "export", "--sessions").encode(), rng, 0.15)
    )
    monkeypatch.setenv("AGENTTIME_HOME", str(home := user.home / "second"))
    for command in ("history import all.jsonl", "snapshot --logs none", "sessions --logs none"):
        assert_no_crash(user.run(*command.split()))
    (home / "config.toml").write_bytes(
        spoilt(b'gap = 20\nwait_stages = ["Base"]\nbell = true\non_alert = "x"', rng, 0.4)
    )
    assert_no_crash(user.run("runs"))
