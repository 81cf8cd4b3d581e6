"""A workflow's logs, written line by line as the client would, and the plans that they give."""

import json
from collections import Counter
from datetime import UTC, datetime

from agenttime_tui.logs.plan import read_plans
from agenttime_tui.timing.facts import Origin

RUN = "wf_plan"
SCHEMAS = """
const object = properties => ({ type: 'object', properties, required: Object.keys(properties) })
const LIST = object({ items: { type: 'array', items: { type: 'string' } } })
const VERDICT = object({ verdict: { enum: ['pass', 'needs_work'] }, notes: { type: 'string' } })
const job = (phase, label, schema) => agent(`Do ${label}.`, { phase, label, schema });
"""


def script(body, titles=(), name="trial"):
    phases = json.dumps([{"title": title} for title in titles])
    return f"export const meta = {{ name: '{name}', phases: {phases} }}\n{SCHEMAS}{body}\n"


class Workflow:
    """Agents are named by their labels. With `labels` off, the journal is an old client's."""

    def __init__(self, user, body=None, args=None, titles=(), labels=True):
        self.config, self.project, self.labels = user.claude, user.home / "shop", labels
        self.project.mkdir(exist_ok=True)
        self.now, self.launches, self.sessions, self.agents = 1_790_000_000.0, 0, [], {}
        self.move_to("first")
        if body is not None:
            self.launch(script=script(body, titles), args=args)

    def move_to(self, session):
        self.session = self.config / "projects" / "-shop" / session
        self.folder = self.session / "subagents" / "workflows" / RUN
        self.folder.mkdir(parents=True, exist_ok=True)
        self.journal, self.main = self.folder / "journal.jsonl", self.session.with_suffix(".jsonl")
        self.sessions.append(Origin("claude", session, str(self.folder)))

    def line(self, path, **fields):
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(fields) + "\n")

    def timestamp(self):
        self.now += 5
        return datetime.fromtimestamp(self.now, UTC).isoformat()

    def say(self, path, who, content, **fields):
        self.line(path, type=who, message={"content": content}, timestamp=self.timestamp(), **fields)

    def launch(self, **given):
        self.launches += 1
        call = f"toolu_{self.launches}"
        self.say(
            self.main, "assistant", [{"type": "tool_use", "id": call, "name": "Workflow", "input": given}]
        )
        answer = {"runId": RUN, "taskId": f"task{self.launches}", "scriptPath": given.get("scriptPath")}
        result = [{"type": "tool_result", "tool_use_id": call}]
        self.say(self.main, "user", result, toolUseResult=answer, cwd=str(self.project))
        return self

    def start(self, stage, *labels, prompt=None, key=None, same_id=False):
        for label in labels:
            if not same_id:
                agent = f"a{len(list(self.config.glob('projects/*/*/*/*/*/agent-*')))}"
                self.agents[label] = {"key": f"v2:{key or label}", "agentId": agent}
                self.say(self.transcript(label), "user", prompt or f"Do {label}.")
            named = {"label": label, "phase": stage} if self.labels else {}
            self.line(self.journal, type="started", **self.agents[label], **named)
        return self

    def transcript(self, label):
        return self.folder / f"agent-{self.id(label)}.jsonl"

    def id(self, label):
        return self.agents[label]["agentId"]

    def end(self, label, result="Done.", **fields):
        self.line(self.journal, type="result", **self.agents[label], result=result, **fields)
        return self

    def do(self, stage, label, result="Done.", **options):
        return self.start(stage, label, **options).end(label, result)

    def fail(self, label):
        self.line(self.journal, type="failed", **self.agents[label])
        return self

    def record(self, status="completed", **fields):
        (self.session / "workflows").mkdir(exist_ok=True)
        record = {"status": status, "taskId": f"task{self.launches}", "timestamp": self.timestamp()}
        (self.session / "workflows" / f"{RUN}.json").write_text(json.dumps(record | fields))
        return self

    def plans(self, checkpoints):
        return read_plans(self.sessions, RUN, checkpoints)

    def plan(self):
        (plan,) = self.plans(1)
        return plan


def labels(plan, state):
    assert not plan.trouble
    return [call.label for call in plan.calls if call.state == state]


def counts(plan, future):
    stages = [call.stage for call in plan.calls] + [step.stage for step in future.steps]
    return Counter(stage for stage in stages if stage is not None)


def exact_counts(plan):
    assert not plan.trouble and not plan.guessed
    (future,) = plan.futures
    assert future.whole
    return counts(plan, future)


def mean_count(plan, stage):
    return sum(future.weight * counts(plan, future)[stage] for future in plan.futures)


def waited_for(plan, future, step):
    """The places of the calls and steps that a step waits on directly, or through joins."""
    places = set()
    for place in step.waits_on:
        other = future.steps[place - len(plan.calls)] if place >= len(plan.calls) else None
        places |= waited_for(plan, future, other) if other and other.stage is None else {place}
    return places
