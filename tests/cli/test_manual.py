"""The manual's commands, and the examples in --help, run as written."""

import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from runs import DAY, LONG_AGO, finished_run, write_history

from agenttime_tui import __version__
from agenttime_tui.cli import COMMANDS
from agenttime_tui.cli.parsing import parse
from agenttime_tui.demo.sessions import write_sessions
from agenttime_tui.project.settings import Settings, read_settings

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_A_TERMINAL = "agenttime: The screen needs a terminal"


def commands_in(script):
    """Each line's first command, if that is ours."""
    for line in script.replace("\\\n", " ").splitlines():
        if line.startswith("agenttime"):
            yield shlex.split(re.split(r" [|<>] ", line)[0], comments=True)[1:]


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(user, page):
    write_history(user.claude)
    finished_run(user.claude, "wf_here", LONG_AGO + 9 * DAY, project=str(user.home)).write()
    write_sessions(str(user.claude), str(user.home), LONG_AGO)
    for words in commands_in(blocks(page, "sh")):
        outcome = user.run(*words)
        assert outcome.status == 0 or outcome.err.startswith(NEEDS_A_TERMINAL), (words, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (path := page.parent / target if target else page).exists()
        assert not heading or f"# {heading.replace('-', ' ')}" in path.read_text().lower().replace("-", " ")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(user, command):
    assert "examples:" in user.text(command, "--help") and command in user.text("--help")
    for words in commands_in(import_module(f"agenttime_tui.cli.{command}").EXAMPLES):
        assert parse(words)[0] in COMMANDS


def test_the_settings_page_shows_the_defaults(user):
    user.configure(blocks(ROOT / "docs/history.md", "toml"))
    assert read_settings(str(user.data / "config.toml")) == Settings()


def test_version(user):
    assert user.text("--version") == f"agenttime {__version__}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="it needs bash")
def test_bash_completes_commands_and_options(user):
    script = user.text("completion", "bash")
    for typed, expected in (("agenttime sna", "snapshot"), ("agenttime snapshot --anon", "--anonymous")):
        trial = f"COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; _shtab_agenttime; echo $COMPREPLY"
        done = subprocess.run(["bash"], input=f"{script}\n{trial}", capture_output=True, text=True)
        assert done.stdout.strip() == expected


def test_status_and_report_start_without_rich_or_textual(user):
    write_history(user.claude, 1)
    program = "import sys; from agenttime_tui.cli import main; main(['status']); main(['report'])"
    program += "; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, input=""
    ).stdout.split()
    assert "Build" in loaded and not {"rich", "textual", "PIL", "watchfiles", "msgspec"} & set(loaded)
