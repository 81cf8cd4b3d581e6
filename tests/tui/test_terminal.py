"""The watch as a process in a real terminal."""

import shutil

from processes import in_terminal, on_linux
from runs import live_run

pytestmark = on_linux


def test_a_lone_esc_is_a_key_and_the_start_of_a_sequence_is_not(user):
    live_run(user.claude)[0].write()
    with in_terminal("watch") as screen:
        screen.until("In flight")
        screen.type("\r")
        screen.until("critical path")
        screen.type("\x1b[B\r")
        screen.until("Time by tool")
        screen.forget()
        screen.type("\x1b")
        screen.until("critical path")


def test_the_watch_ends_with_history_saved_when_its_terminal_goes_with_no_signal(user):
    log, agent = live_run(user.claude)
    log.write()
    with in_terminal("watch", signals=False) as screen:
        screen.until("In flight")
        agent.call("LastCall", 1)
        log.write()
        screen.until("LastCall")
        screen.close()
        assert screen.process.wait(10) == 0
    shutil.rmtree(user.claude)
    assert "in LastCall" in user.text("snapshot")
