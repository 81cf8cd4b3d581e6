"""Builds the parser of the command that runs, and of the others only for help and completion."""

import argparse
import os
import re
from functools import partial
from importlib import import_module
from typing import NoReturn

from agenttime_tui import __version__
from agenttime_tui.cli import COMMAND_GROUPS, COMMANDS
from agenttime_tui.project.folders import WORK_FOLDER
from agenttime_tui.text import clean, did_you_mean

# A fixed width saves argparse from importing shutil to measure the terminal.
_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=28)
_PURPOSE = "Is the run healthy, why is it quiet, and when will it end?"
_EXAMPLES = """examples:
  agenttime demo                 see it work, on simulated logs
  agenttime                      watch the live run
  agenttime report --by label    the latest run's stage table
  agenttime COMMAND --help       a command's options and examples"""
# These may stand before the command, as in `agenttime --logs DIR report`.
_OPTIONS_WITH_A_VALUE = ("--logs", "--gap", "--on-alert", "--by")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The cause and the nearest word that would do, in place of the whole usage."""
        nearest = ""
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            nearest = did_you_mean(choice[1], choice[2].replace("'", "").split(", "))
        elif option := re.search(r"unrecognized arguments:.*? (--[\w-]+)", message):
            nearest = did_you_mean(option[1], re.findall(r"--[\w-]+", self.format_usage()))
        self.exit(2, f"{self.prog}: error: {clean(message, 500)}.{nearest}\nSee: {self.prog} --help\n")


def parse(arguments: list[str]) -> tuple[str, argparse.Namespace]:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if arguments[:1] in (["-h"], ["--help"], ["--version"]):
        _main_parser().parse_args(arguments[:1])
    command, rest = "watch", arguments
    if (place := _place_of_command(arguments)) is not None:
        if arguments[place] in COMMANDS:
            command, rest = arguments[place], arguments[:place] + arguments[place + 1 :]
        else:
            _refuse_a_mistyped_command(arguments[place])
    parser = _Parser(prog=f"agenttime {command}", formatter_class=_FORMATTER)
    _configure(parser, command)
    return command, parser.parse_args(rest)


def whole_parser() -> argparse.ArgumentParser:
    """With every command's options, for completion."""
    parser = _main_parser()
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command, summary in COMMANDS.items():
        _configure(commands.add_parser(command, help=summary), command)
    return parser


def _place_of_command(arguments: list[str]) -> int | None:
    for place, word in enumerate(arguments):
        is_value = place > 0 and arguments[place - 1] in _OPTIONS_WITH_A_VALUE
        if not word.startswith("-") and not is_value:
            return place
    return None


def _refuse_a_mistyped_command(word: str) -> None:
    """Any other word is a RUN to watch."""
    if os.path.exists(word) or os.path.exists(os.path.join(WORK_FOLDER, word)):
        return
    if word.isalpha() and (nearest := did_you_mean(word, COMMANDS)):
        _main_parser().exit(
            2, f"agenttime: {clean(word)} is not a command.{nearest}\nSee: agenttime --help\n"
        )


def _main_parser() -> argparse.ArgumentParser:
    sections = [_PURPOSE]
    for job, commands in COMMAND_GROUPS.items():
        sections.append("\n".join([f"{job}:", *(f"  {name:12}{what}" for name, what in commands.items())]))
    parser = _Parser(
        "agenttime",
        usage="agenttime [COMMAND] [OPTIONS]",
        description="\n\n".join(sections),
        epilog=_EXAMPLES,
        formatter_class=_FORMATTER,
    )
    parser.add_argument("--version", action="version", version=f"agenttime {__version__}")
    return parser


def _configure(parser: argparse.ArgumentParser, command: str) -> None:
    module = import_module(f"agenttime_tui.cli.{command}")
    summary = COMMANDS[command]
    parser.description = f"{summary[0].upper()}{summary[1:]}."
    parser.epilog = "examples:\n" + "\n".join(f"  {line}" for line in module.EXAMPLES.strip().split("\n"))
    module.configure(parser)
