"""`agenttime backtest`, on logs whose history is plain to see."""

import csv
import io
import shutil

import pytest

from agenttime_tui.demo.logs import RunLog

START = 1_700_000_000.0
DAY = 86400.0


def write_run(user, day, build_s=1200, project="/srv/shop", mishap=None):
    log = RunLog(user.claude, f"wf_{day:08}-abc", plan=("Build", "Verify"), project=project)
    builder = log.agent("build", "Build", START + day * DAY)
    if mishap:
        mishap(builder)
    builder.work(build_s - (builder.at - builder.start)).done()
    log.agent("verify", "Verify", builder.at).work(600).done()
    log.record()
    return log.write()


@pytest.fixture
def steady(user):
    for day in range(5):
        write_run(user, day)


def test_each_run_is_forecast_from_earlier_runs_only(user, steady):
    write_run(user, 5, build_s=2400)
    finish = user.json("backtest")["finish"]
    assert (finish["runs"], finish["runs_forecast"]) == (6, 6)
    launches = [forecast for forecast in finish["forecasts"] if not forecast["tick"]]
    assert [forecast["similar_runs"] for forecast in launches] == [0, 1, 2, 3, 4, 5]
    assert [forecast["baseline_s"] for forecast in launches[1:]] == [1800] * 5
    assert launches[-1]["p50_s"] == pytest.approx(1800, rel=0.03)
    at_launch, *_, late, overall = finish["scores"]
    assert (at_launch["at"], at_launch["p90_held"], at_launch["p90_given"]) == ("launch", 4, 6)
    assert late["error"] < late["baseline_error"]
    assert overall["forecasts"] == 24


def test_alerts_that_would_have_rung_in_healthy_runs_are_counted(user, steady):
    write_run(user, 5, build_s=3600)
    write_run(user, 6, mishap=lambda agent: agent.call("Read", after=400).result())
    write_run(user, 7, mishap=lambda agent: agent.call("Bash").result(after=590))
    write_run(user, 8, mishap=lambda agent: agent.limit(agent.at + 60).request(after=70))
    assert user.json("backtest")["false_alarms"] == {
        "healthy_runs": 8,
        "bells": 2,
        "per_run": 0.25,
        "by_run": {"wf_00000005-abc": ["outlier"], "wf_00000006-abc": ["stall"]},
    }


def test_every_format_gives_the_figures_even_once_the_logs_are_gone(user, steady):
    table = user.text("backtest")
    assert "Finish times, for 5 of 5 completed runs" in table
    assert "False alarms: 0.00 a run, 0 in 5 healthy runs" in table
    shutil.rmtree(user.claude)
    assert user.text("backtest") == table
    assert "| launch | 5 |" in user.text("backtest", "--format", "markdown")
    rows = list(csv.DictReader(io.StringIO(user.text("backtest", "--format", "csv"))))
    assert [row["at"] or row["section"] for row in rows][:6] == [
        "launch",
        "25%",
        "50%",
        "75%",
        "all",
        "false_alarms",
    ]


def test_runs_can_be_chosen_and_left_out(user, steady):
    write_run(user, 5, project="/srv/blog")
    assert user.json("backtest", "--last", 2)["finish"]["runs_forecast"] == 2
    assert user.json("backtest", "--project", "blog")["finish"]["runs"] == 1
    user.configure('leave_out = ["wf_00000000"]')
    assert user.json("backtest")["finish"]["runs"] == 5
    assert user.run("backtest", "--last", 0).status == 2


def test_wait_stages_are_not_scored(user, steady):
    user.configure('wait_stages = ["verify"]')
    assert {forecast["actual_s"] for forecast in user.json("backtest")["finish"]["forecasts"]} == {1200}


def test_with_no_history_it_says_what_is_needed(user):
    outcome = user.run("backtest")
    assert outcome.status == 0
    assert "Nothing to score yet" in outcome.out
    assert "No completed workflow runs found" in outcome.err
