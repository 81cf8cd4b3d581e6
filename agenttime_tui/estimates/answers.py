"""An estimate or an audit with all that is shown beside it: the types that the views show."""

from typing import NamedTuple

from agenttime_tui.estimates.audit import Audit, Record
from agenttime_tui.estimates.backtest import EstimateScore
from agenttime_tui.estimates.estimate import Estimate, NoEstimate, Releases
from agenttime_tui.estimates.scope import Scope, ScopedRun


class Signal(NamedTuple):
    value: int
    source: str  # measured, given or assumed
    origin: str  # the file, run or option that it came from


class Briefing(NamedTuple):
    title: str
    spec: str  # its path, if there is one
    signals: dict[str, Signal]  # by the fields of Scope
    answer: Estimate | NoEstimate
    past: tuple[ScopedRun, ...]  # all that could be compared
    releases: Releases | None
    score: EstimateScore | None  # of earlier estimates made from the same signals
    notes: tuple[str, ...]
    simulated: bool


class Review(NamedTuple):
    audit: Audit
    events: tuple[tuple[float, str], ...]  # the history in its run.json
    audited: tuple[Audit, ...]  # every finished run with a saved estimate, oldest first
    record: Record
    simulated: bool


def signals_of(scope: Scope, source: str, origin: str) -> dict[str, Signal]:
    return {
        name: Signal(value, source, origin) for name, value in scope._asdict().items() if value is not None
    }
