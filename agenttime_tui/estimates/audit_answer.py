"""Gathers what an audit needs: the run, its estimate, and the project's other audited runs."""

from collections.abc import Sequence
from typing import NamedTuple

from agenttime_tui.errors import Problem
from agenttime_tui.estimates.audit import Accuracy, Audit, accuracy_of, audit
from agenttime_tui.estimates.backtest import BEFORE_LAUNCH, ended_before
from agenttime_tui.estimates.estimate import NoEstimate, estimate
from agenttime_tui.estimates.project_runs import ProjectRuns
from agenttime_tui.estimates.scope import ScopedRun
from agenttime_tui.estimates.script_estimate import estimate_run
from agenttime_tui.forecast.forecaster import Forecaster
from agenttime_tui.library.library import Library
from agenttime_tui.library.plans import fresh_plans
from agenttime_tui.library.project_work import no_one_run
from agenttime_tui.project.estimate_file import SavedEstimate, read_estimate
from agenttime_tui.project.estimate_parts import RELEASE
from agenttime_tui.project.matching import Match
from agenttime_tui.timing.run_summary import RunSummary


class AuditAnswer(NamedTuple):
    audit: Audit
    match: Match | None  # of the run with its work
    audited: Sequence[Audit]  # every finished run with a saved estimate, oldest first
    accuracy: Accuracy
    simulated: bool


def answer_audit(project: ProjectRuns, run_id: str = "") -> AuditAnswer:
    titles = list(dict.fromkeys(title for run in project.own for title in run.stages))
    audited = {}
    for run in project.own:
        try:
            if saved := _saved(project, run):
                audited[run.summary.id] = _audit(project, run, saved, titles)
        except Problem as problem:
            project.notices.append(str(problem))
    run_id = run_id or _latest(project, list(audited))
    project.notices += [str(no_one_run(match)) for match in project.work.in_doubt(run_id)]
    if not (chosen := audited.get(run_id)):
        run = project.named(run_id)
        chosen = _audit(project, run, _saved(project, run) or _with_hindsight(project, run), titles)
        if chosen.saved.path and run.scorable:
            audited[run_id] = chosen
    audits = sorted(audited.values(), key=lambda one: one.run.summary.end)
    match = project.work.by_run.get(run_id)
    return AuditAnswer(chosen, match, audits, accuracy_of(audits), project.library.simulated)


def _latest(project: ProjectRuns, audited: Sequence[str]) -> str:
    """The latest finished run that has a saved estimate, else the latest of all."""
    for run in reversed(project.own):
        if run.summary.id in audited:
            return run.summary.id
        if doubts := project.work.in_doubt(run.summary.id):
            raise no_one_run(doubts[0])
    if finished := project.comparable():
        return finished[-1].summary.id
    raise Problem("There is no finished run to audit yet. To see an audit, try: agenttime audit --demo")


def _audit(project: ProjectRuns, run: ScopedRun, saved: SavedEstimate, titles: Sequence[str]) -> Audit:
    reader = project.library.stored(run.summary.id)
    whole = project.library.started(reader, reader.snapshot(project.library.clock()))
    return audit(run, whole, saved, titles)


def _saved(project: ProjectRuns, run: ScopedRun) -> SavedEstimate | None:
    work = project.work.work(run.summary.id)
    return read_estimate(work.estimate) if work and work.estimate else None


def _with_hindsight(project: ProjectRuns, run: ScopedRun) -> SavedEstimate:
    """What `estimate` would have said before launch."""
    result = estimate(ended_before(project.comparable(run.kind), run), run.scope.only(BEFORE_LAUNCH))
    if isinstance(result, NoEstimate):
        return _from_script(project.library, run.summary, result.why)
    rows = {stage.name: stage.estimate_s for stage in result.stages}
    rows |= {name: part.middle for name, part in result.parts.items()}
    return SavedEstimate("", result.working, rows.get(RELEASE, 0.0), rows, result.scope.known())


def _from_script(library: Library, run: RunSummary, why_not_from_runs: str) -> SavedEstimate:
    plans = fresh_plans(library, library.stored(run.id))
    if not plans or plans.launch.trouble:
        raise Problem(
            f"No saved estimate was found for {run.id}, and none can be worked out "
            f"from its script or from the runs before it. {why_not_from_runs}"
        )
    forecaster = Forecaster(library.past(), library.rules.wait_stages, library.prices)
    result = estimate_run(forecaster, run, plans.launch, run.slots)
    rows = {stage.agents.name: stage.working_s for stage in result.stages if stage.working_s}
    return SavedEstimate("", result.working, 0.0, rows, {})
