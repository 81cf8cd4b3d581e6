"""Options that several commands share, and what they open."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from agenttime_tui.errors import Problem
from agenttime_tui.history.store import PATIENCE_S, SHORT_PATIENCE_S, Store
from agenttime_tui.library.library import Library
from agenttime_tui.logs.find import roots
from agenttime_tui.project.settings import config_path, data_folder, read_settings
from agenttime_tui.text import clean, listed
from agenttime_tui.timing.model import RunKind

if TYPE_CHECKING:
    import argparse

RUN_HELP = (
    "a run's id or its beginning, its work's name, or its path (default: the live run, else the latest)"
)


def add_library(parser: argparse.ArgumentParser, demo: bool = True) -> None:
    from agenttime_tui.cli import values  # a bare `status` does without it, and without argparse

    logs_help = "read this config folder, not ~/.claude and ~/.codex; may be repeated"
    parser.add_argument("--logs", action="append", default=[], metavar="DIR", help=logs_help)
    gap_help = "a longer silence is not work (default: 20); also 90s or 1h30"
    parser.add_argument("--gap", type=values.duration("m", zero=False), metavar="MINUTES", help=gap_help)
    parser.set_defaults(demo=False)
    if demo:
        parser.add_argument("--demo", action="store_true", help="use the demo's simulated history")


def add_format(parser: argparse.ArgumentParser, *more: str) -> None:
    formats = ("table", "json", "csv", "markdown", *more)
    parser.add_argument("--format", choices=formats, default="table", type=str.lower, help="default: table")
    for form in ("json", "csv"):
        parser.add_argument(
            f"--{form}", dest="format", action="store_const", const=form, help=f"--format {form}"
        )


def add_by(parser: argparse.ArgumentParser) -> None:
    by_help = "group agents by stage, or by their label up to its first colon"
    parser.add_argument("--by", choices=("stage", "label"), default="stage", help=by_help)


def add_at(parser: argparse.ArgumentParser) -> None:
    from agenttime_tui.cli import values

    at_help = "as the logs and history stood then, such as 2026-10-17T06:30 (UTC unless it has a zone)"
    parser.add_argument("--at", type=values.moment, metavar="TIME", help=at_help)


def add_speed(parser: argparse.ArgumentParser, default: float | None) -> None:
    from agenttime_tui.cli import values

    speed_help = "seconds of the run to each second (default: all of it in about a minute)"
    parser.add_argument("--speed", type=values.speed, default=default, metavar="N", help=speed_help)


@contextmanager
def open_library(
    options: argparse.Namespace,
    stays_open: bool = False,
    in_a_hurry: bool = False,
    several: bool = False,
) -> Iterator[Library]:
    """The user's logs and history, or the demo's. Nothing has been read yet: see `Library.catch_up`.

    With `several`, the demo has more runs than one beside its history.
    """
    with ExitStack() as stack:
        if options.demo:
            from agenttime_tui.demo.library import demo_library

            library = stack.enter_context(demo_library(several=several))
        else:
            for folder in options.logs:
                if os.path.isfile(folder):
                    raise Problem(f"--logs takes a folder, and {clean(folder, 1000)} is a file.")
            settings = read_settings(config_path())
            library = Library(
                roots(options.logs),
                Store(data_folder(), SHORT_PATIENCE_S if in_a_hurry else PATIENCE_S),
                settings,
                gap_s=options.gap,
                progress=_show_progress if sys.stderr.isatty() else None,
                stays_open=stays_open,
                in_a_hurry=in_a_hurry,
                only_these_logs=bool(options.logs),
            )
            stack.callback(library.close)
        try:
            yield library
        finally:
            for notice in library.notices():
                print(f"agenttime: {notice}", file=sys.stderr)


def tell_of_incomplete(library: Library, kind: RunKind = "workflow") -> None:
    if run_ids := [head.id for head in library.listed(library.incomplete(kind))]:
        advice = "Part of the history was lost; their logs or a whole export would bring it back."
        print(f"agenttime: incomplete, and in no baseline: {listed(run_ids, 10)}. {advice}", file=sys.stderr)


def _show_progress(done: int, total: int) -> None:
    filled = 30 * done // total
    bar = f"Reading logs {'━' * filled}{'─' * (30 - filled)} {done >> 20:,} of {total >> 20:,} MB"
    print(f"\r{bar}" if done < total else f"\r{' ' * len(bar)}\r", end="", file=sys.stderr, flush=True)
