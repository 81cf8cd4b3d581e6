import argparse
import os
import sys

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.cli.task_estimates import add_steps, estimate_steps, wants_steps
from agenttime_tui.cli.work_folder import open_project, show_wrapped
from agenttime_tui.errors import Problem
from agenttime_tui.estimates.answers import Briefing
from agenttime_tui.estimates.estimate import NoEstimate
from agenttime_tui.estimates.estimate_view import estimate_result
from agenttime_tui.estimates.gather import brief
from agenttime_tui.estimates.project_runs import spec_path
from agenttime_tui.estimates.scope import Scope
from agenttime_tui.library.resolve import NamedRun, resolve
from agenttime_tui.project.estimate_file import ESTIMATE_FILE, save_estimate
from agenttime_tui.text import clean
from agenttime_tui.views.tables import formatted

EXAMPLES = """
agenttime estimate --demo
agenttime estimate work/refunds/spec.md --save
agenttime estimate --builders 7 --waves 1 --fix-rounds 2
agenttime estimate --like wf_4b9a --format json
agenttime estimate --steps 40 --fixed tests=3m --turns 2
"""

# Each signal's help, and its least and greatest value.
_SIGNALS = {
    "builders": ("agents that build, in all waves together", 1, 1000),
    "waves": ("waves of builders", 1, 50),
    "fix_rounds": ("rounds of fixing after the first check", 0, 50),
    "spec_lines": ("lines in the spec, blank ones apart", 1, 1_000_000),
    "files": ("files to change", 1, 1_000_000),
    "proofs": ("proofs or acceptance checks", 0, 1_000_000),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", nargs="?", metavar="SPEC", help="a spec, its folder, or its name under work/")
    scope = parser.add_argument_group("scope (each overrides what the spec says)")
    scope.add_argument("--like", metavar="RUN", help="take the scope of this run")
    for name, (summary, least, most) in _SIGNALS.items():
        scope.add_argument(
            f"--{name.replace('_', '-')}", type=values.count(least, most), metavar="N", help=summary
        )
    parser.add_argument("--workflow", default="", metavar="NAME", help="use only runs of this workflow")
    releases_help = "a table of releases or a checkpoint log (default: work/releases.csv and .jsonl)"
    parser.add_argument("--releases", action="append", default=[], metavar="FILE", help=releases_help)
    parser.add_argument("--save", action="store_true", help="write estimate.md beside the spec")
    parser.add_argument("--replace", action="store_true", help="save, and keep the old one as estimate.1.md")
    add_steps(parser)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    given = Scope(**{name: getattr(options, name) for name in _SIGNALS})
    with shared.open_library(options) as library:
        if wants_steps(options, given != Scope()):
            show_wrapped(estimate_steps(library, options), options.format)
            return
        library.catch_up()
        like = resolve(library, options.like) if options.like else NamedRun()
        spec = spec_path(library, options.spec) if options.spec else ""
        if library.simulated and not (spec or like.id) and given == Scope():
            from agenttime_tui.demo.work_folder import NEXT_WORK

            spec = spec_path(library, NEXT_WORK)
        with open_project(library, spec, like) as project:
            briefing = brief(project, given, spec, like.id, options.workflow, options.releases)
    if options.save or options.replace:
        _save(briefing, options.replace)
    show_wrapped(estimate_result(briefing), options.format)


def _save(briefing: Briefing, replace: bool) -> None:
    if briefing.simulated:
        raise Problem("An estimate from the demo's simulated history is not saved.")
    if not briefing.spec:
        raise Problem("--save writes beside a spec, so name one: agenttime estimate work/NAME/spec.md --save")
    if isinstance(briefing.answer, NoEstimate):
        raise Problem(f"Nothing was saved. {briefing.answer.why}")
    path = os.path.join(os.path.dirname(briefing.spec), ESTIMATE_FILE)
    kept = save_estimate(path, formatted(estimate_result(briefing), "markdown"), replace=replace)
    print(
        clean(f"Saved {path}" + (f"; the earlier one is now {kept}" if kept else ""), 2000), file=sys.stderr
    )
