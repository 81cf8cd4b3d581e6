"""How large a past run was, and where its working time went, whatever the team calls its stages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from agenttime_tui.timing.intervals import length, union
from agenttime_tui.timing.run_summary import Round, RunSummary
from agenttime_tui.timing.stage_titles import base_title, family, is_wait_stage, role

# A run's work before release: building with its first wave, each later wave, checking, and each fix round.
Block = Literal["build", "waves", "check", "fix_rounds"]
BLOCKS: tuple[Block, ...] = get_args(Block)

Times = dict[str, float]  # working seconds by stage title


class Scope(NamedTuple):
    """The size of a piece of work, by its signals; None where one is not known."""

    spec_lines: int | None = None
    builders: int | None = None  # in all waves together
    waves: int | None = None
    files: int | None = None
    proofs: int | None = None
    fix_rounds: int | None = None

    def over(self, other: "Scope") -> "Scope":
        return Scope._make(theirs if own is None else own for own, theirs in zip(self, other, strict=True))

    def only(self, signals: Iterable[str]) -> "Scope":
        return Scope(**{name: getattr(self, name) for name in signals})

    def known(self) -> dict[str, int]:
        return {name: value for name, value in self._asdict().items() if value is not None}


class ScopedRun(NamedTuple):
    summary: RunSummary
    title: str  # of its work, else of its workflow
    scope: Scope
    main: str  # the stage of its builders
    build: Times
    waves: tuple[Times, ...]
    check: Times
    fix_rounds: tuple[Times, ...]
    release: Times
    stages: Times  # all of the above, in order of first start
    overlap: float  # the run's working time as a share of its stages' sum

    def seconds(self, *times: Times) -> float:
        return self.overlap * sum(sum(own.values()) for own in times)

    def times_of(self, block: Block) -> tuple[Times, ...]:
        blocks = {"build": (self.build,), "waves": self.waves, "check": (self.check,)}
        return blocks.get(block, self.fix_rounds)

    @property
    def kind(self) -> str:
        """Runs of one kind can be compared."""
        return "build" if role(self.main) == "build" else family(self.main)

    @property
    def build_s(self) -> float:
        return self.seconds(self.build, *self.waves)

    @property
    def check_s(self) -> float:
        return self.seconds(self.check, *self.fix_rounds)

    @property
    def working_s(self) -> float:
        """Before release, and without wait stages or work redone after a stop."""
        return self.build_s + self.check_s

    @property
    def scorable(self) -> bool:
        """Its total is known: it reached its end, and its transcripts were seen."""
        return self.summary.whole and not self.summary.recorded and self.working_s > 0


class _Sorter:
    """Puts a run's rounds, in order, into its blocks."""

    def __init__(self, main: str) -> None:
        self._main, self._checking = main, False
        self.titles: dict[str, str] = {}  # by family
        self.builders = 0
        self.build: Times = {}
        self.waves: list[Times] = []
        self.check: Times = {}
        self.fix_rounds: list[Times] = []
        self.release: Times = {}
        self.stages: Times = {}

    def add(self, round_: Round) -> None:
        block = self._block_for(round_)
        title = self.titles.setdefault(family(round_.stage), base_title(round_.stage))
        for times in (block, self.stages):
            times[title] = times.get(title, 0.0) + round_.work_s

    def _block_for(self, round_: Round) -> Times:
        key, does = family(round_.stage), role(round_.stage)
        again = key in self.titles
        if self.builders and key != self._main and does in ("check", "fix"):
            self._checking = True
        if self._checking and does == "fix":
            self.fix_rounds.append({})
            return self.fix_rounds[-1]
        if key == self._main:
            self.builders += max(round_.agents, 1)
            if not again:
                return self.build
            self.waves.append({})
            return self.waves[-1]
        if does == "release" and self.builders:
            return self.release
        if self.fix_rounds and (again or does == "check"):
            return self.fix_rounds[-1]
        if again and self.waves and self.titles[key] in self.build:
            return self.waves[-1]
        return self.check if self._checking else self.build


def scoped_run(
    summary: RunSummary, wait_stages: frozenset[str], title: str, signals: Scope
) -> ScopedRun | None:
    """None for a run that has only waited. `signals` are those that the logs do not hold."""
    rounds = [round_ for round_ in summary.rounds if not is_wait_stage(round_.stage, wait_stages)]
    if not any(round_.work_s > 0 for round_ in rounds):
        return None
    main = _main_stage(rounds)
    sorter = _Sorter(main)
    for round_ in rounds:
        sorter.add(round_)
    counted = Scope(builders=sorter.builders, waves=len(sorter.waves) + 1, fix_rounds=len(sorter.fix_rounds))
    covered_s = length(union((round_.begin, round_.end) for round_ in rounds))
    busy_s = sum(round_.work_s + round_.redone_s for round_ in rounds)
    return ScopedRun(
        summary=summary,
        title=title or summary.name,
        scope=counted.over(signals),
        main=sorter.titles[main],
        build=sorter.build,
        waves=tuple(sorter.waves),
        check=sorter.check,
        fix_rounds=tuple(sorter.fix_rounds),
        release=sorter.release,
        stages=sorter.stages,
        overlap=min(covered_s / busy_s, 1.0) or 1.0,
    )


def usable(runs: Iterable[ScopedRun]) -> list[ScopedRun]:
    """Those that an estimate may rest on, oldest first."""
    return sorted((run for run in runs if run.scorable), key=lambda run: (run.summary.end, run.summary.id))


def _main_stage(rounds: Sequence[Round]) -> str:
    """Where the builders are: the heaviest stage named for building, else the heaviest before any check."""
    named = [round_ for round_ in rounds if role(round_.stage) == "build"]
    first_check = next((index for index, round_ in enumerate(rounds) if role(round_.stage) == "check"), None)
    load: Counter[str] = Counter()
    for round_ in named or rounds[:first_check] or rounds:
        load[family(round_.stage)] += round(round_.agent_s)
    return load.most_common(1)[0][0]
