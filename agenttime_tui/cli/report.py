import argparse

from agenttime_tui.cli import options as shared
from agenttime_tui.forecast.outlook import NO_OUTLOOK
from agenttime_tui.library.resolve import resolve
from agenttime_tui.monitor.stills import still
from agenttime_tui.timing.merge import merged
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
        snapshots = [still(library, run, options.by, options.at) for run in distinct.values()]
        parts = [snapshot.run for snapshot in snapshots]
        if options.format == "trace":
            from agenttime_tui.views.trace import trace

            print(trace([(part, library.recording(part.id)) for part in parts]))
            return
    snapshot = snapshots[0]
    if len(parts) > 1:
        snapshot = snapshot._replace(
            run=merged(parts),
            outlook=NO_OUTLOOK,
            alerts=tuple(alert for own in snapshots for alert in own.alerts),
            notes=tuple(sorted(note for own in snapshots for note in own.notes)),
            skipped=tuple(pair for own in snapshots for pair in own.skipped),
        )
    show(report(snapshot, parts), options.format)
