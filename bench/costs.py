"""Sets cost against the client's own, and the expected cost against what real runs came to.

    python -m bench.costs FOLDER

FOLDER holds captures of the client against a mock in `claude-code/`, each with its requests in a
`truth.json`, and other people's logs in `public/`.
"""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from agenttime_tui.timing.model import ModelUse
from agenttime_tui.timing.prices import LIST_PRICES
from agenttime_tui.views.formats import iso

_TICKS = (0.1, 0.3, 0.5, 0.7, 0.9)


def agenttime(config: Path, *words: str):
    with TemporaryDirectory() as home:
        places = dict.fromkeys(("HOME", "AGENTTIME_HOME", "CODEX_HOME"), home)
        env = os.environ | places | {"CLAUDE_CONFIG_DIR": str(config)}
        return json.loads(
            subprocess.check_output([sys.executable, "-m", "agenttime_tui", *words, "--json"], env=env)
        )


def against_the_client(truth: Path) -> None:
    """The mock gives the same usage to every side request, such as for a title, which no transcript holds."""
    projects = min(truth.parent.rglob("projects"), key=lambda path: len(path.parts))
    lines = [line for path in projects.glob("*/*.jsonl") for line in path.read_text().splitlines()]
    if not (states := [json.loads(line) for line in lines if '"cost-state"' in line]):
        return
    (model,), theirs = states[-1]["modelUsage"], states[-1]["totalCostUSD"]
    ours = {row["source"]: row["cost_usd"] for row in agenttime(projects.parent, "sessions", "--tokens")}[
        "Claude Code"
    ]
    requests = json.loads(truth.read_text())["requests"]
    side = sum(request["job"] == "side" and request["answer"] == "text" for request in requests)
    unlogged = side * LIST_PRICES.usd(ModelUse(model, input=100, output=50, cache_write=200, cache_read=1000))
    difference = (ours + unlogged) / theirs - 1
    print(f"| {truth.parent.name} | {theirs:.4f} | {ours:.4f} | {side} | {difference:+.1%} |")


def expected_against_true(config: Path) -> None:
    for run in agenttime(config, "runs"):
        name, start = run["runs"][0], datetime.fromisoformat(run["start"]).timestamp()
        for tick in _TICKS if run["cost_usd"] else ():
            then = agenttime(config, "report", name, "--at", iso(start + tick * run["elapsed_s"]))
            expected = then["finish"]["cost_usd"]
            error = "none" if expected is None else f"{expected / run['cost_usd'] - 1:+.0%}"
            print(f"| {name} | {tick:.0%} | {then['cost_usd']:.2f} | {run['cost_usd']:.2f} | {error} |")


def main(folder: Path) -> None:
    print(
        "| capture | the client | agenttime | side requests | difference with those |\n|---|---|---|---|---|"
    )
    for truth in sorted((folder / "claude-code").rglob("truth.json")):
        against_the_client(truth)
    print("\n| run | at | so far | at the end | error of the expected cost |\n|---|---|---|---|---|")
    expected_against_true(folder / "public/claude")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
