"""However the bytes arrive, the figures are those of a naive computation over the finished logs."""

import json
import random
import shutil
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from runs import LONG_AGO, watching

from agenttime_tui.demo.logs import RunLog
from agenttime_tui.views.formats import iso

GAP = 1200


def random_logs(folder, rng):
    """Overlapping stages, long silences, limits, stops, retries, and transcripts split or repeated."""
    log = RunLog(folder, "wf_any", plan=("A", "B", "C"), text="é\u2028😀")
    for index in range(rng.randint(1, 7)):
        agent = log.agent(
            f"job{index % 3}:x", rng.choice("ABC"), LONG_AGO + rng.uniform(0, 9000), f"j{rng.randrange(6)}"
        )
        for _ in range(rng.randint(0, 8)):
            pause = rng.choice(
                [0.0, 2.0, rng.uniform(2, 900), rng.uniform(1100, 1300), rng.uniform(2000, 5000)]
            )
            rng.choice(
                [
                    lambda a, pause: a.call("Bash", pause).result(
                        rng.uniform(0, 1500), failed=rng.random() < 0.3
                    ),
                    lambda a, pause: a.request(pause).call("Bash", 1).result(1),
                    lambda a, pause: a.limit(a.at + 3000, pause).call("Bash", rng.uniform(2, 3000)).result(1),
                    lambda a, pause: a.interrupt(pause).call("Bash", rng.uniform(2, 3000)).result(1),
                    lambda a, pause: (
                        a.request(2)
                        .line(a.at + pause, "attachment")
                        .line(a.at - rng.uniform(0, 1), "new-kind")
                        .call("Bash", 3)
                        .result(1)
                    ),
                ]
            )(agent, pause)
        rng.choice([agent.done, agent.failed, agent.request])()
    log.record("killed", max(agent.at for agent in log.agents) + 5)
    log.write()
    for agent in log.agents:
        lines = Path(agent.path).read_bytes().splitlines(keepends=True)
        if rng.random() < 0.4:
            cut = rng.randrange(len(lines))
            other = Path(agent.path.replace(log.session, "another-session"))
            other.parent.mkdir(parents=True, exist_ok=True)
            other.write_bytes(b"".join(lines[rng.randint(0, cut) :]))
            Path(agent.path).write_bytes(b"".join(lines[: cut + 1]))
    return log


def union(intervals):
    total, reached = 0.0, 0.0
    for start, end in sorted(intervals):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def naive(folder):
    lines, stages, results = {}, {}, set()
    for path in folder.rglob("*.jsonl"):
        for line in map(json.loads, path.read_bytes().splitlines()):
            if line["type"] == "started":
                stages[line["agentId"]] = line["phase"]
            elif line["type"] == "result":
                results.add(line["agentId"])
            elif "timestamp" in line:
                lines.setdefault(line["agentId"], {})[line["uuid"]] = line
    groups = {}
    for agent, own in lines.items():
        timed = [(datetime.fromisoformat(line["timestamp"]).timestamp(), line) for line in own.values()]
        halts = {at for at, line in timed if line.get("error") or "interrupted" in json.dumps(line)}
        times = sorted({at for at, _ in timed})
        requests = set(times) - {at for at, line in timed if line["type"] != "api-request"}
        longest = dict.fromkeys(requests, 60)  # a client that runs asks at once
        work = [(a, b) for a, b in pairwise(times) if b - a <= longest.get(b, GAP) and a not in halts]
        usage = [line["message"]["usage"] for _, line in timed if "usage" in line.get("message", {})]
        tokens = sum(u["input_tokens"] + u["output_tokens"] + u["cache_creation_input_tokens"] for u in usage)
        for name in (stages[agent], "run"):
            groups.setdefault(name, []).append(((times[0], times[-1]), work, tokens, agent not in results))
    return {
        name: {
            "agents": len(agents),
            "lost": sum(agent[3] for agent in agents),
            "wall_s": union(agent[0] for agent in agents),
            "working_s": union(piece for agent in agents for piece in agent[1]),
            "agent_s": sum(b - a for agent in agents for a, b in agent[1]),
            "tokens": sum(agent[2] for agent in agents),
        }
        for name, agents in groups.items()
    }


def figures(run):
    """These scripts ask for no agent, and why that gives no plan depends on which files had arrived.

    How to resume names the folder of the logs.
    """
    return run and {key: run[key] for key in run if key not in ("progress", "resume", "resume_with")}


def deliveries(source, target, rng):
    """Yields after each piece: files in random order, cut at random bytes."""
    pending = {target / path.relative_to(source): path.read_bytes() for path in sorted(source.rglob("*.*"))}
    while pending:
        path = rng.choice(list(pending))
        size = rng.choice([rng.randint(1, 200), rng.randint(200, 6000)])
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(pending[path][:size])
        pending[path] = pending[path][size:]
        if not pending[path]:
            del pending[path]
        yield True


@pytest.mark.parametrize("seed", range(25))
def test_cut_shuffled_and_restarted_equals_naive(user, tmp_path, seed, monkeypatch):
    rng, source = random.Random(seed), tmp_path / "source"
    random_logs(source, rng)
    pieces = deliveries(source, user.claude, rng)
    more = True
    while more:
        with watching() as watcher:  # each time a new process's worth of state, from the store alone
            for _ in range(rng.randint(1, 15)):
                more = next(pieces, False)
                if rng.random() < 0.7:
                    watcher.look()
    with watching() as watcher:
        live = watcher.look()
    assert figures(live) == figures(user.json("report"))
    expected = naive(source)
    for group in [live | {"name": "run"}, *live["stages"]]:
        assert {key: group[key] for key in expected["run"]} == pytest.approx(
            expected.pop(group["name"]) if group["name"] != "run" else expected["run"], abs=0.002
        )
    assert list(expected) == ["run"]
    assert live["skipped_lines"] == 0
    monkeypatch.setenv("AGENTTIME_HOME", str(tmp_path / "fresh"))
    assert figures(user.json("report")) == figures(live)


def cut_logs(source, target, moment):
    """The logs as they stood: a start is known from its agent's first line, an end from its last."""
    shutil.copytree(source, target)
    times = {}
    for path in target.rglob("agent-*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        stamps = [datetime.fromisoformat(json.loads(line)["timestamp"]).timestamp() for line in lines]
        times.setdefault(path.stem[6:], []).extend(stamps)
        path.write_bytes(b"".join(line for line, at in zip(lines, stamps, strict=True) if at <= moment))
    for path in target.rglob("journal.jsonl"):
        entries = [json.loads(line) for line in path.read_bytes().splitlines()]
        known = [
            e for e in entries if (min if e["type"] == "started" else max)(times[e["agentId"]]) <= moment
        ]
        path.write_text("".join(json.dumps(entry) + "\n" for entry in known))
    for path in target.rglob("wf_*.json"):
        if json.loads(path.read_text())["timestamp"] > iso(moment):
            path.unlink()


@pytest.mark.parametrize("seed", range(100, 112))
def test_at_equals_the_logs_cut_at_that_moment(user, tmp_path, seed, monkeypatch):
    rng = random.Random(seed)
    log = random_logs(user.claude, rng)
    moment = round(rng.uniform(min(a.start for a in log.agents), max(a.at for a in log.agents) + 100), 3)
    then = user.json("report", "--at", iso(moment))
    cut_logs(user.claude, tmp_path / "cut", moment)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "cut"))
    monkeypatch.setenv("AGENTTIME_HOME", str(tmp_path / "other"))
    with watching(clock=lambda: moment) as watcher:
        assert figures(watcher.look()) == figures(then)
