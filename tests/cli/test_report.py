import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from runs import HOUR, LONG_AGO, MINUTE, finished_run, live_run, stage, write_history

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso


def test_every_way_to_name_a_run(user):
    log = finished_run(user.claude, "wf_abc123").write()
    finished_run(user.claude, "wf_abd999", LONG_AGO + HOUR).write()
    work = user.home / "work" / "cart"
    work.mkdir(parents=True)
    (work / "run.json").write_text(json.dumps({"run_id": log.id, "transcript_dir": log.folder}))
    for name in ("wf_abc123", "wf_abc", "abc", log.folder, log.folder + "/", work, work / "run.json"):
        assert user.json("report", name)["runs"] == ["wf_abc123"]
    assert user.json("report")["runs"] == ["wf_abd999"]


def test_a_folder_copied_out_of_its_place(user):
    log = finished_run(user.home / "elsewhere").write()
    shutil.copytree(log.folder, user.home / "saved logs")
    assert stage(user.json("report", "saved logs"), "Build")["agent_s"] == 45 * MINUTE


@pytest.mark.parametrize("name", ["wf_nothing", "no/such/folder", ".", "wf_", ""])
def test_what_is_no_run_gets_one_line_and_status_1(user, name):
    write_history(user.claude, 2)
    outcome = user.run("report", name)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert name in outcome.err


@pytest.mark.parametrize(
    "arguments", ["report --by colour", "report --at noon", "report --gap x", "snapshot -o a.gif"]
)
def test_wrong_usage_is_status_2(user, arguments):
    assert user.run(*arguments.split()).status == 2


def test_with_no_logs_it_says_where_it_looked(user):
    outcome = user.run("report")
    assert outcome.status == 1
    assert str(user.claude) in outcome.err and "agenttime demo" in outcome.err
    assert user.json("runs") == []
    assert user.text("status") == ""


def test_the_formats_agree(user):
    finished_run(user.claude).write()
    rows = list(csv.DictReader(io.StringIO(user.text("report", "--csv"))))
    assert [(row["stage"], float(row["agent_s"])) for row in rows] == [
        ("Build", 2700),
        ("Verify", 1200),
        ("Commit", 300),
    ]
    assert "| Build | 2 | 0 | 09-21 14:13 | 09-21 14:43 | 0:30 | 0:30 | 0:45 |" in user.text(
        "report", "--format", "markdown"
    )
    assert "Elapsed 0:55: working 0:55. Agent time 1:10." in user.text("report")
    (listed,) = csv.DictReader(io.StringIO(user.text("runs", "--csv")))
    assert (listed["run"], listed["Verify working_s"]) == ("wf_done", "1200.0")
    assert user.json("runs") == [user.json("report")]


def test_several_runs_merge_into_one_table(user):
    finished_run(user.claude, "wf_one").write()
    finished_run(user.claude, "wf_two", LONG_AGO + 15 * MINUTE).write()
    run = user.json("report", "wf_one", "wf_two", "wf_one")
    assert run["runs"] == ["wf_one", "wf_two"]
    assert (run["elapsed_s"], run["agent_s"]) == (70 * MINUTE, 140 * MINUTE)
    assert [stage(run, "Build")[key] for key in ("agents", "wall_s")] == [4, 45 * MINUTE]


def test_the_gap_threshold_can_change_after_the_logs_are_gone(user):
    log = RunLog(user.claude, "wf_slow")
    log.agent("slow", "Build", LONG_AGO).call("Bash", 60).result(15 * MINUTE).done(60)
    log.record()
    log.write()
    assert user.json("report")["working_s"] == 17 * MINUTE
    shutil.rmtree(user.claude)
    run = user.json("report", "--gap", "10")
    assert (run["working_s"], run["gaps"][0]["cause"], run["gaps"][0]["tool"]) == (120, "idle", "Bash")
    assert user.json("runs")[0]["working_s"] == 17 * MINUTE


def test_history_outlives_the_logs(user):
    write_history(user.claude)
    commands = [["report"], ["report", "--by", "label", "--json"], ["runs"], ["runs", "--json"]]
    commands += [
        ["report", "wf_past4", "--at", iso(LONG_AGO + 4 * 24 * HOUR + 2000)],
        ["report", "--format", "trace"],
    ]
    before = [user.text(*command) for command in commands]
    shutil.rmtree(user.claude)
    assert [user.text(*command) for command in commands] == before


def test_stages_are_set_against_runs_that_had_ended(user):
    write_history(user.claude)
    first, third, last = (stage(user.json("report", f"wf_past{index}"), "Build") for index in (0, 2, 5))
    assert (first["history_runs"], first["p50_s"]) == (0, None)
    assert (third["history_runs"], third["p90_s"]) == (2, None)
    assert last["history_runs"] == 5
    assert 27 * MINUTE < last["p50_s"] < 33 * MINUTE < last["p90_s"]
    user.configure('leave_out = ["wf_past0"]\nwait_stages = ["verify"]')
    run = user.json("report")
    assert (stage(run, "Build")["history_runs"], stage(run, "Verify")["p50_s"]) == (4, None)


def test_bad_lines_are_counted_and_the_rest_still_counts(user):
    log = finished_run(user.claude).write()
    path = Path(log.agents[0].path)
    first, *rest = path.read_bytes().splitlines(keepends=True)
    bad = [b"not json\n", b"[1, 2]\n", b"\xff\xfe\x00\n", b'{"timestamp": 5}\n', b"[" * 100_000 + b"\n"]
    bad += [b'{"timestamp": "2099-01-01T00:00:00Z"}\n', b'{"timestamp": "1970-01-01T00:00:00Z"}\n']
    harmless = [b"\n", b'{"type": "new", "x": {"timestamp": "2020-05-05T00:00:00Z"}}\n']
    rest[3] = rest[3].replace(b"(simulated)", b"half an emoji \\ud83d")
    path.write_bytes(b"".join([first, *bad, *harmless, b"\0\0\0" + rest[0], *rest[1:]]))
    run = user.json("report")
    assert (run["skipped_lines"], run["agent_s"]) == (len(bad) + 1, 70 * MINUTE)
    assert run["tokens"] == sum(agent.tokens for agent in log.agents)
    assert "Skipped 8 lines" in user.text("report")


def test_with_no_labels_the_record_names_the_agents(user):
    log = RunLog(user.claude, "wf_old")
    first = log.agent("", "", LONG_AGO, "job").work(60).interrupt()
    second = log.agent("", "", first.at + 1, "job").work(60).done()
    log.agent("", "", second.at).work(60).done()
    log.record()
    log.write()
    record = next(user.claude.rglob("wf_old.json"))
    row = {"type": "workflow_agent", "agentId": second.id, "label": "scan:one", "state": "done"}
    record.write_text(json.dumps(json.loads(record.read_text()) | {"workflowProgress": [row]}))
    stages = user.json("report")["stages"]
    assert [(own["name"], own["agents"], own["lost"]) for own in stages] == [
        ("scan", 2, 1),
        ("(no stage)", 1, 0),
    ]


@pytest.mark.parametrize(
    "meta",
    [
        r"""export const meta = { name: 'night \'run\'', phases: [{title: 'Build'}, {title: "Ship it"}] }""",
        """// const meta = {}
        export const meta = {
          description: 'name: "x" ]}', /* phases: [] */
          'name': `night 'run'`,
          phases: [{ detail: 'title: no', title: 'Build', x: { title: 'no' } }, 'Ship it'],
        }
        run({ name: 'no' })""",
    ],
)
def test_a_script_saved_elsewhere_gives_the_name_and_the_plan(user, meta):
    log = RunLog(user.claude, "wf_saved")
    log.agent("build", "Build", LONG_AGO).work(60)
    log.write()
    (script := user.home / "nightly.js").write_text(meta)
    launch = {
        "type": "user",
        "toolUseResult": {"runId": log.id, "workflowName": "x", "scriptPath": str(script)},
    }
    Path(f"{log.session_folder}.jsonl").write_text(json.dumps(launch) + "\n")
    run = user.json("report")
    assert (run["name"], run["planned"]) == ("night 'run'", ["Ship it"])


def test_run_json_explains_a_gap(user):
    project = user.home / "shop"
    log = RunLog(user.claude, "wf_gap", project=str(project))
    log.agent("a", "Build", LONG_AGO).work(600).interrupt().request(2 * HOUR).done(60)
    log.record()
    log.write()
    (folder := project / "work" / "cart").mkdir(parents=True)
    history = [{"at": iso(LONG_AGO + 700), "event": "stopped to mend the spec"}]
    (folder / "run.json").write_text(json.dumps({"run_id": "wf_gap", "history": history}))
    assert "idle (run.json: stopped to mend the spec)" in user.text("report")
    assert "run.json: stopped to mend the spec" in user.text("snapshot")


def test_the_trace_has_a_track_an_agent_and_a_slice_a_call(user):
    finished_run(user.claude).write()
    events = json.loads(user.text("report", "--format", "trace"))["traceEvents"]
    assert [e["args"]["name"] for e in events if e["name"] == "thread_name"] == [
        "build:B1",
        "build:B2",
        "verify",
        "commit",
    ]
    assert sum(e.get("cat", "").startswith("tool") for e in events) == user.json("report")["steps"]


def test_parallel_calls_nest_in_the_trace_as_perfetto_requires(user):
    log = RunLog(user.claude, "wf_parallel")
    agent = log.agent("b", "Build", LONG_AGO)
    for second, kind, block in [
        (1, "assistant", "a"),
        (2, "assistant", "b"),
        (5, "user", "a"),
        (9, "user", "b"),
    ]:
        call = {
            "type": "tool_use" if kind == "assistant" else "tool_result",
            "id": block,
            "tool_use_id": block,
        }
        agent.line(LONG_AGO + second, kind, {"id": "one", "content": [call | {"name": block}]})
    log.write()
    events = json.loads(user.text("report", "--format", "trace"))["traceEvents"]
    calls = [
        (e["name"], e["ts"] / 1e6, e["dur"] / 1e6) for e in events if e.get("cat", "").startswith("tool")
    ]
    assert calls == [("a", 1, 4), ("b", 2, 3), ("b", 5, 4)]


def test_status_is_one_line_for_the_live_run_of_the_session_that_asks(user):
    write_history(user.claude)
    assert user.text("status") == ""
    mine, _ = live_run(user.claude, 20, "wf_mine", name="mine #[fg=red]")
    mine.write()
    live_run(user.claude, 10, "wf_newer", name="newer")[0].write()
    assert user.text("status").startswith("● newer: Build 10m (p50 ")
    given = json.dumps({"session_id": mine.session, "transcript_path": f"{mine.session_folder}.jsonl"})
    line, _ = user.start("status", "--tmux", stdin=subprocess.PIPE).communicate(given)
    assert line.startswith("● mine ##[fg=red]: Build 20m") and " · ends ~" in line and line.count("\n") == 1


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ("gap = ", "line 1"),
        ("\nwait_stage = ['Base']", "line 2: wait_stage is not a setting"),
        ("gap = 'soon'", "line 1: gap must be a number of minutes"),
        ("bell = 'perhaps'", "bell must be true or false"),
        (r'telemetry = "C:\temp\new"', "line 1: telemetry has a Windows path, which needs single quotes"),
        (r'on_alert = "C:\Users\me\tell.exe"', "A Windows path needs single quotes"),
    ],
)
def test_bad_settings_name_the_file_the_line_and_the_cause(user, toml, complaint):
    user.configure(toml)
    outcome = user.run("runs")
    assert outcome.status == 1
    assert "config.toml" in outcome.err and complaint in outcome.err
