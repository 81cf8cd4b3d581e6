import json

import pytest
from conftest import SHARED, needs_shared
from runs import open_library

from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.logs.values import key_of

START = 1_780_000_000


def attributes(given):
    """As a Collector writes them: whole numbers as text."""
    kinds = {int: "intValue", str: "stringValue"}
    return [{"key": key, "value": {kinds[type(value)]: str(value)}} for key, value in given.items()]


def span(log, name, start, end, **given):
    times = {"startTimeUnixNano": f"{START + start}000000000", "endTimeUnixNano": f"{START + end}000000000"}
    one = {"name": f"claude_code.{name}", "spanId": "ab", **times}
    one["attributes"] = attributes(given | {"session.id": log.session, "user.email": "PRIVATE"})
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}) + "\n"


def asked(user):
    log = SessionLog(user.claude, "one", START).prompt().call("Bash", 5)
    return log.result(50).answer(5).write()


def test_spans_split_a_permission_wait_from_tool_time_and_count_retries_once(user):
    log = asked(user)
    assert user.json("sessions", log.session)["tool_s"] == 50
    lines = span(log, "tool.blocked_on_user", 5, 45, tool_use_id=log._call, source="user_temporary")
    lines += span(log, "llm_request", 0, 5, attempt=3, request_id="req_1")
    (folder := user.home / "otel").mkdir()
    user.configure(f"telemetry = {json.dumps(str(folder))}")
    for name in ("claude.json", "claude-rotated.json"):
        (folder / name).write_text(lines)
        found = user.json("sessions", log.session)
        assert [found[key] for key in ("tool_s", "human_s", "permission_s", "api_retries")] == [10, 40, 40, 2]
    assert b"PRIVATE" not in b"".join(path.read_bytes() for path in user.data.iterdir())


def test_log_events_alone_give_the_wait(user):
    log = asked(user)
    given = {"event.name": "tool_decision", "session.id": log.session, "tool_use_id": log._call}
    record = {
        "timeUnixNano": f"{START + 35}000000000",
        "attributes": attributes(given | {"source": "user_reject"}),
    }
    (user.home / "o.json").write_text(
        json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
    )
    assert user.json("sessions", log.session, "--telemetry", "o.json")["permission_s"] == 30


def test_measures_that_the_first_release_stored_in_order_are_read(user):
    log = asked(user)
    waits = {str(key_of(log._call)): [START + 5, START + 45]}
    open_library().notes.measures.set([{}, waits, {"1": 2}, {}], log.session)
    found = user.json("sessions", log.session)
    assert (found["permission_s"], found["api_retries"]) == (40, 2)


def test_a_wrong_file_is_named_and_the_logs_still_count(user):
    asked(user)
    (user.home / "o.json").write_text('{"resourceSpans": 3}\nprotobuf\n{}\n')
    for path, cause in (("o.json", "skipped 3 of its lines"), ("gone", "no such telemetry")):
        outcome = user.run("sessions", "--telemetry", path)
        assert f"{path}: {cause}" in outcome.err
        assert "1 session" in outcome.out


@needs_shared
@pytest.mark.parametrize(
    ("name", "wait", "retries"), [("plain-session", 0, 1), ("workflow-observed", 11.859, 2)]
)
def test_the_real_clients_telemetry(user, name, wait, retries):
    logs = SHARED / "real-logs" / "claude-code" / name
    (found,) = user.json("sessions", "--logs", logs, "--telemetry", logs / "extras")["sessions"]
    assert (found["permission_s"], found["api_retries"]) == (wait, retries)
