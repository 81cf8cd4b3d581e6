import argparse
import os
import sys
from typing import cast

from agenttime_tui.alerts.overview import Overview
from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.library.resolve import resolve
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.views.anonymous import anonymous, anonymous_overview
from agenttime_tui.views.update import overview_update, status_update

EXAMPLES = """
agenttime snapshot -o status.png
agenttime snapshot --all -o update.md
agenttime snapshot wf_4b9a --anonymous --theme light -o run.svg
agenttime snapshot --at 2026-10-17T12:30Z -o then.md
"""

_KINDS = (".png", ".svg", ".md", ".txt")


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("run", nargs="?", metavar="RUN", help=shared.RUN_HELP)
    which.add_argument("--all", action="store_true", help="every run that is live or newly ended")
    output_help = "a .png, .svg, .md or .txt file (default: text to standard output)"
    parser.add_argument("-o", "--output", type=_output, metavar="FILE", help=output_help)
    parser.add_argument("--anonymous", action="store_true", help="replace project, run and label names")
    parser.add_argument("--theme", choices=("dark", "light"), default="dark", help="default: dark")
    parser.add_argument(
        "--width", type=values.count(40, 400), default=100, metavar="COLUMNS", help="default: 100"
    )
    parser.add_argument("--utc", action="store_true", help="show UTC, not local time")
    shared.add_by(parser)
    shared.add_at(parser)
    shared.add_library(parser)


def _output(path: str) -> str:
    if path != "-" and not path.lower().endswith(_KINDS):
        raise argparse.ArgumentTypeError(f"the file's name must end in one of {', '.join(_KINDS)}")
    return path


def run(options: argparse.Namespace) -> None:
    form = os.path.splitext(options.output or "")[1].lower().removeprefix(".") or "txt"
    with shared.open_library(options, several=options.all) as library:
        library.catch_up()
        maker = SnapshotMaker(library)
        subject: Overview | Snapshot
        if options.all:
            overview = maker.still_of_all(options.at)
            subject = anonymous_overview(overview) if options.anonymous else overview
        else:
            snapshot = maker.still(resolve(library, options.run, options.at), options.by, options.at)
            subject = anonymous(snapshot) if options.anonymous else snapshot
    content = _update(subject, options.utc).encode() if form == "md" else _picture(subject, form, options)
    if options.output in (None, "-"):
        sys.stdout.write(content.decode())
        return
    with open(options.output, "wb") as file:
        file.write(content)
    print(f"Saved {options.output}", file=sys.stderr)


def _update(subject: Overview | Snapshot, utc: bool) -> str:
    return overview_update(subject, utc) if isinstance(subject, Overview) else status_update(subject, utc)


def _picture(subject: Overview | Snapshot, form: str, options: argparse.Namespace) -> bytes:
    from agenttime_tui.tui.picture import Format, picture_of

    return picture_of(subject, cast(Format, form), options.width, options.theme == "light", options.utc)
