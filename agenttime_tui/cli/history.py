import argparse
import os
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.errors import Problem
from agenttime_tui.hook.files import HookFiles, hooks_folder
from agenttime_tui.library import forgetting
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import resolve
from agenttime_tui.library.transfer import check_file, export_lines, import_file
from agenttime_tui.logs import find
from agenttime_tui.sessions.measures import catch_up_measures
from agenttime_tui.text import clean, counted
from agenttime_tui.timing.model import RunKind

EXAMPLES = """
agenttime history export team.jsonl
agenttime history import team.jsonl
agenttime history forget wf_4b9a
"""


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    export = actions.add_parser("export", help="write history to a file: times, names and counts, no paths")
    export.add_argument("file", nargs="?", metavar="FILE", help="default: standard output")
    export.add_argument("-o", "--output", metavar="FILE", help="the same as FILE")
    export.add_argument(
        "--run", action="append", default=[], metavar="RUN", help="only this run; may be repeated"
    )
    export.add_argument("--sessions", action="store_true", help="plain sessions too")
    bring = actions.add_parser("import", help="add an exported file; what is already here stays as it is")
    bring.add_argument("files", nargs="+", metavar="FILE")
    forget = actions.add_parser("forget", help="erase runs from history, and do not read their logs again")
    forget.add_argument("runs", nargs="+", metavar="RUN")
    forget.add_argument("--undo", action="store_true", help="let logs and imports bring them back")
    for own in (export, bring, forget):
        shared.add_library(own, demo=own is export)


def run(options: argparse.Namespace) -> None:
    with shared.open_library(options) as library:
        {"export": _export, "import": _import, "forget": _forget}[options.action](library, options)


def _export(library: Library, options: argparse.Namespace) -> None:
    kinds: tuple[RunKind, ...] = ("workflow", "session") if options.sessions else ("workflow",)
    library.check_store()  # now, so that the logs can mend what it finds
    for kind in kinds:
        library.catch_up(kind)
    if options.sessions:
        for notice in catch_up_measures(library, library.settings.telemetry):
            print(f"agenttime: {notice}", file=sys.stderr)
    wanted = {resolve(library, name).id for name in options.run}
    if wanted:
        runs = [
            run for run in (*library.history("workflow"), *library.history("session")) if run.id in wanted
        ]
    else:
        runs = [run for kind in kinds for run in library.summaries(kind)]
    path = options.output or options.file
    if path in (None, "-"):
        sys.stdout.writelines(line.decode() for line in export_lines(library, runs))
        return
    # An earlier export may be the only copy of some runs, so it stays until this one is whole.
    target = os.path.realpath(path)
    unfinished = f"{target}.{os.getpid()}.part"
    try:
        if os.path.exists(target) and not os.path.isfile(target):
            raise Problem(f"{clean(path, 1000)} is not a file. For standard output, give no file.")
        with open(unfinished, "xb") as file:
            file.writelines(export_lines(library, runs))
            file.flush()
            os.fsync(file.fileno())
        os.replace(unfinished, target)
    except OSError as error:
        raise Problem(f"{clean(path, 1000)}: {error.strerror}") from None
    finally:
        if os.path.exists(unfinished):
            os.remove(unfinished)
    print(f"Exported {counted(len(runs), 'run')} to {path}", file=sys.stderr)


def _import(library: Library, options: argparse.Namespace) -> None:
    for path in options.files:
        check_file(library, path)
    for path in options.files:
        outcomes = import_file(library, path)
        if not library.saving:
            raise Problem(f"{path} was not imported in full, because history cannot be saved.")
        told = (
            f"{counted(outcomes['changed'], 'run')} added or extended, {outcomes['unchanged']} already here"
        )
        if outcomes["forgotten"]:
            told += f", {outcomes['forgotten']} left out as forgotten"
        print(f"{path}: {told}", file=sys.stderr)
    shared.tell_of_incomplete(library)


def _forget(library: Library, options: argparse.Namespace) -> None:
    if options.undo:
        for run_id in forgetting.undo(library, options.runs):
            print(f"{run_id} can be read again.", file=sys.stderr)
        return
    run_ids = forgetting.forget(library, options.runs)
    for run_id in set(find.names(hooks_folder(library.data_folder))).intersection(run_ids):
        HookFiles(library.data_folder, run_id).remove()
    forgetting.require_erased(library, run_ids)
    for run_id in run_ids:
        print(f"Forgot {run_id}. Its logs are untouched.", file=sys.stderr)
