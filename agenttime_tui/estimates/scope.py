"""How large a past run was, and where its working time went, whatever the team calls its stages."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agenttime_tui.timing.intervals import length, union
from agenttime_tui.timing.run_summary import Round, RunSummary
from agenttime_tui.timing.stage_titles import base_title, family, is_wait_stage, role

BUILD, CHECK, RELEASE = "build and integrate", "verify and fix", "release"
PARTS = (BUILD, CHECK, RELEASE)

Times = dict[str, float]  # working seconds by stage title


class Scope(NamedTuple):
    """The size of a piece of work; None where it is not known."""

    spec_lines: int | None = None
    builders: int | None = None  # in all waves together
    waves: int | None = None
    files: int | None = None
    proofs: int | None = None
    fix_rounds: int | None = None

    def over(self, other: "Scope") -> "Scope":
        return Scope._make(theirs if own is None else own for own, theirs in zip(self, other, strict=True))


class ScopedRun(NamedTuple):
    summary: RunSummary
    title: str  # of its work folder, else of its workflow
    scope: Scope
    main: str  # the stage of its builders
    build: Times  # with the first wave only
    waves: tuple[Times, ...]  # after the first
    check: Times  # without the fix rounds
    rounds: tuple[Times, ...]
    release: Times
    stages: Times  # all of the above, in order of first start
    overlap: float  # the run's working time as a share of its stages' sum

    def seconds(self, *blocks: Times) -> float:
        return self.overlap * sum(sum(block.values()) for block in blocks)

    @property
    def kind(self) -> str:
        """Runs of one kind can be compared."""
        return "build" if role(self.main) == "build" else family(self.main)

    @property
    def build_s(self) -> float:
        return self.seconds(self.build, *self.waves)

    @property
    def check_s(self) -> float:
        return self.seconds(self.check, *self.rounds)

    @property
    def working_s(self) -> float:
        """Before release, and without wait stages or work redone after a stop."""
        return self.build_s + self.check_s


def scoped_run(
    summary: RunSummary, wait_stages: frozenset[str], title: str, signals: Scope
) -> ScopedRun | None:
    """None for a run that has only waited. `signals` are those that the logs do not hold."""
    visits = [visit for visit in summary.rounds if not is_wait_stage(visit.stage, wait_stages)]
    if not any(visit.work_s > 0 for visit in visits):
        return None
    main = _main_stage(visits)
    titles: dict[str, str] = {}
    build: Times = {}
    check: Times = {}
    release: Times = {}
    waves: list[Times] = []
    rounds: list[Times] = []
    stages: Times = {}
    builders = 0
    checking = False
    for visit in visits:
        key, does = family(visit.stage), role(visit.stage)
        again = key in titles
        checking = checking or (builders > 0 and key != main and does in ("check", "fix"))
        if key == main and not (checking and does == "fix"):
            waves += [{}] * again
            block = waves[-1] if again else build
            builders += max(visit.agents, 1)
        elif does == "release" and builders:
            block = release
        elif checking and does == "fix":
            rounds.append(block := {})
        elif rounds and (again or does == "check"):
            block = rounds[-1]
        elif again and waves and titles[key] in build:
            block = waves[-1]
        else:
            block = check if checking else build
        name = titles.setdefault(key, base_title(visit.stage))
        block[name] = block.get(name, 0.0) + visit.work_s
        stages[name] = stages.get(name, 0.0) + visit.work_s

    covered_s = length(union((visit.begin, visit.end) for visit in visits))
    busy = sum(visit.work_s + visit.redone_s for visit in visits)
    return ScopedRun(
        summary=summary,
        title=title or summary.name,
        scope=Scope(builders=builders, waves=len(waves) + 1, fix_rounds=len(rounds)).over(signals),
        main=titles[main],
        build=build,
        waves=tuple(waves),
        check=check,
        rounds=tuple(rounds),
        release=release,
        stages=stages,
        overlap=min(covered_s / busy, 1.0) or 1.0,
    )


def usable(runs: Iterable[ScopedRun]) -> list[ScopedRun]:
    """Those whose total is known: they reached their end, and their transcripts were seen. Oldest first."""
    known = (run for run in runs if run.summary.whole and not run.summary.recorded and run.working_s > 0)
    return sorted(known, key=lambda run: (run.summary.end, run.summary.id))


def _main_stage(visits: list[Round]) -> str:
    """Where the builders are: the heaviest stage named for building, else the heaviest before any check."""
    named = [visit for visit in visits if role(visit.stage) == "build"]
    first_check = next((index for index, visit in enumerate(visits) if role(visit.stage) == "check"), None)
    load: Counter[str] = Counter()
    for visit in named or visits[:first_check] or visits:
        load[family(visit.stage)] += round(visit.agent_s)
    return load.most_common(1)[0][0]
