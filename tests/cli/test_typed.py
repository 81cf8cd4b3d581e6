"""What is typed on the command line: values, and words that are nearly right."""

import pytest
from runs import finished_run

from agenttime_tui.cli.parsing import parse
from agenttime_tui.project.settings import read_settings

NINETY_MINUTES = "1h30|1:30|1:30:00|90m00s|90 min|1.5h|1,5 H|1½ hours|1h 30|5400s|1 hour and 30 minutes"


@pytest.mark.parametrize("typed", NINETY_MINUTES.split("|"))
def test_a_duration_means_the_same_in_every_option_and_setting(user, typed):
    user.configure(f'gap = "{typed}"')
    assert read_settings(str(user.data / "config.toml")).gap == 5400
    options = parse(["estimate", "--gap", typed, "--fixed", f"tests={typed}", "--retry-after", typed])[1]
    assert (options.gap, options.fixed, options.retry_after) == (5400, [("tests", 5400)], 5400)


@pytest.mark.parametrize("command", ["runs", "sessions", "backtest"])
def test_a_count_means_the_same_in_every_command(user, command):
    assert parse([command, "--last", " 1,200"])[1].last == 1200
    assert "2.5 is not a whole number" in user.run(command, "--last", "2.5").err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("reprot", "report"),
        ("Runs", "runs"),
        ("est --builders 7", "estimate"),
        ("--gap 5 stauts", "status"),
        ("help audti", "audit"),
        ("report --format jsno", "json"),
        ("report --fromat json", "--format"),
        ("history exprot", "export"),
        ("context --type edits", "edit"),
    ],
)
def test_a_mistyped_word_gets_the_nearest(user, typed, meant):
    outcome = user.run(*typed.split())
    assert outcome.status == 2
    assert f"Did you mean {meant}?" in outcome.err


def test_a_word_that_is_like_no_command_is_a_run_to_watch(user):
    finished_run(user.claude, "wf_4b9a").write()
    assert "needs a terminal" in user.run("4b9a").err


def test_help_groups_the_commands_by_job(user):
    assert "estimate a workflow:\n  estimate " in user.text("--help")
    assert user.text("help", "audit") == user.text("audit", "--help")


@pytest.mark.parametrize(
    ("typed", "setting", "value"),
    [
        ('leave_out = "wf_1 wf_2"', "leave_out", ("wf_1", "wf_2")),
        ('leave_out = ["wf_1, wf_2", "wf_3"]', "leave_out", ("wf_1", "wf_2", "wf_3")),
        ('on_alert\xa0=\xa0"tee\xa0alerts"', "on_alert", "tee alerts"),
        (r"telemetry = 'C:\temp\new'", "telemetry", r"C:\temp\new"),
        (r'telemetry = "C:\\temp\\new"', "telemetry", r"C:\temp\new"),
    ],
)
def test_a_setting_is_read_as_it_was_meant(user, typed, setting, value):
    user.configure(typed)
    assert getattr(read_settings(str(user.data / "config.toml")), setting) == value
