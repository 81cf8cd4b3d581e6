"""releases.csv, checkpoint logs and run.json, as people type and save them."""

import json
import re

import pytest
from team import EXAMPLE, stages, team_fixture  # noqa: F401

from agenttime_tui.project.run_file import read_run_file
from agenttime_tui.project.work import find_work


def release_minutes(user):
    releases = user.json("estimate")["releases"]
    return releases["count"], releases["min_s"] / 60, releases["max_s"] / 60


@pytest.mark.parametrize(
    "table",
    [
        "start,end\n2026-10-03T09:12Z,2026-10-03T09:53Z\n2026-10-05T23:40Z,2026-10-06T01:09:30+01:00\n",
        "\ufeffRelease durations\r\n\r\nStarted At;Finished At\r\n03.10.2026 09:12;03.10.2026 09:53\r\n;\r\n"
        "05.10.2026 23:40;06.10.2026 00:09:30\r\n",
        "begin\tend\n10/3/26 9:12 AM\t10/3/26 9:53 AM\n10/5/26 11:40 PM\t10/6/26 12:09:30 AM",
        "date,start,started_by,end\n2026-10-03,09:12,ci,09:53\n2026-10-05,23:40,ci,00:09:30",
        'start,end\n"Oct 3, 2026 09:12",3 October 2026 09:53\n46300.5,46300.520486111',
        "version;Duration (min)\n1.4;41\n1.5;29,5\nTotal;70,5",
        "total_tests,durationSeconds\n900,2460\n900,1.77E+03",
        "took\n41 min\n29m30s",
        "duration\n0:41:00\n0:29:30",
        "notes,minutes\ncafé,41\n,29.5".encode("cp1252"),
    ],
)
def test_a_table_of_releases(user, team, table):
    team.file("releases.csv", table)
    assert release_minutes(user) == (2, 29.5, 41)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("version,notes\n1,ok", "line 1: no heading"),
        ("duration\n41", "line 2: “41” has no unit"),
        ("duration\n41:30", "line 2: “41:30” may be hours or minutes"),
        ("seconds\n2.460", "line 2: “2.460” is ambiguous"),
        ("minutes\n41\n-3", "line 3: “-3” is not a duration"),
        ("minutes\n29,5", "line 2: more cells than headings"),
        ('minutes,notes\n41,"open\n29,ok\n', "line 2: a quotation mark is never closed"),
        ("start,end\n2026-10-03 09:12,2026-10-03 08:00", "line 2: the end"),
        ("start,end\n2026-10-03,2026-10-03", "line 2: “2026-10-03” is not a date and time"),
        ("minutes\n41".encode("utf-16"), "line 1: not UTF-8"),
        pytest.param("minutes\n" + "41\n" * 400_000, "larger than the limit", id="large"),
    ],
)
def test_a_faulty_table_names_the_line_and_the_cause(user, team, table, message):
    team.file("releases.csv", table)
    outcome = user.run("estimate")
    assert outcome.status == 1
    assert "releases.csv" in outcome.err
    assert message in outcome.err


def test_a_release_with_no_end_is_left_out_and_named(user, team):
    team.file("releases.csv", "start,end\n09:00,09:41\n10:00,\n")
    assert release_minutes(user) == (1, 41, 41)
    assert "line 3: no end or duration" in user.run("estimate").err


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("status", "ok", "failed"),
        ("Result", "SUCCESS", "Rolled back"),
        ("conclusion", "success", "timed_out"),
        ("Release Status", "✅ shipped", "❌"),
        ("outcome", "ok after a failed upload", "not released"),
        ("status", "", "aborted"),
        ("status", "done", "meh"),
        ("success", "TRUE", "FALSE"),
        ("ok?", "1", "0"),
        ("exitCode", "0.0", "2"),
        ("status", "\x1b[32mok\x1b[0m", "\x1b[31mfailed\x1b[0m"),
        ("failed", "no", "yes"),
        ("error", "", "disk full"),
        ("notes", "fixes the failed login", "smoke test failed"),
        ("version", "1.4", "1.5 (dry run)"),
    ],
)
def test_releases_that_failed_are_left_out_and_named(user, team, heading, good, bad):
    team.file("releases.csv", f"{heading},minutes\n{bad},2\n{good},41\n{bad},3\n")
    assert release_minutes(user) == (1, 41, 41)
    assert re.search(r"line 2: .* left out \(and 1 other like it\)", user.run("estimate").err)


def test_a_failed_release_needs_no_readable_time(user, team):
    team.file("releases.csv", "start,end,status\n09:00,09:41,ok\n10:00,never,failed\n11:00,aborted,\n")
    assert release_minutes(user) == (1, 41, 41)


def test_a_status_in_unknown_words_is_named(user, team):
    team.file("releases.csv", "minutes,status\n41,gut\n2,kaputt\n")
    assert "line 2: its status is not one such as" in user.run("estimate").err


def checkpoint_log(*releases):
    """Each release is its checkpoints: a name, a minute, and any more fields."""
    return "\n".join(
        json.dumps({"name": name, "time": 1_760_000_000 + 86400 * day + 60 * minute, **dict(more)})
        for day, release in enumerate(releases)
        for name, minute, *more in release
    )


WHOLE = [("start", 0), ("tests", 10), ("upload", 40), ("tag", 41)]


@pytest.mark.parametrize(
    "bad",
    [
        WHOLE[:2],
        [*WHOLE[:2], ("failed", 11)],
        [*WHOLE[:2], ("upload", 11), ("tag", 12, ("status", "error"))],
        [*WHOLE[:2], ("upload", 11), ("tag", 12, ("ok", False))],
        [*WHOLE[:2], ("upload", 11), ("smoke test", 12), ("rollback", 13)],
    ],
)
def test_most_releases_in_a_log_may_have_failed(user, team, bad):
    team.file("releases.jsonl", checkpoint_log(bad, WHOLE, bad))
    assert release_minutes(user) == (1, 41, 41)
    assert "line 1: a release that failed or stopped short" in user.run("estimate").err


def test_a_last_checkpoint_may_be_optional(user, team):
    team.file("releases.jsonl", checkpoint_log(WHOLE, [*WHOLE, ("announce", 43)], WHOLE))
    assert release_minutes(user) == (3, 41, 43)


def test_a_checkpoint_log_with_an_abandoned_release(user, team):
    names, lines = ("start", "check", "tests", "upload"), []
    for began, times in ((0, (0, 0, 20, 29)), (40, (0, 0, 5)), (60, (0, 0, 30, 41))):
        at = (1_760_000_000_000 + 60_000 * (began + minute) for minute in times)
        lines += [json.dumps({"checkpoint": name, "ts": ms}) for name, ms in zip(names, at, strict=False)]
    log = team.file("releases.jsonl", "\n".join(lines))
    assert release_minutes(user) == (2, 29, 41)
    assert "Slowest checkpoints: tests (25m), upload (10m)" in user.text("estimate", "--releases", log)
    team.file("releases.jsonl", "\n".join([*lines[:2], '{"name": "x", "time": "soon"}']))
    assert "line 3: “soon” is not a date and time" in user.run("estimate").err


def test_a_run_file_in_other_spellings(user, team):
    text = """{"transcriptDir": "~/logs/wf_a/",
               "History": [{"time": "2026-10-17 05:40 +02:00", "note": "b\\u001b"}],
               "History": [{"at": "2026-10-17T03:00Z", "event": "a"},
                           {"at": "03/04/2026 10:00", "event": "lost"}]}"""
    launch = read_run_file(str(team.file("a/run.json", text.encode("utf-16"))))
    assert (launch.run_id, launch.transcript_dir) == ("wf_a", f"{user.home}/logs/wf_a/")
    assert launch.history == ((1792206000, "a"), (1792208400, "b␛"))
    assert "line 4: a history entry is skipped: “03/04/2026 10:00” is ambiguous" in launch.skipped[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"run_id": "wf_f",\n}', "a comma before the closing bracket"),
        ('{\n"transcript_dir": "C:\\Users"}', "line 2: not valid JSON: a backslash must be doubled"),
        ('{"launched_at": "2026-10-17T03:40Z"}', 'line 1: no "run_id"'),
        ("", "the file is empty"),
        pytest.param("[" * 100_000, "too deep", id="deep"),
    ],
)
def test_one_bad_run_file_does_not_hide_the_others(user, team, text, message):
    team.example(names="g")
    team.tie("g", "Total: 2h")
    bad = team.file("f/run.json", text)
    outcome = user.run("audit")
    assert "Audit of g" in outcome.out
    assert str(bad) in outcome.err
    assert message in outcome.err


def test_where_run_files_are_looked_for(team):
    for folder in ("scratch/phase2/build", "node_modules/x", ".git/x", "env/lib"):
        team.file(f"../{folder}/run.json", {"run_id": "wf_a"})
    team.file("../env/pyvenv.cfg", "")
    team.file("../tools/run.json", {"some": "other program's"})
    team.file("../scratch/phase2/spec.md", "A line.")
    (found,), messages = find_work(str(team.project))
    assert (found.spec, messages) == (str(team.project / "scratch/phase2/spec.md"), [])
    assert find_work(str(team.project / "missing")) == ([], [])


def test_transcripts_outside_the_logs_are_read_through_the_run_file(user, team):
    team.run("f", stages(*EXAMPLE["f"]), config=user.home / "copied")
    team.tie("f", "Total: 2h", transcript_dir=team.log.folder)
    assert user.json("audit")["actual_s"] == 163 * 60
