"""A simulated workflow run of five stages, or a plain session, with transcripts of the real sizes."""

from pathlib import Path
from random import Random
from typing import Any, cast

import orjson

from agenttime_tui.demo.logs import MODEL
from bench.transcripts import Files, Transcript

NAME = "build-queue"
STAGES = ("Spec", "Build", "Verify", "Fix", "Commit")
_SCRIPT_BODY = "await agent(`Do a part of the work.`, { label: 'build' })\n" * 40


def session(config: Path, rng: Random, at: float, project: str) -> Transcript:
    files = Files(config, rng, project)
    return Transcript(files, files.id, "", at)


class Workflow:
    def __init__(
        self, config: Path, rng: Random, at: float, project: str = "shop", body: str = _SCRIPT_BODY
    ) -> None:
        self.rng, self.at = rng, at
        self._files = Files(config, rng, project, name=NAME, plan=STAGES, body=body)
        self.id, self.session_folder = self._files.id, Path(self._files.session_folder)
        self.launcher = Transcript(self._files, self.id, "", at - 60)
        self.launcher.pace = 0
        self.launcher.prompt().call("Workflow").result().answer().flush()
        self._files.journal(at, type="launched", inputSha256=self.launcher.hex(64))
        self._rows: dict[str, dict[str, Any]] = {}  # of the record

    def begin(self, stage: str, at: float) -> Transcript:
        label = f"{stage.lower()}:{stage[0]}{len(self._rows)}"
        agent = cast(Transcript, self._files.agent(label, stage, at, job=self.launcher.hex(64)))
        meta = {"agentType": "workflow-subagent", "description": label, "workflowPhase": stage}
        meta_file = Path(agent.path).with_suffix(".meta.json")
        meta_file.write_bytes(orjson.dumps(meta | {"model": MODEL, "inWorkflowRun": True}))
        self._rows[agent.id] = {"type": "workflow_agent", "label": label, "phaseTitle": stage}
        return agent

    def end(self, agent: Transcript, result: object = None) -> None:
        agent.done(result=result)
        agent.flush()
        self.at = max(self.at, agent.at)
        self._rows[agent.id] |= {
            "agentId": agent.id,
            "model": MODEL,
            "state": "done",
            "startedAt": round(agent.start * 1000),
            "attempt": 1,
            "promptPreview": agent.code(400, 0),
            "lastProgressAt": round(agent.at * 1000),
            "durationMs": round((agent.at - agent.start) * 1000),
            "resultPreview": agent.code(400, 0),
        }

    def stage(self, title: str, agents: int, steps: int) -> None:
        """At most 16 agents work at once, as in the client."""
        free_at = [self.at + 0.1] * min(agents, 16)
        for _ in range(agents):
            slot = free_at.index(min(free_at))
            agent = self.begin(title, free_at[slot]).steps(round(steps * self.rng.uniform(0.5, 1.5)))
            self.end(agent)
            free_at[slot] = agent.at

    def complete(self, agents: int, steps: int) -> None:
        """All stages and the record. Build takes the agents that the other stages leave."""
        for title, number in zip(STAGES, (1, agents - 5, 2, 1, 1), strict=True):
            self.stage(title, number, steps)
        self._files.record(rows=list(self._rows.values()))
