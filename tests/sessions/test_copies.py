"""A copied line counts once, and a session that its client has left is over."""

import json
import os
from pathlib import Path

import pytest
from runs import kinds, minutes_ago, open_library, write_client

from agenttime_tui.demo.logs import MODEL
from agenttime_tui.demo.sessions import SessionLog
from agenttime_tui.sessions.sessions import Sessions
from agenttime_tui.timing.model import ModelUse
from agenttime_tui.views.formats import iso

START = 1_780_000_000.0


def lines_of(log):
    return list(map(json.loads, Path(log.write().path).read_text().splitlines()))


def open_with(log, lines):
    """Its transcript begins with these lines."""
    Path(log.path).parent.mkdir(parents=True, exist_ok=True)
    Path(log.path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return log


def parent_of(user, start=START):
    return SessionLog(user.claude, "one", start).prompt().call("Bash").result(10).answer().write()


def subagent(user, start, name="a1"):
    return SessionLog(user.claude, "one", start, agent=name)


def both_views(user, log):
    views = (user.json("sessions")["totals"], user.json("report", log.session))
    return {(view["steps"], view["tokens"]) for view in views}


@pytest.mark.parametrize(
    "changed", [{}, {"requestId": "new"}, {"requestId": "new", "timestamp": iso(START + 60)}]
)
@pytest.mark.parametrize("in_one_go", [True, False])
def test_lines_that_a_subagent_copies_count_once(user, changed, in_one_go):
    parent = parent_of(user)
    aside = open_with(subagent(user, START + 60), [line | changed for line in lines_of(parent)])
    if not in_one_go:
        assert both_views(user, parent) == {(1, parent.tokens)}
    aside.prompt().call("Read").result(1).answer().write()
    assert both_views(user, parent) == {(2, parent.tokens + aside.tokens)}
    found = user.json("sessions", parent.session)
    assert (found["model_s"], found["tool_s"], found["subagents"]) == (20, 11, 1)
    assert user.json("report", parent.session)["agent_s"] == 31
    assert [use.model for use in Sessions(open_library()).all[0].usage] == [MODEL]


def test_copied_lines_stay_out_when_the_logs_move_and_are_read_again(user):
    parent = parent_of(user)
    aside = open_with(subagent(user, START + 60), lines_of(parent)).prompt().answer().write()
    both_views(user, parent)
    project = Path(parent.path).parent
    project.rename(project.with_name("moved"))
    assert both_views(user, parent) == {(1, parent.tokens + aside.tokens)}


@pytest.mark.parametrize("names", [("a1", "a2"), ("a2", "a1")])
@pytest.mark.parametrize("first_copied", [0, -1])
def test_lines_that_one_subagent_copies_from_another_count_once(user, names, first_copied):
    parent = parent_of(user)
    first = subagent(user, START + 60, names[0]).prompt().call("Read").result().answer()
    second = open_with(subagent(user, first.at, names[1]), lines_of(first)[first_copied:])
    second.prompt(1).answer().write()
    assert both_views(user, parent) == {(2, parent.tokens + first.tokens + second.tokens)}


@pytest.mark.parametrize("changed", [{}, {"requestId": "new"}])
def test_a_fork_and_its_copy_of_a_subagent_count_once_by_model_too(user, changed):
    parent = parent_of(user)
    inner = subagent(user, START + 6).prompt().call("Read").result(1).answer(1)
    open_with(SessionLog(user.claude, "fork", 0, agent="a1"), lines_of(inner))
    fork = open_with(SessionLog(user.claude, "fork", parent.at), [own | changed for own in lines_of(parent)])
    fork.prompt(60).answer().write()
    totals, every = user.json("sessions")["totals"], parent.tokens + inner.tokens + fork.tokens
    assert (totals["tokens"], totals["steps"], totals["tasks"]) == (every, 2, 2)
    own = {one.id: sum(use.tokens.total for use in one.usage) for one in Sessions(open_library()).all}
    assert own == {parent.session: parent.tokens + inner.tokens, fork.session: fork.tokens}


def test_an_advisors_tokens_count_under_its_own_model(user):
    advice = {"type": "advisor_message", "model": "advisor", "input_tokens": 9000, "output_tokens": 400}
    usage = {"input_tokens": 10, "output_tokens": 20, "cache_creation_input_tokens": 300}
    usage |= {
        "cache_creation": {"ephemeral_1h_input_tokens": 200},
        "iterations": [{"type": "message"}, advice],
    }
    log = SessionLog(user.claude, "one", START).prompt()
    for after in (5, 6):  # two lines of one message
        log.line(START + after, "assistant", {"id": "msg", "model": MODEL, "content": [], "usage": usage})
    open_with(subagent(user, 0), [line | {"requestId": "new"} for line in lines_of(log)])
    assert both_views(user, log) == {(0, 9730)}
    found = user.json("sessions", log.session)
    assert (found["tasks"][0]["tokens"], found["model_calls"]) == (9730, 1)
    assert Sessions(open_library()).all[0].usage == (
        ModelUse("advisor", input=9000, output=400),
        ModelUse(MODEL, input=10, output=20, cache_write=300, cache_write_1h=200),
    )


# Endings.


def in_a_call(user):
    return SessionLog(user.claude, "one", minutes_ago(50)).prompt().call("Bash").write()


def ending(user, log):
    report = user.json("report", log.session)
    return report["state"], report["ended_by"], "stall" in kinds(report)


def copy_of(user, log):
    return open_with(SessionLog(user.claude, "copy", log.at), lines_of(log))


def test_a_session_that_went_on_as_a_copy_is_over(user):
    log = in_a_call(user)
    SessionLog(user.claude, "unrelated", log.start + 1).prompt().answer(1).prompt(600).answer().write()
    copy = copy_of(user, log)
    assert ending(user, log) == ("stalled", None, True)
    copy.prompt(60).answer().write()
    assert ending(user, log) == ("completed", "copy", False)


def test_a_session_that_was_forked_from_goes_on_in_its_client(user):
    log = in_a_call(user)
    copy_of(user, log).prompt(60).answer().write()
    write_client(user.claude, log.session)
    assert ending(user, log) == ("stalled", None, True)


def test_a_session_that_moved_to_the_background_is_over(user):
    log = in_a_call(user)
    log.line(log.at + 9, "continued-in", continuedInSessionId="other").write()
    write_client(user.claude, log.session)
    assert ending(user, log) == ("completed", "background", False)


def test_a_session_whose_client_exited_is_over_until_it_is_resumed(user):
    log = in_a_call(user)
    with open(log.path, "a") as transcript:
        transcript.write(json.dumps({"type": "cost-state", "startTime": 0, "totalDuration": 0}) + "\n")
    assert ending(user, log) == ("completed", "exit", False)
    log.prompt(45 * 60).answer().write()
    assert ending(user, log) == ("waiting", None, False)


def test_a_session_is_over_when_its_client_takes_up_another(user):
    log = in_a_call(user)
    write_client(user.claude, log.session, os.getpid())
    assert ending(user, log)[0] == "stalled"
    write_client(user.claude, "another", os.getpid())
    assert ending(user, log) == ("completed", "client", False)


def test_a_fork_counts_its_copied_lines_once_their_holder_is_forgotten(user):
    parent = parent_of(user)
    fork = copy_of(user, parent).prompt(60).answer().write()
    assert user.json("sessions", fork.session)["shares_lines_with"] == [parent.session]
    user.text("history", "forget", parent.session)
    assert user.json("sessions")["totals"]["tokens"] == parent.tokens + fork.tokens
