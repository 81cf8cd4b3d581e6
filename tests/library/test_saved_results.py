"""Results that are saved for a large history are always those that a fresh look gives."""

import shutil

import pytest
from runs import DAY, LONG_AGO, finished_run, write_history

COMMANDS = ("runs", "backtest")


@pytest.fixture(autouse=True)
def saved(user, monkeypatch):
    for module in ("run_objects", "backtest"):
        monkeypatch.setattr(f"agenttime_tui.cli.{module}._MANY_RUNS", 5)
    write_history(user.claude)
    user.text("backtest")  # which makes the plans
    return answers(user)


def answers(user):
    return [user.json(command) for command in COMMANDS]


def fresh_answers(user):
    shutil.rmtree(user.data / "results")
    return answers(user)


def test_a_second_call_works_nothing_out_again(user, saved, monkeypatch):
    monkeypatch.setattr("agenttime_tui.forecast.forecaster.Forecaster.outlook", None)
    assert answers(user) == saved


def an_earlier_run(user):
    finished_run(user.claude, "wf_early", LONG_AGO - DAY, minutes=(90, 70, 20)).write()


def a_later_run(user):
    finished_run(user.claude, "wf_late", LONG_AGO + 30 * DAY).write()


def more_lines(user):
    log = finished_run(user.claude, "wf_past0")
    log.agent("late", "Commit", LONG_AGO + DAY / 4).work(3000).done()
    log.record()
    shutil.rmtree(log.session_folder)
    log.write()


@pytest.mark.parametrize(
    "change",
    [
        an_earlier_run,
        a_later_run,
        more_lines,
        lambda user: user.configure('leave_out = ["wf_past1"]'),
        lambda user: user.configure('wait_stages = ["Verify"]'),
        lambda user: user.text("history", "forget", "wf_past1"),
    ],
)
def test_any_change_counts_at_once(user, saved, change):
    change(user)
    user.text("backtest")
    changed = answers(user)
    assert changed != saved
    assert changed == fresh_answers(user)


def test_a_damaged_file_is_passed_over(user, saved):
    for path in (user.data / "results").iterdir():
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert answers(user) == saved


def test_forgetting_a_run_leaves_no_result_behind(user):
    user.text("history", "forget", "wf_past1")
    assert not list((user.data / "results").iterdir())
