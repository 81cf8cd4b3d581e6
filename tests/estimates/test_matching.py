"""A saved estimate finds its run with no run.json, and a work's name stands for that run."""

import csv
import os

import pytest
from runs import live_run, minutes_ago
from team import DAY, FIRST_START, HOUR, team_fixture  # noqa: F401

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

T = FIRST_START


def launch(team, run, at, name="build-queue", titles=("Build", "Verify"), project=None):
    log = RunLog(team.user.claude, f"wf_{run}", name=name, plan=titles, project=str(project or team.project))
    for title in titles:
        at = log.agent(title.lower(), title, at).work(600).done().at
    log.record()
    log.write()


def save(team, name, at, more=""):
    team.file(f"{name}/estimate.md", f"Total: 20m (15m to 25m)\n- Saved: {iso(at)}\n{more}")


def work_of_runs(user):
    return {row["run"][3:]: row["work"] for row in csv.DictReader(user.text("runs", "--csv").splitlines())}


def test_estimate_run_and_audit_need_no_run_file(user, team):
    team.example(names="abe")
    user.text("estimate", team.file("../docs/refunds.md", "Builders: 7"), "--save")
    assert "No run has been found for refunds" in user.run("audit", "refunds").err
    launch(team, "new", minutes_ago(-1))
    audit = user.json("audit", "refunds")
    assert (audit["run"], audit["title"], audit["matched_by"]) == ("wf_new", "refunds", "time")
    assert "matched by time" in user.text("audit")


def test_each_estimate_takes_the_run_that_followed_it(user, team):
    launch(team, "before", T - HOUR)
    save(team, "given-up", T - 600)
    for name, at in (("one", T + 2 * HOUR), ("two", T + 2.5 * HOUR), ("three", T + DAY)):
        save(team, name, at)
        launch(team, name, at + (2 * DAY if name == "three" else 60))
    launch(team, "later", T + 6 * HOUR)
    launch(team, "elsewhere", T + 2 * HOUR + 30, project=user.home / "blog")
    expected = {"one": "one", "two": "two", "three": "three", "before": "", "later": "", "elsewhere": ""}
    assert work_of_runs(user) == expected


def test_a_typed_estimate_goes_by_the_time_of_its_file(user, team):
    os.utime(team.file("refunds/estimate.md", "Total: 20m"), (T, T))
    launch(team, "a", T + 60)
    assert "1m after it was last changed" in user.text("audit", "work/refunds")


def test_a_run_of_another_kind_or_workflow_is_passed_over(user, team):
    save(team, "refunds", T, "- Stages: `Build`, `Verify`")
    launch(team, "survey", T + 60, titles=("Search", "Read", "Verify"))
    launch(team, "a", T + 120, titles=("Implement", "Review"))
    save(team, "port", T + DAY, "- Workflow: `port-to-ts`")
    launch(team, "other", T + DAY + 60)
    launch(team, "b", T + DAY + 120, name="port-to-ts")
    assert work_of_runs(user) == {"survey": "", "a": "refunds", "other": "", "b": "port"}


def test_a_workflow_named_for_the_work_is_its_run(user, team):
    for name in ("phase25", "phase258"):
        save(team, name, T)
    team.file("tax/spec.md", "A line.")
    launch(team, "a", T + 60, name="phase-258-build")
    launch(team, "b", T + 90, name="Phase25")
    launch(team, "c", T + DAY, name="tax")
    launch(team, "d", T + DAY, name="syntax")
    assert work_of_runs(user) == {"a": "phase258", "b": "phase25", "c": "tax", "d": ""}
    assert "matched by name" in user.text("audit", "phase258")


@pytest.mark.parametrize(("works", "runs"), [("x", "ab"), ("xy", "a"), ("xy", "ab")])
def test_between_several_it_asks(user, team, works, runs):
    for name in works:
        save(team, name, T)
    for number, run in enumerate(runs, 1):
        launch(team, run, T + 60 * number)
    assert not any(work_of_runs(user).values())
    for arguments in (["audit"], ["audit", "x"], ["report", "work/x"]):
        outcome = user.run(*arguments)
        assert (outcome.status, "wf_a" in outcome.err, "agenttime audit x --run RUN" in outcome.err) == (
            1,
            1,
            1,
        )
    assert user.json("audit", "x", "--run", "wf_a") == user.json("audit", "x")
    assert user.json("audit", "x")["matched_by"] == "run_file"
    assert "already exists" in user.run("audit", "x", "--run", "wf_a").err


def test_a_work_name_serves_wherever_a_run_does(user, team, monkeypatch):
    team.example(names="abe")
    team.file("../scratch/phase258/build/run.json", {"run_id": "wf_b"})
    assert user.json("report", "phase258")["runs"] == ["wf_b"]
    assert user.json("estimate", "--like", "Phase258")["title"] == "work like phase258"
    assert "wf_b  phase258" in user.text("runs")
    assert [run["work"] for run in user.json("runs")] == [None, "phase258", None]
    monkeypatch.chdir(user.home)
    assert user.text("snapshot", "phase258") and user.run("history", "forget", "phase258").status == 0
    assert len(user.json("runs")) == 2


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("report refnuds", "refunds"),
        ("audit refund", "refunds"),
        ("estimate refnds", "refunds"),
        ("report wf_4b9e", "wf_4b9a"),
        ("estimate --workflow biuld-queue", "build-queue"),
        ("runs --project shpo", "shop"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(user, team, typed, meant):
    launch(team, "4b9ab0eb-3cd", T)
    team.file("refunds/spec.md", "A line.")
    assert f"Did you mean {meant}?" in user.run(*typed.split()).err


def test_the_screen_finds_the_estimate_of_a_live_run(user, team):
    save(team, "refunds", minutes_ago(11))
    live_run(user.claude, minutes=10, project=str(team.project))[0].write()
    assert "estimate 20m (15m to 25m), 50% used" in user.text("snapshot", "--width", 200)


def test_the_screen_and_the_audit_count_the_same_work(user, team):
    """Build goes on while Base waits, and one of the stages is the release."""
    log = RunLog(user.claude, "wf_a", plan=("Base", "Build", "Release"), project=str(team.project))
    log.agent("base", "Base", T).work(HOUR).done()
    log.agent("build", "Build", T + 1800).work(HOUR).done()
    log.agent("release", "Release", T + 5400).work(1200).done()
    log.record()
    log.write()
    team.tie("a", "Before release: 80 min (70 to 90)\nRelease: 20 min")
    audit = user.json("audit")
    assert (audit["actual_s"], audit["estimated"]["middle_s"], audit["ratio"]) == (4800, 6000, 0.8)
    assert "estimate 1h40 (1h30 to 1h50), 80% used" in user.text("snapshot", "--width", 200)
