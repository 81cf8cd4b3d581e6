import argparse
import asyncio
import os
import platform
import sqlite3
from importlib.metadata import version

from agenttime_tui import __version__
from agenttime_tui.cli import options as shared
from agenttime_tui.errors import Problem
from agenttime_tui.library.doctor import findings
from agenttime_tui.project.settings import config_path
from agenttime_tui.setup.connections import connections
from agenttime_tui.text import clean
from agenttime_tui.tui.desktop import how_notices_go
from agenttime_tui.views.formats import without_home
from agenttime_tui.views.tables import Result, Table, show

EXAMPLES = """
agenttime doctor
agenttime doctor --format markdown
"""


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_format(parser)
    shared.add_library(parser, demo=False)


def run(options: argparse.Namespace) -> int:
    libraries = [f"{name} {version(name)}" for name in ("textual", "rich", "watchfiles", "orjson")]
    found = [
        (
            "agenttime",
            f"{__version__} on Python {platform.python_version()}, {platform.system()} {platform.machine()}",
        ),
        ("libraries", ", ".join([*libraries, f"SQLite {sqlite3.sqlite_version}"])),
        (
            "settings",
            f"{config_path()}: {'found' if os.path.exists(config_path()) else 'none, which is fine'}",
        ),
        ("notices", asyncio.run(how_notices_go())),
    ]
    try:
        with shared.open_library(options) as library:
            found += findings(library)
            for config in library.where.claude:
                found += connections(config)
    except Problem as problem:
        found.append(("problem", str(problem)))
    rows = [(check, clean(without_home(result), 1000)) for check, result in found]
    records = [{"check": check, "result": result} for check, result in rows]
    show(Result([Table("", ("check", "result"), rows)], records, records), options.format)
    return int(found[-1][0] == "problem")
