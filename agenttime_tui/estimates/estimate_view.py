"""The answer of `estimate` for people, and the `estimate.md` that it saves."""

from collections.abc import Callable, Sequence
from functools import partial

from agenttime_tui.estimates.estimate import Estimate, OneMore, Stops
from agenttime_tui.estimates.estimate_answer import EstimateAnswer, Signal
from agenttime_tui.estimates.estimate_object import compared_signals, estimate_object, estimate_records
from agenttime_tui.estimates.figures import SIMULATED, between, figures_of, shape
from agenttime_tui.estimates.ranges import RANGE_SHARE
from agenttime_tui.estimates.release_times import ReleaseTimes
from agenttime_tui.estimates.scope import Scope
from agenttime_tui.estimates.scope_view import SCOPE_HEADINGS, scope_cells
from agenttime_tui.estimates.sizes import SPEC_SIZES
from agenttime_tui.project.estimate_parts import RELEASE
from agenttime_tui.text import counted, listed, rough
from agenttime_tui.views.formats import hours
from agenttime_tui.views.lines import cut
from agenttime_tui.views.tables import Result, Table, as_markdown

_USABLE_RUNS = 5
_TO_THE_SECOND_S = 3600.0

Length = Callable[[float], str]


def estimate_result(answer: EstimateAnswer) -> Result:
    estimate = answer.estimate
    if not isinstance(estimate, Estimate):
        return Result(_refusal(answer, estimate.why), estimate_object(answer), [])
    notes = [
        _one_more(estimate),
        _stops(estimate.stops),
        _releases(answer.releases) if answer.releases or RELEASE not in estimate.parts else "",
        *_sureness(answer, estimate),
    ]
    tables = [
        Table(f"Estimate for {answer.title}", notes=[*_lead(estimate), *answer.asks]),
        _parts_table(estimate, rough)._replace(notes=[*filter(None, notes)]),
        _scope_table(answer),
        _closest_table(answer, estimate, rough),
        _stage_table(estimate, rough)._replace(notes=_closing(answer)),
    ]
    return Result(tables, estimate_object(answer), estimate_records(estimate))


def estimate_file_text(answer: EstimateAnswer, estimate: Estimate) -> str:
    """Each figure stands once, so that an edit to it leaves no other copy behind."""
    length = partial(hours, exact=estimate.working.middle < _TO_THE_SECOND_S)
    note = "Times are H:MM. You may edit a working time here, and the audit will use it."
    tables = [
        _parts_table(estimate, length)._replace(title=f"Estimate for {answer.title}", notes=[note]),
        _scope_table(answer),
        _closest_table(answer, estimate, length),
        _stage_table(estimate, length)._replace(notes=_closing(answer)),
    ]
    return "\n".join(map(as_markdown, tables))


def _lead(estimate: Estimate) -> list[str]:
    working, elapsed = rough(estimate.working.middle), rough(estimate.elapsed.middle)
    likely = between(estimate.working.low, estimate.working.high)
    lines = [f"About {working} of work before release, most likely {likely}."]
    if elapsed != working:
        added = "the release and the usual stops" if RELEASE in estimate.parts else "the usual stops"
        lines.append(f"With {added}, expect it to be done {elapsed} after launch.")
    return lines


def _closing(answer: EstimateAnswer) -> list[str]:
    return [*answer.notes, SIMULATED] if answer.simulated else [*answer.notes]


def _refusal(answer: EstimateAnswer, why: str) -> list[Table]:
    notes = [why, *answer.asks]
    if answer.releases:
        notes.append(_releases(answer.releases))
    if not answer.past:
        notes.append("To see an estimate, try: agenttime estimate --demo")
    tables = [Table(f"No estimate for {answer.title}", notes=[*notes, *_closing(answer)])]
    if answer.signals:
        tables.append(_scope_table(answer))
    if answer.past:
        latest = answer.past[-_USABLE_RUNS:]
        rows = [
            [run.summary.id, cut(run.title, 20), rough(run.working_s), shape(run.scope)] for run in latest
        ]
        tables.append(Table("", ["past run", "work", "took", "scope"], rows))
    return tables


def _one_more(estimate: Estimate) -> str:
    def name(one: OneMore) -> str:
        if one.what == "wave":
            return "a second wave" if estimate.scope.waves == 1 else "another wave"
        return "another fix round" if estimate.scope.fix_rounds else "a fix round"

    if not estimate.one_more:
        return ""
    first, *others = estimate.one_more
    sentences = [f"What moves it most: {name(first)}, which would add about {rough(first.adds_s)}."]
    sentences += [f"{name(one).capitalize()} would add about {rough(one.adds_s)}." for one in others]
    return " ".join(sentences)


def _stops(stops: Stops) -> str:
    runs = counted(stops.runs, "similar run")
    if not stops.length:
        return f"Usage limits stopped none of {runs}."
    length = between(stops.length.low, stops.length.high)
    return f"Usage limits stopped {stops.limited_runs} of {runs}, for {length} each time."


def _releases(releases: ReleaseTimes | None) -> str:
    if not releases:
        return (
            "The time of a release is not known, and is left out. A table in work/releases.csv would add it."
        )
    text = f"Releases took a median of {rough(releases.time.middle)} ({releases.seen} measured)."
    slowest = listed([f"{name} ({rough(seconds)})" for name, seconds in releases.slowest])
    return f"{text} Slowest checkpoints: {slowest}." if slowest else text


def _sureness(answer: EstimateAnswer, estimate: Estimate) -> list[str]:
    sentences = [f"The range is meant to hold {RANGE_SHARE * 10:.0f} runs in 10."]
    if score := answer.score:
        sentences.append(
            f"Tried on your past runs, it held {score.held} of {score.estimates}, "
            f"and the estimate was off by {score.error:.0%} on average."
        )
    if len(answer.past) < _USABLE_RUNS or not score:
        sentences.append(f"With only {counted(len(answer.past), 'past run')}, treat it as a first guess.")
    lines = [" ".join(sentences)]
    if estimate.envelope != (estimate.working.low, estimate.working.high):
        least, most = map(rough, estimate.envelope)
        lines.append(
            f"With every stage at its quickest the work would take {least}, and at its slowest {most}."
        )
    return lines


def _parts_table(estimate: Estimate, length: Length) -> Table:
    rows = [
        [name.capitalize(), length(figure.middle), between(figure.low, figure.high, length)]
        for name, figure in figures_of(estimate).items()
    ]
    return Table("", ["part", "estimate", "range"], rows)


def _stage_table(estimate: Estimate, length: Length) -> Table:
    rows = []
    for stage in estimate.stages:
        past = ["–", "–"]
        if stage.past:
            past = [length(stage.past.middle), between(stage.past.low, stage.past.high, length)]
        rows.append([stage.name, length(stage.estimate_s), *past])
    return Table("", ["stage", "estimate", "median", "in the closest runs"], rows)


def _scope_table(answer: EstimateAnswer) -> Table:
    rows = [
        [name.replace("_", " "), str(signal.value), _source(signal) + _why_unused(answer, name)]
        for name in Scope._fields
        if (signal := answer.signals.get(name))
    ]
    return Table("", ["scope", "value", "source"], rows)


def _source(signal: Signal) -> str:
    if signal.source == "given":
        return "given"
    where = f" ({signal.where})" if signal.where else ""
    return f"{signal.source} from {cut(signal.origin, 20)}{where}"


def _why_unused(answer: EstimateAnswer, name: str) -> str:
    estimate = answer.estimate
    if not isinstance(estimate, Estimate) or name not in SPEC_SIZES or name in estimate.signals:
        return ""
    if name in estimate.set_aside:
        return f"; not used: unlike past work for {counted(estimate.scope.builders or 1, 'builder')}"
    return "; not used: past runs lack it"


def _closest_table(answer: EstimateAnswer, estimate: Estimate, length: Length) -> Table:
    shown: Sequence[str] = ["builders", "waves", "fix_rounds"]
    if "spec_lines" in estimate.signals:
        shown = [*shown, "spec_lines"]
    rows = [
        [
            run.summary.id,
            cut(run.title, 15),
            length(run.working_s),
            length(sum(scaled)),
            *scope_cells(run.scope, shown),
        ]
        for run, _, scaled in estimate.closest
    ]
    compared = [name.replace("_", " ") for name in compared_signals(answer, estimate)]
    why = f"by {listed(compared, most=6)}" if compared else "to the middle run"
    note = (
        f"These are the closest {len(rows)} of {counted(len(answer.past), 'finished run')}, {why}. "
        "“scaled” is what each would have taken at this scope."
    )
    header = ["closest run", "work", "took", "scaled", *(SCOPE_HEADINGS[name] for name in shown)]
    return Table("", header, rows, [note])
