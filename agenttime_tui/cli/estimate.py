import argparse
import os

from agenttime_tui.cli import options as shared
from agenttime_tui.cli import values
from agenttime_tui.cli.script_estimates import add_script, estimate_script, script_named
from agenttime_tui.cli.task_estimates import add_steps, estimate_steps, wants_steps
from agenttime_tui.cli.work_folder import open_project, save_and_tell, show_wrapped
from agenttime_tui.errors import Problem
from agenttime_tui.estimates.estimate import NoEstimate
from agenttime_tui.estimates.estimate_answer import EstimateAnswer, Question, answer_estimate
from agenttime_tui.estimates.estimate_view import estimate_file_text, estimate_result
from agenttime_tui.estimates.scope import Scope
from agenttime_tui.library.library import Library
from agenttime_tui.library.project_work import project_of
from agenttime_tui.library.resolve import NamedRun, resolve
from agenttime_tui.project.saving import Stamp
from agenttime_tui.project.work import SPEC_FILE, find_spec
from agenttime_tui.views.tables import Result

EXAMPLES = """
agenttime estimate review.js --args args.json --save
agenttime estimate --demo
agenttime estimate work/refunds/spec.md --save
agenttime estimate --builders 7 --waves 1 --fix-rounds 2
agenttime estimate --like wf_4b9a --format json
agenttime estimate --steps 40 --fixed tests=3m --turns 2
"""

_SIGNALS = {
    "builders": ("agents that build, in all waves together", values.count(1, 1000)),
    "waves": ("waves of builders", values.count(1, 50)),
    "fix_rounds": ("rounds of fixing after the first check", values.count(0, 50)),
    "spec_lines": ("lines in the spec, blank ones apart", values.count(1)),
    "files": ("files to change", values.count(1)),
    "proofs": ("proofs or acceptance checks", values.count(0)),
}


def configure(parser: argparse.ArgumentParser) -> None:
    what = "a workflow's script or saved name; or a spec, its folder, or the name of its work"
    parser.add_argument("spec", nargs="?", metavar="SCRIPT|SPEC", help=what)
    add_script(parser)
    scope = parser.add_argument_group("scope (each overrides what the spec says)")
    scope.add_argument("--like", metavar="RUN", help="take the scope of this run")
    for name, (summary, reader) in _SIGNALS.items():
        scope.add_argument(f"--{name.replace('_', '-')}", type=reader, metavar="N", help=summary)
    parser.add_argument("--workflow", default="", metavar="NAME", help="use only runs of this workflow")
    releases_help = "a table of releases or a checkpoint log (default: work/releases.csv and .jsonl)"
    parser.add_argument("--releases", action="append", default=[], metavar="FILE", help=releases_help)
    parser.add_argument("--save", action="store_true", help="keep it as estimate.md, for the audit")
    parser.add_argument("--replace", action="store_true", help="save, and keep the old one as estimate.1.md")
    add_steps(parser)
    shared.add_format(parser)
    shared.add_library(parser)


def run(options: argparse.Namespace) -> None:
    given = Scope(**{name: getattr(options, name) for name in _SIGNALS})
    with shared.open_library(options) as library:
        if wants_steps(options, given != Scope()):
            result = estimate_steps(library, options)
        else:
            library.catch_up()
            if script := script_named(library, options):
                result = estimate_script(library, options, script, given != Scope())
            else:
                result = _from_past_runs(library, options, given)
    show_wrapped(result, options.format)


def _from_past_runs(library: Library, options: argparse.Namespace, given: Scope) -> Result:
    like = resolve(library, options.like) if options.like else NamedRun()
    name = options.spec
    if library.simulated and not (name or like.id) and given == Scope():
        from agenttime_tui.demo.work_folder import NEXT_WORK

        name = NEXT_WORK
    spec = find_spec(name, project_of(library, library.summaries())) if name else ""
    with open_project(library, spec, like) as project:
        answer = answer_estimate(project, Question(given, spec, like.id, options.workflow, options.releases))
    if options.save or options.replace:
        _save(library, answer, spec, options.replace)
    return estimate_result(answer)


def _save(library: Library, answer: EstimateAnswer, spec: str, replace: bool) -> None:
    if not spec:
        raise Problem("--save writes beside a spec, so name one: agenttime estimate work/NAME/spec.md --save")
    if isinstance(answer.estimate, NoEstimate):
        raise Problem(" ".join(["Nothing was saved.", answer.estimate.why, *answer.asks]))
    folder, file = os.path.split(spec)
    stamp = Stamp(
        library.clock(),
        "" if file == SPEC_FILE else file,
        stages=[one.name for one in answer.estimate.stages],
    )
    save_and_tell(library, folder, estimate_file_text(answer, answer.estimate), stamp, replace)
