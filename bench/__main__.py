"""Times agenttime and its peers on simulated logs, and prints the figures. See docs/speed.md. Linux only."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import commands, corpora, night, plan_latency, screens, three_runs, usage
from bench.stand import Stand
from bench.table import Row, Times, markdown
from bench.tools import AGENTSVIEW, CCUSAGE, CLAUDE_MONITOR, Tools

ROWS = {
    "index": commands.index,
    "queries": commands.queries,
    "history": commands.whole_history,
    "status": commands.status,
    "usage-status": usage.status,
    "usage-quiet": usage.quiet,
    "first-frame": screens.first_frame,
    "latency": screens.latency,
    "plan-latency": plan_latency.plan_latency,
    "keys": screens.keys,
    "picture": commands.picture,
    "quiet": night.quiet,
    "three-runs": three_runs.three_runs,
    "day": night.day,
    "size": commands.size,
    "scaling": commands.scaling,
    "appended-line": screens.appended_line,
    "commands": commands.every_command,
    "screens": screens.every_screen,
}
_NO_NETWORK = ("unshare", "-rn")


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the corpora (default: 1)")
    only_help = f"measure only this; may be repeated: {', '.join(ROWS)}"
    parser.add_argument("--only", action="append", choices=ROWS, metavar="ROW", help=only_help)
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and no agentsview")
    parser.add_argument("--folder", type=Path, help="keep the corpora (6 GB) and the peers here between runs")
    parser.add_argument("--prepared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("it reads CPU time and memory from /proc, and so runs only on Linux")
    with ExitStack() as stack:
        folder = (options.folder or Path(stack.enter_context(TemporaryDirectory()))).resolve()
        tools, logs = Tools(folder / "tools"), folder / f"seed-{options.seed}"
        if not options.prepared:
            print(f"Installing, and writing the corpora, in {folder}", file=sys.stderr)
            tools.install()
            corpora.make(logs, options.seed)
            os.sync()  # or the disk is still busy with them during the first rows
            if shutil.which(_NO_NETWORK[0]) and not subprocess.call([*_NO_NETWORK, "true"]):
                again = [sys.executable, "-m", "bench", *sys.argv[1:], "--folder", str(folder), "--prepared"]
                return subprocess.call([*_NO_NETWORK, *again])
            print("`unshare -rn` does not work here, so the peers can reach the network.", file=sys.stderr)
        homes = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
        return _measure(Stand(tools, logs, homes, options.seed, options.quick), options.only or list(ROWS))


def _measure(stand: Stand, names: list[str]) -> int:
    results: list[Row | Times] = []
    failed = False
    for name in names:
        began = time.monotonic()
        try:
            results.extend(ROWS[name](stand))
        except (RuntimeError, OSError) as error:  # the other rows are still worth having
            print(error, file=sys.stderr)
            results.append(Row(name, "", "could not be measured", False))
            failed = True
        print(f"{name}: measured in {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(f"{_conditions(stand)}\n\n{markdown(results)}")
    return int(failed)


def _conditions(stand: Stand) -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip("\t: ")
    quick = ", quick" if stand.quick else ""
    return (
        f"Seed {stand.seed}{quick}; {os.cpu_count()} cores, "
        f"{processor or platform.machine()}; Linux, Python {platform.python_version()}; "
        f"ccusage {CCUSAGE}, agentsview {AGENTSVIEW}, claude-monitor {CLAUDE_MONITOR}."
    )


if __name__ == "__main__":
    sys.exit(main())
