"""Codex's rollouts, up to 0.177."""

import time

import pytest
from rollouts import THREAD, TOKENS, Rollout, thread_id
from runs import open_library

from agenttime_tui.logs import find, packed
from agenttime_tui.logs.discovery import Discovery
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.views.formats import iso

START = 1_780_000_000.0
HOUR, DAY = 3600, 86400
RUNNING = "Wall time: 10.0 seconds\nProcess running with session ID 4143\nOutput:\n"
SPAWNED = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": THREAD}}}, "forked_from_id": THREAD}


def totals(user, *names):
    found = user.json("sessions")["totals"]
    return tuple(found[name] for name in names)


def thread(user, *names):
    found = user.json("sessions", THREAD)
    return tuple(found[name] for name in names)


def later_file(user, start, number, replies):
    return Rollout(user, start, THREAD, thread_id(number), replies, history_base={"thread_id": THREAD})


def pack(rollout, cut=0):
    target, data = rollout.path.with_suffix(".jsonl.zst"), rollout.path.read_bytes()
    middle = data.index(b"\n", len(data) // 2) + 1
    frames = packed.zstd.compress(data[:middle]) + packed.zstd.compress(data[middle:])
    target.write_bytes(frames[: len(frames) - cut])
    rollout.path.unlink()
    return target


# Files.


def test_a_thread_in_several_files_is_one_session(user):
    Rollout(user, START).turn().write()
    later_file(user, START + DAY, 2, replies=1).turn().write()
    assert totals(user, "sessions", "tasks", "tokens") == (1, 2, 2 * TOKENS)
    last = later_file(user, START + 2 * DAY, 3, replies=2).turn().write()
    assert totals(user, "sessions", "tasks", "tokens", "tool_s") == (1, 3, 3 * TOKENS, 90)
    assert user.json("report", THREAD)["tokens"] == 3 * TOKENS
    assert user.json("sessions", last.path)["id"] == THREAD


def test_a_later_file_that_history_holds_as_a_session_counts_once(user):
    Rollout(user, START).turn().write()
    later = later_file(user, START + DAY, 2, replies=1).turn().write()
    alone = later.path.rename(later.path.with_name(later.path.name.replace(f"{THREAD}_", "")))
    assert totals(user, "sessions", "tokens") == (2, 2 * TOKENS)  # as the first release saw them
    alone.rename(later.path)
    assert totals(user, "sessions", "tokens") == (1, 2 * TOKENS)
    assert "0 forgotten" in user.text("doctor")


def test_a_file_given_by_its_path_brings_the_rest_of_its_thread(user, monkeypatch):
    Rollout(user, START).turn().write()
    last = later_file(user, START + DAY, 2, replies=1).turn().write()
    monkeypatch.setenv("CODEX_HOME", str(user.home / "elsewhere"))
    assert user.json("sessions", last.path)["steps"] == 2


def test_a_reverted_turn_and_the_one_in_its_place_both_count(user):
    Rollout(user, START).turn().turn(60).write()
    later_file(user, START + 600, 2, replies=1).prompt().usage(replies=0).call().output().usage().write()
    assert thread(user, "tokens", "steps") == (3 * TOKENS, 3)
    assert user.json("report", THREAD)["tokens"] == 3 * TOKENS


def test_the_threads_id_leads_to_the_task_in_its_latest_file(user, monkeypatch):
    now = int(time.time())
    Rollout(user, now - HOUR).turn().write()
    later_file(user, now - 40, 2, replies=1).prompt().call().write()
    Rollout(user, now - 20, thread_id(9)).prompt().call().write()
    monkeypatch.setenv("CODEX_THREAD_ID", THREAD)
    assert user.json("context")["task_start"] == iso(now - 40)


@pytest.mark.parametrize("read_first", [False, True])
def test_a_packed_rollout_is_read_and_counts_once(user, read_first):
    rollout = Rollout(user, START).turn().turn(60).write()
    if read_first:
        assert totals(user, "steps") == (2,)
    path = pack(rollout)
    assert totals(user, "sessions", "steps", "tokens") == (1, 2, 2 * TOKENS)
    assert user.json("sessions", path)["steps"] == 2
    assert [source.id for source in Discovery(find.roots()).first_look()] == [THREAD]
    rollout.turn(60).write()  # a resume unpacks it, and then removes the packed file
    assert totals(user, "sessions", "steps", "tokens") == (1, 3, 3 * TOKENS)
    assert user.json("report", THREAD)["steps"] == 3


def test_a_packed_rollout_is_read_in_batches(user, monkeypatch):
    monkeypatch.setattr(packed, "BATCH_BYTES", 300)
    pack(Rollout(user, START).turn().turn(60).turn(60).write())
    assert totals(user, "steps", "tokens") == (3, 3 * TOKENS)


def test_a_packed_rollout_that_was_cut_gives_what_it_has_and_is_named(user):
    rollout = Rollout(user, START)
    for _ in range(400):
        rollout.turn(60)
    path = pack(rollout.write(), cut=20)
    assert 150 < totals(user, "tasks")[0] < 400
    assert f"{path.name}: 1 damaged packed file" in user.text("doctor")


def test_a_rollout_that_unpacks_to_too_much_is_refused_and_named(user, monkeypatch):
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 500)
    path = pack(Rollout(user, START).turn().write())
    assert totals(user, "sessions") == (0,)
    assert f"{path.name}: 1 packed file of over 2 GB" in user.text("doctor")


# Subagents.


def subagent(user, parent_turn=None, own_turn=None):
    """It copies one turn of its parent at once, and then works for a minute."""
    rollout = Rollout(user, START, thread_id(5), **SPAWNED)
    rollout.prompt(turn_id=parent_turn).call(after=0).output(0).usage()
    rollout.meta["subagent_history_start_ordinal"] = len(rollout.lines)
    return rollout.turn(0.01, turn_id=own_turn)


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("turn_ids", [(thread_id(1), thread_id(6)), ("1", "2")])
def test_a_subagent_counts_its_own_work_alone(user, migrated, turn_ids):
    rollout = subagent(user, *turn_ids)
    if migrated:
        rollout.meta["subagent_history_start_ordinal"] = len(rollout.lines)
    found = user.json("sessions", rollout.write().path)
    assert (found["parent"], found["steps"], found["tokens"], found["human_turns"]) == (THREAD, 1, TOKENS, 0)


def test_a_migration_that_drops_the_times_changes_nothing_that_was_read(user):
    rollout = subagent(user, thread_id(1), thread_id(6)).write()
    before = user.json("sessions")
    rollout.meta["subagent_history_start_ordinal"] = len(rollout.lines)
    for line in rollout.lines:
        line["timestamp"] = iso(START)
    rollout.write()
    assert user.json("sessions") == before
    assert user.json("report", thread_id(5))["steps"] == 1


# Calls.


def test_a_web_search_is_a_step_and_leaves_no_call_open(user):
    rollout = Rollout(user, START).prompt().event("web_search_end", 5).item("web_search_call")
    rollout.item("web_search_call").usage(25).complete().write()
    assert thread(user, "steps", "model_s", "tool_s") == (2, 30, 0)
    assert user.json("sessions", THREAD)["tasks"][0]["type"] == "read"


@pytest.mark.parametrize(
    ("tool", "poll", "arguments", "running"),
    [
        ("exec_command", "write_stdin", {"session_id": 4143, "chars": ""}, RUNNING),
        ("exec", "wait", {"cell_id": "20"}, "Script running with cell ID 20\nWall time 10.0 seconds\n"),
    ],
)
def test_a_polled_command_is_one_fixed_cost(user, tool, poll, arguments, running):
    rollout = Rollout(user, START).prompt().call(tool).output(10, running)
    rollout.call(poll, 1, **arguments).output(30, running).call(tool, 1).output(5)
    rollout.call(poll, 1, **arguments).output(28).usage(1).complete().write()
    (task,) = user.json("sessions", THREAD)["tasks"]
    assert (task["tool_s"], task["fixed_s"], task["long_calls"]) == (73, 68, [{"tool": tool, "seconds": 68}])


def test_typing_into_a_command_is_no_poll(user):
    rollout = Rollout(user, START).prompt().call().output(10, RUNNING)
    for _ in range(3):
        rollout.call("write_stdin", session_id=4143, chars="PRIVATE").output(30, RUNNING)
    rollout.usage().complete().write()
    assert user.json("sessions", THREAD)["tasks"][0]["fixed_s"] == 0
    assert b"PRIVATE" not in b"".join(path.read_bytes() for path in user.data.iterdir())


def test_a_command_that_fails_in_a_poll_is_retried_by_running_it_again(user):
    rollout = Rollout(user, START).prompt().call().output(10, RUNNING)
    rollout.call("write_stdin", session_id=4143).output(5, "Process exited with code 1")
    rollout.call().output().usage().complete().write()
    assert thread(user, "failed_steps", "retries") == (1, 1)


@pytest.mark.parametrize(
    ("output", "tool_s", "failed"),
    [
        ("Wall time: 20.0 seconds\nProcess exited with code 0", 20, 0),
        ('{"output":"","metadata":{"exit_code":1,"duration_seconds":1500.0}}', 1500, 1),
        ("exec command rejected by user", 0, 0),
        ("Wall time: 43200.0 seconds\naborted by user", 0, 0),
        ("aborted", 0, 0),
    ],
)
def test_a_night_at_an_approval_is_not_tool_time(user, output, tool_s, failed):
    Rollout(user, START).prompt().call().output(12 * HOUR, output).usage(5).complete().write()
    assert thread(user, "tool_s", "human_s", "failed_steps") == (tool_s, 12 * HOUR - tool_s, failed)


@pytest.mark.parametrize("away_s", [600, 2 * DAY])
@pytest.mark.parametrize("in_a_call", [True, False])
def test_the_time_after_a_turn_that_was_left_open_is_human(user, away_s, in_a_call):
    rollout = Rollout(user, START).prompt().call()
    if not in_a_call:
        rollout.output(0)
    rollout.turn(away_s).write()
    assert thread(user, "model_s", "tool_s", "human_s") == (40, 30, away_s)


def test_a_message_typed_in_mid_task_belongs_to_it(user):
    Rollout(user, START).prompt().call().output().event("user_message").usage(5).complete().turn(9).write()
    assert [task["elapsed_s"] for task in user.json("sessions", THREAD)["tasks"]] == [45, 60]


# Tokens and limits.


def test_cache_writes_are_apart_from_input(user):
    Rollout(user, START).prompt().usage(5, cached_input_tokens=600, cache_write_input_tokens=100).write()
    assert thread(user, "input_tokens", "cache_write_tokens", "cache_read_tokens") == (300, 100, 600)


def limits(bucket, five_hours, week=None):
    """Each window is a percentage and a reset."""
    windows = {"primary": (five_hours, 300), "secondary": (week, 10080)}
    return {"limit_id": bucket} | {
        name: given and {"used_percent": given[0], "resets_at": given[1], "window_minutes": minutes}
        for name, (given, minutes) in windows.items()
    }


def test_each_window_of_the_main_bucket_has_its_reading(user):
    now = int(time.time())
    rollout = Rollout(user, now - 600).turn(0, limits("codex", (50.0, now + HOUR), (12.5, now + DAY)))
    rollout.turn(0, limits("codex", (55.5, now + HOUR), (12.5, now + DAY)))
    rollout.turn(0, limits("codex_other", (80.0, now + 3 * HOUR))).write()
    (session,) = Sessions(open_library()).all
    assert [(own.window_s, own.percent, own.resets_at) for own in session.quotas] == [
        (5 * HOUR, 55.5, now + HOUR),
        (7 * DAY, 12.5, now + DAY),
    ]
    assert user.json("context")["rate_limit"]["used_percent"] == 55.5


def test_the_week_is_shown_once_the_five_hours_have_reset(user):
    now = int(time.time())
    Rollout(user, now - DAY).turn(0, limits(None, (90.0, now - HOUR), (40.0, now + DAY))).write()
    assert "40% used" in user.text("context")


@pytest.mark.parametrize("form", ["%I:%M %p", "%b %dth, %Y %I:%M %p", "full window"])
def test_a_limit_has_the_reset_of_its_own_window(user, form):
    now = int(time.time()) // 60 * 60
    full, reset = form == "full window", now + (3 * DAY if "%b" in form else HOUR)
    rollout = Rollout(user, now - 600).turn(0, limits("codex_other", (3.0, now + 4 * HOUR)))
    rollout.turn(0, limits("codex", (100.0 if full else 99.0, now + HOUR), (20.0, now + 3 * DAY)))
    said = "later" if full else time.strftime(f"at {form}", time.localtime(reset))
    error = {
        "message": f"You've hit your usage limit. Try again {said}.",
        "codex_error_info": "usage_limit_exceeded",
    }
    rollout.prompt().event("error", 1, **error).complete(error=error).write()
    shown = user.json("context")["rate_limit"]
    assert (shown["state"], shown["resets_at"], *thread(user, "limits")) == ("reached", iso(reset), 1)


@pytest.mark.parametrize(("status", "counted"), [(429, (1, 0)), (503, (0, 1))])
def test_a_request_that_used_up_its_retries_is_counted_and_holds_nothing_up(user, status, counted):
    error = {"codex_error_info": {"response_too_many_failed_attempts": {"http_status_code": status}}}
    Rollout(user, START).prompt().complete(30, error=error).turn(DAY).write()
    assert thread(user, "limits", "api_errors", "limit_s") == (*counted, 0)
