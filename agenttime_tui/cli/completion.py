import argparse

import shtab

from agenttime_tui.cli.parsing import whole_parser

EXAMPLES = """
eval "$(agenttime completion bash)"
agenttime completion zsh > ~/.zfunc/_agenttime
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(options: argparse.Namespace) -> None:
    print(shtab.complete(whole_parser(), options.shell))
