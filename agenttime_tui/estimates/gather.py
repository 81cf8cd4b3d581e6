"""Gathers what an estimate or an audit needs, and has it worked out."""

import os
import re
from collections.abc import Iterator, Sequence

from agenttime_tui.errors import Problem
from agenttime_tui.estimates.answers import Briefing, Review, Signal, signals_of
from agenttime_tui.estimates.audit import Audit, Promise, audit, promise_of, record_of
from agenttime_tui.estimates.backtest import (
    BEFORE_LAUNCH,
    EstimateScore,
    ended_before,
    known_of,
    score_estimates,
    try_estimate,
    walk_forward,
)
from agenttime_tui.estimates.estimate import Estimate, NoEstimate, Range, Releases, estimate, releases_of
from agenttime_tui.estimates.project_runs import ProjectRuns, project_folder, spec_scope, title_of
from agenttime_tui.estimates.scope import Scope, ScopedRun, usable
from agenttime_tui.library.library import Library
from agenttime_tui.project.estimate_file import estimate_path, read_estimate
from agenttime_tui.project.releases import RELEASE_FILES, read_releases
from agenttime_tui.project.work import WORK_FOLDER
from agenttime_tui.text import clean
from agenttime_tui.timing.model import project_name
from agenttime_tui.timing.run_summary import RunSummary

_SCORED_RUNS = 10
_LATEST_RELEASES = 30
_SOUNDS_LIKE_WAITING = re.compile(r"(?i)(?:base|wait.*|poll.*)")


def brief(
    backlog: ProjectRuns,
    given: Scope,
    spec: str = "",
    like: str = "",
    workflow: str = "",
    release_files: Sequence[str] = (),
) -> Briefing:
    """Options override the spec, and the spec overrides the run that the work is `like`."""
    model = _named_run(backlog, like) if like else None
    measured = spec_scope(spec) if spec else Scope()
    signals: dict[str, Signal] = {}
    if model:
        resized = spec or given.builders not in (None, model.scope.builders)
        shape = known_of(model.scope, frozenset({"builders", "waves", "fix_rounds"}))
        signals |= signals_of(shape if resized else model.scope, "measured", model.summary.id)
    signals |= signals_of(measured, "measured", clean(os.path.basename(spec)))
    signals |= signals_of(given, "given", "option")
    scope = Scope(**{name: signal.value for name, signal in signals.items()})

    own_run = next(
        (run_id for run_id, file in backlog.run_files.items() if spec and _same(file.spec, spec)), ""
    )
    past = backlog.comparable(model.kind if model else "", workflow, without=own_run)
    releases = _releases(backlog, release_files)
    answer = estimate(past, scope, releases)
    notes, score = [], None
    if isinstance(answer, Estimate):
        signals = signals_of(answer.scope, "assumed", "the closest runs") | signals
        known = frozenset(name for name, signal in signals.items() if signal.source != "assumed")
        score = score_estimates(walk_forward(past, known, _SCORED_RUNS))
        notes = _notes(answer, past, backlog)
    if any(run.summary.id == own_run for run in backlog.own):
        notes.append(f"This spec has already been run, as {own_run}; that run is left out.")
    title = title_of(spec) if spec else f"work like {model.title}" if model else "new work"
    return Briefing(
        title, spec, signals, answer, tuple(past), releases, score, tuple(notes), backlog.library.simulated
    )


def review(backlog: ProjectRuns, run_id: str = "") -> Review:
    """Of one run; by default the latest finished run that has a saved estimate, else the latest of all."""
    titles = list(dict.fromkeys(title for run in backlog.own for title in run.stages))
    audited: list[Audit] = []
    for run in backlog.own:
        try:
            if run.summary.id != run_id and (promise := _saved(backlog, run)):
                audited.append(audit(run, promise, titles))
        except Problem as problem:
            backlog.notices.append(str(problem))
    if not run_id:
        finished = [one.run for one in audited] or backlog.comparable()
        if not finished:
            raise Problem(
                "There is no finished run to audit yet. To see an audit, try: agenttime audit --demo"
            )
        run_id = finished[-1].summary.id
    run = _named_run(backlog, run_id)
    chosen = audit(run, _saved(backlog, run) or _with_hindsight(backlog, run), titles)
    if chosen.promise.path and chosen.final and chosen not in audited:
        audited = sorted([*audited, chosen], key=lambda one: one.run.summary.end)
    run_file = backlog.run_files.get(run_id)
    events = run_file.history if run_file else ()
    return Review(chosen, events, tuple(audited), record_of(audited), backlog.library.simulated)


def scopes(library: Library, summaries: Sequence[RunSummary]) -> dict[str, Scope]:
    """By run id. An unfinished run's signals are those seen so far."""
    runs = (backlog.run(summary) for backlog, own in _by_project(library, summaries) for summary in own)
    return {run.summary.id: run.scope for run in runs if run}


def backtest_estimates(library: Library, summaries: Sequence[RunSummary]) -> EstimateScore | None:
    """Each of these runs, from its project's earlier runs of the same kind."""
    trials = []
    for backlog, chosen in _by_project(library, summaries):
        for run in usable(filter(None, map(backlog.run, chosen))):
            trials.append(try_estimate([other for other in backlog.own if other.kind == run.kind], run))
    return score_estimates([*filter(None, trials)])


def _by_project(
    library: Library, summaries: Sequence[RunSummary]
) -> Iterator[tuple[ProjectRuns, list[RunSummary]]]:
    past = library.past()
    here = ProjectRuns(library, project_folder(library), past)
    projects: dict[str, list[RunSummary]] = {}
    for summary in summaries:
        projects.setdefault(here.folder if here.holds(summary) else summary.project, []).append(summary)
    for folder, own in projects.items():
        yield here if folder == here.folder else ProjectRuns(library, folder, past), own


def _named_run(backlog: ProjectRuns, run_id: str) -> ScopedRun:
    summary = next((summary for summary in backlog.library.summaries() if summary.id == run_id), None)
    run = backlog.run(summary) if summary else None
    if run is None:
        raise Problem(f"{clean(run_id)} is not a workflow run that has done any work outside wait stages.")
    return run


def _saved(backlog: ProjectRuns, run: ScopedRun) -> Promise | None:
    run_file = backlog.run_files.get(run.summary.id)
    path = estimate_path(run_file) if run_file else None
    if path is None:
        return None
    written = read_estimate(path)
    rows = {label: middle for label, (_, middle, _) in written.rows.items()}
    return Promise(Range(*written.total), rows, Scope(**written.counts), path)


def _with_hindsight(backlog: ProjectRuns, run: ScopedRun) -> Promise:
    """What `estimate` would have said before launch."""
    answer = estimate(ended_before(backlog.comparable(run.kind), run), known_of(run.scope, BEFORE_LAUNCH))
    if isinstance(answer, NoEstimate):
        raise Problem(
            f"{run.summary.id} has no estimate.md beside a run.json, and none can be worked out "
            f"from the runs before it. {answer.why}"
        )
    return promise_of(answer)


def _same(path: str, other: str) -> bool:
    return bool(path) and os.path.samefile(path, other)


def _releases(backlog: ProjectRuns, paths: Sequence[str]) -> Releases | None:
    """A table and a checkpoint log tell of the same releases, so the log then only adds its checkpoints."""
    usual = (os.path.join(backlog.folder, WORK_FOLDER, name) for name in RELEASE_FILES)
    found = []
    for path in paths or filter(os.path.exists, usual):
        releases, messages = read_releases(path)
        found += releases
        backlog.notices += messages
    rows, logged = (
        releases_of([release for release in found if bool(release.checkpoints) == has][-_LATEST_RELEASES:])
        for has in (False, True)
    )
    return rows._replace(slowest=logged.slowest) if rows and logged else rows or logged


def _notes(answer: Estimate, past: list[ScopedRun], backlog: ProjectRuns) -> list[str]:
    notes = []
    if not answer.signals:
        notes.append(
            "The work's size cannot be compared with past runs', so it is taken to be like the middle run. "
            "Give --builders or --like RUN to narrow the range."
        )
    if borrowed := [match.run.summary for match in answer.closest if not backlog.holds(match.run.summary)]:
        whose = project_name(borrowed[0].project)
        notes.append(
            f"This folder has too few runs of its own, so those of another project ({whose}) are used."
        )
    if (answer.scope.waves or 1) > 1 and not any(run.waves for run in past):
        notes.append("No past run had a second wave; each is assumed to take as long as the first.")
    if answer.scope.fix_rounds and not any(run.rounds for run in past):
        notes.append("No past run had a fix round, so no time is counted for any.")
    for stage in answer.stages:
        if _SOUNDS_LIKE_WAITING.fullmatch(stage.name):
            notes.append(
                f"{stage.name} is counted as work. "
                f'If it only waits, put wait_stages = ["{stage.name}"] in config.toml.'
            )
    return notes
