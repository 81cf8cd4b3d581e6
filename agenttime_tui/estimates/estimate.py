"""An estimate of new work from the closest past runs. Times are seconds."""

from collections import Counter
from collections.abc import Sequence
from math import exp, hypot, log, sqrt
from statistics import fmean
from typing import NamedTuple

from agenttime_tui.estimates.closest_runs import Analogies, Analogy, Match
from agenttime_tui.estimates.scope import BUILD, CHECK, RELEASE, Scope, ScopedRun, Times
from agenttime_tui.stats import MIN_RUNS, effective_count, log_of, median, quantile, student_90
from agenttime_tui.timing.stage_titles import family

RANGE_SHARE = 0.8  # of runs, that a range claims to hold
MOST_RUNS = 40  # the latest; a team's way of working drifts

_FURTHEST = 3.0  # times the largest past size, or the smallest over this
_USUAL_SCATTER = 0.2  # of log times; counts as one run's evidence, since a few can agree by luck
_WILD_SCATTERS = 3.0
_MARGIN = 1.07  # new work strays further than past runs do from each other: teams drift, and tails are heavy
_PEER_WEIGHT = 0.1
_SLOWEST_CHECKPOINTS = 3


class Range(NamedTuple):
    low: float
    middle: float
    high: float


class StageEstimate(NamedTuple):
    name: str
    part: str
    estimate_s: float  # at the scope asked for
    past: Range | None  # least, median and most, in the closest runs that had it


class Lever(NamedTuple):
    what: str  # wave or fix round
    adds_s: float
    past: Range | None
    seen: int


class Stops(NamedTuple):
    """What came between working and elapsed time in similar runs."""

    runs: int
    limited_runs: int
    expected: float  # usage-limit stops in this much work
    length: Range | None


class Releases(NamedTuple):
    seen: int
    time: Range  # least, median and most
    slowest: tuple[tuple[str, float], ...]  # checkpoints, with their medians


class Estimate(NamedTuple):
    scope: Scope
    signals: tuple[str, ...]  # of size, that it rests on
    closest: tuple[Match, ...]
    stages: tuple[StageEstimate, ...]
    parts: dict[str, Range]  # release is left out where nothing is known of it
    working: Range  # before release
    envelope: tuple[float, float]
    total: Range
    elapsed: Range
    stops: Stops
    levers: tuple[Lever, ...]  # the largest first


class NoEstimate(NamedTuple):
    why: str


def extent(values: Sequence[float]) -> Range:
    return Range(min(values), median(values), max(values))


def releases_of(past: Sequence[tuple[float, Sequence[tuple[str, float]]]]) -> Releases | None:
    """From each release's length and checkpoints."""
    if not past:
        return None
    times: dict[str, list[float]] = {}
    for _, checkpoints in past:
        for name, seconds in checkpoints:
            times.setdefault(name, []).append(seconds)
    slowest = sorted(((name, median(values)) for name, values in times.items()), key=lambda pair: -pair[1])
    return Releases(
        len(past), extent([seconds for seconds, _ in past]), tuple(slowest[:_SLOWEST_CHECKPOINTS])
    )


def comparable(runs: Sequence[ScopedRun], project: Sequence[ScopedRun], kind: str = "") -> list[ScopedRun]:
    """The latest runs of one kind: the project's own if it has enough, else everyone's. Oldest first."""
    kinds = Counter(run.kind for run in reversed(project or runs))
    kind = kind or max(
        kinds, key=lambda name: (kinds[name] >= MIN_RUNS and name == "build", kinds[name]), default=""
    )
    own = [run for run in project if run.kind == kind]
    return (own if len(own) >= MIN_RUNS else [run for run in runs if run.kind == kind])[-MOST_RUNS:]


def estimate(
    runs: Sequence[ScopedRun], scope: Scope, releases: Releases | None = None
) -> Estimate | NoEstimate:
    """`runs` are usable, comparable and oldest first."""
    if why := _obstacle(runs, scope):
        return NoEstimate(why)
    analogies = Analogies(runs, scope)
    analogy = analogies.analogy()
    trials = analogies.left_out()
    # Slopes fitted to these same runs flatter them a little.
    freedom = max(len(runs) - len(analogies.signals) / 2, 2.0)

    def ranged(part: slice) -> Range:
        def took(parts: Sequence[float]) -> float:
            return sum(parts[part])

        errors = [
            (log_of(took((run.build_s, run.check_s))) - log_of(took(trial.blocks.parts))) / trial.doubt
            for run, trial in trials
        ]
        middle = took(analogy.blocks.parts)
        reach = _reach(errors, analogy.weights, freedom) * analogy.doubt
        low, high = middle * exp(-reach), middle * exp(reach)
        if analogies.blind:  # the work may be of any size that the team has had
            past = sorted((took((run.build_s, run.check_s)), 1.0) for run in runs)
            low, high = min(low, quantile(past, 0.1)), max(high, quantile(past, 0.9))
        return Range(low, middle, high)

    working = ranged(slice(2))
    parts = {BUILD: ranged(slice(1)), CHECK: ranged(slice(1, 2))}
    if own_releases := [
        match.run.seconds(match.run.release) for match in analogy.closest if match.run.release
    ]:
        parts[RELEASE] = extent(own_releases)
    if releases:
        parts[RELEASE] = releases.time
    release = parts.get(RELEASE, Range(0.0, 0.0, 0.0))
    middle = working.middle + release.middle
    total = Range(
        middle - hypot(working.middle - working.low, release.middle - release.low),
        middle,
        middle + hypot(working.high - working.middle, release.high - release.middle),
    )
    peers = [run for run, weight in zip(runs, analogy.weights, strict=True) if weight >= _PEER_WEIGHT]
    return Estimate(
        scope=analogy.scope,
        signals=() if analogies.blind else tuple(analogies.signals),
        closest=analogy.closest,
        stages=_stages(analogy, runs),
        parts={name: part for name, part in parts.items() if part.middle > 0},
        working=working,
        envelope=_envelope(scope, analogy, peers, working),
        total=total,
        elapsed=_elapsed(total, peers),
        stops=_stops(working.middle, peers),
        levers=_levers(analogy, runs, peers),
    )


def _obstacle(runs: Sequence[ScopedRun], scope: Scope) -> str:
    if len(runs) < MIN_RUNS:
        have = ("there is none", "there is one", "there are two")[len(runs)]
        return f"Too little history: an estimate needs {MIN_RUNS} finished runs of one kind, and {have}."
    for name in ("builders",) if scope.builders else ("spec_lines", "files"):
        size, past = getattr(scope, name), list(filter(None, (getattr(run.scope, name) for run in runs)))
        if size and len(past) >= MIN_RUNS and not min(past) / _FURTHEST <= size <= max(past) * _FURTHEST:
            had = f"{min(past)} to {max(past)}" if min(past) < max(past) else past[0]
            asked = f"{size} {name.replace('_', ' ')}"
            return f"Too little history near this size: {asked}, where past runs had {had}."
    return ""


def _reach(errors: list[float], likeness: Sequence[float], freedom: float) -> float:
    """How far, in logs, the range reaches each way: from the misses on runs left out, alike ones first."""
    weights = [0.3 + weight for weight in likeness]
    wild = _WILD_SCATTERS * max(1.4826 * median([abs(error) for error in errors]), _USUAL_SCATTER)
    count = effective_count(weights) * freedom / len(errors)
    squares = fmean([min(abs(error), wild) ** 2 for error in errors], weights) * len(errors) / freedom
    return _MARGIN * student_90(count + 1) * sqrt((count * squares + _USUAL_SCATTER**2 / 2) / (count + 0.5))


def _stages(analogy: Analogy, runs: Sequence[ScopedRun]) -> tuple[StageEstimate, ...]:
    """Each block's time is shared among its stages as it was in the closest runs, else in any."""
    closest = [(match.run, match.likeness) for match in analogy.closest]
    titles = {family(title): title for run in (*runs, closest[0][0]) for title in run.stages}
    seconds: dict[str, float] = {}
    parts: dict[str, str] = {}
    for index, block_s in enumerate(analogy.blocks):
        shares = _shares(closest, index) or _shares([(run, 1.0) for run in runs], index)
        if not shares and index == 1:  # a second wave where no run has had one
            shares = {family(closest[0][0].main): 1.0}
        for key, share in shares.items() if block_s > 0 else ():
            seconds[key] = seconds.get(key, 0.0) + block_s * share / sum(shares.values())
            parts.setdefault(key, BUILD if index < 2 else CHECK)

    past: dict[str, list[float]] = {}
    places: dict[str, float] = {}
    for run in sorted((*(run for run, _ in closest), *runs), key=lambda run: -len(run.stages)):
        for place, title in enumerate(run.stages):
            places.setdefault(family(title), place / len(run.stages))
    for run, _ in closest:
        for title, stage_s in run.stages.items():
            past.setdefault(family(title), []).append(stage_s)
    return tuple(
        StageEstimate(titles[key], parts[key], seconds[key], extent(past[key]) if key in past else None)
        for key in sorted(seconds, key=lambda key: (parts[key] != BUILD, places[key]))
    )


def _blocks(run: ScopedRun) -> tuple[Sequence[Times], ...]:
    return (run.build,), run.waves, (run.check,), run.rounds


def _shares(runs: list[tuple[ScopedRun, float]], index: int) -> dict[str, float]:
    shares: dict[str, float] = {}
    for run, weight in runs:
        blocks = _blocks(run)[index]
        for title, seconds in (pair for block in blocks for pair in block.items() if pair[1] > 0):
            share = weight * seconds * run.overlap / run.seconds(*blocks)
            shares[family(title)] = shares.get(family(title), 0.0) + share
    return shares


def _envelope(asked: Scope, analogy: Analogy, peers: list[ScopedRun], working: Range) -> tuple[float, float]:
    """Every stage, wave and round at its quickest, and at its slowest. It never lies inside the range."""
    stated = (1, None if asked.waves is None else asked.waves - 1, 1, asked.fix_rounds)
    least = most = 0.0
    for index, count in enumerate(stated):
        counts = [len(_blocks(run)[index]) for run in peers] if count is None else [count]
        samples = [
            {family(title): seconds * run.overlap for title, seconds in block.items()}
            for run in peers
            for block in _blocks(run)[index]
        ]
        for key in sorted({key for sample in samples for key in sample}):
            times = [sample.get(key, 0.0) for sample in samples]
            least, most = least + min(counts) * min(times), most + max(counts) * max(times)
        if not samples:
            least, most = least + analogy.blocks[index], most + analogy.blocks[index]
    return min(least, working.low), max(most, working.high)


def _elapsed(total: Range, peers: list[ScopedRun]) -> Range:
    """Each similar run's ratio of elapsed to working time, against each likely working time."""
    stretches = [
        max((run.summary.end - run.summary.start) / (run.working_s + run.seconds(run.release)), 1.0)
        for run in peers
    ]
    spread = [
        total.low,
        (total.low + 2 * total.middle) / 3,
        total.middle,
        (2 * total.middle + total.high) / 3,
        total.high,
    ]
    outcomes = sorted((seconds * stretch, 1.0) for seconds in spread for stretch in stretches)
    low, middle, high = (quantile(outcomes, share) for share in (0.1, 0.5, 0.9))
    return Range(max(low, total.low), max(middle, total.middle), max(high, total.high))


def _stops(working_s: float, peers: list[ScopedRun]) -> Stops:
    limits = [[length for length, cause in run.summary.stops if cause == "usage_limit"] for run in peers]
    lengths = [length for own in limits for length in own]
    return Stops(
        runs=len(peers),
        limited_runs=sum(map(bool, limits)),
        expected=len(lengths) * working_s / sum(run.working_s for run in peers),
        length=extent(lengths) if lengths else None,
    )


def _levers(analogy: Analogy, runs: Sequence[ScopedRun], peers: list[ScopedRun]) -> tuple[Lever, ...]:
    builders = analogy.scope.builders or 1
    same_size = [
        run for run in runs if run in peers or abs(log((run.scope.builders or 1) / builders)) < log(2)
    ]
    levers = []
    for what, adds_s, index in (("wave", analogy.wave_s, 1), ("fix round", analogy.round_s, 3)):
        seen = [run.seconds(block) for run in same_size for block in _blocks(run)[index]]
        if adds_s > 0 and (what != "wave" or seen or builders > (analogy.scope.waves or 1)):
            levers.append(Lever(what, adds_s, extent(seen) if seen else None, len(seen)))
    return tuple(sorted(levers, key=lambda lever: -lever.adds_s))
