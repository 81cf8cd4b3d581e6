"""`estimate SCRIPT.js`: its options, and where its answer is saved."""

import argparse
import os

from agenttime_tui.cli import values
from agenttime_tui.cli.work_folder import save_and_tell
from agenttime_tui.errors import Problem
from agenttime_tui.library.library import Library
from agenttime_tui.project.folders import project_folder
from agenttime_tui.project.saving import Stamp
from agenttime_tui.project.work import find_spec, folder_for_script
from agenttime_tui.timing.jobs import MOST_SLOTS
from agenttime_tui.views.tables import Result


def add_script(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with a script")
    group.add_argument("--args", default="", metavar="FILE", help="the script's args, as JSON or plain text")
    slots_help = "agents that may work at once (default: as your client is set)"
    group.add_argument("--slots", type=values.count(1, MOST_SLOTS), default=0, metavar="N", help=slots_help)


def script_named(library: Library, options: argparse.Namespace) -> str:
    """The script's path, or "" where a spec is meant. A spec comes before a saved workflow of its name."""
    name, has_options = options.spec or "", bool(options.args or options.slots)
    if os.path.splitext(name)[1].lower() in (".js", ".mjs"):
        return os.path.expanduser(name)
    if name and not library.simulated:
        from agenttime_tui.logs.plan.scripts import saved_workflow

        path = saved_workflow(name, os.getcwd(), library.where.claude)
        if path and (has_options or not _is_spec(name, _project(library))):
            return path
    if has_options:
        raise Problem("--args and --slots go with a script, or with the name of a saved workflow.")
    return ""


def _is_spec(name: str, project: str) -> bool:
    try:
        return bool(find_spec(name, project))
    except Problem:
        return False


def _project(library: Library) -> str:
    """Where the workflow would be launched."""
    return project_folder(os.curdir, {run.project for run in library.summaries()}) or os.getcwd()


def estimate_script(library: Library, options: argparse.Namespace, path: str, scoped: bool) -> Result:
    from agenttime_tui.estimates.script_answer import answer_script
    from agenttime_tui.estimates.script_view import script_file_text, script_result

    if scoped or options.like or options.workflow or options.releases:
        raise Problem("A script says its own size: leave out --like, --workflow, --releases and the scope.")
    project = _project(library)
    answer = answer_script(library, path, options.args, options.slots, project)
    if options.save or options.replace:
        folder = folder_for_script(path, answer.name, project)
        stamp = Stamp(answer.now, workflow=answer.name)
        save_and_tell(library, folder, script_file_text(answer), stamp, options.replace)
    return script_result(answer)
