"""Simulated plain sessions of Claude Code."""

import os
import random

from agenttime_tui.demo.logs import AgentLog, RunLog

_DAY = 86400.0


class SessionLog(AgentLog):
    """A main transcript, or with `agent` a subagent's. Nothing is on disk until `write`."""

    def __init__(
        self,
        config: str | os.PathLike[str],
        name: str,
        start: float,
        project: str = "/srv/shop",
        agent: str = "",
    ) -> None:
        super().__init__(RunLog(config, name, project=project), f"{name}{agent}", "", start)
        self.session, folder = self.run.session, self.run.session_folder
        self.path = os.path.join(folder, "subagents", f"agent-{agent}.jsonl") if agent else f"{folder}.jsonl"

    def write(self) -> "SessionLog":
        self.run.write()
        return self


def write_sessions(config: str, project: str, until: float) -> None:
    """A session a day, of questions, edits and checks."""
    for day in range(5, 0, -1):
        rng = random.Random(day)
        log = SessionLog(config, f"session{day}", until - day * _DAY + rng.uniform(0, 9000), project)
        for turn, tools in enumerate((("Read", "Grep"), ("Read", "Edit", "Edit", "Bash"), ("Bash", "Read"))):
            log.prompt(rng.lognormvariate(5.5, 1.2) if turn else 0.0)
            for _ in range(int(len(tools) ** 2 * rng.uniform(0.7, 1.8))):
                tool = rng.choice(tools)
                log.call(tool, rng.uniform(4, 16))
                log.result(
                    rng.uniform(2, 20) if tool == "Bash" else 0.2, tool == "Bash" and rng.random() < 0.25
                )
            if "Edit" in tools:  # the test suite
                log.call("Bash").result(rng.uniform(150, 210))
            log.answer(rng.uniform(5, 20))
        log.write()


def asking_session(config: str, project: str, asks_at: float) -> RunLog:
    """It asks its user a question, and has the answer after an hour. Nothing is written yet."""
    log = SessionLog(config, "question", asks_at - 600, project).prompt()
    log.work(595).call("AskUserQuestion").result(3600).work(300)
    return log.answer().run
