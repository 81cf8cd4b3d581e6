import argparse
import os
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.errors import Problem
from agenttime_tui.hook.files import HookFiles, hooks_folder
from agenttime_tui.library.library import Library
from agenttime_tui.library.resolve import begun_with, resolve
from agenttime_tui.library.transfer import export_lines, import_file
from agenttime_tui.logs import find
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
        if options.action != "export" and not library.saving:
            raise Problem("Nothing was changed, because history cannot be saved.")


def _export(library: Library, options: argparse.Namespace) -> None:
    kinds: tuple[RunKind, ...] = ("workflow", "session") if options.sessions else ("workflow",)
    for kind in kinds:
        library.catch_up(kind)
    wanted = {resolve(library, name).id for name in options.run}
    found = (
        run for kind in (("workflow", "session") if wanted else kinds) for run in library.summaries(kind)
    )
    runs = [run for run in found if not wanted or run.id in wanted]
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
        os.replace(unfinished, target)
    except OSError as error:
        raise Problem(f"{clean(path, 1000)}: {error.strerror}") from None
    finally:
        if os.path.exists(unfinished):
            os.remove(unfinished)
    print(f"Exported {counted(len(runs), 'run')} to {path}", file=sys.stderr)


def _import(library: Library, options: argparse.Namespace) -> None:
    for path in options.files:
        changed, unchanged, forgotten = import_file(library, path)
        passed = f", {forgotten} left out as forgotten" * bool(forgotten)
        print(
            f"{path}: {counted(changed, 'run')} added or extended, {unchanged} already here{passed}",
            file=sys.stderr,
        )


def _forget(library: Library, options: argparse.Namespace) -> None:
    forgotten = library.forgotten()
    if options.undo:
        for name in options.runs:
            if not (ids := begun_with(name, forgotten)):
                raise Problem(f"{clean(name)} is not a forgotten run.")
            for run_id in ids:
                library.unforget(run_id)
                print(f"{run_id} can be read again.", file=sys.stderr)
        return
    for run_id in [name if name in forgotten else resolve(library, name).id for name in options.runs]:
        library.forget(run_id)
        if run_id in find.names(hooks_folder(data := library.data_folder)):
            HookFiles(data, run_id).remove()
        print(f"Forgot {run_id}. Its logs are untouched.", file=sys.stderr)
