"""Gathers what an estimate from past runs needs, and all that is shown beside it."""

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.estimates.backtest import EstimateScore, score_estimates, walk_forward
from agenttime_tui.estimates.estimate import Estimate, NoEstimate, estimate
from agenttime_tui.estimates.project_runs import ProjectRuns
from agenttime_tui.estimates.release_times import ReleaseTimes, release_times
from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.project.folders import WORK_FOLDER
from agenttime_tui.project.releases import RELEASE_FILES, read_releases
from agenttime_tui.project.spec import Spec, read_spec
from agenttime_tui.project.work import name_of_spec
from agenttime_tui.stats import MIN_RUNS
from agenttime_tui.text import clean
from agenttime_tui.timing.model import project_name

Source = Literal["measured", "given", "assumed"]

_SCORED_RUNS = 10
_SOUNDS_LIKE_WAITING = re.compile(r"(?i)(?:base|wait.*|poll.*)")


class Question(NamedTuple):
    given: Scope
    spec: str = ""  # its path
    like: str = ""  # a run's id
    workflow: str = ""
    release_files: Sequence[str] = ()


class Signal(NamedTuple):
    value: int
    source: Source
    origin: str  # the file, run or option that it came from
    where: str = ""  # in that file


class EstimateAnswer(NamedTuple):
    title: str
    signals: dict[str, Signal]  # by the fields of Scope
    estimate: Estimate | NoEstimate
    past: Sequence[ScopedRun]  # all that could be compared
    simulated: bool
    releases: ReleaseTimes | None = None
    score: EstimateScore | None = None  # of earlier estimates made from the same signals
    asks: Sequence[str] = ()  # for the signals that are missing
    notes: Sequence[str] = ()


def answer_estimate(project: ProjectRuns, question: Question) -> EstimateAnswer:
    model = project.named(question.like) if question.like else None
    spec = read_spec(question.spec) if question.spec else Spec({}, {})
    signals = _signals(question, spec, model)
    scope = Scope(**{name: signal.value for name, signal in signals.items()})
    own_run = _run_of_spec(project, question.spec)
    past = project.comparable(model.kind if model else "", question.workflow, without=own_run)
    releases = _releases(project, question.release_files)
    result = estimate(past, scope, releases)
    if len(past) >= MIN_RUNS and "builders" in spec.unclear and not scope.builders:
        result = NoEstimate("The number of builders decides the estimate, and is not known.")
    notes, score = [], None
    if isinstance(result, Estimate):
        score = score_estimates(walk_forward(past, frozenset(signals) - set(result.set_aside), _SCORED_RUNS))
        signals = signals_of(result.scope, "assumed", "the closest runs") | signals
        notes = _notes(result, past, project)
    if any(run.summary.id == own_run for run in project.own):
        notes.append(f"This spec has already been run, as {own_run}; that run is left out.")
    return EstimateAnswer(
        title=_title(question, model),
        signals=signals,
        estimate=result,
        past=past,
        simulated=project.library.simulated,
        releases=releases,
        score=score,
        asks=_asks(spec, scope) if question.spec else (),
        notes=notes,
    )


def signals_of(scope: Scope, source: Source, origin: str) -> dict[str, Signal]:
    return {name: Signal(value, source, origin) for name, value in scope.known().items()}


def _signals(question: Question, spec: Spec, model: ScopedRun | None) -> dict[str, Signal]:
    """Options override the spec, and the spec overrides the run that the work is like."""
    signals: dict[str, Signal] = {}
    if model:
        resized = question.spec or question.given.builders not in (None, model.scope.builders)
        shape = model.scope.only(("builders", "waves", "fix_rounds")) if resized else model.scope
        signals |= signals_of(shape, "measured", model.summary.id)
    file = clean(os.path.basename(question.spec))
    signals |= {name: Signal(one.value, "measured", file, one.how) for name, one in spec.stated.items()}
    return signals | signals_of(question.given, "given", "option")


def _title(question: Question, model: ScopedRun | None) -> str:
    if question.spec:
        return name_of_spec(question.spec)
    return f"work like {model.title}" if model else "new work"


def _run_of_spec(project: ProjectRuns, spec: str) -> str:
    matches = project.work.at(spec) if spec else []
    return next((match.runs[0] for match in matches if match.by), "")


def _releases(project: ProjectRuns, paths: Sequence[str]) -> ReleaseTimes | None:
    usual = (os.path.join(project.folder, WORK_FOLDER, name) for name in RELEASE_FILES)
    found = []
    for path in paths or filter(os.path.exists, usual):
        releases, messages = read_releases(path)
        found += releases
        project.notices += messages
    return release_times(found)


def _asks(spec: Spec, scope: Scope) -> list[str]:
    asks = []
    for name in Scope._fields:
        if getattr(scope, name) is not None:
            continue
        remedy = f"Give --{name} N, or a line “{name.capitalize()}: N”"
        if name in spec.unclear:
            asks.append(f"The spec is unclear: {spec.unclear[name].why}. {remedy} that the rest agrees with.")
        elif name == "builders" or (name == "waves" and scope.builders != 1):
            asks.append(f"The spec does not say how many {name} there are. {remedy}.")
    return asks


def _notes(result: Estimate, past: Sequence[ScopedRun], project: ProjectRuns) -> list[str]:
    notes = []
    if not result.signals:
        notes.append(
            "The size of the work is not known, so it is taken to be that of your middle run. "
            "Give --builders or --like RUN to narrow the range."
        )
    if borrowed := [close.run.summary for close in result.closest if not project.holds(close.run.summary)]:
        whose = project_name(borrowed[0].project)
        notes.append(
            f"This folder has too few runs of its own, so those of another project ({whose}) are used."
        )
    if (result.scope.waves or 1) > 1 and not any(run.waves for run in past):
        notes.append("No past run had a second wave; each is assumed to take as long as the first.")
    if result.scope.fix_rounds and not any(run.fix_rounds for run in past):
        notes.append("No past run had a fix round, so no time is counted for any.")
    for stage in result.stages:
        if _SOUNDS_LIKE_WAITING.fullmatch(stage.name):
            setting = f'wait_stages = ["{stage.name}"]'
            notes.append(f"{stage.name} is counted as work. If it only waits, put {setting} in config.toml.")
    return notes
