"""Finds the past runs closest to a scope, and works out what each would have taken at that scope."""

from collections.abc import Sequence
from math import exp, log
from statistics import fmean, median_low
from typing import NamedTuple

from agenttime_tui.estimates.scope import Scope, ScopedRun
from agenttime_tui.stats import MIN_RUNS, effective_count, median

# The ratio of sizes, in logs, at which a signal makes two runs unlike. Proofs hardly matter.
_UNLIKE_AT = {"builders": 0.7, "spec_lines": 0.9, "files": 1.4, "proofs": 4.0}
_OTHER_WAVES = 3.0  # squared distances
_OTHER_ROUND = 0.1
_AGE = 0.02  # for each later run
_MOST_CLOSEST = 8
_CLOSE = 0.3  # of the best likeness; runs down to _RELATED only make up a class of MIN_RUNS
_RELATED = 0.1
_FAR_WEIGHT = 0.1  # distant runs still tell how time grows with size
_RIDGE = 0.12  # pulls a slope to zero until the history shows it
_CLIP = 0.25  # one wild run moves the answer by no more than a run this far from the median


class Blocks(NamedTuple):
    """Working seconds, laid out as in `ScopedRun`."""

    build: float
    waves: float
    check: float
    fix_rounds: float

    @property
    def parts(self) -> tuple[float, float]:
        return self.build + self.waves, self.check + self.fix_rounds


class CloseRun(NamedTuple):
    run: ScopedRun
    likeness: float  # from 0 to 1
    scaled: Blocks  # at the scope asked for


class Comparison(NamedTuple):
    scope: Scope  # with builders, waves and fix rounds assumed where they were not known
    closest: tuple[CloseRun, ...]
    weights: tuple[float, ...]  # of every run: its likeness, as a share of the best
    blocks: Blocks
    wave_s: float  # one more wave
    fix_round_s: float  # one more fix round; 0 if no run has had any
    doubt: float  # its error, as a multiple of one run's own scatter


class _Row(NamedTuple):
    run: ScopedRun
    size: dict[str, float]  # logs of the signals in use
    build: float
    check: float
    waves: list[float]
    fix_rounds: list[float]
    age: int


class _Scaled(NamedTuple):
    blocks: Blocks
    wave_s: float
    fix_round_s: float


class PastRuns:
    """Past runs, oldest first, seen through the signals that are known of the new work."""

    def __init__(self, runs: Sequence[ScopedRun], scope: Scope) -> None:
        self.signals = [
            name
            for name in _UNLIKE_AT
            if getattr(scope, name) and sum(bool(getattr(run.scope, name)) for run in runs) >= MIN_RUNS
        ]
        self.size_unknown = not {"builders", "spec_lines", "files"} & set(self.signals)
        if self.size_unknown:
            self.signals.append("builders")
        self._rows = [
            _Row(
                run=run,
                size={name: _log_signal(run, name, runs) for name in self.signals},
                build=run.seconds(run.build),
                check=run.seconds(run.check),
                waves=[run.seconds(wave) for wave in run.waves],
                fix_rounds=[run.seconds(fix) for fix in run.fix_rounds],
                age=len(runs) - index - 1,
            )
            for index, run in enumerate(runs)
        ]
        self._scope = scope
        size = self._size(scope, self._rows)
        weights = [_FAR_WEIGHT + _likeness(row, size, scope) for row in self._rows]
        self._build_slopes = self._slopes([row.build for row in self._rows], weights)
        self._check_slopes = self._slopes([_one_round_check(row) for row in self._rows], weights)

    def compare(self) -> Comparison:
        return self._compare(self._scope, self._size(self._scope, self._rows), self._rows)

    def left_out(self) -> list[tuple[ScopedRun, Comparison]]:
        """Each run as the others would have estimated it, knowing only what is known of the new work."""
        trials = []
        for row in self._rows:
            others = [other for other in self._rows if other is not row]
            scope = row.run.scope.only(self._scope.known())
            size = self._size(scope, others) if self.size_unknown else row.size
            trials.append((row.run, self._compare(scope, size, others)))
        return trials

    def _size(self, scope: Scope, rows: list[_Row]) -> dict[str, float]:
        """With no word of its size, the work is taken to be like the middle run."""
        size = {name: median_low(row.size[name] for row in rows) for name in self.signals}
        return size | {name: log(value) for name in self.signals if (value := getattr(scope, name))}

    def _slopes(self, seconds: list[float], weights: list[float]) -> dict[str, float]:
        """How the log of a time grows with the log of each signal: a ridge fit, by coordinate descent."""
        points = [point for point in zip(self._rows, seconds, weights, strict=True) if point[1] > 0]
        slopes = dict.fromkeys(self.signals, 0.0)
        if len(points) < 2:
            return slopes
        weights = [weight for _, _, weight in points]
        columns = {name: _centred([row.size[name] for row, _, _ in points], weights) for name in slopes}
        logs = _centred([log(value) for _, value, _ in points], weights)

        def dot(left: list[float], right: list[float]) -> float:
            return sum(weight * a * b for weight, a, b in zip(weights, left, right, strict=True))

        cross = {(one, two): dot(columns[one], columns[two]) for one in slopes for two in slopes}
        pull = {name: dot(columns[name], logs) for name in slopes}
        for _ in range(60):
            for name in slopes:
                rest = pull[name] - sum(
                    cross[name, other] * slopes[other] for other in slopes if other != name
                )
                ridge = _RIDGE * max(_UNLIKE_AT[name], 1.0) ** 2
                slopes[name] = max(rest / (cross[name, name] + ridge), 0.0)  # more work is never quicker
        return slopes

    def _compare(self, scope: Scope, size: dict[str, float], rows: list[_Row]) -> Comparison:
        likeness = [_likeness(row, size, scope) for row in rows]
        best = max(likeness)
        weights = [value / best for value in likeness]
        shares, near = _nearest(weights, rows)
        scope = scope.over(self._usual_scope(scope, size, near, shares))
        wave_share = _share([row.waves for row in rows], [row.build for row in rows], weights)
        fix_share = _share([row.fix_rounds for row in rows], [row.build + row.check for row in rows], weights)
        scaled = [self._scaled(row, scope, size, wave_share, fix_share) for row in near]

        # Each run is brought to the common total first, so that a wild one does not set the shares.
        total = _centre([sum(one.blocks) for one in scaled], shares)
        scales = [total / (sum(one.blocks) or 1.0) for one in scaled]

        def mean(values: Sequence[float]) -> float:
            return fmean([value * scale for value, scale in zip(values, scales, strict=True)], shares)

        closest = zip(near, shares, scaled, strict=True)
        return Comparison(
            scope=scope,
            closest=tuple(CloseRun(row.run, share * best, one.blocks) for row, share, one in closest),
            weights=tuple(weights),
            blocks=Blocks._make(map(mean, zip(*(one.blocks for one in scaled), strict=True))),
            wave_s=mean([one.wave_s for one in scaled]),
            fix_round_s=mean([one.fix_round_s for one in scaled]),
            doubt=(1 + 1 / effective_count(shares) - 0.5 * log(best)) ** 0.5,
        )

    def _usual_scope(
        self, scope: Scope, size: dict[str, float], near: list[_Row], shares: list[float]
    ) -> Scope:
        if self.size_unknown:
            builders = exp(size["builders"])
        else:
            builders = exp(fmean([log(row.run.scope.builders or 1) for row in near], shares))
        return Scope(
            builders=max(round(builders), scope.waves or 1),
            waves=1 + round(fmean([len(row.waves) for row in near], shares)),
            fix_rounds=round(fmean([len(row.fix_rounds) for row in near], shares)),
        )

    def _scaled(
        self, row: _Row, scope: Scope, size: dict[str, float], wave_share: float, fix_share: float
    ) -> _Scaled:
        """What a run would have taken at this size, with waves and fix rounds added or taken away."""
        build, check = (
            exp(sum(slope * (size[name] - row.size[name]) for name, slope in slopes.items()))
            for slopes in (self._build_slopes, self._check_slopes)
        )
        # Until a run has had a second wave, it is taken to cost as much as the first.
        wave_s = build * (wave_share * row.build or row.run.overlap * row.run.build[row.run.main])
        fix_round_s = fix_share * (build * row.build + check * row.check)
        waves = _repeats(row.waves, build, (scope.waves or 1) - 1, wave_s)
        fix_rounds = _repeats(row.fix_rounds, check, scope.fix_rounds or 0, fix_round_s)
        return _Scaled(Blocks(build * row.build, waves, check * row.check, fix_rounds), wave_s, fix_round_s)


def _nearest(weights: list[float], rows: list[_Row]) -> tuple[list[float], list[_Row]]:
    """The close runs with their weights, the closest first."""
    ranked = sorted(zip(weights, rows, strict=True), key=lambda pair: -pair[0])[:_MOST_CLOSEST]
    near = [
        (weight, row)
        for place, (weight, row) in enumerate(ranked)
        if weight >= (_RELATED if place < MIN_RUNS else _CLOSE)
    ]
    return [weight for weight, _ in near], [row for _, row in near]


def _likeness(row: _Row, size: dict[str, float], scope: Scope) -> float:
    squared = _AGE * row.age + sum(
        ((value - row.size[name]) / _UNLIKE_AT[name]) ** 2 for name, value in size.items()
    )
    if scope.waves is not None:
        squared += _OTHER_WAVES * abs(scope.waves - 1 - len(row.waves))
    if scope.fix_rounds is not None:
        squared += _OTHER_ROUND * abs(scope.fix_rounds - len(row.fix_rounds))
    return exp(-min(squared / 2, 200))


def _log_signal(run: ScopedRun, name: str, runs: Sequence[ScopedRun]) -> float:
    """A run that lacks a signal borrows it from the run that is nearest in builders."""
    if not getattr(run.scope, name):
        builders = run.scope.builders or 1
        having = (other for other in runs if getattr(other.scope, name))
        run = min(having, key=lambda other: abs(log((other.scope.builders or 1) / builders)))
    return log(getattr(run.scope, name))


def _one_round_check(row: _Row) -> float:
    """Fix rounds are further samples of how long checking takes, but their number must not count."""
    return row.check + (fmean(row.fix_rounds) if row.fix_rounds else row.check / 2)


def _repeats(own: list[float], scale: float, count: int, further_s: float) -> float:
    return scale * sum(own[:count]) + further_s * max(count - len(own), 0)


def _share(repeats: list[list[float]], bases: list[float], weights: list[float]) -> float:
    """One wave or round, as a share of its run's base time; 0 if no run has had one."""
    time = base = 0.0
    for own, run_base, weight in zip(repeats, bases, weights, strict=True):
        if own and run_base > 0:
            time += (weight + _FAR_WEIGHT / 4) * sum(own) / run_base
            base += (weight + _FAR_WEIGHT / 4) * len(own)
    return time / base if base else 0.0


def _centred(values: list[float], weights: list[float]) -> list[float]:
    mean = fmean(values, weights)
    return [value - mean for value in values]


def _centre(values: list[float], weights: list[float]) -> float:
    logs = [log(max(value, 1e-3)) for value in values]
    if len(logs) >= MIN_RUNS:
        middle = median(logs)
        logs = [min(max(value, middle - _CLIP), middle + _CLIP) for value in logs]
    return exp(fmean(logs, weights))
