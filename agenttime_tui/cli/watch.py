import argparse
import select
import sys
from collections.abc import Callable

import orjson

from agenttime_tui.alerts.snapshot import Snapshot
from agenttime_tui.cli import options as shared
from agenttime_tui.cli import screen
from agenttime_tui.library.readings import catch_up_with_use
from agenttime_tui.library.resolve import NamedRun, resolve
from agenttime_tui.monitor.feed import Frame, Selection
from agenttime_tui.monitor.notices import AlertCommand, Notice, Telling
from agenttime_tui.monitor.watch import Watch

EXAMPLES = """
agenttime
agenttime watch wf_4b9a
agenttime watch --on-alert 'notify-team --channel builds'
agenttime watch --json | jq -r .state
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help=shared.RUN_HELP)
    parser.add_argument(
        "--json", action="store_true", help="no screen: print a run object a line, on each change"
    )
    alert_help = "run this, with no shell, on each alert and at a run's end; the alert is JSON on its input"
    parser.add_argument("--on-alert", metavar="COMMAND", help=alert_help)
    parser.add_argument("--quiet", action="store_true", help="no bell and no desktop notice")
    shared.add_by(parser)
    shared.add_library(parser, demo=False)


def run(options: argparse.Namespace) -> int:
    with shared.open_library(options, stays_open=True) as library:
        command = AlertCommand(options.on_alert or library.settings.on_alert)
        if options.json:
            library.catch_up()  # so that the first object already has its history
            catch_up_with_use(library)
        named = resolve(library, options.run) if options.run else NamedRun()
        selection = Selection(named.id, options.by, run_file=named.run_file)
        watch = Watch(library, selection, sessions=not options.json)
        watch.command = command

        def tell(notice: Notice) -> None:
            from agenttime_tui.views.run_object import notice_object

            command.send(orjson.dumps(notice_object(*notice)) + b"\n")

        if not options.json:
            screen.require_terminal()
            settings, loud = library.settings, not options.quiet
            return screen.show(watch, Telling(loud and settings.bell, loud and settings.notify, tell))
        if not watch.runs and not selection.run:
            print(
                f"No workflow runs yet in {library.looked_in}; waiting. Try: agenttime demo", file=sys.stderr
            )
        screen.end_on_signals(watch)
        watch.run(_printer(tell))
    return 0


def _printer(tell: Callable[[Notice], None]) -> Callable[[Frame], None]:
    from agenttime_tui.views.run_object import run_object

    printed: object = None
    warned: set[str] = set()

    def post(frame: Frame) -> None:
        nonlocal printed
        _require_reader()
        for notice in frame.notices:
            tell(notice)
        snapshot = frame.snapshot
        if not snapshot or not snapshot.hindsight or (frame.planning and printed is None):
            return  # the first frames are made in haste, for a screen
        for warning in snapshot.warnings:
            if warning not in warned:
                warned.add(warning)
                print(f"agenttime: {warning}", file=sys.stderr)
        essence = _essence(snapshot)
        if essence != printed:
            printed = essence
            print(orjson.dumps(run_object(snapshot)).decode(), flush=True)

    return post


def _essence(snapshot: Snapshot) -> object:
    """Clocks that only run on are no change: a new line, state, alert or baseline is."""
    run, outlook = snapshot.run, snapshot.outlook
    windows = outlook.usage.windows if outlook.usage else ()
    return (
        (run.id, run.name, run.state, run.last_line, run.titles, run.record, len(run.gaps)),
        [(stage.name, stage.clocks.agents, stage.clocks.lost, stage.clocks.tokens) for stage in run.stages],
        [(agent.id, agent.activity, agent.last_line) for agent in run.flight],
        [(alert.kind, alert.subject, alert.rings) for alert in snapshot.alerts],
        [(usual.p50_s, usual.p90_s) for usual in outlook.stages.values()],
        [(own.percent, own.resets_at, own.full_at) for own in windows],
        [item._replace(agent_s=0.0) for item in outlook.items],
        (outlook.finish and outlook.finish.p50_at, outlook.progress),
        (snapshot.skipped, snapshot.notes, snapshot.resume_point),
        snapshot.hindsight and snapshot.hindsight.split,
    )


def _require_reader() -> None:
    """After `| head -1` there may never be another line whose writing would tell."""
    if sys.platform != "win32":
        poll = select.poll()
        poll.register(sys.stdout, select.POLLERR)
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in poll.poll(0)):
            raise BrokenPipeError
