"""A team that runs each piece of work as one workflow, with its logs and its `work/` folder."""

import json

import pytest

from agenttime_tui.demo.logs import RunLog

HOUR, DAY = 3600, 86400
FIRST_START = 1_760_000_000

# Minutes: builders, spec, each wave, integrate, verify, each fix round, commit.
EXAMPLE = {
    "a": (7, 60, [230], 90, 74, [234], 84),
    "b": (7, 52, [219], 88, 121, [168, 120, 98], 96),
    "c": (8, 70, [260, 292], 110, 90, [190, 150, 110], 73),
    "d": (8, 45, [200, 204], 70, 100, [140], 60),
    "e": (7, 40, [190], 60, 80, [115], 55),
    "f": (1, 0, [26], 0, 76, [41], 20),
    "g": (1, 0, [35], 0, 60, [30], 15),
}
TOTALS = {"a": 772, "b": 962, "c": 1345, "d": 819, "e": 540, "f": 163, "g": 140}


def stages(builders, spec, waves, integrate, verify, rounds, commit, style="labels"):
    """Each stage's title, label, minutes and agents."""
    steps = [("Spec", "spec", spec, 1), ("Base", "base", 45, 1)]
    for number, minutes in enumerate(waves, 1):
        title = f"Build {number}" if style == "titles" and number > 1 else "Build"
        steps.append((title, f"build{number}", minutes, builders // len(waves)))
    steps += [("Integrate", "integrate", integrate, 1), ("Verify", "verify", verify, min(builders, 3))]
    for number, minutes in enumerate(rounds, 1):
        again = 0 if style == "only fix" else 10
        suffix = f" (round {number})" if style == "titles" else ""
        check = "Verify" if style == "verify again" else f"Reverify{suffix}"
        steps += [(f"Fix{suffix}", f"fix{number}", minutes - again, 1), (check, f"again{number}", again, 1)]
    return [step for step in [*steps, ("Commit", "commit", commit, 1)] if step[2]]


class Team:
    def __init__(self, user):
        self.user, self.project, self.runs = user, user.home / "shop", 0
        self.work = self.project / "work"
        self.work.mkdir(parents=True)
        user.configure('wait_stages = ["Base"]')

    def run(self, name, steps, limit_s=0, ended=True, project=None, config=None):
        """`limit_s` is lost to a usage limit in its last stage. Returns when it ended."""
        plan = tuple(dict.fromkeys(title for title, *_ in steps))
        log = RunLog(
            config or self.user.claude, f"wf_{name}", plan=plan, project=str(project or self.project)
        )
        at, self.runs = FIRST_START + self.runs * 3 * DAY, self.runs + 1
        for title, label, minutes, agents in steps if ended else steps[:-1]:
            for index in range(agents):
                agent = log.agent(f"{label}:{index}", title, at)
                if limit_s and title == plan[-1]:
                    agent.limit(at + limit_s).request(limit_s)
                agent.work(minutes * 60 / (index + 1), step_s=500).done()
            at = max(agent.at for agent in log.agents)
        log.record("completed" if ended else "killed")
        self.log = log.write()
        return at

    def example(self, style="labels", names=EXAMPLE):
        for name in names:
            self.run(name, stages(*EXAMPLE[name], style))

    def file(self, path, content):
        file = self.work / path
        file.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def tie(self, name, estimate=None, **fields):
        self.file(f"{name}/run.json", {"run_id": f"wf_{name}", **fields})
        if estimate:
            self.file(f"{name}/estimate.md", estimate)


@pytest.fixture(name="team")
def team_fixture(user, monkeypatch):
    team = Team(user)
    monkeypatch.chdir(team.project)
    return team
