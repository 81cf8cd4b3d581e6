import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.library.resolve import resolve
from agenttime_tui.monitor.snapshots import SnapshotMaker
from agenttime_tui.views.report import report
from agenttime_tui.views.tables import show

EXAMPLES = """
agenttime report
agenttime report wf_4b9a --by label --csv
agenttime report wf_4b9a wf_e3c4 --format markdown
agenttime report --at 2026-10-17T06:30Z
agenttime report --format trace > trace.json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"{shared.RUN_HELP}; several merge")
    shared.add_by(parser)
    shared.add_at(parser)
    shared.add_format(parser, "trace")
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        library.catch_up()
        named = [resolve(library, name, options.at) for name in options.runs or [None]]
        distinct = {run.id: run for run in named}
        maker = SnapshotMaker(library)
        snapshots = [maker.still(run, options.by, options.at) for run in distinct.values()]
        parts = [snapshot.run for snapshot in snapshots]
        if options.format == "trace":
            from agenttime_tui.views.trace import trace

            print(trace([(part, library.recording(part.id)) for part in parts]))
            return
    show(report(maker.merged(snapshots), parts, maker.past), options.format)
