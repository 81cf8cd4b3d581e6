"""Whatever happens to the files or the clock, figures stay right or say what is missing."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
import watchfiles
from processes import Stream, in_terminal, on_linux, unprivileged, with_limit
from runs import HOUR, LONG_AGO, MINUTE, finished_run, kinds, live_run, stage, watching, write_history

from agenttime_tui.demo.logs import RunLog


@pytest.fixture
def run(user):
    """An agent with ten minutes on disk and ten to come."""
    log = RunLog(user.claude, "wf_a")
    agent = log.agent("build", "Build", LONG_AGO).work(20 * MINUTE).done()
    log.record()
    return log.write(LONG_AGO + 10 * MINUTE), Path(agent.path)


def whole(watcher, log):
    result = watcher.look()
    return (result["state"], result["agent_s"], result["tokens"]) == (
        "completed",
        20 * MINUTE,
        log.agents[0].tokens,
    )


def test_a_half_written_line_waits_for_its_end(run):
    log, path = run
    before = path.stat().st_size
    log.write()
    content = path.read_bytes()
    path.write_bytes(content[: before + 50])
    with watching() as watcher:
        assert watcher.look()["skipped_lines"] == 0
        with path.open("ab") as file:
            file.write(content[before + 50 :])
        time.sleep(1.3)  # the files of an agent that has ended are looked at less often
        assert whole(watcher, log)


@pytest.mark.parametrize("fault", ["cut", "emptied", "replaced", "rewritten", "deleted", "moved", "remade"])
def test_history_never_shrinks_and_later_lines_count(user, run, fault):
    log, path = run
    with watching() as watcher:
        before, content = watcher.look(), path.read_bytes()
        if fault in ("cut", "emptied"):
            path.write_bytes(content[: content.index(b"\n") + 1 if fault == "cut" else 0])
        elif fault == "replaced":
            path.with_name("new").write_bytes(content)
            path.with_name("new").replace(path)
        elif fault == "rewritten":
            path.write_bytes(content.replace(b"(simulated)", b"something a good deal longer"))
        elif fault == "deleted":
            path.unlink()
        elif fault == "moved":
            shutil.move(Path(log.session_folder).parent, user.claude / "projects" / "renamed")
        else:
            shutil.rmtree(user.claude)
        assert watcher.look() == before
        log.write()
        assert whole(watcher, log)
    assert user.json("report")["skipped_lines"] == 0


def test_a_folder_behind_a_symlink_or_given_twice_counts_once(user):
    log = finished_run(user.claude).write()
    (link := user.home / "link").symlink_to(user.claude)
    shutil.copytree(user.claude, user.home / "copy")
    (run,) = user.json(
        "runs", "--logs", link, "--logs", user.claude / "projects", "--logs", user.home / "copy"
    )
    assert (run["agents"], run["tokens"]) == (4, sum(agent.tokens for agent in log.agents))


def test_with_no_file_events_the_periodic_look_is_enough(user, run, monkeypatch):
    def refuse(*folders, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    with watching(lambda: LONG_AGO + 20 * MINUTE) as watcher:
        watcher.look(), watcher.look()
        run[0].write()
        assert whole(watcher, run[0])
    assert "do not work" in user.text("doctor")


def test_a_run_in_an_old_session_is_found_among_many(user):
    for number in range(120):
        finished_run(user.claude, f"wf_{number}", minutes=(1, 1, 1), session=f"s{number}").write()
    with watching() as watcher:
        watcher.look()
        live_run(user.claude, session="s7")[0].write()
        assert "running" in [watcher.look()["state"] for _ in range(14)]


def test_a_clock_that_jumps_wakes_to_a_true_picture(run):
    log, _ = run
    now = [LONG_AGO + 11 * MINUTE]
    with watching(lambda: now[0]) as watcher:
        assert watcher.look()["working_s"] == 11 * MINUTE
        now[0] = LONG_AGO - HOUR  # set back: the logs lie in the future
        assert 0 < watcher.look()["working_s"] <= 10 * MINUTE
        assert "ahead of this machine's clock" in watcher.frame().snapshot.warnings[0]
        log.write()
        now[0] = LONG_AGO + 9 * HOUR  # a long sleep
        assert whole(watcher, log)
        assert watcher.notices == ["run_end"]


def test_time_that_steps_back_within_a_transcript(user):
    log = RunLog(user.claude, "wf_back")
    agent = log.agent("b", "Build", LONG_AGO).work(10 * MINUTE)
    with watching(lambda: LONG_AGO + 7 * HOUR) as watcher:
        log.write()
        watcher.look()
        agent.line(LONG_AGO - HOUR, "attachment").line(LONG_AGO - HOUR + 60, "attachment")
        log.write()
        assert [watcher.look()[key] for key in ("wall_s", "working_s")] == [70 * MINUTE, 11 * MINUTE]


def test_lone_surrogates_in_what_is_kept(user):
    log = finished_run(user.claude).write()
    for path in Path(log.session_folder).rglob("*.js*"):
        path.write_bytes(
            path.read_bytes().replace(b"Verify", b"Ver\\ud83dify").replace(b"Bash", b"\\udc00sh")
        )
    assert stage(user.json("report"), "Ver\ufffdify")["working_s"] == 20 * MINUTE


@on_linux
def test_an_unreadable_file_is_named_and_read_once_it_can_be(user):
    log = finished_run(user.claude).write()
    os.chmod(log.agents[1].path, 0)
    with Stream(user, preexec_fn=unprivileged) as stream:
        assert stream.until(lambda run: run["skipped_lines"] == 1)["agents"] == 3
        report, _ = user.start("doctor", preexec_fn=unprivileged).communicate()
        assert f"agent-{log.agents[1].id}.jsonl: 1 unreadable file" in report
        os.chmod(log.agents[1].path, 0o600)
        assert stream.until(lambda run: run["agents"] == 4)["skipped_lines"] == 0


def test_json_streams_each_change_and_a_hanging_alert_command_disturbs_nothing(user):
    told = user.home / "told; $(x).jsonl"
    script = "import sys, time; open(sys.argv[1], 'a').write(sys.stdin.read()); time.sleep(3)"
    with Stream(user, "--on-alert", f"'{sys.executable}' -c \"{script}\" '{told}'") as stream:
        log, agent = live_run(user.claude)
        log.write()
        assert stream.until(lambda run: True)["state"] == "running"
        agent.limit(time.time() + HOUR)
        log.write()
        assert kinds(stream.until(lambda run: run["state"] == "limited")) == ["rate_limit"]
        agent.request(1).done(1)
        log.record()
        log.write()
        assert stream.until(lambda run: run["state"] == "completed") == user.json("report")
        stream.wait_for(lambda: told.exists() and told.read_text().count("\n") == 2)
    assert sorted(json.loads(line)["kind"] for line in told.read_text().splitlines()) == [
        "rate_limit",
        "run_end",
    ]


@on_linux
def test_the_terminal_gets_a_bell_a_notice_and_a_title_and_may_then_close(user):
    log, agent = live_run(user.claude)
    log.write()
    with in_terminal("watch", "--on-alert", "no-such-program", env={"NO_COLOR": "1"}) as screen:
        screen.until("\x1b]2;● healthy · shop › build-queue\x07")
        agent.limit(time.time() + HOUR)
        log.write()
        screen.until("\x07\x1b]9;agenttime: shop › build-queue: Usage limit")
        screen.until("The alert command failed")
        assert screen.output.count("\x1b]9;") == 1 and not re.search(r"[34]8;[25];", screen.output)
        screen.close()
        screen.process.wait(10)
    shutil.rmtree(user.claude)
    assert user.json("report")["state"] == "limited"


@on_linux
def test_past_a_limit_the_line_is_refused_and_the_rest_counts(user):
    write_history(user.claude, 1)
    path = next(user.claude.rglob("agent-*.jsonl"))
    first, rest = path.read_bytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(first + b'\n{"text": "')
        file.seek(900 << 20)  # a hole: it takes no room on the disk
        file.write(b'"}\n' + b'{"a":' * 50_000 + b"\n" + rest)
    out, err = user.start("report", preexec_fn=with_limit("AS", 600 << 20)).communicate()
    assert "(1 malformed, 1 too long)" in out, err
    assert "Build        2" in out


def test_agents_past_the_limit_are_counted(user, monkeypatch):
    monkeypatch.setattr("agenttime_tui.logs.reader.MAX_FILES", 3)
    finished_run(user.claude).write()
    assert user.json("report")["agents"] == 3
    assert "1 too many agents" in user.text("report")


def test_a_stall_does_not_ring_in_the_moment_of_waking(run):
    now = [LONG_AGO + 10 * MINUTE]
    with watching(lambda: now[0]) as watcher:
        watcher.look()
        for passed, rung in ((2 * HOUR, []), (60, []), (60, ["stall"])):
            now[0] += passed
            assert (watcher.look()["state"], watcher.notices) == ("stalled", rung)


@on_linux
def test_the_stream_ends_when_its_reader_does(user):
    finished_run(user.claude).write()
    with user.start("watch", "--json") as process:
        assert json.loads(process.stdout.readline())["state"] == "completed"
        process.stdout.close()
        assert (process.wait(10), process.stderr.read()) == (0, "")


def test_another_commands_gap_does_not_change_a_watch(user):
    write_history(user.claude)
    with watching() as watcher:
        before = watcher.look()
        for name in ("wf_past0", "wf_past5"):
            assert stage(user.json("report", name, "--gap", "1"), "Build")["working_s"] < 20 * MINUTE
        assert stage(user.json("report", "--gap", "1"), "Build")["p50_s"] < 20 * MINUTE
        assert watcher.look() == before


def test_every_one_of_many_alerts_reaches_a_slow_command(user):
    log = RunLog(user.claude, "wf_many")
    for number in range(12):
        log.agent(f"b{number}", "Build", time.time() - 900).call("Bash")
    log.write()
    told = user.home / "told"
    script = "import sys, time; open(sys.argv[1], 'a').write(sys.stdin.read()); time.sleep(0.3)"
    with Stream(user, "--on-alert", f"'{sys.executable}' -S -c \"{script}\" '{told}'") as stream:
        stream.wait_for(lambda: told.exists() and told.read_text().count("\n") == 12)
    assert len({json.loads(line)["agent"] for line in told.read_text().splitlines()}) == 12


def test_of_several_live_runs_it_shows_this_projects_and_stays(user):
    for name, project in (("first", "/srv/a"), ("mine", str(user.home)), ("last", "/srv/b")):
        live_run(user.claude, run_id=f"wf_{name}", project=project)[0].write()
        time.sleep(0.02)
    with watching() as watcher:
        assert watcher.look()["runs"] == ["wf_mine"]
        live_run(user.claude, 1, "wf_newer", project=str(user.home))[0].write()
        assert (watcher.look()["runs"], len(watcher.frame().live)) == (["wf_mine"], 4)
