"""`setup`, its undoing, and what `doctor` says of it."""

import json
import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from processes import in_terminal
from runs import live_run

from agenttime_tui.logs.client_settings import status_line_connected
from agenttime_tui.logs.hook_input import HOOK_EVENTS
from agenttime_tui.setup.json_text import with_value

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="it needs sh, modes and links")
THEIRS = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]}
BY_HAND = """{
\t"env": {"TOKEN": "hush-hush", "NAME": "Zo\\u00eb é"},
\t"cleanupPeriodDays": 1.0e2,
\t"statusLine": { "type": "command", "command": "~/line.sh", "padding": 2 },
\t"hooks": {
\t\t"PostToolUse": [ {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]} ],
\t\t"PreCompact": [],
\t\t"Stop": []
\t}
}"""


@pytest.fixture
def path(user):
    user.claude.mkdir()
    return user.claude / "settings.json"


def read(path):
    return json.loads(path.read_bytes())


def save(path, settings):
    path.write_text(json.dumps(settings, indent=2) + "\n")


def line_of(command, **more):
    return {"statusLine": {"type": "command", "command": command, **more}}


def commands(settings, event):
    return [hook["command"] for group in settings["hooks"][event] for hook in group["hooks"]]


def as_the_client_runs(command, given):
    """With agenttime not on the PATH, and none of its variables."""
    env = {"PATH": "/usr/bin:/bin"} | {name: os.environ[name] for name in ("HOME", "CLAUDE_CONFIG_DIR")}
    done = subprocess.run(
        ["sh", "-c", command], input=json.dumps(given), capture_output=True, text=True, env=env
    )
    assert done.returncode == 0
    return done.stdout


def found(user, check):
    return " | ".join(row["result"] for row in user.json("doctor") if row["check"] == check)


def test_it_connects_a_client_that_has_no_settings_and_leaves_none_behind(user):
    path = user.claude / "settings.json"
    assert not status_line_connected(str(user.claude)) and "not connected" in found(user, "hook")
    user.text("setup", "--yes")
    assert list(read(path)["hooks"]) == list(HOOK_EVENTS) and read(path)["statusLine"]["refreshInterval"] == 5
    assert status_line_connected(str(user.claude))
    assert found(user, "status line") == found(user, "hook") == "connected"
    user.text("setup", "--undo", "--yes")
    assert os.listdir(user.claude) == []


def test_the_plugin_hooks_the_same_events():
    assert set(read(Path(__file__).parents[2] / "plugin/hooks/hooks.json")["hooks"]) == set(HOOK_EVENTS)


@pytest.mark.parametrize(
    "text",
    [BY_HAND, "\ufeff" + BY_HAND.replace("\n", "\r\n"), '{"model":"opus"}', "{}", '{"hooks": {}}\n'],
    ids=["by hand", "Windows", "one line", "nothing", "no hooks"],
)
def test_a_second_setup_changes_nothing_and_undo_gives_the_same_bytes(user, path, text):
    path.write_bytes(text.encode())
    assert "hush-hush" not in user.text("setup", "--yes")
    once = path.read_bytes()
    assert "already set up" in user.text("setup") and path.read_bytes() == once != text.encode()
    assert once.count(b"\r\n") in (0, once.count(b"\n"))
    user.text("setup", "--undo", "--yes")
    assert path.read_bytes() == text.encode()
    assert "nothing from setup" in user.text("setup", "--undo")
    assert not any(b"hush-hush" in own.read_bytes() for own in user.data.iterdir())


@pytest.mark.parametrize("note_is_lost", [False, True])
def test_undo_keeps_what_was_edited_in_between(user, path, note_is_lost):
    save(path, line_of("mine") | {"model": "opus"})
    user.text("setup", "--yes")
    edited = read(path) | {"model": "sonnet", "theme": "light"}
    edited["statusLine"]["padding"] = 1
    edited["hooks"]["PostToolUse"].append(THEIRS)
    edited["hooks"]["PreCompact"][0]["hooks"].insert(0, THEIRS["hooks"][0])
    save(path, edited)
    assert "already set up" in user.text("setup")
    if note_is_lost:
        (user.data / "setup.json").unlink()
    user.text("setup", "--undo", "--yes")
    hooks = {"PostToolUse": [THEIRS], "PreCompact": [{"hooks": THEIRS["hooks"]}]}
    assert read(path) == line_of("mine", padding=1) | {"model": "sonnet", "theme": "light", "hooks": hooks}


def test_a_status_line_that_was_replaced_since_is_the_one_that_comes_back(user, path):
    save(path, line_of("old"))
    user.text("setup", "--yes")
    save(path, read(path) | line_of("new", refreshInterval=5))
    user.text("setup", "--yes")
    user.text("setup", "--undo", "--yes")
    assert read(path) == line_of("new", refreshInterval=5)


@needs_sh
@pytest.mark.parametrize(
    "own",
    [
        "cut -c 17-22",
        """x=$(cat); printf '%s' "$(echo "$x" | cut -d '"' -f 4)" # it's mine""",
        'read -r line\necho "${line#*: \\"}" | cut -c 1-6; exit 3',
    ],
)
def test_both_status_lines_get_the_input_and_show(user, path, own):
    live_run(user.claude, name="theirs", session="chosen")[0].write()
    live_run(user.claude, 5, "wf_later", name="other")[0].write()
    save(path, line_of(own, refreshInterval=30))
    user.text("setup", "--yes")
    line = read(path)["statusLine"]
    first, second = as_the_client_runs(line["command"], {"session_id": "chosen"}).splitlines()
    assert first == "chosen" and "theirs" in second and line["refreshInterval"] == 30
    assert found(user, "status line") == "connected, beside your own"
    user.text("setup", "--undo", "--yes")
    assert read(path) == line_of(own, refreshInterval=30)


@needs_sh
def test_odd_paths_work_and_a_program_that_is_gone_breaks_nothing(user, path, monkeypatch):
    program = user.home / "it's my $bin" / "agenttime"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m agenttime_tui "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(program)])
    monkeypatch.setenv("AGENTTIME_HOME", str(user.home / "my data"))
    save(path, line_of("echo mine"))
    user.text("setup", "--yes")
    (hook,) = commands(read(path), "UserPromptSubmit")
    assert "Clock: " in as_the_client_runs(hook, {"hook_event_name": "UserPromptSubmit", "session_id": "s"})
    assert (user.home / "my data/hooks/s").is_dir()
    program.unlink()
    assert as_the_client_runs(read(path)["statusLine"]["command"], {}) == "mine\n"
    assert as_the_client_runs(hook, {}) == "" and "which is gone" in found(user, "hook")
    user.text("setup", "--yes")
    assert len(commands(read(path), "UserPromptSubmit")) == 1 and found(user, "hook") == "connected"
    user.text("setup", "--undo", "--yes")
    assert read(path) == line_of("echo mine")


def test_with_no_terminal_it_shows_the_change_and_makes_none(user, path):
    process = user.start("setup", stdin=subprocess.PIPE)
    out, err = process.communicate("y\n")
    assert process.returncode == 1 and "+ command: " in out and "--yes" in err
    assert not path.exists() and not user.data.exists()


@needs_sh
@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("\n", 1), ("no\n", 1)])
def test_it_asks(path, answer, status):
    with in_terminal("setup") as screen:
        screen.until("[y/N]")
        screen.type(answer)
        assert screen.process.wait(10) == status
    assert path.exists() == (status == 0)


@needs_sh
def test_a_file_that_changes_while_it_asks_is_not_overwritten(path):
    with in_terminal("setup") as screen:
        screen.until("[y/N]")
        save(path, {"model": "opus"})
        screen.type("y\n")
        screen.until("changed in the meantime")
    assert read(path) == {"model": "opus"}


@needs_sh
def test_a_link_and_a_mode_are_kept_and_a_read_only_file_is_left(user, path):
    target = user.home / "dotfiles.json"
    save(target, {"model": "opus"})
    target.chmod(0o640)
    path.symlink_to(target)
    user.text("setup", "--yes")
    assert path.is_symlink() and "hooks" in read(target) and stat.S_IMODE(target.stat().st_mode) == 0o640
    target.chmod(0o440)
    assert "read-only" in user.run("setup", "--undo", "--yes").err and "hooks" in read(target)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{\n"a": 1,\n}', "line 3: not valid JSON: a comma"),
        (b"// mine\n{}", "no comments"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[]", "one object"),
        (b'{"a": NaN}', "NaN"),
        (b'{"hooks": {}, "hooks": {}}', "set twice"),
        (b'{"statusLine": "mine"}', '"statusLine" must'),
        (b'{"hooks": []}', '"hooks" must'),
        (b'{"hooks": {"PostToolUse": [{"command": "lint"}]}}', '"PostToolUse" in "hooks" must'),
        (b'{"a": ' + b"[" * 500 + b"]" * 500 + b"}", "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_odd_settings_are_left_untouched(user, path, data, cause):
    path.write_bytes(data)
    for more in ((), ("--undo",)):
        outcome = user.run("setup", "--yes", *more)
        assert outcome.status == 1 and cause in outcome.err and str(path) in outcome.err
    assert path.read_bytes() == data and os.listdir(user.claude) == ["settings.json"]
    assert cause in found(user, "client settings") and not status_line_connected(str(user.claude))


def test_the_plugin_s_hook_is_not_doubled(user, path):
    plugin = {"enabledPlugins": {"agenttime@agenttime": True}}
    user.text("setup", "--yes")
    save(path, read(path) | plugin)
    assert "twice" in found(user, "hook")
    assert "The plugin brings the hook" in user.text("setup", "--yes")
    assert "hooks" not in read(path) and "by the plugin" in found(user, "hook")
    user.text("setup", "--undo", "--yes")
    assert read(path) == plugin


def test_what_was_connected_by_hand_is_completed_and_stays(user, path):
    hook = {"hooks": [{"type": "command", "command": "agenttime hook; exit 0"}]}
    before = line_of("agenttime status") | {"hooks": {"PostToolUse": [hook]}}
    save(path, before)
    assert "no refreshInterval" in found(user, "status line") and "but not for" in found(user, "hook")
    user.text("setup", "--yes")
    assert read(path)["statusLine"] == line_of("agenttime status", refreshInterval=5)["statusLine"]
    assert read(path)["hooks"]["PostToolUse"] == [hook]
    assert "stays" in user.text("setup", "--undo", "--yes") and read(path) == before


def test_the_hook_can_be_left_out_and_settings_that_defeat_it_are_named(user, path, monkeypatch):
    user.text("setup", "--yes", "--no-hook")
    assert list(read(path)) == ["statusLine"]
    (user.home / "shop/.claude").mkdir(parents=True)
    save(user.home / "shop/.claude/settings.json", line_of("the team's"))
    monkeypatch.chdir(user.home / "shop")
    assert "sets another, without agenttime" in found(user, "status line")
    save(path, read(path) | {"disableAllHooks": True})
    assert "disableAllHooks" in user.text("setup", "--no-hook") and not status_line_connected(
        str(user.claude)
    )


def test_any_change_to_any_layout_gives_the_new_value():
    rng = random.Random(1)

    def value(depth):
        kind = rng.choice(["leaf", "list", "object"]) if depth else "leaf"
        if kind == "leaf":
            return rng.choice([2, 2.5, None, "", 'a", ]}\n', "é"])
        items = [value(depth - 1) for _ in range(rng.randrange(4))]
        return items if kind == "list" else dict(zip(rng.sample('abc"', len(items)), items, strict=True))

    for _ in range(2000):
        old, new = {"a": value(3), "b": value(2)}, {"a": value(3), "c": value(2)}
        text = json.dumps(old, indent=rng.choice([None, 0, 4]), separators=rng.choice([None, (" , ", " : ")]))
        assert json.loads(with_value(text, new)) == new
