"""Which run did a piece of work, where no `run.json` says. Between several it does not guess."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agenttime_tui.project.saving import Stamp
from agenttime_tui.project.work import Work
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.timing.stage_titles import family, role

MatchedBy = Literal["run_file", "name", "time"]

_SOON_S = 3600.0
_AT_LATEST_S = 7 * 86400.0


class Match(NamedTuple):
    work: Work
    runs: tuple[str, ...]  # the ids of those that may be its run
    by: MatchedBy | None = None  # None while it has no one run
    rivals: tuple[str, ...] = ()  # other work that those runs may as well have done


class _Candidates(NamedTuple):
    runs: list[RunSummary]
    by: MatchedBy
    strength: int  # where two pieces of work want one run, the higher has it


def match_work(works: Sequence[Work], runs: Sequence[RunSummary], saves: Sequence[float]) -> list[Match]:
    """`runs` are the project's that no run.json names, and `saves` the times of all its saved estimates."""
    runs = sorted(runs, key=lambda run: (run.start, run.id))
    owners = {name: _owner(name, works) for name in {run.name for run in runs}}
    wanted = [_candidates(work, runs, owners, saves) for work in works]
    wanting: dict[str, list[int]] = {}
    for index, own in enumerate(wanted):
        for run in own.runs:
            wanting.setdefault(run.id, []).append(index)
    matches = []
    for index, (work, own) in enumerate(zip(works, wanted, strict=True)):
        left = [
            run
            for run in own.runs
            if all(wanted[other].strength <= own.strength for other in wanting[run.id])
        ]
        rivals = {
            other for run in left for other in wanting[run.id] if wanted[other].strength == own.strength
        }
        names = tuple(works[other].name for other in sorted(rivals - {index}))
        is_sure = len(own.runs) == len(left) == 1 and not names
        matches.append(Match(work, tuple(run.id for run in left), own.by if is_sure else None, names))
    return matches


def _candidates(
    work: Work, runs: Sequence[RunSummary], owners: dict[str, str], saves: Sequence[float]
) -> _Candidates:
    stamp = work.stamp
    named = [run for run in runs if owners[run.name] == work.name]
    if stamp is None:
        return _Candidates(named, "name", 3)
    if stamp.workflow:
        named = [run for run in runs if run.name == stamp.workflow]
    later = [run for run in named if run.start >= stamp.at]
    if len(later) == 1 and not stamp.workflow:
        return _Candidates(later, "name", 3)
    if not later and not stamp.workflow:
        later = [run for run in runs if run.start >= stamp.at and not owners[run.name] and _fits(stamp, run)]
    if next_runs := _next_runs(stamp.at, later, saves):
        is_soon = next_runs[0].start - stamp.at <= _SOON_S
        return _Candidates(next_runs, "time", 2 if is_soon else 1)
    # A typed estimate has no time of its own, and may have been edited since the run.
    return _Candidates([] if stamp.workflow else named, "name", 0)


def _next_runs(saved_at: float, later: Sequence[RunSummary], saves: Sequence[float]) -> list[RunSummary]:
    """Those begun within the hour, else within the week; and before the next estimate was saved."""
    if not later:
        return []
    next_save = min((at for at in saves if at > later[0].start), default=float("inf"))
    within_s = _SOON_S if later[0].start - saved_at <= _SOON_S else _AT_LATEST_S
    return [run for run in later if run.start < next_save and run.start - saved_at <= within_s]


def _fits(stamp: Stamp, run: RunSummary) -> bool:
    """A survey that happened to start next is not the build that was estimated."""
    expected = {key for title in stamp.stages for key in (family(title), role(title)) if key}
    titles = {*run.titles, *(title for title, _ in run.stages)}
    known = [title for title in titles if family(title) in expected or role(title) in expected]
    return not expected or 2 * len(known) >= len(titles)


def _owner(workflow: str, works: Sequence[Work]) -> str:
    """The work that a workflow is named for: `phase258-build` for phase258. The longest name wins."""
    spelt = _spelt(workflow)
    return max(
        (work.name for work in works if _spelt(work.name).strip() and _spelt(work.name) in spelt),
        key=len,
        default="",
    )


def _spelt(name: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold())))
