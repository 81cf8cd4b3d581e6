from contextlib import closing
from pathlib import Path

import pytest
from runs import open_library

from agenttime_tui.demo.logs import MODEL
from agenttime_tui.demo.sessions import SessionLog

EXAMPLE = (
    "--steps 60 --steps-p90 90 --step-cost 14 --step-cost-p90 20 --retries 1 --retries-p90 2 --loop-steps 40 "
    "--fixed tests=3m --rate-limits 2 --retry-after 30 --permissions 4 --turns 3 --reviews 1"
)


def history(user, tasks=3):
    """Each task has four steps of 10 s, a retry loop of two calls and a suite of 2 minutes."""
    log = SessionLog(user.claude, "one", 1_780_000_000.0, str(user.home))
    for _ in range(tasks):
        log.prompt(300).call("Read", 9).result(1).call("Bash", 9).result(1, failed=True)
        log.call("Edit", 9).result(1).call("Bash", 10).result(120).answer(0)
    return log.write()


def test_the_worked_example_comes_out(user):
    found = user.json("estimate", *EXAMPLE.split())
    minutes = [round(found[name] / 60, 1) for name in ("machine_p50_s", "machine_p90_s")]
    hours = [round(found["human_s"] / 3600, 2), round(found["elapsed_s"] / 3600, 1)]
    assert (minutes, hours, found["unknown"]) == ([27.3, 52.7], [13.95, 14.4], [])


@pytest.mark.parametrize("form", ["table", "markdown", "json"])
def test_its_own_estimate_scores_twelve(user, form):
    (user.home / "e.md").write_text(user.text("estimate", *EXAMPLE.split(), "--format", form))
    found = user.json("score", "e.md")
    assert (found["score"], found["machine_p50_s"], found["machine_p90_s"]) == (12, 1640, 3160)


def test_with_no_history_constants_are_named_and_the_rest_is_unknown(user):
    found = user.json("estimate", "--steps", 100)
    assert found["machine_p50_s"] == 1430
    assert found["lines"][0]["from"].startswith("published")
    assert {"retries", "fixed costs", "reviews"} <= set(found["unknown"])
    (user.home / "e.txt").write_text(user.text("estimate", "--steps", 100))
    assert [row["points"] for row in user.json("score", "e.txt")["rows"]] == [2, 2, 1, 1, 2, 2]


@pytest.mark.parametrize("form", ["table", "markdown", "json", "csv"])
def test_its_own_estimate_from_history_reads_back(user, form):
    history(user, 4)
    arguments = ("estimate", "--steps", 30, "--turns", 2, "--human-hours", 2, "--horizon", 5)
    (user.home / "e.md").write_text(user.text(*arguments, "--format", form))
    found = user.json("score", "e.md")
    assert (found["machine_p50_s"], found["machine_p90_s"]) == (440, 590)


@pytest.mark.parametrize(
    ("waits", "human_s", "said"),
    [
        ("", None, "unknown"),
        ("--turns 0", None, "unknown"),
        ("--turns 1", 1512, "at least 27m35s"),
        ("--turns 0 --permissions 0 --reviews 0", 0, "2m23s"),
    ],
)
def test_an_unknown_wait_is_not_zero(user, waits, human_s, said):
    found = user.json("estimate", "--steps", 10, *waits.split())
    assert (found["human_s"], found["elapsed_s"] is None) == (human_s, human_s is None)
    assert f"Elapsed to done: {said}" in user.text("estimate", "--steps", 10, *waits.split())


def test_the_projects_tasks_under_another_model_come_before_a_published_figure(user):
    history(user, 4)
    for day in range(1, 4):
        log = SessionLog(user.claude, f"new{day}", 1_780_000_000.0 + day * 86400, str(user.home))
        log.prompt(0).call("Read", 4).result(1).answer(0).write()
        path = Path(log.path)
        path.write_text(path.read_text().replace(MODEL, "a-newer-model"))
    found = user.json("context")
    assert (found["overall"]["step_s"]["p50"], found["overall"]["turn_gap_s"]["p50"]) == (5, 300)
    assert found["by_type"]["edit"]["steps"]["p50"] == 4
    assert "and its other tasks where those are too few" in user.text("context")


def test_an_account_is_set_against_the_log_in_time_and_in_steps(user):
    history(user)
    (user.home / "said.txt").write_text("It took 16 minutes and about 20 tool calls.")
    outcome = user.run("score", "said.txt", "--account")
    assert "a machine time of 16m00s and 20 steps" in outcome.err
    assert "the log has 2m40s, and the account says 16m00s" in outcome.out
    assert "the log has 4, and the account says 20" in outcome.out
    (user.home / "said.txt").write_text("I made 8 tool calls.")
    user.text("score", "said.txt", "--account", "--record", "last")
    found = user.json("audit", "--tasks")
    assert [(one["ratio"] is None, one["steps_ratio"]) for one in found["tasks"]] == [
        (True, 0.5),
        (False, 0.2),
    ]
    assert found["steps_bias"]["account"] == {"ratio": 0.35, "tasks": 2}


def test_history_prices_the_steps(user):
    history(user, 4)
    found = user.json("estimate", "--steps", 30, "--turns", 2)
    assert (found["machine_p50_s"], found["machine_p90_s"], found["human_s"]) == (440, 590, 600)


@pytest.mark.parametrize(
    ("given", "gate"),
    [
        ("2", None),
        ("2 --horizon 5", "in range"),
        ("4 --horizon 5", "borderline"),
        ("20 --horizon 60", "out of range"),
    ],
)
def test_the_feasibility_gate(user, given, gate):
    found = user.json("estimate", "--steps", 10, "--human-hours", *given.split())
    assert (found["feasibility"], found["machine_p50_s"]) == (gate or "unknown", 143)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--turns 2", "goes with --steps"),
        ("--steps 9 --steps-p90 3", "less than --steps"),
        ("--steps many", "not a whole number"),
        ("--steps 9 --fixed tests=soon", "not a length of time"),
        ("--steps 9 --record", "no session yet"),
    ],
)
def test_wrong_options_are_named(user, given, cause):
    outcome = user.run("estimate", *given.split())
    assert outcome.status
    assert cause in outcome.err


def test_audit_sets_what_was_said_against_the_logs_and_gives_the_bias(user):
    log = history(user)
    assert "No estimate is recorded" in user.run("audit", "--tasks").err
    (user.home / "said.txt").write_text("PRIVATE: about 16 minutes")
    user.text("score", "said.txt", "--record", f"{log.session[:8]}:1")
    user.text("score", "said.txt", "--account")
    user.text("estimate", "--steps", 6, "--record", "next")
    assert user.json("context")["bias"] == {"ratio": 0.167, "tasks": 1}
    log.prompt(60).call("Read", 99).result(1).answer(0).write()
    found = user.json("audit", "--tasks")
    assert [(one["task"][-1], one["kind"], one["p50_s"], one["actual_s"]) for one in found["tasks"]] == [
        ("1", "estimate", 960, 160),
        ("3", "account", 960, 160),
        ("4", "estimate", 200, 100),
    ]
    assert user.json("context")["bias"] == found["bias"]["estimate"] == {"ratio": 0.333, "tasks": 2}
    assert user.json("audit", log.session) == user.json("audit") == found
    assert len(user.json("audit", f"{log.session[:8]}:4")["tasks"]) == 1
    assert b"PRIVATE" not in b"".join(path.read_bytes() for path in user.data.iterdir())


def test_an_estimate_that_the_first_release_recorded_survives_an_export(user, monkeypatch):
    session = history(user).session
    user.text("sessions")
    with closing(open_library()) as library:
        library.notes.claims.set({"1": {"estimate": (320.0, None, 9)}}, session)
    user.text("history", "export", "--sessions", "--output", "all.jsonl")
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "other"))
    user.text("history", "import", "all.jsonl")
    [task] = user.json("audit", "--tasks")["tasks"]
    assert (task["ratio"], task["score"], task["said_steps"]) == (0.5, 9, None)
