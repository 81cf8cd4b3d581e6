"""The demo project's `work/` folder. Each saved estimate is made from the runs that ended before its own."""

import random
from pathlib import Path

import orjson

from agenttime_tui.estimates.backtest import ended_before
from agenttime_tui.estimates.estimate import Estimate, estimate
from agenttime_tui.estimates.estimate_answer import EstimateAnswer, signals_of
from agenttime_tui.estimates.estimate_view import estimate_file_text
from agenttime_tui.estimates.scope import Scope, ScopedRun, scoped_run, usable
from agenttime_tui.estimates.spec_scopes import scope_of
from agenttime_tui.library.library import Library
from agenttime_tui.project.spec import read_spec
from agenttime_tui.timing.run_summary import RunSummary
from agenttime_tui.views.formats import iso

NEXT_WORK = "refunds"
_FEATURES = (
    "checkout",
    "search",
    "accounts",
    "coupons",
    "shipping",
    "reviews",
    "invoices",
    "wishlists",
    "returns",
)
_FIXES = ("tax-rounding", "cart-badge", "login-timeout", "csv-export")
_LIVE_WORK = "gift-cards"
_CHECKPOINTS = (
    ("tests", 14),
    ("build images", 9),
    ("migrate", 2),
    ("upload", 5),
    ("smoke test", 7),
    ("tag", 1),
)


def write_work_folder(project: str, library: Library) -> None:
    library.catch_up()
    work, features, fixes = Path(project, "work"), iter(_FEATURES), iter(_FIXES)
    runs: list[ScopedRun] = []
    for summary in sorted(library.summaries(), key=lambda summary: summary.start):
        run = scoped_run(summary, frozenset(), "", Scope())
        assert run
        name, builders, waves = _LIVE_WORK, 7, 1
        if summary.whole:
            builders, waves = run.scope.builders or 1, run.scope.waves or 1
            name = next(features if builders > 1 else fixes)
        scope = scope_of(read_spec(_write_spec(work / name, builders, waves)))
        runs.append(run := run._replace(title=name, scope=run.scope.over(scope)))
        _write_run_file(work / name, summary)
        _write_estimate(work / name, scope, ended_before(usable(runs), run))
    _write_spec(work / NEXT_WORK, 7, 1)
    _write_releases(work, [run.summary.end for run in usable(runs) if run.title in _FEATURES])


def _write_estimate(folder: Path, scope: Scope, earlier: list[ScopedRun]) -> None:
    result = estimate(earlier, scope)
    if isinstance(result, Estimate):
        signals = signals_of(result.scope, "assumed", "the closest runs")
        signals |= signals_of(scope, "measured", "spec.md")
        answer = EstimateAnswer(folder.name, signals, result, earlier, simulated=True)
        (folder / "estimate.md").write_text(estimate_file_text(answer, result), "utf-8")


def _write_spec(folder: Path, builders: int, waves: int) -> str:
    rng = random.Random(folder.name)
    lines = [f"# {folder.name} (simulated)", f"Waves: {waves}"]
    for builder in range(1, builders + 1):
        lines.append(f"## Builder {builder}")
        lines += [f"- `shop/{folder.name}/part{builder}_{file}.py`" for file in range(rng.randint(2, 5))]
        lines += ["A line of the task."] * rng.randint(14, 30)
    lines += ["## Proofs", *["- A check."] * rng.randint(3 * builders, 6 * builders)]
    folder.mkdir(parents=True)
    (folder / "spec.md").write_text("\n".join(lines))
    return str(folder / "spec.md")


def _write_run_file(folder: Path, summary: RunSummary) -> None:
    launch = {"run_id": summary.id, "launched_at": iso(summary.start), "workflow": summary.name}
    history = [{"at": iso(summary.start), "event": "launched"}]
    (folder / "run.json").write_bytes(orjson.dumps(launch | {"history": history}))


def _write_releases(work: Path, starts: list[float]) -> None:
    rng = random.Random("releases")
    rows, log = ["version,start,end"], []
    for number, start in enumerate(starts, 1):
        at = start
        for name, minutes in (("start", 0), *_CHECKPOINTS):
            at += round(60 * minutes * rng.lognormvariate(0, 0.2))
            log.append(orjson.dumps({"name": name, "time": iso(at)}))
        rows.append(f"1.{number},{iso(start)},{iso(at)}")
    (work / "releases.csv").write_text("\n".join(rows))
    (work / "releases.jsonl").write_bytes(b"\n".join(log))
